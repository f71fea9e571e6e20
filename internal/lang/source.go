package lang

import (
	"cmp"
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
)

// Source is the text of a file, or some lines of it, with the path that tells its language.
type Source struct{ Path, Text string }

// Lines joins lines that have kept their endings, as those of a hunk have.
func Lines(file string, lines ...string) Source { return Source{file, strings.Join(lines, "")} }

// inString stands for each byte of a string's content in masked text.
const inString = '\x01'

// masked returns text of the same length, with comments and docstrings blanked and the contents of
// strings replaced, so that patterns see only code.
func (s Source) masked() string {
	masked := []byte(s.Text)
	for _, found := range s.lexemes() {
		start, end, fill := found.start, found.end, byte(' ')
		if found.kind == literal {
			start, end, fill = start+1, end-1, inString
		}
		for i := start; i < end; i++ {
			if masked[i] != '\n' {
				masked[i] = fill
			}
		}
	}
	return string(masked)
}

// lexemes returns the text's comments and literals. A docstring counts as a comment.
func (s Source) lexemes() (lexemes []lexeme) {
	for _, found := range languageOf(s.Path).syntax.lex(s.Text) {
		if found.kind == longString {
			found.kind = literal
			if before := strings.TrimRight(s.Text[:found.start], " \t\r"); before == "" || strings.HasSuffix(before, "\n") {
				found.kind = comment
			}
		}
		lexemes = append(lexemes, found)
	}
	return lexemes
}

// Code returns the text without its comments and the contents of its strings.
func (s Source) Code() string { return strings.ReplaceAll(s.masked(), string(inString), "") }

// Strings returns the contents of the literals that stand in single or double quotes, or between slashes, on one line.
func (s Source) Strings() (contents []string) {
	for _, found := range s.lexemes() {
		spelt := s.Text[found.start:found.end]
		if found.kind == literal && spelt[0] != '`' && !strings.Contains(spelt, "\n") {
			contents = append(contents, spelt[1:len(spelt)-1])
		}
	}
	return contents
}

// Declared returns the functions, types and top-level values that the text declares. It doesn't
// skip comments and strings, so a caller that wants to passes Code.
func (s Source) Declared() (names []string) {
	for _, groups := range cmp.Or(languageOf(s.Path).declaration, generic.declaration).FindAllStringSubmatch(s.Text, -1) {
		names = append(names, strings.Join(groups[1:], ""))
	}
	return names
}

// commentLine matches the comments of SQL, HTML and other formats that have no syntax here.
var commentLine = lazy.Regexp(`^\s*(-- |# |<!--)`)

// IsComment reports whether a quotation that starts on a line, counted from 1, starts in a comment
// or a docstring.
func (s Source) IsComment(line int, quote string) bool {
	lines, masked := strings.Split(s.Text, "\n"), strings.Split(s.masked(), "\n")
	quoted := strings.Fields(quote)
	if line < 1 || line > len(lines) || len(quoted) == 0 {
		return false
	}
	at := strings.LastIndex(lines[line-1], quoted[0])
	if whole := strings.Index(lines[line-1], strings.TrimSpace(quote)); whole >= 0 {
		at = whole
	}
	return at >= 0 && (masked[line-1][at] == ' ' || commentLine.MatchString(lines[line-1]))
}

var expectation = lazy.Regexp(`[=!]==?|[<>]=?|&&|\|\||` +
	`\b(?:\d[\w.]*|(?i:true|false|nil|none|null|not|t\.(?:fatal|error)\w*|\w*(?:assert|expect|equal|raises|throws)\w*)|to[A-Z]\w+)\b`)

// Expectations returns what the text of a test checks: its values, comparisons and assertions. A
// rename leaves these as they were.
func (s Source) Expectations() []string { return expectation.FindAllString(s.Code(), -1) }

// Exports reports whether some lines of a file declare something that other packages can use.
func Exports(file string, lines []string) bool {
	return slices.ContainsFunc(lines, cmp.Or(languageOf(file).exported, generic.exported).MatchString)
}

var skipsOutsideCode = lazy.Regexp(`(?m)^// ?(?:go:build|\+build)|\bok\b.*# (?i:skip|todo)`)

// Skips reports whether some lines of a file switch a test off.
func Skips(file string, lines []string) bool {
	skip := cmp.Or(languageOf(file).skip, generic.skip)
	if !slices.ContainsFunc(lines, skip.MatchString) {
		return false
	}
	// A word in a comment or a string switches nothing off, but for a build tag and a printed TAP directive.
	trimmed := lists.Map(lines, func(line string) string { return strings.TrimSuffix(line, "\n") })
	code := strings.Split(Source{file, strings.Join(trimmed, "\n")}.masked(), "\n")
	return slices.ContainsFunc(code, skip.MatchString) || slices.ContainsFunc(lines, skipsOutsideCode.MatchString)
}

// ReachesOtherTests reports whether some lines of one test file can keep other files' tests from running.
func ReachesOtherTests(file string, lines []string) bool {
	return slices.ContainsFunc(lines, cmp.Or(languageOf(file).suiteWide, generic.suiteWide).MatchString)
}

// Comments returns each line of the text with all but its comments and docstrings taken out.
func (s Source) Comments() []string {
	kept, masked := []byte(s.Text), s.masked()
	for i := range kept {
		if masked[i] != ' ' && masked[i] != '\n' {
			kept[i] = ' '
		}
	}
	return strings.Split(string(kept), "\n")
}
