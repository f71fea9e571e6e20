package server

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/gitops"
)

// workAdvice refreshes the advice about siblings in every finished review of a repository. It runs
// no branch's commands, and writes to GitHub only where the advice has changed.
func (s *workerSession) workAdvice(ctx context.Context, job *river.Job[adviceJob]) error {
	return s.withRepo(ctx, job.JobRow, job.Args.Repo, background, func(ctx context.Context, r *repo) error {
		return runCoalesced(ctx, s, job, func(args adviceJob) error {
			// Delay the next run in proportion to this one, or a busy repository would refresh
			// nonstop.
			began := time.Now()
			if err := cmp.Or(r.adviseAll(ctx),
				r.Ledger.DelayLock(ctx, args.coalescing().Lock, min(4*time.Since(began), 15*r.Quiet))); err != nil ||
				args.Foreseen {
				return err
			}
			return r.queueCoalesced(ctx, foresightJob{r.ID}) // a row or the base has moved
		})
	})
}

func (r *repo) adviseAll(ctx context.Context) error {
	live, err := r.Ledger.LivePublications(ctx, r.Key, "")
	if err != nil || len(live) == 0 {
		return err
	}
	if err := r.fetch(ctx); err != nil {
		return err
	}
	for _, pub := range live {
		if err := r.adviseOrDefer(ctx, pub); err != nil {
			return err
		}
	}
	return nil
}

// adviseOrDefer refreshes a row's advice if its lock is free. Otherwise it leaves the refresh to
// the lock's holder, whose review may have read the siblings before they moved.
func (r *repo) adviseOrDefer(ctx context.Context, pub ledger.Publication) error {
	for lockName := lockOf(pub.Target); ; sleep(ctx, 20*time.Millisecond) {
		lock, _, err := r.worker.TryLock(ctx, lockName)
		if err != nil {
			return err
		} else if lock != nil {
			defer lock.Release()
			return r.advise(ctx, pub.Row)
		}
		if left, err := r.Ledger.DeferAdvice(ctx, lockName); err != nil || left {
			return err
		}
	}
}

// advise recomputes one row's advice, and updates its record, check and comment. The caller must
// hold the row's lock.
func (r *repo) advise(ctx context.Context, row string) error {
	pub, err := r.Ledger.Publication(ctx, r.Key, row)
	if err == nil {
		err = cmp.Or(r.followPolicy(ctx, pub), r.followTaskFile(ctx, pub))
	}
	if err != nil || pub.Shown == "" || pub.Target.Group.Head != "" ||
		(pub.Target.Branch != "" && r.Origin.Tip(pub.Target.Branch) != pub.Head) {
		return err
	}
	record, err := r.Ledger.Record(ctx, pub.Record)
	if err != nil || record == nil {
		return err
	}
	if has, err := r.fetchHead(ctx, pub); !has {
		return err
	}
	siblings, landed, err := r.siblings(ctx, record.Base, pub.Milestone)
	if err != nil {
		return err
	}
	breaks, err := r.currentBreaks(ctx, pub)
	if err != nil {
		return err
	}
	record, err = r.Project.Refresh(ctx, record, siblings, landed, breaks)
	if err != nil {
		return err
	} else if record != nil {
		history, err := r.Ledger.History(ctx, r.Key, row)
		if err != nil {
			return err
		}
		advice := history.Amended(pub.Record, record)
		if err := r.Ledger.Store(ctx, r.Key, advice, record); err != nil {
			return err
		}
		pub.Record = advice.Review.Digest
		if err := r.Ledger.SavePublication(ctx, r.Key, pub); err != nil {
			return err
		}
	}
	// An issue that was transferred or deleted is no longer listed, and takes no comment.
	if err := r.completeCheck(ctx, pub); err != nil || pub.CommentID == 0 || pub.CheckName == observingName || len(pub.Issues) == 0 {
		return err
	}
	return r.syncComment(ctx, pub, true)
}

// followPolicy notes on a publication that the default branch's policy is no longer the one that it had.
// It starts no review: one edit of the policy would otherwise run every open row again.
func (r *repo) followPolicy(ctx context.Context, pub *ledger.Publication) error {
	newer := loop.PolicyOf(r.Project)
	if newer == pub.Policy {
		newer = ""
	}
	if newer == pub.NewerPolicy || pub.Policy == "" || pub.Head == "" {
		return nil
	}
	pub.NewerPolicy, pub.Maintainers = newer, r.Project.Settings().Maintainers
	return r.Ledger.SavePublication(ctx, r.Key, pub)
}

// fetchHead fetches the published commit, which another machine may have reviewed. It reports false
// if the branch has moved on.
func (r *repo) fetchHead(ctx context.Context, pub *ledger.Publication) (has bool, err error) {
	pin := &gitops.Pin{Branch: pub.Target.Branch, Name: pub.Row}
	if pin.Branch != "" {
		r.Origin.Pin(ctx, pin)
	} else {
		pin.Tip, pin.Err = r.Origin.Repo().Resolve(ctx, "refs/review/"+pin.Name)
		if pin.Tip != pub.Head {
			pin.Tip, pin.Err = r.Origin.PinPull(ctx, pub.Target.Pull, pin.Name)
		}
	}
	if errors.Is(pin.Err, gitops.ErrNoBranch) {
		return false, nil
	}
	return pin.Tip == pub.Head, pin.Err
}
