package review

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/conc/pool"

	"wavegate/gitops"
	"wavegate/probe"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/rules"
)

// Runner supplies what runs the commands. It is called only once the head and its anchor are confirmed.
type Runner func(context.Context) (*probe.Runner, error)

// Review reviews a branch. Bad input is a gitops.InputError, and a cancelled context is its error.
// Any other failure gives a record that is inconclusive.
func (p *Project) Review(ctx context.Context, runner Runner, request Request) (*Record, error) {
	if err := request.Check(); err != nil {
		return nil, err
	}
	r := &pipeline{Project: p, request: request, started: time.Now()}
	e := p.newEvidence(request)
	err := r.gather(ctx, runner, e)
	if _, isInput := errors.AsType[*gitops.InputError](err); isInput || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), err)
	} else if err != nil {
		e.Problems = append(e.Problems, err.Error())
	}
	record := decide(e, r.started)
	if diff := e.Change.Diff; diff != nil {
		record.Excerpts = diff.Excerpts(ctx, p.repo, record.Findings)
	}
	return record, nil
}

// Failed returns the record of a review that couldn't start, as when the remote doesn't answer.
func Failed(request Request, cause error) *Record {
	request.Row = cmp.Or(request.Row, Defaults().Row(request.Branch).ID)
	return decide(&evidence.Evidence{Subject: request.subject(), Policy: policy.Default(), Problems: []string{cause.Error()}}, time.Now())
}

// pipeline is one review under way.
type pipeline struct {
	*Project
	request Request
	started time.Time
}

func (p *Project) newEvidence(request Request) *evidence.Evidence {
	return &evidence.Evidence{
		Subject: request.subject(), Policy: p.policy, HasPolicy: p.policyDigest != "", Notes: request.Notes,
	}
}

// gather takes the steps in order, and adds what each returns to the evidence. It ends early when a
// rule stops the review, or at an error. What was seen until then stays.
func (r *pipeline) gather(ctx context.Context, runner Runner, e *evidence.Evidence) (err error) {
	if e.Task, err = readTask(r.request); err != nil {
		return err
	}
	if e.Task, err = r.withDescription(ctx, e.Task); err != nil {
		return err
	}
	end := r.request.progress().Begin("pin " + r.request.Branch)
	e.Location, err = r.locate(ctx, *e)
	end(cmp.Or(e.Location.Head.Short(), "not found"))
	if err != nil || rules.Stopped(e) {
		return err
	}

	// Trying the sandbox out takes as long as reading the change, so both are done at once.
	var starting sync.WaitGroup
	defer starting.Wait()
	start := sync.OnceValues(func() (*probe.Runner, error) { return runner(ctx) })
	if r.policyErr == nil {
		starting.Go(func() { _, _ = start() })
	}
	if e.Change, err = r.readChange(ctx, e.Location); err != nil || rules.Stopped(e) {
		return err
	}
	r.addDeclared(e)
	e.Risk = rules.AssessRisk(e)
	e.Probes = rules.ChooseProbes(e)
	if e.Change.Tests, e.Change.Lookup, err = r.readHead(ctx, e); err != nil {
		return err
	}
	e.Probes = rules.WithTopics(e)

	// These three each read a copy of the evidence so far, and write only their own parts.
	known, work := *e, pool.New().WithErrors().WithFirstError()
	if !r.request.Quick {
		work.Go(func() (err error) {
			e.Merges, err = r.siblings(known.Location.Base).Predict(ctx, known.Location, r.request.Progress)
			return err
		})
		work.Go(func() (err error) {
			e.Missed, err = known.Change.Diff.FindMissed(ctx, r.repo, known.Location.Head)
			return err
		})
	}
	work.Go(func() (err error) {
		e.Execution, err = r.run(ctx, start, known)
		return err
	})
	if err := work.Wait(); err != nil {
		return err
	}
	e.Awaited, err = r.awaitChecks(ctx, *e)
	return err
}

// decide turns the evidence into a record, and withdraws its verdict if the schema refuses that.
func decide(e *evidence.Evidence, started time.Time) *Record {
	record := rules.Decide(e)
	record.ID, record.StartedAt, record.DurationMs = newID(), started.UTC(), time.Since(started).Milliseconds()
	withdrawIfMalformed(record)
	return record
}

func newID() string { return strings.ToLower(rand.Text()[:16]) }
