package match

import (
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
)

var (
	sampleBreak = lazy.Regexp("[\\s\"'`(),\\[\\]{}=]+")
	// sample matches a word with a digit and a sign, or the part of one that starts at its sign, as in "it&#39;s".
	sample      = lazy.Regexp(`[&%\\][^\s;]*\d[^\s;]*;?|^[^&%\\]*\d[^&%\\]*$`)
	plainNumber = lazy.Regexp(`^-?[\d._]+$|^\w+$`)

	// examplesGiven matches the rest of a sentence that gives some.
	examplesGiven = lazy.Regexp("(?i)\\b(?:such as|for example|for instance|e\\.g\\.)(?:`[^`\n]*`|[^`.\n])*")
	asksForAny    = lazy.Regexp(`(?i)\b(?:any|every)\b`)
)

// Samples returns the values that an issue gives as some of many, and that are too odd for source to hold
// by chance: those with a digit and a sign, such as "R-17" and "::1". They follow words such as "for
// example", or stand only in a block of code, in an issue that asks for any such input.
func Samples(issue string) []string {
	prose := codeLine.ReplaceAllString(issue, "")
	given := oddValues(quoted.FindAllString(strings.Join(examplesGiven.FindAllString(prose, mostTerms), "\n"), mostTerms))
	if !asksForAny.MatchString(prose) {
		return given
	}
	inBlocks := lists.Filter(oddValues(codeLine.FindAllString(issue, mostTerms)), func(value string) bool { return !strings.Contains(prose, value) })
	return lists.Unique(append(given, inBlocks...))
}

func oddValues(code []string) (values []string) {
	const shortest = 3
	pieces := sampleBreak.Split(strings.Join(code, " "), -1)
	for _, piece := range pieces[:min(len(pieces), 10*mostTerms)] {
		values = append(values, sample.FindAllString(piece, mostTerms)...)
	}
	return lists.Filter(lists.Unique(values), func(value string) bool { return len(value) >= shortest && !plainNumber.MatchString(value) })
}
