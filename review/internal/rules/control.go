package rules

import (
	"maps"
	"slices"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
)

// controlResult is what a probe's run on the control shows. The control is the anchor, with the
// branch's tests laid over it.
type controlResult int

const (
	controlFails controlResult = iota + 1
	controlPasses
	controlFlaky
	controlUnbuilt     // it doesn't build, or lacks the test or something that the test names
	controlUnfinished  // it was cut short
	controlOtherRunner // it fails, but through another runner than the head's, and names no test
)

// NeedsMutant reports whether a probe's run on the control shows too little, so that only a mutant
// can show that the probe depends on the change.
func NeedsMutant(p evidence.ProbeRuns, d *change.Diff) bool {
	return readControl(p, d) >= controlUnbuilt
}

func readControl(p evidence.ProbeRuns, d *change.Diff) controlResult {
	head, control := p.Head.Last(), p.Control.Last()
	onlyDiagnostics := len(control.Failures) > 0 && !slices.ContainsFunc(control.Failures, func(f probe.Failure) bool {
		return f.Kind != probe.Diagnostic || d.IsTestFile(f.Path)
	})
	ranFewer := control.OK() && head.Readable && control.Passed+control.Skipped < head.Passed+head.Skipped
	switch {
	case p.Control.Flaky():
		return controlFlaky
	case control.Unfinished() || control.WasKilled():
		return controlUnfinished
	case !control.Started(), ranFewer, control.RanNoTest():
		return controlUnbuilt
	case control.OK():
		return controlPasses
	case slices.ContainsFunc(EarnestFailures(p, p.Control), func(f probe.Failure) bool { return isOldCodesFault(d, f) }):
		return controlFails
	case onlyDiagnostics && !head.Readable && !p.Untrusted: // the probe is a compiler or a linter
		return controlFails
	case control.Unbuilt || len(control.Failures) > 0:
		return controlUnbuilt
	case p.Untrusted && d.ChangesRunner():
		return controlOtherRunner
	}
	return controlFails
}

// EarnestFailures returns what failed in each of a probe's runs at another tree, and passed at the
// head. A failure to build is not in earnest.
func EarnestFailures(p evidence.ProbeRuns, elsewhere evidence.Attempts) []probe.Failure {
	if !elsewhere.Failed() || elsewhere.Last().BrokenSetup != "" {
		return nil
	}
	head, passed, failed := p.Head.Last(), map[string]bool{}, p.Head[0].FailureIDs()
	for _, test := range head.PassedTests() {
		for _, name := range lang.EnclosingNames(test.Name) {
			passed[probe.Test{Suite: test.Suite, Name: name}.ID()] = true
		}
	}
	maps.Copy(failed, head.FailureIDs())
	// A test that the head skips hasn't passed, even if its namesake has.
	there := tallyOf(elsewhere.Last().Tests)
	for id, n := range tallyOf(head.Tests) {
		failed[id] = failed[id] || (n.skipped > there[id].skipped && n.passed <= there[id].passed)
	}
	// Where passes are only counted, the head must have run to its end, and skipped no more.
	other := elsewhere.Last()
	mayHavePassedUnnamed := head.Readable && !head.NamesAllPasses() && head.Skipped <= other.Skipped &&
		(head.OK() || (head.AllNamed() && head.Passed+head.Failed >= other.Passed+other.Failed))
	return lists.Filter(elsewhere.Failures(), func(f probe.Failure) bool {
		return !f.Unbuilt && !failed[f.ID()] && (f.Kind != probe.TestFailure || mayHavePassedUnnamed || passed[f.ID()])
	})
}

// isOldCodesFault reports whether a failure on the control comes of what the old code does, and not of what it or the machine lacks.
func isOldCodesFault(d *change.Diff, f probe.Failure) bool {
	return !d.NamesSomethingNew(f.Name) && !ranOut(d, f)
}

// exhaustion matches the system's words for a full disk, and for a lack of memory.
var exhaustion = lazy.Regexp(`(?i:no space left on device|disk quota exceeded|cannot allocate memory)|\b(?:ENOSPC|EDQUOT|ENOMEM|(?:OutOf|No)?MemoryError)\b|(?:runtime:|heap) out of memory`)

// ranOut reports whether a test failed for want of disk or memory, and the changed files aren't themselves about that.
func ranOut(d *change.Diff, f probe.Failure) bool {
	return exhaustion.MatchString(f.Message) &&
		!d.Has(func(file *change.File) bool {
			return exhaustion.MatchString(file.Before) || exhaustion.MatchString(file.After)
		})
}

// ownPasses returns the ids of the tests that the branch wrote, and that the probe passed at the head.
func ownPasses(p evidence.ProbeRuns, d *change.Diff) []string {
	own := lists.Filter(p.Head.Last().PassedTests(), func(test probe.Test) bool { return d.Wrote(test.Name) })
	return lists.Map(own, probe.Test.ID)
}

// runsNewTests reports whether the probe passed a test that the branch wrote, as far as can be told.
func runsNewTests(p evidence.ProbeRuns, d *change.Diff) bool {
	if p.Head.Last().NamesAllPasses() {
		return len(ownPasses(p, d)) > 0
	}
	return d.Has(func(f *change.File) bool { return len(f.Added()) > 0 && (f.IsTest || len(f.TouchedTests) > 0) })
}
