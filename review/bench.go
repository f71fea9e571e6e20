package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc/pool"

	"wavegate/gitops"
	"wavegate/probe"
	"wavegate/review/internal/policy"
)

// bench runs a review's commands, in worktrees that it sets up once and uses again.
//
// Its methods return no errors. A failure on our side aborts the context, after which every command
// fails at once, and the caller throws all results away.
type bench struct {
	session *probe.Session
	repo    *gitops.Repo
	facts   *facts
	trees   trees
	jobs    int
	abort   context.CancelCauseFunc

	mu           sync.Mutex
	idle         map[tree][]*station
	runs, reused []Run
}

func newBench(session *probe.Session, repo *gitops.Repo, f *facts) *bench {
	return &bench{session: session, repo: repo, facts: f, jobs: max(f.request.Jobs, 1), idle: map[tree][]*station{}}
}

// check reports whether err is nil, and aborts the review if it isn't.
func (b *bench) check(err error) bool {
	if err != nil {
		b.abort(err)
	}
	return err == nil
}

// together runs tasks that each run one command at a time, and waits for them.
func (b *bench) together(tasks ...func()) {
	workers := pool.New().WithMaxGoroutines(b.jobs)
	for _, task := range tasks {
		workers.Go(task)
	}
	workers.Wait()
}

// job is a command, and what it is run for.
type job struct {
	probe.Command
	line    string // as people see it
	purpose string
}

const purposeSetup = "setup"

func stepJob(step policy.Step, purpose string) job {
	return job{probe.Command{Line: step.Run, Dir: step.Dir, Timeout: step.Timeout, JUnit: step.JUnit, Setup: purpose == purposeSetup}, step.Run, purpose}
}

// station is a worktree in which setup has run.
type station struct {
	bench    *bench
	tree     tree
	worktree *probe.Worktree
	broken   *attempt // why nothing can run here
	tainted  bool     // a command that the branch chose has run here
	runs     []Run
}

// at lends use a station at the tree, free of what earlier commands left there.
func (b *bench) at(ctx context.Context, t tree, use func(*station)) {
	s := b.reuse(ctx, t)
	if s == nil {
		s = &station{bench: b, tree: t, broken: &attempt{Result: probe.Result{ExitCode: -1}}}
		if worktree, err := b.session.Checkout(ctx, t.commit); b.check(err) {
			s.worktree, s.broken = worktree, nil
			s.setUp(ctx)
			b.check(worktree.Mark(ctx))
		}
	}
	use(s)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.idle[t] = append(b.idle[t], s)
}

func (b *bench) reuse(ctx context.Context, t tree) *station {
	b.mu.Lock()
	idle := b.idle[t]
	if len(idle) == 0 {
		b.mu.Unlock()
		return nil
	}
	s := idle[len(idle)-1]
	b.idle[t] = idle[:len(idle)-1]
	b.mu.Unlock()

	if s.broken == nil {
		if clean, err := s.worktree.Rewind(ctx); !b.check(err) || !clean {
			return b.reuse(ctx, t)
		}
	}
	return s
}

// try runs a job at a tree, and once more if it fails.
func (b *bench) try(ctx context.Context, t tree, j job) attempts {
	return b.atAnchor(ctx, t, nil, j, func(s *station) attempts { return s.try(ctx, j) })
}

// setupSteps returns those that the change calls for.
func (b *bench) setupSteps() []policy.Step {
	f := b.facts
	return slices.DeleteFunc(slices.Clone(f.policy.Setup), func(step policy.Step) bool { return !f.callsFor(step) })
}

func (s *station) setUp(ctx context.Context) {
	for _, step := range s.bench.setupSteps() {
		if result := s.try(ctx, stepJob(step, purposeSetup)); result.failed() {
			s.broken = &attempt{Result: result.last().Result, brokenSetup: step.Name}
			return
		}
	}
}

func (s *station) try(ctx context.Context, j job) attempts {
	first := s.run(ctx, j)
	if first.OK() || s.broken != nil || first.MissingTool != "" || first.Filled || first.Flooded {
		return attempts{first}
	}
	return attempts{first, s.run(ctx, j)}
}

func (s *station) run(ctx context.Context, j job) attempt {
	if s.broken != nil {
		return *s.broken
	}
	b := s.bench
	if j.Env = b.facts.policy.Env; !j.Setup && !j.Online {
		j.Services = b.facts.policy.Services
	}
	end := b.facts.request.begin(fmt.Sprintf("%s (%s): %s", j.purpose, s.tree.kind, j.line))
	start := time.Since(b.facts.started)
	result, err := s.worktree.Run(ctx, j.Command)
	if !b.check(err) {
		end("stopped")
		return attempt{Result: probe.Result{ExitCode: -1}}
	}
	if j.purpose == purposeSetup { // only its exit code counts, whatever an installer prints
		result.Results = probe.Results{MissingTool: result.MissingTool}
	}
	end(attempt{Result: result}.String())

	run := Run{
		Command: j.line, Dir: cmp.Or(j.Dir, "."), Tree: s.tree.kind, Purpose: j.purpose, Worktree: s.worktree.Path(),
		ExitCode: result.ExitCode, TimedOut: result.TimedOut, StartMs: start.Milliseconds(), DurationMs: result.Duration.Milliseconds(), Output: result.Output,
	}
	if result.Readable {
		run.Tests = &Counts{result.Passed, result.Failed, result.Skipped}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.runs, s.runs = append(b.runs, run), append(s.runs, run)
	return attempt{Result: result}
}
