package server

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
)

const (
	// listingLag allows for deliveries that GitHub lists late, and for its clock.
	listingLag = 2 * time.Minute
	// maxRedeliveries limits the retries of one delivery. The wait doubles each time, so they span
	// about three days.
	maxRedeliveries = 17
)

func (s *workerSession) workTidy(ctx context.Context, job *river.Job[tidyJob]) error {
	err := s.queueCoalesced(ctx, catchUpJob{})
	if job.Args.Whole {
		err = errors.Join(err, s.resyncAll(ctx, false), s.queue.Prune(ctx))
	}
	if job.Args.First {
		err = errors.Join(err, s.queueForEachRepo(ctx, func(repo int64) coalescedJob { return orphanJob{Repo: repo} }))
	}
	return s.jobResult(ctx, nil, job.JobRow, err)
}

func (s *workerSession) resyncAll(ctx context.Context, everyRow bool) error {
	return s.queueForEachRepo(ctx, func(repo int64) coalescedJob { return resyncJob{repo, everyRow} })
}

func (s *workerSession) queueForEachRepo(ctx context.Context, job func(repo int64) coalescedJob) error {
	repos, err := s.Ledger.Repos(ctx)
	for _, repo := range repos {
		if err := s.queueCoalesced(ctx, job(repo.ID)); err != nil {
			return err
		}
	}
	return err
}

func (s *workerSession) workCatchUp(ctx context.Context, job *river.Job[catchUpJob]) error {
	return s.jobResult(ctx, nil, job.JobRow,
		runCoalesced(ctx, s, job, func(catchUpJob) error { return s.catchUp(ctx) }))
}

// catchUp asks GitHub to redeliver the webhooks that the ledger lacks. It snoozes its job until all
// of them have arrived.
func (s *workerSession) catchUp(ctx context.Context) error {
	began := time.Now()
	mark, err := s.Ledger.CaughtUp(ctx)
	if err != nil {
		return err
	}
	since := mark.Add(-listingLag)
	if horizon := began.Add(-forge.RedeliveryWindow); mark.Before(horizon) {
		since = horizon
		if !mark.IsZero() {
			s.Log.Warn("was down for longer than GitHub keeps deliveries; looking at every live row", "since", mark)
			if err := s.resyncAll(ctx, true); err != nil {
				return err
			}
		}
	}
	listed, err := s.App.DeliveriesSince(ctx, since)
	if err != nil {
		return err
	}
	var comeBack error
	for _, attempts := range lostDeliveries(listed, !mark.IsZero()) {
		if has, err := s.Ledger.HasReceived(ctx, attempts[0].GUID); err != nil {
			return err
		} else if has {
			continue
		}
		if slices.ContainsFunc(attempts, func(d forge.Delivery) bool { return d.Status == http.StatusAccepted }) {
			if err := s.Ledger.NoteRestored(ctx); err != nil {
				return err
			}
		}
		if err := s.redeliver(ctx, attempts); forge.HasStatus(err, http.StatusNotFound) ||
			forge.HasStatus(err, http.StatusUnprocessableEntity) {
			continue // GitHub no longer has it
		} else if err != nil {
			return err
		}
		if comeBack == nil {
			began = attempts[0].At
			comeBack = river.JobSnooze(min(max(time.Since(began)/10, 2*time.Second), time.Minute))
		}
	}
	if err := s.Ledger.SetCaughtUp(ctx, began); err != nil {
		return err
	}
	return comeBack
}

// lostDeliveries returns the attempts at each delivery that the ledger may lack, oldest first. A
// delivery that was answered with 202 was stored, but it is included if mayBeRestored is set,
// because the ledger may have been restored from an older backup.
func lostDeliveries(newestFirst []forge.Delivery, mayBeRestored bool) (deliveries [][]forge.Delivery) {
	place := map[string]int{}
	for _, attempt := range slices.Backward(newestFirst) {
		if _, seen := place[attempt.GUID]; !seen {
			place[attempt.GUID], deliveries = len(deliveries), append(deliveries, nil)
		}
		deliveries[place[attempt.GUID]] = append(deliveries[place[attempt.GUID]], attempt)
	}
	return slices.DeleteFunc(deliveries, func(attempts []forge.Delivery) bool {
		got := func(statuses ...int) bool {
			return slices.ContainsFunc(attempts, func(attempt forge.Delivery) bool {
				return slices.Contains(statuses, attempt.Status)
			})
		}
		if got(http.StatusAccepted) {
			return !mayBeRestored || len(attempts) > maxRedeliveries
		}
		return got(http.StatusOK, http.StatusBadRequest, http.StatusRequestEntityTooLarge) ||
			len(attempts) > maxRedeliveries
	})
}

// redeliver asks for one delivery again, unless its last attempt is too recent.
func (s *workerSession) redeliver(ctx context.Context, attempts []forge.Delivery) error {
	last := attempts[len(attempts)-1]
	if len(attempts) > 1 && time.Since(last.At) < time.Second<<len(attempts) {
		return nil
	}
	s.Log.Info("asking for a lost delivery", "delivery", last.GUID, "event", last.Event, "status", last.Status)
	s.metrics.redeliveries.Inc()
	return s.App.Redeliver(ctx, last)
}

func (s *workerSession) workResync(ctx context.Context, job *river.Job[resyncJob]) error {
	return s.withRepo(ctx, job.JobRow, job.Args.Repo, background, func(ctx context.Context, r *repo) error {
		return runCoalesced(ctx, s, job, func(args resyncJob) error { return r.resync(ctx, args.All) })
	})
}

// resync verifies the repository's hash chain, and queues a reconcile of each row that is
// unfinished or has moved. It makes no API call unless it finds one.
func (r *repo) resync(ctx context.Context, everyRow bool) error {
	if chain, err := r.Ledger.VerifyReceipts(ctx, r.Key); err != nil {
		return err
	} else if len(chain.Faults) > 0 {
		r.log.Error("the ledger's chain is broken, so nothing passes", "fault", chain.Faults[0].Problem)
	}
	if live, err := r.Ledger.LivePublications(ctx, r.Key, ""); err != nil || len(live) == 0 {
		return err
	}
	if err := r.listBranches(ctx); err != nil {
		return err
	}
	return r.reconcileWhere(ctx, func(s ledger.Publication) bool {
		return everyRow || s.Shown == "" || (s.Target.Branch != "" && r.Origin.Tip(s.Target.Branch) != s.Head)
	})
}
