package rules

import (
	"slices"

	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/match"
	"wavegate/review/internal/record"
)

// This file judges an old test that fails on the head's code, and whose new form passes without the change.

const onlyWeakened = "was only weakened: its new form passes without the change too"

// aboutNewForm tells a test that was weakened from one that checks as much as it did. Was and now may be nil.
func (o oldTests) aboutNewForm(failure probe.Failure, was, now *change.DeclaredTest) (rule *Rule, what string) {
	switch {
	case !o.keepsChecks(was, now):
	case o.check.Anchor.Ran() && o.check.Anchor.Last().FailureIDs()[failure.ID()]:
		return testChanged, "failed at the anchor, and was rewritten"
	case o.followsShownChange(failure, was):
		return testChanged, "tries other inputs now"
	}
	return testSilenced, onlyWeakened
}

// keepsChecks reports whether a test asserts all that it did. That holds for the rest of its file too
// and, if the test itself is as it was, for all the helpers and data that changed.
func (o oldTests) keepsChecks(was, now *change.DeclaredTest) bool {
	if was != nil && now != nil && now.IsTouched() {
		return now.KeepsChecksOf(was.Test, now.File.Path) && was.File.KeepsChecksAroundTests()
	}
	return !o.diff.Has(func(f *change.File) bool { return f.IsRunner || !f.KeepsChecksAroundTests() })
}

// followsShownChange reports whether a witness shows a change to what an old test is about: the two call
// one function, or the witness's criterion has the test's words.
func (o oldTests) followsShownChange(failure probe.Failure, was *change.DeclaredTest) bool {
	lines := o.e.Change.Tests.Find(failure, o.check.Step.Dir).Lines
	if was != nil {
		lines = was.Lines
	}
	called := lang.Callees(lines)
	sharesCall := func(w evidence.Witness) bool { return o.callsAny(w, called) }
	if len(o.e.Probes.Chosen) == 0 {
		return slices.ContainsFunc(confirmedWitnesses(o.e), sharesCall)
	}
	says := match.Test{Title: match.NewText(failure.Name), Body: []match.Text{match.NewText(lines...)}}
	return slices.ContainsFunc(o.e.Probes.Chosen, func(c evidence.ChosenProbe) bool {
		a := assess(o.e, c)
		witnesses := witnessesIn(a.tied)
		if c.Job != nil {
			witnesses = append(witnesses, o.e.Results.Probes[c.Key()].Witnesses...)
		}
		return a.status == record.Met && len(witnesses) > 0 &&
			(slices.ContainsFunc(witnesses, sharesCall) || !o.e.Change.Tests.Topic(c.Criterion.Text).InTest(says).IsFaint())
	})
}

// passesOnControl reports whether the new form of an old test, with all its cases, passes on the anchor's code.
func (o oldTests) passesOnControl(name string, now *change.DeclaredTest) bool {
	if now != nil {
		name = now.Name
	}
	is := lang.Test{Name: name}.Is
	controls := lists.Filter(slices.Concat(o.e.Results.TestRuns, o.e.Results.SortedProbes()), func(p evidence.ProbeRuns) bool { return p.Control.Ran() })
	passed, failed := false, false
	for _, p := range controls {
		control := p.Control.Last()
		failed = failed || slices.ContainsFunc(control.Failures, func(f probe.Failure) bool { return is(f.Name) && !o.isOfNamesake(f, p.Job.Dir, now) })
		passed = passed || slices.ContainsFunc(control.PassedTests(), func(test probe.Test) bool { return is(test.Name) }) ||
			(ranThrough(control) && !control.NamesAllPasses() && slices.ContainsFunc(o.e.Change.Tests.TouchedNamed(name), func(test *change.Entry) bool {
				return slices.Contains(p.Files, test.Path)
			}))
	}
	return passed && !failed
}

// isOfNamesake reports whether a failure lies in another of the branch's tests that has the name of one.
func (o oldTests) isOfNamesake(failure probe.Failure, dir string, test *change.DeclaredTest) bool {
	file := o.diff.Locate(failure, dir)
	return test != nil && slices.ContainsFunc(o.after, func(other change.DeclaredTest) bool {
		return other.Name == test.Name && (other.File != test.File || other.Line != test.Line) &&
			other.File.Path == file && other.First <= failure.Line && failure.Line < other.First+len(other.Lines)
	})
}
