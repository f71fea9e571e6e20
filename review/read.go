package review

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"wavegate/gitops"
	"wavegate/review/internal/change"
	"wavegate/review/internal/contract"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/report"
	"wavegate/review/internal/risk"
	"wavegate/review/internal/rules"
)

// readTask reads the issues and the worker's reports. Its only error is a report that can't be read.
func readTask(request Request) (task evidence.Task, err error) {
	task = readIssues(request.Issues)
	task.Rivals, task.HandedBack = request.Rivals, request.HandedBack
	if class, declared := risk.Parse(request.Risk); declared {
		task.Contract.Risk = class
	}
	for i, file := range request.EarlierReports {
		if earlier, err := report.Parse(file); err == nil { // one that can't be read disclosed nothing
			task.EarlierReports = append(task.EarlierReports, earlier)
			if i < request.ReviewedReports {
				task.ReviewedReports++
			}
			if i < request.SupersededReports {
				task.SupersededReports++
			}
		}
	}
	if request.Report != nil {
		task.Report, err = report.Parse(*request.Report)
	}
	return task, err
}

// readIssues makes one contract of all the issues. It allows the files that any of them allows.
func readIssues(issues []Issue) (task evidence.Task) {
	all, allowsAnyFile := &task.Contract, false
	for i, issue := range issues {
		read, c := readIssue(issue)
		task.Issues = append(task.Issues, read)
		task.IssueOf = append(task.IssueOf, slices.Repeat([]int{i}, len(c.Criteria))...)
		for _, note := range c.Notes {
			task.Notes = append(task.Notes, "In the issue, "+note+".")
		}
		all.Criteria = append(all.Criteria, c.Criteria...)
		all.Files, all.Excluded = append(all.Files, c.Files...), append(all.Excluded, c.Excluded...)
		all.Base, allowsAnyFile = cmp.Or(all.Base, c.Base), allowsAnyFile || len(c.Files) == 0
		if c.Risk.Exceeds(all.Risk) {
			all.Risk = c.Risk
		}
	}
	if allowsAnyFile {
		all.Files = nil
	}
	return task
}

// readIssue parses an issue, and compares its contract with the locked one.
func readIssue(issue Issue) (evidence.Issue, Contract) {
	read := evidence.Issue{Number: issue.Number, Title: issue.Heading(), File: issue.File, Missing: issue.Missing, Untrusted: issue.Untrusted}
	c, err := contract.Parse(issue.File, issue.Labels)
	read.Fault, _ = errors.AsType[*gitops.InputError](err)
	read.Wishes = contract.Wishes(issue.File, c.Criteria)
	if read.Fault != nil || issue.Missing || issue.Locked == nil {
		return read, c
	}
	locked, err := contract.Parse(issue.Locked.File, issue.Locked.Labels)
	if err != nil { // an earlier release could read it, and what it asked for mustn't drop out unnoticed
		read.Edits = []string{"- an issue that can't be read"}
	}
	read.Edits = append(read.Edits, contract.Difference(locked, c)...)
	if locked.Risk.Exceeds(c.Risk) { // it may rise freely, but falls only with a new lock
		c.Risk = locked.Risk
	}
	return read, c
}

// readChange reads the diff, the policy that the branch proposes, and the row's commits. After an
// error, it returns what it had read by then.
func (r *pipeline) readChange(ctx context.Context, at evidence.Location) (c evidence.Change, err error) {
	if c.Diff, err = change.Read(ctx, r.repo, at.Anchor, at.Head, r.policy); err != nil || len(c.Diff.Files) == 0 {
		return c, err
	}
	// Under a broken policy, only a branch that could mend it is reviewed.
	if c.Diff.File(policy.Path) == nil {
		err = r.policyErr
	} else {
		c.PolicyFault, err = r.policyFaultAt(ctx, at.Head)
	}
	if err != nil {
		return c, err
	}
	if r.policyErr != nil {
		c.Notes = append(c.Notes, "The default branch's policy is broken, so the defaults applied: "+r.policyErr.Error()+".")
	}

	landed := r.landedTips(ctx, at)
	if c.Commits, err = r.repo.Commits(ctx, at.Head, landed...); err != nil {
		return c, err
	}
	if parent := r.undeclaredParent(c.Commits); parent != "" {
		c.Parent = r.origin.Tip(parent)
		c.Notes = append(c.Notes, "The branch is stacked on "+parent+", so only a test that fails on that branch's code shows this one's change.")
	}
	if c.Squashed, err = r.repo.AlreadyMade(ctx, at.Anchor, at.BaseTip, c.Diff.Changes()); err != nil || len(c.Squashed) == 0 {
		return c, err
	}
	parent, err := r.squashedParent(ctx, at, c.Commits)
	if parent != "" {
		c.Commits, err = r.repo.Commits(ctx, at.Head, append(landed, parent)...)
	}
	return c, err
}

