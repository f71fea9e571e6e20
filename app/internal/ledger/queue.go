package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
)

// unfinished is the SQL condition for the rows of river_job that have yet to finish.
const unfinished = `state IN ('available', 'running', 'retryable', 'scheduled')`

// Queue is the job queue, which shares the ledger's database and transactions.
type Queue struct {
	*river.Client[*sql.Tx]
	ledger *Ledger
}

// Queue opens the job queue. With no workers in the configuration, it can only add jobs.
func (l *Ledger) Queue(ctx context.Context, config *river.Config) (*Queue, error) {
	db, err := l.open(ctx)
	if err != nil {
		return nil, err
	}
	driver := l.database.driver(db)
	err = l.database.withMigrationLock(ctx, db, func() error {
		migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: config.Logger})
		if err == nil {
			_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("prepare the job queue: %w", err)
	}
	config.MaxAttempts = maxAttempts
	client, err := river.NewClient[*sql.Tx](pollingDriver{driver, l}, config)
	return &Queue{client, l}, err
}

// maxAttempts is how often a job is tried.
const maxAttempts = 1000

// Add adds a job.
func (q *Queue) Add(ctx context.Context, job river.JobArgs) error {
	defer q.ledger.watch.forget()
	return q.ledger.inTx(ctx, func(tx *sql.Tx) error {
		_, err := q.InsertTx(ctx, tx, job, nil)
		return err
	})
}

// Coalescing says how requests for a job are merged. The job runs once for all the requests that
// arrived before it started. Pending requests are stored in the table "wants".
type Coalescing struct {
	Name string   // requests with the same name are merged
	Lock LockName // the lock that the job runs under
	// ReplacesArgs means that this request's arguments replace those of earlier requests.
	ReplacesArgs bool
}

// AddCoalesced adds a job, unless one with the same name is still waiting to start. A flood of
// events therefore makes few jobs.
func (q *Queue) AddCoalesced(ctx context.Context, c Coalescing, job river.JobArgs) error {
	defer q.ledger.watch.forget()
	args, err := json.Marshal(job)
	if err != nil {
		return err
	}
	return q.ledger.inTx(ctx, func(tx *sql.Tx) error {
		var id int64
		err := tx.QueryRowContext(ctx, `INSERT INTO wants (name, lane, job, args, fresh) VALUES ($1, $2, 0, $3, TRUE)
			ON CONFLICT (name) DO UPDATE SET fresh = TRUE,
			args = CASE WHEN $4 THEN excluded.args ELSE wants.args END RETURNING job`,
			c.Name, string(c.Lock), string(args), c.ReplacesArgs).Scan(&id)
		if err != nil {
			return err
		}
		// A job that is backing off after a failure isn't reused. The new request may have fixed
		// the cause, so it gets a job that runs at once.
		err = tx.QueryRowContext(ctx,
			`SELECT id FROM river_job WHERE id = $1 AND state IN ('available', 'scheduled')`, id).Scan(&id)
		if !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		added, err := q.InsertTx(ctx, tx, job, nil)
		if err == nil {
			_, err = tx.ExecContext(ctx, `UPDATE wants SET job = $2 WHERE name = $1`, c.Name, added.Job.ID)
		}
		return err
	})
}

// CoalescedArgs returns the current arguments of a coalesced job. It returns nil if the work is
// done, or if a newer job has taken it over.
func CoalescedArgs[Args river.JobArgs](ctx context.Context, l *Ledger, name string, job int64) (*Args, error) {
	return decodeFirst[Args](l.queryStrings(ctx, `SELECT args FROM wants WHERE name = $1 AND job = $2`, name, job))
}

// Pending counts the jobs that are running or waiting.
func (l *Ledger) Pending(ctx context.Context) (int64, error) {
	return l.queryInt(ctx, `SELECT count(*) FROM river_job WHERE `+unfinished)
}

// OldestWait returns how long the oldest job that is due has waited for a worker.
func (q *Queue) OldestWait(ctx context.Context) (time.Duration, error) {
	oldest, err := q.JobList(ctx,
		river.NewJobListParams().States(rivertype.JobStateAvailable).OrderBy(river.JobListOrderByScheduledAt,
			river.SortOrderAsc).First(1))
	if err != nil || len(oldest.Jobs) == 0 {
		return 0, err
	}
	return max(time.Since(oldest.Jobs[0].ScheduledAt), 0), nil
}

// Prune deletes expired deliveries and glimpses, idle locks, and the requests of coalesced jobs that River has
// given up on.
func (q *Queue) Prune(ctx context.Context) error {
	l := q.ledger
	return errors.Join(
		l.exec(ctx, `DELETE FROM deliveries WHERE received_at < `+l.sql.now+` - $1`, deliveryTTL.Milliseconds()),
		l.exec(ctx, `DELETE FROM glimpses WHERE repo = '' AND at < `+l.sql.now+` - $1`, passingTTL.Milliseconds()),
		l.exec(ctx,
			`DELETE FROM lanes WHERE holder = '' AND NOT advice_due AND pushed_at < `+l.sql.now+` - $1
			AND quiet_at < `+l.sql.now, time.Hour.Milliseconds()),
		l.exec(ctx,
			`DELETE FROM wants
			WHERE job IN (SELECT job FROM wants EXCEPT SELECT id FROM river_job WHERE `+unfinished+`)`),
	)
}
