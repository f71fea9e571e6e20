package server

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/riverqueue/river"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/app/internal/slash"
	"wavegate/review"
)

// answerTimeout is how long a page waits to hear what came of its decisions.
const answerTimeout = 20 * time.Second

// Decide has a worker take decisions from the pages, since only a worker can read the policy and the branches.
// For each it returns why nothing has been recorded, or "".
func Decide(ctx context.Context, l *ledger.Ledger, decisions []ledger.Decision) (refusals []string, err error) {
	queue, err := l.Queue(ctx, &river.Config{})
	ids := make([]string, len(decisions))
	for i := 0; i < len(ids) && err == nil; i++ {
		ids[i] = "page-" + ledger.NewID()
		err = queue.Add(ctx, decisionJob{decisions[i], ids[i], time.Now()})
	}
	for deadline := time.Now().Add(answerTimeout); len(refusals) < len(ids) && err == nil; {
		var answer *string
		if answer, err = l.Answer(ctx, ids[len(refusals)]); answer != nil {
			refusals = append(refusals, *answer)
		} else if time.Now().After(deadline) || !sleep(ctx, 50*time.Millisecond) {
			refusals = append(refusals, "No worker has got to it yet. It stays queued, and shows on the row's page if it is recorded.")
		}
	}
	return refusals, err
}

// workDecision runs a decision from the pages as the slash-command of that name.
func (s *workerSession) workDecision(ctx context.Context, job *river.Job[decisionJob]) error {
	d := job.Args
	return s.withRepo(ctx, job.JobRow, d.Target.Repo, normal, func(ctx context.Context, r *repo) (err error) {
		c := &call{
			repo: r, id: d.ID, fromPage: &d.Decision, event: forge.Event{Sender: forge.User{Login: d.By}, At: d.At},
			Call: slash.Call{Name: string(d.Ruling.Verb), Args: strings.Fields(d.Ruling.Target + " " + d.Ruling.Words)},
		}
		if err = r.fetch(ctx); err == nil {
			c.role, err = r.roleOf(ctx, c.event.Sender)
		}
		if err == nil {
			_, err = c.dispatch(ctx)
		}
		var refusal string
		if no, ok := errors.AsType[refused](err); ok {
			refusal = string(no)
		} else if fault, ok := asInputError(err); ok {
			refusal = loop.Refusal(fault)
		} else if err != nil {
			return err
		}
		return r.Ledger.SaveAnswer(ctx, d.ID, refusal)
	})
}

// checkSeen refuses a decision from the pages unless the row is as they showed it.
func (c *call) checkSeen(snap *snapshot, record *review.Record) error {
	isRetry := slices.ContainsFunc(snap.history, func(r loop.Receipt) bool { return r.ID == c.id })
	switch {
	case c.fromPage == nil || isRetry:
		return nil
	case snap.request.Row != c.fromPage.Row:
		return refused("The branch is another row's by now.")
	}
	return snap.history.CheckSeen(c.fromPage.Seen, snap.head, record)
}
