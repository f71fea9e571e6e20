package rules

import (
	"fmt"
	"slices"

	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
)

// OpenToJudge reports whether a criterion only lacks evidence, and says what there is so far. The
// judge has no say where a run has failed, or where the issue has chosen the probe.
func OpenToJudge(e *evidence.Evidence, c evidence.ChosenProbe) (sofar string, open bool) {
	a := assessWithoutJudge(e, c)
	switch {
	case !a.isUnproven() || c.Criterion.Probe != "" || c.Criterion.OnlySaysChecksPass():
	case c.Criterion.IsPreserved():
		failed := func(check evidence.Check) bool { return check.Head.Failed() || check.Restored.Failed() }
		open = c.Job == nil && !slices.ContainsFunc(e.Results.Checks, failed)
	case c.Job == nil:
		open = true
	default:
		first := e.Results.Probes[c.Key()].Head[0]
		open = first.OK() || first.RanNoTest()
	}
	return a.evidence, open
}

// NeedsAudit reports whether a criterion is met only on a test that the branch itself chose.
func NeedsAudit(e *evidence.Evidence, c evidence.ChosenProbe) bool {
	a := assessWithoutJudge(e, c)
	return a.status == record.Met && c.By == evidence.ByBranch && !a.attested
}

func assessWithoutJudge(e *evidence.Evidence, c evidence.ChosenProbe) assessment {
	return withDecision(e, c.Criterion.Text, assess(e, c))
}

// withJudge revises an assessment by the judge's proof or doubt, if it gave one.
func withJudge(e *evidence.Evidence, index int, c evidence.ChosenProbe, a assessment) assessment {
	if doubt, carried := carriedDoubt(e, index, c.Job); carried && a.status == record.Met {
		return doubt
	}
	a, _ = revisedByJudge(e, index, a)
	if tests := judgesTests(a); a.status == record.Met && len(tests) > 0 {
		if criteriaRestingOn(e, tests, func(i int) []string { return testsBehind(e, i) }) > len(tests) {
			a.weak, a.evidence = true, a.evidence+" Fewer tests than criteria are named."
		}
	}
	return a
}

// revisedByJudge also reports whether the judge spoke of the criterion at all.
func revisedByJudge(e *evidence.Evidence, index int, a assessment) (revised assessment, spoke bool) {
	if e.Results == nil {
		return a, false
	}
	for _, o := range e.Opinions() {
		if o.Proof != nil && o.Proof.Criterion == index {
			return assessProof(e, *o.Proof, a), true
		}
		for _, doubt := range o.Doubts {
			if doubt.Criterion == index {
				a = partial("%s But the judge says that the test doesn't exercise the criterion: %s Evidence: %s.", a.evidence, doubt.Reason, doubt.Citations)
				a.doubted = true
				return a, true
			}
		}
	}
	return a, false
}

// testsBehind returns the new tests that a criterion rests on, whether the judge or the branch chose them.
func testsBehind(e *evidence.Evidence, index int) []string {
	if a, spoke := revisedByJudge(e, index, assessment{}); spoke {
		return judgesTests(a)
	}
	return branchsTests(e, index)
}

// judgesTests returns the ids of the new tests that the judge's probe passed.
func judgesTests(a assessment) []string {
	p := a.judgesProbe
	if p == nil {
		return nil
	}
	ids := ownPasses(p.Runs, p.Diff)
	for i := range ids {
		if len(p.Written) > 0 { // two written tests of one name may differ
			ids[i] += record.Digest(fmt.Sprint(p.Written))
		}
	}
	return ids
}

func assessProof(e *evidence.Evidence, proof evidence.Proof, sofar assessment) assessment {
	switch {
	case proof.Quotation != nil:
		a := met("The judge quotes %s, and wavegate found it there. Nothing was run: the criterion is about a document.", proof.Quotation)
		a.byJudge = true
		return a
	case proof.NoneFound != nil:
		sofar.evidence += " The judge found no proof: " + *proof.NoneFound
	case proof.Probe != nil:
		a, verb := assessJudgesProbe(e, e.Probes.Chosen[proof.Criterion], proof.Probe), "chosen"
		if len(proof.Probe.Written) > 0 {
			verb = "written"
		}
		a.evidence = fmt.Sprintf("`%s`, %s by the judge, %s", proof.Probe.Runs.Job.Shown, verb, a.evidence)
		if a.status != record.Partial {
			a.byJudge, a.judgesProbe, a.failure = true, proof.Probe, nil
			return a
		}
		sofar.evidence += " " + a.evidence
	}
	return sofar
}

// assessJudgesProbe holds the judge's probe to the standard of a branch's, and to some more.
func assessJudgesProbe(e *evidence.Evidence, c evidence.ChosenProbe, p *evidence.JudgesProbe) assessment {
	withWritten := *e
	withWritten.Change.Diff = p.Diff
	a := assessByProbe(&withWritten, evidence.ChosenProbe{Criterion: c.Criterion, By: evidence.ByJudge}, p.Runs)
	head, preserved := p.Runs.Head.Last(), c.Criterion.IsPreserved()
	switch {
	case a.problem != "" || (a.status == record.NotMet && !head.ReachedTests()):
		return partial("didn't get as far as checking anything: %s.", head)
	case a.status != record.Met:
	case !head.Readable:
		return partial("shows no test that it ran.")
	case len(p.Written) == 0:
	case preserved && readControl(p.Runs, p.Diff) != controlPasses:
		return partial("doesn't pass without the change, so it shows nothing that was kept.")
	case preserved:
		a.weak, a.evidence = true, "passes with the change and without it, as an empty test would too."
	// A test that passes everywhere is all that a branch of tests was asked for, but the judge was asked for a proof.
	case p.Diff.ChangesOnlyTests() && readControl(p.Runs, p.Diff) != controlFails:
		return partial("passes without the change too.")
	}
	return a
}
