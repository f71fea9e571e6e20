package server

import (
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
	// longestBrief leaves room for the verdict in a comment. As JSON it may double, and a dispatch takes 64 KB.
	longestBrief = 24_000
)

// countAsked spends a round, or hands the row back, if a review that somebody asked for has failed.
func (l *look) countAsked(ctx context.Context, p *plan) error {
	settings := l.Project.Settings()
	if !p.ownsRow() || !p.asked().Exists() || settings.Observe {
		return nil
	}
	next := p.history.Asked(p.history.Evidence(p.now()), settings.FixRounds)
	if err := l.Ledger.Append(ctx, l.Key, p.request.Row, next...); err != nil || !loop.History(next).HandedBack().Exists() {
		return err
	}
	return errors.Join(l.complete(ctx, p), l.lookAtOthers(ctx, p))
}

// handedBack is the verdict on a row for which nothing may start.
func (r *repo) handedBack(ctx context.Context, p *plan) (verdict, error) {
	back := p.history.HandedBack()
	v := verdict{
		conclusion: forge.ActionRequired, title: "Handed back: a maintainer declined this row",
		remark: markdown.Text(markdown.Cut(back.Reason(), 2000)) + "\n\nNothing further starts for it until a maintainer comments `/wavegate relock`.\n",
	}
	if back.Verb == loop.HandBack {
		if v.title = "Handed back: the fix rounds ran out"; back.Content == "" {
			v.title = "Handed back: a criterion can't be met as it is written"
		} else if back.Head == p.head {
			v.conclusion = forge.Failure
		}
	}
	record, err := r.Ledger.RecordOf(ctx, p.history.LastReview())
	if record != nil {
		v.remark += markdown.LastFindings(record)
	}
	return v, err
}

// label keeps the replan label on the issue of a row that is handed back. It takes off only its own.
func (r *repo) label(ctx context.Context, standing *ledger.Standing, issue *forge.Issue, history loop.History) error {
	wanted := history.HandedBack().Exists()
	has := slices.ContainsFunc(issue.LabelNames(), func(name string) bool { return strings.EqualFold(name, replanLabel) })
	if has != wanted && (wanted || standing.Labelled) {
		if err := r.SetLabel(ctx, issue.Number, replanLabel, wanted); err != nil {
			return err
		}
	}
	if standing.Labelled == wanted {
		return nil
	}
	standing.Labelled = wanted
	return r.Ledger.Stand(ctx, r.Key, standing)
}

// notify hands a failed row's brief to a worker once the branch has gone quiet, or the row back if no
// round is left. A branch with no change yet has had no attempt.
func (l *look) notify(ctx context.Context, standing *ledger.Standing, p *plan) error {
	settings := l.Project.Settings()
	step, failed := p.history.Gate(p.now())
	if settings.Notify.Dispatch+settings.Notify.Mention == "" || step != loop.ToFix || standing.Conclusion != forge.Failure ||
		p.issues[0].State == "closed" || slices.Contains(failed.Review.Blocked, "empty-diff") {
		return nil
	}
	next := p.history.Briefed(failed)
	if !next.Exists() {
		next = p.history.Fix(failed, settings.FixRounds)
	}
	switch due := standing.Since.Add(settings.Notify.Quiet); {
	case !next.Exists():
		return nil
	case next.Seq == 0 && time.Now().Before(due):
		return l.lookAt(ctx, lookJob{Target: p.target, Due: due})
	case next.Verb == loop.HandBack:
		return errors.Join(l.Ledger.Append(ctx, l.Key, standing.Row, next), l.lookAtOthers(ctx, p), errSuperseded)
	}
	record, err := l.Ledger.RecordOf(ctx, failed)
	if err != nil {
		return err
	}
	task, err := l.Ledger.Task(ctx, l.Key, p.history, record)
	if err != nil {
		return err
	}
	order := forge.FixOrder{ID: next.ID, Row: standing.Row, Branch: record.Branch, Head: record.Head, Round: next.Round, Brief: task.Within(longestBrief)}
	// The round is spent as soon as either way has worked.
	if settings.Notify.Mention != "" && next.Seq == 0 {
		if err := l.mention(ctx, p.issues[0].Number, settings.Notify.Mention, order); err != nil {
			return err
		}
		if err := l.Ledger.Append(ctx, l.Key, standing.Row, next); err != nil {
			return err
		}
	}
	if settings.Notify.Dispatch == "" || p.history.Last(verbDispatch).Subject == next.ID {
		return nil
	}
	err = l.Dispatch(ctx, settings.Notify.Dispatch, order)
	if refusal, ok := errors.AsType[*forge.Error](err); ok && refusal.Wait == 0 && (refusal.Status == http.StatusForbidden || refusal.Status == http.StatusUnprocessableEntity) {
		standing.Notice = "\nThe `repository_dispatch` event wasn't sent. " + markdown.Text(refusal.Error()) + "\n"
		return l.Ledger.Stand(ctx, l.Key, standing)
	} else if err != nil {
		return err
	}
	return l.Ledger.Append(ctx, l.Key, standing.Row, next, loop.Made(verbDispatch, next.ID, ""))
}

func (r *repo) mention(ctx context.Context, issue int, login string, order forge.FixOrder) error {
	marker := "<!-- wavegate:" + order.ID + " -->\n"
	earlier, err := r.FindComment(ctx, issue, marker)
	if err == nil && earlier == nil {
		_, err = r.AddComment(ctx, issue, fmt.Sprintf("%s%s Please mend the branch %s as this brief says. This is fix round %d.\n\n%s",
			marker, login, markdown.Code(order.Branch), order.Round, markdown.Quiet(order.Brief)))
	}
	return err
}
