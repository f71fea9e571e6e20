package server

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/review"
)

// Queued jobs survive an upgrade, so their kinds and fields may be added to but never renamed.

// Jobs that wait for GitHub, git or a review use these queues. Jobs that need only the ledger use
// the default queue.
const (
	promptQueue = "prompt" // commands, merge groups and catching up
	slowQueue   = "slow"
)

// coalescedJob is a job that runs once for all the requests that arrived before it started.
type coalescedJob interface {
	river.JobArgs
	coalescing() ledger.Coalescing
}

// perRepo coalesces all of one repository's jobs of a kind, under a lock of their own.
func perRepo(kind string, repo int64) ledger.Coalescing {
	name := fmt.Sprint(repo, " ", kind)
	return ledger.Coalescing{Name: name, Lock: ledger.LockName(name)}
}

// eventJob handles one webhook delivery. It never waits behind a review.
type eventJob struct {
	GUID  string
	Event forge.Event
}

func (eventJob) Kind() string { return "event" }

func (j eventJob) asksGitHub() bool {
	return slices.Contains([]forge.Kind{forge.Commented, forge.Clicked, forge.Endorsed, forge.Unendorsed}, j.Event.Kind)
}

func (j eventJob) InsertOpts() river.InsertOpts {
	if j.asksGitHub() {
		return river.InsertOpts{Queue: promptQueue}
	}
	return river.InsertOpts{}
}

// reconcileJob brings what GitHub shows of a target up to date. Its stored kind is "look".
type reconcileJob struct {
	Target   ledger.Target
	Delivery string     `json:",omitempty"` // the id of the delivery that caused it
	Head     gitops.OID `json:",omitempty"` // as the event saw it
	Opened   bool       `json:",omitempty"` // the event was that the pull request opened
	// Due is when the branch will have been quiet for long enough to notify a worker.
	Due time.Time `json:",omitzero"`
	// Afresh means that Ask is a re-run, which reuses no results of other rows' reviews.
	Afresh bool `json:",omitempty"`
	// Ask is somebody's request for a fresh review.
	Ask *review.Decision `json:",omitempty"`
}

func (reconcileJob) Kind() string { return "look" }

// canCoalesce reports whether any later reconcile of the target could replace this one.
func (j reconcileJob) canCoalesce() bool { return j.Ask == nil && j.Due.IsZero() && !j.Opened }

func (j reconcileJob) coalescing() ledger.Coalescing {
	return ledger.Coalescing{Name: "look " + loop.Digest(j.Target), Lock: lockOf(j.Target), ReplacesArgs: j.Head != ""}
}

// priority puts merge groups first, because the whole merge queue waits for them.
func (j reconcileJob) priority() priority {
	if j.Target.Group.Head != "" {
		return urgent
	}
	return normal
}

func (j reconcileJob) InsertOpts() river.InsertOpts {
	if j.priority() == urgent {
		return river.InsertOpts{Queue: promptQueue}
	}
	return river.InsertOpts{Queue: slowQueue, Priority: 2}
}

// adviceJob refreshes the advice about siblings for a repository's live rows.
type adviceJob struct {
	Repo     int64
	Foreseen bool `json:",omitempty"` // a foresightJob queued it, so it needn't queue another
}

func (adviceJob) Kind() string { return "advice" }

func (j adviceJob) coalescing() ledger.Coalescing {
	c := perRepo(j.Kind(), j.Repo)
	c.ReplacesArgs = !j.Foreseen
	return c
}

func (adviceJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: slowQueue, Priority: 3}
}

// foresightJob merges and verifies the rows of each of a repository's waves together.
type foresightJob struct{ Repo int64 }

func (foresightJob) Kind() string { return "foresight" }

func (j foresightJob) coalescing() ledger.Coalescing { return perRepo(j.Kind(), j.Repo) }

func (foresightJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: slowQueue, Priority: 4}
}

// catchUpJob asks GitHub to redeliver the webhooks that never reached the ledger.
type catchUpJob struct{}

func (catchUpJob) Kind() string { return "catch-up" }

func (j catchUpJob) coalescing() ledger.Coalescing { return perRepo(j.Kind(), 0) }

func (catchUpJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: promptQueue}
}

// resyncJob verifies a repository's hash chain, and finds the rows that have moved without an
// event. Its stored kind is "reconcile".
type resyncJob struct {
	Repo int64
	All  bool `json:",omitempty"` // events were lost for good, so reconcile every live row
}

func (resyncJob) Kind() string { return "reconcile" }

func (j resyncJob) coalescing() ledger.Coalescing {
	c := perRepo(j.Kind(), j.Repo)
	c.ReplacesArgs = j.All
	return c
}

func (resyncJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: slowQueue, Priority: 4}
}

// orphanJob concludes the check runs that the ledger doesn't know: at a commit or, with none, at the newest live ones.
type orphanJob struct {
	Repo int64
	Head gitops.OID `json:",omitempty"`
}

func (orphanJob) Kind() string { return "orphans" }

func (j orphanJob) coalescing() ledger.Coalescing { return perRepo(j.Kind()+string(j.Head), j.Repo) }

func (orphanJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: slowQueue, Priority: 4}
}

// decisionJob takes a decision that was made on the pages.
type decisionJob struct {
	ledger.Decision
	ID string
	At time.Time
}

func (decisionJob) Kind() string { return "decision" }

func (decisionJob) InsertOpts() river.InsertOpts { return river.InsertOpts{Queue: promptQueue} }

// tidyJob queues a catchUpJob. If Whole is set, it also resyncs every repository and prunes the
// ledger.
type tidyJob struct {
	Whole bool `json:",omitempty"`
	First bool `json:",omitempty"` // a worker has just started, perhaps on a restored ledger
}

func (tidyJob) Kind() string { return "tidy" }

func (s *server) queueCoalesced(ctx context.Context, job coalescedJob) error {
	return s.queue.AddCoalesced(ctx, job.coalescing(), job)
}

// queueReconcile queues a reconcile job, coalesced with others for its target where possible.
func (r *repo) queueReconcile(ctx context.Context, job reconcileJob) error {
	job.Delivery = r.delivery
	if job.canCoalesce() {
		return r.queueCoalesced(ctx, job)
	}
	return r.queue.Add(ctx, job)
}
