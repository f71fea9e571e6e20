// Package words splits and compares text by its words, in any programming language or none.
package words

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
)

var word = lazy.Regexp(`[\pL_$][\pL\d_$]*|\d[\w.]*`)

// In returns the names and numbers in the lines, in order.
func In(lines ...string) []string { return word.FindAllString(strings.Join(lines, "\n"), -1) }

// OfName splits a name such as "TestRounds_halfUp" into lower-case words.
func OfName(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, c := range name {
		if unicode.IsUpper(c) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(c))
		previous = c
	}
	return strings.FieldsFunc(spaced.String(), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}

// Mentions reports whether a line holds the text, and not just as part of a longer name.
func Mentions(text string, lines ...string) bool {
	return text != "" && slices.ContainsFunc(lines, func(line string) bool {
		for from := 0; ; from++ {
			at := strings.Index(line[from:], text)
			if at < 0 {
				return false
			}
			from += at
			startsName := !InName(text, 0) || !InName(line, from-1)
			endsName := !InName(text, len(text)-1) || !InName(line, from+len(text))
			if startsName && endsName {
				return true
			}
		}
	})
}

// InName reports whether the text has an ASCII letter, a digit or an underscore at the offset.
func InName(text string, offset int) bool {
	if offset < 0 || offset >= len(text) {
		return false
	}
	c := text[offset]
	return c == '_' || (c >= '0' && c <= '9') || (c|0x20 >= 'a' && c|0x20 <= 'z')
}

// Similarity is the share of their words that two lists have in common, from 0 to 1.
func Similarity(a, b []string) float64 {
	if len(a)+len(b) == 0 {
		return 1
	}
	return float64(2*(len(a)-len(lists.Without(a, b)))) / float64(len(a)+len(b))
}

// SingleSpaced trims a text, and replaces each run of white space in it by one space.
func SingleSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }

// Unspaced removes all white space from a text.
func Unspaced(text string) string { return strings.Join(strings.Fields(text), "") }

// Number reads digits that a pattern has matched. No digits are zero. The result is capped, so that
// no sum of such numbers overflows.
func Number(digits string) int {
	n, _ := strconv.ParseInt(digits, 10, 32)
	return int(n)
}
