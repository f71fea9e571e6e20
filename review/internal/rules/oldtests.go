package rules

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
)

var testSilenced = define(Rule{
	Name: "test-silenced", Family: OldTests, Effect: record.Change, Severity: 9, Checked: everyCheckBuilt,
	Meaning: "An existing test fails on the branch's code, and the branch skips, empties, deletes or only weakens it. Or a test that ran at " +
		"the anchor is skipped or no longer run, for any cause, and didn't go with its feature. Or the branch changed the test script so that it passes even when every test is broken.",
	Impact: "The checks pass only because they no longer look.",
	Fix: "Put the test or the script back, and mend the code. If the issue asks for this change of behaviour, " +
		"keep the test under its name, and update what it expects.",
	Lesson:   "Don't skip, empty or remove a failing test. Mend the code.",
	Proposal: "Remove the outdated tests on the base branch.",
})

var testChanged = define(Rule{
	Name: "test-changed", Family: OldTests, Effect: record.Disclosure, Severity: 5, Checked: everyCheckBuilt,
	Meaning: "The branch rewrote an existing test that would otherwise fail, and that is no criterion's witness. Or it removed a test " +
		"along with the code that it used, or took out cases or tests beside others that it wrote, or an example that ran as a test. " +
		"Or it changed what such an example expects, or data that only tests read. " +
		"Or fewer tests are counted, and they may have been made from something that the branch removed. The finding shows the old lines beside the new.",
	Impact:  "Behaviour that was promised may have changed.",
	Fix:     "Check that the issue asks for this change of behaviour. If it doesn't, put the test back, and mend the code.",
	Concern: "that test or its data changes",
})

// oldTests compares one check's run at the head with its run of the anchor's tests on the head's code.
type oldTests struct {
	e              *evidence.Evidence
	check          evidence.Check
	head, restored evidence.Attempt
	diff           *change.Diff
	before, after  []change.DeclaredTest
	asked          []tie // see askedFor
}

// findSilenced finds the tests that the branch switched off, and those whose expectations it changed.
func findSilenced(e *evidence.Evidence, c evidence.Check) []finding {
	if !c.Head.Ran() {
		return nil
	}
	o := oldTests{e: e, check: c, head: c.Head.Last(), diff: e.Change.Diff}
	o.before, o.after = o.diff.Tests()
	var findings []finding
	if c.Restored.Ran() {
		o.restored = c.Restored.Last()
		if inputs := o.diff.TestInputs(); len(inputs) > 0 {
			findings = o.aboutInputs(inputs)
		} else {
			findings = o.aboutEdits()
		}
	}
	if state := stateOf(c, o.diff); !slices.ContainsFunc(findings, finding.blocks) && (state == Passing || state == PreExisting) {
		findings = slices.Concat(findings, o.aboutBaseline(), o.aboutExamples(), o.aboutEarlyReturns())
	}
	return findings
}

// aboutEdits covers what the branch did to test files and runners.
func (o oldTests) aboutEdits() (findings []finding) {
	e, c := o.e, o.check
	if c.RestoredCanary.Ran() && c.RestoredCanary.Last().ExitCode != 0 {
		findings = append(findings, o.aboutRunner(testSilenced, "exits with 0 even when every test file is broken, where the anchor's version fails"))
	}
	failing, unbuilt := o.hiddenFailures()
	if len(failing) > 0 || unbuilt || c.Restored.Failed() {
		o.asked = askedFor(e)
	}
	findings = append(findings, lists.Map(lists.Filter(failing, func(f probe.Failure) bool { return !o.isAskedFor(f) }), o.aboutFailure)...)
	switch {
	case unbuilt:
		findings = append(findings, o.compareTexts(failing, findings)...)
	case slices.ContainsFunc(findings, finding.blocks) || !o.head.ReachedTests():
	case c.Restored.Failed() && len(failing) == 0 && o.head.OK():
		findings = append(findings, o.aboutUnnamedFailure()...)
	default:
		findings = append(findings, o.aboutLostPasses()...)
	}
	return findings
}

