package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/gitops"
	"wavegate/review"
)

const (
	lookQueue = "looks"
	// waitingLooks is how many looks may wait for a review slot before further ones stay in the queue.
	waitingLooks = 64
)

// eventJob works out what a delivery calls for. It is quick, and never waits behind a review.
type eventJob struct {
	GUID  string
	Event forge.Event
}

func (eventJob) Kind() string { return "event" }

// lookJob brings what GitHub shows of a target up to date.
type lookJob struct {
	Target ledger.Target
	Head   gitops.OID `json:",omitempty"` // as the event saw it
	Opened bool       `json:",omitempty"` // the event was that the pull request opened
	// Due is when the branch will have been quiet for long enough to notify a worker.
	Due time.Time `json:",omitzero"`
	// Afresh means that its Ask is a re-run, which takes nothing from other rows' reviews.
	Afresh bool `json:",omitempty"`
	// Ask is somebody's request for a fresh review.
	Ask *review.Decision `json:",omitempty"`
}

func (lookJob) Kind() string { return "look" }

// InsertOpts puts merge groups first: others wait on them.
func (j lookJob) InsertOpts() river.InsertOpts {
	if j.Target.Group.Head != "" {
		return river.InsertOpts{Queue: lookQueue, Priority: 1}
	}
	return river.InsertOpts{Queue: lookQueue, Priority: 2}
}

// adviceJob renews the sibling advice of a repository's live rows.
type adviceJob struct {
	Repo     int64
	Foreseen bool `json:",omitempty"` // a build of the waves has called for it, so none need follow
}

func (adviceJob) Kind() string { return "advice" }

func (adviceJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: lookQueue, Priority: 3}
}

// foresightJob builds the rows of a repository's waves together.
type foresightJob struct{ Repo int64 }

func (foresightJob) Kind() string { return "foresight" }

func (foresightJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: lookQueue, Priority: 4}
}

// tidyJob verifies the chains, finishes the checks whose job was lost, and drops old deliveries.
type tidyJob struct{}

func (tidyJob) Kind() string { return "tidy" }

func (s *server) enqueue(ctx context.Context, job river.JobArgs) error {
	_, err := s.queue.Insert(ctx, job, nil)
	return err
}

func (s *server) workTidy(ctx context.Context, _ *river.Job[tidyJob]) error {
	repos, err := s.Ledger.Repos(ctx)
	for _, repo := range repos {
		chain, verifyErr := s.Ledger.Verify(ctx, ledgerName(repo.ID))
		if verifyErr == nil && len(chain.Faults) > 0 {
			s.Log.Error("the ledger's chain is broken, so nothing passes", "repo", repo.String(), "fault", chain.Faults[0].Problem)
		}
		live, liveErr := s.Ledger.Live(ctx, ledgerName(repo.ID), "")
		err = errors.Join(err, verifyErr, liveErr)
		for _, standing := range live {
			if standing.Shown == "" && !s.lanes.isActive(standing.Target) {
				err = errors.Join(err, s.enqueue(ctx, lookJob{Target: standing.Target}))
			}
		}
	}
	return errors.Join(err, s.Ledger.ForgetDeliveries(ctx))
}

func (s *server) pendingJobs() float64 {
	const most = 10_000
	params := river.NewJobListParams().First(most).States(rivertype.JobStateAvailable, rivertype.JobStateRunning, rivertype.JobStateRetryable, rivertype.JobStateScheduled)
	jobs, err := s.queue.JobList(context.Background(), params)
	if err != nil {
		return math.NaN()
	}
	return float64(len(jobs.Jobs))
}

// backoff retries soon, and then ever more slowly: River's 25 attempts take about seven hours.
type backoff struct{}

func (backoff) NextRetry(job *rivertype.JobRow) time.Time {
	return time.Now().Add(min(250*time.Millisecond<<min(len(job.Errors), 20), 30*time.Minute))
}

// settle turns a job's failure into what River should do about it, and mends what can be mended.
func (s *server) settle(ctx context.Context, r *repo, job *rivertype.JobRow, err error) error {
	if _, snoozed := errors.AsType[*river.JobSnoozeError](err); err == nil || snoozed {
		return err
	}
	if ctx.Err() != nil { // the server is stopping, which is no attempt
		return river.JobSnooze(0)
	}
	s.metrics.failures.Inc()
	s.Log.Warn("job failed", "kind", job.Kind, "attempt", job.Attempt, "error", err)
	refusal, refused := errors.AsType[*forge.Error](err)
	switch {
	case r == nil:
		return err
	case refused && refusal.Wait > 0:
		return river.JobSnooze(refusal.Wait)
	case refused && refusal.Uninstalled:
		return river.JobCancel(err)
	case forge.HasStatus(err, http.StatusUnauthorized), !refused && job.Attempt > 1: // git doesn't say why it was refused
		s.App.ForgetTokens(r.Installation)
	}
	if !refused || slices.Contains([]int{http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusNotFound}, refusal.Status) {
		moved, moveErr := s.App.Repo(r.RepoRef).Relocate(ctx)
		if refusal, ok := errors.AsType[*forge.Error](moveErr); ok && refusal.Uninstalled {
			return river.JobCancel(moveErr)
		} else if moveErr == nil && moved != r.RepoRef {
			return errors.Join(err, s.Ledger.Remember(ctx, moved))
		}
	}
	return err
}

// Known returns the id of a repository that the server has heard from, and its name in the ledger.
func Known(ctx context.Context, l *ledger.Ledger, name string) (id int64, key string, err error) {
	repos, err := l.Repos(ctx)
	if at := slices.IndexFunc(repos, func(repo forge.RepoRef) bool { return strings.EqualFold(repo.String(), name) }); at >= 0 {
		return repos[at].ID, ledgerName(repos[at].ID), nil
	}
	return 0, "", cmp.Or(err, error(&gitops.InputError{
		Problem: fmt.Sprintf("the server has had no event from %s", name),
		Mend:    "check the name, and run this on the server's machine with its WAVEGATE_HOME",
	}))
}

// Rerun has the server that uses this ledger review a branch afresh.
func Rerun(ctx context.Context, l *ledger.Ledger, repoName, branch, by string) error {
	id, _, err := Known(ctx, l, repoName)
	if err != nil {
		return err
	}
	queue, err := l.Queue(ctx, &river.Config{})
	if err != nil {
		return err
	}
	_, err = queue.Insert(ctx, lookJob{Target: ledger.Target{Repo: id, Branch: branch}, Afresh: true, Ask: &review.Decision{ID: ledger.NewID(), Verb: verbAsk, By: by}}, nil)
	return err
}
