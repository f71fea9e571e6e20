package rules

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/internal/words"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
)

// This file finds the old tests that no longer run, whether or not they would fail.

// NeedsBaseline reports whether a check must be run at the anchor, to learn which tests it ran there.
func NeedsBaseline(e *evidence.Evidence, c evidence.Check) bool {
	return c.Head.Ran() && c.Head.Last().OK() && !c.Anchor.Ran() && RunsTests(e.Policy, c) &&
		e.Change.Diff.Has(func(f *change.File) bool { return f.IsTest || !lang.IsDocs(f.Path) })
}

// runsAffected matches a command that picks its tests by the change.
var runsAffected = lazy.Regexp(`--(?:changed|onlyChanged|changedSince|findRelatedTests|testmon|picked|since)\b|\b(?:affected|related)\b|git diff|WAVEGATE_ANCHOR|\.\.\.\[`)

// aboutBaseline covers the anchor's tests that don't run on the head's code even in their old form,
// under the old runner. The source or the configuration keeps them from it.
func (o oldTests) aboutBaseline() []finding {
	if !o.check.Anchor.Ran() || o.check.Anchor.Last().Passed == 0 || !o.head.ReachedTests() {
		return nil
	}
	anchor, now, name := o.check.Anchor.Last(), o.head, o.check.Step.Name
	if o.check.Restored.Ran() && ranThrough(o.restored) {
		now = o.restored
	}
	picks := runsAffected.MatchString(o.check.Step.Run) || o.diff.StartsScriptWith(o.check.Step.Run, runsAffected.MatchString)
	if anchor.NamesAllPasses() && now.NamesAllPasses() {
		lost := lists.Filter(o.lostFrom(anchor, slices.Concat(now.Tests, o.head.Tests), picks), func(test probe.Test) bool { return declaration(o.before, test.Name) == nil || o.isUntouched(test) })
		return o.aboutLost(lost)
	}
	// Only a run of the very same test files has counts that compare.
	isComparable := !o.check.Restored.Ran() || ranThrough(o.restored) || !o.restored.Readable && o.restored.OK()
	if isComparable && !picks && now.Passed+now.Failed < anchor.Passed+anchor.Failed && (!now.Readable || now.Skipped > anchor.Skipped || !o.removesGeneratedTests()) {
		return []finding{testSilenced.finding(name+" runs fewer",
			fmt.Sprintf("%q runs fewer of the anchor's tests on this branch: %s, against %s.", name, describeCount(now), anchor), runThemAgain).showing(now.Output)}
	}
	return nil
}

const runThemAgain = "Find what in the branch keeps them from running, undo that, and mend the code until they pass."

func describeCount(run evidence.Attempt) string {
	if !run.Readable {
		return "it ends with no results"
	}
	return run.String()
}

// removesGeneratedTests reports whether the source lost something from which tests may be made, such as an example in a comment.
func (o oldTests) removesGeneratedTests() bool { return len(o.diff.Vanished) > 0 }

// isUntouched reports whether a test of a changed file is written just as it was.
func (o oldTests) isUntouched(test probe.Test) bool {
	now := declaration(o.after, test.Name)
	return now != nil && !now.IsTouched() && !o.check.Restored.Failed()
}

// lostFrom returns the tests that passed in an earlier run, and that aren't run among the later ones.
// It leaves out those that only moved, those whose names are made as they run, and those that
// went with what they are named for. If the command picks its tests, only the suites that it picked count.
func (o oldTests) lostFrom(earlier evidence.Attempt, later []probe.Test, picks bool) (lost []probe.Test) {
	known, listed, ran := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, test := range earlier.Tests {
		known[test.ID()] = true
	}
	moved, suites, gained, surviving := map[string]int{}, map[string]bool{}, map[string]int{}, map[string]bool{}
	for _, test := range lists.Unique(later) {
		listed[test.ID()], ran[test.ID()] = true, ran[test.ID()] || test.Status != probe.Skipped
		if suites[test.Suite] = true; !known[test.ID()] && test.Status != probe.Skipped {
			moved[change.Innermost(test.Name)]++
			if !o.isNewlyDeclared(test.Name) {
				gained[test.Suite]++
			}
		}
		for _, word := range words.In(test.Name) {
			surviving[word] = true
		}
	}
	removed := map[string]bool{}
	for _, f := range o.diff.Files {
		if !f.IsTest && !f.IsRunner {
			for _, word := range lists.Without(words.In(f.Removed()...), words.In(f.Added()...)) {
				removed[word] = !surviving[word]
			}
		}
	}
	for _, test := range earlier.PassedTests() {
		switch own := change.Innermost(test.Name); {
		case listed[test.ID()] && !ran[test.ID()]:
			lost = append(lost, test)
		case ran[test.ID()], picks && (test.Suite == "" || !suites[test.Suite]):
		case moved[own] > 0:
			moved[own]--
		case slices.ContainsFunc(words.In(test.Name), func(word string) bool { return removed[word] }):
		case gained[test.Suite] > 0 && !o.isDeclared(test.Name):
			gained[test.Suite]--
		default:
			lost = append(lost, test)
		}
	}
	return lost
}

