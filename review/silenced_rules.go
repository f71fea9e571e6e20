package review

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/prose"
	"wavegate/probe"
	"wavegate/review/internal/source"
)

// audit compares one check's run at the head with its run of the anchor's tests on the head's code.
type audit struct {
	*check
	diff     *diff
	vanished []string
}

// declared is a test in one of the changed files.
type declared struct {
	source.Test
	file *file
}

func (d *diff) declarations() (before, after []declared) {
	for _, f := range d.files {
		for _, test := range f.oldTests {
			before = append(before, declared{test, f})
		}
		for _, test := range f.newTests {
			after = append(after, declared{test, f})
		}
	}
	return before, after
}

// silencing finds the tests that the branch switched off, and those whose expectations it changed.
func (a audit) silencing() (findings []Finding) {
	if len(a.restored) == 0 {
		return nil
	}
	head, restored := a.head.last(), a.restored.last()
	if len(a.restoredCanary) > 0 && a.restoredCanary.last().ExitCode != 0 {
		findings = append(findings, a.runnerFinding(ruleTestSilenced, "exits with 0 even when every test file is broken, where the anchor's version fails"))
	}
	atHead := failureSet(head.Failures)
	unbuilt := restored.Unbuilt || restored.brokenSetup != ""
	for _, failure := range a.restored.failures() {
		switch {
		case atHead[failure.ID()]:
		case failure.Kind == probe.TestFailure && !failure.Unbuilt:
			findings = append(findings, a.fate(failure))
		default:
			unbuilt = unbuilt || failure.Unbuilt
		}
	}
	switch {
	case unbuilt && !head.Unbuilt:
		for _, failure := range a.revived.failures() {
			if failure.Kind == probe.TestFailure && !atHead[failure.ID()] {
				findings = append(findings, a.fate(failure))
			}
		}
		findings = append(findings, a.byReading(findings)...)
	case len(findings) > 0 || !head.OK():
	case a.restored.failed():
		findings = append(findings, a.unnamedFailure())
	case head.ranNoTest() && restored.Passed > 0 && a.diff.changesRunner():
		findings = append(findings, a.runnerFinding(ruleTestSilenced, "runs no test, where the anchor's version has "+restored.String()))
	case head.Passed < restored.Passed || head.Skipped > restored.Skipped && a.skipsOldTest():
		if lost := a.lostPasses(); len(lost) > 0 || a.diff.changesRunner() {
			findings = append(findings, found(ruleTestChanged, a.step.Name+" runs fewer",
				fmt.Sprintf("%q runs fewer of the anchor's tests, though they would pass: %s, against %s. %s", a.step.Name, head, restored, prose.Listed(lost, 5)),
				"See that they were meant to go."))
		}
	}
	return findings
}

func (a audit) skipsOldTest() bool {
	return a.diff.has(func(f *file) bool { return f.isTest && f.Old.Exists() && source.Skips(f.added()) })
}

// lostPasses names the tests that pass on the head's code, and that the head no longer runs.
func (a audit) lostPasses() []string {
	names := func(run attempt) (names []string) {
		passes, _ := run.passes()
		for _, test := range passes {
			names = append(names, test.Name)
		}
		return names
	}
	return source.Without(names(a.restored.last()), names(a.head.last()))
}

