package rules

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/policy"
)

// SelectChecks returns the verify commands in the order in which they run, with those marked as
// skipped that this change doesn't call for.
func SelectChecks(e *evidence.Evidence) []evidence.Check {
	var first, rest []evidence.Check
	for _, step := range e.Policy.Verify {
		c := evidence.Check{Step: step, Skipped: WhySkip(e, step)}
		switch {
		case step.Check != "": // it is waited for, and not run
		case step.First:
			first = append(first, c)
		default:
			rest = append(rest, c)
		}
	}
	return append(first, rest...)
}

// SelectSetup returns the setup commands that this change calls for. An entry of verify that runs
// whatever its paths say may need any of them.
func SelectSetup(e *evidence.Evidence) []policy.Step {
	needsAll := runsEverything(e) || slices.ContainsFunc(e.Policy.Verify, func(step policy.Step) bool {
		return (step.UserFacing && e.Risk.High) || (step.Unmatched && isCalledFor(e, step))
	})
	return lists.Filter(e.Policy.Setup, func(step policy.Step) bool { return needsAll || isCalledFor(e, step) })
}

// WhySkip says why this change doesn't call for a verify entry. It is empty if it does.
func WhySkip(e *evidence.Evidence, step policy.Step) evidence.SkipReason {
	switch {
	case isFallback(step) && e.Change.Diff != nil && !isCalledFor(e, step): // the other entries cover the change
		return evidence.PathsUnchanged
	case runsEverything(e), step.UserFacing && e.Risk.High:
	case step.UserFacing:
		return evidence.NotHighRisk
	case !isCalledFor(e, step):
		return evidence.PathsUnchanged
	}
	return ""
}

// runsEverything reports whether paths are ignored. They apply to a change whose risk is high only
// because users see it, unless they would leave nothing to run.
func runsEverything(e *evidence.Evidence) bool {
	if e.Subject.MergeGroup {
		return true
	}
	return e.Risk.High && (!isHighOnlyForUsers(e.Risk) || !slices.ContainsFunc(e.Policy.Verify, func(step policy.Step) bool {
		return step.Check == "" && !step.UserFacing && isCalledFor(e, step)
	}))
}

// isCalledFor reports whether the changed files call for a step, whatever their risk.
func isCalledFor(e *evidence.Evidence, step policy.Step) bool {
	if step.Paths == nil && !step.Unmatched {
		return true
	}
	changed := e.Change.Diff.Paths()
	return slices.ContainsFunc(changed, step.Paths.Match) || (step.Unmatched && hasUnmatched(e.Policy, step, changed))
}

var lintWord = lazy.Regexp(`(?i)lint|\b(vet|types?|typecheck|tsc|mypy|ruff|flake8|clippy|g?o?fmt|format|prettier)\b`)

// IsLinter reports whether a check looks like a linter or a type checker, and printed no test results.
func IsLinter(p *policy.Policy, c evidence.Check) bool {
	return lintWord.MatchString(c.Step.Name+" "+c.Step.Run) && !p.RunsTests(c.Step) && !printedResults(c)
}

// RunsTests reports whether a check is meant to run tests, or was seen to.
func RunsTests(p *policy.Policy, c evidence.Check) bool {
	return p.RunsTests(c.Step) || printedResults(c)
}

func printedResults(c evidence.Check) bool { return c.Head.Ran() && c.Head.Last().Readable }

// NeedsAnchor reports whether a check's run at the head can be judged only beside one at the anchor.
func NeedsAnchor(c evidence.Check) bool { return c.Head.Ran() && (c.Head.Failed() || c.LacksTests()) }

// CheckState is how a check at the head compares with the anchor.
type CheckState int

// The states.
const (
	NotRun      CheckState = iota
	Passing                // at the head
	Failing                // the branch broke it
	Emptied                // it passes, but runs none of the tests that it ran at the anchor
	PreExisting            // it fails as it did at the anchor
	Unclear                // it shows nothing: no test passes, it stops early, or its failures can't be told apart
	Unstartable            // this machine can't run it at either
)

// compareCheck returns a check's state, and the failures that it rests on.
func compareCheck(c evidence.Check, d *change.Diff) (CheckState, []probe.Failure) {
	if !c.Head.Ran() {
		return NotRun, nil
	} else if !NeedsAnchor(c) {
		return Passing, nil
	}
	head, anchor := c.Head.Last(), c.Anchor.Last()
	switch {
	case head.OK() && anchor.Passed+anchor.Failed > 0:
		return Emptied, nil
	case head.OK() && head.Skipped > 0:
		return Unclear, nil
	case head.OK():
		return Passing, nil
	case head.BrokenSetup != "" && anchor.BrokenSetup != "", head.MissingTool != "" && head.MissingTool == anchor.MissingTool:
		return Unstartable, nil
	case anchor.OK(), !head.Started(), head.Unfinished() && !anchor.Unfinished():
		return Failing, head.Failures
	}
	fresh, otherwise := newFailures(head, anchor, d), failingOtherwise(c, d)
	switch {
	case len(fresh) > 0 && len(newFailures(c.Head[0], anchor, d)) > 0 && !anchor.Unfinished():
		return Failing, fresh
	case len(otherwise) > 0 && !anchor.Unfinished():
		return Failing, otherwise
	case head.Readable && (head.Passed == 0 || head.StoppedEarly || givesUpAtFailure(d, c)):
		return Unclear, nil
	case head.AllNamed() && !head.Unfinished() && !anchor.Unfinished() && head.Problem == "":
		return PreExisting, c.Head.Failures()
	}
	return Unclear, nil
}

func stateOf(c evidence.Check, d *change.Diff) CheckState {
	state, _ := compareCheck(c, d)
	return state
}

// newFailures returns the failures of one run that an older one lacks. A second copy of an old
// diagnostic is new; an old one in a renamed file isn't.
func newFailures(now, old evidence.Attempt, d *change.Diff) (fresh []probe.Failure) {
	known := map[string]int{}
	for _, failure := range old.Failures {
		id := failure.ID()
		for _, f := range d.Files {
			if f.OldPath != f.Path {
				id = strings.Replace(id, f.OldPath, f.Path, 1)
			}
		}
		known[id]++
	}
	return lists.Filter(now.Failures, func(failure probe.Failure) bool {
		known[failure.ID()]--
		return known[failure.ID()] < 0
	})
}

// describeChecks says in one line how the verify commands went.
func describeChecks(e *evidence.Evidence) string {
	switch {
	case e.Results == nil:
		return "not run"
	case len(e.Policy.Verify) == 0:
		return "no verify profile"
	}
	var parts []string
	for _, c := range e.Results.Checks {
		part := "skipped, " + string(c.Skipped)
		if c.Head.Ran() {
			part = c.Head.Last().String()
		}
		if c.Head.Flaky() {
			part += " (flaky)"
		} else if stateOf(c, e.Change.Diff) == PreExisting {
			part += " (as at the anchor)"
		}
		parts = append(parts, c.Step.Name+": "+part)
	}
	return strings.Join(append(parts, lists.Map(e.Awaited, evidence.Awaited.String)...), "; ")
}
