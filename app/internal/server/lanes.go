package server

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"wavegate/app/internal/ledger"
	"wavegate/gitops"
)

// errSuperseded ends a review whose commit, base or contract no longer stands.
var errSuperseded = errors.New("superseded")

// laneOf returns a target's lane. A branch and its pull requests share one.
func laneOf(target ledger.Target) ledger.Lane {
	if target.Branch == "" {
		return ledger.Lane(fmt.Sprint(target.Repo, " pull ", target.Pull))
	}
	return ledger.Lane(fmt.Sprint(target.Repo, " branch ", target.Branch))
}

// supersede stops a review of any other commit than head, on whichever machine.
func (s *server) supersede(ctx context.Context, target ledger.Target, head gitops.OID) error {
	return s.Ledger.Supersede(ctx, laneOf(target), head)
}

// take claims a lane. If that is busy or shut, its error has the job come back.
func (s *shift) take(ctx context.Context, lane ledger.Lane) (*ledger.Hold, error) {
	hold, wait, err := s.worker.Take(ctx, lane)
	if hold == nil && err == nil {
		return nil, river.JobSnooze(max(wait, 250*time.Millisecond))
	}
	return hold, err
}

// exclusively waits for a lane that is only ever held briefly, and runs use under it.
func (s *shift) exclusively(ctx context.Context, lane ledger.Lane, use func() error) error {
	for {
		hold, _, err := s.worker.Take(ctx, lane)
		if err != nil {
			return err
		} else if hold != nil {
			defer hold.Release()
			return use()
		} else if !pause(ctx, 50*time.Millisecond) {
			return ctx.Err()
		}
	}
}

// takeWant takes the lane of a job's want, and returns the want's arguments. With no error, the hold is nil
// if another job has done the work, or will.
func takeWant[Job shared](ctx context.Context, s *shift, job *river.Job[Job]) (none Job, _ *ledger.Hold, _ error) {
	want := job.Args.want()
	if args, err := ledger.Wanted[Job](ctx, s.Ledger, want.Name, job.ID); args == nil {
		return none, nil, err
	}
	hold, err := s.take(ctx, want.Lane)
	if err != nil {
		return none, nil, err
	}
	// Whoever asked until now counts as served, and may have changed them.
	args, err := ledger.Wanted[Job](ctx, s.Ledger, want.Name, job.ID)
	if args == nil {
		hold.Release()
		return none, nil, err
	}
	return *args, hold, nil
}

// meet does the work of a want under its lane.
func meet[Job shared](ctx context.Context, s *shift, job *river.Job[Job], work func(Job) error) error {
	args, hold, err := takeWant(ctx, s, job)
	if hold == nil {
		return err
	}
	var met []string
	defer func() { hold.Release(met...) }()
	if err = work(args); err == nil {
		met = []string{args.want().Name}
	}
	return err
}
