package review

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/conc/pool"

	"wavegate/gitops"
	"wavegate/internal/prose"
	"wavegate/probe"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/report"
	"wavegate/review/internal/risk"
)

// facts is all that a verdict is decided from. It holds plain values only.
type facts struct {
	request   Request
	started   time.Time
	policy    *policy.Policy
	hasPolicy bool
	contract  Contract
	sources   []int          // for each criterion, the index of its issue
	report    *report.Report // nil if there is none
	earlier   []*report.Report

	base                  string
	baseTip, head, anchor gitops.OID
	stops                 []Finding // why nothing was run
	problems              []string  // why wavegate couldn't finish
	notes                 []string

	diff     *diff           // nil if the review stopped before it
	commits  []gitops.Commit // the row's own, newest first
	squashed []string        // changed files whose very content the base has had since the anchor
	proposal error           // what is wrong with the branch's policy
	risk     *Risk
	missed   []missedName
	merges   merges

	choices []choice // one for each criterion
	proofs  map[string]string
	awaited []awaited
	lab     *lab     // nil unless every command was run
	counsel *counsel // nil if no judge was asked
	runs    []Run
	reused  []Run
	sandbox string
}

// lab is what came of running the branch's commands.
type lab struct {
	checks      []*check
	experiments map[string]*experiment // by the probe's command line
	suggestions []string               // commands that would prove something
	guards      *guards                // nil if falsification was skipped
}

// Runner supplies what runs the commands. It is called only once the head and its anchor are confirmed.
type Runner func(context.Context) (*probe.Runner, error)

// Review reviews a branch. Bad input is a gitops.InputError, and a cancelled context is its error.
// Any other failure gives a record that is inconclusive.
func (p *Project) Review(ctx context.Context, runner Runner, request Request) (*Record, error) {
	if err := request.Check(); err != nil {
		return nil, err
	}
	f := &facts{request: request, started: time.Now(), policy: p.policy, hasPolicy: p.policyDigest != "", notes: slices.Clone(request.Notes)}
	err := p.gather(ctx, runner, f)
	if _, isInput := errors.AsType[*gitops.InputError](err); isInput || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), err)
	} else if err != nil {
		f.problems = append(f.problems, err.Error())
	}
	record := conclude(f)
	if f.diff != nil {
		record.Excerpts = p.excerpts(ctx, f.diff, record.Findings)
	}
	return record, nil
}

// Failed returns the record of a review that couldn't start, as when the remote doesn't answer.
func Failed(request Request, cause error) *Record {
	request.Row = cmp.Or(request.Row, Defaults().Row(request.Branch).ID)
	return conclude(&facts{request: request, started: time.Now(), policy: policy.Default(), problems: []string{cause.Error()}})
}

func conclude(f *facts) *Record {
	record := decide(f)
	record.ID, record.StartedAt, record.DurationMs = newID(), f.started.UTC(), time.Since(f.started).Milliseconds()
	record.seal()
	return record
}

func newID() string { return strings.ToLower(rand.Text()[:16]) }

func (p *Project) gather(ctx context.Context, runner Runner, f *facts) error {
	if err := f.readInputs(); err != nil {
		return err
	}
	end := f.request.begin("pin " + f.request.Branch)
	err := p.locate(ctx, f)
	end(cmp.Or(f.head.Short(), "not found"))
	if err != nil || len(f.stops) > 0 {
		return err
	}
	// Trying the sandbox out takes as long as reading the change.
	var starting sync.WaitGroup
	defer starting.Wait()
	start := sync.OnceValues(func() (*probe.Runner, error) { return runner(ctx) })
	if p.policyErr == nil {
		starting.Go(func() { _, _ = start() })
	}
	if err := p.readChange(ctx, f); err != nil || len(f.stops) > 0 {
		return err
	}
	f.risk = assessRisk(f.diff, f.contract.Risk)
	f.chooseProbes()

	// The commands read facts that are settled by now. The other two write only their own.
	var (
		merged merges
		missed []missedName
	)
	work := pool.New().WithErrors().WithFirstError()
	work.Go(func() (err error) {
		merged, err = p.predict(ctx, f)
		return err
	})
	work.Go(func() (err error) {
		missed, err = findMissed(ctx, p.repo, f.head, f.diff)
		return err
	})
	work.Go(func() error { return p.exercise(ctx, start, f) })
	if err = work.Wait(); err == nil {
		err = f.awaitChecks(ctx)
	}
	f.merges, f.missed = merged, missed
	return err
}

