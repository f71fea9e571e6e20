package server

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/app/internal/tasks"
	"wavegate/gitops"
	"wavegate/internal/lists"
	"wavegate/review"
)

// task is what a row or a pull request is held to: an issue on GitHub, a file on the default branch, or
// an issue of another tracker.
type task struct {
	loop.Issue
	onGitHub  *forge.Issue // nil for the others
	isTracked bool         // it is the other tracker's
}

func taskOf(issue *forge.Issue) task {
	text := loop.Text{Source: fmt.Sprint("#", issue.Number), Body: issue.Body}
	return task{Issue: loop.Issue{Text: text, Title: issue.Title, Labels: issue.LabelNames()}, onGitHub: issue}
}

// readTask reads a row's task as it is now. It returns nil if there is none of that id.
func (r *repo) readTask(ctx context.Context, id string) (*task, error) {
	if id == "" {
		return nil, nil
	}
	found, err := tasks.Tracker{Command: r.IssueCommand, Repo: r.Served}.Find(ctx, r.Project, id)
	if err != nil {
		return nil, err
	} else if tasks.IsFound(found) {
		body, err := found.File.Decode()
		return &task{Issue: loop.Issue{Text: loop.Text{Source: "#" + id, Body: body}}, isTracked: found.Untrusted}, err
	} else if tasks.Number(id) == 0 {
		return nil, nil
	}
	issue, err := r.Issue(ctx, tasks.Number(id))
	if issue == nil {
		return nil, err
	}
	return new(taskOf(issue)), err
}

// addClosedIssues gives a pull request the issues that its body closes, and those that are linked from its sidebar.
func (r *repo) addClosedIssues(ctx context.Context, snap *snapshot) error {
	linked, err := r.LinkedIssues(ctx, snap.pull.Number)
	if err != nil {
		return err
	}
	slices.Sort(linked)
	numbers := lists.Unique(append(r.Closes(snap.pull.Body), linked...))
	if snap.closesTooMany = len(numbers) > forge.MostClosed; snap.closesTooMany {
		return nil
	}
	for _, number := range numbers {
		issue, err := r.Issue(ctx, number)
		if fault, refused := asInputError(err); refused {
			snap.fault = fault
		} else if err != nil {
			return err
		} else if issue != nil {
			snap.tasks = append(snap.tasks, taskOf(issue))
		}
	}
	return nil
}

// answersClosedIssue reports whether the row's issue was closed before its branch had a pull request.
func (snap *snapshot) answersClosedIssue() bool {
	return snap.isRow && len(snap.pulls) == 0 && snap.issue() != nil && snap.issue().State == "closed"
}

// trustsProbes reports whether the task's author could have pushed its commands themselves.
func (r *repo) trustsProbes(ctx context.Context, t task) (bool, error) {
	if t.onGitHub == nil {
		return !t.isTracked, nil
	}
	return r.canWrite(ctx, t.onGitHub.User)
}

// issue returns the row's issue if that is on GitHub, and otherwise nil.
func (snap *snapshot) issue() *forge.Issue {
	if snap.contractRow == "" || len(snap.tasks) == 0 {
		return nil
	}
	return snap.tasks[0].onGitHub
}

// fileTerms returns a digest of what the default branch's file for a task asks for, or "" without one.
func (r *repo) fileTerms(ctx context.Context, id string) (string, error) {
	if id == "" {
		return "", nil
	}
	issue, err := r.Project.Task(ctx, id)
	if fault, refused := asInputError(err); refused {
		return fault.Problem, nil
	} else if !tasks.IsFound(issue) {
		return "", err
	}
	return loop.Issue{Text: loop.Text{Body: string(issue.File.Content)}}.Terms(), err
}

// refuseTaskFile refuses a command on an issue that only shares its number with a task's file.
func (r *repo) refuseTaskFile(ctx context.Context, row string) error {
	if terms, err := r.fileTerms(ctx, row); terms == "" {
		return err
	}
	return refused("Row " + row + " is a task in the repository, and not this issue. Comment on its pull request.")
}

// followTaskFile queues a reconcile of a row whose task's file has changed, since no event says that it has.
// The caller must hold the row's lock.
func (r *repo) followTaskFile(ctx context.Context, pub *ledger.Publication) error {
	terms, err := r.fileTerms(ctx, pub.Task)
	if err != nil || terms == pub.TaskTerms || pub.Head == "" {
		return err
	} else if err := r.queueReconcile(ctx, reconcileJob{Target: pub.Target}); err != nil {
		return err
	}
	pub.TaskTerms = terms
	return r.Ledger.SavePublication(ctx, r.Key, pub)
}

// describedTerms gives a pull request that has no task its own description. It returns a digest of the
// criteria in that, which is nil if there are none.
func (r *repo) describedTerms(ctx context.Context, snap *snapshot) ([]string, error) {
	snap.request.Description = nil
	if snap.pull == nil || len(snap.request.Issues) > 0 || snap.awaitsOK() || snap.closesTooMany {
		return nil, nil
	}
	snap.request.Description = &review.File{Name: "the description", Content: []byte(forge.AuthorsPart(snap.pull.Body))}
	contract, err := r.Project.Described(ctx, *snap.request.Description)
	if _, refused := asInputError(err); refused { // the review reports it
		return []string{"unreadable"}, nil
	} else if len(contract.Criteria) == 0 {
		return nil, err
	}
	return review.Difference(review.Contract{}, contract), err
}

func asInputError(err error) (*gitops.InputError, bool) {
	return errors.AsType[*gitops.InputError](err)
}
