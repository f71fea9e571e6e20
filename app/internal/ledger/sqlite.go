package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	_ "modernc.org/sqlite" // The database/sql driver.

	"wavegate/gitops"
)

// InHome returns the SQLite ledger of a state folder. Its file is created by the first write.
func InHome(home string) *Ledger { return InFile(filepath.Join(home, "ledger.db")) }

// InFile returns the SQLite ledger in a file, such as a backup.
func InFile(path string) *Ledger { return newLedger(sqliteFile(path)) }

type sqliteFile string

func (f sqliteFile) String() string { return string(f) }

func (f sqliteFile) exists() bool {
	_, err := os.Stat(string(f))
	return err == nil
}

// connect gives readers connections of their own, so that a long read keeps no delivery waiting.
func (f sqliteFile) connect() (writers, readers *sql.DB, err error) {
	path, err := filepath.Abs(string(f))
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return nil, nil, &gitops.InputError{
			Problem: err.Error(), Mend: "set WAVEGATE_HOME to a folder that you can write to",
		}
	}
	// Without the timeout and immediate transactions, a second process fails with "database is
	// locked".
	address := url.URL{Scheme: "file", Path: path, RawQuery: "_pragma=busy_timeout(30000)"}
	readers, err = sql.Open("sqlite", address.String()+"&_pragma=query_only(1)")
	if err != nil {
		return nil, nil, err
	}
	writers, err = sql.Open("sqlite",
		address.String()+
			"&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=journal_size_limit(67108864)&_txlock=immediate")
	if err != nil {
		return nil, nil, errors.Join(err, readers.Close())
	}
	writers.SetMaxOpenConns(1)
	readers.SetMaxOpenConns(4)
	readers.SetMaxIdleConns(4)
	return writers, readers, nil
}

func (f sqliteFile) withMigrationLock(ctx context.Context, _ *sql.DB, migrate func() error) error {
	lock := flock.New(filepath.Dir(string(f)), flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	if err := migrate(); err != nil {
		return fmt.Errorf("%w (if it is damaged, restore a backup or move it aside)", err)
	}
	return nil
}

func (sqliteFile) driver(db *sql.DB) riverdriver.Driver[*sql.Tx] {
	return riversqlite.New(db)
}

func (sqliteFile) jobWriters() int64 { return 1 }

// jobEndsPerWrite is low because River stores them one by one here. A whole batch would keep deliveries from the one
// writer, and could outlast River's 10 s at every try.
func (sqliteFile) jobEndsPerWrite() int { return 4 }

// dialect has no row-locking clauses, because SQLite lets only one transaction write at a time.
func (sqliteFile) dialect() dialect {
	return dialect{
		goose:         goose.DialectSQLite3,
		now:           `CAST(unixepoch('subsec') * 1000 AS INTEGER)`,
		lastWorker:    `attempted_by ->> '$[#-1]'`,
		noIdleTimeout: `SELECT 1`,
		immutable: `CREATE TRIGGER receipts_stay BEFORE UPDATE ON receipts BEGIN SELECT RAISE(ABORT, 'receipts are immutable'); END;
			CREATE TRIGGER receipts_last BEFORE DELETE ON receipts BEGIN SELECT RAISE(ABORT, 'receipts are immutable'); END`,
	}
}
