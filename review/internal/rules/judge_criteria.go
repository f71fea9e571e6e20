package rules

import (
	"fmt"
	"slices"

	"wavegate/internal/lists"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/record"
)

// OpenToJudge reports whether a criterion only lacks a test or a quotation, and says what there is so
// far. The judge has no say where a run has failed, or where the issue has chosen the probe.
func OpenToJudge(e *evidence.Evidence, c evidence.ChosenProbe) (sofar string, open bool) {
	a := assessWithoutJudge(e, c)
	if !a.isUnproven() || c.Criterion.Probe != "" {
		return a.evidence, false
	}
	failed := func(check evidence.Check) bool { return check.Head.Failed() || check.Restored.Failed() }
	return a.evidence, slices.ContainsFunc(a.parts, func(p assessment) bool {
		switch {
		case !p.isUnproven() || (!isProvable(p.part) && p.part.Kind != kinds.Docs):
			return false
		case p.part.Kind == kinds.Preserved:
			return c.Job == nil && !slices.ContainsFunc(e.Results.Checks, failed)
		case c.Job == nil || p.part.Kind == kinds.Docs:
			return true
		}
		first := e.Results.Probes[c.Key()].Head[0]
		return first.OK() || first.RanNoTest()
	})
}

// isProvable reports whether a test of the judge's choosing can meet a part.
func isProvable(p kinds.Part) bool {
	return p.Kind == kinds.Behaviour || (p.Kind == kinds.Preserved && p.Form != kinds.OldTestsPass && p.Form != kinds.AllTestsPass)
}

// NeedsAudit reports whether a criterion is met on a test that the issue didn't name, and says which.
func NeedsAudit(e *evidence.Evidence, c evidence.ChosenProbe) (test string, needs bool) {
	a := assessWithoutJudge(e, c)
	test = a.command
	if len(a.tied) > 0 && a.by == evidence.ByWavegate {
		test = fmt.Sprintf("the test %s in %s", a.tied[0].Test, a.tied[0].Place())
	}
	return test, a.status == record.Met && (a.by == evidence.ByBranch || a.by == evidence.ByWavegate) && !a.attested
}

func assessWithoutJudge(e *evidence.Evidence, c evidence.ChosenProbe) assessment {
	return withDecision(e, c.Criterion.Text, assess(e, c))
}

// withJudge revises an assessment by the judge's proof or doubt, if it gave one.
func withJudge(e *evidence.Evidence, index int, a assessment) assessment {
	if doubt, carried := carriedDoubt(e, index, a); carried && a.status == record.Met {
		return doubt
	}
	a, _ = revisedByJudge(e, index, a)
	if tests := judgesTests(a); a.status == record.Met && len(tests) > 0 {
		if criteriaRestingOn(e, tests) > len(tests) {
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
				return a.doubtedAs(fmt.Sprintf("%s But the judge says that the test doesn't exercise the criterion: %s Evidence: %s.",
					a.evidence, doubt.Reason, doubt.Citations)), true
			}
		}
	}
	return a, false
}

// doubtedAs lowers what was met, and keeps the name of the test that it was met on.
func (a assessment) doubtedAs(evidence string) assessment {
	return assessment{status: record.Partial, evidence: evidence, doubted: true, command: a.command, by: a.by, tied: a.tied}
}

// criteriaRestingOn counts the criteria of new behaviour that have no other tests than these.
func criteriaRestingOn(e *evidence.Evidence, tests []string) (count int) {
	for i, c := range e.Probes.Chosen {
		if theirs := testsBehind(e, i); c.AsksForChange() && len(theirs) > 0 && lists.Covers(tests, theirs) {
			count++
		}
	}
	return count
}

// testsBehind returns the new tests that a criterion rests on, whoever but the issue chose them.
func testsBehind(e *evidence.Evidence, index int) []string {
	c := e.Probes.Chosen[index]
	a, spoke := revisedByJudge(e, index, assess(e, c))
	switch {
	case spoke:
		return judgesTests(a)
	case a.by == evidence.ByBranch:
		return ownPasses(e.Results.Probes[c.Key()], e.Change.Diff)
	}
	return lists.Map(a.tied[:min(len(a.tied), 1)], func(t tie) string { return t.ID })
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

// assessProof lets a quotation meet the parts about documents, and a probe those about behaviour.
// Each other part keeps the evidence that it had.
func assessProof(e *evidence.Evidence, proof evidence.Proof, sofar assessment) assessment {
	revise := func(settles func(kinds.Part) bool, with assessment) assessment {
		with.by = evidence.ByJudge
		return combine(lists.Map(sofar.parts, func(was assessment) assessment {
			if with.part = was.part; was.isUnproven() && settles(was.part) {
				return with
			}
			return was
		}))
	}
	switch {
	case proof.Quotation != nil:
		fits := func(p kinds.Part) bool { return QuotationFits(e, p, *proof.Quotation) }
		return revise(fits, met("The judge quotes %s, and wavegate found it there. Nothing was run: the criterion is about a document.", proof.Quotation))
	case proof.NoneFound != nil:
		sofar.evidence += " The judge found no proof: " + *proof.NoneFound
	case proof.Probe != nil:
		a, verb := assessJudgesProbe(e, e.Probes.Chosen[proof.Criterion], proof.Probe), "chosen"
		if len(proof.Probe.Written) > 0 {
			verb = "written"
		}
		a.command, a.judgesProbe, a.failure = proof.Probe.Runs.Job.Shown, proof.Probe, nil
		a.evidence = fmt.Sprintf("`%s`, %s by the judge, %s", a.command, verb, a.evidence)
		if a.status != record.Partial {
			return revise(isProvable, a)
		}
		sofar.evidence += " " + a.evidence
	}
	return sofar
}

// assessJudgesProbe holds the judge's probe to the standard of a branch's, and to some more.
func assessJudgesProbe(e *evidence.Evidence, c evidence.ChosenProbe, p *evidence.JudgesProbe) assessment {
	withWritten := *e
	withWritten.Change.Diff = p.Diff
	a := assessByProbe(&withWritten, evidence.ChosenProbe{Criterion: c.Criterion, Parts: lists.Filter(c.Parts, isProvable), By: evidence.ByJudge}, p.Runs)
	head, preserved := p.Runs.Head.Last(), !c.Has(kinds.Behaviour)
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
