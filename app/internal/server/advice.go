package server

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"wavegate/app/internal/ledger"
)

// workAdvice renews the sibling advice of every concluded review. It runs no command of any branch,
// and calls GitHub only where the advice has changed.
func (s *server) workAdvice(ctx context.Context, job *river.Job[adviceJob]) error {
	whole := ledger.Target{Repo: job.Args.Repo}
	if s.lanes.seenSince(whole, job.CreatedAt) {
		return nil
	}
	if wait := s.lanes.take(whole, s.Quiet, func(error) {}); wait > 0 {
		return river.JobSnooze(wait)
	}
	began, seen := time.Now(), []ledger.Target(nil)
	defer func() { s.lanes.release(whole, began, seen...) }()

	r, err := s.repo(ctx, job.Args.Repo)
	if err == nil {
		err = r.adviseAll(ctx)
	}
	if err == nil && !job.Args.Foreseen { // a row or the base has moved
		err = s.enqueue(ctx, foresightJob{r.ID})
	}
	if err == nil {
		seen = []ledger.Target{whole}
	}
	return s.settle(ctx, r, job.JobRow, err)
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
		if !r.lanes.takeForAdvice(standing.Target) {
			continue
		}
		err := r.advise(ctx, standing.Row)
		if r.lanes.release(standing.Target, time.Time{}); err != nil {
			return err
		}
	}
	return nil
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
