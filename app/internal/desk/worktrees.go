package desk

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"wavegate/app/internal/loop"
	"wavegate/app/internal/worker"
	"wavegate/gitops"
)

// readySuffix names the file beside a worktree which says that a worker has been in it.
const readySuffix = ".ready"

func (d *Desk) worktrees(row string) string { return d.dir("worktrees", row) }

// appender stores a row's receipt.
type appender func(context.Context, seat, loop.Receipt) error

// claim waits until no earlier worker of the row is alive, and clears what one left. The caller is then
// the row's only writer, until it closes the file.
func (d *Desk) claim(ctx context.Context, s seat, record appender) (*os.File, error) {
	lease, err := worker.Lease(ctx, d.dir("row-"+s.ID+".lock"), true)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(d.clear(ctx, s, record), os.MkdirAll(d.worktrees(s.ID), 0o700)); err != nil {
		return nil, errors.Join(err, lease.Close())
	}
	return lease, nil
}

// clear removes the row's worktrees. Whatever one holds that the branch doesn't is kept under a ref.
func (d *Desk) clear(ctx context.Context, s seat, record appender) error {
	all, err := d.Repo.Worktrees(ctx)
	if err != nil {
		return err
	}
	dir := d.worktrees(s.ID)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil { // as git spells it
		dir = resolved
	}
	for _, w := range all {
		if filepath.Dir(w.Path) != dir {
			continue
		}
		if err := d.keepLeftovers(ctx, s, w, record); err != nil {
			return err
		}
		if err := w.Remove(ctx); err != nil {
			return err
		}
	}
	return gitops.RemoveAll(dir)
}

func (d *Desk) keepLeftovers(ctx context.Context, s seat, w *gitops.Worktree, record appender) error {
	_, unused := os.Stat(w.Path + readySuffix)
	if _, gone := os.Stat(w.Path); unused != nil || gone != nil {
		return nil
	}
	commit, err := w.Snapshot(ctx)
	if err != nil {
		return err
	}
	held, err := d.Repo.IsOnBranch(ctx, commit)
	if err == nil && !held {
		kept := loop.Made(loop.Keep, "", "")
		if kept.Subject, err = d.Repo.Keep(ctx, "uncommitted/"+s.ID, commit); err == nil {
			kept.ID = "keep-" + string(commit)
			err = record(ctx, s, kept)
		}
	}
	if err != nil {
		return err
	}
	return os.Remove(w.Path + readySuffix) // or a removal that is cut short would look like a worker's deletions
}
