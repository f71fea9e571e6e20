package local

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"wavegate/app/internal/loop"
	"wavegate/app/internal/worker"
	"wavegate/gitops"
)

// readySuffix is added to a worktree's path to name the file that marks its checkout as complete.
const readySuffix = ".ready"

func (c *Clone) worktrees(row string) string { return c.dir("worktrees", row) }

// appender stores a row's receipt.
type appender func(context.Context, plannedRow, loop.Receipt) error

// lockRow waits until no earlier worker of the row is alive, and removes the worktrees that one
// left. The caller is then the row's only writer, until it closes the file.
func (c *Clone) lockRow(ctx context.Context, s plannedRow, record appender) (*os.File, error) {
	lock, err := worker.LockFile(ctx, c.dir("row-"+s.ID+".lock"), true)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(c.removeWorktrees(ctx, s, record), os.MkdirAll(c.worktrees(s.ID), 0o700)); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// removeWorktrees removes the row's worktrees. It first saves any work that isn't on a branch under
// a ref.
func (c *Clone) removeWorktrees(ctx context.Context, s plannedRow, record appender) error {
	all, err := c.Repo.Worktrees(ctx)
	if err != nil {
		return err
	}
	dir := c.worktrees(s.ID)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil { // as git spells it
		dir = resolved
	}
	for _, w := range all {
		if filepath.Dir(w.Path) != dir {
			continue
		}
		if err := c.keepLeftovers(ctx, s, w, record); err != nil {
			return err
		}
		if err := w.Remove(ctx); err != nil {
			return err
		}
	}
	return gitops.RemoveAll(dir)
}

// keepLeftovers saves a worktree's contents under a ref, unless a branch has them already.
func (c *Clone) keepLeftovers(ctx context.Context, s plannedRow, w *gitops.Worktree, record appender) error {
	_, unused := os.Stat(w.Path + readySuffix)
	if _, gone := os.Stat(w.Path); unused != nil || gone != nil {
		return nil
	}
	commit, err := w.Snapshot(ctx)
	if err != nil {
		return err
	}
	held, err := c.Repo.IsOnBranch(ctx, commit)
	if err == nil && !held {
		kept := loop.NewReceipt(loop.Keep, "", "")
		kept.Subject, err = c.Repo.Keep(ctx, "uncommitted/"+s.ID, commit)
		if err == nil {
			kept.ID = "keep-" + string(commit)
			err = record(ctx, s, kept)
		}
	}
	if err != nil {
		return err
	}
	// Remove the mark now, or an interrupted removal would later look like deletions by the worker.
	return os.Remove(w.Path + readySuffix)
}
