package server

import (
	"cmp"
	"context"
	"errors"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/review"
)

// recordStart appends the receipts that precede a review: the row's branch, its locked contract,
// and the request for the review, if there is one. Then it refreshes the snapshot.
func (r *repo) recordStart(ctx context.Context, snap *snapshot, ask *review.Decision) error {
	var receipts []loop.Receipt
	add := func(d review.Decision) { receipts = append(receipts, loop.Receipt{Decision: d}) }
	if snap.ownsRow() {
		// Refresh the list of branches, which may be older than the branch that the row is tied to.
		tie := snap.history.Last(loop.Tie)
		if tie.Exists() && tie.Subject != snap.target.Branch {
			if err := r.Origin.Refresh(ctx); err != nil {
				return err
			}
		}
		// Two branches that claim a row at once make the same id, so only one tie is stored.
		if !tie.Exists() || (tie.Subject != snap.target.Branch && r.Origin.Tip(tie.Subject) == "") {
			add(review.Decision{ID: nextTieID(snap.history), Verb: loop.Tie, Subject: snap.target.Branch})
		}
		receipts = append(receipts, snap.history.FirstLock(snap.tasks[0].Issue)...)
	}
	if snap.isFork {
		add(review.Decision{ID: "see-" + string(snap.head), Verb: verbSee, Content: string(snap.head)})
	}
	if ask != nil {
		bound := *ask
		bound.Content = string(snap.head)
		add(bound)
	}
	if err := r.Ledger.Append(ctx, r.Key, snap.request.Row, receipts...); err != nil {
		return err
	}
	if snap.ownsRow() {
		index, err := r.index(ctx)
		if err != nil {
			return err
		}
		if tied := index.TiedBranch(snap.request.Row); tied != "" && tied != snap.target.Branch {
			if err := r.Origin.Refresh(ctx); err != nil || r.Origin.Tip(tied) != "" {
				return cmp.Or(err, errSuperseded)
			}
		}
	}
	return r.fillRequest(ctx, snap)
}

// requestReview queues a fresh review. If the asker has write access, it also records that they
// vouch for the probes in the issues' current text. A later edit isn't covered.
func (r *repo) requestReview(ctx context.Context, job reconcileJob, asker role) error {
	if asker >= roleWriter && r.Project != nil {
		snap, err := r.takeSnapshot(ctx, job.Target)
		if err != nil {
			return err
		}
		for i, issue := range cmp.Or(snap, &snapshot{}).request.Issues {
			if issue.Untrusted {
				vouch := review.Decision{
					ID:      job.Ask.ID + "-" + issue.Number,
					Verb:    loop.Vouch,
					By:      job.Ask.By,
					Subject: issue.Number,
					Content: snap.tasks[i].Terms(),
				}
				if err := r.appendDecision(ctx, snap.request.Row, vouch); err != nil {
					return err
				}
			}
		}
	}
	return r.queueReconcile(ctx, job)
}

// recordAndReconcile appends the decision to each affected live row, and queues a reconcile of it.
func (r *repo) recordAndReconcile(
	ctx context.Context, decision review.Decision, affected func(ledger.Publication) bool,
) error {
	live, err := r.Ledger.LivePublications(ctx, r.Key, "")
	for _, pub := range live {
		decision.Content = string(pub.Head)
		if affected(pub) {
			err = errors.Join(err, r.appendDecision(ctx, pub.Row, decision),
				r.queueReconcile(ctx, reconcileJob{Target: pub.Target}))
		}
	}
	return err
}
