package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"wavegate/gitops"
)

// copiedTables lists the tables that a copy includes, with their columns. Workers and locks are
// left out, because they belong to running processes.
var copiedTables = [][2]string{
	{"receipts", "repo, seq, row_id, id, verb, entry, hash"},
	{"chains", "repo, seq, hash"},
	{"records", "digest, repo, record"},
	{"standings", "repo, row_id, head, standing, version"},
	{"repos", "id, repo"},
	{"deliveries", "guid, received_at"},
	{"marks", "name, at"},
	{"wants", "name, lane, job, args"},
	{"glimpses", "repo, kind, name, at, value"},
}

func (l *Ledger) mustExist() error {
	if !l.database.exists() {
		return &gitops.InputError{
			Problem: "there is no ledger at " + l.String(),
			Mend:    "check the path, or set WAVEGATE_HOME to the folder that has it",
		}
	}
	return nil
}

// Backup writes a whole copy of the ledger to a new SQLite file. Others may use the ledger
// meanwhile.
func (l *Ledger) Backup(ctx context.Context, path string) error {
	if err := l.mustExist(); err != nil {
		return err
	}
	// Write to a temporary file and rename it, so that path never holds a partial copy.
	part, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".part-")
	if _, missing := os.Lstat(path); err == nil {
		defer func() { _ = errors.Join(part.Close(), os.Remove(part.Name())) }()
		if missing == nil {
			err = &fs.PathError{Op: "create", Path: path, Err: syscall.EEXIST}
		}
	}
	if err != nil {
		return &gitops.InputError{Problem: err.Error(), Mend: "name a new file in a folder that you can write to"}
	}
	backup := InFile(part.Name())
	if err := errors.Join(l.copyTo(ctx, backup), backup.Close(), part.Sync()); err != nil {
		return err
	}
	return os.Rename(part.Name(), path)
}

// MoveTo copies the ledger into an empty one. It refuses while a server is working from this
// ledger, because that server's later writes would be lost.
func (l *Ledger) MoveTo(ctx context.Context, other *Ledger) error {
	if err := l.mustExist(); err != nil {
		return err
	}
	if alive, err := l.Workers(ctx); err != nil {
		return err
	} else if alive > 0 {
		return &gitops.InputError{
			Problem: "a server is working from " + l.String(),
			Mend:    "stop it first; the deliveries that it misses meanwhile are asked for again",
		}
	}
	return l.copyTo(ctx, other)
}

// copyTo copies a snapshot of the ledger, with its unfinished jobs, into an empty ledger. It copies
// everything or nothing.
func (l *Ledger) copyTo(ctx context.Context, other *Ledger) error {
	source, err := l.Queue(ctx, &river.Config{})
	if err != nil {
		return err
	}
	target, err := other.Queue(ctx, &river.Config{})
	if err != nil {
		return err
	}
	if n, err := other.queryInt(ctx,
		`SELECT (SELECT count(*) FROM receipts) + (SELECT count(*) FROM repos)
		+ (SELECT count(*) FROM deliveries)
		+ (SELECT count(*) FROM workers WHERE expires >= `+other.sql.now+`)`); err != nil {
		return err
	} else if n > 0 {
		return &gitops.InputError{
			Problem: other.String() + " is in use, or holds a ledger already",
			Mend:    "name an empty database, and start no server on it before the move",
		}
	}
	snapshot, err := l.readers.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return err
	}
	defer func() { _ = snapshot.Rollback() }()
	return other.inTx(ctx, func(tx *sql.Tx) error {
		_, fromErr := snapshot.ExecContext(ctx, l.sql.noIdleTimeout)
		_, toErr := tx.ExecContext(ctx,
			other.sql.noIdleTimeout+`; DELETE FROM marks; DELETE FROM wants; DELETE FROM glimpses`)
		if err := errors.Join(fromErr, toErr); err != nil {
			return err
		}
		for _, table := range copiedTables {
			if err := copyTable(ctx, snapshot, tx, table[0], table[1]); err != nil {
				return fmt.Errorf("copy the %s: %w", table[0], err)
			}
		}
		return source.copyJobs(ctx, snapshot, target, tx)
	})
}

func copyTable(ctx context.Context, from, to *sql.Tx, table, columns string) (err error) {
	values := make([]any, strings.Count(columns, ",")+1)
	places, marks := make([]any, len(values)), make([]string, len(values))
	for i := range values {
		places[i], marks[i] = &values[i], fmt.Sprint("$", i+1)
	}
	insert, err := to.PrepareContext(ctx,
		fmt.Sprintf(`INSERT INTO %s (%s) VALUES (%s)`, table, columns, strings.Join(marks, ", ")))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, insert.Close()) }()
	rows, err := from.QueryContext(ctx, fmt.Sprintf(`SELECT %s FROM %s`, columns, table))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		if err := rows.Scan(places...); err != nil {
			return err
		}
		if _, err := insert.ExecContext(ctx, values...); err != nil {
			return err
		}
	}
	return rows.Err()
}

// copiedJob lets River insert an existing job of any kind again.
type copiedJob struct{ *rivertype.JobRow }

func (j copiedJob) Kind() string { return j.JobRow.Kind }

func (j copiedJob) MarshalJSON() ([]byte, error) { return j.EncodedArgs, nil }

// copyJobs copies the unfinished jobs. Each gets a new id, so the coalesced job that refers to it
// is updated. The old ids are negated first, to keep them apart from the new ones.
func (q *Queue) copyJobs(ctx context.Context, from *sql.Tx, target *Queue, to *sql.Tx) error {
	if _, err := to.ExecContext(ctx, `UPDATE wants SET job = -job`); err != nil {
		return err
	}
	for params := river.NewJobListParams().Where(unfinished).First(1000); ; {
		page, err := q.JobListTx(ctx, from, params)
		if err != nil || len(page.Jobs) == 0 {
			return err
		}
		for _, job := range page.Jobs {
			added, err := target.InsertTx(ctx, to, copiedJob{job}, &river.InsertOpts{
				Queue: job.Queue, Priority: job.Priority,
			})
			if err == nil {
				_, err = to.ExecContext(ctx, `UPDATE wants SET job = $1 WHERE job = $2`, added.Job.ID, -job.ID)
			}
			if err != nil {
				return err
			}
		}
		params = params.After(page.LastCursor)
	}
}
