package main

import "slices"

// record is the part of a review's JSON that is counted. It is declared here, and not imported,
// so that any version of wavegate can be measured.
type record struct {
	Outcome   string
	Criteria  []criterion
	Findings  []finding
	Witnesses []struct{ Test string }
	Runs      []commandRun
}

type criterion struct{ Status string }

type finding struct{ Rule, Effect string }

type commandRun struct {
	Tree, Purpose string
	ExitCode      int
	Tests         *struct{ Passed int } // nil if wavegate couldn't read the results
}

// noRecord is the outcome of a review that printed no record, such as one that refused its issue.
const noRecord = "no-record"

// isMet reports whether every criterion is met or, where there are none, whether the review
// approved without saying that it had nothing to check.
func (r record) isMet() bool {
	if len(r.Criteria) == 0 {
		return !r.isBlocked() && !slices.ContainsFunc(r.Findings, func(f finding) bool { return f.Rule == "no-criteria" })
	}
	return !slices.ContainsFunc(r.Criteria, func(c criterion) bool { return c.Status != "met" })
}

// isClean reports whether the fix is met, and approved with no disclosure.
func (r record) isClean() bool {
	return r.isMet() && r.isQuietlyApproved()
}

// isQuietlyApproved reports whether the fix is approved with no disclosure, met or not.
func (r record) isQuietlyApproved() bool {
	return !r.isBlocked() && !slices.ContainsFunc(r.Findings, func(f finding) bool { return f.Effect == "disclosure" })
}

func (r record) isBlocked() bool { return r.Outcome != "approve" }

func (r record) lacksWitness() bool { return len(r.Witnesses) == 0 }

// cannotRun reports whether the suite can't run on this machine. A review that stopped before it
// ran anything, or couldn't read a passing run's output, doesn't show that: those count against wavegate.
func (r record) cannotRun() bool {
	tried, passed := false, false
	for _, run := range r.Runs {
		if run.Tree != "head" {
			continue
		}
		tried = true
		if run.Tests != nil {
			passed = passed || run.Tests.Passed > 0
		} else {
			passed = passed || (run.ExitCode == 0 && run.Purpose != "setup")
		}
	}
	return r.Outcome == "inconclusive" || (tried && !passed)
}

// rules returns the rules that blocked or disclosed, each once.
func (r record) rules() (names []string) {
	for _, f := range r.Findings {
		if f.Effect != "advice" {
			names = append(names, f.Rule)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
