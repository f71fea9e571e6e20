package server

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/riverqueue/river"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/review"
)

// FindRepo looks up a served repository by OWNER/REPO, and returns its id and its key in the
// ledger.
func FindRepo(ctx context.Context, l *ledger.Ledger, name string) (id int64, key string, err error) {
	repos, err := l.Repos(ctx)
	if at := slices.IndexFunc(repos, func(repo forge.RepoRef) bool {
		return strings.EqualFold(repo.String(), name)
	}); at >= 0 {
		return repos[at].ID, ledger.KeyOf(repos[at].ID), nil
	}
	return 0, "", cmp.Or(err, error(&gitops.InputError{
		Problem: fmt.Sprintf("the server has had no event from %s", name),
		Mend:    "check the name, and run this with the server's WAVEGATE_HOME or WAVEGATE_DATABASE_URL",
	}))
}

// Rerun queues a fresh review of a target, for the server that uses this ledger.
func Rerun(ctx context.Context, l *ledger.Ledger, target ledger.Target, by string) error {
	queue, err := l.Queue(ctx, &river.Config{})
	if err != nil {
		return err
	}
	return queue.Add(ctx, reconcileJob{
		Target: target,
		Afresh: true,
		Ask:    &review.Decision{ID: ledger.NewID(), Verb: loop.Ask, By: by},
	})
}
