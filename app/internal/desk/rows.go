package desk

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

// ByHand identifies what a review by hand depends on beside its flags and its head: the row's past.
func ByHand(history loop.History) string {
	return loop.Digest([]string{history.Rulings(), history.Last(loop.Lock).ID})
}

// known is a row that the ledger has heard of.
type known struct {
	loop.Row
	subject  loop.Subject
	base     string
	head     gitops.OID // its branch's tip, if it has one
	position *position  // nil unless it is a plan's
}

// recall finds a row by its id or its branch.
func (d *Desk) recall(ctx context.Context, name string) (k known, err error) {
	chain, err := d.Ledger.Chain(ctx, d.key)
	if err := cmp.Or(err, chain.Err()); err != nil {
		return k, err
	}
	_ = d.sync(ctx)
	name = strings.TrimPrefix(name, "#")
	s, err := d.seatOf(ctx, func(s seat) bool { return s.ID == name || s.Branch == name })
	if err != nil {
		return k, err
	} else if s != nil {
		return d.recallSeat(ctx, *s)
	}
	var ids []string
	for _, r := range chain.Receipts {
		if r.Row != "" && (r.Row == name || (k.ID != name && r.Review != nil && r.Review.Branch == name)) {
			k.ID = r.Row
		} else if r.Row != "" && !slices.Contains(ids, r.Row) {
			ids = append(ids, r.Row)
		}
	}
	if k.ID == "" {
		return k, refuse("review it first, or lock its plan; the rows so far: "+cmp.Or(prose.Listed(ids, 5), "none"), "this clone's ledger has no row %q", name)
	}
	history, err := d.Ledger.History(ctx, d.key, k.ID)
	if err != nil {
		return k, err
	}
	if k.subject, err = d.Open(ctx, nil); err != nil {
		return k, err
	}
	last, id := history.LastReview(), k.ID
	reviewed := cmp.Or(last.Review, &loop.Reviewed{})
	// It may have been reviewed here or on the remote, so it has moved only if it is at that commit on neither.
	tips := []gitops.OID{cmp.Or(d.upstream, k.subject.Origin).Tip(reviewed.Branch), k.subject.Origin.Tip(reviewed.Branch)}
	if k.head = cmp.Or(append(tips, last.Head)...); slices.Contains(tips, last.Head) {
		k.head = last.Head
	}
	k.Row, err = d.Ledger.Row(ctx, history, loop.Now{Head: k.head, Inputs: ByHand(history)})
	k.ID, k.Wave, k.Branch, k.base = id, last.Wave, reviewed.Branch, reviewed.Base
	return k, err
}

func (d *Desk) recallSeat(ctx context.Context, s seat) (k known, err error) {
	v, err := d.view(ctx, s.plan)
	if err != nil {
		return k, err
	}
	if k.position, err = d.locate(ctx, v, s); err != nil {
		return k, err
	}
	k.subject, k.base, k.head = v.Subject, k.position.base, k.position.now.Head
	k.Row, err = d.rowAt(ctx, k.position)
	return k, err
}

// Show returns a row, and the task for its next worker.
func (d *Desk) Show(ctx context.Context, name string) (loop.Row, loop.Task, error) {
	k, err := d.recall(ctx, name)
	if err != nil {
		return loop.Row{}, loop.Task{}, err
	} else if k.position != nil {
		task, err := d.task(ctx, k.position, working)
		return k.Row, task, err
	}
	task, err := d.Ledger.Task(ctx, d.key, k.History, k.Record)
	return k.Row, task, err
}

// Decided is a maintainer's receipt, and the row after it.
type Decided struct {
	Receipt loop.Receipt `json:"receipt"`
	Row     loop.Row     `json:"row"`
	Notes   []string     `json:"notes,omitempty"`
}

// record appends the receipt that decide makes, if the user is a maintainer.
func (d *Desk) record(ctx context.Context, name string, decide func(known, *Decided) error) (*Decided, error) {
	if err := d.notWorker(); err != nil {
		return nil, err
	}
	k, err := d.recall(ctx, name)
	if err != nil {
		return nil, err
	}
	by, err := d.maintainer(ctx, k.subject)
	if err != nil {
		return nil, err
	}
	made := &Decided{}
	if err := decide(k, made); err != nil {
		return nil, err
	}
	made.Receipt.By, made.Receipt.Wave = by, k.Wave
	if err := cmp.Or(d.Ledger.Append(ctx, d.key, k.ID, made.Receipt), d.Ledger.Learn(ctx, d.key)); err != nil {
		return nil, err
	}
	k, err = d.recall(ctx, k.ID)
	made.Row, made.Receipt = k.Row, k.History.Last(made.Receipt.Verb)
	return made, err
}

// Decide records a ruling on the review that Show shows.
func (d *Desk) Decide(ctx context.Context, name string, ruling loop.Ruling) (*Decided, error) {
	return d.record(ctx, name, func(k known, made *Decided) (err error) {
		if k.Record != nil && k.History.NeedsRecord(ruling) && k.State != loop.Landed && k.head != "" && k.head != k.Record.Head {
			return refuse("decide once it has been", "the branch is at %s, which hasn't been reviewed yet", k.head.Short())
		}
		made.Receipt, err = k.History.Decide(ruling, k.Record)
		return err
	})
}

// Relock locks a row to its issue as it is now, or to another, and takes the row up if it was handed back.
func (d *Desk) Relock(ctx context.Context, name string, other *review.Issue, words string) (*Decided, error) {
	return d.record(ctx, name, func(k known, made *Decided) (err error) {
		var issue loop.Issue
		switch last := k.History.Last(loop.Lock, loop.Edit).Issue; {
		case other != nil && k.position != nil:
			return refuse("edit the row's issue, or name another in the plan and lock that again", "row %s has its issue from the plan %s", k.ID, k.position.plan.Name)
		case other != nil:
			issue, err = TaskOf(*other)
		case k.position != nil:
			issue, err = d.readIssue(ctx, sourceOf(k.position.plan, k.position.PlanRow))
		case last == nil && k.History.HandedBack().Exists():
			made.Receipt = loop.Made(loop.Lock, "", words) // it has no issue to lock, and is only taken up
			return nil
		case last == nil:
			return refuse("name one with --issue", "row %s has no issue to lock", k.ID)
		case last.Source == "":
			issue = *last
		default:
			issue, err = d.readIssue(ctx, last.Source)
		}
		if err == nil {
			made.Receipt, err = loop.Relock(issue, words)
		}
		if locked := k.History.Locked(); err == nil && locked != nil {
			made.Notes = issue.Since(*locked)
		}
		return err
	})
}
