package ledger

import (
	"context"
	"database/sql"
	"time"

	"wavegate/gitops"
)

// Lane names something that one job at a time may work on, on all machines together.
type Lane string

// Supersede ends any review in the lane of another commit than head.
func (l *Ledger) Supersede(ctx context.Context, lane Lane, head gitops.OID) error {
	return l.exec(ctx, `UPDATE lanes SET superseded = TRUE WHERE name = $1 AND reviewing NOT IN ('', $2)`, string(lane), string(head))
}

// Stir is Supersede for a push. One that follows another within quiet also shuts the lane for that long;
// the first of a burst doesn't.
func (l *Ledger) Stir(ctx context.Context, lane Lane, head gitops.OID, quiet time.Duration) error {
	return l.exec(ctx, `INSERT INTO lanes (name, pushed_at) VALUES ($1, `+l.sql.now+`) ON CONFLICT (name) DO UPDATE SET
		superseded = lanes.superseded OR lanes.reviewing NOT IN ('', $2), pushed_at = excluded.pushed_at,
		quiet_at = CASE WHEN excluded.pushed_at < lanes.pushed_at + $3 THEN excluded.pushed_at + $3 ELSE lanes.quiet_at END`,
		string(lane), string(head), quiet.Milliseconds())
}

// Rest shuts a lane for a while.
func (l *Ledger) Rest(ctx context.Context, lane Lane, while time.Duration) error {
	return l.exec(ctx, `UPDATE lanes SET quiet_at = `+l.sql.now+` + $2 WHERE name = $1`, string(lane), while.Milliseconds())
}

// Hold is a job's possession of a lane.
type Hold struct {
	worker *Worker
	lane   Lane
}

// Take claims a lane. If it can't, the hold is nil, and wait is how long the lane stays shut at least.
func (w *Worker) Take(ctx context.Context, lane Lane) (hold *Hold, wait time.Duration, err error) {
	if _, taken := w.held.LoadOrStore(lane, true); taken {
		return nil, 0, nil
	}
	hold, l, taken := &Hold{w, lane}, w.ledger, false
	err = l.within(w.Fence(ctx), func(tx *sql.Tx) error {
		var (
			holder string
			shut   int64
		)
		err := tx.QueryRowContext(ctx, `INSERT INTO lanes (name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET holder = lanes.holder
			RETURNING holder, quiet_at - `+l.sql.now, string(lane)).Scan(&holder, &shut)
		if wait = max(time.Duration(shut), 0) * time.Millisecond; err != nil || wait > 0 || holder != "" {
			return err
		}
		if _, err := tx.ExecContext(ctx, `UPDATE lanes SET holder = $2, reviewing = '', superseded = FALSE WHERE name = $1`, string(lane), w.ID); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `UPDATE wants SET fresh = FALSE WHERE lane = $1`, string(lane))
		taken = true
		return err
	})
	switch {
	case !taken:
		w.held.Delete(lane)
	case err != nil: // the commit may have been made all the same
		hold.Release()
	default:
		return hold, 0, nil
	}
	return nil, wait, err
}

// Reviewing says which commit the holder is at, so that a push of another supersedes it.
func (h *Hold) Reviewing(ctx context.Context, head gitops.OID) error {
	return h.worker.ledger.exec(ctx, `UPDATE lanes SET reviewing = $3 WHERE name = $1 AND holder = $2`, string(h.lane), h.worker.ID, string(head))
}

// Superseded lists the worker's lanes whose review is of no more use.
func (w *Worker) Superseded(ctx context.Context) ([]Lane, error) {
	names, err := w.ledger.texts(ctx, `SELECT name FROM lanes WHERE holder = $1 AND superseded`, w.ID)
	lanes := make([]Lane, len(names))
	for i, name := range names {
		lanes[i] = Lane(name)
	}
	return lanes, err
}

// LeaveAdvice asks whoever has a lane to have the advice renewed. It reports false if nobody has it.
func (l *Ledger) LeaveAdvice(ctx context.Context, lane Lane) (left bool, err error) {
	err = l.within(ctx, func(tx *sql.Tx) error {
		n, err := changes(ctx, tx, `UPDATE lanes SET advice_due = TRUE WHERE name = $1 AND (holder <> '' OR quiet_at > `+l.sql.now+`)`, string(lane))
		left = n > 0
		return err
	})
	return left, err
}

// Release frees the lane. Met are the wants that the holder has seen to; one that was asked for again
// meanwhile stays. It keeps trying for as long as the worker is alive, since nobody else would free it.
func (h *Hold) Release(met ...string) (adviceDue bool) {
	w, ctx := h.worker, h.worker.Fence(h.worker.alive)
	defer w.held.Delete(h.lane)
	release := func(tx *sql.Tx) error {
		// The commit of a Take that lost its answer may still be under way, and this waits for it.
		if _, err := tx.ExecContext(ctx, `INSERT INTO lanes (name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET holder = lanes.holder`, string(h.lane)); err != nil {
			return err
		}
		if ours, err := changes(ctx, tx, `UPDATE lanes SET holder = '', reviewing = '' WHERE name = $1 AND holder = $2`, string(h.lane), w.ID); ours == 0 || len(met) == 0 {
			return err
		}
		for _, name := range met {
			if _, err := tx.ExecContext(ctx, `DELETE FROM wants WHERE name = $1 AND lane = $2 AND NOT fresh`, name, string(h.lane)); err != nil {
				return err
			}
		}
		due, err := changes(ctx, tx, `UPDATE lanes SET advice_due = FALSE WHERE name = $1 AND advice_due`, string(h.lane))
		adviceDue = due > 0
		return err
	}
	for w.ledger.within(ctx, release) != nil && ctx.Err() == nil {
		time.Sleep(250 * time.Millisecond)
	}
	return adviceDue
}
