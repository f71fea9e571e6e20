package execute

import (
	"context"

	"wavegate/gitops"
	"wavegate/review/internal/change"
)

// WithFiles returns an executor whose head has more files, by their paths. Its runs go into the same
// log. Its worktrees are its own, so that nothing which it leaves in one can sway another run. It
// reports a failure on our side to fail, and doesn't end the review.
func (x *Executor) WithFiles(ctx context.Context, contents map[string]string, fail func(error)) (*Executor, error) {
	repo, files := x.options.Repo, gitops.Tree{}
	for name, content := range contents {
		id, err := repo.WriteBlob(ctx, content)
		if err != nil {
			return nil, err
		}
		files[name] = gitops.Entry{Mode: "100644", ID: id}
	}
	other := *x
	other.idle, other.fail, other.options.Memo = &idleWorktrees{}, fail, nil
	other.atHead = newHeadRuns()
	if len(files) == 0 {
		return &other, nil
	}
	head, err := repo.Overlay(ctx, x.known.Location.Head, files)
	if err != nil {
		return nil, err
	}
	diff, err := change.Read(ctx, repo, x.known.Location.Anchor, head, x.known.Policy)
	if err != nil {
		return nil, err
	}
	other.known.Location.Head, other.known.Change.Diff = head, diff
	other.known.Change.Tests = change.NewCatalog(diff, &change.Suite{})
	other.trees = other.makeTrees(ctx)
	return &other, nil
}

// Diff returns the change from the anchor to the executor's head.
func (x *Executor) Diff() *change.Diff { return x.known.Change.Diff }
