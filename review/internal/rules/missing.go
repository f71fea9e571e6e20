package rules

import (
	"cmp"
	"fmt"
	"slices"

	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/match"
	"wavegate/review/internal/record"
)

// This file says why a behaviour has no witness. Its advice asks for the work, and never for a
// Proves: line or a new name, either of which could meet a criterion without it.

// withoutWitness says what is missing: why the test that is about the topic is no witness, or that there is none.
func withoutWitness(e *evidence.Evidence, topic string) assessment {
	about, witnesses := newSubject(e, topic), confirmedWitnesses(e)
	var closest *change.Entry
	var best match.Match
	for i, test := range e.Change.Tests.Touched {
		if m, is := about.isAbout(test.Says); is && m.Score > best.Score {
			closest, best = &e.Change.Tests.Touched[i], m
		}
	}
	switch names := lists.Map(witnesses, func(w evidence.Witness) string { return "`" + w.Test + "`" }); {
	case closest != nil && slices.ContainsFunc(witnesses, func(w evidence.Witness) bool { return w.Path == closest.Path && w.Line == closest.Line }):
		return partial("The test %s depends on the change, but it shares too little with the criterion: %s.", entryName(closest), prose.Listed(best.Found, 8)).
			advising(writeATest).at(closest.Path, closest.Line)
	case closest != nil:
		return whyNoWitness(e, closest)
	case len(witnesses) > 0:
		return partial("No test about it fails without the change. Those that do are about something else: %s.", prose.Listed(names, 3)).advising(writeATest)
	case len(ChangedTestFiles(e)) == 0:
		return partial("No test shows it: the branch adds and changes none.").advising(writeATest)
	}
	return partial("No test shows it: none of the branch's is about it, or fails without the change.").advising(writeATest)
}

func entryName(test *change.Entry) string {
	return testName(record.Witness{Test: cmp.Or(test.Name, test.Path), Path: test.Path, Line: test.Line})
}

// whyNoWitness explains a test of the branch's that is about a criterion, and doesn't show it.
func whyNoWitness(e *evidence.Evidence, test *change.Entry) assessment {
	but := func(why, advice string) assessment {
		return partial("The test %s is about it, but %s.", entryName(test), why).advising("%s", advice).at(test.Path, test.Line)
	}
	const depend = "Do what the criterion asks, and have the test check that outcome, so that it fails without the change."
	runs := lists.Filter(e.Results.TestRuns, func(p evidence.ProbeRuns) bool { return slices.Contains(p.Files, test.Path) && p.Control.Ran() })
	switch atHead := outcomesAtHead(e)[test].Status; {
	case atHead == probe.Failed:
		return but("it fails at the head", "Mend the code, so that the test passes as it is.")
	case atHead == probe.Skipped || lang.Skips(test.Path, test.Lines):
		return but("it is skipped", "Have the test run, and mend the code until it passes.")
	case !canHaveWitnesses(e):
		return but("the branch changes no code that it could depend on", "Change the code, so that it does what the criterion asks.")
	case len(runs) == 0:
		return but("wavegate knows no command that runs it", "Have a maintainer add its runner to the policy's verify or tests.commands.")
	}
	p := runs[len(runs)-1]
	control := p.Control.Last()
	switch cut := whyCutShort(e, control); {
	case control.MissingTool != "" && (!p.Head.Ran() || p.Head.Last().MissingTool != ""):
		a := but("this machine lacks "+control.MissingTool, "")
		a.problem = fmt.Sprintf("%q needs %s, which is missing or doesn't start on this machine.", p.Job.Shown, control.MissingTool)
		return a
	case p.Control.Flaky() || p.Head.Flaky():
		return but("its results differ from run to run, and a flaky test is no evidence", "Make the test deterministic.")
	case p.Search.Survived > 0 && slices.Contains(unsettled(e, p), test):
		return but(cmp.Or(cut, "it can't be run on the old code")+", and it notices none of "+prose.Counted(p.Search.Survived, "mutant")+" of the new", depend)
	case cut != "":
		return but(cut+", which shows nothing", "Have the test fail by itself on the old code, and soon.")
	case outcomes(e, control)[test].Status == probe.Passed || (control.OK() && !control.NamesAllPasses()):
		return but("it passes without the change too", depend)
	}
	return but("it wasn't seen to pass at the head and to fail without the change", "Have the project's test command run it. "+depend)
}

// whyCutShort says that a control didn't get to its end, and why. It is "" if it did.
func whyCutShort(e *evidence.Evidence, control evidence.Attempt) string {
	cause := control.String()
	if !isCutShort(control) {
		at := slices.IndexFunc(control.Failures, func(f probe.Failure) bool { return ranOut(e.Change.Diff, f) || (f.Kind == probe.Crash && !f.Unbuilt) })
		if at < 0 {
			return ""
		}
		cause = cmp.Or(control.Failures[at].Message, cause)
	}
	return fmt.Sprintf("the run without the change was cut short (%.120s)", cause)
}
