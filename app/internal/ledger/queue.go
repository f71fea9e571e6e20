package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"wavegate/gitops"
)

// Queue is the job queue, which shares the ledger's file and transactions.
type Queue struct {
	*river.Client[*sql.Tx]
	db *sql.DB
}

// Queue opens the job queue. With no workers in the configuration, it can only add jobs.
func (l *Ledger) Queue(ctx context.Context, config *river.Config) (*Queue, error) {
	db, err := l.open(ctx)
	if err != nil {
		return nil, err
	}
	driver := riversqlite.New(db)
	err = l.alone(ctx, func() error {
		migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: config.Logger})
		if err == nil {
			_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("prepare the job queue: %w", err)
	}
	client, err := river.NewClient(driver, config)
	return &Queue{client, db}, err
}

// TakeOver makes this the ledger's only server, and frees the jobs that an earlier one died with.
// River itself would wait an hour. The caller must call release when it stops.
func (l *Ledger) TakeOver(ctx context.Context) (release func() error, err error) {
	lock := flock.New(filepath.Join(l.home, "server.lock"))
	if alone, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !alone {
		return nil, &gitops.InputError{Problem: "another wavegate serves from " + l.home, Mend: "stop it, or give this one a WAVEGATE_HOME of its own"}
	}
	if err := l.exec(ctx, `UPDATE river_job SET state = 'available' WHERE state = 'running'`); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return lock.Unlock, nil
}

// Receive stores a delivery and its job in one transaction. It reports false for one seen before.
func (q *Queue) Receive(ctx context.Context, guid, event string, payload []byte, job river.JobArgs) (isNew bool, err error) {
	tx, err := q.db.BeginTx(ctx, nil)
	if err != nil {
		return false, err
	}
	defer func() { _ = tx.Rollback() }()
	result, err := tx.ExecContext(ctx, `INSERT INTO deliveries (guid, event, payload, received_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		guid, event, string(payload), time.Now().UnixNano())
	if err != nil {
		return false, err
	}
	if added, err := result.RowsAffected(); err != nil || added == 0 {
		return false, err
	}
	if _, err := q.InsertTx(ctx, tx, job, nil); err != nil {
		return false, err
	}
	return true, tx.Commit()
}

// ForgetDeliveries drops those that GitHub can no longer deliver again: it keeps them a week at most.
func (l *Ledger) ForgetDeliveries(ctx context.Context) error {
	return l.exec(ctx, `DELETE FROM deliveries WHERE received_at < $1`, time.Now().Add(-8*24*time.Hour).UnixNano())
}
