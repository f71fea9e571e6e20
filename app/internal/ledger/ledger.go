// Package ledger stores wavegate's durable state in SQLite or PostgreSQL: the hash chain of
// receipts, review records, what has been published on GitHub, the job queue, and the locks and
// leases by which several servers share the work.
package ledger

import (
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver"
	"golang.org/x/sync/semaphore"

	"wavegate/gitops"
)

//go:embed migrations/*.sql
var migrations embed.FS

// database is the part of a ledger that differs between SQLite and PostgreSQL.
type database interface {
	fmt.Stringer
	exists() bool
	// connect returns the connections that write, and those that only read. They may be the same.
	connect() (writers, readers *sql.DB, err error)
	// withMigrationLock runs migrate while other processes wait. Concurrent migrations would fail.
	withMigrationLock(ctx context.Context, db *sql.DB, migrate func() error) error
	driver(db *sql.DB) riverdriver.Driver[*sql.Tx]
	dialect() dialect
	// jobWriters is how many jobs may write at once.
	jobWriters() int64
	// jobEndsPerWrite is how many jobs' results are stored in one transaction.
	jobEndsPerWrite() int
}

// dialect is the SQL that the databases spell differently.
type dialect struct {
	goose         goose.Dialect
	now           string // the time in milliseconds; machines' own clocks are never compared
	keyShare      string // ends a SELECT whose rows mustn't be deleted before the transaction ends
	skipLocked    string // ends a SELECT of rows to change, and leaves out those that others are changing
	lastWorker    string // the worker that last took a row of river_job
	noIdleTimeout string // lifts the limit on how long a transaction may be idle
	immutable     string // creates the triggers that forbid changes to receipts
}

// Ledger is safe for concurrent use, across processes too. It connects at its first use.
type Ledger struct {
	database database
	sql      dialect

	mu               sync.Mutex
	writers, readers *sql.DB

	// jobWrites limits how many jobs write at once, so that storing a delivery never waits long.
	jobWrites *semaphore.Weighted
	broken    sync.Map // for each repository whose chain was found broken, its *BrokenError
	watch     queueWatch
	indexes   sync.Map // for each repository, its *cachedIndex
}

func newLedger(d database) *Ledger {
	return &Ledger{database: d, sql: d.dialect(), jobWrites: semaphore.NewWeighted(d.jobWriters())}
}

// String says where the ledger is, without any password.
func (l *Ledger) String() string { return l.database.String() }

// Ping creates the ledger if it doesn't exist, and checks that it can be written to.
func (l *Ledger) Ping(ctx context.Context) error {
	return l.exec(ctx,
		`INSERT INTO marks (name, at) VALUES ('ping', `+l.sql.now+`)
		ON CONFLICT (name) DO UPDATE SET at = excluded.at`)
}

// Close closes the ledger, if it was opened.
func (l *Ledger) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.writers == nil {
		return nil
	}
	return errors.Join(l.readers.Close(), l.writers.Close())
}

// open connects and migrates on first use, and returns the connections that write.
func (l *Ledger) open(ctx context.Context) (*sql.DB, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.writers != nil {
		return l.writers, nil
	}
	writers, readers, err := l.database.connect()
	if err != nil {
		return nil, err
	}
	if err := l.database.withMigrationLock(ctx, writers, func() error { return l.migrate(ctx, writers) }); err != nil {
		return nil, errors.Join(fmt.Errorf("open the ledger %s: %w", l, err), readers.Close(), writers.Close())
	}
	l.writers, l.readers = writers, readers
	return writers, nil
}

func (l *Ledger) migrate(ctx context.Context, db *sql.DB) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	immutable := goose.NewGoMigration(2, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, l.sql.immutable)
		return err
	}}, nil)
	provider, err := goose.NewProvider(l.sql.goose, db, files, goose.WithGoMigrations(immutable))
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	current, target, err := provider.GetVersions(ctx)
	if err == nil && current > target {
		err = &gitops.InputError{
			Problem: fmt.Sprintf("a newer wavegate wrote it (version %d; this one reads %d)", current, target),
			Mend:    "upgrade wavegate",
		}
	}
	return err
}

func (l *Ledger) exec(ctx context.Context, statement string, args ...any) error {
	return l.inTx(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, statement, args...)
		return err
	})
}

// execCount runs a statement, and returns how many rows it changed.
func execCount(ctx context.Context, tx *sql.Tx, statement string, args ...any) (int64, error) {
	result, err := tx.ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// inTx runs change in a transaction. If ctx comes from Worker.Fence, it fails once that worker's
// lease has expired.
func (l *Ledger) inTx(ctx context.Context, change func(*sql.Tx) error) error {
	db, err := l.open(ctx)
	if err != nil {
		return err
	}
	if ctx.Value(fenceKey{}) != nil {
		if err := l.jobWrites.Acquire(ctx, 1); err != nil {
			return err
		}
		defer l.jobWrites.Release(1)
	}
	tx, err := db.BeginTx(ctx, nil)
	if err == nil {
		defer func() { _ = tx.Rollback() }()
		if err = l.checkFence(ctx, tx); err == nil {
			err = change(tx)
		}
		if err == nil {
			err = tx.Commit()
		}
	}
	if err != nil {
		return fmt.Errorf("write to the ledger: %w", err)
	}
	return nil
}

// eachRow calls read for every row of a query. Read must not use the ledger, because no other
// connection may be free.
func (l *Ledger) eachRow(ctx context.Context, read func(*sql.Rows) error, query string, args ...any) (err error) {
	if !l.database.exists() {
		return nil
	}
	if _, err := l.open(ctx); err != nil {
		return err
	}
	rows, err := l.readers.QueryContext(ctx, query, args...)
	if err != nil {
		return fmt.Errorf("read the ledger: %w", err)
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		if err := read(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// queryStrings runs a query for one column of text.
func (l *Ledger) queryStrings(ctx context.Context, query string, args ...any) (texts []string, err error) {
	err = l.eachRow(ctx, func(rows *sql.Rows) error {
		texts = append(texts, "")
		return rows.Scan(&texts[len(texts)-1])
	}, query, args...)
	return texts, err
}

// queryInt runs a query for one number, which is 0 if there is no row.
func (l *Ledger) queryInt(ctx context.Context, query string, args ...any) (n int64, err error) {
	err = l.eachRow(ctx, func(rows *sql.Rows) error { return rows.Scan(&n) }, query, args...)
	return n, err
}

// decode parses each string as JSON. It takes both results of queryStrings, and passes the error
// on.
func decode[T any](texts []string, err error) ([]T, error) {
	values := make([]T, len(texts))
	for i, text := range texts {
		if err := json.Unmarshal([]byte(text), &values[i]); err != nil {
			return nil, fmt.Errorf("the ledger holds a damaged entry: %w", err)
		}
	}
	return values, err
}

// decodeFirst is like decode, but returns only the first value, or nil if there is none.
func decodeFirst[T any](texts []string, err error) (*T, error) {
	values, err := decode[T](texts, err)
	if err != nil || len(values) == 0 {
		return nil, err
	}
	return &values[0], nil
}
