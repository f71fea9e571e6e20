package local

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
func (c *Clone) Status(ctx context.Context, name string) (loop.Board, error) {
	if err := c.Ledger.Check(ctx, c.key); err != nil {
		return loop.Board{}, err
	}
	plan, waves, err := c.findPlan(ctx, name)
	if err != nil {
		return loop.Board{}, err
	}
	_ = c.fetchUpstream(ctx)
	return c.board(ctx, name, plan, waves...)
}

func (c *Clone) board(
	ctx context.Context, name string, plan *loop.LockedPlan, waves ...review.PlanWave,
) (loop.Board, error) {
	board := loop.Board{Name: name}
	rows, err := c.rowStates(ctx, plan, waves...)
	for _, state := range rows {
		row, err := c.boardRow(ctx, state)
		if err != nil {
			return board, err
		}
		board.Rows = append(board.Rows, row)
	}
	return board, err
}

func (c *Clone) boardRow(ctx context.Context, state *rowState) (loop.Row, error) {
	row, err := c.Ledger.Row(ctx, state.history, state.now)
	row.ID = state.ID
	row.Wave = state.wave.Name
	row.Branch = state.Branch
	return row, err
}

// Close builds a wave's final report, and records the closing if nothing keeps the wave open.
func (c *Clone) Close(ctx context.Context, name string) (*loop.Closing, error) {
	if err := c.refuseWorker(); err != nil {
		return nil, err
	}
	if err := c.verify(ctx); err != nil {
		return nil, err
	}
	board, err := c.Status(ctx, name)
	if err != nil {
		return nil, err
	}
	dropped, err := c.addDropped(ctx, &board)
	if err != nil {
		return nil, err
	}
	cleanUp, err := c.cleanUp(ctx, board)
	if err != nil {
		return nil, err
	}
	learnt, err := c.Ledger.All(ctx, c.key, loop.Lesson, loop.Proposal)
	closing := loop.NewClosing(board, learnt, append(cleanUp, dropped...))
	if err != nil || !closing.Closed {
		return closing, err
	}
	return closing, c.Ledger.Append(ctx, c.key, "", closing.Receipt())
}

// cleanUp sweeps the worktrees, and lists what is left for a person to remove.
func (c *Clone) cleanUp(ctx context.Context, board loop.Board) (left []string, err error) {
	swept, err := probe.Sweep(ctx, c.Repo, probe.SweepOptions{
		Home: c.Home, Expiry: probe.DefaultExpiry, SpareKept: true,
	})
	if err != nil {
		return nil, err
	}
	for _, w := range swept {
		if w.Fate != probe.FateRemoved &&
			(w.Fate != probe.FateForeign || strings.Contains(w.Path, loop.Digest(c.key)[:12])) {
			left = append(left, fmt.Sprintf("The worktree %s is left: %s.", w.Path, w.Reason))
		}
	}
	local, err := c.Repo.Local(ctx)
	if err != nil {
		return nil, err
	}
	for _, row := range board.Rows {
		if row.State == loop.Landed && row.History.PassedAtLanding() && local.Tip(row.Branch) != "" {
			left = append(left, fmt.Sprintf("The branch %s has landed, and can be deleted.", row.Branch))
		}
		for _, r := range row.History.Only(loop.Keep, loop.Rollback) {
			if held, err := c.Repo.Resolve(ctx, r.Subject); err == nil && held != "" {
				left = append(left,
					fmt.Sprintf("The ref %s keeps work of row %s that isn't on its branch.", r.Subject, row.ID))
			}
		}
	}
	return left, nil
}

// addDropped returns a line for each row that was in an earlier version of the plan and has been
// removed. If such a row landed or was handed back, it also adds it to the board, so that removing
// a row hides nothing.
func (c *Clone) addDropped(ctx context.Context, board *loop.Board) (lines []string, err error) {
	plan, _, err := c.findPlan(ctx, board.Name)
	if err != nil {
		return nil, err
	}
	locks, err := c.Ledger.All(ctx, c.key, loop.LockPlan)
	seen := plannedRows(plan, plan.Waves...)
	for _, lock := range slices.Backward(locks) {
		for _, s := range plannedRows(lock.Plan, lock.Plan.Waves...) {
			if lock.Plan.Name != plan.Name || (board.Name != plan.Name && board.Name != s.wave.Name) ||
				slices.ContainsFunc(seen, func(other plannedRow) bool { return other.ID == s.ID }) {
				continue
			}
			seen = append(seen, s)
			lines = append(lines, fmt.Sprintf("Row %s, on %s, was taken out of the plan.", s.ID, s.Branch))
			v, err := c.view(ctx, s.plan)
			if err != nil {
				return nil, err
			}
			loaded, err := c.loadPlannedRow(ctx, v, s)
			if err != nil {
				return nil, err
			} else if loaded.planState.hasEnded() {
				board.Rows = append(board.Rows, loaded.Row)
			}
		}
	}
	return lines, err
}
