package local

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"wavegate/app/internal/loop"
	"wavegate/review"
)

// task gathers what a row's next worker is told.
func (c *Clone) task(ctx context.Context, state *rowState, phase phase) (task loop.Task, err error) {
	task = loop.Task{
		History: state.history,
		Branch:  state.Branch,
		Wave:    &loop.WaveTask{Outputs: state.Outputs, Planning: phase == planning},
	}
	task.Lessons, err = c.Ledger.All(ctx, c.key, loop.Lesson)
	if err != nil {
		return task, err
	}
	// Use the review that caused the fix round, even if there have been manual reviews since.
	current := state.history.After(loop.Rollback)
	failed := current.Binding().LastReview()
	order := current.After(loop.Finish).Last(loop.Brief, loop.HandBack)
	if at := slices.IndexFunc(current, func(r loop.Receipt) bool { return r.ID == order.Subject }); at >= 0 {
		failed = current[at]
	}
	task.Record, err = c.Ledger.RecordOf(ctx, failed)
	if err != nil {
		return task, err
	}

	note := func(format string, args ...any) {
		task.Wave.Notes = append(task.Wave.Notes, fmt.Sprintf(format, args...))
	}
	if overlap := current.Last(loop.Guard).Words; overlap != "" {
		note("Other workers are busy beside this row. %s Keep your changes there small.", overlap)
	}
	if kept := current.Last(loop.Keep); kept.Seq > current.Last(loop.Start).Seq {
		note("The worker before you left changes uncommitted, and they weren't reviewed. `git show %s` shows them.",
			kept.Subject)
	}
	switch last := current.LastTurn(); {
	case last.IsGivingUp():
		note("The worker before you gave up, and a person has run the wave again. Any commits of its are on the branch. %s", last.Words)
	case last.Subject == string(loop.OutOfContext) && phase == working:
		task.Wave.Handover, err = c.handover(ctx, state, last)
	case last.Verb == loop.Fail && last.Subject != string(loop.Interrupted):
		note("The last attempt failed, and its commits are on the branch. %s", last.Words)
	case last.Verb == loop.Fail:
		note("The worker before you was interrupted. Its commits are on the branch.")
	}
	return task, err
}

// handover sums up the branch for a worker that replaces one which ran out of context.
func (c *Clone) handover(ctx context.Context, state *rowState, failure loop.Receipt) (*loop.Handover, error) {
	const most = 60
	h := &loop.Handover{}
	for _, report := range state.history.Reports() {
		account, _ := review.ReadReport(report) // only readable ones are stored
		h.Decisions = append(h.Decisions, account.Decisions...)
		if string(report.Content) == failure.Content {
			h.NextSteps = account.NextSteps
		}
	}
	bases, err := c.Repo.MergeBases(ctx, state.start(), state.Origin.Tip(state.base))
	if err != nil || len(bases) == 0 {
		return h, err
	}
	changes, err := c.Repo.Diff(ctx, bases[0], state.start())
	if err != nil {
		return nil, err
	}
	for _, change := range changes[:min(len(changes), most)] {
		h.Files = append(h.Files, change.Path)
	}
	if len(changes) > most {
		h.Files = append(h.Files, fmt.Sprintf("and %d more", len(changes)-most))
	}
	commits, err := c.Repo.Commits(ctx, state.start(), bases[0])
	for _, commit := range slices.Backward(commits[:min(len(commits), most)]) {
		subject, _, _ := strings.Cut(commit.Message, "\n")
		h.State = append(h.State, "Committed "+commit.ID.Short()+": "+subject)
	}
	return h, err
}
