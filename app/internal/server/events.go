package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/review"
)

// workEvent turns a stored webhook delivery into receipts and further jobs.
func (s *workerSession) workEvent(ctx context.Context, job *river.Job[eventJob]) error {
	e := job.Args.Event
	if e.Kind == forge.Reinstalled {
		s.App.ForgetTokens(e.Repo.Installation)
		return nil
	}
	// Save the repository's name only on the first attempt, since a retry may have found a newer
	// one. Installations' ids only grow, so a lower id means a late delivery.
	known, err := s.Ledger.Repo(ctx, e.Repo.ID)
	if err == nil &&
		(known == nil || (*known != e.Repo && job.Attempt == 1 && e.Repo.Installation >= known.Installation)) {
		err = s.Ledger.SaveRepo(ctx, e.Repo)
	}
	if err == nil {
		err = s.lookForOrphans(ctx, job.JobRow, e.Repo.ID, e.Head)
	}
	if err != nil {
		return s.jobResult(ctx, nil, job.JobRow, err)
	}
	handle := func(ctx context.Context, r *repo) error {
		bounded, cancel := context.WithTimeout(ctx, 15*time.Minute)
		defer cancel()
		r.setDelivery(job.Args.GUID)
		return r.handle(bounded, job.Args.GUID, e)
	}
	if job.Args.asksGitHub() {
		return s.withRepo(ctx, job.JobRow, e.Repo.ID, normal, handle)
	}
	r, err := s.repo(ctx, e.Repo.ID)
	if err == nil {
		err = handle(ctx, r)
	}
	return s.jobResult(ctx, r, job.JobRow, err)
}

// handle acts on an event according to its kind.
func (r *repo) handle(ctx context.Context, guid string, e forge.Event) error {
	job := reconcileJob{
		Target: ledger.Target{Repo: r.ID, Branch: e.Branch, Pull: e.Pull},
		Head:   e.Head,
		Opened: e.Opened,
	}
	switch e.Kind {
	case forge.Pushed:
		return r.onPush(ctx, guid, e, job)
	case forge.PullChanged:
		if e.Branch == "" { // GitHub sends no push event for a fork
			return errors.Join(r.Ledger.Debounce(ctx, lockOf(job.Target), e.Head, r.Quiet), r.queueReconcile(ctx, job))
		}
		return errors.Join(r.supersede(ctx, job.Target, e.Head), r.queueReconcile(ctx, job))
	case forge.PullClosed:
		return r.onPullClosed(ctx, e, job.Target)
	case forge.Queued, forge.Dequeued:
		job.Target.Group = (ledger.Group{Head: e.Head, Base: e.Base, BaseCommit: e.BaseCommit})
		if e.Kind == forge.Dequeued {
			if err := r.appendDecision(ctx, groupRow(e.Head), review.Decision{
				ID: guid, Verb: verbDequeue,
			}); err != nil {
				return err
			}
			return errors.Join(r.supersede(ctx, job.Target, ""), r.queueReconcile(ctx, job))
		}
	case forge.IssueEdited:
		return r.reconcileWhere(ctx, func(s ledger.Publication) bool { return slices.Contains(s.Issues, e.Issue) })
	case forge.Endorsed, forge.Unendorsed:
		return r.onPullReview(ctx, e, job.Target)
	case forge.Clicked:
		return r.onClick(ctx, guid, e)
	case forge.Commented:
		// Run one issue's commands one at a time, so that two can't both create the row's comment.
		return r.withLock(ctx, ledger.LockName(fmt.Sprint(r.ID, " issue ", e.Issue)), func() error {
			return r.onComment(ctx, e)
		})
	case forge.Reinstalled:
	}
	return r.queueReconcile(ctx, job)
}

// onPush queues a reconcile of the pushed branch, and of the other rows that the push affects.
func (r *repo) onPush(ctx context.Context, guid string, e forge.Event, job reconcileJob) (err error) {
	err = r.Ledger.Debounce(ctx, lockOf(job.Target), e.Head, r.Quiet)
	if !e.OnDefault {
		err = errors.Join(err, r.queueReconcile(ctx, job))
	}
	if e.Forced {
		err = errors.Join(err,
			r.recordAndReconcile(ctx, review.Decision{ID: guid, Verb: verbRewind}, func(s ledger.Publication) bool {
				return s.Base == e.Branch
			}))
	}
	// Retry the rows that are waiting. The push may have fixed the policy, or deleted a second
	// branch that claimed the same issue.
	if e.Head == "" || e.OnDefault {
		err = errors.Join(err, r.reconcileWhere(ctx, func(s ledger.Publication) bool {
			return s.Conclusion == forge.ActionRequired && s.Target.Branch != "" && (e.Head == "" || s.Record == "")
		}))
	}
	return errors.Join(err, r.queueCoalesced(ctx, adviceJob{Repo: r.ID}))
}

// reconcileWhere queues a reconcile of each live publication that is affected.
func (r *repo) reconcileWhere(ctx context.Context, affected func(ledger.Publication) bool) error {
	live, err := r.Ledger.LivePublications(ctx, r.Key, "")
	for _, pub := range live {
		if affected(pub) {
			err = errors.Join(err, r.queueReconcile(ctx, reconcileJob{Target: pub.Target}))
		}
	}
	return err
}