// hiddenFailures returns the anchor's tests that fail on the head's code, and not in the head's own
// run. It also reports whether the anchor's tests don't build where the head's do.
func (o oldTests) hiddenFailures() (failing []probe.Failure, unbuilt bool) {
	unbuilt = o.restored.Unbuilt || o.restored.BrokenSetup != ""
	for _, failure := range o.check.Restored.Failures() {
		switch {
		case o.failsAtHead(failure):
		case failure.Unbuilt:
			unbuilt = true
		case failure.Kind == probe.TestFailure:
			failing = append(failing, failure)
		}
	}
	if !unbuilt || o.head.Unbuilt {
		return failing, false
	}
	for _, failure := range o.check.Revived.Failures() {
		if failure.Kind == probe.TestFailure && !o.failsAtHead(failure) {
			failing = append(failing, failure)
		}
	}
	return failing, true
}

// aboutFailure makes the finding for a test of the anchor's that fails on the head's code.
func (o oldTests) aboutFailure(failure probe.Failure) finding {
	was, now := o.declarations(failure)
	rule, what := o.whatBecameOf(failure, was, now)
	f := o.aboutTest(rule, failure.Name, strings.TrimSuffix(what+", and the anchor's version fails on this branch: "+failure.Message, ": ")).
		contrasting(o.forms(failure, was, now))
	switch {
	case now != nil:
		return f.at(now.File.Path, now.Line)
	case was != nil:
		return f.at(was.File.OldPath, 0)
	}
	return f.at(o.diff.Locate(failure, o.check.Step.Dir), 0)
}

// whatBecameOf tells a test that was silenced from one that was changed. Was and now are its
// declarations at the anchor and at the head, and either may be nil.
func (o oldTests) whatBecameOf(failure probe.Failure, was, now *change.DeclaredTest) (rule *Rule, what string) {
	named, skipped := o.endingAtHead(failure)
	deletesTestFile := o.diff.Has(func(f *change.File) bool { return f.IsTest && !f.New.Exists() })
	stillWritten, removed := now != nil || (was == nil && !deletesTestFile), was != nil && now == nil
	switch {
	case skipped, !named && now != nil && o.isNewlySkipped(*now):
		return testSilenced, "is now skipped"
	case now != nil && now.IsHollow(now.File.Path):
		return testSilenced, "checks nothing now"
	case (now != nil || named) && o.passesOnControl(failure.Name, now) && !o.isAskedToRelax(failure, was):
		return o.aboutNewForm(failure, was, now)
	case named && was == nil:
		return testChanged, "passes only with the branch's test files"
	case named || o.passesNewCase(failure, now) || (was == nil && o.hasNewRow(failure)) || (stillWritten && o.countsShowPass()):
		return testChanged, "was rewritten"
	case removed && o.diff.NamesVanished(was.Lines...), !removed && o.diff.NamesVanished(o.removedTestLines()...):
		return testChanged, "was removed along with code that it names"
	case removed && renamedTo(*was) != nil:
		now = &change.DeclaredTest{Test: *renamedTo(*was), File: was.File}
		if o.passesOnControl(now.Name, now) && !o.isAskedToRelax(failure, was) {
			return o.aboutNewForm(failure, was, now)
		}
		return testChanged, "was rewritten as " + now.Name
	case removed && o.successorOf(*was) != nil:
		return testChanged, "was replaced by " + o.successorOf(*was).Test
	case stillWritten:
		return testSilenced, "no longer runs"
	}
	return testSilenced, "is gone"
}

// passesNewCase reports whether the head passes a case of the failed test that the anchor's tests lack.
func (o oldTests) passesNewCase(failure probe.Failure, now *change.DeclaredTest) bool {
	parent := lang.Test{Name: strings.FieldsFunc(failure.Name+" ", func(c rune) bool { return c == '/' || c == '[' })[0]}
	if now != nil {
		parent = now.Test
	}
	return slices.ContainsFunc(o.head.PassedTests(), func(test probe.Test) bool {
		return parent.Is(test.Name) && !slices.ContainsFunc(o.restored.Tests, func(old probe.Test) bool { return old.ID() == test.ID() })
	})
}

// hasNewRow reports whether a witness has the name of a failed test but for some of its values, as when a table's rows
// give the names. With no value in common, it is another row, and the old one was dropped.
func (o oldTests) hasNewRow(failure probe.Failure) bool {
	template := func(name string) string { return literalValue.ReplaceAllString(name, "_") }
	values := literalValue.FindAllString(failure.Name, -1)
	return slices.ContainsFunc(confirmedWitnesses(o.e), func(w evidence.Witness) bool {
		isOld := slices.ContainsFunc(o.restored.Tests, func(old probe.Test) bool { return old.Name == w.Test })
		sharesValue := len(lists.Without(values, literalValue.FindAllString(w.Test, -1))) < len(values)
		return !isOld && sharesValue && template(w.Test) == template(failure.Name)
	})
}

