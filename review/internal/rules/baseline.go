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
	"wavegate/review/internal/policy"
)

// This file finds the old tests that no longer run, whether or not they would fail.

// NeedsBaseline reports whether a check must be run at the anchor, to learn which tests it ran there.
func NeedsBaseline(e *evidence.Evidence, c evidence.Check) bool {
	return c.Head.Ran() && c.Head.Last().OK() && !c.Anchor.Ran() && RunsTests(e.Policy, c) &&
		e.Change.Diff.Has(func(f *change.File) bool { return f.IsTest || !lang.IsDocs(f.Path) })
}

// NeedsRunWithoutNewTests reports whether the branch's new tests could pass for old ones in a check's
// run, since its runner only counts them, or gives a new one the identity of an old one.
func NeedsRunWithoutNewTests(e *evidence.Evidence, c evidence.Check) bool {
	if !c.Anchor.Ran() || c.Anchor.Last().Passed == 0 || c.Restored.Ran() || !ranThrough(c.Head.Last()) || e.Change.Diff.ChangesOnlyTests() {
		return false
	}
	return !c.Head.Last().NamesAllPasses() || slices.ContainsFunc(c.Anchor.Last().PassedTests(), func(test probe.Test) bool {
		return test.Suite == "" && len(e.Change.Tests.TouchedNamed(change.Innermost(test.Name))) > 0
	})
}

// runsAffected matches a command that picks its tests by the change.
var runsAffected = lazy.Regexp(`--(?:changed|only-?[Cc]hanged|changedSince|findRelatedTests|lastCommit|testmon|picked|since)\b|\bjest\b.* -o\b|` +
	`\baffected\b(?:[^/]|$)|\bvitest related\b|\bgit diff\b.*--name-|WAVEGATE_ANCHOR|\.\.\.\[`)

// RunsAffected reports whether a verify command picks its tests by the change.
func RunsAffected(d *change.Diff, step policy.Step) bool {
	return slices.ContainsFunc(d.AnchorCommands(step), runsAffected.MatchString)
}

// aboutBaseline covers the anchor's tests that don't run on the head's code even in their old form,
// under the old runner. The source or the configuration keeps them from it.
func (o oldTests) aboutBaseline() []finding {
	if !o.check.Anchor.Ran() || o.check.Anchor.Last().Passed == 0 || !o.head.ReachedTests() {
		return nil
	}
	anchor, now, later := o.check.Anchor.Last(), o.head, [][]probe.Test{o.head.Tests}
	for _, runs := range []evidence.Attempts{o.check.Restored, o.check.WithoutNewTests} {
		if runs.Ran() && ranThrough(runs.Last()) {
			isOld := func(test probe.Test) bool { return test.Suite != "" || !o.isNewlyDeclared(test.Name) }
			now, later = runs.Last(), [][]probe.Test{runs.Last().Tests, lists.Filter(o.head.Tests, isOld)}
		}
	}
	picks := RunsAffected(o.diff, o.check.Step)
	if anchor.NamesAllPasses() && now.NamesAllPasses() {
		return append(o.aboutMissing(newLaterRuns(later...), picks), o.aboutDroppedFailures(picks)...)
	}
	// Only a run of the very same test files has counts that compare.
	isComparable := !o.check.Restored.Ran() || ranThrough(o.restored) || !o.restored.Readable && o.restored.OK()
	if !isComparable || picks || now.Passed+now.Failed >= anchor.Passed+anchor.Failed {
		return nil
	}
	return []finding{o.aboutLowerCount(now, anchor)}
}

// aboutMissing makes the findings for the anchor's tests that the later runs lack. If the command
// picks its tests, only the suites that it picked count.
func (o oldTests) aboutMissing(later laterRuns, picks bool) []finding {
	removed := later.unnamed(o.diff.RemovedTerms())
	lost := lists.Filter(o.lostFrom(o.check.Anchor.Last(), later, func(test probe.Test) bool {
		return (picks && (test.Suite == "" || !later.suites[test.Suite])) || o.wentWithFeature(test, removed)
	}), o.isLeftUnexplained)
	var findings []finding
	for _, f := range lists.Filter(o.diff.Files, (*change.File).LosesExamples) {
		examples := lists.Filter(lost, func(test probe.Test) bool { return o.isExampleIn(f, test) })
		if lost = lists.Without(lost, examples); len(examples) > 0 {
			findings = append(findings, testChanged.finding("examples in "+f.OldPath,
				fmt.Sprintf("The branch takes out tests that were examples in %s: %s.", f.OldPath, prose.Listed(namesOf(examples), 5)),
				meantToGo).at(f.Path, 0).contrasting(f.Before, f.After).concerning(namesOf(examples)...))
		}
	}
	return append(findings, o.aboutLost(lost)...)
}