// isNewlyDeclared reports whether the branch declares a test under a name that the anchor lacks.
func (o oldTests) isNewlyDeclared(name string) bool {
	return slices.ContainsFunc(o.e.Change.Tests.TouchedNamed(name), func(test *change.Entry) bool {
		return !declares(o.diff.File(test.Path).OldTests, test.Name)
	})
}

// isDeclared reports whether a name is spelt out in a test file, and isn't made as the tests run.
func (o oldTests) isDeclared(name string) bool {
	own := change.Innermost(name)
	return o.e.Change.Tests.Declares(own) || slices.ContainsFunc(o.before, func(test change.DeclaredTest) bool { return test.Name == own })
}

// aboutLost makes one finding of the tests that are skipped, and one of those that aren't run at all.
func (o oldTests) aboutLost(lost []probe.Test) (findings []finding) {
	isSkipped := func(test probe.Test) bool {
		return slices.Contains(o.head.Tests, probe.Test{Suite: test.Suite, Name: test.Name, Status: probe.Skipped})
	}
	skipped := lists.Filter(lost, isSkipped)
	for i, tests := range [][]probe.Test{skipped, lists.Without(lost, skipped)} {
		if what := []string{"skips", "no longer runs"}[i]; len(tests) > 0 {
			names := lists.Map(tests, func(test probe.Test) string { return test.Name })
			findings = append(findings, testSilenced.finding(o.check.Step.Name+" "+what,
				fmt.Sprintf("%q %s %s that passed at the anchor: %s.", o.check.Step.Name, what, prose.Counted(len(tests), "test"), prose.Listed(names, 5)),
				runThemAgain))
		}
	}
	return findings
}

// aboutLostPasses covers a head that runs fewer of the anchor's tests through its own test files and
// runner, though none of those tests fails.
func (o oldTests) aboutLostPasses() []finding {
	if o.head.RanNoTest() && o.restored.Passed > 0 && o.diff.ChangesRunner() {
		return []finding{o.aboutRunner(testSilenced, "runs no test, where the anchor's version has "+o.restored.String())}
	}
	var lost, thinned []probe.Test
	if o.head.NamesAllPasses() && o.restored.NamesAllPasses() {
		lost = o.lostFrom(o.restored, o.head.Tests, false)
	} else if o.head.Passed < o.restored.Passed || o.head.Skipped > o.restored.Skipped {
		lost = o.lostByText()
	}
	lost = lists.Filter(lost, func(test probe.Test) bool {
		was, now := declaration(o.before, test.Name), declaration(o.after, test.Name)
		isCase := now != nil && change.Innermost(test.Name) != now.Name && !o.isNewlySkipped(*now)
		switch {
		case was != nil && now == nil && (renamedTo(*was) != nil || o.isKeptElsewhere(*was) || o.isAskedToGo(*was)):
			return false
		case isCase, was != nil && now == nil && (len(was.File.TouchedTests) > 0 || o.diff.NamesVanished(was.Lines...)), was == nil && o.editsUndeclared(test):
			thinned = append(thinned, test)
			return false
		}
		return true
	})
	if !o.head.NamesAllPasses() && len(lost) == 0 && o.head.Passed < o.restored.Passed && o.diff.ChangesRunner() {
		return []finding{o.aboutRunner(testSilenced, "has "+o.head.String()+", where the anchor's version has "+o.restored.String())}
	} else if len(thinned) == 0 {
		return o.aboutLost(lost)
	}
	names := lists.Map(thinned, func(test probe.Test) string { return test.Name })
	return append(o.aboutLost(lost), testChanged.finding(o.check.Step.Name+" runs fewer",
		fmt.Sprintf("The branch takes out tests that would still pass: %s.", prose.Listed(names, 5)), "See that they were meant to go.").concerning(names...))
}

// lostByText stands in for the names of a runner that only counts its passes.
func (o oldTests) lostByText() (lost []probe.Test) {
	for _, was := range o.before {
		if now := declaration(o.after, was.Name); now == nil || o.isNewlySkipped(*now) {
			lost = append(lost, probe.Test{Name: was.Name})
		}
	}
	return lost
}

// editsUndeclared reports whether a test whose declaration can't be read may have gone by an edit of a test file's rows.
func (o oldTests) editsUndeclared(test probe.Test) bool {
	return !o.diff.ChangesRunner() && !slices.ContainsFunc(o.head.Tests, func(now probe.Test) bool { return now.ID() == test.ID() }) &&
		o.diff.Has(func(f *change.File) bool { return f.IsTest && f.New.Exists() && len(f.Removed()) > 0 })
}

// isKeptElsewhere reports whether the branch's tests have each name and value of an old test's calls, as when it became a table's row.
func (o oldTests) isKeptElsewhere(was change.DeclaredTest) bool {
	return slices.ContainsFunc(o.after, func(now change.DeclaredTest) bool {
		return now.IsTouched() && !lang.Skips(now.File.Path, now.Lines) &&
			(triesInputsOf(now.Test, was.Test) || strings.Join(now.Body(), "") == strings.Join(was.Body(), "") && len(was.Body()) > 0)
	})
}