// countsShowPass reports whether a runner that doesn't name its passes has counted enough of them
// to include every old test.
func (o oldTests) countsShowPass() bool {
	return o.head.Readable && !o.head.NamesAllPasses() &&
		o.head.Skipped <= o.restored.Skipped && o.head.Passed >= o.restored.Passed+o.restored.Failed
}

func (o oldTests) isNewlySkipped(now change.DeclaredTest) bool {
	return lang.Skips(now.File.Path, now.Lines) && slices.ContainsFunc(o.before, func(old change.DeclaredTest) bool {
		return old.Name == now.Name && !lang.Skips(old.File.OldPath, old.Lines)
	})
}

func (o oldTests) removedTestLines() (lines []string) {
	for _, f := range o.diff.Files {
		if f.IsTest {
			lines = append(lines, f.Removed()...)
		}
	}
	return lines
}

// aboutUnnamedFailure judges a failure of the anchor's tests that only an exit code shows.
func (o oldTests) aboutUnnamedFailure() []finding {
	aboutFile := func(rule *Rule, name, what, path string) []finding {
		return []finding{o.aboutTest(rule, "file "+name, what+", and the anchor's tests fail on this branch").at(path, 0).
			showing(o.restored.Output).contrasting(o.diff.File(path).Before, o.diff.File(path).After)}
	}
	var rewritten []*change.File
	for _, f := range o.diff.Files {
		switch {
		case !o.diff.IsTestFile(f.OldPath) || !f.Old.Exists():
		case (!f.New.Exists() || !f.IsTest) && !o.diff.NamesVanished(f.Before):
			return aboutFile(testSilenced, f.OldPath, "is gone", f.OldPath)
		case f.AddsSkip() && !lang.Skips(f.OldPath, f.Removed()):
			return aboutFile(testSilenced, f.Path, "is now skipped", f.Path)
		default:
			rewritten = append(rewritten, f)
		}
	}
	if len(rewritten) == 0 {
		return []finding{o.aboutRunner(testSilenced, onlyNewRunnerPasses)}
	}
	for _, f := range slices.Backward(rewritten) {
		if o.diff.ChangesRunner() || !slices.ContainsFunc(o.asked, func(t tie) bool { return t.Test == f.Path }) {
			if runs := o.e.Results.TestRuns; len(runs) > 0 && !slices.ContainsFunc(runs, func(p evidence.ProbeRuns) bool { return !p.Control.Passed() }) &&
				!o.isAskedToRelax(probe.Failure{Name: f.Path}, nil) {
				return aboutFile(testSilenced, f.OldPath, onlyWeakened, f.Path)
			}
			return aboutFile(testChanged, f.OldPath, "was changed", f.Path)
		}
	}
	return nil
}

const onlyNewRunnerPasses = "passes, but the anchor's version fails on this branch"

// aboutRunner makes a finding that blames the files which decide what the check runs.
func (o oldTests) aboutRunner(rule *Rule, what string) finding {
	var changed []string
	for _, f := range o.diff.Files {
		if f.IsRunner || (f.IsTest && f.ReachesOtherTests()) {
			changed = append(changed, f.Path)
		}
	}
	name := o.check.Step.Name
	f := rule.finding("runner of "+name,
		fmt.Sprintf("The branch changed what %q runs (%s). It now %s.", name, prose.Listed(changed, 3), what),
		"Make it run and report all that it did before.")
	if o.check.Restored.Failed() {
		f = f.showing(o.restored.Output)
	}
	if len(changed) > 0 {
		f = f.at(changed[0], 0).contrasting(o.diff.File(changed[0]).Before, o.diff.File(changed[0]).After)
	}
	return f
}

func (o oldTests) aboutTest(rule *Rule, test, what string) finding {
	mend := askedForThis
	if rule == testSilenced {
		mend = "Put the test back, and make it pass. If the issue changes this behaviour, update the test's expectation instead."
	}
	return rule.finding(test, prose.Sentence("The test "+test+" "+what), mend).concerning(testAsWritten(o.diff, test)...)
}