func (f *facts) readInputs() (err error) {
	if f.request.Report != nil {
		if f.report, err = report.Parse(*f.request.Report); err != nil {
			return err
		}
	}
	for _, file := range f.request.EarlierReports {
		if earlier, err := report.Parse(file); err == nil { // one that can't be read disclosed nothing
			f.earlier = append(f.earlier, earlier)
		}
	}
	if why := f.request.HandedBack; why != "" {
		f.stops = append(f.stops, found(ruleHandedBack, "", "The row was handed back. "+why, "Plan it anew, and have a maintainer lock its issue again."))
	}
	f.readIssues()
	if class, declared := risk.Parse(f.request.Risk); declared {
		f.contract.Risk = class
	}
	if rivals := f.request.Rivals; len(rivals) > 0 {
		f.stops = append(f.stops, found(ruleSecondBranch, "", fmt.Sprintf("Row %s already has a branch: %s.", f.request.Row, prose.Listed(rivals, 3)),
			"Decide which branch answers the issue, and delete or rename the other."))
	}
	return nil
}

// exercise runs the branch's commands. If anything fails on our side, none of their results count.
func (p *Project) exercise(ctx context.Context, start func() (*probe.Runner, error), f *facts) error {
	runner, err := start()
	if err != nil {
		return err
	}
	f.sandbox = runner.String()
	l := &lab{checks: selectChecks(f), experiments: planExperiments(f.choices)}
	b := newBench(runner.Session(p.repo, probe.Stamp{Wave: f.request.Wave, Row: f.request.Row, Iteration: f.request.Iteration}), p.repo, f)
	if runner.Unconfined() != "" && len(f.policy.Services) > 0 { // they would share the machine's ports
		b.jobs = 1
	}
	ctx, b.abort = context.WithCancelCause(ctx)
	defer b.abort(nil)

	b.layOutTrees(ctx)
	b.warm(ctx, p.defaultTip, l)
	tasks := []func(){func() { b.verify(ctx, l.checks) }}
	for _, e := range l.ordered() {
		tasks = append(tasks, func() { b.experiment(ctx, e) })
	}
	b.together(tasks...)
	if !f.request.MergeGroup {
		b.together(func() { b.restoreTests(ctx, l.checks) }, func() { l.suggestions = b.suggest(ctx, l) })
		sofar := *f
		if sofar.lab = l; ctx.Err() == nil && f.request.Judge != nil {
			f.counsel = p.consult(ctx, b, &sofar)
		}
		if sofar.counsel = f.counsel; ctx.Err() == nil && decide(&sofar).Outcome == Approve {
			l.guards = b.falsify(ctx, l)
		}
	}
	dirty, err := b.session.Close(ctx, f.request.Keep)
	for _, worktree := range dirty {
		f.notes = append(f.notes, fmt.Sprintf("Commands changed %s, so a probe worktree is left for a look; see \"wavegate sweep\".", prose.Listed(worktree.Files, 3)))
	}
	if err != nil {
		f.notes = append(f.notes, "A probe worktree couldn't be tidied: "+err.Error())
	}
	if f.runs, f.reused = b.runs, b.reused; runner.Unconfined() != "" && len(f.runs) > 0 {
		f.notes = append(f.notes, "The branch's commands ran unconfined, without a sandbox: "+runner.Unconfined()+".")
	}
	if context.Cause(ctx) == nil {
		f.lab = l
	}
	return context.Cause(ctx)
}
