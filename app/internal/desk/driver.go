package desk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/review"
)

// trouble is a step's error, with the kind that decides what is done about it.
type trouble struct {
	kind   loop.Trouble
	what   string
	report string // what the worker wrote before it failed
}

func (t *trouble) Error() string { return t.what }

// mostReplacements bounds the workers that may run out of context one after another.
const mostReplacements = 5

// driver takes one row as far as it goes.
type driver struct {
	*run
	seat
	// Both count since the row last made progress.
	retries, replacements int
}

// errStop ends a driver whose row has ended, or waits for a person.
var errStop = errors.New("nothing more to do")

// drive asks for the row's next step anew each time, so it holds no state that a kill could lose.
func (d *driver) drive(ctx context.Context) error {
	for d.halt("") == "" && !d.checkPlan().Exists() {
		err := d.step(ctx)
		if _, broken := errors.AsType[*ledger.BrokenError](err); broken || ctx.Err() != nil {
			return errors.Join(ctx.Err(), err)
		} else if errors.Is(err, errStop) {
			return nil
		} else if err != nil {
			if err := d.fail(ctx, err); err != nil {
				return err
			}
		}
	}
	return nil
}

// fail records an error. One of no known kind is soft, and a soft one that comes twice is hard.
func (d *driver) fail(ctx context.Context, err error) error {
	t, typed := errors.AsType[*trouble](err)
	if !typed {
		t = &trouble{kind: loop.Soft, what: err.Error()}
	}
	switch t.kind {
	case loop.Soft:
		if d.retries++; d.retries > 1 {
			t.kind, t.what = loop.Hard, "It failed again on its one retry. "+t.what
		}
	case loop.OutOfContext:
		if d.replacements++; d.replacements > mostReplacements {
			t.kind, t.what = loop.Hard, fmt.Sprintf("%d workers in turn ran out of context. The issue may be too large for one row.", d.replacements)
		}
	case loop.Hard, loop.Interrupted:
	}
	if t.kind == loop.Hard {
		d.halt("Row " + d.ID + ": " + t.what)
	}
	failure := loop.Made(loop.Fail, string(t.kind), t.what)
	failure.Content = t.report
	return d.append(ctx, d.seat, failure)
}

// step makes the row's next move, which ends in a receipt or an error.
func (d *driver) step(ctx context.Context) error {
	if err := d.Ledger.Check(ctx, d.key); err != nil {
		return err
	}
	v, err := d.view(ctx, d.seat.plan)
	if err != nil {
		return err
	}
	p, err := d.locate(ctx, v, d.seat)
	if err != nil {
		return err
	}
	step, evidence := p.history.Gate(p.now)
	if p.history.WorkerDue() && !p.hasEnded() {
		step = p.history.Planning(p.forecast.Needs(p.contract))
	}
	switch {
	case p.hasEnded():
		return errStop
	case p.obstacle.Exists():
		return d.pause(ctx, p, p.obstacle)
	case step == "":
		if !p.history.After(loop.Lock).Last(loop.Envision).Exists() {
			if vision, err := d.Envision(ctx, p.Subject, p.request); err != nil {
				return err
			} else if vision.Exists() {
				return d.append(ctx, d.seat, vision)
			}
		}
		return d.progress(d.work(ctx, p, working))
	case step == loop.ToPlan:
		return d.progress(d.work(ctx, p, planning))
	case step == loop.ToReview:
		return d.review(ctx, p)
	case step == loop.ToFix:
		return d.append(ctx, d.seat, p.history.Fix(evidence, p.Project.Settings().FixRounds))
	case step == loop.Pass && d.Push && p.history.After(loop.Rollback).Last(loop.Push).Head != p.now.Head:
		return d.push(ctx, p)
	case step == loop.Pass:
		return errStop
	}
	return d.pause(ctx, p, loop.Made(loop.Pause, string(step), cmp.Or(step.Question(), p.history.Status(p.now).Detail)))
}

func (d *driver) progress(err error) error {
	if err == nil {
		d.retries, d.replacements = 0, 0
	}
	return err
}

// pause records what the row waits for, unless its last receipt says the same.
func (d *driver) pause(ctx context.Context, p *position, pause loop.Receipt) error {
	if last := p.history[len(p.history)-1]; last.Verb != loop.Pause || last.Words != pause.Words {
		if err := d.append(ctx, d.seat, pause); err != nil {
			return err
		}
	}
	return errStop
}

// review sets aside the evidence that no longer stands, or else gathers it.
func (d *driver) review(ctx context.Context, p *position) error {
	if stale := p.stale(); stale.Exists() {
		return d.append(ctx, d.seat, stale)
	}
	if err := d.seatSiblings(ctx, d.seat, &p.request); err != nil {
		return err
	}
	select {
	case d.reviews <- struct{}{}:
		defer func() { <-d.reviews }()
	case <-ctx.Done():
		return ctx.Err()
	}
	record, err := d.Review(ctx, p.Subject, p.request, p.now.Inputs)
	if err != nil {
		return err
	}
	history, err := d.Ledger.History(ctx, d.key, d.ID)
	if last := history.Last(loop.Review); last.ID == record.ID {
		d.tell(last)
	}
	if record.Outcome == review.Inconclusive || record.Head == "" {
		return errors.Join(err, fmt.Errorf("the review was inconclusive: %s", strings.Join(record.Problems, " ")))
	}
	return d.progress(err)
}

// stale returns the receipt that sets aside the wave's last review, if that is due.
func (p *position) stale() loop.Receipt {
	last, why := p.offBase, "its anchor is no longer on "+p.base
	if !last.Exists() {
		for _, r := range p.history.After(loop.Start, loop.Rollback, loop.SetAside) {
			if r.Verb == loop.Review && !r.Review.ByHand && r.Review.Outcome != review.Inconclusive {
				last, why = r, "the policy, the issue or a maintainer's word has changed"
			}
		}
		if last.Head != p.now.Head {
			why = "the branch has moved to " + p.now.Head.Short()
		}
	}
	if !last.Exists() {
		return last
	}
	return loop.Made(loop.SetAside, last.ID, fmt.Sprintf("Review %d has gone stale: %s.", last.Review.Iteration, why))
}

func (d *driver) push(ctx context.Context, p *position) error {
	if err := d.Repo.Push(ctx, d.Remote, d.Branch, p.now.Head, p.history.Last(loop.Push).Head); err != nil {
		return err
	}
	pushed := loop.Made(loop.Push, d.Remote, "")
	pushed.Head = p.now.Head
	return d.progress(d.append(ctx, d.seat, pushed))
}
