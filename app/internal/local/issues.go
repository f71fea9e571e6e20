package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"wavegate/app/internal/loop"
	"wavegate/app/internal/tasks"
	"wavegate/review"
)

// TaskOf converts an issue to the form that a receipt stores, which includes where to read it
// again.
func TaskOf(issue review.Issue) (loop.Issue, error) {
	source := "#" + issue.Number
	if issue.Number == "" {
		source = pathOf(issue.File)
	}
	body, err := issue.File.Decode()
	return loop.Issue{Text: loop.Text{Source: source, Body: body}, Title: issue.Title, Labels: issue.Labels}, err
}

// pathOf returns the absolute path of a file, or "" for what can't be read twice, such as a pipe.
func pathOf(file review.File) string {
	path, err := filepath.Abs(file.Name)
	if info, statErr := os.Stat(path); err != nil || statErr != nil || !info.Mode().IsRegular() ||
		strings.HasPrefix(path, "/dev/") {
		return ""
	}
	return path
}

// sourceOf returns where a planned row's issue is: "#" and an id, or a file's path. A file may be named like a key.
func sourceOf(plan *loop.LockedPlan, row review.PlanRow) string {
	path := row.Issue
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(plan.Path), path)
	}
	id := review.TaskID(row.Issue)
	if _, err := os.Stat(path); id != "" && (err != nil || tasks.Number(id) != 0) {
		return "#" + id
	}
	return path
}

// readIssue reads an issue as it is now, and checks that its contract is clear.
func (c *Clone) readIssue(ctx context.Context, project *review.Project, source string) (task loop.Issue, err error) {
	var issue review.Issue
	if id, byID := strings.CutPrefix(source, "#"); byID {
		issue, err = c.FetchIssue(ctx, project, id)
	} else {
		issue.File, err = readFile(source)
	}
	if err == nil {
		task, err = TaskOf(issue)
	}
	if err == nil {
		_, err = task.Contract()
	}
	return task, err
}

// refuseEmpty refuses to lock an empty issue file, unless the row is locked to an empty issue already.
// An issue on GitHub may be no more than its title.
func refuseEmpty(issue loop.Issue, locked *loop.Issue) error {
	if strings.HasPrefix(issue.Source, "#") || locked != nil && review.CheckIssueFile(locked.File()) != nil {
		return nil
	}
	return review.CheckIssueFile(issue.File())
}

func readFile(path string) (review.File, error) {
	content, err := os.ReadFile(path)
	if fault, ok := errors.AsType[*fs.PathError](err); ok {
		err = inputError("check the path; a plan's issues are found from the plan's folder",
			"can't read %s: %v", path, fault.Err)
	}
	return review.File{Name: path, Content: content}, err
}
