package desk

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"wavegate/app/internal/loop"
	"wavegate/probe"
	"wavegate/review"
)

// Status returns the board of a plan, or of one of its waves.
func (d *Desk) Status(ctx context.Context, name string) (loop.Board, error) {
	if err := d.Ledger.Check(ctx, d.key); err != nil {
		return loop.Board{}, err
	}
	plan, waves, err := d.find(ctx, name)
	if err != nil {
		return loop.Board{}, err
	}
	_ = d.sync(ctx)
	return d.board(ctx, name, plan, waves...)
}

func (d *Desk) board(ctx context.Context, name string, plan *loop.LockedPlan, waves ...review.PlanWave) (loop.Board, error) {
	board := loop.Board{Name: name}
	rows, err := d.positions(ctx, plan, waves...)
	for _, p := range rows {
		row, err := d.rowAt(ctx, p)
		if err != nil {
			return board, err
		}
		board.Rows = append(board.Rows, row)
	}
	return board, err
}

func (d *Desk) rowAt(ctx context.Context, p *position) (loop.Row, error) {
	row, err := d.Ledger.Row(ctx, p.history, p.now)
	row.ID, row.Wave, row.Branch = p.ID, p.wave.Name, p.Branch
	return row, err
}

// Close accounts for every row, and records the closing unless something keeps the wave open.
func (d *Desk) Close(ctx context.Context, name string) (*loop.Closing, error) {
	if err := d.notWorker(); err != nil {
		return nil, err
	}
	if err := d.verify(ctx); err != nil {
		return nil, err
	}
	board, err := d.Status(ctx, name)
	if err != nil {
		return nil, err
	}
	dropped, err := d.addDropped(ctx, &board)
	if err != nil {
		return nil, err
	}
	cleanUp, err := d.cleanUp(ctx, board)
	if err != nil {
		return nil, err
	}
	learnt, err := d.Ledger.All(ctx, d.key, loop.Lesson, loop.Proposal)
	closing := loop.Account(board, learnt, append(cleanUp, dropped...))
	if err != nil || !closing.Closed {
		return closing, err
	}
	return closing, d.Ledger.Append(ctx, d.key, "", closing.Receipt())
}

// cleanUp sweeps, and lists what is left for a person to remove.
func (d *Desk) cleanUp(ctx context.Context, board loop.Board) (left []string, err error) {
	swept, err := probe.Sweep(ctx, d.Repo, probe.SweepOptions{Home: d.Home, Expiry: probe.DefaultExpiry, SpareKept: true})
	if err != nil {
		return nil, err
	}
	for _, w := range swept {
		if w.Fate != probe.FateRemoved && (w.Fate != probe.FateForeign || strings.Contains(w.Path, loop.Digest(d.key)[:12])) {
			left = append(left, fmt.Sprintf("The worktree %s is left: %s.", w.Path, w.Reason))
		}
	}
	local, err := d.Repo.Local(ctx)
	if err != nil {
		return nil, err
	}
	for _, row := range board.Rows {
		if row.State == loop.Landed && row.History.PassedAtLanding() && local.Tip(row.Branch) != "" {
			left = append(left, fmt.Sprintf("The branch %s has landed, and can be deleted.", row.Branch))
		}
		for _, r := range row.History.Only(loop.Keep, loop.Rollback) {
			if held, err := d.Repo.Resolve(ctx, r.Subject); err == nil && held != "" {
				left = append(left, fmt.Sprintf("The ref %s keeps work of row %s that isn't on its branch.", r.Subject, row.ID))
			}
		}
	}
	return left, nil
}

// addDropped accounts for the rows that only an earlier lock of the plan had. One that landed or was handed
// back goes on the board, so that dropping it hides nothing.
func (d *Desk) addDropped(ctx context.Context, board *loop.Board) (lines []string, err error) {
	plan, _, err := d.find(ctx, board.Name)
	if err != nil {
		return nil, err
	}
	locks, err := d.Ledger.All(ctx, d.key, loop.LockPlan)
	seen := seatsOf(plan, plan.Waves...)
	for _, lock := range slices.Backward(locks) {
		for _, s := range seatsOf(lock.Plan, lock.Plan.Waves...) {
			if lock.Plan.Name != plan.Name || (board.Name != plan.Name && board.Name != s.wave.Name) || slices.ContainsFunc(seen, func(other seat) bool { return other.ID == s.ID }) {
				continue
			}
			seen, lines = append(seen, s), append(lines, fmt.Sprintf("Row %s, on %s, was taken out of the plan.", s.ID, s.Branch))
			k, err := d.recallSeat(ctx, s)
			if err != nil {
				return nil, err
			} else if k.position.hasEnded() {
				board.Rows = append(board.Rows, k.Row)
			}
		}
	}
	return lines, err
}
