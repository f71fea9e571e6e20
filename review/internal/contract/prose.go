package contract

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"wavegate/internal/lazy"
)

// longestCode is the most characters of a code block that a criterion repeats.
const longestCode = 300

var (
	// prompt is a sentence of a template that its author left in.
	prompt = lazy.Regexp(`(?i)^[\W_]*(an? (clear|concise|short|brief)\b[\w ,]{0,30} description of [^.]*|(please )?(describe|tell us|explain|write|provide|paste)\b[^.]{0,60}` +
		`\b(expect\w*|should happen|should have happened|here)\b[^.]*|what (did |do )?you expect[^.?]*|what should (happen|have happened)[^.?]*)([.?:][*_\]>]*\s*|$)`)
	// saysNothing is a field that was filled in with a hint, a pointer or a rule.
	saysNothing = lazy.Regexp(`(?i)^[*_]*(\[[^\]]*\]|<[\pL ]+ [\pL ]+>|\{\{.*\}\}|(see|as|same as)( described| stated)?( in)?( the)? (above|below|title|description|summary)|` +
		`na|nil|unknown|not sure|no idea|idk|[-=_*]{3,})[.*_]*$`)
	picture = lazy.Regexp("`[^`]*`|!\\[[^\\]]*\\]\\([^)]*\\)|<(img|video) [^>]*>|^https?://\\S*(user-attachments|user-images|\\.png|\\.jpe?g|\\.gif)\\S*$")
	// remark is a sentence that comments on the expectation, and adds none.
	remark = lazy.Regexp(`(?i)^[*_(]*(https?|I|we|my|note|nb|ps|edit|update|see|cc|thanks?|cheers|regards|related|refs?|fyi|maybe|perhaps|however|but|instead|currently|today|right now|` +
		`at the moment|unfortunately|for (reference|context|example|comparison)|e\.g|i\.e|happy to|let me|this (means|is|was|works|worked|used to|happens|seems|matches)|it (seems|looks|used to|worked))\b|\?$`)
	hedge        = lazy.Regexp(`(?i)\b(not sure|this means|wonder)\b|\?$`)
	wish         = lazy.Regexp(`(?i)\b(should(n.t)?|must|shall|ought|expect(s|ed)?|supposed to)\b`)
	sentenceEnd  = lazy.Regexp(`[.!?。！？][)"'”’*_]*$`)
	sentenceGap  = lazy.Regexp("`[^`]*`|[.!?] +\\p{Lu}")
	clauseNumber = lazy.Regexp(`^\d+\.\d+\.? \p{Lu}`)
	twoWords     = lazy.Regexp(`\pL{2}.*\s.*\pL{2}|\p{Lo}{2}`)
)

// statement is a run of prose that says one thing, with the code that it leads into.
type statement struct {
	lines   []string
	example string
}

func (s statement) text() string { return squeeze(s.lines...) }

// isOpen reports whether the statement may lead into what follows it.
func (s statement) isOpen() bool {
	return s.example == "" && len(s.lines) > 0 && (!sentenceEnd.MatchString(s.lines[len(s.lines)-1]) || goesOn.MatchString(s.lines[len(s.lines)-1]))
}

// read makes criteria of a passage: one for each item, row and statement.
func (p passage) read() (r reading) {
	var pending []statement
	flush := func() {
		for _, s := range pending {
			p.readStatement(s, &r)
		}
		pending = nil
	}
	for i, b := range p.blocks {
		var open *statement // a statement that this block may complete
		if n := len(pending); n > 0 && pending[n-1].isOpen() {
			open = &pending[n-1]
		}
		started := len(pending)+len(r.criteria) > 0
		dangles := open != nil && goesOn.MatchString(open.lines[len(open.lines)-1])
		if p.isInline && i > 0 && !dangles && (open == nil || b.kind != codeBlock) {
			break
		}
		switch {
		case b.kind == proseBlock && dangles: // the statement goes on after a blank line
			for _, s := range p.statementsOf(b.lines) {
				open.lines = append(open.lines, s.lines...)
			}
		case b.kind == proseBlock:
			flush()
			pending = p.statementsOf(b.lines)
		case b.kind == codeBlock && open != nil:
			open.example = exampleOf(b.lines)
		case b.kind == codeBlock && !started && p.part == partExpected:
			pending = []statement{{example: exampleOf(b.lines)}}
		case b.kind == listBlock || b.kind == tableBlock:
			var lead []string
			if open != nil && (dangles || pointsOn.MatchString(open.text())) && (p.part == partExpected || wish.MatchString(open.text())) {
				// Its last sentence introduces the list.
				all := sentences(open.text())
				open.lines, lead = all[:len(all)-1], all[len(all)-1:]
			}
			flush()
			r.criteria = append(r.criteria, p.readList(lead, b)...)
		}
	}
	flush()
	return r
}

