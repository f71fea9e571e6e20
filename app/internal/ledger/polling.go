package ledger

import (
	"context"
	"database/sql"
	"slices"
	"sync"
	"time"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"
)

// River polls each queue ten times a second, with a long statement that takes SQLite's write lock. This file makes
// those polls cheap while there is nothing to do.

// idlePoll is how often the database is asked for jobs while it has had none, and this process has added
// none. It is the longest that a job from another process goes unnoticed.
const idlePoll = 500 * time.Millisecond

// queueWatch remembers which queues have jobs that are available, now or soon.
type queueWatch struct {
	mu     sync.Mutex
	queues []string
	at     time.Time
}

// forget makes the next poll ask the database.
func (w *queueWatch) forget() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.at = time.Time{}
}

// mayHaveJobs reports whether a queue is worth claiming jobs from.
func (l *Ledger) mayHaveJobs(ctx context.Context, queue string) bool {
	w := &l.watch
	w.mu.Lock()
	if time.Since(w.at) < idlePoll && len(w.queues) == 0 {
		defer w.mu.Unlock()
		return false
	}
	w.at = time.Now()
	w.mu.Unlock()
	// A job that is running may be snoozed at any moment.
	busy, err := l.queryStrings(ctx, `SELECT DISTINCT CASE WHEN state = 'available' THEN queue ELSE '' END FROM river_job
		WHERE state IN ('available', 'running')`)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queues = busy
	return err != nil || slices.Contains(busy, queue)
}

// pollingDriver is River's driver, with a cheaper poll of an empty queue.
type pollingDriver struct {
	riverdriver.Driver[*sql.Tx]
	ledger *Ledger
}

func (d pollingDriver) GetExecutor() riverdriver.Executor {
	return pollingExecutor{d.Driver.GetExecutor(), d.ledger}
}

// SupportsListener is false, because SQLite's listener is one more poll, and each insert would write a notification for it.
func (pollingDriver) SupportsListener() bool { return false }

// SupportsListenNotify is false, since nothing listens.
func (pollingDriver) SupportsListenNotify() bool { return false }

type pollingExecutor struct {
	riverdriver.Executor
	ledger *Ledger
}

func (e pollingExecutor) JobGetAvailable(
	ctx context.Context, params *riverdriver.JobGetAvailableParams,
) (*riverdriver.JobGetAvailableResult, error) {
	if !e.ledger.mayHaveJobs(ctx, params.Queue) {
		return &riverdriver.JobGetAvailableResult{}, nil
	}
	return e.Executor.JobGetAvailable(ctx, params)
}

// JobSetStateIfRunningMany stores the ends of jobs, with more time than River's 10 s. SQLite takes them one by one,
// and River would try a batch that is too large for that time again and again.
func (e pollingExecutor) JobSetStateIfRunningMany(
	ctx context.Context, params *riverdriver.JobSetStateIfRunningManyParams,
) ([]*rivertype.JobRow, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second+time.Duration(len(params.ID))*time.Second)
	defer cancel()
	return e.Executor.JobSetStateIfRunningMany(ctx, params)
}