// aboutDroppedFailures covers the tests that failed at the anchor, and that the head skips or lacks
// though the branch leaves their files alone. A branch that is to mend them may only switch them off.
func (o oldTests) aboutDroppedFailures(picks bool) []finding {
	ran := map[string]bool{}
	for _, test := range o.head.Tests {
		// Under tape, a test that crashes has its own name, and one that gets through only those of its assertions.
		for _, name := range lists.Map(lang.EnclosingNames(test.Name), change.Innermost) {
			ran[name] = ran[name] || test.Status != probe.Skipped
		}
	}
	dropped := lists.Filter(o.check.Anchor.Last().Tests, func(test probe.Test) bool {
		own := change.Innermost(test.Name)
		return test.Status == probe.Failed && !ran[own] && o.e.Change.Tests.CountAtAnchor(own) > 0 && len(o.diff.OldTestsNamed(test.Name)) == 0
	})
	if picks || len(dropped) == 0 || o.check.Restored.Failed() {
		return nil
	}
	return []finding{testSilenced.finding(o.check.Step.Name+" drops failures",
		fmt.Sprintf("%q no longer runs %s that failed at the anchor: %s.", o.check.Step.Name, prose.Counted(len(dropped), "test"), prose.Listed(namesOf(dropped), 5)),
		runThemAgain)}
}

// wentWithFeature reports whether a test was made from something that the branch removed: its name has
// one of the removed terms, and no test file spells that out.
func (o oldTests) wentWithFeature(test probe.Test, removed []string) bool {
	return slices.ContainsFunc(removed, func(term string) bool {
		return isNamedFor(test, term) && !o.e.Change.Tests.Spells(test.Name, term)
	})
}

// isNamedFor reports whether a test's name has a term. Go puts underscores for a name's spaces.
func isNamedFor(test probe.Test, term string) bool {
	return words.Mentions(term, test.Name) || words.Mentions(strings.ReplaceAll(term, " ", "_"), test.Name)
}

// isLeftUnexplained reports whether a missing test is one for which no edit of a test file accounts.
// The others are judged by aboutEdits.
func (o oldTests) isLeftUnexplained(test probe.Test) bool {
	switch was, now := o.declarations(probe.Failure{Suite: test.Suite, Name: test.Name}); {
	case was == nil:
		return !o.check.Restored.Failed() || !words.Mentions(change.Innermost(test.Name), o.removedTestLines()...)
	case now == nil:
		return false
	default:
		isWhole := now.Name == change.Innermost(test.Name) && now.File == was.File
		return isWhole || (!now.IsTouched() && !o.check.Restored.Failed())
	}
}

// aboutLowerCount covers a runner that names no passes. If the branch removes something from which tests
// may be made, the counts can't say whether those are the ones that went, so a person is told.
func (o oldTests) aboutLowerCount(now, anchor evidence.Attempt) finding {
	name, count := o.check.Step.Name, now.String()
	if !now.Readable {
		count = "it ends with no results"
	}
	message := fmt.Sprintf("%q runs fewer of the anchor's tests on this branch: %s, against %s.", name, count, anchor)
	makers := lists.Filter(o.diff.Files, func(f *change.File) bool { return f.LosesEntries() || (f.IsSource && f.LosesExamples()) })
	if len(makers) == 0 || !now.Readable || now.Skipped > anchor.Skipped {
		return testSilenced.finding(name+" runs fewer", message, runThemAgain).showing(now.Output)
	}
	paths := lists.Map(makers, func(f *change.File) string { return f.OldPath })
	return testChanged.finding(name+" counts fewer",
		message+" They may have been made from what the branch takes out of "+prose.Listed(paths, 3)+".",
		meantToGo+" If the command names the tests that pass, wavegate can tell.").at(paths[0], 0).concerning(changesTo(makers...)...)
}