func (p passage) readList(lead []string, b block) []Criterion {
	list := section{blocks: []block{b}}
	if leads(lead, b) {
		list.blocks = []block{{kind: proseBlock, lines: lead}, b}
	}
	found, _ := list.criteria()
	return slices.DeleteFunc(found, func(c Criterion) bool {
		return withoutTemplate(c.Text) == "" || p.part == partMixed && lead == nil && !wish.MatchString(c.Text)
	})
}

func (p passage) readStatement(s statement, r *reading) {
	text := s.text()
	if m := probeLine.FindStringSubmatch(text); m != nil && len(r.criteria) > 0 {
		r.criteria[len(r.criteria)-1].addProbe(m[1])
		return
	}
	switch {
	case p.part == partMixed && !wish.MatchString(text):
		return
	case len(r.criteria) > 0 && remark.MatchString(text) && (!wish.MatchString(text) || hedge.MatchString(text)):
		r.passedOver = append(r.passedOver, text)
		return
	}
	c := Criterion{Markers: []string{}}
	c.Text = c.read(item{lines: s.lines})
	if isBlank(c.Text) && s.example == "" {
		return
	}
	// A bare value says nothing without its label. Code is added last, so that it can't hold markers.
	if !twoWords.MatchString(c.Text) && p.title != "" {
		c.Text = strings.Trim(shorten(p.title, longestTitle), "*_:：? ") + ": " + c.Text
	}
	c.Text = squeeze(c.Text, s.example)
	r.criteria = append(r.criteria, c)
}

// statementsOf splits a paragraph where a line ends a sentence, or is too short to have been wrapped. A
// mixed passage is split into sentences.
func (p passage) statementsOf(lines []string) (found []statement) {
	const wrapped = 60
	before := ""
	for _, line := range lines {
		if line = withoutTemplate(line); line == "" {
			continue
		}
		pieces := []string{line}
		if p.part == partMixed {
			pieces = sentences(line)
		}
		for _, piece := range pieces {
			first, _ := utf8.DecodeRuneInString(piece)
			ended := sentenceEnd.MatchString(before) || len(before) < wrapped && unicode.IsUpper(first)
			if before == "" || clauseNumber.MatchString(piece) || ended && !goesOn.MatchString(before) && !unicode.IsLower(first) && !nextStep.MatchString(piece) {
				if p.isInline && len(found) > 0 {
					return found
				}
				found = append(found, statement{})
			}
			found[len(found)-1].lines, before = append(found[len(found)-1].lines, piece), piece
		}
	}
	return found
}

// goesOn matches a line that can't be the end of a sentence.
var goesOn = lazy.Regexp(`(?i)([,:;]|(^|\s)(an|the|of|to|in|on|for|with|by|and|or|that|is|be|as|from|when|if|e\.g\.|as follows\.))[*_]*$`)

// pointsOn matches a statement that refers to what follows it.
var pointsOn = lazy.Regexp(`(?i)\b(following|follows|below|these)\b|\b(expect(ed)?|should|must)$`)

func sentences(line string) (pieces []string) {
	start := 0
	for _, gap := range sentenceGap.FindAllStringIndex(line, -1) {
		if line[gap[0]] != '`' {
			pieces, start = append(pieces, strings.TrimSpace(line[start:gap[0]+1])), gap[0]+1
		}
	}
	return append(pieces, strings.TrimSpace(line[start:]))
}

// withoutTemplate removes a template's prompt and pictures from a line.
func withoutTemplate(line string) string {
	line = strings.TrimSpace(outsideCode(picture, prompt.ReplaceAllString(line, "")))
	if isBlank(line) || saysNothing.MatchString(line) && !strings.ContainsAny(line, "0123456789,\"'") {
		return ""
	}
	return line
}

// exampleOf puts a code block on one line. Only a single short line is marked as code, and so as an exact value.
func exampleOf(lines []string) string {
	text := squeeze(lines...)
	if withoutTemplate(text) == "" && strings.ContainsFunc(text, unicode.IsLetter) || text == "" {
		return ""
	}
	if !strings.Contains(strings.TrimSpace(strings.Join(lines, "\n")), "\n") && len(text) <= longestCode && !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	return shorten(text, longestCode)
}
