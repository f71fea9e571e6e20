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

// maxJobsPerRepo is how many of one repository's jobs a machine takes from a queue at once. The
// rest stay queued, which leaves room for other repositories.
const maxJobsPerRepo = 128

// repoQueue is the key by which running jobs are counted.
type repoQueue struct {
	queue string
	repo  int64
}

// addJobCount adds change to the number of a repository's jobs from one queue, and returns the sum.
func (s *workerSession) addJobCount(v repoQueue, change int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobCounts[v] += change
	if s.jobCounts[v] == 0 {
		delete(s.jobCounts, v)
	}
	return s.jobCounts[v]
}

// withRepo runs one attempt of a job that calls GitHub or git. It waits for an API slot, keeps the
// repository's git store from being evicted, and returns the result for River.
func (s *workerSession) withRepo(
	ctx context.Context, job *rivertype.JobRow, id int64, priority priority,
	work func(context.Context, *repo) error,
) error {
	defer s.addJobCount(repoQueue{job.Queue, id}, -1)
	if s.addJobCount(repoQueue{job.Queue, id}, 1) > maxJobsPerRepo {
		return river.JobSnooze(5 * time.Second)
	}
	r, err := s.repo(ctx, id)
	if err != nil {
		return s.jobResult(ctx, nil, job, err)
	}
	return r.withTurn(ctx, job, func() error {
		r.releaseAPISlot, err = r.waitFor(ctx, &s.apiSlots, priority)
		if err != nil {
			return s.jobResult(ctx, r, job, err)
		}
		defer r.releaseAPISlot()
		return s.stores.use(ctx, id, func(ctx context.Context) error {
			err := catchPanic(func() error { return work(ctx, r) })
			if err == nil {
				r.proveStore(ctx)
			}
			return s.jobResult(ctx, r, job, err)
		})
	})
}

// waitFor takes a slot. While the job waits for it, it can't be what kills the process.
func (r *repo) waitFor(ctx context.Context, slots *slots, priority priority) (release func(), err error) {
	defer r.markWaiting(r.jobID)()
	return slots.acquire(ctx, r.ID, priority)
}

// catchPanic turns a panic into an error, so that a check can say what went wrong.
func catchPanic(work func() error) (err error) {
	if recovered := panics.Try(func() { err = work() }); recovered != nil {
		return recovered.AsError()
	}
	return err
}

// backoff is the retry policy. The delay doubles from 250 ms up to five minutes, so a job is
// retried for over three days.
type backoff struct{}

func (backoff) NextRetry(job *rivertype.JobRow) time.Time {
	return time.Now().Add(min(250*time.Millisecond<<min(len(job.Errors), 20), 5*time.Minute))
}

// isFailure reports whether err is a real failure, and not just a signal to end the job or to run it again.
func isFailure(err error) bool {
	_, snoozed := errors.AsType[*river.JobSnoozeError](err)
	return err != nil && !snoozed && !errors.Is(err, errSuperseded) && !errors.Is(err, errYielded) &&
		!errors.Is(err, errRedundant) && !errors.Is(err, ledger.ErrStale)
}

// jobResult converts a job's error into what River should do: finish, snooze, cancel or retry.
// After a real failure it also tries to repair the cause. R may be nil.
func (s *workerSession) jobResult(ctx context.Context, r *repo, job *rivertype.JobRow, err error) error {
	switch {
	case err != nil && (ctx.Err() != nil || errors.Is(err, errYielded)): // doesn't count as an attempt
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

// repair fixes the likely causes of a failure: a stale token, a damaged git store or a renamed
// repository. It reports whether the App has lost access to the repository for good.
func (r *repo) repair(ctx context.Context, job *rivertype.JobRow, err error) (gone bool) {
	refusal, refused := errors.AsType[*forge.Error](err)
	// Drop the cached tokens if they may be the cause. Another machine may have received the event
	// that changed the installation, and git doesn't say why it was refused.
	if forge.HasStatus(err, http.StatusUnauthorized) || forge.HasStatus(err, http.StatusForbidden) ||
		(!refused && job.Attempt > 1) {
		r.App.ForgetTokens(r.Installation)
	}
	if refused &&
		!slices.Contains([]int{http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusNotFound},
			refusal.Status) {
		return false
	} else if !refused && r.fetched && r.repairStore(ctx) {
		return false
	}
	moved, err := r.App.Repo(r.RepoRef).Relocate(ctx)
	if err == nil && moved != r.RepoRef {
		_ = r.Ledger.SaveRepo(ctx, moved) // if this fails, the next attempt tries again
	}
	refusal, refused = errors.AsType[*forge.Error](err)
	return refused && refusal.Uninstalled
}
