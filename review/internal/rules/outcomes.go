package rules

import (
	"cmp"
	"maps"
	"slices"

	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
)

// outcomes returns how each of the branch's own tests ended in a run. A failure of any case counts.
func outcomes(e *evidence.Evidence, run evidence.Attempt) map[*change.Entry]probe.Test {
	ended := map[*change.Entry]probe.Test{}
	for _, test := range run.Tests {
		for _, own := range e.Change.Tests.TouchedNamed(test.Name) {
			if was := ended[own].Status; was == "" || was == probe.Skipped || test.Status == probe.Failed {
				ended[own] = test
			}
		}
	}
	return ended
}

// outcomesAtHead returns how each of the branch's tests ended at the head. The verify commands have the first word.
func outcomesAtHead(e *evidence.Evidence) map[*change.Entry]probe.Test {
	heads := lists.Map(e.Results.Checks, func(c evidence.Check) evidence.Attempts { return c.Head })
	for _, p := range slices.Concat(e.Results.TestRuns, e.Results.SortedProbes()) {
		heads = append(heads, p.Head)
	}
	all := map[*change.Entry]probe.Test{}
	for _, head := range slices.Backward(lists.Filter(heads, evidence.Attempts.Ran)) {
		maps.Copy(all, outcomes(e, head.Last()))
	}
	return all
}

// ranThrough reports whether a run got to all of its tests, so that one which didn't fail passed.
func ranThrough(run evidence.Attempt) bool {
	return run.Readable && run.ReachedTests() && !run.WasKilled() && run.Passed+run.Failed > 0 &&
		!slices.ContainsFunc(run.Failures, func(f probe.Failure) bool { return f.Kind != probe.TestFailure })
}

// unsettled returns the branch's own tests in a command's files that may pass at the head, and of
// which neither the control nor a mutant has shown whether they depend on the change.
func unsettled(e *evidence.Evidence, p evidence.ProbeRuns) (tests []*change.Entry) {
	control, catalog := p.Control.Last(), e.Change.Tests
	onControl, shown := outcomes(e, control), map[*change.Entry]bool{}
	witnessing := failingOnControl(e, p)
	for _, catch := range p.Search.Catches {
		witnessing = append(witnessing, catch.By...)
	}
	for _, f := range witnessing {
		for _, own := range catalog.TouchedNamed(f.Name) {
			shown[own] = true
		}
	}
	var atHead map[*change.Entry]probe.Test
	if p.Head.Ran() {
		atHead = outcomes(e, p.Head.Last())
	}
	for i := range catalog.Touched {
		test := &catalog.Touched[i]
		mayPass := atHead[test].Status == probe.Passed ||
			(atHead[test].Status == "" && (!p.Head.Ran() || !p.Head.Last().NamesAllPasses()) && !lang.Skips(test.Path, test.Lines))
		passesWithout := onControl[test].Status == probe.Passed || (onControl[test].Status == "" && ranThrough(control) && !control.NamesAllPasses())
		if test.Name != "" && (p.Files == nil || slices.Contains(p.Files, test.Path)) && mayPass && !passesWithout && !shown[test] {
			tests = append(tests, test)
		}
	}
	return tests
}

// AwaitsMutant reports whether one of wavegate's own runs has tests that only a mutant could show to be witnesses.
func AwaitsMutant(e *evidence.Evidence, p evidence.ProbeRuns) bool {
	switch {
	case !p.Control.Ran() || p.Control.Flaky() || !p.Head.Last().ReachedTests():
		return false
	case !p.Head.Last().Readable:
		return p.Head.Passed() && (p.Job.Args != nil || p.Anchor.Passed()) && NeedsMutant(p, e.Change.Diff) && len(p.Search.Catches) == 0
	case p.Head.Last().Passed == 0:
		return false
	}
	// Tests whose names are made as they run have no declaration to wait for.
	isUnexplained := func(f probe.Failure) bool {
		return f.Unbuilt && len(e.Change.Tests.TouchedNamed(f.Name)) == 0 && !p.Head.Last().FailureIDs()[f.ID()]
	}
	return len(unsettled(e, p)) > 0 ||
		(len(p.Search.Catches) == 0 && len(failingOnControl(e, p)) == 0 && slices.ContainsFunc(p.Control.Failures(), isUnexplained))
}

// NewlyNoticing returns the branch's own tests that fail on a mutant, and that no earlier run has
// settled. One that passes on the control doesn't show the change, whatever it notices.
func NewlyNoticing(e *evidence.Evidence, p evidence.ProbeRuns, onMutant evidence.Attempts) []probe.Failure {
	control, settled := p.Control.Last(), map[string]bool{}
	for _, test := range control.PassedTests() {
		settled[test.ID()] = true
	}
	known := failingOnControl(e, p)
	for _, catch := range p.Search.Catches {
		known = append(known, catch.By...)
	}
	for _, f := range known {
		settled[f.ID()] = true
	}
	failed := control.FailureIDs()
	return lists.Filter(EarnestFailures(p, onMutant), func(f probe.Failure) bool {
		passesUnnamed := ranThrough(control) && !control.NamesAllPasses() && !failed[f.ID()]
		return f.Kind == probe.TestFailure && !settled[f.ID()] && !passesUnnamed && !ranOut(e.Change.Diff, f) &&
			e.Change.Tests.Find(f, cmp.Or(p.Job.Dir, ".")).IsTouched
	})
}
