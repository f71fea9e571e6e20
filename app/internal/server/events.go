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

func (s *workerSession) workEvent(ctx context.Context, job *river.Job[eventJob]) error {
	e := job.Args.Event
	if e.Kind == forge.Reinstalled {
		s.App.ForgetTokens(e.Repo.Installation)
		return nil
	}
	// Later attempts keep whatever name the repository has been found to have. Installations' ids only
	// grow, so a lower one is a late delivery's.
	known, err := s.Ledger.Repo(ctx, e.Repo.ID)
	if err == nil && (known == nil || (*known != e.Repo && job.Attempt == 1 && e.Repo.Installation >= known.Installation)) {
		err = s.Ledger.SaveRepo(ctx, e.Repo)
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

func (r *repo) handle(ctx context.Context, guid string, e forge.Event) error {
	job := reconcileJob{Target: ledger.Target{Repo: r.ID, Branch: e.Branch, Pull: e.Pull}, Head: e.Head, Opened: e.Opened}
	switch e.Kind {
	case forge.Pushed:
		return r.onPush(ctx, guid, e, job)
	case forge.PullChanged:
		if e.Branch == "" { // a fork's push comes as no event of its own
			return errors.Join(r.Ledger.Debounce(ctx, lockOf(job.Target), e.Head, r.Quiet), r.queueReconcile(ctx, job))
		}
		return errors.Join(r.supersede(ctx, job.Target, e.Head), r.queueReconcile(ctx, job))
	case forge.PullClosed:
		return r.onPullClosed(ctx, e, job.Target)
	case forge.Queued, forge.Dequeued:
		if job.Target.Group = (ledger.Group{Head: e.Head, Base: e.Base, BaseCommit: e.BaseCommit}); e.Kind == forge.Dequeued {
			if err := r.appendDecision(ctx, groupRow(e.Head), review.Decision{ID: guid, Verb: verbDequeue}); err != nil {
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
		// An issue's commands take turns, so that two can't both find that a comment is missing.
		return r.withLock(ctx, ledger.LockName(fmt.Sprint(r.ID, " issue ", e.Issue)), func() error { return r.onComment(ctx, e) })
	case forge.Reinstalled:
	}
	return r.queueReconcile(ctx, job)
}

// onPush has a branch looked at, and whatever else its move bears on.
func (r *repo) onPush(ctx context.Context, guid string, e forge.Event, job reconcileJob) (err error) {
	if err = r.Ledger.Debounce(ctx, lockOf(job.Target), e.Head, r.Quiet); !e.OnDefault {
		err = errors.Join(err, r.queueReconcile(ctx, job))
	}
	if e.Forced {
		err = errors.Join(err, r.recordAndReconcile(ctx, review.Decision{ID: guid, Verb: verbRewind}, func(s ledger.Publication) bool { return s.Base == e.Branch }))
	}
	// What a row waits for may be a mended policy, or the deletion of its rival.
	if e.Head == "" || e.OnDefault {
		err = errors.Join(err, r.reconcileWhere(ctx, func(s ledger.Publication) bool {
			return s.Conclusion == forge.ActionRequired && s.Target.Branch != "" && (e.Head == "" || s.Record == "")
		}))
	}
	return errors.Join(err, r.queueCoalesced(ctx, adviceJob{Repo: r.ID}))
}

func (r *repo) reconcileWhere(ctx context.Context, affected func(ledger.Publication) bool) error {
	live, err := r.Ledger.LivePublications(ctx, r.Key, "")
	for _, pub := range live {
		if affected(pub) {
			err = errors.Join(err, r.queueReconcile(ctx, reconcileJob{Target: pub.Target}))
		}
	}
	return err
}

// onPullClosed ends a pull request's review. A merge is the only way that the App learns of a landing.
func (r *repo) onPullClosed(ctx context.Context, e forge.Event, target ledger.Target) error {
	if e.Branch == "" {
		if err := r.supersede(ctx, target, ""); err != nil {
			return err
		}
	} else if e.Merged {
		row, err := r.landedRow(ctx, e)
		landing := loop.NewReceipt(loop.Land, e.Branch, "")
		landing.ID, landing.By, landing.Head, landing.Content = "land-"+string(e.Head), e.Sender.Login, e.Head, string(cmp.Or(e.BaseCommit, e.Head))
		if err == nil {
			err = errors.Join(r.Ledger.Append(ctx, r.Key, row, landing), r.queueCoalesced(ctx, adviceJob{Repo: r.ID}))
		}
		if err != nil {
			return err
		}
	}
	// The branch's other pull requests may have taken its place as the row's own.
	return r.reconcileWhere(ctx, func(s ledger.Publication) bool {
		return s.Target.Pull == e.Pull || (e.Branch != "" && s.Target.Branch == e.Branch && s.Target.Pull != 0)
	})
}

// landedRow says which row a merged pull request was: its branch's, unless it went to another base.
func (r *repo) landedRow(ctx context.Context, e forge.Event) (string, error) {
	rowBranches, err := r.rowBranches(ctx)
	for row, branch := range rowBranches {
		if branch == e.Branch {
			if pub, err := r.Ledger.Publication(ctx, r.Key, row); err != nil || cmp.Or(pub.Base, e.Base) == e.Base {
				return row, err
			}
		}
	}
	return pullRow(e.Pull), err
}

// onPullReview lets a maintainer's approving review clear protected-path, and its dismissal undo that.
func (r *repo) onPullReview(ctx context.Context, e forge.Event, target ledger.Target) error {
	if err := r.fetch(ctx); err != nil {
		return err
	}
	snap, err := r.locate(ctx, target)
	if err != nil || snap == nil {
		return err
	}
	decision := review.Decision{ID: fmt.Sprint("review-", e.ID), Verb: review.Endorse, By: e.Sender.Login, Subject: string(e.Head) + " " + e.Base, Words: "an approving review"}
	if e.Kind == forge.Unendorsed {
		decision = review.Decision{ID: "dismissed-" + decision.ID, Verb: loop.Revoke, Subject: decision.ID}
	} else {
		record, err := r.shownRecord(ctx, snap)
		if err != nil {
			return err
		}
		if record != nil && record.Head == e.Head && record.Base == e.Base && record.Content != "" {
			if decision.Content = record.ProtectedContent(); decision.Content == "" {
				return nil // nothing to clear, so no call for another review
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

// onClick handles Re-run and the buttons. GitHub doesn't say who may click those, so it asks.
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
		if role, err = r.roleOf(ctx, e.Sender); role < roleBot {
			return err
		}
	} else if can, err := r.canWrite(ctx, e.Sender); !can { // git is down; the look will say so on the check
		return err
	}
	for _, target := range targets {
		job := reconcileJob{Target: target, Head: e.Head, Afresh: true, Ask: &review.Decision{ID: guid, Verb: verbAsk, By: e.Sender.Login}}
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
