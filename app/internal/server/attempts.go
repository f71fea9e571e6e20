package server

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	"github.com/sourcegraph/conc/panics"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
)

// maxJobsPerRepo is how many of one repository's jobs a machine takes from a queue. The rest stay there, and
// leave room for other repositories'.
const maxJobsPerRepo = 128

type repoQueue struct {
	queue string
	repo  int64
}

// addJobCount changes the number of a visitor's jobs, and returns it.
func (s *workerSession) addJobCount(v repoQueue, change int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.jobCounts[v] += change; s.jobCounts[v] == 0 {
		delete(s.jobCounts, v)
	}
	return s.jobCounts[v]
}

// withRepo is one attempt at a job that asks GitHub or git about a repository. It waits for the
// repository's turn, and returns what River should make of the attempt.
func (s *workerSession) withRepo(ctx context.Context, job *rivertype.JobRow, id int64, priority priority, work func(context.Context, *repo) error) error {
	defer s.addJobCount(repoQueue{job.Queue, id}, -1)
	if s.addJobCount(repoQueue{job.Queue, id}, 1) > maxJobsPerRepo {
		return river.JobSnooze(5 * time.Second)
	}
	r, err := s.repo(ctx, id)
	if err != nil {
		return s.jobResult(ctx, nil, job, err)
	}
	if r.releaseAPISlot, err = s.apiSlots.acquire(ctx, id, priority); err != nil {
		return s.jobResult(ctx, r, job, err)
	}
	defer r.releaseAPISlot()
	return s.stores.use(ctx, id, func(ctx context.Context) error {
		return s.jobResult(ctx, r, job, catchPanic(func() error { return work(ctx, r) }))
	})
}

// catchPanic turns a panic into an error, so that a check can say what went wrong.
func catchPanic(work func() error) (err error) {
	if recovered := panics.Try(func() { err = work() }); recovered != nil {
		return recovered.AsError()
	}
	return err
}

// backoff retries soon, and then every five minutes. A job's attempts last for over three days.
type backoff struct{}

func (backoff) NextRetry(job *rivertype.JobRow) time.Time {
	return time.Now().Add(min(250*time.Millisecond<<min(len(job.Errors), 20), 5*time.Minute))
}

// isFailure tells an error from a reason to come back.
func isFailure(err error) bool {
	_, snoozed := errors.AsType[*river.JobSnoozeError](err)
	return err != nil && !snoozed && !errors.Is(err, errSuperseded) && !errors.Is(err, errYielded) && !errors.Is(err, ledger.ErrStale)
}

// jobResult turns a job's failure into what River should do about it, and mends what can be mended. R may be nil.
func (s *workerSession) jobResult(ctx context.Context, r *repo, job *rivertype.JobRow, err error) error {
	switch {
	case err != nil && (ctx.Err() != nil || errors.Is(err, errYielded)): // being stopped is no attempt
		return river.JobSnooze(100 * time.Millisecond)
	case errors.Is(err, errSuperseded), errors.Is(err, ledger.ErrStale):
		return river.JobSnooze(0)
	case !isFailure(err):
		return err
	}
	log := s.Log
	if r != nil {
		log = r.log
	}
	s.metrics.failures.Inc()
	log.Warn("job failed", "kind", job.Kind, "job", job.ID, "attempt", job.Attempt, "error", err)
	refusal, refused := errors.AsType[*forge.Error](err)
	switch {
	case refused && refusal.Wait > 0:
		return river.JobSnooze(refusal.Wait)
	case refused && refusal.Uninstalled, r != nil && r.releaseAPISlot != nil && r.repair(ctx, job, err):
		return river.JobCancel(errors.New("the installation no longer has the repository"))
	}
	return errors.New(strings.ReplaceAll(err.Error(), "\x00", "")) // PostgreSQL stores no NUL
}

// repair sees to what a failure may have come from: a stale token, a damaged store or a new name. It
// reports whether the repository is out of reach for good.
func (r *repo) repair(ctx context.Context, job *rivertype.JobRow, err error) (gone bool) {
	refusal, refused := errors.AsType[*forge.Error](err)
	// Another machine may have had the event which says that the installation has changed, and git doesn't
	// say why it was refused.
	if forge.HasStatus(err, http.StatusUnauthorized) || forge.HasStatus(err, http.StatusForbidden) || (!refused && job.Attempt > 1) {
		r.App.ForgetTokens(r.Installation)
	}
	if refused && !slices.Contains([]int{http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusNotFound}, refusal.Status) {
		return false
	} else if !refused && r.fetched && r.repairStore(ctx) {
		return false
	}
	moved, err := r.App.Repo(r.RepoRef).Relocate(ctx)
	if err == nil && moved != r.RepoRef {
		_ = r.Ledger.SaveRepo(ctx, moved) // or the next attempt will
	}
	refusal, refused = errors.AsType[*forge.Error](err)
	return refused && refusal.Uninstalled
}
