package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"wavegate/app/internal/loop"
	"wavegate/app/internal/tasks"
	"wavegate/gitops"
	"wavegate/review"
)

// ReadIssue reads the issue that a user names: by its file, its number, or another tracker's key.
func (a *App) ReadIssue(ctx context.Context, clone Clone, name string) (review.Issue, error) {
	if idIn(name) == "" {
		return issueInFile(name)
	}
	s, err := a.openForTasks(ctx, clone)
	if s.Origin != nil {
		defer func() { _ = s.Origin.Forget(context.WithoutCancel(ctx)) }() // a ref that stays does no harm
	}
	if err != nil {
		return review.Issue{}, err
	}
	return a.issueByID(ctx, clone, s.Project, idIn(name))
}

// namedIssue is ReadIssue in an open clone. The path of one of the policy's tasks stands for its id, so
// that the default branch's version counts.
func (a *App) namedIssue(ctx context.Context, clone Clone, s loop.Subject, name string) (review.Issue, error) {
	if id := idIn(name); id != "" {
		return a.issueByID(ctx, clone, s.Project, id)
	} else if id := s.Project.TaskIn(pathIn(s.Origin.Repo(), name)); id != "" {
		if issue, err := s.Project.Task(ctx, id); tasks.IsFound(issue) {
			return *issue, err
		}
	}
	return issueInFile(name)
}

// pathIn returns a file's path from the top of the working tree, or "" if it isn't there.
func pathIn(repo *gitops.Repo, name string) string {
	path, err := filepath.Abs(name)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if inside, _ := filepath.Rel(repo.Dir(), path); err == nil && filepath.IsLocal(inside) {
		return inside
	}
	return ""
}

// openForTasks opens a clone's default branch. Outside a clone, or in one that has no default branch,
// there are no task files, and the project has the default policy.
func (a *App) openForTasks(ctx context.Context, clone Clone) (s loop.Subject, err error) {
	s.Project = review.Defaults()
	repo, err := a.openRepo(ctx, clone)
	if isInput(err) {
		return s, nil
	} else if err != nil {
		return s, err
	}
	if s.Origin, err = clone.origin(ctx, repo, true); err != nil {
		s.Origin, err = repo.Fetched(ctx, clone.remote(repo))
	}
	if err == nil && s.Origin.DefaultBranch() != "" {
		s.Project, err = review.Open(ctx, s.Origin, clone.Policy)
	}
	return s, err
}

// idIn returns the task's id that a name stands for, or "" for a file. A file may be named like a key.
func idIn(name string) string {
	id := review.TaskID(name)
	if _, err := os.Stat(name); err == nil && tasks.Number(id) == 0 {
		return ""
	}
	return id
}

func issueInFile(name string) (review.Issue, error) {
	file, err := ReadFile(name)
	return review.Issue{File: file}, cmp.Or(err, review.CheckIssueFile(file))
}

// ReadFile reads a file that a user names, or standard input for "-". It stops at 16 MiB, which every
// reader refuses as too large.
func ReadFile(name string) (_ review.File, err error) {
	file := os.Stdin
	if name == "-" {
		name = "standard input"
	} else if file, err = os.Open(name); err == nil {
		defer func() { _ = file.Close() }()
	}
	var content []byte
	if err == nil {
		content, err = io.ReadAll(io.LimitReader(file, 16<<20))
	}
	if fault, ok := errors.AsType[*fs.PathError](err); ok {
		err = &gitops.InputError{
			Problem: fmt.Sprintf("can't read %s: %v", name, fault.Err),
			Mend:    "check the path; it is taken from the current folder",
		}
	}
	return review.File{Name: name, Content: content}, err
}

// findTask looks in the repository's task files and the operator's tracker, as tasks.Tracker.Find does.
// The user asks for this review, so the task's probes run whoever wrote them.
func (a *App) findTask(ctx context.Context, project *review.Project, id string) (*review.Issue, error) {
	issue, err := tasks.Tracker{Command: a.config.IssueCommand}.Find(ctx, project, id)
	if issue != nil {
		issue.Untrusted = false
	}
	return issue, err
}

// issueByID reads a task that must exist: from findTask, or else from GitHub.
func (a *App) issueByID(ctx context.Context, clone Clone, project *review.Project, id string) (review.Issue, error) {
	issue, err := a.findTask(ctx, project, id)
	switch number := tasks.Number(id); {
	case err != nil:
		return review.Issue{}, err
	case tasks.IsFound(issue):
		return *issue, nil
	case number != 0 && (issue == nil || clone.isOnGitHub(ctx)):
		return a.FetchIssue(ctx, clone, number)
	case issue == nil:
		return review.Issue{}, &gitops.InputError{
			Problem: "there is no file " + id + ", and nothing says where to find such a task",
			Mend:    "set WAVEGATE_ISSUE_COMMAND, or give the policy's tasks a pattern with {key}",
		}
	}
	return review.Issue{}, missingTask(id)
}

func missingTask(id string) error {
	return &gitops.InputError{Problem: "there is no task " + id, Mend: "check the id; a task's file must be on the default branch"}
}

// issueOfBranch returns the task that a branch's name points to, or nil. It asks GitHub if askGitHub is
// set, or the policy's tasks lack that number. A row that is locked to another issue keeps that one.
func (a *App) issueOfBranch(
	ctx context.Context, clone Clone, s loop.Subject, branch string, locked *loop.Issue, askGitHub bool,
) (*review.Issue, error) {
	id := s.Project.Row(branch).Issue
	if id == "" || (locked != nil && locked.ForReview().Number != id) {
		return nil, nil
	}
	issue, err := a.findTask(ctx, s.Project, id)
	number := tasks.Number(id)
	switch {
	case err != nil || tasks.IsFound(issue):
	case locked != nil:
		return nil, nil
	case number != 0 && (askGitHub || issue != nil) && clone.isOnGitHub(ctx):
		fetched, err := a.FetchIssue(ctx, clone, number)
		return &fetched, err
	}
	return issue, err
}
