package ledger

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/riverqueue/river"

	"wavegate/app/internal/loop"
)

type chore struct{ Note string }

func (chore) Kind() string { return "chore" }

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func queueOf(t *testing.T, l *Ledger) *Queue { return must(l.Queue(t.Context(), &river.Config{})) }

func join(t *testing.T, l *Ledger) *Worker {
	queueOf(t, l)
	return must(l.RegisterWorker(t.Context(), time.Hour))
}

func take(t *testing.T, w *Worker) *Lock {
	lock, _, err := w.TryLock(t.Context(), "lock")
	check(t, err)
	return lock
}

// pendingNote returns the note that the newest job would work with.
func pendingNote(t *testing.T, l *Ledger) string {
	args := must(CoalescedArgs[chore](t.Context(), l, "it", must(l.queryInt(t.Context(), `SELECT COALESCE(max(id), 0) FROM river_job`))))
	if args == nil {
		return "nothing"
	}
	return args.Note
}

func TestADeliveryMakesOneJob(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh place) {
		open := fresh()
		var (
			receivers sync.WaitGroup
			taken     atomic.Int32
		)
		for range 4 {
			receivers.Go(func() {
				q := queueOf(t, open())
				for i := range 10 {
					if must(q.Receive(t.Context(), fmt.Sprint(i), chore{})) {
						taken.Add(1)
					}
				}
			})
		}
		receivers.Wait()
		q := queueOf(t, open())
		check(t, q.Prune(t.Context()))
		equal(t, "taken, jobs, known", fmt.Sprint(taken.Load(), must(q.ledger.Pending(t.Context())), must(q.ledger.HasReceived(t.Context(), "9"))), "10 10 true")
		check(t, q.ledger.exec(t.Context(), `UPDATE deliveries SET received_at = received_at - $1`, (9*24*time.Hour).Milliseconds()))
		check(t, q.Prune(t.Context()))
		equal(t, "known after nine days", must(q.ledger.HasReceived(t.Context(), "9")), false)
	})
}

func TestRequestsShareAJobUntilItBegins(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh place) {
		l := fresh()()
		q, w := queueOf(t, l), join(t, l)
		ask := func(note string, replacesArgs bool) {
			check(t, q.AddCoalesced(t.Context(), Coalescing{"it", "lock", replacesArgs}, chore{note}))
		}
		ask("first", true)
		ask("second", true)
		ask("third", false)
		check(t, q.Prune(t.Context()))
		equal(t, "jobs and arguments", fmt.Sprint(must(q.ledger.Pending(t.Context())), " ", pendingNote(t, l)), "1 second")

		check(t, l.exec(t.Context(), `UPDATE river_job SET state = 'running'`))
		lock := take(t, w)
		ask("late", true)
		lock.Release("it")
		equal(t, "after a request that came too late", fmt.Sprint(must(q.ledger.Pending(t.Context())), " ", pendingNote(t, l)), "2 late")
		take(t, w).Release("it")
		equal(t, "once it is done", pendingNote(t, l), "nothing")
	})
}

func TestALockHasOneHolder(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh place) {
		open := fresh()
		var (
			all          sync.WaitGroup
			inside, held atomic.Int32
		)
		for range 3 {
			w := join(t, open())
			for range 2 {
				all.Go(func() {
					for held.Load() < 40 {
						if lock := take(t, w); lock != nil {
							equal(t, "holders", inside.Add(1), 1)
							time.Sleep(time.Millisecond)
							inside.Add(-1)
							held.Add(1)
							lock.Release()
						}
						time.Sleep(time.Millisecond)
					}
				})
			}
		}
		all.Wait()
	})
}