// onPullClosed ends a pull request's review. If it was merged, it records the landing, which the
// server learns of in no other way.
func (r *repo) onPullClosed(ctx context.Context, e forge.Event, target ledger.Target) error {
	if e.Branch == "" {
		if err := r.supersede(ctx, target, ""); err != nil {
			return err
		}
	} else if e.Merged {
		row, err := r.landedRow(ctx, e)
		landing := loop.NewReceipt(loop.Land, e.Branch, "")
		landing.ID = "land-" + string(e.Head)
		landing.By = e.Sender.Login
		landing.Head = e.Head
		landing.Content = string(cmp.Or(e.BaseCommit, e.Head))
		if err == nil {
			err = errors.Join(r.Ledger.Append(ctx, r.Key, row, landing), r.queueCoalesced(ctx, adviceJob{Repo: r.ID}))
		}
		if err != nil {
			return err
		}
	}
	// Reconcile the branch's other pull requests too, since one of them may now represent the row.
	return r.reconcileWhere(ctx, func(s ledger.Publication) bool {
		return s.Target.Pull == e.Pull || (e.Branch != "" && s.Target.Branch == e.Branch && s.Target.Pull != 0)
	})
}

// landedRow returns the row of a merged pull request: its branch's row or, if it was merged into
// another base than that row's, a row of its own.
func (r *repo) landedRow(ctx context.Context, e forge.Event) (string, error) {
	index, err := r.index(ctx)
	if err != nil {
		return "", err
	}
	if row := index.TiedRow(e.Branch); row != "" {
		if pub, err := r.Ledger.Publication(ctx, r.Key, row); err != nil || cmp.Or(pub.Base, e.Base) == e.Base {
			return row, err
		}
	}
	return pullRow(e.Pull), nil
}

// onPullReview records a maintainer's approving review, which clears a protected-path finding, or
// the dismissal that revokes it.
func (r *repo) onPullReview(ctx context.Context, e forge.Event, target ledger.Target) error {
	if err := r.fetch(ctx); err != nil {
		return err
	}
	snap, err := r.locate(ctx, target)
	if err != nil || snap == nil {
		return err
	}
	decision := review.Decision{
		ID:      fmt.Sprint("review-", e.ID),
		Verb:    review.Endorse,
		By:      e.Sender.Login,
		Subject: string(e.Head) + " " + e.Base,
		Words:   "an approving review",
	}
	if e.Kind == forge.Unendorsed {
		decision = review.Decision{ID: "dismissed-" + decision.ID, Verb: loop.Revoke, Subject: decision.ID}
	} else {
		record, err := r.shownRecord(ctx, snap)
		if err != nil {
			return err
		}
		if record != nil && record.Head == e.Head && record.Base == e.Base && record.Content != "" {
			decision.Content = record.ProtectedContent()
			if decision.Content == "" {
				return nil // there is nothing to clear, so no new review is needed
			}
		}
		if role, err := r.roleOf(ctx, e.Sender); role < roleMaintainer {
			return err
		}
	}
	if err := r.appendDecision(ctx, snap.request.Row, decision); err != nil {
		return err
	}
	return r.queueReconcile(ctx, reconcileJob{Target: target})
}

// onClick handles Re-run and the buttons of a check run. It checks the sender's role itself,
// because GitHub doesn't document who may click them.
func (r *repo) onClick(ctx context.Context, guid string, e forge.Event) error {
	var targets []ledger.Target
	if target, ours := targetOf(e.ExternalID); ours && target.Repo == r.ID {
		targets = append(targets, target)
	} else {
		live, err := r.Ledger.LivePublications(ctx, r.Key, e.Head)
		if err != nil {
			return err
		}
		for _, pub := range live {
			targets = append(targets, pub.Target)
		}
		if len(targets) == 0 && e.Branch != "" {
			targets = append(targets, ledger.Target{Repo: r.ID, Branch: e.Branch})
		}
	}
	role := roleWriter
	if err := r.fetch(ctx); err == nil {
		role, err = r.roleOf(ctx, e.Sender)
		if role < roleBot {
			return err
		}
	} else if can, err := r.canWrite(ctx, e.Sender); !can { // git is down; the reconcile job will report that
		return err
	}
	for _, target := range targets {
		job := reconcileJob{
			Target: target,
			Head:   e.Head,
			Afresh: true,
			Ask:    &review.Decision{ID: guid, Verb: loop.Ask, By: e.Sender.Login},
		}
		if e.Text == okButton.Identifier {
			if role < roleMaintainer {
				return nil
			}
			ok := review.Decision{ID: guid + "-ok", Verb: verbOK, By: e.Sender.Login, Content: string(e.Head)}
			if err := r.appendDecision(ctx, pullRow(target.Pull), ok); err != nil {
				return err
			}
		}
		if err := r.requestReview(ctx, job, role); err != nil {
			return err
		}
	}
	return nil
}
