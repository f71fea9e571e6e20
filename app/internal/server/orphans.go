package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/gitops"
	"wavegate/internal/lists"
	"wavegate/review"
)

// A ledger that was restored from a backup doesn't know the check runs that were started after that. Nothing else
// would ever conclude those that were still running.

// maxOrphanCommits is how many of a repository's newest commits are looked at when a server starts. Each costs an API call.
const maxOrphanCommits = 50

// lookForOrphans queues an orphanJob for a job's commit, if the job may have been done before a restore.
func (s *workerSession) lookForOrphans(ctx context.Context, job *rivertype.JobRow, repo int64, head gitops.OID) error {
	if head == "" {
		return nil
	}
	restored, err := s.Ledger.WasRestored(ctx)
	if !restored && !job.CreatedAt.Before(s.started) {
		return err
	}
	orphans := orphanJob{repo, head}
	if _, queued := s.orphanJobs.Load(orphans); queued { // a job that waits comes by many times
		return nil
	}
	if err = s.queueCoalesced(ctx, orphans); err == nil {
		s.orphanJobs.Store(orphans, true)
	}
	return err
}

func (s *workerSession) workOrphans(ctx context.Context, job *river.Job[orphanJob]) error {
	return s.withRepo(ctx, job.JobRow, job.Args.Repo, background, func(ctx context.Context, r *repo) error {
		return runCoalesced(ctx, s, job, func(args orphanJob) error {
			if args.Head != "" {
				return r.cancelOrphans(ctx, args.Head)
			}
			live, err := r.newestFirst(ctx)
			heads := lists.Unique(lists.Map(live, func(pub ledger.Publication) gitops.OID { return pub.Head }))
			for i := 0; i < min(len(heads), maxOrphanCommits) && err == nil; i++ {
				err = r.cancelOrphans(ctx, heads[i])
			}
			return err
		})
	})
}

// newestFirst returns the live publications, by their last push.
func (r *repo) newestFirst(ctx context.Context) ([]ledger.Publication, error) {
	live, err := r.Ledger.LivePublications(ctx, r.Key, "")
	slices.SortStableFunc(live, func(a, b ledger.Publication) int { return b.Since.Compare(a.Since) })
	return live, err
}

// cancelOrphans concludes wavegate's unfinished check runs at a commit that the ledger doesn't know.
func (r *repo) cancelOrphans(ctx context.Context, head gitops.OID) error {
	// A run's id is saved before the run is started, so one that starts or ends meanwhile is in one of the two lists.
	before, beforeErr := r.Ledger.LivePublications(ctx, r.Key, head)
	checks, err := r.Checks(ctx, head, "", true)
	after, afterErr := r.Ledger.LivePublications(ctx, r.Key, head)
	if forge.HasStatus(err, http.StatusUnprocessableEntity) { // GitHub no longer has the commit
		return nil
	} else if err := errors.Join(beforeErr, err, afterErr); err != nil {
		return err
	}
	for _, check := range checks {
		isKnown := slices.ContainsFunc(slices.Concat(before, after), func(pub ledger.Publication) bool { return pub.ExternalID == check.ExternalID })
		if target, ours := targetOf(check.ExternalID); !ours || target.Repo != r.ID || check.Conclusion != "" || isKnown {
			continue
		}
		// GitHub goes by a commit's latest run, so a row whose own is older needs a new one.
		renewal := review.Decision{ID: fmt.Sprint("renew-", check.ID), Verb: verbRenew}
		isHidden := func(pub ledger.Publication) bool {
			return pub.Head == head && pub.CheckID != 0 && pub.CheckID < check.ID
		}
		err := r.UpdateCheck(ctx, check.ID, forge.Check{
			Conclusion: forge.Cancelled, Actions: defaultButtons,
			Output: &forge.Output{Title: "Interrupted", Summary: "wavegate's ledger was restored from a backup that is older than this review."},
		})
		if forge.HasStatus(err, http.StatusForbidden) && isInternalError(err) { // another App's
			continue
		} else if err != nil {
			return err
		} else if err := r.recordAndReconcile(ctx, renewal, isHidden); err != nil {
			return err
		}
	}
	return nil
}
