package rules

import (
	"fmt"
	"slices"

	"wavegate/internal/lazy"
	"wavegate/internal/prose"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/record"
)

// This file assesses a probe that somebody named: the issue, a Proves: line or the judge.

// assessNamedProbe covers the probe of the issue or of a Proves: line.
func assessNamedProbe(e *evidence.Evidence, c evidence.ChosenProbe) assessment {
	p := e.Results.Probes[c.Key()]
	a, chooser := assessByProbe(e, c, p), "the issue"
	if c.By == evidence.ByBranch {
		chooser = "the branch in " + c.Commit
	}
	a.command, a.by, a.evidence = p.Job.Shown, c.By, fmt.Sprintf("`%s`, chosen by %s, %s", p.Job.Shown, chooser, a.evidence)
	if head := p.Head.Last(); !head.Readable && a.problem == "" && len(head.Failures) == 0 && head.BrokenSetup == "" {
		a.evidence += " It printed no test results, so its exit code decided."
	}
	switch {
	case a.status == record.NotMet:
		a.advice = "Make it pass: " + p.Job.Shown
	case !c.AsksForChange():
		a.advice = keepAsItWas
	case c.By == evidence.ByIssue:
		a.advice = "Do what the criterion asks, so that the issue's probe fails without the change and passes with it."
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
	// "Still" can describe a fix, so a probe that does show a change is taken at that.
	if c.AsksForChange() || (mayBeFix(c) && p.Control.Ran() && readControl(p, e.Change.Diff) == controlFails) {
		a := assessByControl(e, c, p)
		a.evidence = passes + a.evidence
		return a
	}
	if broken := EarnestFailures(p, p.Restored); len(broken) > 0 && slices.ContainsFunc(c.Parts, keepsBehaviour) {
		return partial("%s, but only because the branch changed its tests: the anchor's fail%s.", passes, naming(broken))
	}
	return met("%s. The criterion asks for no change, so no control is needed.", passes)
}

// mayBeFix reports whether the criterion names a behaviour, and is only guessed to be preserved.
func mayBeFix(c evidence.ChosenProbe) bool { return slices.ContainsFunc(c.Parts, isGuessedPreserved) }

func isGuessedPreserved(p kinds.Part) bool {
	return p.Kind == kinds.Preserved && p.Form == kinds.Free && !p.Marked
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

var aboutTests = lazy.Regexp(`(?i)\b(py|unit)?(test(s|ed|ing)?|specs?|cover(s|ed|age)?)\b|\bTest[A-Z_]|_test\b`)

// assessByControl covers new behaviour, whose probe passes at the head. Its evidence continues that sentence.
func assessByControl(e *evidence.Evidence, c evidence.ChosenProbe, p evidence.ProbeRuns) assessment {
	diff := e.Change.Diff
	control := readControl(p, diff)
	switch {
	case control == controlFails:
		return met(" and fails on the control%s.", naming(EarnestFailures(p, p.Control)))
	case control == controlFlaky:
		return partial(", but on the control it failed and then passed, and a flaky probe is no evidence.")
	case diff.ChangesOnlyTests() && runsNewTests(p, diff):
		if !aboutTests.MatchString(c.Criterion.Text) {
			return partial(", but the branch changes only tests, and so no behaviour.")
		}
		return met(". The branch changes only tests, and these are among them.")
	case control == controlPasses:
		return partial(", but on the control too, so it doesn't show the change.")
	}
	return assessByMutants(p, control)
}

var whyControlShowsLittle = map[controlResult]string{
	controlUnbuilt:     ". The control lacks the test or what it names, which proves little",
	controlUnfinished:  ". On the control it was cut short (%s), which proves nothing",
	controlOtherRunner: ". It fails on the control, but the branch changed what it runs",
}

func assessByMutants(p evidence.ProbeRuns, control controlResult) assessment {
	why, search := whyControlShowsLittle[control], p.Search
	if control == controlUnfinished {
		why = fmt.Sprintf(why, p.Control.Last())
	}
	switch atAnchor := EarnestFailures(p, p.Anchor); {
	case len(search.Catches) > 0:
		return met("%s; but it fails%s on a mutant, %s.", why, naming(search.Catches[0].By), search.Catches[0].Mutant)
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

// keepsBehaviour tells a part that old tests must pass in their old form from one that only wants the checks to pass.
func keepsBehaviour(p kinds.Part) bool { return namesBehaviour(p) || p.Form == kinds.SameBehaviour }
