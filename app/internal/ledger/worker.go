package ledger

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"sync"
	"time"
)

// errLeaseExpired means that a worker's lease ran out. Another worker may have taken its jobs.
var errLeaseExpired = errors.New("this worker's lease ran out")

// Worker is a process's registration to run jobs. It lasts while the process keeps renewing its
// lease. An expired lease can't be renewed, so the process must register again.
type Worker struct {
	ID string // also the ID of its River client

	ledger *Ledger
	lease  time.Duration
	alive  context.Context
	cancel context.CancelCauseFunc
	expiry *time.Timer
	held   sync.Map // the locks that its jobs hold
	idle   int      // as ReportCapacity last stored it
}

// RegisterWorker registers a worker whose lease lasts for the given time after each renewal.
func (l *Ledger) RegisterWorker(ctx context.Context, lease time.Duration) (*Worker, error) {
	w := &Worker{ID: NewID(), ledger: l, lease: lease}
	if err := l.exec(ctx,
		`INSERT INTO workers (id, expires) VALUES ($1, `+l.sql.now+` + $2)`, w.ID, lease.Milliseconds()); err != nil {
		return nil, err
	}
	w.alive, w.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	w.expiry = time.AfterFunc(lease, func() { w.cancel(errLeaseExpired) })
	return w, nil
}

// Alive returns a context that ends when the lease expires, even if the database is unreachable.
func (w *Worker) Alive() context.Context { return w.alive }

type fenceKey struct{}

// Fence returns a context under which the ledger rejects writes once the worker's lease has
// expired.
func (w *Worker) Fence(ctx context.Context) context.Context {
	return context.WithValue(ctx, fenceKey{}, w)
}

// checkFence fails if ctx is fenced and its worker has been removed. Otherwise it keeps the worker
// from being removed until tx ends.
func (l *Ledger) checkFence(ctx context.Context, tx *sql.Tx) error {
	w, fenced := ctx.Value(fenceKey{}).(*Worker)
	if !fenced {
		return nil
	}
	err := tx.QueryRowContext(ctx, `SELECT id FROM workers WHERE id = $1`+l.sql.keyShare, w.ID).Scan(new(string))
	if errors.Is(err, sql.ErrNoRows) {
		w.cancel(errLeaseExpired)
		return errLeaseExpired
	}
	return err
}

// Renew extends the lease. After it succeeds, nobody takes the worker's jobs for a whole lease.
func (w *Worker) Renew(ctx context.Context) error {
	began := time.Now()
	// Drop the fence, so that the renewal doesn't queue behind the jobs' writes.
	err := w.ledger.inTx(context.WithValue(ctx, fenceKey{}, nil), func(tx *sql.Tx) error {
		known, err := execCount(ctx, tx,
			`UPDATE workers SET expires = `+w.ledger.sql.now+` + $2 WHERE id = $1`, w.ID, w.lease.Milliseconds())
		if err == nil && known == 0 {
			w.cancel(errLeaseExpired)
		}
		return err
	})
	if left := w.lease - time.Since(began); err == nil && left > 0 {
		w.expiry.Reset(left)
	} else if err == nil {
		w.cancel(errLeaseExpired)
	}
	return errors.Join(err, context.Cause(w.alive))
}

// Unavailable is the capacity of a worker that can't review at all.
const Unavailable = -1

// PeerCapacity is the capacity of all the other workers together.
type PeerCapacity struct {
	Available int // workers that are able to review
	Idle      int // reviews that they could start now
}

// ReportCapacity stores how many reviews the worker could start now, and returns the capacity of
// the other workers.
func (w *Worker) ReportCapacity(ctx context.Context, idle int) (peers PeerCapacity, err error) {
	if idle != w.idle {
		if err := w.ledger.exec(ctx, `UPDATE workers SET idle = $2 WHERE id = $1`, w.ID, idle); err != nil {
			return peers, err
		}
		w.idle = idle
	}
	// Leave out a worker that has missed a few renewals, since it is probably dead.
	err = w.ledger.eachRow(ctx, func(rows *sql.Rows) error { return rows.Scan(&peers.Available, &peers.Idle) },
		`SELECT count(*), COALESCE(sum(idle), 0) FROM workers WHERE id <> $1 AND idle >= 0
		AND expires > `+w.ledger.sql.now+` + $2`, w.ID, (w.lease * 3 / 4).Milliseconds())
	return peers, err
}

// Workers counts the workers whose lease hasn't expired.
func (l *Ledger) Workers(ctx context.Context) (int64, error) {
	return l.queryInt(ctx, `SELECT count(*) FROM workers WHERE expires >= `+l.sql.now)
}

// Deregister ends the lease, and frees the worker's jobs and locks at once.
func (w *Worker) Deregister(ctx context.Context) error {
	w.expiry.Stop()
	w.cancel(nil)
	_, err := w.ledger.removeWorkers(ctx, `id = $1`, w.ID)
	return err
}

// Rescue frees the jobs and locks of other workers whose lease has expired, and returns the number
// of jobs. River's own rescue goes by a job's age, which doesn't suit reviews of any length.
func (w *Worker) Rescue(ctx context.Context) (jobs int64, err error) {
	return w.ledger.removeWorkers(w.Fence(ctx), `id <> $1 AND expires < `+w.ledger.sql.now, w.ID)
}

// removeWorkers deletes the workers that match the SQL condition which, and frees their locks and
// jobs. It returns the number of jobs.
func (l *Ledger) removeWorkers(ctx context.Context, which, id string) (jobs int64, err error) {
	err = l.inTx(ctx, func(tx *sql.Tx) error {
		for {
			var dead string
			err := tx.QueryRowContext(ctx,
				`DELETE FROM workers WHERE id IN (SELECT id FROM workers WHERE `+which+`
				LIMIT 1`+l.sql.skipLocked+`) RETURNING id`, id).Scan(&dead)
			if errors.Is(err, sql.ErrNoRows) {
				break
			} else if err == nil {
				_, err = tx.ExecContext(ctx, `UPDATE lanes SET holder = '', reviewing = '' WHERE holder = $1`, dead)
			}
			if err == nil {
				_, err = tx.ExecContext(ctx, `DELETE FROM river_leader WHERE leader_id = $1`, dead)
			}
			if err != nil {
				return err
			}
		}
		// Free the jobs of every unregistered worker, not only of those just removed. A worker can
		// go on taking jobs until it notices that it was removed.
		jobs, err = execCount(ctx, tx, `UPDATE river_job SET state = 'available' WHERE id IN (SELECT id FROM river_job
			WHERE state = 'running' AND `+l.sql.lastWorker+` NOT IN (SELECT id FROM workers)`+l.sql.skipLocked+`)`)
		return err
	})
	return jobs, err
}

// Jobs lists the jobs that the queue records as running on this worker.
func (w *Worker) Jobs(ctx context.Context) (ids []int64, err error) {
	texts, err := w.ledger.queryStrings(ctx,
		`SELECT id FROM river_job WHERE state = 'running' AND `+w.ledger.sql.lastWorker+` = $1`, w.ID)
	for _, text := range texts {
		id, _ := strconv.ParseInt(text, 10, 64)
		ids = append(ids, id)
	}
	return ids, err
}

// Requeue makes one of the worker's jobs available again. It is for a job whose result couldn't be
// stored.
func (w *Worker) Requeue(ctx context.Context, job int64) error {
	return w.ledger.exec(ctx,
		`UPDATE river_job SET state = 'available'
		WHERE id = $1 AND state = 'running' AND `+w.ledger.sql.lastWorker+` = $2`, job, w.ID)
}