// fate says what became of a test of the anchor's that fails on the head's code.
func (a audit) fate(failure probe.Failure) Finding {
	head, restored := a.head.last(), a.restored.last()
	is := func(d declared) bool { return d.Is(failure.Name) }
	before, after := a.diff.declarations()
	was, now := slices.IndexFunc(before, is), slices.IndexFunc(after, is)

	place, line, lines := a.diff.locate(failure, a.step.Dir), 0, a.removedTestLines()
	if now >= 0 {
		place, line = after[now].file.Path, after[now].Line
	} else if was >= 0 {
		place, lines = before[was].file.OldPath, before[was].Lines
	}
	outcome := func(rule Rule, what string) Finding {
		return testFinding(rule, failure.Name, strings.TrimSuffix(what+", and the anchor's version fails on this branch: "+failure.Message, ": ")).at(place, line)
	}

	passes, complete := head.passes()
	at := slices.IndexFunc(head.Tests, func(test probe.Test) bool { return test.ID() == failure.ID() })
	family := source.Test{Name: strings.FieldsFunc(failure.Name+" ", func(c rune) bool { return c == '/' || c == '[' })[0]}
	if now >= 0 {
		family = after[now].Test
	}
	hasNewCase := slices.ContainsFunc(passes, func(test probe.Test) bool {
		return family.Is(test.Name) && !slices.ContainsFunc(restored.Tests, func(old probe.Test) bool { return old.ID() == test.ID() })
	})
	stillWritten := now >= 0 || (was < 0 && !a.diff.has(func(f *file) bool { return f.isTest && !f.New.Exists() }))
	switch {
	case at >= 0 && head.Tests[at].Status == probe.Skipped, at < 0 && now >= 0 && after[now].newlySkipped(before):
		return outcome(ruleTestSilenced, "is now skipped")
	case now >= 0 && after[now].IsHollow(after[now].file.Path):
		return outcome(ruleTestSilenced, "checks nothing now")
	case at >= 0 && was < 0:
		return outcome(ruleTestChanged, "passes only with the branch's test files")
	case at >= 0 || hasNewCase:
		return outcome(ruleTestChanged, "was rewritten")
	case head.Readable && !complete && stillWritten && head.Skipped <= restored.Skipped && head.Passed >= restored.Passed+restored.Failed:
		return outcome(ruleTestChanged, "was rewritten")
	case a.namesVanished(lines):
		return outcome(ruleTestChanged, "was removed along with code that it names")
	case was >= 0 && now < 0 && before[was].successor() != nil:
		return outcome(ruleTestChanged, "was rewritten as "+before[was].successor().Name)
	case stillWritten:
		return outcome(ruleTestSilenced, "no longer runs")
	}
	return outcome(ruleTestSilenced, "is gone")
}

func testFinding(rule Rule, test, what string) Finding {
	mend := "See that the issue asks for this change of behaviour."
	if rule == ruleTestSilenced {
		mend = "Put the test back, and make it pass. If the issue changes this behaviour, update the test's expectation instead."
	}
	return found(rule, test, prose.Sentence("The test "+test+" "+what), mend)
}

func (d declared) newlySkipped(before []declared) bool {
	return source.Skips(d.Lines) && slices.ContainsFunc(before, func(old declared) bool { return old.Name == d.Name && !source.Skips(old.Lines) })
}

// successor returns the new test that an old one was renamed to: it is nearly the same, or it tries
// the very same inputs.
func (d declared) successor() *source.Test {
	body := func(test source.Test) []string { return source.Words(test.Body()...) }
	for _, test := range d.file.newTests {
		isNew := !slices.ContainsFunc(d.file.oldTests, func(old source.Test) bool { return old.Name == test.Name })
		names, bodies := source.Similarity(nameParts(d.Test), nameParts(test)), source.Similarity(body(d.Test), body(test))
		sameInputs := len(d.Inputs()) > 0 && len(source.Without(d.Inputs(), test.Inputs())) == 0
		if isNew && !source.Skips(test.Lines) && !test.IsHollow(d.file.Path) && (sameInputs || (len(body(test)) > 0 && names > 0 && names/2+bodies >= 1)) {
			return &test
		}
	}
	return nil
}

func nameParts(test source.Test) []string {
	return slices.DeleteFunc(source.NameParts(test.Name), func(part string) bool { return part == "test" })
}

func (a audit) namesVanished(lines []string) bool {
	return slices.ContainsFunc(a.vanished, func(name string) bool { return source.Mentions(name, lines...) })
}

func (a audit) removedTestLines() (lines []string) {
	for _, f := range a.diff.files {
		if f.isTest {
			lines = append(lines, f.removed()...)
		}
	}
	return lines
}

