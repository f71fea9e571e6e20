package probe

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"wavegate/gitops"
	"wavegate/probe/internal/sandbox"
)

// mostInstalled bounds the files and folders that a cache keeps of setup's, since each folder is a mount.
const mostInstalled = 300

// KeepInstalled has the cache that is being filled keep what setup has left in the worktree, for
// CheckoutInstalled. It keeps nothing if setup changed a tracked file, or left anything but dependencies.
func (w *Worktree) KeepInstalled(ctx context.Context, isDependency func(path string) bool) error {
	status, err := w.status(ctx)
	paths := slices.Concat(status.Untracked, status.Ignored)
	if err != nil || len(status.Modified) > 0 || len(paths) > mostInstalled || slices.ContainsFunc(paths, func(path string) bool { return !isDependency(path) }) {
		return err
	}
	installed := []sandbox.Installed{}
	err = os.MkdirAll(filepath.Join(w.workspace.Dir, cacheOwn), 0o755) //nolint:gosec // The sandbox's user reads it.
	for i, path := range paths {
		kept := filepath.Join(cacheOwn, strconv.Itoa(i))
		err = errors.Join(err, sandbox.Copy(ctx, filepath.Join(w.Path(), path), filepath.Join(w.workspace.Dir, kept)))
		installed = append(installed, sandbox.Installed{Path: path, Kept: kept})
	}
	if err != nil {
		return fmt.Errorf("keep the installed dependencies: %w", err)
	}
	w.keeps = installed
	return nil
}

// CheckoutInstalled is Checkout for a commit whose setup would do just what it did for the cache. It
// reports whether the worktree has got the result of that, and so needs no setup.
func (s *Session) CheckoutInstalled(ctx context.Context, commit gitops.OID) (w *Worktree, installed bool, err error) {
	w, err = s.checkout(ctx, commit, func(ws *sandbox.Workspace) {
		installed = s.HasInstalled() && !slices.ContainsFunc(s.contents.Installed, func(item sandbox.Installed) bool { return !ws.HasRoomFor(item.Path) })
		if installed {
			ws.Installed = s.contents.Installed
		}
	})
	return w, installed, err
}

// HasInstalled reports whether the session's cache keeps what setup leaves in a worktree.
func (s *Session) HasInstalled() bool { return s.contents.Installed != nil }
