package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/review"
)

// decideConclusion reviews the snapshot, unless something holds it back, and saves the conclusion
// in the publication. It returns the snapshot as it is after the review.
func (rec *reconciler) decideConclusion(
	ctx, reviewing context.Context, pub *ledger.Publication, snap *snapshot,
) (_ *snapshot, err error) {
	verdict, held := snap.heldVerdict()
	if !held && !snap.history.HandedBack().Exists() {
		snap, verdict, err = rec.review(ctx, reviewing, pub, snap)
		if err != nil {
			return nil, err
		}
	}
	if snap.history.HandedBack().Exists() {
		verdict, err = rec.handedBack(ctx, snap)
		if err != nil {
			return nil, err
		}
	}
	if verdict.conclusion == forge.Success { // check the chain before passing: a removed receipt could be a decline
		if err := rec.Ledger.Check(ctx, rec.Key); err != nil {
			return nil, err
		}
	}
	pub.State = snap.state
	pub.Conclusion = verdict.conclusion
	pub.Title = verdict.title
	pub.Remark, pub.Cause = verdict.remark, verdict.cause
	pub.Buttons, pub.Record = verdict.buttons, verdict.record
	rec.log.Info("concluded", "head", snap.head.Short(), "conclusion", pub.Conclusion)
	return snap, rec.Ledger.SavePublication(ctx, rec.Key, pub)
}

// review runs the review, and returns a new snapshot and the verdict. It returns errSuperseded if
// the target changed during the review.
func (rec *reconciler) review(
	ctx, reviewing context.Context, pub *ledger.Publication, snap *snapshot,
) (*snapshot, verdict, error) {
	record, err := rec.reviewOrReuse(reviewing, pub, snap)
	fault, refused := errors.AsType[*gitops.InputError](err)
	if cause := context.Cause(reviewing); errors.Is(cause, errSuperseded) {
		return nil, verdict{}, cause
	} else if err != nil && !refused {
		return nil, verdict{}, err
	}
	if err := rec.fetch(ctx); err != nil {
		return nil, verdict{}, err
	}
	switch now, err := rec.takeSnapshot(ctx, rec.job.Target); {
	case err != nil:
		return nil, verdict{}, err
	// This review itself handed the row back.
	case now != nil && now.ownsRow() && now.history.HandedBack().Subject == cmp.Or(record, &review.Record{ID: "-"}).ID:
		return nil, verdict{}, errors.Join(rec.reconcileRelated(ctx, now), errSuperseded)
	case now == nil || now.state != snap.state || (record != nil && record.Head != "" && record.Head != snap.head):
		return nil, verdict{}, errSuperseded
	case refused:
		return now, inputErrorVerdict(fault), nil
	default:
		return now, rec.verdictOf(now, record), rec.countAsked(ctx, now)
	}
}

// reviewOrReuse returns the record of an earlier review with the same head and inputs, or else
// waits for a slot and runs a new review.
func (rec *reconciler) reviewOrReuse(
	ctx context.Context, pub *ledger.Publication, snap *snapshot,
) (*review.Record, error) {
	request := snap.request
	if step, evidence := snap.history.Gate(snap.now()); step != loop.ToReview {
		return rec.Ledger.RecordOf(ctx, evidence)
	}
	if err := rec.lock.SetReviewing(ctx, snap.head); err != nil {
		return nil, err
	}
	rec.releaseAPISlot()
	asked := time.Now()
	release, err := rec.waitFor(ctx, &rec.reviewSlots, rec.job.priority())
	if err != nil {
		return nil, err
	}
	defer release()
	rec.metrics.waitTime.Observe(time.Since(asked).Seconds())
	if snap.isFork {
		if head, err := rec.Origin.PinPull(ctx, snap.pull.Number, request.Row); err != nil {
			return nil, fmt.Errorf("fetch the pull request's head: %w", err)
		} else if head != snap.head {
			return nil, fmt.Errorf("the pull request's ref is at %s, not yet at %s", head.Short(), snap.head.Short())
		}
	}
	if request.MergeGroup {
		rec.Fork, err = rec.mayHoldFork(ctx, snap.target)
	} else {
		request.Siblings, request.Landed, err = rec.siblings(ctx, request.Base, snap.milestone())
	}
	if err != nil {
		return nil, err
	}
	request.AwaitCheck, request.AwaitStatus = await(snap.head, release, rec.checkConclusion), await(snap.head, release, rec.statusConclusion)
	request.Afresh = rec.job.Afresh
	progress := rec.showProgress(ctx, pub.CheckID)
	request.Progress = progress.Report
	record, err := rec.Review(ctx, rec.Subject, request, snap.inputs)
	progress.stop()
	if err != nil {
		return nil, err
	}
	rec.log = rec.log.With("review", record.ID)
	if record.Outcome == review.Inconclusive && rec.attempt < attemptsBeforeReport && rec.repairStore(ctx) {
		return nil, errYielded
	}
	// Retry a review that failed before its first command. Git or the network may recover.
	if record.Outcome == review.Inconclusive && len(record.Runs) == 0 && record.Risk == nil &&
		rec.attempt < attemptsBeforeReport-1 {
		return nil, errors.New(record.Problems[0])
	}
	rec.metrics.reviews.WithLabelValues(string(record.Outcome)).Inc()
	rec.metrics.reviewTime.Observe(float64(record.DurationMs) / 1000)
	rec.log.Info("reviewed", "head", snap.head.Short(), "outcome", record.Outcome, "ms", record.DurationMs)
	return record, rec.forgiveStrikes(ctx)
}
