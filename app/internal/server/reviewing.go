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

// judge gives the standing its conclusion, once it is sure that what was reviewed still stands.
func (l *look) judge(ctx, reviewing context.Context, standing *ledger.Standing, p *plan) (_ *plan, err error) {
	verdict, held := p.hold()
	if !held && !p.history.HandedBack().Exists() {
		if p, verdict, err = l.review(ctx, reviewing, standing, p); err != nil {
			return nil, err
		}
	}
	if p.history.HandedBack().Exists() {
		if verdict, err = l.handedBack(ctx, p); err != nil {
			return nil, err
		}
	}
	if verdict.conclusion == forge.Success { // a missing receipt could be a decline
		if err := l.Ledger.Check(ctx, l.Key); err != nil {
			return nil, err
		}
	}
	standing.State, standing.Conclusion, standing.Title, standing.Remark = p.state, verdict.conclusion, verdict.title, verdict.remark
	standing.Buttons, standing.Record = verdict.buttons, verdict.record
	l.log.Info("concluded", "head", p.head.Short(), "conclusion", standing.Conclusion)
	return p, l.Ledger.Stand(ctx, l.Key, standing)
}

// review returns the plan as it is after its review, and the verdict.
func (l *look) review(ctx, reviewing context.Context, standing *ledger.Standing, p *plan) (*plan, verdict, error) {
	record, err := l.obtain(reviewing, standing, p)
	fault, refused := errors.AsType[*gitops.InputError](err)
	if cause := context.Cause(reviewing); errors.Is(cause, errSuperseded) {
		return nil, verdict{}, cause
	} else if err != nil && !refused {
		return nil, verdict{}, err
	}
	if err := l.fetch(ctx); err != nil {
		return nil, verdict{}, err
	}
	switch now, err := l.survey(ctx, l.job.Target); {
	case err != nil:
		return nil, verdict{}, err
	case now != nil && now.ownsRow() && now.history.HandedBack().Subject == cmp.Or(record, &review.Record{ID: "-"}).ID: // by this very review
		return nil, verdict{}, errors.Join(l.lookAtOthers(ctx, now), errSuperseded)
	case now == nil || now.state != p.state || (record != nil && record.Head != "" && record.Head != p.head):
		return nil, verdict{}, errSuperseded
	case refused:
		return now, refusal(fault), nil
	default:
		return now, now.verdictOf(record), l.countAsked(ctx, now)
	}
}

// obtain reviews the plan, unless a review of the very same inputs has a verdict.
func (l *look) obtain(ctx context.Context, standing *ledger.Standing, p *plan) (*review.Record, error) {
	request := p.request
	if step, evidence := p.history.Gate(p.now()); step != loop.ToReview {
		return l.Ledger.RecordOf(ctx, evidence)
	}
	if err := l.hold.Reviewing(ctx, p.head); err != nil {
		return nil, err
	}
	l.stepAside()
	asked := time.Now()
	release, err := l.slots.acquire(ctx, l.ID, l.job.urgency())
	if err != nil {
		return nil, err
	}
	defer release()
	l.metrics.waitTime.Observe(time.Since(asked).Seconds())
	if p.isFork {
		if head, err := l.Origin.PinPull(ctx, p.pull.Number, request.Row); err != nil {
			return nil, fmt.Errorf("fetch the pull request's head: %w", err)
		} else if head != p.head {
			return nil, fmt.Errorf("the pull request's ref is at %s, not yet at %s", head.Short(), p.head.Short())
		}
	}
	if !request.MergeGroup {
		if request.Siblings, request.Landed, err = l.siblings(ctx, request.Base, p.milestone()); err != nil {
			return nil, err
		}
	}
	request.AwaitCheck, request.Afresh = l.awaitCheck(p.head, release), l.job.Afresh
	progress := l.showProgress(ctx, standing.CheckID)
	request.Progress = progress.Note
	record, err := l.Review(ctx, l.Subject, request, p.inputs)
	progress.stop()
	if err != nil {
		return nil, err
	}
	l.log = l.log.With("review", record.ID)
	if record.Outcome == review.Inconclusive && l.attempt < patience && l.mendStore(ctx) {
		return nil, errYielded
	}
	// A review that never got to a command was stopped by git or the network, which may pass.
	if record.Outcome == review.Inconclusive && len(record.Runs) == 0 && record.Risk == nil && l.attempt < patience-1 {
		return nil, errors.New(record.Problems[0])
	}
	l.metrics.reviews.WithLabelValues(string(record.Outcome)).Inc()
	l.metrics.reviewTime.Observe(float64(record.DurationMs) / 1000)
	l.log.Info("reviewed", "head", p.head.Short(), "outcome", record.Outcome, "ms", record.DurationMs)
	return record, nil
}
