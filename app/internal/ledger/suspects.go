package ledger

import (
	"context"
	"database/sql"
	"slices"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"wavegate/gitops"
)

// Suspect is work that was running when its process died, and so may be why it did.
type Suspect struct {
	Name    string
	Strikes int    // deaths in a row while it ran alone
	AloneOn string `json:",omitempty"` // the worker that is running it alone
	// Forgiven means that its strikes were taken back once, when it got through a review.
	Forgiven bool `json:",omitempty"`
	// LastDeath is the worker whose death was last counted, so that two rescuers count it once.
	LastDeath string
	// Reported means that a check says that it was given up. Head is the commit that it was tried at.
	Reported bool       `json:",omitempty"`
	Head     gitops.OID `json:",omitempty"`
}

// Suspects returns all suspects. Each is forgotten a day after it was last saved.
func (l *Ledger) Suspects(ctx context.Context) ([]Suspect, error) {
	return decode[Suspect](l.queryStrings(ctx, `SELECT value FROM glimpses WHERE repo = '' AND kind = 'suspect'`))
}

// Suspect returns the suspect of a name, or nil.
func (l *Ledger) Suspect(ctx context.Context, name string) (*Suspect, error) {
	return decodeFirst[Suspect](l.queryStrings(ctx, `SELECT value FROM glimpses WHERE repo = '' AND kind = 'suspect' AND name = $1`, name))
}

// SaveSuspects stores all of the suspects, or none.
func (l *Ledger) SaveSuspects(ctx context.Context, suspects ...Suspect) error {
	return l.inTx(ctx, func(tx *sql.Tx) (err error) {
		for i := 0; i < len(suspects) && err == nil; i++ {
			err = putGlimpse(ctx, l, tx, "", "suspect", suspects[i].Name, suspects[i])
		}
		return err
	})
}

// ClearSuspect forgets a suspect, whose work has ended without a death.
func (l *Ledger) ClearSuspect(ctx context.Context, name string) error {
	return l.exec(ctx, `DELETE FROM glimpses WHERE repo = '' AND kind = 'suspect' AND name = $1`, name)
}

// ReportWaiting stores which of the worker's jobs are only waiting.
func (w *Worker) ReportWaiting(ctx context.Context, jobs []int64) error {
	return putPageCache(ctx, w.ledger, "", "waiting", w.ID, jobs)
}

// Death is a worker whose lease has run out, with the jobs that it was at work on.
type Death struct {
	Worker string
	Jobs   []*rivertype.JobRow
}

// mostListed is the most jobs that River lists at once.
const mostListed = 10_000

// Deaths lists the other workers whose lease has run out, and who haven't been rescued yet.
func (q *Queue) Deaths(ctx context.Context, self *Worker) (deaths []Death, err error) {
	l := q.ledger
	dead, err := l.queryStrings(ctx, `SELECT id FROM workers WHERE id <> $1 AND expires < `+l.sql.now+` ORDER BY expires`, self.ID)
	for _, id := range dead {
		running, err := (&Worker{ID: id, ledger: l}).Jobs(ctx)
		if err != nil {
			return nil, err
		}
		waiting, err := decode[[]int64](l.queryStrings(ctx, `SELECT value FROM glimpses WHERE repo = '' AND kind = 'waiting' AND name = $1`, id))
		if err != nil {
			return nil, err
		}
		death, idle := Death{Worker: id}, slices.Concat(waiting...)
		if running = slices.DeleteFunc(running, func(job int64) bool { return slices.Contains(idle, job) }); len(running) > 0 {
			listed, err := q.JobList(ctx, river.NewJobListParams().IDs(running...).First(min(len(running), mostListed)))
			if err != nil {
				return nil, err
			}
			death.Jobs = listed.Jobs
		}
		deaths = append(deaths, death)
	}
	return deaths, err
}

// HasWorker reports whether a worker is registered: it is alive, or has died and hasn't been rescued yet.
func (l *Ledger) HasWorker(ctx context.Context, id string) (bool, error) {
	found, err := l.queryStrings(ctx, `SELECT id FROM workers WHERE id = $1`, id)
	return len(found) > 0, err
}
