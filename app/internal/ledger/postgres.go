package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"

	"wavegate/gitops"
)

const (
	maxConnections = 10
	migrationLock  = 0x77617665 // an arbitrary key for PostgreSQL's advisory lock
)

// InPostgres returns the ledger in a PostgreSQL database. It doesn't connect yet.
func InPostgres(address string) (*Ledger, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil { // not passed on, because it might quote the password
		return nil, &gitops.InputError{
			Problem: "WAVEGATE_DATABASE_URL is no PostgreSQL address",
			Mend:    "write one such as postgres://wavegate:PASSWORD@db.example.com/wavegate, or unset it to use SQLite",
		}
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	return newLedger(postgres{config}), nil
}

type postgres struct{ config *pgx.ConnConfig }

func (p postgres) String() string {
	return fmt.Sprintf("postgres://%s:%d/%s", p.config.Host, p.config.Port, p.config.Database)
}

func (postgres) exists() bool { return true }

func (p postgres) connect() (writers, readers *sql.DB, err error) {
	// Time out idle transactions. A frozen process would otherwise keep its locks, and block the
	// rest.
	db := stdlib.OpenDB(*p.config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `SET idle_in_transaction_session_timeout = '5s'`)
		return err
	}))
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	return db, db, nil
}

func (postgres) withMigrationLock(ctx context.Context, db *sql.DB, migrate func() error) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	if _, err := conn.ExecContext(ctx, `SELECT pg_advisory_lock($1)`, migrationLock); err != nil {
		return err
	}
	err = migrate()
	_, unlockErr := conn.ExecContext(context.WithoutCancel(ctx), `SELECT pg_advisory_unlock($1)`, migrationLock)
	return errors.Join(err, unlockErr)
}

func (postgres) driver(db *sql.DB) riverdriver.Driver[*sql.Tx] { return riverdatabasesql.New(db) }

func (postgres) jobWriters() int64 { return maxConnections / 2 }

func (postgres) jobEndsPerWrite() int { return math.MaxInt }

func (postgres) dialect() dialect {
	return dialect{
		goose:         goose.DialectPostgres,
		now:           `(extract(epoch FROM clock_timestamp()) * 1000)::bigint`,
		lastWorker:    `attempted_by[cardinality(attempted_by)]`,
		keyShare:      ` FOR KEY SHARE`,
		skipLocked:    ` FOR UPDATE SKIP LOCKED`,
		noIdleTimeout: `SET LOCAL idle_in_transaction_session_timeout = 0`,
		immutable: `CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'receipts are immutable'; END $$;
			CREATE TRIGGER receipts_stay BEFORE UPDATE OR DELETE OR TRUNCATE ON receipts EXECUTE FUNCTION refuse_change()`,
	}
}
