package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"wavegate/review"
)

// Store appends a record. Inputs lets Find return it.
func (l *Ledger) Store(ctx context.Context, repo, inputs string, record *review.Record) error {
	encoded, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return l.exec(ctx, `INSERT INTO reviews (id, repo, row_id, wave, branch, iteration, inputs, record, stored_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		record.ID, repo, record.Row, record.Wave, record.Branch, record.Iteration, inputs, string(encoded), time.Now().UnixNano())
}

// Latest returns the row's newest record, or nil.
func (l *Ledger) Latest(ctx context.Context, repo, row string) (*review.Record, error) {
	return first[review.Record](l.texts(ctx, `SELECT record FROM reviews WHERE repo = $1 AND row_id = $2 ORDER BY iteration DESC, stored_at DESC LIMIT 1`, repo, row))
}

// Find returns the row's newest record that was made from the same inputs, or nil.
func (l *Ledger) Find(ctx context.Context, repo, row, inputs string) (*review.Record, error) {
	return first[review.Record](l.texts(ctx, `SELECT record FROM reviews WHERE repo = $1 AND row_id = $2 AND inputs = $3 ORDER BY stored_at DESC LIMIT 1`, repo, row, inputs))
}

// WaveBranches lists the branches of the other rows that were reviewed as part of a wave.
func (l *Ledger) WaveBranches(ctx context.Context, repo, wave, row string) ([]string, error) {
	return l.texts(ctx, `SELECT DISTINCT branch FROM reviews WHERE repo = $1 AND wave = $2 AND row_id <> $3 ORDER BY branch`, repo, wave, row)
}

// decode reads a column of JSON.
func decode[T any](texts []string, err error) ([]T, error) {
	values := make([]T, len(texts))
	for i, text := range texts {
		if err := json.Unmarshal([]byte(text), &values[i]); err != nil {
			return nil, fmt.Errorf("the ledger holds a damaged entry: %w", err)
		}
	}
	return values, err
}

func first[T any](texts []string, err error) (*T, error) {
	values, err := decode[T](texts, err)
	if err != nil || len(values) == 0 {
		return nil, err
	}
	return &values[0], nil
}

// Record returns the record with the id, or nil.
func (l *Ledger) Record(ctx context.Context, id string) (*review.Record, error) {
	return first[review.Record](l.texts(ctx, `SELECT record FROM reviews WHERE id = $1`, id))
}

// LatestBefore returns the row's newest record as of a moment, or nil.
func (l *Ledger) LatestBefore(ctx context.Context, repo, row string, moment time.Time) (*review.Record, error) {
	return first[review.Record](l.texts(ctx, `SELECT record FROM reviews WHERE repo = $1 AND row_id = $2 AND stored_at < $3 ORDER BY stored_at DESC LIMIT 1`, repo, row, moment.UnixNano()))
}

// Amend appends a record that is an earlier one with newer advice. The earlier one stays.
func (l *Ledger) Amend(ctx context.Context, earlier string, record *review.Record) error {
	encoded, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return l.exec(ctx, `INSERT INTO reviews (id, repo, row_id, wave, branch, iteration, inputs, record, stored_at)
		SELECT $1, repo, row_id, wave, branch, iteration, inputs, $2, $3 FROM reviews WHERE id = $4`, record.ID, string(encoded), time.Now().UnixNano(), earlier)
}
