package server

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/riverqueue/river"

	"wavegate/app/internal/ledger"
	"wavegate/gitops"
)

// workAdvice renews the sibling advice of every concluded review. It runs no command of any branch,
// and calls GitHub only where the advice has changed.
func (s *shift) workAdvice(ctx context.Context, job *river.Job[adviceJob]) error {
	return s.visit(ctx, job.JobRow, job.Args.Repo, spare, func(ctx context.Context, r *repo) error {
		return meet(ctx, s, job, func(args adviceJob) error {
			// In a busy repository, advice would otherwise be renewed without pause.
			began := time.Now()
			if err := cmp.Or(r.adviseAll(ctx), r.Ledger.Rest(ctx, args.want().Lane, min(4*time.Since(began), 15*r.Quiet))); err != nil || args.Foreseen {
				return err
			}
			return r.want(ctx, foresightJob{r.ID}) // a row or the base has moved
		})
	})
}

func (r *repo) adviseAll(ctx context.Context) error {
	live, err := r.Ledger.Live(ctx, r.Key, "")
	if err != nil || len(live) == 0 {
		return err
	}
	if err := r.fetch(ctx); err != nil {
		return err
	}
	for _, standing := range live {
		if err := r.adviseInTurn(ctx, standing); err != nil {
			return err
		}
	}
	return nil
}

// adviseInTurn advises a row whose lane is free. A busy one's review may have looked at its siblings before
// they moved, so its job is left to ask for advice when it ends.
func (r *repo) adviseInTurn(ctx context.Context, standing ledger.Standing) error {
	for lane := laneOf(standing.Target); ; pause(ctx, 20*time.Millisecond) {
		hold, _, err := r.worker.Take(ctx, lane)
		if err != nil {
			return err
		} else if hold != nil {
			defer hold.Release()
			return r.advise(ctx, standing.Row)
		}
		if left, err := r.Ledger.LeaveAdvice(ctx, lane); err != nil || left {
			return err
		}
	}
}

func (r *repo) advise(ctx context.Context, row string) error {
	standing, err := r.Ledger.Standing(ctx, r.Key, row)
	if err != nil || standing.Shown == "" || standing.Target.Group.Head != "" || (standing.Target.Branch != "" && r.Origin.Tip(standing.Target.Branch) != standing.Head) {
		return err
	}
	record, err := r.Ledger.Record(ctx, standing.Record)
	if err != nil || record == nil {
		return err
	}
	if has, err := r.bringHead(ctx, standing); !has {
		return err
	}
	siblings, landed, err := r.siblings(ctx, record.Base, standing.Milestone)
	if err != nil {
		return err
	}
	breaks, err := r.standingBreaks(ctx, standing)
	if err != nil {
		return err
	}
	if record, err = r.Project.Refresh(ctx, record, siblings, landed, breaks); err != nil {
		return err
	} else if record != nil {
		history, err := r.Ledger.History(ctx, r.Key, row)
		if err != nil {
			return err
		}
		advice := history.Amended(standing.Record, record)
		if err := r.Ledger.Store(ctx, r.Key, advice, record); err != nil {
			return err
		}
		standing.Record = advice.Review.Digest
		if err := r.Ledger.Stand(ctx, r.Key, standing); err != nil {
			return err
		}
	}
	if err := r.conclude(ctx, standing); err != nil || standing.CommentID == 0 || standing.CheckName == observingName {
		return err
	}
	return r.comment(ctx, standing, true)
}

// bringHead fetches a commit that another machine reviewed. It reports false if its branch has moved on.
func (r *repo) bringHead(ctx context.Context, standing *ledger.Standing) (has bool, err error) {
	pin := &gitops.Pin{Branch: standing.Target.Branch, Name: standing.Row}
	if pin.Branch != "" {
		r.Origin.Pin(ctx, pin)
	} else if pin.Tip, pin.Err = r.Origin.Repo().Resolve(ctx, "refs/review/"+pin.Name); pin.Tip != standing.Head {
		pin.Tip, pin.Err = r.Origin.PinPull(ctx, standing.Target.Pull, pin.Name)
	}
	if errors.Is(pin.Err, gitops.ErrNoBranch) {
		return false, nil
	}
	return pin.Tip == standing.Head, pin.Err
}
