package execute

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"wavegate/internal/lists"
	"wavegate/probe"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/record"
	"wavegate/review/internal/rules"
)

// worktree is a checkout of one tree, in which commands run one at a time.
type worktree struct {
	executor *Executor
	tree     tree
	files    *probe.Worktree
	// broken, if it isn't nil, is why nothing can run here. Every command gets it as its result.
	broken *evidence.Attempt
	// tainted means that a command which the branch chose has run here.
	tainted bool
	runs    []record.Run
}

// notRun is the result of a command that wavegate itself failed to run.
var notRun = evidence.Attempt{Result: probe.Result{ExitCode: -1}}

func stepJob(step policy.Step, purpose string) evidence.Job {
	command := probe.Command{
		Line: step.Run, Dir: step.Dir, Timeout: step.Timeout, JUnit: step.JUnit, Format: step.Format,
		Setup: purpose == record.PurposeSetup,
	}
	return evidence.Job{Command: command, Shown: step.Run, Purpose: purpose}
}

// setUp runs the setup commands, and marks the worktree as broken if one fails.
func (w *worktree) setUp(ctx context.Context) {
	for _, step := range rules.SelectSetup(&w.executor.known) {
		if result := w.try(ctx, stepJob(step, record.PurposeSetup)); result.Failed() {
			w.broken = &evidence.Attempt{Result: result.Last().Result, BrokenSetup: step.Name}
			return
		}
	}
}

// try runs a job, and once more if it fails in a way that could be bad luck. One that was stopped at
// a limit isn't repeated, since that would cost the whole limit again.
func (w *worktree) try(ctx context.Context, job evidence.Job) evidence.Attempts {
	first := w.run(ctx, job)
	if first.OK() || w.broken != nil || first.MissingTool != "" || first.Unfinished() {
		return evidence.Attempts{first}
	}
	return evidence.Attempts{first, w.run(ctx, job)}
}

// once runs a job without a repeat.
func (w *worktree) once(ctx context.Context, job evidence.Job) evidence.Attempts {
	return evidence.Attempts{w.run(ctx, job)}
}

func (w *worktree) runAll(ctx context.Context, jobs []evidence.Job) {
	for _, job := range jobs {
		w.run(ctx, job)
	}
}

// run runs a job, and adds it to the log.
func (w *worktree) run(ctx context.Context, job evidence.Job) evidence.Attempt {
	if w.broken != nil {
		return *w.broken
	}
	x := w.executor
	job.Env = x.known.Policy.Env
	if !job.Setup && !job.Online {
		job.Services = x.known.Policy.Services
	}
	end := x.options.Progress.Begin(fmt.Sprintf("%s (%s): %s", job.Purpose, w.tree.kind, job.Shown))
	start := time.Since(x.options.Started)
	result, err := w.files.Run(ctx, job.Command)
	if !x.ok(err) {
		end("stopped")
		return notRun
	}
	if job.Purpose == record.PurposeSetup { // only its exit code counts, whatever an installer prints
		result.Results = probe.Results{MissingTool: result.MissingTool}
	}
	attempt := evidence.Attempt{Result: result}
	end(attempt.String())

	run := record.Run{
		Command: job.Shown, Dir: cmp.Or(job.Dir, "."), Tree: w.tree.kind, Purpose: job.Purpose, Worktree: w.files.Path(),
		ExitCode: result.ExitCode, TimedOut: result.TimedOut, Output: result.Output,
		StartMs: start.Milliseconds(), DurationMs: result.Duration.Milliseconds(),
	}
	if result.Readable {
		run.Tests = &record.Counts{Passed: result.Passed, Failed: result.Failed, Skipped: result.Skipped}
	}
	w.runs = append(w.runs, run)
	x.log.add(run)
	return attempt
}

// runLog collects the runs of all of a review's worktrees.
type runLog struct {
	mu           sync.Mutex
	runs, reused []record.Run
}

func (l *runLog) add(run record.Run) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.runs = append(l.runs, run)
}

// addOnce adds those of the runs that the log lacks.
func (l *runLog) addOnce(runs []record.Run) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.runs = append(l.runs, lists.Without(runs, l.runs)...)
}

func (l *runLog) addReused(runs []record.Run) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reused = append(l.reused, runs...)
}
