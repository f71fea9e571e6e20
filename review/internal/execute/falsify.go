package execute

import (
	"context"
	"slices"
	"time"

	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/rules"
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
	own, suite, targets := ownJobs(results), x.suiteJobs(results), x.known.Change.Diff.Targets()
	if *budget == 0 || len(own)+len(suite) == 0 || len(targets) == 0 {
		return nil
	}
	score := &evidence.MutationScore{}
	if len(targets) == 1 && rules.ControlGuards(&x.known, results) {
		score.Guarded++
		return score
	}
	x.idle.handOver(x.trees.head, x.trees.mutant) // nothing runs at the head after this
	x.at(ctx, x.trees.mutant, func(w *worktree) {
		f := &falsifier{worktree: w, deadline: time.Now().Add(*budget), own: own, suite: suite, related: map[string][]passingJob{}}
		for _, target := range targets {
			switch guarded, known := f.isGuarded(ctx, target); {
			case !known:
				score.Untried++
			case guarded:
				score.Guarded++
			default:
				score.Unguarded = append(score.Unguarded, target)
			}
		}
		score.Narrowed = f.narrowed
	})
	return score
}

// ownJobs returns the probes and the runs of the branch's own tests that passed at the head.
func ownJobs(results *evidence.Results) (jobs []passingJob) {
	for _, p := range slices.Concat(results.SortedProbes(), lists.Filter(results.TestRuns, func(p evidence.ProbeRuns) bool { return p.Job.Args != nil })) {
		if p.Head.Passed() {
			jobs = append(jobs, passingJob{p.Job, p.Head.Last()})
		}
	}
	return jobs
}

// suiteJobs returns the test commands that passed at the head.
func (x *Executor) suiteJobs(results *evidence.Results) (jobs []passingJob) {
	for _, c := range results.Checks {
		if c.Head.Passed() && (x.known.Policy.RunsTests(c.Step) || c.Head.Last().Passed > 0) {
			jobs = append(jobs, passingJob{checkJob(c), c.Head.Last()})
		}
	}
	return jobs
}

// falsifier tries mutants in one worktree.
type falsifier struct {
	worktree   *worktree
	deadline   time.Time
	own, suite []passingJob
	related    map[string][]passingJob // what stands in for each command of related tests
	narrowed   bool
}

// isGuarded reports whether some test fails on some mutant of the hunk, and whether that is known. The
// branch's own tests come first, since they are quick and catch most.
func (f *falsifier) isGuarded(ctx context.Context, target lang.Target) (guarded, known bool) {
	survivors := 0
	for _, mutant := range target.Mutants[:min(len(target.Mutants), 3*mutantsPerHunk)] {
		end := f.try(ctx, mutant, f.own)
		if end == survived {
			end = f.try(ctx, mutant, f.relatedJobs(ctx, target))
		}
		if end == survived {
			survivors++
		}
		if end == caught || survivors == mutantsPerHunk {
			return end == caught, true
		}
	}
	return false, survivors > 0 && time.Now().Before(f.deadline)
}

// fate is what became of a mutant.
type fate int

const (
	untried fate = iota // it doesn't build, or the time ran out
	survived
	caught
)

// try runs jobs on a mutant until one fails.
func (f *falsifier) try(ctx context.Context, mutant lang.Mutant, jobs []passingJob) fate {
	if len(jobs) == 0 {
		return survived
	} else if time.Now().After(f.deadline) {
		return untried
	}
	w, end := f.worktree, untried
	w.withMutant(ctx, mutant, w.executor.known.Policy.SetupBuilds(), func() {
		for _, passing := range jobs {
			if result := w.run(ctx, f.inTime(onMutant(passing.job, mutant, passing.atHead))); !result.OK() {
				if result.ReachedTests() {
					end = caught
				}
				return
			}
		}
		end = survived
	})
	return end
}

func (f *falsifier) inTime(job evidence.Job) evidence.Job {
	job.Timeout = max(min(job.Timeout, time.Until(f.deadline)), time.Millisecond)
	return job
}

// relatedJobs returns a command for the tests that concern a hunk, if they can be picked and pass by
// themselves, and else the whole suite.
func (f *falsifier) relatedJobs(ctx context.Context, target lang.Target) []passingJob {
	x := f.worktree.executor
	job, ok := rules.RelatedTests(&x.known, target)
	if !ok || x.known.Policy.SetupBuilds() || time.Now().After(f.deadline) {
		return f.suite
	} else if slices.ContainsFunc(f.own, func(own passingJob) bool { return own.job.Shown == job.Shown }) {
		f.narrowed = true
		return nil
	}
	if _, tried := f.related[job.Shown]; !tried {
		f.related[job.Shown] = f.suite
		if unchanged := f.worktree.run(ctx, f.inTime(job)); unchanged.OK() && unchanged.Passed > 0 {
			f.related[job.Shown], f.narrowed = []passingJob{{job, unchanged}}, true
		}
	}
	return f.related[job.Shown]
}
