package execute

import (
	"context"

	"wavegate/review/internal/evidence"
	"wavegate/review/internal/rules"
)

// findWitnesses finishes the runs of the branch's tests, whose controls have been run, and returns them
// with any more that it takes. It goes from the cheapest way to the dearest: the changed test files,
// then the verify commands on the control, then single tests.
func (x *Executor) findWitnesses(ctx context.Context, e *evidence.Evidence) []evidence.ProbeRuns {
	results := e.Results
	for i, p := range results.TestRuns {
		if rules.NeedsHead(e, p) {
			p.Head = x.tryAtHeadOnce(ctx, p.Job)
			results.TestRuns[i] = x.withWitnesses(ctx, p)
		}
	}
	for _, i := range rules.ChecksForControl(e) {
		c, earlier := results.Checks[i], buildJobs(results.Checks[:i])
		p := evidence.ProbeRuns{Job: checkJob(c), Files: rules.ChangedTestFiles(e), Untrusted: true, MustShowChange: true, Head: c.Head}
		p.Control = x.shared(ctx, x.trees.control, earlier, p.Job, (*worktree).try)
		if p.Control.Failed() && !c.Head.Last().Readable { // an old test may be what fails
			p.Anchor = x.shared(ctx, x.trees.anchor, earlier, p.Job, (*worktree).once)
		}
		results.TestRuns = append(results.TestRuns, x.withWitnesses(ctx, p))
	}
	for _, p := range rules.SingleTestRuns(e) {
		if ctx.Err() == nil {
			results.TestRuns = append(results.TestRuns, x.RunProbe(ctx, p))
		}
	}
	return results.TestRuns
}

// withWitnesses tries mutants for the tests that the control says too little about, and names the witnesses.
func (x *Executor) withWitnesses(ctx context.Context, p evidence.ProbeRuns) evidence.ProbeRuns {
	const patience = 8 // a test that a criterion hangs on gets a longer search of its own
	settled := func(p evidence.ProbeRuns) bool { return !rules.AwaitsMutant(&x.known, p) }
	if !settled(p) {
		p.Search = x.searchMutants(ctx, p, goal{settled, patience})
	}
	p.Witnesses = rules.WitnessesOf(&x.known, p)
	return p
}
