package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/app/internal/markdown"
	"wavegate/gitops"
	"wavegate/review"
)

// decide appends a receipt in the name of the comment's author.
func (c *call) decide(ctx context.Context, row string, receipt loop.Receipt) error {
	receipt.By, receipt.ID = c.event.Sender.Login, cmp.Or(receipt.ID, c.id)
	c.log.Info("decided", "row", row, "verb", receipt.Verb, "by", receipt.By)
	return c.Ledger.Append(ctx, c.Key, row, receipt)
}

func (c *call) decideAndReconcile(ctx context.Context, snap *snapshot, receipt loop.Receipt) error {
	if err := c.decide(ctx, snap.request.Row, receipt); err != nil || snap.head == "" {
		return err
	}
	return c.queueReconcile(ctx, reconcileJob{Target: snap.target, Head: snap.head})
}

// rule handles attest, defer, waive, resolve, accept and decline.
func (c *call) rule(ctx context.Context) (string, error) {
	snap, record, err := c.locateRecord(ctx)
	if err != nil {
		return "", err
	}
	ruling := loop.Ruling{Verb: review.Verb(c.Name), Words: strings.Join(c.Args, " ")}
	if ruling.Verb != loop.Accept && ruling.Verb != loop.Decline {
		ruling.Target, ruling.Words = c.Args[0], strings.Join(c.Args[1:], " ")
	}
	if err := cmp.Or(c.checkSeen(snap, record), c.rejectStaleRuling(snap, ruling, record)); err != nil {
		return "", err
	}
	receipt, err := snap.history.Decide(ruling, record)
	switch {
	case err != nil:
		return "", err
	case receipt.Verb == loop.Decline || receipt.Verb == loop.ApprovePlan:
		return "", c.decideOnContract(ctx, snap, receipt)
	case receipt.Verb == review.Waive:
		return "", errors.Join(c.decideAndReconcile(ctx, snap, receipt), c.Ledger.Learn(ctx, c.Key))
	}
	return "", c.decideAndReconcile(ctx, snap, receipt)
}

// rejectStaleRuling refuses a ruling on something that the maintainer can't have seen: a commit
// that hasn't been reviewed, or a change or plan that is newer than the comment. A comment can be
// delivered late.
func (c *call) rejectStaleRuling(snap *snapshot, ruling loop.Ruling, record *review.Record) error {
	then := slices.DeleteFunc(slices.Clone(snap.history), c.writtenBefore)
	switch {
	case ruling.Verb == loop.Accept &&
		then.Last(loop.Propose, loop.Decline).ID != snap.history.Last(loop.Propose, loop.Decline).ID:
		return refused(
			"The row got a new plan, or was declined, after this comment was written. Look at it, and decide again.")
	case ruling.Verb == loop.Decline && snap.history.Last(loop.Lock).By != "" &&
		c.writtenBefore(snap.history.Last(loop.Lock)):
		return refused("The row was locked again after this comment was written, so it stays open. " +
			"Decline it again if you mean to.")
	case !snap.history.NeedsRecord(ruling) || (record == nil && snap.head == ""):
	case snap.head != "" && (record == nil || record.Head != snap.head):
		return refused(fmt.Sprintf("The branch is at %s, which hasn't been reviewed yet. Decide once it has been.",
			snap.head.Short()))
	// The check may show an older review than the newest, if the branch or the issue was reverted.
	case then.LastReview().Content != record.Content &&
		(c.writtenBefore(loop.Receipt{At: snap.since}) || !then.LastAbout(record.Content, loop.Review).Exists()):
		return refused("The branch changed after this comment was written. Look at the new review, and decide again.")
	}
	return nil
}

// writtenBefore reports whether the comment is older than a receipt. If the receipt came from a
// comment too, it compares their ids, which only grow. Otherwise it compares times, and allows for
// GitHub's rounding to whole seconds.
func (c *call) writtenBefore(r loop.Receipt) bool {
	var comment int64
	if _, err := fmt.Sscanf(r.ID, "comment-%d-", &comment); err == nil && c.fromPage == nil {
		return comment > c.event.ID
	}
	return !c.event.At.IsZero() && r.At.After(c.event.At.Add(time.Second))
}

// decideOnContract records a decision about the row's issue as a whole, and reconciles the row and
// all of its pull requests.
func (c *call) decideOnContract(ctx context.Context, snap *snapshot, receipt loop.Receipt) (err error) {
	task, err := c.readTask(ctx, snap.contractRow)
	switch {
	case err != nil:
		return err
	case snap.contractRow == "" && snap.isRow:
		return c.decideAndReconcile(ctx, snap, receipt)
	case task == nil:
		return refused("This is no issue's row, so it has no contract to lock or hand back.")
	case receipt.Verb == loop.Lock:
		receipt, err = c.relockReceipt(task.Issue)
	default:
		err = c.Ledger.Append(ctx, c.Key, snap.contractRow, snap.history.FirstLock(task.Issue)...)
	}
	if err == nil {
		err = c.decide(ctx, snap.contractRow, receipt)
	}
	if err != nil {
		return err
	} else if snap.head == "" {
		return errors.Join(c.showWithoutBranch(ctx, snap, task.onGitHub), c.reconcileRelated(ctx, snap))
	} else if receipt.Verb == loop.Decline {
		err = c.supersede(ctx, snap.target, "")
	}
	return errors.Join(err, c.queueReconcile(ctx, reconcileJob{Target: snap.target, Head: snap.head}),
		c.reconcileRelated(ctx, snap))
}

