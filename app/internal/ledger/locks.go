package ledger

import (
	"context"
	"database/sql"
	"time"

	"wavegate/gitops"
)

// LockName names something that only one job at a time may work on, across all machines. Locks are
// stored in the table "lanes".
type LockName string

// Supersede cancels the review that runs under the lock, unless it is a review of head.
func (l *Ledger) Supersede(ctx context.Context, name LockName, head gitops.OID) error {
	return l.exec(ctx,
		`UPDATE lanes SET superseded = TRUE WHERE name = $1 AND reviewing NOT IN ('', $2)`, string(name), string(head))
}

// Debounce cancels reviews of older commits, and delays the next review while pushes keep coming. A
// push within quiet of the previous one makes the lock unavailable for quiet. The first push of a
// burst causes no delay.
func (l *Ledger) Debounce(ctx context.Context, name LockName, head gitops.OID, quiet time.Duration) error {
	return l.exec(ctx, `INSERT INTO lanes (name, pushed_at) VALUES ($1, `+l.sql.now+`) ON CONFLICT (name) DO UPDATE SET
		superseded = lanes.superseded OR lanes.reviewing NOT IN ('', $2), pushed_at = excluded.pushed_at,
		quiet_at = CASE WHEN excluded.pushed_at < lanes.pushed_at + $3 THEN excluded.pushed_at + $3 ELSE lanes.quiet_at END`,
		string(name), string(head), quiet.Milliseconds())
}

// DelayLock makes a lock unavailable for the given time.
func (l *Ledger) DelayLock(ctx context.Context, name LockName, delay time.Duration) error {
	return l.exec(ctx,
		`UPDATE lanes SET quiet_at = `+l.sql.now+` + $2 WHERE name = $1`, string(name), delay.Milliseconds())
}

// Lock is a lock that a job holds. The job must Release it.
type Lock struct {
	worker *Worker
	name   LockName
}

// TryLock takes a lock without waiting. It returns nil if the lock is held or delayed, and then
// wait is the delay that remains.
func (w *Worker) TryLock(ctx context.Context, name LockName) (lock *Lock, wait time.Duration, err error) {
	if _, taken := w.held.LoadOrStore(name, true); taken {
		return nil, 0, nil
	}
	lock, l, taken := &Lock{w, name}, w.ledger, false
	err = l.inTx(w.Fence(ctx), func(tx *sql.Tx) error {
		var (
			holder  string
			delayMs int64
		)
		err := tx.QueryRowContext(ctx, `INSERT INTO lanes (name) VALUES ($1)
			ON CONFLICT (name) DO UPDATE SET holder = lanes.holder
			RETURNING holder, quiet_at - `+l.sql.now, string(name)).Scan(&holder, &delayMs)
		wait = max(time.Duration(delayMs), 0) * time.Millisecond
		if err != nil || wait > 0 || holder != "" {
			return err
		}
		if _, err := tx.ExecContext(ctx,
			`UPDATE lanes SET holder = $2, reviewing = '', superseded = FALSE WHERE name = $1`,
			string(name), w.ID); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `UPDATE wants SET fresh = FALSE WHERE lane = $1`, string(name))
		taken = true
		return err
	})
	switch {
	case !taken:
		w.held.Delete(name)
	case err != nil: // the transaction may have committed despite the error
		lock.Release()
	default:
		return lock, 0, nil
	}
	return nil, wait, err
}

// SetReviewing records which commit the holder is reviewing, so that a push of another commit
// cancels the review.
func (h *Lock) SetReviewing(ctx context.Context, head gitops.OID) error {
	return h.worker.ledger.exec(ctx,
		`UPDATE lanes SET reviewing = $3 WHERE name = $1 AND holder = $2`, string(h.name), h.worker.ID, string(head))
}

// Superseded lists the worker's locks whose review should be cancelled.
func (w *Worker) Superseded(ctx context.Context) ([]LockName, error) {
	names, err := w.ledger.queryStrings(ctx, `SELECT name FROM lanes WHERE holder = $1 AND superseded`, w.ID)
	locks := make([]LockName, len(names))
	for i, name := range names {
		locks[i] = LockName(name)
	}
	return locks, err
}

// DeferAdvice asks the lock's current or next holder to refresh the advice about siblings when it
// releases the lock. It reports false, and does nothing, if the lock is free.
func (l *Ledger) DeferAdvice(ctx context.Context, name LockName) (left bool, err error) {
	err = l.inTx(ctx, func(tx *sql.Tx) error {
		n, err := execCount(ctx, tx,
			`UPDATE lanes SET advice_due = TRUE WHERE name = $1 AND (holder <> '' OR quiet_at > `+l.sql.now+`)`,
			string(name))
		left = n > 0
		return err
	})
	return left, err
}

// Release frees the lock, and reports whether DeferAdvice was called for it. Done names the
// coalesced jobs that the holder completed. They are removed, unless they were requested again
// after the lock was taken.
//
// Release retries for as long as the worker is alive, because nobody else would free the lock.
func (h *Lock) Release(done ...string) (adviceDue bool) {
	w, ctx := h.worker, h.worker.Fence(h.worker.alive)
	defer w.held.Delete(h.name)
	release := func(tx *sql.Tx) error {
		// Lock the row first. This waits for a TryLock whose commit got no reply and is still under
		// way.
		if _, err := tx.ExecContext(ctx,
			`INSERT INTO lanes (name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET holder = lanes.holder`,
			string(h.name)); err != nil {
			return err
		}
		if ours, err := execCount(ctx, tx,
			`UPDATE lanes SET holder = '', reviewing = '' WHERE name = $1 AND holder = $2`,
			string(h.name), w.ID); ours == 0 || len(done) == 0 {
			return err
		}
		for _, name := range done {
			if _, err := tx.ExecContext(ctx,
				`DELETE FROM wants WHERE name = $1 AND lane = $2 AND NOT fresh`, name, string(h.name)); err != nil {
				return err
			}
		}
		due, err := execCount(ctx, tx,
			`UPDATE lanes SET advice_due = FALSE WHERE name = $1 AND advice_due`, string(h.name))
		adviceDue = due > 0
		return err
	}
	for w.ledger.inTx(ctx, release) != nil && ctx.Err() == nil {
		time.Sleep(250 * time.Millisecond)
	}
	return adviceDue
}
