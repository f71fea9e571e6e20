package execute

import (
	"context"
	"time"

	"wavegate/review/internal/evidence"
	"wavegate/review/internal/rules"
)

// RunProbe fills in a probe's runs: at the head, and then wherever that result calls for.
func (x *Executor) RunProbe(ctx context.Context, p evidence.ProbeRuns) evidence.ProbeRuns {
	p.Head = x.TryAtHead(ctx, p.Job)
	if p.Head.Last().BrokenSetup != "" {
		p.Anchor = x.try(ctx, x.trees.anchor, p.Job)
	}
	if !p.Head.Passed() {
		return p
	}
	if p.MustHaveHeld && x.trees.restored.exists() {
		p.Restored = x.try(ctx, x.trees.restored, p.Job)
	}
	if !p.MustShowChange || p.Head.Last().RanNoTest() {
		return p
	}
	onControl := p.Job // the old code may hang where the new doesn't
	onControl.Timeout = min(onControl.Timeout, time.Minute+10*p.Head.Last().Duration)
	p.Control = x.try(ctx, x.trees.control, onControl)
	if rules.NeedsMutant(p, x.known.Change.Diff) {
		p.Search = x.searchMutants(ctx, p, firstCatch)
	}
	if len(p.Search.Catches) == 0 && p.Search.OldTestFailed {
		p.Anchor = x.try(ctx, x.trees.anchor, p.Job)
	}
	p.Witnesses = rules.WitnessesOf(&x.known, p)
	return p
}

// TryAtHead runs a job at the head, and once more if it fails.
func (x *Executor) TryAtHead(ctx context.Context, job evidence.Job) evidence.Attempts {
	return x.try(ctx, x.trees.head, job)
}