// relockReceipt returns the receipt that locks the issue. It refuses if the contract was edited
// after the comment was written.
func (c *call) relockReceipt(issue loop.Issue) (loop.Receipt, error) {
	if seen := c.event.Seen; seen != nil && len(issue.Since(loop.Issue{Text: loop.Text{Body: *seen}})) > 0 {
		return loop.Receipt{}, refused(
			"The issue was edited after this comment was written. Read it, and lock it again.")
	}
	return loop.Relock(issue, strings.Join(c.Args, " "))
}

// showWithoutBranch updates the label and the comment of a row that has no branch, since no
// reconcile job will.
func (c *call) showWithoutBranch(ctx context.Context, snap *snapshot, issue *forge.Issue) error {
	wasHandedBack := snap.history.HandedBack().Exists()
	pub, err := c.Ledger.Publication(ctx, c.Key, snap.contractRow)
	err = errors.Join(err, c.loadHistory(ctx, snap))
	if err != nil || issue == nil || c.Project.Settings().Observe || (!wasHandedBack && !snap.history.HandedBack().Exists()) {
		return err
	}
	v := verdict{title: "Taken up again", remark: "The row waits for a branch."}
	if snap.history.HandedBack().Exists() {
		v, err = c.handedBack(ctx, snap)
		if err != nil {
			return err
		}
	}
	pub.Title = v.title
	pub.Remark = v.remark
	pub.Record = ""
	return errors.Join(c.syncLabel(ctx, pub, issue, snap.history), c.syncComment(ctx, pub, true))
}

// reconcileRelated queues a reconcile of every other target with the snapshot's issue or branch.
func (r *repo) reconcileRelated(ctx context.Context, snap *snapshot) error {
	issue, _ := strconv.Atoi(snap.contractRow)
	return r.reconcileWhere(ctx, func(s ledger.Publication) bool {
		return s.Target != snap.target &&
			(slices.Contains(s.Issues, issue) || (s.Task != "" && s.Task == snap.contractRow) ||
				(s.Target.Branch != "" && s.Target.Branch == snap.target.Branch))
	})
}

func (c *call) relock(ctx context.Context) (string, error) {
	snap, _, err := c.locateRecord(ctx)
	if err != nil {
		return "", err
	}
	if c.writtenBefore(snap.history.HandedBack()) {
		return "", refused(
			"The row was handed back after this comment was written, so it stays so. Look at why, and lock it again.")
	}
	return "", c.decideOnContract(ctx, snap, loop.NewReceipt(loop.Lock, "", ""))
}

func (c *call) propose(ctx context.Context) (string, error) {
	snap, _, err := c.locateRecord(ctx)
	text := strings.TrimSpace(strings.Join(c.Args, " ") + "\n" + c.Block)
	if err != nil {
		return "", err
	} else if text == "" {
		return "", refused("Put the plan in a fenced block below `/wavegate plan`.")
	}
	return "", c.decideOnContract(ctx, snap, loop.NewReceipt(loop.Propose, "", text))
}

// ok handles "/wavegate ok SHA", which allows one commit of a fork to run.
func (c *call) ok(ctx context.Context) (string, error) {
	snap, err := c.locateComment(ctx)
	sha := strings.ToLower(strings.Trim(c.Args[0], "`"))
	switch {
	case err != nil:
		return "", err
	case !snap.isFork:
		return "", refused("This is no fork's pull request, so it runs without that.")
	case !gitops.IsCommitID(sha) || !strings.HasPrefix(string(snap.head), sha):
		return "", refused(fmt.Sprintf("The pull request is at %s, not at %s. Read that commit, and name it.",
			snap.head, markdown.Code(markdown.Cut(sha, 70))))
	}
	// Refuse an ambiguous prefix. A fork's author can craft a second commit with the same first
	// digits.
	seen, err := c.Ledger.History(ctx, c.Key, snap.request.Row)
	if err != nil {
		return "", err
	} else if slices.ContainsFunc(seen, func(d loop.Receipt) bool {
		return d.Verb == verbSee && d.Content != string(snap.head) && strings.HasPrefix(d.Content, sha)
	}) {
		return "", refused(
			"This pull request has had two commits that start so. Give the whole id of the one that you read.")
	}
	if err := c.decide(ctx, snap.request.Row, loop.Receipt{
		Decision: review.Decision{ID: c.id + "-ok", Verb: verbOK, Content: string(snap.head)},
	}); err != nil {
		return "", err
	}
	return "", c.askForReview(ctx, review.Decision{})
}