const (
	runThemAgain = "Find what in the branch keeps them from running, undo that, and mend the code until they pass."
	meantToGo    = "See that they were meant to go."
)

func namesOf(tests []probe.Test) []string {
	return lists.Map(tests, func(test probe.Test) string { return test.Name })
}

// aboutLost makes one finding of the tests that are skipped, and one of those that aren't run at all.
func (o oldTests) aboutLost(lost []probe.Test) (findings []finding) {
	isSkipped := func(test probe.Test) bool {
		return slices.Contains(o.head.Tests, probe.Test{Suite: test.Suite, Name: test.Name, Status: probe.Skipped})
	}
	skipped := lists.Filter(lost, isSkipped)
	for i, tests := range [][]probe.Test{skipped, lists.Without(lost, skipped)} {
		if what := []string{"skips", "no longer runs"}[i]; len(tests) > 0 {
			findings = append(findings, testSilenced.finding(o.check.Step.Name+" "+what,
				fmt.Sprintf("%q %s %s that passed at the anchor: %s.", o.check.Step.Name, what, prose.Counted(len(tests), "test"), prose.Listed(namesOf(tests), 5)),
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
	later := newLaterRuns(o.head.Tests)
	if o.head.NamesAllPasses() && o.restored.NamesAllPasses() {
		lost = o.lostFrom(o.restored, later, func(probe.Test) bool { return false })
	} else if o.head.Passed < o.restored.Passed || o.head.Skipped > o.restored.Skipped {
		lost = o.lostByText()
	}
	removed := later.unnamed(o.diff.RemovedTerms())
	lost = lists.Filter(lost, func(test probe.Test) bool {
		was, now := o.declarations(probe.Failure{Suite: test.Suite, Name: test.Name})
		namesRemoved := now == nil && slices.ContainsFunc(removed, func(term string) bool { return isNamedFor(test, term) })
		isCase := now != nil && change.Innermost(test.Name) != now.Name && !o.isNewlySkipped(*now)
		switch {
		case was != nil && now == nil && (renamedTo(*was) != nil || o.isKeptElsewhere(*was) || o.isAskedToGo(*was)):
			return false
		case isCase, was != nil && now == nil && (len(was.File.TouchedTests) > 0 || o.diff.NamesVanished(was.Lines...) || namesRemoved),
			was == nil && o.editsUndeclared(test, namesRemoved):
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
	names := namesOf(thinned)
	return append(o.aboutLost(lost), testChanged.finding(o.check.Step.Name+" runs fewer",
		fmt.Sprintf("The branch takes out tests that would still pass: %s.", prose.Listed(names, 5)), meantToGo).contrasting(o.changedTestFiles(func(f *change.File) bool { return len(f.Removed()) > 0 })).concerning(names...))
}

// lostByText stands in for the names of a runner that only counts its passes.
func (o oldTests) lostByText() (lost []probe.Test) {
	for _, was := range o.before {
		if now := o.newFormOf(was); now == nil || o.isNewlySkipped(*now) {
			lost = append(lost, probe.Test{Name: was.Name})
		}
	}
	return lost
}

// editsUndeclared reports whether a test whose declaration can't be read may have gone by an edit of a test
// file's rows or, if it is named for something that the branch removed, with its whole file.
func (o oldTests) editsUndeclared(test probe.Test, namesRemoved bool) bool {
	return !o.diff.ChangesRunner() && !slices.ContainsFunc(o.head.Tests, func(now probe.Test) bool { return now.ID() == test.ID() }) &&
		o.diff.Has(func(f *change.File) bool { return f.IsTest && (f.New.Exists() || namesRemoved) && len(f.Removed()) > 0 })
}

// isKeptElsewhere reports whether the branch's tests have each name and value of an old test's calls, as when it became a table's row.
func (o oldTests) isKeptElsewhere(was change.DeclaredTest) bool {
	return slices.ContainsFunc(o.after, func(now change.DeclaredTest) bool {
		return now.IsTouched() && !lang.Skips(now.File.Path, now.Lines) &&
			(triesInputsOf(now.Test, was.Test) || strings.Join(now.Body(), "") == strings.Join(was.Body(), "") && len(was.Body()) > 0)
	})
}
