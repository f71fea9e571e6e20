package local

import (
	"cmp"
	"context"
	"time"

	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/review"
)

// Show returns a row, and the task for its next worker.
func (c *Clone) Show(ctx context.Context, name string) (loop.Row, loop.Task, error) {
	loaded, err := c.loadRow(ctx, name)
	if err != nil {
		return loop.Row{}, loop.Task{}, err
	}
	task, err := c.taskOf(ctx, loaded)
	return loaded.Row, task, err
}

func (c *Clone) taskOf(ctx context.Context, loaded loadedRow) (loop.Task, error) {
	if loaded.planState != nil {
		return c.task(ctx, loaded.planState, working)
	}
	return c.Ledger.Task(ctx, c.key, loaded.History, loaded.Record)
}

// Listed is a row as the pages show it.
type Listed struct {
	loop.Row
	Head   gitops.OID  // its branch's tip; empty if there is none
	Source loop.Source // where its next review would find the branch, unless it is a plan's
	Task   func(context.Context) (loop.Task, error)
}

// List returns the rows of the entries, each as Show does. It leaves out a row of no plan whose branch
// is gone, unless that has a receipt since the given time.
func (c *Clone) List(ctx context.Context, entries []loop.Entry, since time.Time) (rows []Listed, err error) {
	l, err := c.newLoader(ctx)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if entry.At.Before(since) && entry.Plan == "" && !l.mayHave(ctx, entry.Branch) {
			continue
		}
		loaded, err := l.load(ctx, entry.ID)
		if err != nil {
			return nil, err
		}
		task := func(ctx context.Context) (loop.Task, error) { return c.taskOf(ctx, loaded) }
		rows = append(rows, Listed{loaded.Row, loaded.head, loaded.source, task})
	}
	return rows, nil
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
	return c.DecideOn(ctx, name, "", ruling)
}

// DecideOn is Decide for a row as a page showed it. Seen is from loop.History.Seen, or empty for the row as it is.
func (c *Clone) DecideOn(ctx context.Context, name, seen string, ruling loop.Ruling) (*Decided, error) {
	return c.record(ctx, name, func(loaded loadedRow, made *Decided) (err error) {
		if err := loaded.History.CheckSeen(seen, loaded.head, loaded.Record); err != nil && seen != "" {
			return err
		}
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
