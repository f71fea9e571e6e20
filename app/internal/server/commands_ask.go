package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/app/internal/markdown"
	"wavegate/gitops"
	"wavegate/review"
)

const errNoBranch = refused("No branch answers this issue yet. Push one, or name one with `/wavegate review BRANCH`.")

const errHandedBack = refused(
	"This row was handed back. Nothing starts for it until a maintainer comments `/wavegate relock`.")

// locateComment finds the row or pull request that the comment is on.
func (c *call) locateComment(ctx context.Context) (*snapshot, error) {
	target := ledger.Target{Repo: c.ID, Pull: c.event.Pull}
	if c.fromPage != nil {
		target = c.fromPage.Target
	} else if target.Pull != 0 {
		pull, err := c.Pull(ctx, target.Pull)
		if err != nil {
			return nil, err
		} else if !pull.IsOpen() {
			return nil, refused("This pull request is closed, so there is nothing to review.")
		}
		target.Branch = pull.Branch()
	} else {
		index, err := c.index(ctx)
		if err != nil {
			return nil, err
		}
		row := strconv.Itoa(c.event.Issue)
		if err := c.refuseTaskFile(ctx, row); err != nil {
			return nil, err
		}
		branches := slices.DeleteFunc(c.Origin.Branches(), func(branch string) bool {
			return c.rowOf(branch, index).Issue != row
		})
		if len(branches) == 0 {
			return nil, errNoBranch
		}
		target.Branch = branches[max(slices.Index(branches, index.TiedBranch(row)), 0)]
	}
	snap, err := c.locate(ctx, target)
	if err == nil && (snap == nil || snap.head == "") {
		err = refused("The branch is gone, so there is nothing to review.")
	}
	return snap, err
}

// locateRecord is like locateComment, and also loads the history and the record, which may be nil.
// It accepts an issue that has no branch, and the snapshot then has no head.
func (c *call) locateRecord(ctx context.Context) (*snapshot, *review.Record, error) {
	snap, err := c.locateComment(ctx)
	if row := strconv.Itoa(c.event.Issue); errors.Is(err, errNoBranch) {
		snap = &snapshot{contractRow: row, request: review.Request{Row: row}}
	} else if err != nil {
		return nil, nil, err
	}
	record, err := c.shownRecord(ctx, snap)
	return snap, record, err
}

// locatePublication is like locateComment, and also loads the publication.
func (c *call) locatePublication(ctx context.Context) (*snapshot, *ledger.Publication, error) {
	snap, err := c.locateComment(ctx)
	if err != nil {
		return nil, nil, err
	}
	pub, err := c.Ledger.Publication(ctx, c.Key, snap.request.Row)
	return snap, pub, err
}

// review handles "/wavegate review [BRANCH] [SHA]".
func (c *call) review(ctx context.Context) (string, error) {
	ask := review.Decision{Words: c.Block}
	var branch string
	for i, arg := range c.Args {
		arg = strings.Trim(arg, "`")
		if i == len(c.Args)-1 && (i == 1 || (gitops.IsCommitID(arg) && c.Origin.Tip(arg) == "")) {
			ask.Subject = arg
		} else {
			branch = arg
		}
	}
	request := review.Request{Branch: branch, SHA: ask.Subject}
	if c.Block != "" {
		request.Report = &review.File{Name: "the report", Content: []byte(c.Block)}
	}
	if fault, ok := errors.AsType[*gitops.InputError](request.Check()); ok {
		return "", refused("Nothing was started.\n\n" +
			markdown.Block(markdown.Cut(fault.Problem, 1000)+"\nhint: "+fault.Mend))
	}
	if branch != "" {
		if history, err := c.Ledger.History(ctx, c.Key, strconv.Itoa(c.event.Issue)); err != nil ||
			history.HandedBack().Exists() {
			return "", cmp.Or(err, error(errHandedBack))
		}
		if err := c.tieBranch(ctx, branch); err != nil {
			return "", err
		}
	}
	return "", c.askForReview(ctx, ask)
}

// tieBranch assigns a branch to the comment's issue. Only a maintainer may take a branch from
// another issue.
func (c *call) tieBranch(ctx context.Context, branch string) error {
	name, row := markdown.Code(markdown.Cut(branch, 300)), strconv.Itoa(c.event.Issue)
	if c.event.Pull != 0 {
		snap, err := c.locateComment(ctx)
		if err == nil && snap.pull.Head.Ref != branch {
			return refused("This pull request isn't from " + name +
				". To tie a branch to an issue, comment on the issue.")
		}
		return err
	}
	if err := c.refuseTaskFile(ctx, row); err != nil {
		return err
	}
	index, err := c.index(ctx)
	if err != nil {
		return err
	}
	other, tied := c.rowOf(branch, index).Issue, index.TiedBranch(row)
	switch {
	case tied == branch:
		return nil
	case c.Origin.Tip(branch) == "":
		return refused("There is no branch " + name + " in this repository (`missing-branch`). Push it, and ask again.")
	case branch == c.Origin.DefaultBranch():
		return refused(name + " is the default branch, so it can't answer an issue.")
	case other != "" && other != row && c.role < roleMaintainer:
		return refused(fmt.Sprintf("%s answers issue %s already. Only a maintainer may move it.", name, other))
	case c.Origin.Tip(tied) != "" && c.role < roleWriter:
		return refused("This issue has a branch already, " + markdown.Code(tied) +
			". A person must choose between them.")
	}
	if err := c.decide(ctx, row, loop.Receipt{
		Decision: review.Decision{ID: c.id + "-tie", Verb: loop.Tie, Subject: branch},
	}); err != nil || tied == "" {
		return err
	}
	// Stop the review of the previous branch, so that it doesn't go on to open a pull request.
	former := ledger.Target{Repo: c.ID, Branch: tied}
	return errors.Join(c.supersede(ctx, former, ""), c.queueReconcile(ctx, reconcileJob{Target: former}))
}

