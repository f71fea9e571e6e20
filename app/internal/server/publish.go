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
	blockStart    = "<!-- wavegate:verdict -->"
	blockEnd      = "<!-- /wavegate:verdict -->"
	commentMarker = "<!-- wavegate:row -->"
	largestBody   = 65_000
)

// publish posts the verdict, and only then opens the pull request. Doing it twice changes nothing.
func (l *look) publish(ctx context.Context, standing *ledger.Standing, p *plan) error {
	err := l.conclude(ctx, standing)
	if l.concluded = err == nil; err != nil || !p.isRow || standing.CheckName == observingName {
		return err
	}
	record, _, err := l.render(ctx, standing)
	if err != nil {
		return err
	}
	moved := false
	switch {
	case p.pull != nil:
		standing.Pull, err = p.pull.Number, l.rewriteBlock(ctx, standing, p, record)
	// One that somebody closed or merged stays so.
	case len(p.pulls) == 0 && standing.Conclusion == forge.Success && record != nil && p.mayOpen(record):
		moved, err = l.openPull(ctx, standing, p, record)
	}
	// A pull request that can't be opened mustn't keep the comment from its row.
	err = errors.Join(err, l.Ledger.Stand(ctx, l.Key, standing))
	if p.ownsRow() {
		err = errors.Join(err, l.label(ctx, standing, p.issues[0], p.history), l.notify(ctx, standing, p), l.comment(ctx, standing, p.issues[0].Comments > 0))
	}
	if err == nil && moved {
		return errSuperseded
	}
	return err
}

// block is wavegate's part of a pull request's body.
func block(standing *ledger.Standing, p *plan, record *review.Record, room int) string {
	text := blockStart + "\n"
	if record != nil {
		text += markdown.Opening(record, p.title())
	}
	if p.contractRow != "" && len(p.issues) > 0 && !p.history.HandedBack().Exists() {
		text += "Closes #" + p.contractRow + "\n\n"
	}
	if standing.Remark != "" {
		text += standing.Remark + "\n\n"
	}
	if record != nil {
		text += markdown.Record(record, min(room-len(text)-len(blockEnd), markdown.BodyLimit)-1) + "\n"
	}
	return text + blockEnd
}

func (p *plan) title() string {
	if len(p.issues) == 0 {
		return ""
	}
	return strings.TrimSpace(p.issues[0].Title)
}

// openPull reports whether the branch had moved on by the time that GitHub opened it.
func (l *look) openPull(ctx context.Context, standing *ledger.Standing, p *plan, record *review.Record) (moved bool, err error) {
	pull, err := l.OpenPull(ctx, forge.NewPull{
		Title: markdown.Cut(markdown.Plain(cmp.Or(p.title(), record.Branch)), 250), Head: record.Branch, Base: record.Base, Body: block(standing, p, record, largestBody),
	})
	if forge.HasStatus(err, http.StatusUnprocessableEntity) && strings.Contains(err.Error(), "No commits between") {
		return false, nil // it has been merged some other way
	} else if err != nil { // if one exists by now, the next attempt finds and adopts it
		return false, err
	}
	l.log.Info("opened a pull request", "number", pull.Number)
	standing.Pull = pull.Number
	return pull.Head.SHA != record.Head, nil
}

// rewriteBlock replaces wavegate's block of the body, or adds one, and leaves every other byte alone.
func (l *look) rewriteBlock(ctx context.Context, standing *ledger.Standing, p *plan, record *review.Record) error {
	before, after := p.pull.Body, ""
	if end := strings.LastIndex(before, blockEnd); end >= 0 && strings.Contains(before[:end], blockStart) {
		before, after = before[:strings.LastIndex(before[:end], blockStart)], before[end+len(blockEnd):]
	} else if before != "" {
		before += "\n\n"
	}
	body := before + block(standing, p, record, largestBody-len(before)-len(after)) + after
	if len(body) > largestBody || strings.ReplaceAll(body, "\r", "") == strings.ReplaceAll(p.pull.Body, "\r", "") {
		return nil
	}
	return l.EditPull(ctx, p.pull.Number, body)
}

func (r *repo) commentBody(ctx context.Context, standing *ledger.Standing) (string, error) {
	body := commentMarker + "\n"
	if standing.Pull != 0 {
		body += fmt.Sprintf("Pull request: #%d\n\n", standing.Pull)
	}
	record, text, err := r.render(ctx, standing)
	switch {
	case record == nil:
		return body + "### " + markdown.Text(standing.Title) + "\n\n" + text, err
	case record.Outcome != review.ChangesRequested:
		return body + text, err
	}
	history, err := r.Ledger.History(ctx, r.Key, standing.Row)
	if err != nil {
		return "", err
	}
	task, err := r.Ledger.Task(ctx, r.Key, history, record)
	brief := fmt.Sprintf("\nFix rounds spent: %d of %d.\n%s\n<details><summary>Fix brief</summary>\n\n%s\n</details>\n",
		task.History.Rounds(), r.Project.Settings().FixRounds, standing.Notice, markdown.Quiet(task.Within(longestBrief)))
	return body + markdown.Record(record, markdown.BodyLimit-len(brief)) + brief, err
}

// comment keeps the row's one comment on its issue up to date.
func (r *repo) comment(ctx context.Context, standing *ledger.Standing, mayExist bool) error {
	issue, err := strconv.Atoi(standing.Row)
	if err != nil {
		return err
	}
	body, err := r.commentBody(ctx, standing)
	if err != nil {
		return err
	} else if loop.Digest(body) == standing.CommentDigest {
		return nil
	}

	if standing.CommentID == 0 && mayExist {
		found, err := r.FindComment(ctx, issue, commentMarker)
		if err != nil {
			return err
		} else if found != nil {
			standing.CommentID, standing.CommentDigest = found.ID, loop.Digest(found.Body)
		}
	}
	if standing.CommentID != 0 && standing.CommentDigest != loop.Digest(body) {
		if err = r.EditComment(ctx, standing.CommentID, body); forge.HasStatus(err, http.StatusNotFound) {
			standing.CommentID, err = 0, r.Ledger.Stand(ctx, r.Key, standing) // somebody deleted it
		}
	}
	if err == nil && standing.CommentID == 0 {
		if err = r.Ledger.Stand(ctx, r.Key, standing); err == nil {
			standing.CommentID, err = r.AddComment(ctx, issue, body)
		}
	}
	if err != nil {
		return err
	}
	standing.CommentDigest = loop.Digest(body)
	return r.Ledger.Stand(ctx, r.Key, standing)
}
