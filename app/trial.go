package app

import (
	"context"
	"errors"

	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/review"
)

// TryPolicy runs the policy's commands at the tip of the default branch. Unless the clone names a remote,
// its own default branch stands in for one that isn't pushed or can't be reached. It stores no record,
// and leaves no ref.
func (a *App) TryPolicy(ctx context.Context, clone Clone, progress func(review.Activity)) (_ review.Trial, err error) {
	repo, err := a.openRepo(ctx, clone)
	if err != nil {
		return review.Trial{}, err
	}
	s := loop.Subject{Key: repo.Store()}
	s.Origin, err = clone.origin(ctx, repo, true)
	if clone.Remote == "" && (err != nil || s.Origin.DefaultBranch() == "") {
		s.Origin, err = repo.Local(ctx)
	}
	if err != nil {
		return review.Trial{}, err
	} else if len(s.Origin.Branches()) == 0 {
		return review.Trial{}, &gitops.InputError{Problem: "nothing is committed yet", Mend: "commit the project"}
	}
	defer func() { err = errors.Join(err, s.Origin.Forget(context.WithoutCancel(ctx))) }()
	if s.Project, err = review.Open(ctx, s.Origin, clone.Policy); err != nil {
		return review.Trial{}, err
	}
	defer func() { _ = a.sweepAfter(ctx, s) }() // the next sweep retries whatever this one leaves
	return s.Project.Try(ctx, a.runnerFor(s), progress)
}
