package lang

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
)

// This file tells a test whose inputs moved from one that checks less.

const looseWords = `approx|close|near|almost|delta|epsilon|toler|within|contain|include|match|regex|grep|(?:starts|ends)_?with|prefix|suffix|` +
	`greater|less|above|below|least|most|oneof|subset|\b(?:in|abs|round|any|some|test|search)\b`

var (
	// loose matches an assertion that accepts several values, so that another literal can loosen it.
	loose = lazy.Regexp(`(?i)` + looseWords + `|[^=-]>|<| -[gl][te] `)
	// raising matches one that expects an error, whose text may be only a part of the message.
	raising = lazy.Regexp(`(?i)raises|throw|reject|panic`)
	// evading matches what can keep an assertion from being reached, or from seeing the real code.
	evading = lazy.Regexp(`(?i)\b(?:if|unless|try|catch|except|rescue|recover|return|continue|break|or)\b|\|\||mock|patch|stub|spy`)
	// tolerance matches a line that sets how far off a result may be.
	tolerance = lazy.Regexp(`(?i)\b(?:[ar]?tol\w*|eps\w*|delta|margin|precision)\b *:?=`)
	looping   = lazy.Regexp(`\b(?:for|parametrize|each|forEach|case)\b`)

	callee     = lazy.Regexp(`([\w$]+)\(`)
	checking   = lazy.Regexp(`(?i)` + looseWords + `|assert|expect|equal|raises|throw|reject|^(?:to|t|if|len|ok|not|fatal\w*|error\w*|run|it|def|func|function|fn)$`)
	number     = lazy.Regexp(`-?\b\d[\w.]*`)
	stringBody = lazy.Regexp("\x01+")
	// byOperator matches an assertion that is no call, so that any call in it may be the code under test.
	byOperator = lazy.Regexp(`^\s*(?:assert |\[|test |! |(?:\} else )?if )`)
)

// KeepsChecksOf reports whether a test of the file asserts all that an older one did, if perhaps of other inputs.
func (t Test) KeepsChecksOf(old Test, file string) bool {
	return old.Strength(file) > ChecksNothing && KeepsChecks(file, old.checkedLines(), t.checkedLines())
}

// KeepsChecks reports whether some lines of test code or data have each assertion of their older form,
// no fewer cases, and no new way around either.
func KeepsChecks(file string, before, after []string) bool {
	was, now := Source{file, strings.Join(before, "\n")}.masked(), Source{file, strings.Join(after, "\n")}.masked()
	count := func(pattern *lazy.Pattern, text string) int { return len(pattern.FindAllString(text, -1)) }
	values := func(text string) int { return count(number, text) + count(stringBody, text) }
	switch {
	case !IsCode(file):
		return len(after) >= len(before)
	case count(evading, now) > count(evading, was), slices.ContainsFunc(lists.Without(before, after), tolerance.MatchString):
		return false
	case looping.MatchString(was) && values(now) < values(was):
		return false
	}
	return lists.Covers(checksIn(file, after), checksIn(file, before))
}

// checksIn returns the assertions of some lines, without what may differ while they check as much.
func checksIn(file string, lines []string) []string {
	masked := strings.Split(Source{file, strings.Join(lines, "\n")}.masked(), "\n")
	return lists.Map(Assertions(file, lines), func(a Assertion) string {
		end := a.Line + a.Lines
		for end < len(masked) && strings.HasPrefix(strings.TrimSpace(masked[end]), ".") { // a chain of calls goes on
			end++
		}
		if goGuard.MatchString(masked[a.Line]) { // the rest is its message
			end = a.Line + 1
		}
		return checkOf(strings.Join(lines[a.Line:end], "\n"), strings.Join(masked[a.Line:end], "\n"))
	})
}

// checkOf takes the inputs out of an assertion. From an exact one it takes the expected values too, since
// another of those is no looser.
func checkOf(text, masked string) string {
	var code, spelt strings.Builder
	for _, part := range outsideInputs(masked) {
		code.WriteString(masked[part[0]:part[1]])
		for i := part[0]; i < part[1]; i++ {
			if masked[i] != ' ' { // which leaves comments out
				spelt.WriteByte(text[i])
			}
		}
	}
	switch {
	case loose.MatchString(code.String()) && !raising.MatchString(code.String()):
		return words.Unspaced(spelt.String())
	case raising.MatchString(code.String()):
		return words.Unspaced(number.ReplaceAllString(spelt.String(), "0"))
	}
	return words.Unspaced(stringBody.ReplaceAllString(number.ReplaceAllString(code.String(), "0"), ""))
}

// outsideInputs returns the ranges of an assertion that aren't the arguments of the code under test.
func outsideInputs(masked string) (parts [][2]int) {
	from, depth, inputAt := 0, 0, 0 // inputAt is the depth of the arguments that are being passed over
	if byOperator.MatchString(masked) {
		depth = 1
	}
	for i := range len(masked) {
		switch masked[i] {
		case '(':
			start := i
			for words.InName(masked, start-1) {
				start--
			}
			isCall := start < i || strings.HasSuffix(masked[:i], "$")
			if depth++; inputAt == 0 && depth > 1 && isCall && !checking.MatchString(masked[start:i]) {
				parts, inputAt = append(parts, [2]int{from, i + 1}), depth
			}
		case ')':
			if depth == inputAt && inputAt > 0 {
				from, inputAt = i, 0
			}
			depth--
		}
	}
	if inputAt > 0 {
		return parts
	}
	return append(parts, [2]int{from, len(masked)})
}

// Callees returns the functions that some lines of a test call, other than to declare and to assert.
func Callees(lines []string) (names []string) {
	for _, m := range callee.FindAllStringSubmatch(strings.Join(lines, "\n"), -1) {
		if !checking.MatchString(m[1]) && !strings.HasPrefix(strings.ToLower(m[1]), "test") && !strings.HasPrefix(m[1], "toBe") {
			names = append(names, m[1])
		}
	}
	return lists.Unique(names)
}
