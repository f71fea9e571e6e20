package local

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

// stepError is the failure of one step. Its kind decides whether the step is tried again.
type stepError struct {
	kind   loop.FailureKind
	what   string
	report string // what the worker wrote before it failed
}

func (stepErr *stepError) Error() string { return stepErr.what }

// maxReplacements bounds the workers that may run out of context one after another.
const maxReplacements = 5

// driver advances one row until it has ended or must wait for a person.
type driver struct {
	*run
	plannedRow
	// Both counts restart when the row makes progress.
	retries, replacements int
}

// errStop ends a driver whose row has ended, or waits for a person.
var errStop = errors.New("nothing more to do")

// drive runs the row's steps. It computes each from the ledger, so a killed run loses no state.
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

// fail records a step's error, and halts the wave if it is a hard one. An unclassified error is
// soft, and a second soft error in a row is hard.
func (d *driver) fail(ctx context.Context, err error) error {
	stepErr, typed := errors.AsType[*stepError](err)
	if !typed {
		stepErr = &stepError{kind: loop.Soft, what: err.Error()}
	}
	switch stepErr.kind {
	case loop.Soft:
		d.retries++
		if d.retries > 1 {
			stepErr.kind = loop.Hard
			stepErr.what = "It failed again on its one retry. " + stepErr.what
		}
	case loop.OutOfContext:
		d.replacements++
		if d.replacements > maxReplacements {
			stepErr.kind = loop.Hard
			stepErr.what = fmt.Sprintf("%d workers in turn ran out of context. The issue may be too large for one row.",
				d.replacements)
		}
	case loop.Hard, loop.Interrupted:
	}
	if stepErr.kind == loop.Hard {
		d.halt("Row " + d.ID + ": " + stepErr.what)
	}
	failure := loop.NewReceipt(loop.Fail, string(stepErr.kind), stepErr.what)
	failure.Content = stepErr.report
	return d.append(ctx, d.plannedRow, failure)
}

// step performs the row's next step, which ends in a receipt or an error.
func (d *driver) step(ctx context.Context) error {
	if err := d.Ledger.Check(ctx, d.key); err != nil {
		return err
	}
	v, err := d.view(ctx, d.plannedRow.plan)
	if err != nil {
		return err
	}
	state, err := d.readRowState(ctx, v, d.plannedRow)
	if err != nil {
		return err
	}
	step, evidence := state.history.Gate(state.now)
	if state.history.WorkerDue() && !state.hasEnded() {
		step = state.history.Planning(state.forecast.Needs(state.contract))
	}
	switch {
	case state.hasEnded():
		return errStop
	case state.obstacle.Exists():
		return d.pause(ctx, state, state.obstacle)
	case step == "":
		if !state.history.After(loop.Lock).Last(loop.Envision).Exists() {
			if vision, err := d.Envision(ctx, state.Subject, state.request); err != nil {
				return err
			} else if vision.Exists() {
				return d.append(ctx, d.plannedRow, vision)
			}
		}
		return d.resetRetries(d.work(ctx, state, working))
	case step == loop.ToPlan:
		return d.resetRetries(d.work(ctx, state, planning))
	case step == loop.ToReview:
		return d.review(ctx, state)
	case step == loop.ToFix:
		return d.append(ctx, d.plannedRow, state.history.Fix(evidence, state.Project.Settings().FixRounds))
	case step == loop.Pass && d.Push && state.history.After(loop.Rollback).Last(loop.Push).Head != state.now.Head:
		return d.push(ctx, state)
	case step == loop.Pass:
		return errStop
	}
	return d.pause(ctx, state,
		loop.NewReceipt(loop.Pause, string(step), cmp.Or(step.Question(), state.history.Status(state.now).Detail)))
}

// resetRetries restarts the counts of failures if err is nil. It returns err.
func (d *driver) resetRetries(err error) error {
	if err == nil {
		d.retries, d.replacements = 0, 0
	}
	return err
}

// pause records what the row waits for, unless its last receipt says the same.
func (d *driver) pause(ctx context.Context, state *rowState, pause loop.Receipt) error {
	if last := state.history[len(state.history)-1]; last.Verb != loop.Pause || last.Words != pause.Words {
		if err := d.append(ctx, d.plannedRow, pause); err != nil {
			return err
		}
	}
	return errStop
}

// review reviews the row. If its last review is out of date, it only records that, and the next
// step does the review.
func (d *driver) review(ctx context.Context, state *rowState) error {
	if stale := state.stale(); stale.Exists() {
		return d.append(ctx, d.plannedRow, stale)
	}
	if err := d.addWaveSiblings(ctx, d.plannedRow, &state.request); err != nil {
		return err
	}
	select {
	case d.reviews <- struct{}{}:
		defer func() { <-d.reviews }()
	case <-ctx.Done():
		return ctx.Err()
	}
	record, err := d.Review(ctx, state.Subject, state.request, state.now.Inputs)
	if err != nil {
		return err
	}
	history, err := d.Ledger.History(ctx, d.key, d.ID)
	if last := history.Last(loop.Review); last.ID == record.ID {
		d.report(last)
	}
	if record.Outcome == review.Inconclusive || record.Head == "" {
		return errors.Join(err, fmt.Errorf("the review was inconclusive: %s", strings.Join(record.Problems, " ")))
	}
	return d.resetRetries(err)
}

// stale returns a SetAside receipt for the row's last review, which says why that is out of date.
// It returns the zero receipt if there is no such review.
func (state *rowState) stale() loop.Receipt {
	last, why := state.offBase, "its anchor is no longer on "+state.base
	if !last.Exists() {
		for _, r := range state.history.After(loop.Start, loop.Rollback, loop.SetAside) {
			if r.Verb == loop.Review && !r.Review.ByHand && r.Review.Outcome != review.Inconclusive {
				last, why = r, "the policy, the issue, its reading or a maintainer's word has changed"
			}
		}
		if last.Head != state.now.Head {
			why = "the branch has moved to " + state.now.Head.Short()
		}
	}
	if !last.Exists() {
		return last
	}
	return loop.NewReceipt(loop.SetAside, last.ID,
		fmt.Sprintf("Review %d has gone stale: %s.", last.Review.Iteration, why))
}

func (d *driver) push(ctx context.Context, state *rowState) error {
	if err := d.Repo.Push(ctx, d.Remote, d.Branch, state.now.Head, state.history.Last(loop.Push).Head); err != nil {
		return err
	}
	pushed := loop.NewReceipt(loop.Push, d.Remote, "")
	pushed.Head = state.now.Head
	return d.resetRetries(d.append(ctx, d.plannedRow, pushed))
}
