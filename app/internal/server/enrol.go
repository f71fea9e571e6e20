package server

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/review"
)

func lockOf(issue *forge.Issue) review.Decision {
	return review.Decision{Verb: verbLock, Words: issue.Body, Subject: strings.Join(issue.LabelNames(), "\n")}
}

// enrol records what starts with this look: the row's branch, its contract, and who asked for a review.
func (r *repo) enrol(ctx context.Context, p *plan, ask *review.Decision) error {
	var decisions []review.Decision
	ownsRow := p.isRow && p.contractRow == p.request.Row && len(p.issues) > 0
	if ownsRow {
		// Two branches that claim a row at once make the same id, so only one tie is stored.
		if tie := p.history.last("", verbTie); tie.ID == "" || (tie.Subject != p.target.Branch && r.Origin.Tip(tie.Subject) == "") {
			decisions = append(decisions, review.Decision{ID: "tie-" + digest(tie.ID)[:16], Verb: verbTie, Subject: p.target.Branch})
		}
		if _, err := review.ReadIssue(issueFile(p.issues[0]), nil); err == nil && p.history.last("", verbLock).ID == "" {
			lock := lockOf(p.issues[0])
			lock.ID = "first-lock"
			decisions = append(decisions, lock)
		}
	}
	if p.isFork {
		decisions = append(decisions, review.Decision{ID: "see-" + string(p.head), Verb: verbSee, Content: string(p.head)})
	}
	if ask != nil {
		bound := *ask
		bound.Content = string(p.head)
		decisions = append(decisions, bound)
	}
	for _, decision := range decisions {
		if err := r.Ledger.Decide(ctx, r.Key, p.request.Row, decision); err != nil {
			return err
		}
	}
	if ownsRow {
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
		for _, issue := range cmp.Or(p, &plan{}).request.Issues {
			vouch := review.Decision{ID: job.Ask.ID + "-" + issue.Number, Verb: verbVouch, By: job.Ask.By, Subject: issue.Number, Content: contractDigest(issue)}
			if issue.Untrusted {
				if err := r.Ledger.Decide(ctx, r.Key, p.request.Row, vouch); err != nil {
					return err
				}
			}
		}
	}
	return r.enqueue(ctx, job)
}

// note records something about each affected standing, and has it looked at again.
func (r *repo) note(ctx context.Context, decision review.Decision, affected func(ledger.Standing) bool) error {
	live, err := r.Ledger.Live(ctx, r.Key, "")
	for _, standing := range live {
		if decision.Content = string(standing.Head); affected(standing) {
			err = errors.Join(err, r.Ledger.Decide(ctx, r.Key, standing.Row, decision), r.enqueue(ctx, lookJob{Target: standing.Target}))
		}
	}
	return err
}
