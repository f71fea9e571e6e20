// Package execute runs a review's commands: setup, verify, probes and mutants, each at the trees that
// it calls for. It returns what it saw, and asks package rules what is worth running next.
package execute

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sourcegraph/conc/pool"

	"wavegate/gitops"
	"wavegate/internal/prose"
	"wavegate/probe"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/progress"
	"wavegate/review/internal/rules"
)

// Options say where and how commands are run.
type Options struct {
	Runner     *probe.Runner
	Repo       *gitops.Repo
	Origin     *gitops.Origin // of the repository's submodules and LFS files
	DefaultTip gitops.OID     // its code is trusted to fill the build cache, and to name addresses
	Started    time.Time      // of the review, from which the runs' times count
	Jobs       int            // how many commands may run at once
	Keep       bool           // leave the worktrees as the commands left them
	Progress   progress.Func
	// Memo, which may be nil, shares runs at the anchor between rows. With Afresh, they are made anew.
	Memo   Memo
	Afresh bool
}

// Executor runs the commands of one review.
//
// Most of its methods return no error. A failure on our side cancels the context that Start returned,
// after which every command fails at once, and Close returns that failure.
type Executor struct {
	options Options
	session *probe.Session
	known   evidence.Evidence // what was gathered before anything ran
	trees   trees
	cache   cacheState
	atHead  *headRuns
	idle    *idleWorktrees
	log     *runLog
	fail    func(error)
}

// Start returns an executor, and the context to pass to its methods. The caller must Close it.
func Start(ctx context.Context, known evidence.Evidence, options Options) (context.Context, *Executor) {
	options.Jobs = max(options.Jobs, 1)
	if options.Runner.Unconfined() != "" && len(known.Policy.Services) > 0 { // they would share the machine's ports
		options.Jobs = 1
	}
	stamp := probe.Stamp{Wave: known.Subject.Wave, Row: known.Subject.Row, Iteration: known.Subject.Iteration}
	ctx, cancel := context.WithCancelCause(ctx)
	session, at := options.Runner.Session(options.Repo, stamp), known.Location
	session.From(gitops.Source{
		Origin: options.Origin, Trusted: options.DefaultTip, Base: at.Base, Anchor: at.Anchor, Head: at.Head,
		SkipSubmodules: !known.Policy.Checkout.Submodules, SkipLFS: !known.Policy.Checkout.LFS,
	})
	return ctx, &Executor{options: options, session: session, known: known, idle: &idleWorktrees{}, log: &runLog{}, atHead: newHeadRuns(), fail: cancel}
}

// Run runs the verify commands and the probes. Then it looks for silenced tests, and for witnesses.
func (x *Executor) Run(ctx context.Context) *evidence.Results {
	results := &evidence.Results{Checks: rules.SelectChecks(&x.known), Probes: rules.PlanProbes(&x.known)}
	testRuns := rules.PlanTestRuns(&x.known)
	x.trees = x.makeTrees(ctx)
	if len(results.Probes)+len(testRuns) > 0 || anyRuns(results.Checks) {
		x.warmCache(ctx, results.Checks)
	}

	keys, probes := slices.Sorted(maps.Keys(results.Probes)), results.SortedProbes()
	tasks := []func(){func() { x.verify(ctx, results.Checks) }}
	for i := range probes {
		tasks = append(tasks, func() { probes[i] = x.RunProbe(ctx, probes[i]) })
	}
	for i := range testRuns {
		if testRuns[i].MustShowChange {
			tasks = append(tasks, func() { testRuns[i].Control = x.try(ctx, x.trees.control, testRuns[i].Job) })
		}
	}
	changed := x.planChangedTests(ctx, results.Checks)
	x.Together(append(tasks, changed.early...)...)
	for i, key := range keys {
		results.Probes[key] = probes[i]
	}
	if x.known.Subject.MergeGroup {
		return results
	}

	sofar := x.known
	sofar.Results = &evidence.Results{Checks: slices.Clone(results.Checks), Probes: results.Probes, TestRuns: testRuns}
	x.Together(
		func() {
			x.runBaselines(ctx, results.Checks)
			x.runOldTests(ctx, results.Checks, changed)
			x.runWithoutNewTests(ctx, results.Checks, changed)
		},
		func() { results.TestRuns = x.findWitnesses(ctx, &sofar) },
	)
	return results
}

// Together runs tasks that each run one command at a time, and waits for them.
func (x *Executor) Together(tasks ...func()) {
	workers := pool.New().WithMaxGoroutines(x.options.Jobs)
	for _, task := range tasks {
		workers.Go(task)
	}
	workers.Wait()
}

// Close gives up the worktrees, and returns what was run. If it returns an error too, none of the
// executor's results count.
func (x *Executor) Close(ctx context.Context) (evidence.Log, error) {
	defer x.fail(nil)
	var notes []string
	dirty, untidy := x.session.Close(ctx, x.options.Keep)
	for _, worktree := range dirty {
		notes = append(notes, fmt.Sprintf("Commands changed %s, so a probe worktree is left for a look; see \"wavegate sweep\".",
			prose.Listed(worktree.Files, 3)))
	}
	if untidy != nil {
		notes = append(notes, "A probe worktree couldn't be tidied: "+untidy.Error())
	}
	if why := x.options.Runner.Unconfined(); why != "" && len(x.log.runs) > 0 {
		notes = append(notes, "The branch's commands ran unconfined, without a sandbox: "+why+".")
	}
	return evidence.Log{Sandbox: x.options.Runner.String(), Runs: x.log.runs, Reused: x.log.reused, Notes: notes}, context.Cause(ctx)
}

// ok reports whether err is nil, and fails the executor if it isn't.
func (x *Executor) ok(err error) bool {
	if err != nil {
		x.fail(err)
	}
	return err == nil
}
