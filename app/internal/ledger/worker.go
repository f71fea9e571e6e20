package ledger

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"sync"
	"time"
)

// errLeaseExpired means that a worker's lease ran out. Its work may be another's by now.
var errLeaseExpired = errors.New("this worker's lease ran out")

// Worker is one process's right to do jobs, for as long as it keeps renewing its lease. It can't be had back:
// a process that loses it joins anew.
type Worker struct {
	ID string // River's client must have the same

	ledger *Ledger
	lease  time.Duration
	alive  context.Context
	cancel context.CancelCauseFunc
	expiry *time.Timer
	held   sync.Map // the lanes that its jobs have
}

// RegisterWorker makes a worker.
func (l *Ledger) RegisterWorker(ctx context.Context, lease time.Duration) (*Worker, error) {
	w := &Worker{ID: NewID(), ledger: l, lease: lease}
	if err := l.exec(ctx, `INSERT INTO workers (id, expires) VALUES ($1, `+l.sql.now+` + $2)`, w.ID, lease.Milliseconds()); err != nil {
		return nil, err
	}
	w.alive, w.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	w.expiry = time.AfterFunc(lease, func() { w.cancel(errLeaseExpired) })
	return w, nil
}

// Alive ends when the lease does, even if the database can't be asked.
func (w *Worker) Alive() context.Context { return w.alive }

type fenceKey struct{}

// Fence returns a context under which the ledger takes no write once the worker has been presumed dead.
func (w *Worker) Fence(ctx context.Context) context.Context {
	return context.WithValue(ctx, fenceKey{}, w)
}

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
	// Outside the fence, where it would wait in line with the jobs.
	err := w.ledger.inTx(context.WithValue(ctx, fenceKey{}, nil), func(tx *sql.Tx) error {
		known, err := execCount(ctx, tx, `UPDATE workers SET expires = `+w.ledger.sql.now+` + $2 WHERE id = $1`, w.ID, w.lease.Milliseconds())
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

// Unavailable is the offer of a worker that can do no review at all.
const Unavailable = -1

// PeerCapacity is what the other workers offer.
type PeerCapacity struct {
	Available int // workers
	Idle      int // reviews that they could start now
}

// ReportCapacity says how many reviews the worker could start now.
func (w *Worker) ReportCapacity(ctx context.Context, idle int) (peers PeerCapacity, err error) {
	if err := w.ledger.exec(ctx, `UPDATE workers SET idle = $2 WHERE id = $1 AND idle <> $2`, w.ID, idle); err != nil {
		return peers, err
	}
	// One that has missed a few renewals is likely dead, so nothing is left to it.
	err = w.ledger.eachRow(ctx, func(rows *sql.Rows) error { return rows.Scan(&peers.Available, &peers.Idle) },
		`SELECT count(*), COALESCE(sum(idle), 0) FROM workers WHERE id <> $1 AND idle >= 0 AND expires > `+w.ledger.sql.now+` + $2`, w.ID, (w.lease * 3 / 4).Milliseconds())
	return peers, err
}

// Workers counts those whose lease is running.
func (l *Ledger) Workers(ctx context.Context) (int64, error) {
	return l.queryInt(ctx, `SELECT count(*) FROM workers WHERE expires >= `+l.sql.now)
}

// Deregister ends the lease, and frees whatever the worker has at once.
func (w *Worker) Deregister(ctx context.Context) error {
	w.expiry.Stop()
	w.cancel(nil)
	_, err := w.ledger.removeWorkers(ctx, `id = $1`, w.ID)
	return err
}

// Rescue frees the jobs and lanes of the others whose lease has run out, and counts the jobs. River's own
// rescue goes by a job's age, which says nothing of a review.
func (w *Worker) Rescue(ctx context.Context) (jobs int64, err error) {
	return w.ledger.removeWorkers(w.Fence(ctx), `id <> $1 AND expires < `+w.ledger.sql.now, w.ID)
}

func (l *Ledger) removeWorkers(ctx context.Context, which, id string) (jobs int64, err error) {
	err = l.inTx(ctx, func(tx *sql.Tx) error {
		for {
			var dead string
			err := tx.QueryRowContext(ctx, `DELETE FROM workers WHERE id IN (SELECT id FROM workers WHERE `+which+` LIMIT 1`+l.sql.skipLocked+`) RETURNING id`, id).Scan(&dead)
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
		// Not only those just buried: one that hasn't yet noticed can go on taking jobs.
		jobs, err = execCount(ctx, tx, `UPDATE river_job SET state = 'available' WHERE id IN (SELECT id FROM river_job
			WHERE state = 'running' AND `+l.sql.lastWorker+` NOT IN (SELECT id FROM workers)`+l.sql.skipLocked+`)`)
		return err
	})
	return jobs, err
}

// Jobs lists the jobs that the queue takes the worker to be running.
func (w *Worker) Jobs(ctx context.Context) (ids []int64, err error) {
	texts, err := w.ledger.queryStrings(ctx, `SELECT id FROM river_job WHERE state = 'running' AND `+w.ledger.sql.lastWorker+` = $1`, w.ID)
	for _, text := range texts {
		id, _ := strconv.ParseInt(text, 10, 64)
		ids = append(ids, id)
	}
	return ids, err
}

// Requeue frees a job of the worker's whose end couldn't be stored.
func (w *Worker) Requeue(ctx context.Context, job int64) error {
	return w.ledger.exec(ctx, `UPDATE river_job SET state = 'available' WHERE id = $1 AND state = 'running' AND `+w.ledger.sql.lastWorker+` = $2`, job, w.ID)
}
