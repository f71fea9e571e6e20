package app

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"time"

	"wavegate/app/internal/local"
	"wavegate/app/internal/loop"
	"wavegate/app/internal/memo"
	"wavegate/review"
)

// This file finds the task of a working tree.

// FoundTask says which task a check had.
type FoundTask struct {
	Name string     `json:"name"`
	From TaskSource `json:"from"`
	path string     // of its file, if it has one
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
		}
	}
	if locked := w.history.Locked(); issue == nil && locked != nil {
		issue, from = new(locked.ForReview()), fromLock
	}
	if issue != nil {
		request.Issues = []review.Issue{*issue}
		w.task = &FoundTask{Name: cmp.Or(issue.File.Name, issue.Number), From: from}
		if path, err := filepath.Abs(issue.File.Name); err == nil && issue.Number == "" {
			w.task.path, _ = filepath.EvalSymlinks(path) // it has none if it was read from a pipe
		}
	}
	w.history = append(w.history, applyHistory(w.history, request)...)
	return nil
}

// givenIssue returns the task that the user names now, or named before. It returns nil for none.
func (a *App) givenIssue(ctx context.Context, clone Clone, options CheckOptions, w *workingTree) (*review.Issue, TaskSource, error) {
	read := func(name string) (issue review.Issue, err error) {
		if id := idIn(name); id != "" {
			return a.issueByID(ctx, clone, w.Project, id)
		}
		return issueInFile(name)
	}
	switch name := a.config.Issue; {
	case options.NoIssue:
		a.givenIssues().Delete(w.place)
		return nil, "", nil
	case options.Issue != "":
		issue, err := read(options.Issue)
		if err == nil {
			a.rememberIssue(w.place, issue)
		}
		return &issue, fromFlag, err
	case name != "":
		if !filepath.IsAbs(name) && review.TaskID(name) == "" { // a hook may run in any folder
			name = filepath.Join(w.Origin.Repo().Dir(), name)
		}
		issue, err := read(name)
		return &issue, fromVariable, err
	}
	var last loop.Issue
	if json.Unmarshal(a.givenIssues().Get(w.place), &last) != nil {
		return nil, "", nil
	}
	if last.Source != "" {
		if issue, err := read(last.Source); err == nil {
			return &issue, fromMemory, nil
		}
		w.request.Notes = append(w.request.Notes, "The task can't be read now, so it was taken as it was when it was given.")
	}
	issue := last.ForReview()
	if last.Source == "" {
		issue.File.Name = "the text that was given"
	}
	return &issue, fromMemory, nil
}

// givenIssues holds the issue that was last given for each place.
func (a *App) givenIssues() memo.DiskCache {
	return memo.DiskCache{Dir: filepath.Join(a.config.Home, "checks", "issues"), TTL: 90 * 24 * time.Hour}
}

func (a *App) rememberIssue(place string, issue review.Issue) {
	if task, err := local.TaskOf(issue); err == nil { // otherwise the review says that it can't be read
		encoded, _ := json.Marshal(task) // it is plain data
		a.givenIssues().Put(place, encoded)
	}
}
