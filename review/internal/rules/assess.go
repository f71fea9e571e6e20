package rules

import (
	"cmp"
	"fmt"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/probe"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
)

// assessment is what is found of one criterion.
type assessment struct {
	status   record.Status
	evidence string
	weak     bool   // it is met, on evidence that a person should know is thin
	problem  string // why wavegate couldn't tell
	// explained means that another finding, or a problem, already says why it isn't met.
	explained bool
	failure   *probe.Failure
	output    string
	attested  bool

	byJudge     bool
	judgesProbe *evidence.JudgesProbe // nil if the judge quoted a document
	doubted     bool                  // the judge lowered it
}

func partial(format string, args ...any) assessment {
	return assessment{status: record.Partial, evidence: fmt.Sprintf(format, args...)}
}

func met(format string, args ...any) assessment {
	return assessment{status: record.Met, evidence: fmt.Sprintf(format, args...)}
}

// assess says what the runs show of a criterion, before the judge or a maintainer has a say.
func assess(e *evidence.Evidence, c evidence.ChosenProbe) assessment {
	switch {
	case c.Deferred != "":
		return assessment{status: record.Deferred, evidence: "Not checked: " + c.Deferred + "."}
	case e.Results == nil:
		return assessment{status: record.Partial, evidence: "Not checked: the review stopped before its commands ran.", explained: true}
	case c.Job == nil && c.Criterion.IsPreserved():
		return assessByVerify(e, c)
	case c.Job == nil:
		return partial("No probe: %s.", cmp.Or(c.Refused, "neither the issue nor a Proves: line names one"))
	}
	p := e.Results.Probes[c.Key()]
	a := assessByProbe(e, c, p)
	chooser := "the issue"
	if c.By == evidence.ByBranch {
		chooser = "the branch in " + c.Commit
	}
	a.evidence = fmt.Sprintf("`%s`, chosen by %s, %s", p.Job.Shown, chooser, a.evidence)
	if head := p.Head.Last(); !head.Readable && a.problem == "" && len(head.Failures) == 0 && head.BrokenSetup == "" {
		a.evidence += " It printed no test results, so its exit code decided."
	}
	return a
}

// assessByProbe words its evidence to follow the probe's name.
func assessByProbe(e *evidence.Evidence, c evidence.ChosenProbe, p evidence.ProbeRuns) assessment {
	head := p.Head.Last()
	if !p.Head.Passed() || !head.Started() || head.RanNoTest() {
		return assessUnpassed(p)
	}
	passes := "passes at the head"
	if head.Readable {
		passes += " (" + head.String() + ")"
	}
	if c.Criterion.IsPreserved() {
		return assessPreserved(e, c, p, passes)
	}
	a := assessByControl(e, c, p)
	a.evidence = passes + a.evidence
	if a.status == record.Met && isStretched(e, p) {
		a.weak, a.evidence = true, a.evidence+" The branch names fewer tests than criteria."
	}
	return a
}

// assessUnpassed covers a probe that didn't plainly pass a test at the head.
func assessUnpassed(p evidence.ProbeRuns) assessment {
	head := p.Head.Last()
	switch {
	case head.BrokenSetup != "":
		a := partial("wasn't run: the setup command %q failed.", head.BrokenSetup)
		a.output = head.Output
		if p.Anchor.Last().BrokenSetup != "" {
			a.problem = setupFailsEverywhere(head)
		}
		return a
	case head.MissingTool != "":
		a := partial("wasn't run: this machine lacks %s.", head.MissingTool)
		a.problem = fmt.Sprintf("The probe %q needs %s, which is missing or doesn't start on this machine.", p.Job.Shown, head.MissingTool)
		return a
	case head.RanNoTest():
		return partial("exercised nothing at the head: %s.", head)
	case p.Head.Flaky():
		return partial("failed at the head and then passed, and a flaky probe is no evidence.")
	}
	a := assessment{status: record.NotMet, evidence: fmt.Sprintf("fails at the head: %s%s.", head, naming(head.Failures)), output: head.Output}
	if len(head.Failures) > 0 {
		a.failure = &head.Failures[0]
	}
	return a
}

// assessPreserved covers a criterion that held before, whose probe passes at the head.
func assessPreserved(e *evidence.Evidence, c evidence.ChosenProbe, p evidence.ProbeRuns, passes string) assessment {
	if broken := Witnesses(p, p.Restored); len(broken) > 0 && !c.Criterion.OnlySaysChecksPass() {
		return partial("%s, but only because the branch changed its tests: the anchor's fail%s.", passes, naming(broken))
	}
	if c.By == evidence.ByBranch && !p.Head.Last().Readable { // as "pytest --version" would
		a := assessByVerify(e, c)
		a.evidence = "shows no test that it ran. " + a.evidence
		return a
	}
	return met("%s. The criterion is preserved, so no control is needed.", passes)
}

var aboutTests = lazy.Regexp(`(?i)\b(py|unit)?(test(s|ed|ing)?|specs?|cover(s|ed|age)?)\b|\bTest[A-Z_]|_test\b`)

