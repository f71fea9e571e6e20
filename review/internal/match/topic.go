package match

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
)

// Topic is what a criterion is about: its distinctive words, names and values.
type Topic []term

type term struct {
	spelt  string
	stem   string
	pieces []string // the stems of a name's words, if it has several
	form   termForm
	isFlag bool
	isName bool // it is spelt as only code is, such as "parseURL"
	// weight and frequency are those of the stem in the index. Unseen means that no test there has it.
	weight, frequency float64
	unseen            bool
}

type termForm int

const (
	word        termForm = iota
	symbols              // code with no word in it, such as "--"; the stem is that code
	quotation            // several words in a row; the stem is their run, and it weighs only where it is found
	issueNumber          // as in "Fixes #123"; it weighs nothing, but a test that cites it is about it
)

var (
	// reference matches the number of an issue or a pull request.
	reference = lazy.Regexp(`(?i)(?:(?:close|resolve)[sd]?:? )?(?:https?://github\.com/\S+/(\d+)\S*|[\w/-]*#(\d+)|\b(?:issue|bug|gh|pr)[-_ ]?(\d+))`)
	numbering = lazy.Regexp(`(?i)^\W*(?:AC|SC|FR)[- ]?\d+|^\[\w+\]:? `)
	wordless  = lazy.Regexp("`([^`\\pL\\d\\s]+)`")

	// withoutFlag matches a flag that a criterion's test must leave out.
	withoutFlag = lazy.Regexp("(?i)\\bwithout (?:the )?`?--[\\w-]+")

	spelledAsCode = lazy.Regexp(`\p{Ll}\p{Lu}|_`)
)

// mostTerms is how many of a criterion's words are compared.
const mostTerms = 100

// Topic picks out the words of a criterion.
func (x *Index) Topic(criterion string) (topic Topic) {
	stems, seen := stemmer{}, map[string]bool{}
	withFlags := withoutFlag.ReplaceAllString(criterion, "")
	add := func(t term) {
		if !seen[t.stem] && len(topic) < mostTerms {
			seen[t.stem], topic = true, append(topic, t)
		}
	}
	for _, m := range wordless.FindAllStringSubmatch(criterion, -1) {
		add(term{spelt: m[1], stem: m[1], form: symbols, weight: 0.5})
	}
	for _, found := range name.FindAllString(reference.ReplaceAllString(numbering.ReplaceAllString(criterion, ""), " "), -1) {
		pieces := split(found)
		meaningful := lists.Filter(pieces, func(piece string) bool { return !isFiller(piece) })
		if len(meaningful) == 0 && len(pieces) == 1 {
			continue
		}
		stem := stems.stem(strings.Join(pieces, ""))
		t := term{spelt: found, stem: stem, weight: x.weight(stem), frequency: x.frequency(stem), unseen: len(x.holders[stem]) == 0}
		t.isFlag, t.isName = strings.Contains(withFlags, "--"+found), spelledAsCode.MatchString(found)
		if len(pieces) > 1 {
			t.pieces = lists.Map(meaningful, stems.stem)
		}
		add(t)
	}
	topic.reweigh()
	for _, t := range Quotations(criterion) {
		add(t)
	}
	for _, m := range reference.FindAllStringSubmatch(criterion, -1) {
		number := m[1] + m[2] + m[3]
		add(term{spelt: "#" + number, stem: number, form: issueNumber})
	}
	return topic
}

// Words returns the topic's words as the criterion spells them.
func (topic Topic) Words() []string {
	return lists.Map(lists.Filter(topic, func(t term) bool { return !t.isExtra() }), func(t term) string { return t.spelt })
}

// Without returns what the topic says and the other doesn't: in the same word, in one of the same meaning, or within a name.
func (topic Topic) Without(other Topic) Topic {
	said := map[string]bool{}
	for _, o := range other {
		for _, stem := range slices.Concat([]string{o.stem}, o.pieces, synonyms()[o.stem]) {
			said[stem] = true
		}
	}
	return lists.Filter(topic, func(t term) bool { return !said[t.stem] })
}

// Familiar returns the words of the topic that some test of the repository has.
func (topic Topic) Familiar() Topic {
	return lists.Filter(topic, func(t term) bool { return t.form == word && !t.unseen })
}

// isExtra reports whether the term counts for a text that has it, and never against one that lacks it.
func (t term) isExtra() bool { return t.form == issueNumber || t.form == quotation }

// reweigh makes a name count more than a word, and a word count little if it only repeats a part of
// another term, as "parse" does beside "parseURL".
func (topic Topic) reweigh() {
	const ofName, ofRepeat = 1.5, 0.25
	for i, t := range topic {
		repeats := func(other term) bool {
			return slices.Contains(other.pieces, t.stem) || (len(t.stem) >= shortestOpening && other.stem != t.stem && strings.HasPrefix(other.stem, t.stem))
		}
		if t.form == word && slices.ContainsFunc(topic, repeats) {
			topic[i].weight *= ofRepeat
		} else if t.isName {
			topic[i].weight *= ofName
		}
	}
}

// heldByCode is heldBy for a test or for source. There a name's words count half unless they stand in
// a row, and a value counts for some of the word for it.
func (t term) heldByCode(text Text) float64 {
	const apart, asValue = 0.5, 2.0 / 3
	held := t.heldBy(text)
	switch {
	case held > 0 && t.isName && !text.stems[t.stem] && !strings.Contains(text.squeezed, squeeze(t.spelt)):
		return held * apart
	case held == 0 && text.values[t.stem]:
		return asValue
	}
	return held
}

// heldBy is 1 if the text has the term. A name earns less for only some of its words.
func (t term) heldBy(text Text) float64 {
	switch {
	case t.form == issueNumber:
		return share(text.cites[t.stem])
	case t.form == quotation:
		return share(text.hasRun(t.stem))
	case t.form == symbols:
		return share(strings.Contains(text.raw, t.stem))
	case text.stems[t.stem] || t.pieces == nil:
		return share(text.has(t.stem))
	}
	held := len(lists.Filter(t.pieces, text.has))
	if held == len(t.pieces) {
		return 1
	}
	return float64(held) / float64(2*len(t.pieces))
}

func share(all bool) float64 {
	if all {
		return 1
	}
	return 0
}
