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

// shared is a job that is done once for all who have asked by the time that it begins.
type shared interface {
	river.JobArgs
	want() ledger.Want
}

func wantOf(kind string, repo int64) ledger.Want {
	name := fmt.Sprint(repo, " ", kind)
	return ledger.Want{Name: name, Lane: ledger.Lane(name)}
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

// lookJob brings what GitHub shows of a target up to date.
type lookJob struct {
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

func (lookJob) Kind() string { return "look" }

// isPlain reports whether any later look at the target would do in its place.
func (j lookJob) isPlain() bool { return j.Ask == nil && j.Due.IsZero() && !j.Opened }

func (j lookJob) want() ledger.Want {
	return ledger.Want{Name: "look " + loop.Digest(j.Target), Lane: laneOf(j.Target), Informs: j.Head != ""}
}

// urgency puts merge groups first: others wait on them.
func (j lookJob) urgency() urgency {
	if j.Target.Group.Head != "" {
		return urgent
	}
	return ordinary
}

func (j lookJob) InsertOpts() river.InsertOpts {
	if j.urgency() == urgent {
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

func (j adviceJob) want() ledger.Want {
	want := wantOf(j.Kind(), j.Repo)
	want.Informs = !j.Foreseen
	return want
}

func (adviceJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: slowQueue, Priority: 3}
}

// foresightJob builds the rows of a repository's waves together.
type foresightJob struct{ Repo int64 }

func (foresightJob) Kind() string { return "foresight" }

func (j foresightJob) want() ledger.Want { return wantOf(j.Kind(), j.Repo) }

func (foresightJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: slowQueue, Priority: 4}
}

// catchUpJob has GitHub deliver again what never reached the ledger.
type catchUpJob struct{}

func (catchUpJob) Kind() string { return "catch-up" }

func (j catchUpJob) want() ledger.Want { return wantOf(j.Kind(), 0) }

func (catchUpJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: promptQueue}
}

// reconcileJob verifies a repository's chain, and finds the rows that have moved without an event.
type reconcileJob struct {
	Repo int64
	All  bool `json:",omitempty"` // events are lost for good, so every live row needs a look
}

func (reconcileJob) Kind() string { return "reconcile" }

func (j reconcileJob) want() ledger.Want {
	want := wantOf(j.Kind(), j.Repo)
	want.Informs = j.All
	return want
}

func (reconcileJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: slowQueue, Priority: 4}
}

// tidyJob starts a catch-up. A whole one also reconciles every repository, and clears the ledger out.
type tidyJob struct {
	Whole bool `json:",omitempty"`
}

func (tidyJob) Kind() string { return "tidy" }

func (s *server) want(ctx context.Context, job shared) error {
	return s.queue.Want(ctx, job.want(), job)
}

// lookAt has a target looked at.
func (r *repo) lookAt(ctx context.Context, job lookJob) error {
	if job.Delivery = r.delivery; job.isPlain() {
		return r.want(ctx, job)
	}
	return r.queue.Add(ctx, job)
}
