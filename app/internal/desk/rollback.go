package desk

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

// Rollback returns rows' branches to their checkpoints, if agree says yes, and keeps their commits
// under refs. With no ids it takes the rows that were started and aren't validated or, if the wave has
// no unfinished row, those that are. A row that has landed is never touched.
func (d *Desk) Rollback(ctx context.Context, name string, ids []string, agree func([]Undo) error) ([]Undo, error) {
	if err := d.notWorker(); err != nil {
		return nil, err
	}
	plan, waves, err := d.find(ctx, name)
	if err != nil {
		return nil, err
	}
	lease, err := d.hold(ctx, plan.Name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = lease.Close() }()
	if err := d.Ledger.Check(ctx, d.key); err != nil {
		return nil, err
	}
	rows, err := d.positions(ctx, plan, waves...)
	if err != nil {
		return nil, err
	}
	by, err := d.maintainer(ctx, rows[0].Subject)
	if err != nil {
		return nil, err
	}
	if rows, err = toRollBack(rows, ids); err != nil {
		return nil, err
	}
	undos := []Undo{}
	for _, p := range rows {
		current := p.history.After(loop.Rollback)
		undos = append(undos, Undo{
			Row: p.ID, Branch: p.Branch, State: p.history.Status(p.now).State,
			From: p.now.Head, To: current.Last(loop.Checkpoint).Head, Pushed: current.Last(loop.Push).Exists(),
		})
	}
	if len(undos) > 0 {
		err = agree(undos)
	}
	for i := 0; i < len(undos) && err == nil; i++ {
		err = d.undo(ctx, rows[i].seat, &undos[i], by)
	}
	return undos, err
}

func toRollBack(all []*position, ids []string) ([]*position, error) {
	isLanded := func(p *position) bool { return p.history.Last(loop.Land).Exists() }
	isValidated := func(p *position) bool { return p.history.Status(p.now).State == loop.Validated }
	for _, id := range ids {
		if at := slices.IndexFunc(all, func(p *position) bool { return p.ID == id }); at < 0 {
			return nil, refuse(`"wavegate wave status" lists them`, "the plan has no row %q", id)
		} else if isLanded(all[at]) {
			return nil, refuse("revert its commit on the base", "row %s has landed", id)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(p *position) bool {
		switch {
		case p.moved || isLanded(p) || !p.history.After(loop.Rollback).Last(loop.Start).Exists():
			return true
		case len(ids) > 0:
			return !slices.Contains(ids, p.ID)
		}
		return isValidated(p) && slices.ContainsFunc(all, func(other *position) bool {
			return other.wave.Name == p.wave.Name && !isValidated(other) && !isLanded(other)
		})
	}), nil
}

// undo keeps the commits before it moves the branch, so a kill in between loses nothing.
func (d *Desk) undo(ctx context.Context, s seat, u *Undo, by string) error {
	record := func(ctx context.Context, s seat, r loop.Receipt) error {
		r.Wave = s.wave.Name
		return d.Ledger.Append(ctx, d.key, s.ID, r)
	}
	lease, err := d.claim(ctx, s, record)
	if err != nil {
		return err
	}
	defer func() { _ = lease.Close() }()
	if at, err := d.Repo.CheckedOutAt(ctx, u.Branch); err != nil {
		return err
	} else if at != "" {
		return refuse("switch to another branch there", "%s is checked out in %s", u.Branch, at)
	}
	if u.From != "" && u.From != u.To {
		if u.Kept, err = d.Repo.Keep(ctx, "abandoned/"+s.ID, u.From); err != nil {
			return err
		}
	}
	if err := d.Repo.MoveBranch(ctx, u.Branch, u.From, u.To); err != nil {
		return err
	}
	done := loop.Made(loop.Rollback, u.Kept, "")
	done.By, done.Head = by, u.From
	return record(ctx, s, done)
}
