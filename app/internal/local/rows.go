package local

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/internal/prose"
	"wavegate/review"
)

// ManualInputs returns the digest of inputs under which a manual review is stored. It covers the
// row's rulings and its locked contract.
func ManualInputs(history loop.History) string {
	return history.Inputs(func(rulings string) string { return loop.Digest([]string{rulings, history.Last(loop.Lock).ID}) })
}

// loadedRow is a row as read from the ledger, with its repository and branch.
type loadedRow struct {
	loop.Row
	subject   loop.Subject
	base      string
	head      gitops.OID // its branch's tip, if it has one
	planState *rowState  // nil unless the row is in a plan
}

// loadRow finds a row by its id or its branch.
func (c *Clone) loadRow(ctx context.Context, name string) (loaded loadedRow, err error) {
	chain, err := c.Ledger.Chain(ctx, c.key)
	if err := cmp.Or(err, chain.Err()); err != nil {
		return loaded, err
	}
	_ = c.fetchUpstream(ctx)
	name = strings.TrimPrefix(name, "#")
	s, err := c.findPlannedRow(ctx, func(s plannedRow) bool { return s.ID == name || s.Branch == name })
	if err != nil {
		return loaded, err
	} else if s != nil {
		return c.loadPlannedRow(ctx, *s)
	}
	var ids []string
	for _, r := range chain.Receipts {
		if r.Row != "" && (r.Row == name || (loaded.ID != name && r.Review != nil && r.Review.Branch == name)) {
			loaded.ID = r.Row
		} else if r.Row != "" && !slices.Contains(ids, r.Row) {
			ids = append(ids, r.Row)
		}
	}
	if loaded.ID == "" {
		return loaded, inputError("review it first, or lock its plan; the rows so far: "+
			cmp.Or(prose.Listed(ids, 5), "none"), "this clone's ledger has no row %q", name)
	}
	history, err := c.Ledger.History(ctx, c.key, loaded.ID)
	if err != nil {
		return loaded, err
	}
	loaded.subject, err = c.Open(ctx, nil)
	if err != nil {
		return loaded, err
	}
	last, id := history.LastReview(), loaded.ID
	reviewed := cmp.Or(last.Review, &loop.Reviewed{})
	// The review may have been of the local or the remote branch. So the row has moved only if
	// neither is at the reviewed commit.
	tips := []gitops.OID{
		cmp.Or(c.upstream, loaded.subject.Origin).Tip(reviewed.Branch), loaded.subject.Origin.Tip(reviewed.Branch),
	}
	loaded.head = cmp.Or(append(tips, last.Head)...)
	if slices.Contains(tips, last.Head) {
		loaded.head = last.Head
	}
	loaded.Row, err = c.Ledger.Row(ctx, history, loop.Now{Head: loaded.head, Inputs: ManualInputs(history)})
	loaded.ID = id
	loaded.Wave = last.Wave
	loaded.Branch = reviewed.Branch
	loaded.base = reviewed.Base
	return loaded, err
}

func (c *Clone) loadPlannedRow(ctx context.Context, s plannedRow) (loaded loadedRow, err error) {
	v, err := c.view(ctx, s.plan)
	if err != nil {
		return loaded, err
	}
	loaded.planState, err = c.readRowState(ctx, v, s)
	if err != nil {
		return loaded, err
	}
	loaded.subject = v.Subject
	loaded.base = loaded.planState.base
	loaded.head = loaded.planState.now.Head
	loaded.Row, err = c.boardRow(ctx, loaded.planState)
	return loaded, err
}

// Show returns a row, and the task for its next worker.
func (c *Clone) Show(ctx context.Context, name string) (loop.Row, loop.Task, error) {
	loaded, err := c.loadRow(ctx, name)
	if err != nil {
		return loop.Row{}, loop.Task{}, err
	} else if loaded.planState != nil {
		task, err := c.task(ctx, loaded.planState, working)
		return loaded.Row, task, err
	}
	task, err := c.Ledger.Task(ctx, c.key, loaded.History, loaded.Record)
	return loaded.Row, task, err
}

// Decided is a maintainer's receipt, and the row after it.
type Decided struct {
	Receipt loop.Receipt `json:"receipt"`
	Row     loop.Row     `json:"row"`
	Notes   []string     `json:"notes,omitempty"`
}

// record appends the receipt that decide makes, if the user is a maintainer.
func (c *Clone) record(ctx context.Context, name string, decide func(loadedRow, *Decided) error) (*Decided, error) {
	if err := c.refuseWorker(); err != nil {
		return nil, err
	}
	loaded, err := c.loadRow(ctx, name)
	if err != nil {
		return nil, err
	}
	by, err := c.maintainer(ctx, loaded.subject)
	if err != nil {
		return nil, err
	}
	made := &Decided{}
	if err := decide(loaded, made); err != nil {
		return nil, err
	}
	made.Receipt.By, made.Receipt.Wave = by, loaded.Wave
	if err := cmp.Or(c.Ledger.Append(ctx, c.key, loaded.ID, made.Receipt), c.Ledger.Learn(ctx, c.key)); err != nil {
		return nil, err
	}
	loaded, err = c.loadRow(ctx, loaded.ID)
	made.Row, made.Receipt = loaded.Row, loaded.History.Last(made.Receipt.Verb)
	return made, err
}

// Decide records a maintainer's ruling on the review that Show returns.
func (c *Clone) Decide(ctx context.Context, name string, ruling loop.Ruling) (*Decided, error) {
	return c.record(ctx, name, func(loaded loadedRow, made *Decided) (err error) {
		if loaded.Record != nil && loaded.History.NeedsRecord(ruling) && loaded.State != loop.Landed &&
			loaded.head != "" && loaded.head != loaded.Record.Head {
			return inputError("decide once it has been", "the branch is at %s, which hasn't been reviewed yet",
				loaded.head.Short())
		}
		made.Receipt, err = loaded.History.Decide(ruling, loaded.Record)
		return err
	})
}

// Relock locks a row to its issue's current text or, if other is given, to that issue. It also
// reopens a row that was handed back.
func (c *Clone) Relock(ctx context.Context, name string, other *review.Issue, words string) (*Decided, error) {
	return c.record(ctx, name, func(loaded loadedRow, made *Decided) (err error) {
		var issue loop.Issue
		switch last := loaded.History.Last(loop.Lock, loop.Edit).Issue; {
		case other != nil && loaded.planState != nil:
			return inputError("edit the row's issue, or name another in the plan and lock that again",
				"row %s has its issue from the plan %s", loaded.ID, loaded.planState.plan.Name)
		case other != nil:
			issue, err = TaskOf(*other)
		case loaded.planState != nil:
			issue, err = c.readIssue(ctx, loaded.subject.Project, sourceOf(loaded.planState.plan, loaded.planState.PlanRow))
		case last == nil && loaded.History.HandedBack().Exists():
			made.Receipt = loop.NewReceipt(loop.Lock, "", words) // there is no issue, so only reopen the row
			return nil
		case last == nil:
			return inputError("name one with --issue", "row %s has no issue to lock", loaded.ID)
		case last.Source == "":
			issue = *last
		default:
			issue, err = c.readIssue(ctx, loaded.subject.Project, last.Source)
		}
		if err == nil {
			err = refuseEmpty(issue, loaded.History.Locked())
		}
		if err == nil {
			made.Receipt, err = loop.Relock(issue, words)
		}
		if locked := loaded.History.Locked(); err == nil && locked != nil {
			made.Notes = issue.Since(*locked)
		}
		return err
	})
}
