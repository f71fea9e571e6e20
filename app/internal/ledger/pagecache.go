package ledger

import (
	"context"
	"encoding/json"
	"time"

	"wavegate/review"
)

// Glimpses are what only the pages need. They are no evidence, so they are overwritten, and not chained.

// Running is a review that is under way.
type Running struct {
	Row, Wave, Branch string
	Since             time.Time
	Activities        []review.Activity
}

// RunningTTL is how long a review counts as running after its last ShowRunning.
const RunningTTL = 15 * time.Second

func putPageCache[T any](ctx context.Context, l *Ledger, repo, kind, name string, value T) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return l.exec(ctx, `INSERT INTO glimpses (repo, kind, name, at, value) VALUES ($1, $2, $3, `+l.sql.now+`, $4)
		ON CONFLICT (repo, kind, name) DO UPDATE SET at = excluded.at, value = excluded.value`, repo, kind, name, string(encoded))
}

// SaveRunning notes how far a review has come.
func (l *Ledger) SaveRunning(ctx context.Context, repo string, running Running) error {
	return putPageCache(ctx, l, repo, "running", running.Row, running)
}

// DeleteRunning notes that a row's review has ended.
func (l *Ledger) DeleteRunning(ctx context.Context, repo, row string) error {
	return l.exec(ctx, `DELETE FROM glimpses WHERE repo = $1 AND kind = 'running' AND name = $2`, repo, row)
}

// Running lists a repository's reviews that are under way.
func (l *Ledger) Running(ctx context.Context, repo string) ([]Running, error) {
	return decode[Running](l.queryStrings(ctx, `SELECT value FROM glimpses WHERE repo = $1 AND kind = 'running' AND at > `+l.sql.now+` - $2 ORDER BY name`, repo, RunningTTL.Milliseconds()))
}

// Forecast is how the live rows of a wave that go to one base would merge.
type Forecast struct {
	Wave   string
	State  string // a digest of the commits that it is about
	Matrix *review.Matrix
}

// SaveForecasts replaces a repository's forecasts.
func (l *Ledger) SaveForecasts(ctx context.Context, repo string, forecasts []Forecast) error {
	return putPageCache(ctx, l, repo, "forecasts", "", forecasts)
}

// Forecasts returns those that were last shown.
func (l *Ledger) Forecasts(ctx context.Context, repo string) ([]Forecast, error) {
	all, err := decodeFirst[[]Forecast](l.queryStrings(ctx, `SELECT value FROM glimpses WHERE repo = $1 AND kind = 'forecasts'`, repo))
	if all == nil {
		return nil, err
	}
	return *all, nil
}
