package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"wavegate/app/internal/ledger"
	"wavegate/gitops"
)

// errSuperseded ends a review whose commit, base or contract has changed.
var errSuperseded = errors.New("superseded")

// errRedundant ends a coalesced job whose work another job has done, or will do.
var errRedundant = errors.New("another job has its work")

// completeRedundant is River middleware that completes a job which ended with errRedundant.
func completeRedundant(ctx context.Context, _ *rivertype.JobRow, work func(context.Context) error) error {
	if err := work(ctx); !errors.Is(err, errRedundant) {
		return err
	}
	return nil
}

// lockOf returns the name of a target's lock. A branch and its pull requests share one.
func lockOf(target ledger.Target) ledger.LockName {
	if target.Branch == "" {
		return ledger.LockName(fmt.Sprint(target.Repo, " pull ", target.Pull))
	}
	return ledger.LockName(fmt.Sprint(target.Repo, " branch ", target.Branch))
}

// supersede cancels the target's review, on whichever machine it runs, unless it is a review of
// head.
func (s *server) supersede(ctx context.Context, target ledger.Target, head gitops.OID) error {
	return s.Ledger.Supersede(ctx, lockOf(target), head)
}

// lockOrSnooze takes a lock. If the lock is held or delayed, the error tells River to run the job
// later.
func (s *workerSession) lockOrSnooze(ctx context.Context, lockName ledger.LockName) (*ledger.Lock, error) {
	lock, wait, err := s.worker.TryLock(ctx, lockName)
	if lock == nil && err == nil {
		return nil, river.JobSnooze(max(wait, 250*time.Millisecond))
	}
	return lock, err
}

// withLock waits for a lock, and runs use while holding it. It polls, so it suits only locks that
// are held briefly.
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

// lockCoalesced takes a coalesced job's lock, and returns the job's current arguments.
func lockCoalesced[Job coalescedJob](
	ctx context.Context, s *workerSession, job *river.Job[Job],
) (none Job, _ *ledger.Lock, _ error) {
	c := job.Args.coalescing()
	if args, err := ledger.CoalescedArgs[Job](ctx, s.Ledger, c.Name, job.ID); args == nil {
		return none, nil, cmp.Or(err, errRedundant)
	}
	lock, err := s.lockOrSnooze(ctx, c.Lock)
	if err != nil {
		return none, nil, err
	}
	// Read the arguments again. This run serves every request made before the lock was taken, and
	// one of those may have replaced them.
	args, err := ledger.CoalescedArgs[Job](ctx, s.Ledger, c.Name, job.ID)
	if args == nil {
		lock.Release()
		return none, nil, cmp.Or(err, errRedundant)
	}
	return *args, lock, nil
}

// runCoalesced runs a coalesced job while holding its lock.
func runCoalesced[Job coalescedJob](
	ctx context.Context, s *workerSession, job *river.Job[Job], work func(Job) error,
) error {
	args, lock, err := lockCoalesced(ctx, s, job)
	if err != nil {
		return err
	}
	var done []string
	defer func() { lock.Release(done...) }()
	if err = work(args); err == nil {
		done = []string{args.coalescing().Name}
	}
	return err
}
