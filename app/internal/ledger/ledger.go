// Package ledger stores what wavegate must remember, and its job queue, in one SQLite file.
package ledger

import (
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // The database/sql driver.

	"wavegate/gitops"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Ledger is safe for concurrent use, across processes too. Its file is made by the first write.
type Ledger struct {
	home string

	mu sync.Mutex
	db *sql.DB

	broken sync.Map // for each repository whose chain was found broken, its *BrokenError
}

// At returns the ledger of a state folder.
func At(home string) *Ledger { return &Ledger{home: home} }

func (l *Ledger) path() string { return filepath.Join(l.home, "ledger.db") }

func (l *Ledger) exists() bool {
	_, err := os.Stat(l.path())
	return err == nil
}

// Ping makes the ledger if need be, and checks that it answers.
func (l *Ledger) Ping(ctx context.Context) error {
	db, err := l.open(ctx)
	if err != nil {
		return err
	}
	return db.PingContext(ctx)
}

// Close closes the ledger, if it was opened.
func (l *Ledger) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.db == nil {
		return nil
	}
	return l.db.Close()
}

func (l *Ledger) open(ctx context.Context) (*sql.DB, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.db != nil {
		return l.db, nil
	}
	if err := os.MkdirAll(l.home, 0o700); err != nil {
		return nil, &gitops.InputError{Problem: err.Error(), Mend: "set WAVEGATE_HOME to a folder that you can write to"}
	}
	// Without the timeout and immediate transactions, a second process fails with "database is locked".
	address := url.URL{Scheme: "file", Path: l.path(), RawQuery: "_pragma=busy_timeout(30000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_txlock=immediate"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := l.alone(ctx, func() error { return migrate(ctx, db) }); err != nil {
		return nil, errors.Join(fmt.Errorf("open the ledger %s (if it is damaged, restore a backup or move it aside): %w", l.path(), err), db.Close())
	}
	l.db = db
	return db, nil
}

// alone keeps other processes out of a migration. Two at once fail.
func (l *Ledger) alone(ctx context.Context, migrate func() error) error {
	lock := flock.New(l.home, flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	return errors.Join(migrate(), lock.Unlock())
}

func migrate(ctx context.Context, db *sql.DB) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	current, target, err := provider.GetVersions(ctx)
	if err == nil && current > target {
		err = &gitops.InputError{Problem: fmt.Sprintf("a newer wavegate wrote it (version %d; this one reads %d)", current, target), Mend: "upgrade wavegate"}
	}
	return err
}

func (l *Ledger) exec(ctx context.Context, statement string, args ...any) error {
	db, err := l.open(ctx)
	if err != nil {
		return err
	}
	if _, err := db.ExecContext(ctx, statement, args...); err != nil {
		return fmt.Errorf("write to the ledger: %w", err)
	}
	return nil
}

// within runs change in a transaction.
func (l *Ledger) within(ctx context.Context, change func(*sql.Tx) error) error {
	db, err := l.open(ctx)
	if err != nil {
		return err
	}
	tx, err := db.BeginTx(ctx, nil)
	if err == nil {
		defer func() { _ = tx.Rollback() }()
		if err = change(tx); err == nil {
			err = tx.Commit()
		}
	}
	if err != nil {
		return fmt.Errorf("write to the ledger: %w", err)
	}
	return nil
}

// each calls read for every row of a query. Read must not use the ledger, which has one connection.
func (l *Ledger) each(ctx context.Context, read func(*sql.Rows) error, query string, args ...any) (err error) {
	if !l.exists() {
		return nil
	}
	db, err := l.open(ctx)
	if err != nil {
		return err
	}
	rows, err := db.QueryContext(ctx, query, args...)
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

// texts runs a query for one column of text.
func (l *Ledger) texts(ctx context.Context, query string, args ...any) (texts []string, err error) {
	err = l.each(ctx, func(rows *sql.Rows) error {
		texts = append(texts, "")
		return rows.Scan(&texts[len(texts)-1])
	}, query, args...)
	return texts, err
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

// Backup writes a whole copy of the ledger to a new file. Others may use the ledger meanwhile.
func (l *Ledger) Backup(ctx context.Context, path string) error {
	if !l.exists() {
		return &gitops.InputError{Problem: "there is no ledger in " + l.home, Mend: "set WAVEGATE_HOME to the folder that has it"}
	}
	// Making the file first keeps it private, and refuses one that exists.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return &gitops.InputError{Problem: err.Error(), Mend: "name a new file in a folder that you can write to"}
	}
	if err = errors.Join(l.exec(ctx, `VACUUM INTO $1`, file.Name()), file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
