package app

import (
	"context"
	"errors"
	"fmt"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/app/internal/markdown"
	"wavegate/app/internal/server"
	"wavegate/gitops"
	"wavegate/review"
)

// Chain is a repository's receipts, with the faults that were found in them.
type Chain = ledger.Chain

// Shown is everything that the ledger holds about a row.
type Shown struct {
	Row
	// Record is of the current review, or else the newest, and may be nil. The disclosures that were
	// resolved after that review are marked so.
	Record   *review.Record `json:"record"`
	Plan     string         `json:"plan,omitempty"`
	Brief    string         `json:"brief"` // for its next worker
	Receipts []Receipt      `json:"receipts"`
}

// PullBody renders the row as the body of a pull request.
func (s *Shown) PullBody() string {
	if s.Record == nil {
		return markdown.Text(s.Detail) + "\n"
	}
	title := ""
	if issue := s.History.Locked(); issue != nil {
		title = issue.Title
	}
	body := markdown.Opening(s.Record, title) + Markdown(s.Record)
	if s.State != Validated && s.State != Landed {
		return fmt.Sprintf("**This row is `%s`, not validated.** %s\n\n%s", s.State, markdown.Text(s.Detail), body)
	}
	return body
}

// Show reads a row of a clone. If served is OWNER/REPO, it reads that repository's row from the
// server's ledger instead.
func (a *App) Show(ctx context.Context, clone Clone, served, id string) (*Shown, error) {
	row, task, err := a.loadRow(ctx, clone, served, id)
	if err != nil {
		return nil, err
	}
	if row.Record != nil {
		row.Record = row.History.WithResolutions(row.Record)
	}
	return &Shown{row, row.Record, row.History.WrittenPlan().Words, task.Brief(), row.History}, nil
}

func (a *App) loadRow(ctx context.Context, clone Clone, served, id string) (row Row, task loop.Task, err error) {
	if served == "" {
		c, err := a.openLocalClone(ctx, clone)
		if err != nil {
			return row, task, err
		}
		return c.Show(ctx, id)
	}
	key, err := a.keyOf(ctx, clone, served)
	if err == nil {
		err = a.ledger.Check(ctx, key)
	}
	if err == nil {
		row, err = server.RowOf(ctx, a.ledger, key, id)
	}
	if err != nil {
		return row, task, err
	} else if len(row.History) == 0 {
		return row, task, &gitops.InputError{
			Problem: fmt.Sprintf("the ledger has no row %q of %s", id, served),
			Mend:    "give an issue's number, or PR-N for another pull request",
		}
	}
	task, err = a.ledger.Task(ctx, key, row.History, row.Record)
	return row, task, err
}

// keyOf returns the ledger's key for a served repository or, if served is empty, for the clone.
func (a *App) keyOf(ctx context.Context, clone Clone, served string) (string, error) {
	if served != "" {
		_, key, err := server.FindRepo(ctx, a.ledger, served)
		return key, err
	}
	repo, err := gitops.Open(ctx, clone.Dir)
	if err != nil {
		return "", err
	}
	return repo.Store(), nil
}

// Log reads the receipts of a clone, or of a served repository as Show does. If the chain is
// broken, it returns the readable receipts and the faults.
func (a *App) Log(ctx context.Context, clone Clone, served string) (*Chain, error) {
	key, err := a.keyOf(ctx, clone, served)
	if err != nil {
		return nil, err
	}
	return a.ledger.Chain(ctx, key)
}

// VerifyLedger checks every receipt and record of every repository.
func (a *App) VerifyLedger(ctx context.Context) ([]*Chain, error) {
	names, err := a.ledger.RepoKeys(ctx)
	chains := make([]*Chain, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		chains[i], err = a.ledger.Verify(ctx, names[i])
	}
	return chains, err
}

// BackUpLedger copies the ledger to a new SQLite file. The server may be running.
func (a *App) BackUpLedger(ctx context.Context, path string) error { return a.ledger.Backup(ctx, path) }

// MoveLedger copies a SQLite ledger into the configured PostgreSQL, which must be empty, and
// verifies the copy. An empty path means the state folder's ledger. The file is left unchanged.
func (a *App) MoveLedger(ctx context.Context, path string) (_ []*Chain, err error) {
	if a.config.DatabaseURL == "" {
		return nil, &gitops.InputError{
			Problem: "WAVEGATE_DATABASE_URL is not set",
			Mend:    "set it to the PostgreSQL database that the ledger is to move to",
		}
	}
	source := ledger.InFile(path)
	if path == "" {
		source = ledger.InHome(a.config.Home)
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	if err := source.MoveTo(ctx, a.ledger); err != nil {
		return nil, err
	}
	return a.VerifyLedger(ctx)
}
