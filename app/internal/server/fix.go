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
	return errors.Join(l.complete(ctx, p), l.lookAtOtherPulls(ctx, p))
}

// handedBack is the verdict on a row for which nothing may start.
func (r *repo) handedBack(ctx context.Context, p *plan) (verdict, error) {
	back := p.history.HandedBack()
	v := verdict{
		conclusion: forge.ActionRequired, title: "Handed back: a maintainer declined this row",
		remark: markdown.Text(markdown.Cut(back.Reason(), 2000)) + "\n\nNothing further starts for it until a maintainer comments `/wavegate relock`.\n",
	}
	if back.Verb == loop.HandBack {
		if v.title = "Handed back: the fix rounds ran out"; back.Head == p.head {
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
// round is left.
func (l *look) notify(ctx context.Context, standing *ledger.Standing, p *plan) error {
	settings := l.Project.Settings()
	step, failed := p.history.Gate(p.now())
	next := p.history.Fix(failed, settings.FixRounds)
	if settings.Notify.Dispatch+settings.Notify.Mention == "" || step != loop.ToFix || standing.Conclusion != forge.Failure || !next.Exists() || p.history.Briefed(failed) {
		return nil
	}
	if due := standing.Since.Add(settings.Notify.Quiet); time.Now().Before(due) {
		return l.enqueue(ctx, lookJob{Target: p.target, Due: due})
	}
	if next.Verb == loop.HandBack {
		return errors.Join(l.Ledger.Append(ctx, l.Key, standing.Row, next), l.lookAtOtherPulls(ctx, p), errSuperseded)
	}
	if sent, err := l.send(ctx, standing, p, failed, next); err != nil || !sent {
		return err
	}
	return l.Ledger.Append(ctx, l.Key, standing.Row, next)
}

// send reports whether the brief reached a worker by any of the policy's ways.
func (l *look) send(ctx context.Context, standing *ledger.Standing, p *plan, failed, next loop.Receipt) (sent bool, err error) {
	record, err := l.Ledger.RecordOf(ctx, failed)
	if err != nil {
		return false, err
	}
	task, err := l.Ledger.Task(ctx, l.Key, p.history, record)
	if err != nil {
		return false, err
	}
	notify, brief, issue := l.Project.Settings().Notify, task.Within(longestBrief), p.issues[0].Number
	if sent = notify.Mention != ""; sent {
		marker := "<!-- wavegate:" + next.ID + " -->\n"
		earlier, err := l.FindComment(ctx, issue, marker)
		if err == nil && earlier == nil {
			_, err = l.AddComment(ctx, issue, fmt.Sprintf("%s%s Please mend the branch %s as this brief says. This is fix round %d.\n\n%s",
				marker, notify.Mention, markdown.Code(record.Branch), next.Round, markdown.Block(brief)))
		}
		if err != nil {
			return false, err
		}
	}
	if notify.Dispatch == "" {
		return sent, nil
	}
	err = l.Dispatch(ctx, notify.Dispatch, forge.FixOrder{ID: next.ID, Row: standing.Row, Branch: record.Branch, Head: record.Head, Round: next.Round, Brief: brief})
	if refusal, ok := errors.AsType[*forge.Error](err); ok && refusal.Wait == 0 && (refusal.Status == http.StatusForbidden || refusal.Status == http.StatusUnprocessableEntity) {
		standing.Notice = "\nThe `repository_dispatch` event wasn't sent. " + markdown.Text(refusal.Error()) + "\n"
		return sent, l.Ledger.Stand(ctx, l.Key, standing)
	}
	return err == nil, err
}
