package execute

import (
	"context"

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
	p.Control = x.try(ctx, x.trees.control, p.Job)
	if !rules.NeedsMutant(p, x.known.Change.Diff) {
		return p
	}
	p.Search = x.searchMutants(ctx, p)
	if p.Search.Caught == "" && p.Search.OldTestFailed {
		p.Anchor = x.try(ctx, x.trees.anchor, p.Job)
	}
	return p
}

// TryAtHead runs a job at the head, and once more if it fails.
func (x *Executor) TryAtHead(ctx context.Context, job evidence.Job) evidence.Attempts {
	return x.try(ctx, x.trees.head, job)
}

// mostCandidates is how many of the branch's tests are tried as probes.
const mostCandidates = 8

// suggestProbes tries the branch's new tests one by one, if some criterion could use one. Each
// command that it returns is known to work as a Proves: line.
func (x *Executor) suggestProbes(ctx context.Context, sofar *evidence.Evidence) (suggestions []string) {
	if ctx.Err() != nil {
		return nil
	}
	lines := rules.CandidateProbes(sofar)
	for _, line := range lines[:min(len(lines), mostCandidates)] {
		command, err := sofar.Policy.ReadCommand(line)
		if err != nil {
			continue
		}
		job := evidence.Job{Command: command, Shown: line, Purpose: "look for a probe"}
		runs := x.RunProbe(ctx, evidence.ProbeRuns{Job: job, Untrusted: true, MustShowChange: true})
		if ctx.Err() == nil && rules.IsWorthSuggesting(sofar, runs) {
			suggestions = append(suggestions, line)
		}
	}
	return suggestions
}
