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

// lockOf returns a target's lane. A branch and its pull requests share one.
func lockOf(target ledger.Target) ledger.LockName {
	if target.Branch == "" {
		return ledger.LockName(fmt.Sprint(target.Repo, " pull ", target.Pull))
	}
	return ledger.LockName(fmt.Sprint(target.Repo, " branch ", target.Branch))
}

// supersede stops a review of any other commit than head, on whichever machine.
func (s *server) supersede(ctx context.Context, target ledger.Target, head gitops.OID) error {
	return s.Ledger.Supersede(ctx, lockOf(target), head)
}

// lockOrSnooze claims a lane. If that is busy or shut, its error has the job come back.
func (s *workerSession) lockOrSnooze(ctx context.Context, lockName ledger.LockName) (*ledger.Lock, error) {
	lock, wait, err := s.worker.TryLock(ctx, lockName)
	if lock == nil && err == nil {
		return nil, river.JobSnooze(max(wait, 250*time.Millisecond))
	}
	return lock, err
}

// withLock waits for a lane that is only ever held briefly, and runs use under it.
func (s *workerSession) withLock(ctx context.Context, lockName ledger.LockName, use func() error) error {
	for {
		lock, _, err := s.worker.TryLock(ctx, lockName)
		if err != nil {
			return err
		} else if lock != nil {
			defer lock.Release()
			return use()
		} else if !sleep(ctx, 50*time.Millisecond) {
			return ctx.Err()
		}
	}
}

// lockCoalesced takes the lane of a job's want, and returns the want's arguments. With no error, the hold is nil
// if another job has done the work, or will.
func lockCoalesced[Job coalescedJob](ctx context.Context, s *workerSession, job *river.Job[Job]) (none Job, _ *ledger.Lock, _ error) {
	c := job.Args.coalescing()
	if args, err := ledger.CoalescedArgs[Job](ctx, s.Ledger, c.Name, job.ID); args == nil {
		return none, nil, err
	}
	lock, err := s.lockOrSnooze(ctx, c.Lock)
	if err != nil {
		return none, nil, err
	}
	// Whoever asked until now counts as served, and may have changed them.
	args, err := ledger.CoalescedArgs[Job](ctx, s.Ledger, c.Name, job.ID)
	if args == nil {
		lock.Release()
		return none, nil, err
	}
	return *args, lock, nil
}

// runCoalesced does the work of a want under its lane.
func runCoalesced[Job coalescedJob](ctx context.Context, s *workerSession, job *river.Job[Job], work func(Job) error) error {
	args, lock, err := lockCoalesced(ctx, s, job)
	if lock == nil {
		return err
	}
	var done []string
	defer func() { lock.Release(done...) }()
	if err = work(args); err == nil {
		done = []string{args.coalescing().Name}
	}
	return err
}