// undeclaredParent returns the other row whose tip is the newest of the commits below the head, or "".
func (r *pipeline) undeclaredParent(commits []gitops.Commit) string {
	rows := map[gitops.OID]string{}
	for _, branch := range r.origin.Branches() {
		row := r.Row(branch)
		if (row.Matches || slices.Contains(r.request.Siblings, branch)) && row.ID != r.request.Row && branch != r.request.Branch {
			rows[r.origin.Tip(branch)] = branch
		}
	}
	for _, commit := range commits[min(1, len(commits)):] {
		// A row that was only just started from this one's last head is its child.
		wasOwnHead := r.request.Previous != nil && r.request.Previous.Head == commit.ID
		if parent := rows[commit.ID]; parent != "" && !wasOwnHead && !r.request.MergeGroup {
			return parent
		}
	}
	return ""
}

// readHead reads what the criteria will be held against: the head's tests, and the names and files that they speak of.
func (r *pipeline) readHead(ctx context.Context, e *evidence.Evidence) (_ *change.Catalog, _ change.Lookup, err error) {
	diff, suite := e.Change.Diff, &change.Suite{}
	if rules.NeedsSuite(e) {
		if suite, err = diff.ReadSuite(ctx, r.repo); err != nil {
			return nil, change.Lookup{}, err
		}
	}
	names, files := rules.WhatToLookUp(e)
	lookup, err := diff.LookUp(ctx, r.repo, e.Location.Head, names, files)
	return change.NewCatalog(diff, suite), lookup, err
}

// policyFaultAt returns what is wrong with a commit's policy, or nil.
func (r *pipeline) policyFaultAt(ctx context.Context, commit gitops.OID) (*gitops.InputError, error) {
	proposed, err := r.policyAt(ctx, commit, r.request.Branch)
	if err != nil || proposed == nil {
		return nil, err
	}
	fault, _ := errors.AsType[*gitops.InputError](CheckPolicy(File{Name: policy.Path, Content: proposed.Content}))
	return fault, nil
}

// landedTips returns the commits whose history isn't the row's own: the base's tip, and the tips of
// landed rows that the repository has.
func (r *pipeline) landedTips(ctx context.Context, at evidence.Location) []gitops.OID {
	tips := []gitops.OID{at.BaseTip}
	for _, branch := range r.request.Landed {
		if tip := r.origin.Tip(branch); tip != "" && tip != at.Head {
			if known, err := r.repo.Resolve(ctx, string(tip)); err == nil && known != "" {
				tips = append(tips, known)
			}
		}
	}
	return tips
}

// squashedParent returns the newest commit below the head whose whole change the base has, or "". That
// is the tip of a parent that was squashed: its commits aren't on the base, but all that they led to is.
func (r *pipeline) squashedParent(ctx context.Context, at evidence.Location, commits []gitops.Commit) (gitops.OID, error) {
	const deepest = 100
	for _, commit := range commits[min(1, len(commits)):min(deepest, len(commits))] {
		changes, err := r.repo.Diff(ctx, at.Anchor, commit.ID)
		if err != nil {
			return "", err
		}
		made, err := r.repo.AlreadyMade(ctx, at.Anchor, at.BaseTip, changes)
		if err != nil {
			return "", err
		}
		if len(made) > 0 && len(made) == len(changes) {
			return commit.ID, nil
		}
	}
	return "", nil
}
