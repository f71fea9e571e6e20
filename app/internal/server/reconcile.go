package server

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
)

// workReconcile runs a reconcileJob while holding its target's lock.
func (s *workerSession) workReconcile(ctx context.Context, job *river.Job[reconcileJob]) error {
	if wait := time.Until(job.Args.Due); wait > 0 {
		return river.JobSnooze(wait)
	} else if s.shouldYield() {
		return s.jobResult(ctx, nil, job.JobRow, errYielded)
	} else if err := s.lookForOrphans(ctx, job.JobRow, job.Args.Target.Repo, job.Args.Head); err != nil {
		return s.jobResult(ctx, nil, job.JobRow, err)
	}
	return s.withRepo(ctx, job.JobRow, job.Args.Target.Repo, job.Args.priority(),
		func(ctx context.Context, r *repo) error {
			// Count errors, not River's attempts, which include the times that the process was stopped.
			rec := &reconciler{repo: r, job: job.Args, attempt: len(job.Errors) + 1}
			var err error
			if rec.job.canCoalesce() {
				rec.job, rec.lock, err = lockCoalesced(ctx, s, job)
			} else {
				rec.lock, err = s.lockOrSnooze(ctx, lockOf(rec.job.Target))
			}
			if err != nil {
				return err
			}
			r.setDelivery(rec.job.Delivery)
			return rec.runLocked(ctx)
		})
}

// reconciler is one attempt to bring what GitHub shows of a target up to date.
type reconciler struct {
	*repo
	job        reconcileJob
	lock       *ledger.Lock
	attempt    int
	concluded  bool            // the check shows the verdict, even if a later step failed
	reconciled []ledger.Target // the targets that this attempt brought up to date
}

// runLocked reconciles the target, releases its lock, and queues the jobs that follow.
func (rec *reconciler) runLocked(ctx context.Context) (err error) {
	lockName := lockOf(rec.job.Target)
	reviewing, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	rec.reviewing.Store(lockName, interrupt)
	err = catchPanic(func() error { return rec.reconcile(ctx, reviewing) })
	rec.reviewing.Delete(lockName)

	var done []string
	if err == nil && len(rec.reconciled) > 0 {
		err = rec.queueCoalesced(ctx, foresightJob{rec.ID})
	}
	if err == nil && !rec.job.Opened {
		rec.reconciled = append(rec.reconciled, rec.job.Target)
	}
	if err == nil {
		for _, target := range rec.reconciled {
			done = append(done, reconcileJob{Target: target}.coalescing().Name)
		}
	} else if rec.attempt >= attemptsBeforeReport && !rec.concluded && ctx.Err() == nil && isInternalError(err) {
		_, publishErr := rec.publishFailure(ctx, internalErrorTitle, "Nothing counts against the branch, and wavegate will keep trying.", err)
		err = errors.Join(err, publishErr)
	}
	if rec.lock.Release(done...) {
		return rec.queueCoalesced(ctx, adviceJob{Repo: rec.ID})
	}
	return err
}

// reconcile reads the target's current state, reviews it if needed, and publishes the verdict. A
// push cancels the context reviewing, which covers only the review, so that no write to GitHub is
// interrupted.
func (rec *reconciler) reconcile(ctx, reviewing context.Context) error {
	if rec.givenUp != nil {
		return rec.giveUp(ctx)
	}
	if own, err := rec.isOwnPull(ctx); own || err != nil {
		return err
	}
	if err := rec.fetch(ctx); err != nil {
		return err
	}
	if err := rec.takeOver(ctx, rec.job.Target.Branch); err != nil {
		return err
	}
	snap, err := rec.takeSnapshot(ctx, rec.job.Target)
	if err != nil {
		return err
	} else if snap == nil {
		return rec.forwardToPulls(ctx)
	}
	rec.log, rec.Fork = rec.log.With("row", snap.request.Row), snap.isFork
	if err := rec.retireOthers(ctx, snap); err != nil {
		return err
	}
	pub, err := rec.Ledger.Publication(ctx, rec.Key, snap.request.Row)
	if err != nil {
		return err
	} else if snap.head == "" {
		return rec.retire(ctx, pub)
	} else if snap.pull == nil && snap.history.HasLanded(snap.target.Branch, snap.head) {
		// The branch has landed, so another review would find only an empty diff.
		if pub.Shown == "" {
			return rec.retire(ctx, pub)
		}
		return nil
	}
	if err := rec.recordStart(ctx, snap, rec.job.Ask); err != nil {
		return err
	}
	if err := rec.ensureCheck(ctx, pub, snap); err != nil {
		return err
	}
	if pub.Conclusion == "" {
		snap, err = rec.decideConclusion(ctx, reviewing, pub, snap)
		if err != nil {
			return err
		}
	}
	rec.reconciled = []ledger.Target{rec.job.Target, snap.target}
	if snap.pull != nil {
		rec.reconciled = append(rec.reconciled, ledger.Target{
			Repo: rec.ID, Branch: snap.target.Branch, Pull: snap.pull.Number,
		})
	}
	return rec.publish(ctx, pub, snap)
}

// isOwnPull reports whether the job was caused by a pull request that wavegate itself just opened.
func (rec *reconciler) isOwnPull(ctx context.Context) (bool, error) {
	if !rec.job.Opened {
		return false, nil
	}
	pubs, err := rec.Ledger.LivePublications(ctx, rec.Key, rec.job.Head)
	return slices.ContainsFunc(pubs, func(s ledger.Publication) bool {
		return s.Pull == rec.job.Target.Pull && s.Shown != ""
	}), err
}

// forwardToPulls passes a review request for a branch that is not a row to its open pull requests.
func (rec *reconciler) forwardToPulls(ctx context.Context) error {
	if err := rec.retireOthers(ctx, &snapshot{target: rec.job.Target}); err != nil || rec.job.Ask == nil {
		return err
	}
	pulls, err := rec.PullsFrom(ctx, rec.job.Target.Branch)
	pulls = slices.DeleteFunc(pulls, func(pull *forge.Pull) bool { return !pull.IsOpen() })
	if err == nil && len(pulls) == 0 {
		rec.log.Warn("nothing to review: the branch is no row, and has no open pull request",
			"branch", rec.job.Target.Branch)
	}
	for _, pull := range pulls {
		job := rec.job
		job.Target.Pull = pull.Number
		err = errors.Join(err, rec.queueReconcile(ctx, job))
	}
	return err
}

// retireOthers ends the target's publications under other row ids, such as the id that a pull
// request had before its branch became a row.
func (rec *reconciler) retireOthers(ctx context.Context, snap *snapshot) error {
	live, err := rec.Ledger.LivePublications(ctx, rec.Key, "")
	for _, other := range live {
		same := other.Target == snap.target || (snap.pull != nil && other.Target.Pull == snap.pull.Number)
		if same && other.Row != snap.request.Row {
			err = errors.Join(err, rec.retire(ctx, &other))
		}
	}
	return err
}
