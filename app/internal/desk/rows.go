package desk

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"wavegate/app/internal/loop"
	"wavegate/gitops"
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
	position *position // nil unless it is a plan's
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
		return k, refuse("review it first, or lock its plan; the rows so far: "+cmp.Or(some(ids), "none"), "this clone's ledger has no row %q", name)
	}
	history, err := d.Ledger.History(ctx, d.key, k.ID)
	if err != nil {
		return k, err
	}
	last, id := history.LastReview(), k.ID
	if k.Row, err = d.Ledger.Row(ctx, history, loop.Now{Head: last.Head, Inputs: ByHand(history)}); err != nil {
		return k, err
	}
	if k.ID, k.Wave = id, last.Wave; last.Exists() {
		k.Branch, k.base = last.Review.Branch, last.Review.Base
	}
	k.subject, err = d.Open(ctx, nil)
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
	k.subject, k.base = v.Subject, k.position.base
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
		if p := k.position; p != nil && k.Record != nil && k.History.NeedsRecord(ruling) && !p.hasEnded() && p.now.Head != "" && p.now.Head != k.Record.Head {
			return refuse("decide once it has been", "the branch is at %s, which hasn't been reviewed yet", p.now.Head.Short())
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

// Land records that a row landed as a commit, which must be on its base here or on the remote.
func (d *Desk) Land(ctx context.Context, name, rev string) (*Decided, error) {
	return d.record(ctx, name, func(k known, made *Decided) error {
		base := cmp.Or(k.base, k.subject.Origin.DefaultBranch())
		tips := []gitops.OID{k.subject.Origin.Tip(base)}
		if d.upstream != nil {
			pin := &gitops.Pin{Branch: base, Name: "_landed"}
			d.upstream.Pin(ctx, pin)
			tips = append(tips, pin.Tip)
		}
		commit, err := d.Repo.Resolve(ctx, rev)
		if err != nil {
			return err
		} else if commit == "" || !d.isOnAny(ctx, commit, tips) {
			return refuse("merge the row first, and name the commit that it became", "%q is no commit on %s", rev, base)
		}
		made.Receipt = loop.Made(loop.Land, k.Branch, "")
		made.Receipt.Content = string(commit)
		if made.Receipt.Head, err = d.landedHead(ctx, k, commit); err == nil && !append(slices.Clone(k.History), made.Receipt).PassedAtLanding() {
			made.Notes = []string{fmt.Sprintf("Row %s hadn't passed at the commit that it landed from, so its wave will need reconciliation.", k.ID)}
		}
		return err
	})
}

// landedHead says which of the row's commits landed: the last approved one if the landing made the very
// same change, by a merge, a squash or a rebase, and otherwise the branch's tip.
func (d *Desk) landedHead(ctx context.Context, k known, landing gitops.OID) (gitops.OID, error) {
	tip := k.subject.Origin.Tip(k.Branch)
	if k.position == nil && d.upstream != nil {
		tip = cmp.Or(d.upstream.Tip(k.Branch), tip)
	}
	approval := k.History.LastApproval()
	if !approval.Exists() || tip == approval.Head || tip == "" {
		return cmp.Or(tip, k.History.LastReview().Head), nil
	}
	commits, _ := d.Repo.Commits(ctx, approval.Head, approval.Review.Anchor) // they may have been pruned
	for _, back := range []int{1, len(commits)} {
		before, err := d.Repo.Resolve(ctx, fmt.Sprint(landing, "~", back))
		if err != nil || before == "" {
			return tip, err
		}
		if content, err := k.subject.Project.Content(ctx, before, landing); err != nil || content == approval.Content {
			return approval.Head, err
		}
	}
	return tip, nil
}