func (c *call) rerun(ctx context.Context) (string, error) {
	return "", c.askForReview(ctx, review.Decision{})
}

// askForReview queues a review of the comment's row, unless that row was handed back.
func (c *call) askForReview(ctx context.Context, ask review.Decision) error {
	snap, err := c.locateComment(ctx)
	if err != nil {
		return err
	}
	if err := c.loadHistory(ctx, snap); err != nil {
		return err
	}
	if snap.history.HandedBack().Exists() {
		return errHandedBack
	}
	ask.ID = c.id
	ask.Verb = loop.Ask
	ask.By = c.event.Sender.Login
	return c.requestReview(ctx,
		reconcileJob{Target: snap.target, Head: snap.head, Afresh: c.Name == "rerun", Ask: &ask}, c.role)
}

func (c *call) cancel(ctx context.Context) (string, error) {
	snap, pub, err := c.locatePublication(ctx)
	if err != nil {
		return "", err
	} else if pub.Head == snap.head && pub.Conclusion != "" {
		return "", refused("No review is running.")
	} else if err := c.loadHistory(ctx, snap); err != nil {
		return "", err
	} else if c.writtenBefore(snap.lastRequest()) ||
		(pub.Head == snap.head && c.writtenBefore(loop.Receipt{At: pub.Since})) {
		return "", refused("The review that is running began after this comment was written, so it goes on.")
	}
	err = c.decideAndReconcile(ctx, snap, loop.Receipt{
		Decision: review.Decision{Verb: verbCancel, Content: string(snap.head)},
	})
	return "", errors.Join(err, c.supersede(ctx, snap.target, ""))
}

func (c *call) status(ctx context.Context) (string, error) {
	snap, pub, err := c.locatePublication(ctx)
	if err != nil {
		return "", err
	}
	where := fmt.Sprintf("%s is at %s. ", markdown.Code(snap.request.Branch), snap.head.Short())
	switch {
	case pub.Head != snap.head:
		return where +
			"No review of that commit has started: it is queued, or its event was lost. `/wavegate rerun` starts one.", nil
	case pub.Conclusion == "":
		return where + "Its review is running.", nil
	}
	text := where + "**" + markdown.Text(pub.Title) + "**\n\n" + remarkOf(pub)
	record, err := c.Ledger.Record(ctx, pub.Record)
	if record == nil {
		return text, err
	}
	if remarkOf(pub) == "" {
		text += record.Next()
	}
	if slices.ContainsFunc(snap.pulls, func(pull *forge.Pull) bool { return !pull.IsOpen() }) && snap.pull == nil {
		text += " Its pull request was closed, and wavegate doesn't reopen one."
	}
	text += "\n\n"
	for _, problem := range record.Problems {
		text += markdown.Block(markdown.Cut(problem, 2000))
	}
	open := record.FindingsThat(review.Question, review.Change, review.Disclosure)
	for _, f := range open[:min(len(open), 20)] {
		text += fmt.Sprintf("- `%s` %s\n", f.Key, markdown.Text(markdown.Cut(f.Message, 300)))
	}
	return text, nil
}

func (c *call) showSiblings(ctx context.Context) (string, error) {
	snap, err := c.locateComment(ctx)
	if err != nil {
		return "", err
	}
	if snap.isFork {
		snap.request.Commit, err = c.Origin.PinPull(ctx, snap.pull.Number, snap.request.Row)
		if err != nil {
			return "", err
		}
	}
	milestone, err := c.milestone(ctx, snap.contractRow)
	if err != nil {
		return "", err
	}
	snap.request.Siblings, snap.request.Landed, err = c.siblings(ctx, snap.request.Base, milestone)
	if err != nil {
		return "", err
	}
	siblings, stops, err := c.Project.Siblings(ctx, snap.request)
	if fault, ok := errors.AsType[*gitops.InputError](err); ok {
		return "", refused(inputErrorVerdict(fault).remark)
	} else if len(stops) > 0 {
		return "", refused(c.Markdown.Finding(stops[0]))
	}
	return markdown.Siblings(siblings), err
}

func (c *call) explain(ctx context.Context) (string, error) {
	_, record, err := c.locateRecord(ctx)
	if err != nil {
		return "", err
	}
	finding, err := loop.FindFinding(record, c.Args[0])
	if err != nil {
		return "", err
	}
	return c.Markdown.Explanation(finding), nil
}
