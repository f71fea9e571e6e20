package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/app/internal/markdown"
	"wavegate/review"
)

const (
	commentMarker = "<!-- wavegate:row -->"
	maxPullBody   = 65_000
)

// publish posts the verdict, and only then opens the pull request. Doing it twice changes nothing.
func (rec *reconciler) publish(ctx context.Context, pub *ledger.Publication, snap *snapshot) error {
	err := rec.completeCheck(ctx, pub)
	rec.concluded = err == nil
	if err != nil || !snap.isRow || pub.CheckName == observingName {
		return err
	}
	record, _, err := rec.render(ctx, pub)
	if err != nil {
		return err
	}
	moved := false
	switch {
	case snap.pull != nil:
		pub.Pull, err = snap.pull.Number, rec.rewriteBlock(ctx, pub, snap, record)
	// Open one only if the branch never had one: a closed or merged pull request stays that way.
	case len(snap.pulls) == 0 && pub.Conclusion == forge.Success && record != nil && snap.mayOpen(record):
		moved, err = rec.openPull(ctx, pub, snap, record)
	}
	// Go on after an error, so that the issue gets its comment even if no pull request could be
	// opened.
	err = errors.Join(err, rec.Ledger.SavePublication(ctx, rec.Key, pub))
	if issue := snap.issue(); snap.ownsRow() && issue != nil {
		err = errors.Join(err, rec.syncLabel(ctx, pub, issue, snap.history), rec.notify(ctx, pub, snap),
			rec.syncComment(ctx, pub, issue.Comments > 0))
	} else if snap.ownsRow() {
		err = errors.Join(err, rec.notify(ctx, pub, snap))
	}
	if err == nil && moved {
		return errSuperseded
	}
	return err
}

// pullBodyBlock renders wavegate's part of a pull request's body, in at most room bytes.
func (r *repo) pullBodyBlock(pub *ledger.Publication, snap *snapshot, record *review.Record, room int) string {
	text := forge.BlockStart + "\n"
	if record != nil {
		text += markdown.Opening(record, snap.title())
	}
	if snap.issue() != nil && !snap.history.HandedBack().Exists() {
		text += "Closes #" + snap.contractRow + "\n\n"
	} else if snap.issue() == nil && snap.contractRow != "" && len(snap.tasks) > 0 {
		text += "Task: " + markdown.Text(snap.contractRow) + "\n\n"
	}
	if pub.Remark != "" {
		text += pub.Remark + "\n\n"
	}
	if record != nil {
		text += r.Markdown.Record(record, min(room-len(text)-len(forge.BlockEnd), markdown.BodyLimit)-1) + "\n"
	}
	return text + forge.BlockEnd
}

func (snap *snapshot) title() string {
	if len(snap.tasks) == 0 {
		return ""
	}
	return strings.TrimSpace(snap.tasks[0].ForReview().Heading())
}

// openPull opens the row's pull request. It reports whether the branch had moved past the reviewed
// commit by then.
func (rec *reconciler) openPull(
	ctx context.Context, pub *ledger.Publication, snap *snapshot, record *review.Record,
) (moved bool, err error) {
	pull, err := rec.OpenPull(ctx, forge.NewPull{
		Title: markdown.Cut(markdown.Plain(cmp.Or(snap.title(), record.Branch)), 250),
		Head:  record.Branch,
		Base:  record.Base,
		Body:  rec.pullBodyBlock(pub, snap, record, maxPullBody),
	})
	if forge.HasStatus(err, http.StatusUnprocessableEntity) && strings.Contains(err.Error(), "No commits between") {
		return false, nil // it has been merged some other way
	} else if err != nil { // if one exists by now, the next attempt finds and adopts it
		return false, err
	}
	rec.log.Info("opened a pull request", "number", pull.Number)
	pub.Pull = pull.Number
	return pull.Head.SHA != record.Head, nil
}

// rewriteBlock replaces wavegate's block of the body, or adds one, and leaves every other byte
// alone.
func (rec *reconciler) rewriteBlock(
	ctx context.Context, pub *ledger.Publication, snap *snapshot, record *review.Record,
) error {
	before, after, found := forge.AroundBlock(snap.pull.Body)
	if !found && before != "" {
		before += "\n\n"
	}
	body := before + rec.pullBodyBlock(pub, snap, record, maxPullBody-len(before)-len(after)) + after
	if len(body) > maxPullBody || strings.ReplaceAll(body, "\r", "") == strings.ReplaceAll(snap.pull.Body, "\r", "") {
		return nil
	}
	return rec.EditPull(ctx, snap.pull.Number, body)
}

func (r *repo) commentBody(ctx context.Context, pub *ledger.Publication) (string, error) {
	body := commentMarker + "\n"
	if pub.Pull != 0 {
		body += fmt.Sprintf("Pull request: #%d\n\n", pub.Pull)
	}
	record, text, err := r.render(ctx, pub)
	switch {
	case record == nil:
		return body + "### " + markdown.Text(pub.Title) + "\n\n" + text, err
	case record.Outcome != review.ChangesRequested:
		return body + text, err
	}
	history, err := r.Ledger.History(ctx, r.Key, pub.Row)
	if err != nil {
		return "", err
	}
	task, err := r.Ledger.Task(ctx, r.Key, history, record)
	brief := fmt.Sprintf("\nFix rounds spent: %d of %d.\n%s\n<details><summary>Fix brief</summary>\n\n%s\n</details>\n",
		task.History.Rounds(), r.Project.Settings().FixRounds, pub.Notice,
		markdown.Block(task.TruncatedBrief(maxBrief)))
	return body + r.Markdown.Record(record, markdown.BodyLimit-len(brief)) + brief, err
}

// syncComment creates or updates the row's single comment on its issue. If mayExist is set, it
// first looks for a comment whose id wasn't saved.
func (r *repo) syncComment(ctx context.Context, pub *ledger.Publication, mayExist bool) error {
	issue, err := strconv.Atoi(pub.Row)
	if err != nil {
		return err
	}
	body, err := r.commentBody(ctx, pub)
	if err != nil {
		return err
	} else if loop.Digest(body) == pub.CommentDigest {
		return nil
	}

	if pub.CommentID == 0 && mayExist {
		found, err := r.FindComment(ctx, issue, commentMarker)
		if err != nil {
			return err
		} else if found != nil {
			pub.CommentID, pub.CommentDigest = found.ID, loop.Digest(found.Body)
		}
	}
	if pub.CommentID != 0 && pub.CommentDigest != loop.Digest(body) {
		err = r.EditComment(ctx, pub.CommentID, body)
		if forge.HasStatus(err, http.StatusNotFound) {
			pub.CommentID, err = 0, r.Ledger.SavePublication(ctx, r.Key, pub) // somebody deleted it
		}
	}
	if err == nil && pub.CommentID == 0 {
		if err = r.Ledger.SavePublication(ctx, r.Key, pub); err == nil {
			pub.CommentID, err = r.AddComment(ctx, issue, body)
		}
	}
	if err != nil {
		return err
	}
	pub.CommentDigest = loop.Digest(body)
	return r.Ledger.SavePublication(ctx, r.Key, pub)
}