func TestAPushSupersedesAndABurstWaits(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh place) {
		open := fresh()
		w, receiver := join(t, open()), open()
		check(t, receiver.Debounce(t.Context(), "lock", "a", time.Hour))
		lock := take(t, w)
		check(t, lock.SetReviewing(t.Context(), "a"))
		check(t, receiver.Supersede(t.Context(), "lock", "a"))
		equal(t, "superseded by its own commit", len(must(w.Superseded(t.Context()))), 0)
		equal(t, "advice is left", must(receiver.DeferAdvice(t.Context(), "lock")), true)
		check(t, receiver.Debounce(t.Context(), "lock", "b", time.Hour))
		equal(t, "superseded by another", fmt.Sprint(must(w.Superseded(t.Context()))), "[lock]")
		equal(t, "advice is due", lock.Release("it"), true)
		lock, wait, err := w.TryLock(t.Context(), "lock")
		equal(t, "delayed", lock == nil && err == nil && wait > 30*time.Minute, true)
	})
}

func TestAWorkerPresumedDeadLosesAllAndWritesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh place) {
		open := fresh()
		l := open()
		frozen, other := join(t, l), join(t, open())
		started, workers := make(chan struct{}), river.NewWorkers()
		river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[chore]) error {
			close(started)
			<-ctx.Done()
			return nil
		}))
		q := must(l.Queue(t.Context(), &river.Config{ID: frozen.ID, Workers: workers, JobTimeout: -1, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 1}}}))
		check(t, errors.Join(q.Add(t.Context(), chore{}), q.Start(t.Context())))
		defer func() { _ = q.StopAndCancel(context.WithoutCancel(t.Context())) }()
		<-started
		stale := take(t, frozen)
		equal(t, "while it lives", fmt.Sprint(must(other.Rescue(t.Context())), take(t, other), len(must(frozen.Jobs(t.Context())))), "0 <nil> 1")

		check(t, l.exec(t.Context(), `UPDATE workers SET expires = 0 WHERE id = $1`, frozen.ID))
		equal(t, "jobs rescued", must(other.Rescue(t.Context())), 1)
		equal(t, "the lock is free", take(t, other) != nil, true)
		fenced := frozen.Fence(t.Context())
		_, _, takeErr := frozen.TryLock(t.Context(), "another")
		for i, err := range []error{
			l.Append(fenced, "shop", "1", loop.NewReceipt(loop.Accept, "", "")), l.SavePublication(fenced, "shop", &Publication{}), q.Add(fenced, chore{}), frozen.Renew(t.Context()), takeErr, context.Cause(frozen.Alive()),
		} {
			equal(t, fmt.Sprint("write ", i, " is refused"), errors.Is(err, errLeaseExpired), true)
		}
		stale.Release()
		equal(t, "it freed another's lock", take(t, join(t, l)) != nil, false)
	})
}

func TestABackupHoldsAllAndMovesToPostgres(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh place) {
		l := sample(t, fresh()())
		q := queueOf(t, l)
		must(q.Receive(t.Context(), "guid", chore{"done"}))
		check(t, l.exec(t.Context(), `DELETE FROM river_job`)) // so that ids differ in the copy
		check(t, q.AddCoalesced(t.Context(), Coalescing{Name: "it"}, chore{"open"}))
		check(t, errors.Join(l.SavePublication(t.Context(), "shop", &Publication{Row: "1", Head: "a"}), l.SetCaughtUp(t.Context(), time.UnixMilli(5))))
		contents := func(l *Ledger) string {
			chain := must(l.Verify(t.Context(), "shop"))
			return fmt.Sprint(chain.End, chain.Faults, must(l.LivePublications(t.Context(), "shop", "")), must(l.HasReceived(t.Context(), "guid")),
				must(l.CaughtUp(t.Context())), must(l.Pending(t.Context())), pendingNote(t, l))
		}
		path := filepath.Join(t.TempDir(), "backup.db")
		check(t, l.Backup(t.Context(), path))
		backup := InFile(path)
		defer backup.Close()
		equal(t, "the backup", contents(backup), contents(l))

		moved := newPlace(t, "postgres")()
		check(t, backup.MoveTo(t.Context(), moved))
		equal(t, "what was moved", contents(moved), contents(l))
		equal(t, "a second move is refused", strings.Contains(fmt.Sprint(backup.MoveTo(t.Context(), moved)), "holds a ledger already"), true)
		join(t, backup)
		equal(t, "a move from under a server is refused", strings.Contains(fmt.Sprint(backup.MoveTo(t.Context(), moved)), "a server is working"), true)
	})
}
