package app

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"time"

	"wavegate/app/internal/local"
	"wavegate/app/internal/loop"
	"wavegate/app/internal/memo"
	"wavegate/gitops"
	"wavegate/review"
)

// This file finds the task of a working tree.

// FoundTask says which task a check had.
type FoundTask struct {
	Name string     `json:"name"`
	From TaskSource `json:"from"`
}

// TaskSource is how a task was found.
type TaskSource string

// The sources, in the order in which they are tried.
const (
	fromFlag     TaskSource = "--issue"
	fromVariable TaskSource = "WAVEGATE_ISSUE"
	fromMemory   TaskSource = "the issue last given for this branch"
	fromName     TaskSource = "the branch's name"
	fromLock     TaskSource = "the row's lock"
)

// addTask gives the working tree its task, its row, and what the ledger holds of that row.
func (a *App) addTask(ctx context.Context, clone Clone, options CheckOptions, w *workingTree) error {
	request := &w.request
	issue, from, err := a.givenIssue(ctx, clone, options, w)
	if err != nil {
		return err
	}
	request.Row = cmp.Or(request.Row, cmp.Or(issue, &review.Issue{}).Number, w.Project.Row(request.Branch).ID)
	if options.NoIssue {
		return nil
	}
	if w.history, err = a.ledger.History(ctx, w.Key, request.Row); err != nil {
		return err
	}
	if issue == nil {
		from = fromName
		if issue, err = a.issueOfBranch(ctx, clone, w.Subject, request.Branch, w.history.Locked(), true); err != nil {
			return err
		} else if issue != nil && issue.Missing {
			request.Notes = append(request.Notes, "The branch's name points to the task "+issue.Number+", and there is none, so its review will ask for a person.")
			issue = nil
		}
	}
	if locked := w.history.Locked(); issue == nil && locked != nil {
		issue, from = new(locked.ForReview()), fromLock
	}
	if issue != nil {
		request.Issues = []review.Issue{*issue}
		w.task = &FoundTask{Name: cmp.Or(issue.File.Name, issue.Number), From: from}
	}
	w.history = append(w.history, applyHistory(w.history, request)...)
	return nil
}

// givenIssue returns the task that the user names now, or named before. It returns nil for none.
func (a *App) givenIssue(ctx context.Context, clone Clone, options CheckOptions, w *workingTree) (*review.Issue, TaskSource, error) {
	switch name := a.config.Issue; {
	case options.NoIssue:
		a.givenIssues().Delete(w.place)
		a.givenIssues().Delete(placeOf(w.Origin.Repo(), w.Origin.DefaultBranch()))
		return nil, "", nil
	case options.Issue != "":
		issue, err := a.namedIssue(ctx, clone, w.Subject, options.Issue)
		if err == nil {
			a.rememberIssue(w.Subject, w.place, w.baseTip(), issue)
		}
		return &issue, fromFlag, err
	case name != "":
		if !filepath.IsAbs(name) && review.TaskID(name) == "" { // a hook may run in any folder
			name = filepath.Join(w.Origin.Repo().Dir(), name)
		}
		issue, err := a.namedIssue(ctx, clone, w.Subject, name)
		return &issue, fromVariable, err
	}
	last := a.lastGiven(ctx, w)
	if last == nil {
		return nil, "", nil
	}
	given := last.ForReview()
	if last.Source == "" {
		given.File.Name = "the text that was given"
		return &given, fromMemory, nil
	}
	issue, err := a.namedIssue(ctx, clone, w.Subject, last.Source)
	now, _ := local.TaskOf(issue) // what isn't text has lost all that it asked for
	switch {
	case err != nil:
		w.request.Notes = append(w.request.Notes, "The task can't be read now, so it was taken as it was when it was given.")
	case issue.Number == "" && slices.ContainsFunc(now.Since(*last), func(edit string) bool { return edit[0] == '-' }):
		w.request.Notes = append(w.request.Notes, "The task's file no longer asks for all that it did, so it was taken as it was when it was given.")
	default:
		given = issue
	}
	return &given, fromMemory, nil
}

// rememberedIssue is an issue that a user named, with where and when they did.
type rememberedIssue struct {
	loop.Issue
	Dir     string
	BaseTip gitops.OID
	At      time.Time
}

// givenIssues holds the issue that was last given for each place.
func (a *App) givenIssues() memo.DiskCache {
	return memo.DiskCache{Dir: filepath.Join(a.config.Home, "checks", "issues"), TTL: 90 * 24 * time.Hour}
}

func (a *App) rememberIssue(s loop.Subject, place string, baseTip gitops.OID, issue review.Issue) {
	if task, err := local.TaskOf(issue); err == nil { // otherwise the review says that it can't be read
		encoded, _ := json.Marshal(rememberedIssue{task, s.Origin.Repo().Dir(), baseTip, time.Now()}) // it is plain data
		a.givenIssues().Put(place, encoded)
	}
}

// lastGiven returns the issue that was last given for the branch, unless that was an earlier branch of the
// same name. One that was given on the default branch lasts until that moves, and passes to a branch that
// was started in the same folder and isn't named for a task.
func (a *App) lastGiven(ctx context.Context, w *workingTree) *loop.Issue {
	repo, branch := w.Origin.Repo(), w.request.Branch
	var own, onDefault rememberedIssue
	if branch != w.Origin.DefaultBranch() && json.Unmarshal(a.givenIssues().Get(w.place), &own) == nil && !repo.BranchMade(ctx, branch).After(own.At) {
		return &own.Issue
	}
	if json.Unmarshal(a.givenIssues().Get(placeOf(repo, w.Origin.DefaultBranch())), &onDefault) != nil ||
		onDefault.BaseTip != w.baseTip() || onDefault.Dir != repo.Dir() || w.Project.Row(branch).Issue != "" {
		return nil
	} else if branch != w.Origin.DefaultBranch() {
		encoded, _ := json.Marshal(rememberedIssue{Issue: onDefault.Issue, At: time.Now()}) // it is plain data
		a.givenIssues().Put(w.place, encoded)
		a.givenIssues().Delete(placeOf(repo, w.Origin.DefaultBranch()))
	}
	return &onDefault.Issue
}
