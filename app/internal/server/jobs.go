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

// Jobs outlive a release, so their kinds and fields may only be added to.

// The default queue's jobs need only the ledger. Those that wait for GitHub, git or a review have these.
const (
	promptQueue = "prompt" // commands, merge groups and catching up
	slowQueue   = "slow"
)

// coalescedJob is a job that is done once for all who have asked by the time that it begins.
type coalescedJob interface {
	river.JobArgs
	coalescing() ledger.Coalescing
}

func perRepo(kind string, repo int64) ledger.Coalescing {
	name := fmt.Sprint(repo, " ", kind)
	return ledger.Coalescing{Name: name, Lock: ledger.LockName(name)}
}

// eventJob works out what a delivery calls for. It never waits behind a review.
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

// reconcileJob brings what GitHub shows of a target up to date.
type reconcileJob struct {
	Target   ledger.Target
	Delivery string     `json:",omitempty"` // that called for it
	Head     gitops.OID `json:",omitempty"` // as the event saw it
	Opened   bool       `json:",omitempty"` // the event was that the pull request opened
	// Due is when the branch will have been quiet for long enough to notify a worker.
	Due time.Time `json:",omitzero"`
	// Afresh means that its Ask is a re-run, which takes nothing from other rows' reviews.
	Afresh bool `json:",omitempty"`
	// Ask is somebody's request for a fresh review.
	Ask *review.Decision `json:",omitempty"`
}

func (reconcileJob) Kind() string { return "look" }

// canCoalesce reports whether any later look at the target would do in its place.
func (j reconcileJob) canCoalesce() bool { return j.Ask == nil && j.Due.IsZero() && !j.Opened }

func (j reconcileJob) coalescing() ledger.Coalescing {
	return ledger.Coalescing{Name: "look " + loop.Digest(j.Target), Lock: lockOf(j.Target), ReplacesArgs: j.Head != ""}
}

// priority puts merge groups first: others wait on them.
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

// adviceJob renews the sibling advice of a repository's live rows.
type adviceJob struct {
	Repo     int64
	Foreseen bool `json:",omitempty"` // a build of the waves has called for it, so none need follow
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

// foresightJob builds the rows of a repository's waves together.
type foresightJob struct{ Repo int64 }

func (foresightJob) Kind() string { return "foresight" }

func (j foresightJob) coalescing() ledger.Coalescing { return perRepo(j.Kind(), j.Repo) }

func (foresightJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: slowQueue, Priority: 4}
}

// catchUpJob has GitHub deliver again what never reached the ledger.
type catchUpJob struct{}

func (catchUpJob) Kind() string { return "catch-up" }

func (j catchUpJob) coalescing() ledger.Coalescing { return perRepo(j.Kind(), 0) }

func (catchUpJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: promptQueue}
}

// resyncJob verifies a repository's chain, and finds the rows that have moved without an event.
type resyncJob struct {
	Repo int64
	All  bool `json:",omitempty"` // events are lost for good, so every live row needs a look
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

// tidyJob starts a catch-up. A whole one also reconciles every repository, and clears the ledger out.
type tidyJob struct {
	Whole bool `json:",omitempty"`
}

func (tidyJob) Kind() string { return "tidy" }

func (s *server) queueCoalesced(ctx context.Context, job coalescedJob) error {
	return s.queue.AddCoalesced(ctx, job.coalescing(), job)
}

// queueReconcile has a target looked at.
func (r *repo) queueReconcile(ctx context.Context, job reconcileJob) error {
	if job.Delivery = r.delivery; job.canCoalesce() {
		return r.queueCoalesced(ctx, job)
	}
	return r.queue.Add(ctx, job)
}