// assessByControl covers new behaviour, whose probe passes at the head. Its evidence continues that sentence.
func assessByControl(e *evidence.Evidence, c evidence.ChosenProbe, p evidence.ProbeRuns) assessment {
	diff := e.Change.Diff
	control := readControl(p, diff)
	switch {
	case control == controlFails:
		return met(" and fails on the control%s.", naming(Witnesses(p, p.Control)))
	case control == controlFlaky:
		return partial(", but on the control it failed and then passed, and a flaky probe is no evidence.")
	case diff.ChangesOnlyTests() && runsNewTests(p, diff):
		a := met(". The branch changes only tests, and these are among them.")
		a.weak = !aboutTests.MatchString(c.Criterion.Text)
		return a
	case control == controlPasses:
		return partial(", but on the control too, so it doesn't show the change.")
	}
	return assessByMutants(p, control)
}

var whyControlShowsLittle = map[controlResult]string{
	controlUnbuilt:     ". The control lacks the test or what it names, which proves little",
	controlUnfinished:  ". On the control it timed out, which proves nothing",
	controlOtherRunner: ". It fails on the control, but the branch changed what it runs",
}

func assessByMutants(p evidence.ProbeRuns, control controlResult) assessment {
	why, search := whyControlShowsLittle[control], p.Search
	switch atAnchor := Witnesses(p, p.Anchor); {
	case search.Caught != "":
		return met("%s; but it fails%s on a mutant, %s.", why, naming(search.CaughtBy), search.Caught)
	case len(atAnchor) > 0:
		return met("%s; but it fails at the anchor%s.", why, naming(atAnchor))
	case search.Survived > 0:
		untried := ""
		if search.Untried > 0 {
			untried = fmt.Sprintf(" (%d more weren't tried)", search.Untried)
		}
		return partial("%s, and the branch's tests notice none of %s of its code%s.", why, prose.Counted(search.Survived, "mutant"), untried)
	case control == controlUnbuilt:
		a := met("%s, and no mutant could be tried, so the evidence is weak.", why)
		a.weak = true
		return a
	}
	return partial("%s, and no mutant could be tried.", why)
}

// isStretched reports whether the branch has a probe's tests stand for more criteria than there are tests.
func isStretched(e *evidence.Evidence, p evidence.ProbeRuns) bool {
	if !p.Untrusted {
		return false
	}
	tests := ownPasses(p, e.Change.Diff)
	return criteriaRestingOn(e, tests, func(i int) []string { return branchsTests(e, i) }) > len(tests)
}

// branchsTests returns the branch's own tests that its Proves: line for a criterion passed.
func branchsTests(e *evidence.Evidence, index int) []string {
	if c := e.Probes.Chosen[index]; c.By == evidence.ByBranch {
		return ownPasses(e.Results.Probes[c.Key()], e.Change.Diff)
	}
	return nil
}

// criteriaRestingOn counts the criteria of new behaviour that have no other tests than these.
func criteriaRestingOn(e *evidence.Evidence, tests []string, testsOf func(criterion int) []string) (count int) {
	for i, c := range e.Probes.Chosen {
		if theirs := testsOf(i); !c.Criterion.IsPreserved() && len(theirs) > 0 && lists.Covers(tests, theirs) {
			count++
		}
	}
	return count
}

// assessByVerify covers a preserved criterion that has no probe.
func assessByVerify(e *evidence.Evidence, c evidence.ChosenProbe) assessment {
	var passed []string
	tests, linters, lacksTests := 0, 0, false
	for _, check := range e.Results.Checks {
		state := stateOf(check, e.Change.Diff)
		if state == NotRun {
			continue
		} else if state != Passing {
			return assessFailedVerify(c, check, state)
		}
		passed, tests = append(passed, check.Step.Name), tests+check.Head.Last().Passed
		lacksTests = lacksTests || check.LacksTests()
		if IsLinter(e.Policy, check) {
			linters++
		}
	}
	switch {
	case len(passed) == 0:
		return partial("It is preserved, but has no probe, and no verify command ran.")
	case tests == 0 && (lacksTests || (linters == len(passed) && aboutTests.MatchString(c.Criterion.Text))):
		return partial("It is preserved, but has no probe, and verify ran no test.")
	}
	a := met("It is preserved, and verify passed at the head (%s).", strings.Join(passed, ", "))
	if c.Criterion.OnlySaysChecksPass() && lintWord.MatchString(c.Criterion.Text) && linters == 0 && tests > 0 {
		a.weak, a.evidence = true, a.evidence+" None of those looks like a linter."
	}
	return a
}

func assessFailedVerify(c evidence.ChosenProbe, check evidence.Check, state CheckState) assessment {
	a := partial("It rests on verify, and %q didn't pass: %s.", check.Step.Name, check.Head.Last())
	a.explained = state == Unstartable || state == Unclear
	if state == Failing && c.Criterion.OnlySaysChecksPass() {
		a.status = record.NotMet
	}
	return a
}
