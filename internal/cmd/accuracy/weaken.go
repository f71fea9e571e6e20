package main

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"wavegate/gitops"
)

// strength is what is left of an assertion.
type strength int

const (
	stripped  strength = iota // nothing: its subject is only evaluated
	something                 // that its subject has a value
)

// assertion is one check in a test, with the edits that weaken it. Like the rule that picks fixes,
// what finds them shares nothing with wavegate, or both would miss the same ones.
type assertion struct {
	span
	stripped  []edit // none if it can't be rewritten
	something []edit // none if it expects an error or no value, and so can only be stripped
}

type edit struct {
	span
	text string
}

// around replaces all of whole but its subject, so that assertions in there can be edited too.
func around(whole, subject span, before, after string) []edit {
	return []edit{{span{whole.from, subject.from}, before}, {span{subject.to, whole.to}, after}}
}

var (
	looksExpected = regexp.MustCompile(`^(?i:([^a-z_]|\b[bfr]~|\b(true|false|none|null|nil|undefined)\b)*|(\w+\.)?(want|expect)[\w\[\].]*)$`)
	noValue       = regexp.MustCompile(`^(None|undefined|void 0)$`)
	helperCall    = regexp.MustCompile(`(?:^|[^.\w]|\bself\.)(?:(_?(?:assert|check|expect|verify)\w+)\(|(\w+)\(s?t[,)])`)
)

// subjectAmong returns the first of two compared operands, unless only that looks like the expected
// value. It also reports whether the subject should have a value.
func (s source) subjectAmong(a, b span) (subject span, hasValue bool) {
	if looksExpected.MatchString(s.at(a)) && !looksExpected.MatchString(s.at(b)) {
		a, b = b, a
	}
	return a, !noValue.MatchString(s.at(b))
}

// weaken rewrites the assertions on a test file's added lines, and counts those that it left with
// just the given strength. It isn't ok if a new assertion remains, if an old one may check a new value, or an old line would have to change.
func weaken(file, text string, hunks []gitops.Hunk, to strength) (weakened string, count int, ok bool) {
	added := addedSpans(text, hunks)
	s, found, ok := findAssertions(file, text)
	if !ok || callsOldHelper(s, found, added) || addsRows(s, found, added) {
		return "", 0, false
	}
	var edits []edit
	for _, a := range found {
		if !slices.ContainsFunc(added, a.overlaps) {
			continue
		}
		chosen := a.stripped
		if to == something && a.something != nil {
			chosen = a.something
		}
		if chosen == nil || slices.ContainsFunc(chosen, func(e edit) bool { return !slices.ContainsFunc(added, e.isWithin) }) {
			return "", 0, false
		}
		if to == stripped || a.something != nil {
			count++
		}
		edits = append(edits, chosen...)
	}
	return apply(text, edits), count, true
}

func findAssertions(file, text string) (s source, found []assertion, ok bool) {
	switch path.Ext(file) {
	case ".go":
		s = scan(text, goText)
		found, ok = goAssertions(s)
		return s, found, ok
	case ".py":
		s = scan(text, pythonText)
		return s, pythonAssertions(s), true
	case ".rs":
		return s, nil, false
	}
	s = scan(text, scriptText)
	return s, slices.Concat(assertCalls(s), expectChains(s), shouldChains(s), supertestCalls(s)), true
}

var (
	importLine = regexp.MustCompile(`(?m)^\s*(import\b.*|from .*|.*\brequire\(.*|(\w+ )?~+)$`)
	literal    = regexp.MustCompile(`~|\b\d`)
)

// addsRows reports whether a hunk adds values and no assertion, as the new row of an old table does.
func addsRows(s source, found []assertion, added []span) bool {
	return slices.ContainsFunc(added, func(part span) bool {
		return literal.MatchString(importLine.ReplaceAllString(s.at(part), "")) && !slices.ContainsFunc(found, func(a assertion) bool { return a.overlaps(part) })
	})
}

// callsOldHelper reports whether an added line calls a function that seems to assert, by its name
// or by being given the test, and whose own assertions aren't on added lines.
func callsOldHelper(s source, found []assertion, added []span) bool {
	for _, part := range added {
		for _, match := range helperCall.FindAllStringSubmatchIndex(s.at(part), -1) {
			at := span{part.from + max(match[2], match[4]), part.from + max(match[3], match[5])}
			name := s.at(at)
			declares := regexp.MustCompile(`\b(func|function|def) ` + name + `\b|\b` + name + ` :?= `)
			isAssertion := slices.ContainsFunc(found, func(a assertion) bool { return a.from == at.from-len("self.") })
			isNew := slices.ContainsFunc(added, func(other span) bool { return declares.MatchString(s.at(other)) })
			if !isAssertion && !isNew && name != "function" && name != "async" {
				return true
			}
		}
	}
	return false
}

func (s span) overlaps(other span) bool { return s.from < other.to && other.from < s.to }

func (s span) isWithin(other span) bool {
	return s.from == s.to || (other.from <= s.from && s.to <= other.to)
}

func addedSpans(text string, hunks []gitops.Hunk) (added []span) {
	starts := []int{0}
	for line := range strings.Lines(text) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	for _, hunk := range hunks {
		if len(hunk.Added) > 0 {
			added = append(added, span{starts[hunk.Line-1], starts[hunk.Line-1+len(hunk.Added)]})
		}
	}
	return added
}

// apply makes the edits, except those inside text that another has replaced.
func apply(text string, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	var out strings.Builder
	done := 0
	for _, e := range edits {
		if e.from >= done {
			out.WriteString(text[done:e.from] + e.text)
			done = e.to
		}
	}
	return out.String() + text[done:]
}