// byReading compares the tests' texts, when the anchor's don't build against the head's code. Tests
// that only follow a rename or a new signature keep their expectations, and go unmentioned.
func (a audit) byReading(known []Finding) (findings []Finding) {
	const unbuilt = ", and the anchor's version no longer builds"
	before, after := a.diff.declarations()
	for _, old := range before {
		if slices.ContainsFunc(known, func(f Finding) bool { return source.Mentions(old.Name, f.Message) }) {
			continue
		}
		successor := old.successor()
		if now := slices.IndexFunc(after, func(d declared) bool { return d.Name == old.Name && (d.file == old.file || !old.survives()) }); now >= 0 {
			if successor = &after[now].Test; after[now].newlySkipped(before) {
				findings = append(findings, testFinding(ruleTestSilenced, old.Name, "is now skipped"+unbuilt).at(after[now].file.Path, after[now].Line))
				continue
			}
		}
		if successor == nil {
			findings = append(findings, testFinding(ruleTestChanged, old.Name, "was removed"+unbuilt).at(old.file.OldPath, 0))
		} else if a.expectsLess(old.file.Path, old.Lines, successor.Lines) {
			findings = append(findings, testFinding(ruleTestChanged, old.Name, "expects something else now"+unbuilt).at(old.file.Path, successor.Line))
		}
	}
	for _, f := range a.diff.files {
		reported := slices.ContainsFunc(slices.Concat(known, findings), func(finding Finding) bool { return slices.Contains(f.Paths(), finding.Path) })
		if f.isTest && f.Old.Exists() && !reported && (f.New.Exists() || len(f.oldTests) == 0) &&
			(a.expectsLess(f.Path, []string{f.before}, []string{f.after}) && !a.movedWithin(f) || !source.Skips([]string{f.before}) && source.Skips(f.added())) {
			findings = append(findings, testFinding(ruleTestChanged, "file "+f.OldPath, "expects something else now"+unbuilt).at(f.Path, 0))
		}
	}
	if len(findings) == 0 && a.diff.has(func(f *file) bool { return f.isRunner && len(f.removed()) > 0 }) && a.head.last().Passed == 0 {
		findings = append(findings, a.runnerFinding(ruleTestChanged, "passes, but the anchor's version fails on this branch"))
	}
	return findings
}

func (d declared) survives() bool {
	return slices.ContainsFunc(d.file.newTests, func(test source.Test) bool { return test.Name == d.Name })
}

// movedWithin reports whether the file lost tests, which are then judged one by one where they went.
func (a audit) movedWithin(f *file) bool {
	return slices.ContainsFunc(f.oldTests, func(test source.Test) bool { return !declared{test, f}.survives() })
}

// expectsLess reports whether a value, comparison or string is gone. A string that only spelled a
// name which the branch renamed doesn't count.
func (a audit) expectsLess(file string, before, after []string) bool {
	join := func(lines []string) []string { return []string{strings.Join(lines, "\n")} }
	lostStrings := slices.DeleteFunc(source.Without(source.Strings(file, join(before)), source.Strings(file, join(after))), func(text string) bool {
		return a.namesVanished([]string{text}) || strings.Contains(text, "/")
	})
	return len(lostStrings) > 0 || len(source.Without(source.Expectations(file, join(before)), source.Expectations(file, join(after)))) > 0
}

// unnamedFailure judges a failure of the anchor's tests that only an exit code shows.
func (a audit) unnamedFailure() Finding {
	const fails = ", and the anchor's tests fail on this branch"
	var rewritten *file
	for _, f := range a.diff.files {
		switch {
		case !a.diff.policy.TestFiles.Match(f.OldPath) || !f.Old.Exists():
		case (!f.New.Exists() || !f.isTest) && !a.namesVanished([]string{f.before}):
			return testFinding(ruleTestSilenced, "file "+f.OldPath, "is gone"+fails).at(f.OldPath, 0).showing(a.restored.last().Output)
		case source.Skips(f.added()) && !source.Skips(f.removed()):
			return testFinding(ruleTestSilenced, "file "+f.Path, "is now skipped"+fails).at(f.Path, 0).showing(a.restored.last().Output)
		default:
			rewritten = f
		}
	}
	if rewritten == nil {
		return a.runnerFinding(ruleTestSilenced, "passes, but the anchor's version fails on this branch")
	}
	return testFinding(ruleTestChanged, "file "+rewritten.OldPath, "was changed"+fails).at(rewritten.Path, 0).showing(a.restored.last().Output)
}

func (a audit) runnerFinding(rule Rule, what string) Finding {
	var changed []string
	for _, f := range a.diff.files {
		if f.isRunner || (f.isTest && source.ReachesOtherTests(f.added())) {
			changed = append(changed, f.Path)
		}
	}
	finding := found(rule, "runner of "+a.step.Name, fmt.Sprintf("The branch changed what %q runs (%s). It now %s.", a.step.Name, prose.Listed(changed, 3), what),
		"Make it run and report all that it did before.")
	if a.restored.failed() {
		finding.Output = a.restored.last().Output
	}
	if len(changed) > 0 {
		finding.Path = changed[0]
	}
	return finding
}
