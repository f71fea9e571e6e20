package loop

import (
	"slices"
	"strings"
	"unicode"

	"wavegate/internal/lists"
	"wavegate/review"
)

// maxRelated bounds the criteria, on each side, that are compared pair by pair. Past it, only those
// whose text is the same are matched.
const maxRelated = 200

// aligner matches the criteria that an earlier wavegate read in an issue with those that this one
// reads in the same text.
type aligner struct {
	was, now side
	issue    string // as words
	// sources holds, for each of today's criteria, the earlier ones that it is made of.
	sources [][]int
}

// side is one reading's criteria.
type side struct {
	texts   []string
	words   []string
	matched []bool
}

func newSide(texts []string) side {
	return side{texts, lists.Map(texts, asWords), make([]bool, len(texts))}
}

// asWords reduces a text to its words in lower case, each between spaces. So one such text holds
// another only as whole words.
func asWords(text string) string {
	isGap := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }
	return " " + strings.Join(strings.FieldsFunc(strings.ToLower(text), isGap), "  ") + " "
}

func (s side) unmatched() (indices []int) {
	for i, matched := range s.matched {
		if !matched && strings.TrimSpace(s.words[i]) != "" {
			indices = append(indices, i)
		}
	}
	return indices
}

// positions returns where each text stands in a list.
func positions(texts []string) map[string][]int {
	at := map[string][]int{}
	for i, text := range texts {
		at[text] = append(at[text], i)
	}
	return at
}

// align returns, for each of the criteria now, the indices of those that it was before. It has none
// if it is new, or if that is in doubt.
func align(issue string, was, now []string) [][]int {
	nowAt := positions(now)
	plain := lists.Map(was, func(text string) string {
		if nowAt[text] != nil {
			return text
		}
		return withoutMarkers(text)
	})
	a := aligner{newSide(plain), newSide(now), asWords(issue), make([][]int, len(now))}
	for text, olds := range positions(plain) {
		if len(olds) == len(nowAt[text]) {
			a.join(olds, nowAt[text])
		}
	}
	// A lead such as "Given a loan:" was a criterion itself. It must find those that it now leads taken.
	a.relate(func(i, j int) bool { return isLed(now[j], plain[i]) || isLed(plain[i], now[j]) })
	a.relate(func(int, int) bool { return true })
	// What is left is a text that is read more or fewer times than before.
	plainAt := positions(plain)
	for text, olds := range positions(was) {
		for n, j := range nowAt[text] {
			if !a.now.matched[j] && len(olds) == len(plainAt[text]) {
				a.sources[j] = []int{olds[min(n, len(olds)-1)]}
			}
		}
	}
	return a.sources
}

// withoutMarkers returns a criterion's text without what today's parser takes for a marker.
func withoutMarkers(text string) string {
	alone := review.File{Content: []byte("## Acceptance criteria\n- [ ] " + text + "\n")}
	if contract, err := review.ReadIssue(alone, nil); err == nil && len(contract.Criteria) == 1 {
		return contract.Criteria[0].Text
	}
	return text
}

// isLed reports whether a text is another, perhaps after a lead that ends in a colon.
func isLed(text, rest string) bool { return text == rest || strings.HasSuffix(text, ": "+rest) }

// relate matches the unmatched criteria that pass the test, and were read from the same words.
func (a *aligner) relate(test func(i, j int) bool) {
	olds, news := a.was.unmatched(), a.now.unmatched()
	if max(len(olds), len(news)) > maxRelated {
		return
	}
	wasUnique, nowUnique := a.onlyWhereRead(a.was, olds), a.onlyWhereRead(a.now, news)
	related := func(i, j int) bool {
		was, now := a.was.words[i], a.now.words[j]
		return test(i, j) && (wasUnique[i] && strings.Contains(now, was) || nowUnique[j] && strings.Contains(was, now))
	}
	newsOf, oldsOf := map[int][]int{}, map[int][]int{}
	for _, i := range olds {
		for _, j := range news {
			if related(i, j) {
				newsOf[i], oldsOf[j] = append(newsOf[i], j), append(oldsOf[j], i)
			}
		}
	}
	for _, j := range news {
		if len(oldsOf[j]) == 0 || a.now.matched[j] {
			continue
		}
		// Only a group in which each criterion is related to all on the other side, and to no more.
		from, to := oldsOf[j], newsOf[oldsOf[j][0]]
		if !slices.ContainsFunc(from, func(i int) bool { return !slices.Equal(newsOf[i], to) }) &&
			!slices.ContainsFunc(to, func(j int) bool { return !slices.Equal(oldsOf[j], from) }) {
			a.join(from, to)
		}
	}
}

// onlyWhereRead reports, for each of the criteria, whether the issue has its words nowhere but in what
// that reading took for criteria. Then another reading's criterion that holds them has them from there.
func (a *aligner) onlyWhereRead(s side, indices []int) map[int]bool {
	read, unique := strings.Join(s.words, "|"), map[int]bool{}
	for _, i := range indices {
		unique[i] = strings.Count(a.issue, s.words[i]) <= strings.Count(read, s.words[i])
	}
	return unique
}

// join matches a group of related criteria: in order if there are as many on each side, or else as
// several that became one, or as one that was split.
func (a *aligner) join(olds, news []int) {
	isOutside := func(j int) bool { return !strings.Contains(a.was.words[olds[0]], a.now.words[j]) }
	for n, j := range news {
		switch {
		case len(olds) == len(news):
			a.sources[j] = olds[n : n+1]
		case len(news) == 1, len(olds) == 1 && !slices.ContainsFunc(news, isOutside):
			a.sources[j] = olds
		default:
			return
		}
		a.now.matched[j] = true
	}
	for _, i := range olds {
		a.was.matched[i] = true
	}
}
