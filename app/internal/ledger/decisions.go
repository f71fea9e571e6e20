package ledger

import (
	"context"
	"encoding/json"
	"time"

	"wavegate/review"
)

// Entry is a decision, with the row that it is about.
type Entry struct {
	review.Decision
	Row string    `json:"row"`
	At  time.Time `json:"at"`
}

// Decide appends a decision. One with the id of an earlier one is dropped, so a job may run twice.
func (l *Ledger) Decide(ctx context.Context, repo, row string, decision review.Decision) error {
	entry := Entry{decision, row, time.Now().UTC()}
	encoded, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	return l.exec(ctx, `INSERT INTO decisions (repo, row_id, id, verb, decision, stored_at) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
		repo, row, decision.ID, string(decision.Verb), string(encoded), entry.At.UnixNano())
}

// Decisions returns a row's decisions, oldest first.
func (l *Ledger) Decisions(ctx context.Context, repo, row string) ([]review.Decision, error) {
	return decode[review.Decision](l.texts(ctx, `SELECT decision FROM decisions WHERE repo = $1 AND row_id = $2 ORDER BY stored_at`, repo, row))
}

// DecisionsTo returns all of a repository's decisions of one kind, oldest first.
func (l *Ledger) DecisionsTo(ctx context.Context, repo string, verb review.Verb) ([]Entry, error) {
	return decode[Entry](l.texts(ctx, `SELECT decision FROM decisions WHERE repo = $1 AND verb = $2 ORDER BY stored_at`, repo, string(verb)))
}
