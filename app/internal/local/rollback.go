package local

import (
	"context"
	"slices"

	"wavegate/app/internal/loop"
	"wavegate/gitops"
)

// Undo is the rollback of one row.
type Undo struct {
	Row    string     `json:"row"`
	Branch string     `json:"branch"`
	State  loop.State `json:"state"`
	From   gitops.OID `json:"from"`
	To     gitops.OID `json:"to"`             // empty if the wave made the branch
	Kept   string     `json:"kept,omitempty"` // the ref that holds From, once it is done
	Pushed bool       `json:"pushed"`         // the remote's branch stays as it is
}

// Rollback returns rows' branches to their checkpoints, unless agree returns an error, and keeps
// their commits under refs. With no ids it takes the rows that were started and aren't validated.
// If the wave has no unfinished row, it takes the validated ones. A row that has landed is never
// touched.
func (c *Clone) Rollback(ctx context.Context, name string, ids []string, agree func([]Undo) error) ([]Undo, error) {
	if err := c.refuseWorker(); err != nil {
		return nil, err
	}
	plan, waves, err := c.findPlan(ctx, name)
	if err != nil {
		return nil, err
	}
	lock, err := c.lockPlanFile(ctx, plan.Name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = lock.Close() }()
	if err := c.Ledger.Check(ctx, c.key); err != nil {
		return nil, err
	}
	rows, err := c.rowStates(ctx, plan, waves...)
	if err != nil {
		return nil, err
	}
	by, err := c.maintainer(ctx, rows[0].Subject)
	if err != nil {
		return nil, err
	}
	rows, err = toRollBack(rows, ids)
	if err != nil {
		return nil, err
	}
	undos := []Undo{}
	for _, state := range rows {
		current := state.history.After(loop.Rollback)
		undos = append(undos, Undo{
			Row: state.ID, Branch: state.Branch, State: state.history.Status(state.now).State,
			From: state.now.Head, To: current.Last(loop.Checkpoint).Head, Pushed: current.Last(loop.Push).Exists(),
		})
	}
	if len(undos) > 0 {
		err = agree(undos)
	}
	for i := 0; i < len(undos) && err == nil; i++ {
		err = c.undo(ctx, rows[i].plannedRow, &undos[i], by)
	}
	return undos, err
}

// toRollBack selects the rows for Rollback.
func toRollBack(all []*rowState, ids []string) ([]*rowState, error) {
	isLanded := func(state *rowState) bool { return state.history.Last(loop.Land).Exists() }
	isValidated := func(state *rowState) bool { return state.history.Status(state.now).State == loop.Validated }
	for _, id := range ids {
		if at := slices.IndexFunc(all, func(state *rowState) bool { return state.ID == id }); at < 0 {
			return nil, inputError(`"wavegate wave status" lists them`, "the plan has no row %q", id)
		} else if isLanded(all[at]) {
			return nil, inputError("revert its commit on the base", "row %s has landed", id)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(state *rowState) bool {
		switch {
		case state.inNewerPlan || isLanded(state) || !state.history.After(loop.Rollback).Last(loop.Start).Exists():
			return true
		case len(ids) > 0:
			return !slices.Contains(ids, state.ID)
		}
		return isValidated(state) && slices.ContainsFunc(all, func(other *rowState) bool {
			return other.wave.Name == state.wave.Name && !isValidated(other) && !isLanded(other)
		})
	}), nil
}

// undo rolls back one row. It saves the commits under a ref before it moves the branch, so a kill
// in between loses nothing.
func (c *Clone) undo(ctx context.Context, s plannedRow, u *Undo, by string) error {
	record := func(ctx context.Context, s plannedRow, r loop.Receipt) error {
		r.Wave = s.wave.Name
		return c.Ledger.Append(ctx, c.key, s.ID, r)
	}
	lock, err := c.lockRow(ctx, s, record)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if at, err := c.Repo.CheckedOutAt(ctx, u.Branch); err != nil {
		return err
	} else if at != "" {
		return inputError("switch to another branch there", "%s is checked out in %s", u.Branch, at)
	}
	if u.From != "" && u.From != u.To {
		u.Kept, err = c.Repo.Keep(ctx, "abandoned/"+s.ID, u.From)
		if err != nil {
			return err
		}
	}
	if err := c.Repo.MoveBranch(ctx, u.Branch, u.From, u.To); err != nil {
		return err
	}
	done := loop.NewReceipt(loop.Rollback, u.Kept, "")
	done.By, done.Head = by, u.From
	return record(ctx, s, done)
}
