package server

import (
	"context"
	"fmt"
	"strconv"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/app/internal/markdown"
)

// milestone returns the milestone of a row's issue, or the zero one if the row is not an issue.
func (r *repo) milestone(ctx context.Context, row string) (forge.Milestone, error) {
	t, err := r.readTask(ctx, row)
	if t == nil || t.onGitHub == nil {
		return forge.Milestone{}, err
	}
	return t.onGitHub.Milestone, err
}

// RowOf returns a row as the server last saw it.
func RowOf(ctx context.Context, l *ledger.Ledger, key, id string) (loop.Row, error) {
	pub, err := l.Publication(ctx, key, id)
	if err != nil {
		return loop.Row{}, err
	}
	return l.ServedRow(ctx, key, pub)
}

// board returns the rows of the comment's milestone, and a list of what is left to clean up.
func (c *call) board(ctx context.Context) (board loop.Board, cleanUp []string, err error) {
	snap, _, err := c.locateRecord(ctx)
	if err != nil {
		return board, nil, err
	}
	milestone, err := c.milestone(ctx, snap.contractRow)
	if err != nil {
		return board, nil, err
	} else if milestone.Number == 0 {
		return board, nil, refused("A wave is a milestone, and this is no issue in one.")
	}
	issues, err := c.issuesOf(ctx, milestone)
	board.Name = milestone.Title
	for _, issue := range issues {
		row, err := RowOf(ctx, c.Ledger, c.Key, strconv.Itoa(issue.Number))
		switch {
		case err != nil:
			return board, nil, err
		case row.State == loop.Pending && issue.State == "closed":
			cleanUp = append(cleanUp,
				fmt.Sprintf("Issue %d was closed without any review, so it is no row.", issue.Number))
			continue
		case row.State == loop.Landed && row.History.HasLanded(row.Branch, c.Origin.Tip(row.Branch)) &&
			c.Origin.Tip(row.Branch) != "":
			cleanUp = append(cleanUp, fmt.Sprintf("The branch %s has landed, and can be deleted.", row.Branch))
		}
		board.Rows = append(board.Rows, row)
	}
	return board, cleanUp, err
}

func (c *call) showWave(ctx context.Context) (string, error) {
	board, _, err := c.board(ctx)
	text := fmt.Sprintf(
		"**%s**: %s\n\n| Row | Branch | State | Fix rounds | Open disclosures | |\n|---|---|---|---|---|---|\n",
		markdown.Text(board.Name), board.Tally())
	for _, row := range board.Rows {
		line := fmt.Sprintf("| #%s | %s | %s | %d | %d | %s |\n", row.ID, markdown.Text(row.Branch), row.State,
			row.FixRounds, len(row.Disclosures), markdown.Text(markdown.Cut(row.Detail, 200)))
		if len(text)+len(line) < markdown.BodyLimit {
			text += line
		}
	}
	return text, err
}

func (c *call) closeWave(ctx context.Context) (string, error) {
	board, cleanUp, err := c.board(ctx)
	if err != nil {
		return "", err
	}
	if chain, err := c.Ledger.Verify(ctx, c.Key); err != nil {
		return "", err
	} else if len(chain.Faults) > 0 {
		return "", refused("The wave can't be closed, because the ledger's chain is broken: " +
			chain.Faults[0].Problem + ".")
	}
	learnt, err := c.Ledger.All(ctx, c.Key, loop.Lesson, loop.Proposal)
	if err != nil {
		return "", err
	}
	closing := loop.NewClosing(board, learnt, cleanUp)
	text := "### " + markdown.Text(closing.Headline()) + "\n\n" + board.Tally() + ". Next: " +
		markdown.Text(closing.Next) + "\n"
	for _, section := range closing.Sections() {
		text += markdown.List(section.Title, *section.Lines, markdown.BodyLimit/(len(closing.Sections())+1))
	}
	if !closing.Closed {
		return "", refused(text)
	}
	return text, c.decide(ctx, "", closing.Receipt())
}
