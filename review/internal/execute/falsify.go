package execute

import (
	"context"
	"time"

	"wavegate/internal/lang"
	"wavegate/review/internal/evidence"
)

// mutantsPerHunk is how many mutants that build must all go unnoticed for a hunk to be unguarded.
const mutantsPerHunk = 4

// passingJob is a command that passed at the head, and so could notice a mutant.
type passingJob struct {
	job    evidence.Job
	atHead evidence.Attempt
}

// Falsify tries the branch's mutants one at a time, until the budget is spent. A nil budget is the
// policy's. It returns nil if there is nothing to try, or nothing to try it with.
func (x *Executor) Falsify(ctx context.Context, results *evidence.Results, budget *time.Duration) *evidence.MutationScore {
	if budget == nil {
		budget = new(x.known.Policy.Falsify)
		if x.known.Risk.High {
			*budget *= 3
		}
	}
	jobs, targets := x.passingJobs(results), x.known.Change.Diff.Targets()
	if *budget == 0 || len(jobs) == 0 || len(targets) == 0 {
		return nil
	}
	score := &evidence.MutationScore{}
	x.at(ctx, x.trees.mutant, func(w *worktree) {
		deadline := time.Now().Add(*budget)
		for _, target := range targets {
			switch guarded, known := w.isGuarded(ctx, target, jobs, deadline); {
			case !known:
				score.Untried++
			case guarded:
				score.Guarded++
			default:
				score.Unguarded = append(score.Unguarded, target)
			}
		}
	})
	return score
}

// passingJobs returns the probes, and then the test commands, that passed at the head.
func (x *Executor) passingJobs(results *evidence.Results) (jobs []passingJob) {
	for _, p := range results.SortedProbes() {
		if p.Head.Passed() {
			jobs = append(jobs, passingJob{p.Job, p.Head.Last()})
		}
	}
	for _, c := range results.Checks {
		if c.Head.Passed() && (x.known.Policy.RunsTests(c.Step) || c.Head.Last().Passed > 0) {
			jobs = append(jobs, passingJob{checkJob(c), c.Head.Last()})
		}
	}
	return jobs
}

// isGuarded reports whether some job fails on some mutant of the hunk, and whether that is known.
func (w *worktree) isGuarded(ctx context.Context, target lang.Target, jobs []passingJob, deadline time.Time) (guarded, known bool) {
	survivors := 0
	for _, mutant := range target.Mutants[:min(len(target.Mutants), 3*mutantsPerHunk)] {
		if time.Now().After(deadline) {
			return false, false
		}
		w.withMutant(ctx, mutant, w.executor.known.Policy.SetupBuilds(), func() {
			for _, passing := range jobs {
				job := onMutant(passing.job, mutant, passing.atHead)
				job.Timeout = max(min(job.Timeout, time.Until(deadline)), time.Millisecond)
				if result := w.run(ctx, job); !result.OK() {
					guarded = result.ReachedTests()
					return
				}
			}
			survivors++
		})
		if guarded || survivors == mutantsPerHunk {
			return guarded, true
		}
	}
	return false, survivors > 0 && time.Now().Before(deadline)
}
