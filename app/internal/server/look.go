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
