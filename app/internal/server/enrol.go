package server

import (
	"cmp"
	"context"
	"errors"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/review"
)

// enrol records what starts with this look: the row's branch, its contract, and who asked for a review.
func (r *repo) enrol(ctx context.Context, p *plan, ask *review.Decision) error {
	var receipts []loop.Receipt
	add := func(d review.Decision) { receipts = append(receipts, loop.Receipt{Decision: d}) }
	if p.ownsRow() {
		// The branch that has the tie may be newer than our list of branches.
		tie := p.history.Last(verbTie)
		if tie.Exists() && tie.Subject != p.target.Branch {
			if err := r.Origin.Refresh(ctx); err != nil {
				return err
			}
		}
		// Two branches that claim a row at once make the same id, so only one tie is stored.
		if !tie.Exists() || (tie.Subject != p.target.Branch && r.Origin.Tip(tie.Subject) == "") {
			add(review.Decision{ID: "tie-" + loop.Digest(tie.ID)[:16], Verb: verbTie, Subject: p.target.Branch})
		}
		receipts = append(receipts, p.history.FirstLock(taskOf(p.issues[0]))...)
	}
	if p.isFork {
		add(review.Decision{ID: "see-" + string(p.head), Verb: verbSee, Content: string(p.head)})
	}
	if ask != nil {
		bound := *ask
		bound.Content = string(p.head)
		add(bound)
	}
	if err := r.Ledger.Append(ctx, r.Key, p.request.Row, receipts...); err != nil {
		return err
	}
	if p.ownsRow() {
		ties, err := r.ties(ctx)
		if err != nil {
			return err
		}
		if tied := ties[p.request.Row]; tied != "" && tied != p.target.Branch {
			if err := r.Origin.Refresh(ctx); err != nil || r.Origin.Tip(tied) != "" {
				return cmp.Or(err, errSuperseded)
			}
		}
	}
	return r.complete(ctx, p)
}

// request queues a fresh review. Somebody with write access thereby stands behind the issues' probes
// as they are now, and not as they may be when the review's turn comes.
func (r *repo) request(ctx context.Context, job lookJob, asker role) error {
	if asker >= roleWriter && r.Project != nil {
		p, err := r.survey(ctx, job.Target)
		if err != nil {
			return err
		}
		for i, issue := range cmp.Or(p, &plan{}).request.Issues {
			if issue.Untrusted {
				vouch := review.Decision{ID: job.Ask.ID + "-" + issue.Number, Verb: verbVouch, By: job.Ask.By, Subject: issue.Number, Content: taskOf(p.issues[i]).Terms()}
				if err := r.append(ctx, p.request.Row, vouch); err != nil {
					return err
				}
			}
		}
	}
	return r.lookAt(ctx, job)
}

// note records something about each affected standing, and has it looked at again.
func (r *repo) note(ctx context.Context, decision review.Decision, affected func(ledger.Standing) bool) error {
	live, err := r.Ledger.Live(ctx, r.Key, "")
	for _, standing := range live {
		if decision.Content = string(standing.Head); affected(standing) {
			err = errors.Join(err, r.append(ctx, standing.Row, decision), r.lookAt(ctx, lookJob{Target: standing.Target}))
		}
	}
	return err
}
