package rules

import (
	"slices"
	"strings"

	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
)

// This file pairs the tests of an earlier run with those of later ones.

// tally counts tests by their identities, which namesakes in different files share under some runners.
type tally map[string]endings

type endings struct{ passed, failed, skipped int }

func tallyOf(tests []probe.Test) tally {
	t := tally{}
	for _, test := range tests {
		n := t[test.ID()]
		switch test.Status {
		case probe.Passed:
			n.passed++
		case probe.Failed:
			n.failed++
		case probe.Skipped:
			n.skipped++
		}
		t[test.ID()] = n
	}
	return t
}

// laterRuns is what some runs on the head's code listed between them.
type laterRuns struct {
	tests  []probe.Test // each once
	tally  tally        // the most that any one run has
	suites map[string]bool
}

func newLaterRuns(runs ...[]probe.Test) laterRuns {
	later := laterRuns{lists.Unique(slices.Concat(runs...)), tally{}, map[string]bool{}}
	for _, run := range runs {
		for id, n := range tallyOf(run) {
			most := later.tally[id]
			later.tally[id] = endings{max(most.passed, n.passed), max(most.failed, n.failed), max(most.skipped, n.skipped)}
		}
	}
	for _, test := range later.tests {
		later.suites[test.Suite] = true
	}
	return later
}

// unnamed returns the terms with a word that none of the tests has in its name.
func (l laterRuns) unnamed(terms []string) []string {
	named := map[string]bool{}
	for _, word := range words.In(namesOf(l.tests)...) {
		named[word] = true
	}
	return lists.Filter(terms, func(term string) bool {
		return slices.ContainsFunc(words.In(term), func(word string) bool { return !named[word] })
	})
}

// lostFrom returns the tests that passed in an earlier run, and that the later ones skip or lack. It
// leaves out those that only moved, those whose names are made as they run, and those that mayGo.
func (o oldTests) lostFrom(earlier evidence.Attempt, later laterRuns, mayGo func(probe.Test) bool) (lost []probe.Test) {
	before := tallyOf(earlier.Tests)
	moved, gained := o.newcomers(before, later)
	for _, test := range lists.Unique(earlier.PassedTests()) {
		// One test may report a name several times, as tape's do, so no more count than were declared.
		own, was, now := change.Innermost(test.Name), before[test.ID()], later.tally[test.ID()]
		expected := min(was.passed, max(o.e.Change.Tests.CountAtAnchor(own), 1))
		ran := now.passed + max(now.failed-was.failed, 0)
		for range expected - ran {
			switch {
			case now.skipped > was.skipped:
				lost = append(lost, test)
			case moved[own] > 0:
				moved[own]--
			case mayGo(test):
			case gained[test.Suite+" "+own] > 0: // it has become a table of cases
			case gained[familyOf(test)] > 0 && !o.isDeclared(test.Name):
				gained[familyOf(test)]--
			default:
				lost = append(lost, test)
			}
		}
	}
	return lost
}

// newcomers counts the later tests that could be earlier ones under another identity: those that may
// have moved, by their own names, and those that the branch didn't declare, by their families.
func (o oldTests) newcomers(before tally, later laterRuns) (moved, gained map[string]int) {
	moved, gained = map[string]int{}, map[string]int{}
	for _, test := range later.tests {
		if _, isKnown := before[test.ID()]; isKnown || test.Status == probe.Skipped {
			continue
		}
		isNew := o.isNewlyDeclared(test.Name)
		if !isNew {
			gained[familyOf(test)]++
		}
		if !isNew || slices.ContainsFunc(o.diff.OldTestsNamed(test.Name), func(old change.DeclaredTest) bool { return !declares(old.File.NewTests, old.Name) }) {
			moved[change.Innermost(test.Name)] += max(later.tally[test.ID()].passed, 1)
		}
	}
	return moved, gained
}

// familyOf names the test of which one is a case, or else only its suite.
func familyOf(test probe.Test) string {
	own := change.Innermost(test.Name)
	return test.Suite + " " + own[:max(strings.IndexAny(own, "/["), 0)]
}

// isNewlyDeclared reports whether the branch declares a test under a name that its file lacked.
func (o oldTests) isNewlyDeclared(name string) bool {
	return slices.ContainsFunc(o.e.Change.Tests.TouchedNamed(name), func(test *change.Entry) bool {
		return !declares(o.diff.File(test.Path).OldTests, test.Name)
	})
}

// isDeclared reports whether a name is spelt out in a test file, and isn't made as the tests run.
func (o oldTests) isDeclared(name string) bool {
	own := change.Innermost(name)
	return o.e.Change.Tests.CountAtAnchor(own) > 0 || o.e.Change.Tests.ScriptsMention(own)
}
