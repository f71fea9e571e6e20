package ledger

import (
	"context"
	"database/sql"
	"errors"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
)

// sqliteQueueDriver is River's driver for SQLite, with a cheaper poll of an empty queue.
type sqliteQueueDriver struct {
	*riversqlite.Driver
	db *sql.DB
}

func (d sqliteQueueDriver) GetExecutor() riverdriver.Executor {
	return sqliteQueueExecutor{d.Driver.GetExecutor(), d.db}
}

type sqliteQueueExecutor struct {
	riverdriver.Executor
	db *sql.DB
}

// JobGetAvailable claims jobs only if a small read finds any. Each queue is polled ten times a second,
// and SQLite compiles the long statement that claims them, and takes the write lock, every time.
func (e sqliteQueueExecutor) JobGetAvailable(
	ctx context.Context, params *riverdriver.JobGetAvailableParams,
) (*riverdriver.JobGetAvailableResult, error) {
	const anyJob = `SELECT 1 FROM river_job WHERE state = 'available' AND queue = $1 LIMIT 1`
	if err := e.db.QueryRowContext(ctx, anyJob, params.Queue).Scan(new(int)); errors.Is(err, sql.ErrNoRows) {
		return &riverdriver.JobGetAvailableResult{}, nil
	}
	return e.Executor.JobGetAvailable(ctx, params)
}
