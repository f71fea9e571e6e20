package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"wavegate/review"
)

// The table "glimpses" holds what passes: what only the web pages read, and what is known of dying workers. No
// verdict depends on it, so its entries are overwritten and are not part of the hash chain.

// Running is a review that is under way.
type Running struct {
	Row, Wave, Branch string
	Since             time.Time
	Activities        []review.Activity
}

// RunningTTL is how long a review counts as running after its last SaveRunning.
const RunningTTL = 15 * time.Second

func putPageCache[T any](ctx context.Context, l *Ledger, repo, kind, name string, value T) error {
	return l.inTx(ctx, func(tx *sql.Tx) error { return putGlimpse(ctx, l, tx, repo, kind, name, value) })
}

func putGlimpse[T any](ctx context.Context, l *Ledger, tx *sql.Tx, repo, kind, name string, value T) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = execCount(ctx, tx, `INSERT INTO glimpses (repo, kind, name, at, value) VALUES ($1, $2, $3, `+l.sql.now+`, $4)
		ON CONFLICT (repo, kind, name) DO UPDATE SET at = excluded.at, value = excluded.value`,
		repo, kind, name, string(encoded))
	return err
}

// SaveRunning stores the progress of a running review.
func (l *Ledger) SaveRunning(ctx context.Context, repo string, running Running) error {
	return putPageCache(ctx, l, repo, "running", running.Row, running)
}

// DeleteRunning removes the progress of a row's review, once that has ended.
func (l *Ledger) DeleteRunning(ctx context.Context, repo, row string) error {
	return l.exec(ctx, `DELETE FROM glimpses WHERE repo = $1 AND kind = 'running' AND name = $2`, repo, row)
}

// Running lists a repository's reviews that are under way.
func (l *Ledger) Running(ctx context.Context, repo string) ([]Running, error) {
	return decode[Running](l.queryStrings(ctx,
		`SELECT value FROM glimpses WHERE repo = $1 AND kind = 'running' AND at > `+l.sql.now+` - $2 ORDER BY name`,
		repo, RunningTTL.Milliseconds()))
}

// SaveAnswer stores what came of a decision from the pages: why it was refused, or "" if it was recorded.
func (l *Ledger) SaveAnswer(ctx context.Context, id, refusal string) error {
	return putPageCache(ctx, l, "", "answer", id, refusal)
}

// Answer returns what SaveAnswer stored, or nil until it has.
func (l *Ledger) Answer(ctx context.Context, id string) (*string, error) {
	return decodeFirst[string](l.queryStrings(ctx, `SELECT value FROM glimpses WHERE repo = '' AND kind = 'answer' AND name = $1`, id))
}

// SignOut ends a session on every server.
func (l *Ledger) SignOut(ctx context.Context, session string) error {
	return putPageCache(ctx, l, "", "signed-out", hash(session), true)
}

// IsSignedOut reports whether a session was ended.
func (l *Ledger) IsSignedOut(ctx context.Context, session string) (bool, error) {
	n, err := l.queryInt(ctx, `SELECT count(*) FROM glimpses WHERE repo = '' AND kind = 'signed-out' AND name = $1`, hash(session))
	return n > 0, err
}

// passingTTL is how long an entry of no repository is kept. No session lasts as long.
const passingTTL = 24 * time.Hour

// Forecast predicts how the live rows of one wave, with one base, would merge.
type Forecast struct {
	Wave   string
	State  string // a digest of the commits that it is about
	Matrix *review.Matrix
}

// SaveForecasts replaces a repository's forecasts.
func (l *Ledger) SaveForecasts(ctx context.Context, repo string, forecasts []Forecast) error {
	return putPageCache(ctx, l, repo, "forecasts", "", forecasts)
}

// Forecasts returns the forecasts that were last saved for a repository.
func (l *Ledger) Forecasts(ctx context.Context, repo string) ([]Forecast, error) {
	all, err := decodeFirst[[]Forecast](l.queryStrings(ctx,
		`SELECT value FROM glimpses WHERE repo = $1 AND kind = 'forecasts'`, repo))
	if all == nil {
		return nil, err
	}
	return *all, nil
}
