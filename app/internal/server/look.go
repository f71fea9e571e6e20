package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/review"
)

func (s *shift) workLook(ctx context.Context, job *river.Job[lookJob]) error {
	if wait := time.Until(job.Args.Due); wait > 0 {
		return river.JobSnooze(wait)
	} else if s.leavesToOthers() {
		return s.settle(ctx, nil, job.JobRow, errYielded)
	}
	return s.visit(ctx, job.JobRow, job.Args.Target.Repo, job.Args.urgency(), func(ctx context.Context, r *repo) error {
		// Being killed or stopped counts as an attempt for River, but says nothing of the job.
		l := &look{repo: r, job: job.Args, attempt: len(job.Errors) + 1}
		var err error
		if l.job.isPlain() {
			l.job, l.hold, err = takeWant(ctx, s, job)
		} else {
			l.hold, err = s.take(ctx, laneOf(l.job.Target))
		}
		if l.hold == nil {
			return err
		}
		r.answer(l.job.Delivery)
		return l.inLane(ctx)
	})
}

// look is one attempt to bring a target up to date.
type look struct {
	*repo
	job       lookJob
	hold      *ledger.Hold
	attempt   int
	concluded bool            // the check shows the verdict, whatever failed after that
	seen      []ledger.Target // that need no other look
}

// inLane runs the look as the only job on its branch, and then asks for what follows from it.
func (l *look) inLane(ctx context.Context) (err error) {
	lane := laneOf(l.job.Target)
	reviewing, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	l.reviewing.Store(lane, interrupt)
	err = survive(func() error { return l.run(ctx, reviewing) })
	l.reviewing.Delete(lane)

	var met []string
	if err == nil && len(l.seen) > 0 {
		err = l.want(ctx, foresightJob{l.ID})
	}
	if err == nil && !l.job.Opened {
		l.seen = append(l.seen, l.job.Target)
	}
	if err == nil {
		for _, target := range l.seen {
			met = append(met, lookJob{Target: target}.want().Name)
		}
	} else if l.attempt >= patience && !l.concluded && ctx.Err() == nil && isTrouble(err) {
		err = errors.Join(err, l.admitTrouble(ctx, err))
	}
	if l.hold.Release(met...) {
		return l.want(ctx, adviceJob{Repo: l.ID})
	}
	return err
}

// run does the look. Only the review itself ends with reviewing: a write to GitHub is never cut short.
func (l *look) run(ctx, reviewing context.Context) error {
	if own, err := l.isOwnPull(ctx); own || err != nil {
		return err
	}
	if err := l.fetch(ctx); err != nil {
		return err
	}
	p, err := l.survey(ctx, l.job.Target)
	if err != nil {
		return err
	} else if p == nil {
		return l.passOn(ctx)
	}
	l.log, l.Fork = l.log.With("row", p.request.Row), p.isFork
	if err := l.retireOthers(ctx, p); err != nil {
		return err
	}
	standing, err := l.Ledger.Standing(ctx, l.Key, p.request.Row)
	if err != nil {
		return err
	} else if p.head == "" {
		return l.retire(ctx, standing)
	} else if p.pull == nil && p.history.HasLanded(p.target.Branch, p.head) {
		// Another review would find only that the base has it all.
		if standing.Shown == "" {
			return l.retire(ctx, standing)
		}
		return nil
	}
	if err := l.enrol(ctx, p, l.job.Ask); err != nil {
		return err
	}
	if err := l.begin(ctx, standing, p); err != nil {
		return err
	}
	if standing.Conclusion == "" {
		if p, err = l.judge(ctx, reviewing, standing, p); err != nil {
			return err
		}
	}
	if l.seen = []ledger.Target{l.job.Target, p.target}; p.pull != nil {
		l.seen = append(l.seen, ledger.Target{Repo: l.ID, Branch: p.target.Branch, Pull: p.pull.Number})
	}
	return l.publish(ctx, standing, p)
}

// isOwnPull reports whether the event is the echo of a pull request that a look has just opened.
func (l *look) isOwnPull(ctx context.Context) (bool, error) {
	if !l.job.Opened {
		return false, nil
	}
	standings, err := l.Ledger.Live(ctx, l.Key, l.job.Head)
	return slices.ContainsFunc(standings, func(s ledger.Standing) bool { return s.Pull == l.job.Target.Pull && s.Shown != "" }), err
}

// passOn hands a request about a branch that is no row to its open pull requests.
func (l *look) passOn(ctx context.Context) error {
	if err := l.retireOthers(ctx, &plan{target: l.job.Target}); err != nil || l.job.Ask == nil {
		return err
	}
	pulls, err := l.PullsFrom(ctx, l.job.Target.Branch)
	pulls = slices.DeleteFunc(pulls, func(pull *forge.Pull) bool { return !pull.IsOpen() })
	if err == nil && len(pulls) == 0 {
		l.log.Warn("nothing to review: the branch is no row, and has no open pull request", "branch", l.job.Target.Branch)
	}
	for _, pull := range pulls {
		job := l.job
		job.Target.Pull = pull.Number
		err = errors.Join(err, l.lookAt(ctx, job))
	}
	return err
}

// retireOthers ends the standings that the target had under another name, as before it became a row.
func (l *look) retireOthers(ctx context.Context, p *plan) error {
	live, err := l.Ledger.Live(ctx, l.Key, "")
	for _, other := range live {
		same := other.Target == p.target || (p.pull != nil && other.Target.Pull == p.pull.Number)
		if same && other.Row != p.request.Row {
			err = errors.Join(err, l.retire(ctx, &other))
		}
	}
	return err
}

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
