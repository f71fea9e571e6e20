package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/app/internal/markdown"
)

const (
	replanLabel = "replan"
	// maxBrief leaves room for the verdict in a comment. It also fits the 64 KB limit of a dispatch
	// event, even if JSON escapes double its size.
	maxBrief = 24_000
)

// countAsked spends a round, or hands the row back, if a review that somebody asked for has failed.
func (rec *reconciler) countAsked(ctx context.Context, snap *snapshot) error {
	settings := rec.Project.Settings()
	if !snap.ownsRow() || !snap.lastRequest().Exists() || settings.Observe {
		return nil
	}
	next := snap.history.Asked(snap.history.Evidence(snap.now()), settings.FixRounds)
	if err := rec.Ledger.Append(ctx, rec.Key, snap.request.Row, next...); err != nil ||
		!loop.History(next).HandedBack().Exists() {
		return err
	}
	return errors.Join(rec.fillRequest(ctx, snap), rec.reconcileRelated(ctx, snap))
}

// handedBack returns the verdict to publish for a row that was handed back.
func (r *repo) handedBack(ctx context.Context, snap *snapshot) (verdict, error) {
	back := snap.history.HandedBack()
	v := verdict{
		conclusion: forge.ActionRequired, title: "Handed back: a maintainer declined this row",
		remark: markdown.Text(markdown.Cut(back.Reason(), 2000)) +
			"\n\nNothing further starts for it until a maintainer comments `/wavegate relock`.\n",
	}
	if back.Verb == loop.HandBack {
		v.title = "Handed back: the fix rounds ran out"
		if back.Content == "" {
			v.title = "Handed back: a criterion can't be met as it is written"
		} else if back.Head == snap.head {
			v.conclusion = forge.Failure
		}
	}
	record, err := r.Ledger.RecordOf(ctx, snap.history.LastReview())
	if record != nil {
		v.remark += r.Markdown.LastFindings(record)
	}
	return v, err
}

// syncLabel keeps the replan label on the issue while its row is handed back. It removes the label
// only if wavegate added it.
func (r *repo) syncLabel(ctx context.Context, pub *ledger.Publication, issue *forge.Issue, history loop.History) error {
	wanted := history.HandedBack().Exists()
	has := slices.ContainsFunc(issue.LabelNames(), func(name string) bool {
		return strings.EqualFold(name, replanLabel)
	})
	if has != wanted && (wanted || pub.Labelled) {
		if err := r.SetLabel(ctx, issue.Number, replanLabel, wanted); err != nil {
			return err
		}
	}
	if pub.Labelled == wanted {
		return nil
	}
	pub.Labelled = wanted
	return r.Ledger.SavePublication(ctx, r.Key, pub)
}

// notify sends a failed row's fix brief to a worker, once pushes to the branch have paused. If no
// fix round is left, it hands the row back instead. An empty diff doesn't count as a failed
// attempt.
func (rec *reconciler) notify(ctx context.Context, pub *ledger.Publication, snap *snapshot) error {
	settings := rec.Project.Settings()
	step, failed := snap.history.Gate(snap.now())
	// An agent that is mentioned on a pull request keeps its branch.
	issue := cmp.Or(snap.issue(), &forge.Issue{})
	thread := cmp.Or(cmp.Or(snap.pull, &forge.Pull{}).Number, issue.Number)
	mentions := settings.Notify.Mention != "" && thread != 0
	if (settings.Notify.Dispatch == "" && !mentions) || step != loop.ToFix || pub.Conclusion != forge.Failure ||
		issue.State == "closed" || slices.Contains(failed.Review.Blocked, "empty-diff") {
		return nil
	}
	next := snap.history.Briefed(failed)
	if !next.Exists() {
		next = snap.history.Fix(failed, settings.FixRounds)
	}
	switch due := pub.Since.Add(settings.Notify.Quiet); {
	case !next.Exists():
		return nil
	case next.Seq == 0 && time.Now().Before(due):
		return rec.queueReconcile(ctx, reconcileJob{Target: snap.target, Due: due})
	case next.Verb == loop.HandBack:
		return errors.Join(rec.Ledger.Append(ctx, rec.Key, pub.Row, next), rec.reconcileRelated(ctx, snap),
			errSuperseded)
	}
	record, err := rec.Ledger.RecordOf(ctx, failed)
	if err != nil {
		return err
	}
	task, err := rec.Ledger.Task(ctx, rec.Key, snap.history, record)
	if err != nil {
		return err
	}
	order := forge.FixOrder{
		ID:     next.ID,
		Row:    pub.Row,
		Branch: record.Branch,
		Head:   record.Head,
		Round:  next.Round,
		Brief:  task.TruncatedBrief(maxBrief),
	}
	// The round is spent as soon as the mention or the dispatch has succeeded.
	if mentions && next.Seq == 0 {
		if err := rec.mention(ctx, thread, settings.Notify.Mention, order); err != nil {
			return err
		}
		if err := rec.Ledger.Append(ctx, rec.Key, pub.Row, next); err != nil {
			return err
		}
	}
	if settings.Notify.Dispatch == "" || snap.history.Last(verbDispatch).Subject == next.ID {
		return nil
	}
	err = rec.Dispatch(ctx, settings.Notify.Dispatch, order)
	if refusal, ok := errors.AsType[*forge.Error](err); ok && refusal.Wait == 0 &&
		(refusal.Status == http.StatusForbidden || refusal.Status == http.StatusUnprocessableEntity) {
		pub.Notice = "\nThe `repository_dispatch` event wasn't sent. " + markdown.Text(refusal.Error()) + "\n"
		return rec.Ledger.SavePublication(ctx, rec.Key, pub)
	} else if err != nil {
		return err
	}
	return rec.Ledger.Append(ctx, rec.Key, pub.Row, next, loop.NewReceipt(verbDispatch, next.ID, ""))
}

// mention posts the brief as a comment that mentions the worker, unless it was posted before.
func (r *repo) mention(ctx context.Context, issue int, login string, order forge.FixOrder) error {
	marker := "<!-- wavegate:" + order.ID + " -->\n"
	earlier, err := r.FindComment(ctx, issue, marker)
	if err == nil && earlier == nil {
		_, err = r.AddComment(ctx, issue,
			fmt.Sprintf("%s%s Please mend the branch %s as this brief says. This is fix round %d.\n\n%s",
				marker, login, markdown.Code(order.Branch), order.Round, markdown.Block(order.Brief)))
	}
	return err
}
