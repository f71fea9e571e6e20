package server

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/review"
)

// The verbs of the receipts that only the server makes.
const (
	verbCancel   review.Verb = "cancel"   // Content is the head
	verbOK       review.Verb = "ok"       // Content is a fork's commit that may run
	verbSee      review.Verb = "see"      // Content is a commit that a fork's pull request has been at
	verbRenew    review.Verb = "renew"    // the row needs a new check run, to be its commit's latest
	verbRewind   review.Verb = "rewind"   // the row's base was force-pushed, so its diff may differ
	verbDispatch review.Verb = "dispatch" // Subject is the brief that went out as an event
	verbDequeue  review.Verb = "dequeue"  // the merge group is gone
)

// repo is one job's view of a repository.
type repo struct {
	*workerSession
	*forge.Repo
	loop.Subject
	delivery       string // the id of the delivery that caused the job, if one did
	jobID          int64
	alone          *ledger.Suspect // set if the job runs alone
	givenUp        *ledger.Suspect // set if the job must do no more than say so
	log            *slog.Logger
	releaseAPISlot func()                 // lets other jobs call GitHub while this one waits; set by withRepo
	fetched        bool                   // the job has used the git store
	writers        map[string]bool        // caches canWrite
	members        map[int][]*forge.Issue // caches issuesOf, by milestone
}

// repo loads a repository from the ledger. It makes no request to GitHub.
func (s *workerSession) repo(ctx context.Context, id int64) (*repo, error) {
	ref, err := s.Ledger.Repo(ctx, id)
	if err != nil {
		return nil, err
	} else if ref == nil {
		return nil, fmt.Errorf("the ledger doesn't know repository %d", id)
	}
	return &repo{
		workerSession: s,
		Repo:          s.App.Repo(*ref),
		Subject:       loop.Subject{Key: ledger.KeyOf(id), Served: ref.String()},
		log:           s.Log.With("repo", ref.String()),
		writers:       map[string]bool{},
		members:       map[int][]*forge.Issue{},
	}, nil
}

// setDelivery adds a delivery's id to the job's log, and to the reconcile jobs that it queues.
func (r *repo) setDelivery(delivery string) {
	r.delivery = delivery
	if delivery != "" {
		r.log = r.log.With("delivery", delivery)
	}
}

// listBranches reads the remote's branches as they are now.
func (r *repo) listBranches(ctx context.Context) error {
	r.fetched = true
	if r.Origin != nil {
		return r.Origin.Refresh(ctx)
	}
	store, err := gitops.OpenStore(ctx, r.stores.path(r.ID))
	if err == nil {
		r.Origin, err = store.URL(ctx, r.CloneURL(), r.FetchToken)
	}
	return err
}

// fetch reads the remote's branches and policy as they are now.
func (r *repo) fetch(ctx context.Context) error {
	err := r.listBranches(ctx)
	if err == nil {
		r.Project, err = review.Open(ctx, r.Origin, nil)
	}
	if err == nil {
		r.projects.Store(r.ID, r.Project)
	}
	return err
}

func (r *repo) canWrite(ctx context.Context, user forge.User) (can bool, err error) {
	can, known := r.writers[user.Login]
	if !known && !user.IsBot() {
		can, err = r.CanWrite(ctx, user.Login)
		if err == nil {
			r.writers[user.Login] = can
		}
	}
	return can, err
}

// role is a level of permission. Each role includes the rights of those before it.
type role int

const (
	roleNone   role = iota // a bot that the policy doesn't list
	roleReader             // anybody who can comment
	roleBot                // may ask for a review
	roleWriter
	roleMaintainer
)

func (r *repo) roleOf(ctx context.Context, user forge.User) (role, error) {
	settings := r.Project.Settings()
	listed := loop.IsListed(settings.Bots, user.Login)
	switch can, err := r.canWrite(ctx, user); {
	case listed && (user.IsBot() || can): // a person who only shares a bot's name gains nothing
		return roleBot, nil
	case user.IsBot():
		return roleNone, nil
	case !can:
		return roleReader, err
	// While the policy is broken the maintainers are unknown, so nobody counts as one.
	case settings.Err == nil && (len(settings.Maintainers) == 0 || loop.IsListed(settings.Maintainers, user.Login)):
		return roleMaintainer, nil
	}
	return roleWriter, nil
}

// index returns what the ledger knows of the repository's branches, as it is now.
func (r *repo) index(ctx context.Context) (*loop.Index, error) { return r.Ledger.Index(ctx, r.Key) }

// rowOf returns a branch's row: the row that it is tied to, or else the one that its name implies.
func (r *repo) rowOf(branch string, index *loop.Index) review.Row {
	if row := index.TiedRow(branch); row != "" {
		return review.Row{ID: row, Issue: row, Matches: true}
	}
	row := r.Project.Row(branch)
	row.Matches = row.Matches && branch != r.Origin.DefaultBranch()
	return row
}

// siblings lists the branches of the milestone's rows, or of all rows if there is no milestone. A
// branch counts as landed only if its merge was recorded and it hasn't moved since.
func (r *repo) siblings(
	ctx context.Context, base string, milestone forge.Milestone,
) (live, landed []string, err error) {
	index, err := r.index(ctx)
	if err != nil {
		return nil, nil, err
	}
	members, err := r.issuesOf(ctx, milestone)
	if err != nil {
		return nil, nil, err
	}
	for _, branch := range r.Origin.Branches() {
		row := r.rowOf(branch, index)
		inWave := milestone.Number == 0 ||
			slices.ContainsFunc(members, func(issue *forge.Issue) bool {
				return strconv.Itoa(issue.Number) == row.Issue
			})
		switch {
		case !row.Matches || !inWave || branch == base || index.IsReplaced(branch, r.Origin.Tip):
		case index.HasLanded(branch, r.Origin.Tip(branch)):
			landed = append(landed, branch)
		default:
			live = append(live, branch)
		}
	}
	if len(live) <= loop.ManyBranches {
		return live, landed, nil
	}
	pubs, err := r.Ledger.LivePublications(ctx, r.Key, "")
	pushedAt := map[string]time.Time{}
	for _, pub := range pubs {
		pushedAt[pub.Target.Branch] = pub.Since
	}
	return live, landed, cmp.Or(err, r.LiveFirst(ctx, live, pushedAt))
}

func (r *repo) issuesOf(ctx context.Context, milestone forge.Milestone) (issues []*forge.Issue, err error) {
	issues, known := r.members[milestone.Number]
	if !known && milestone.Number != 0 {
		issues, err = r.IssuesOf(ctx, milestone)
		if err == nil {
			r.members[milestone.Number] = issues
		}
	}
	return issues, err
}

// appendDecision adds the receipt of a decision to a row.
func (r *repo) appendDecision(ctx context.Context, row string, decision review.Decision) error {
	return r.Ledger.Append(ctx, r.Key, row, loop.Receipt{Decision: decision})
}
