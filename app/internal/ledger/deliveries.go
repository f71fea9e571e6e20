package ledger

import (
	"context"
	"database/sql"
	"time"

	"github.com/riverqueue/river"
)

// deliveryTTL is how long a delivery's id is kept. It is longer than the week in which GitHub can
// deliver an event again.
const deliveryTTL = 8 * 24 * time.Hour

// Receive stores a webhook delivery and queues its job, in one transaction. It reports false for a
// duplicate delivery.
func (q *Queue) Receive(ctx context.Context, guid string, job river.JobArgs) (isNew bool, err error) {
	defer q.ledger.watch.forget()
	err = q.ledger.inTx(ctx, func(tx *sql.Tx) error {
		added, err := execCount(ctx, tx,
			`INSERT INTO deliveries (guid, received_at) VALUES ($1, `+q.ledger.sql.now+`) ON CONFLICT DO NOTHING`, guid)
		isNew = added > 0
		if isNew {
			_, err = q.InsertTx(ctx, tx, job, nil)
		}
		return err
	})
	return isNew, err
}

// HasReceived reports whether a delivery was stored.
func (l *Ledger) HasReceived(ctx context.Context, guid string) (bool, error) {
	n, err := l.queryInt(ctx, `SELECT count(*) FROM deliveries WHERE guid = $1`, guid)
	return n > 0, err
}

// CaughtUp returns the time, by GitHub's clock, up to which no delivery is missing. It is zero
// until SetCaughtUp is first called.
func (l *Ledger) CaughtUp(ctx context.Context) (time.Time, error) {
	at, err := l.queryInt(ctx, `SELECT at FROM marks WHERE name = 'deliveries'`)
	if at == 0 {
		return time.Time{}, err
	}
	return time.UnixMilli(at), err
}

// SetCaughtUp stores the time that CaughtUp returns.
func (l *Ledger) SetCaughtUp(ctx context.Context, moment time.Time) error {
	return l.exec(ctx,
		`INSERT INTO marks (name, at) VALUES ('deliveries', $1)
		ON CONFLICT (name) DO UPDATE SET at = excluded.at`, moment.UnixMilli())
}

// NoteRestored records that the ledger was found to lack a delivery which it once had.
func (l *Ledger) NoteRestored(ctx context.Context) error {
	return l.exec(ctx, `INSERT INTO marks (name, at) VALUES ('restored', `+l.sql.now+`) ON CONFLICT (name) DO UPDATE SET at = excluded.at`)
}

// WasRestored reports whether NoteRestored was called within the last hour.
func (l *Ledger) WasRestored(ctx context.Context) (bool, error) {
	n, err := l.queryInt(ctx, `SELECT count(*) FROM marks WHERE name = 'restored' AND at > `+l.sql.now+` - $1`, time.Hour.Milliseconds())
	return n > 0, err
}
