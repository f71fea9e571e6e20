package probe

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"wavegate/gitops"
	"wavegate/probe/internal/sandbox"
)

// Worktree is a probe worktree. It runs one command at a time.
//
// Commands can turn any of its paths into a link that leads outside, so its files are only ever
// reached through an os.Root.
type Worktree struct {
	runner    *Runner
	source    gitops.Source
	sandbox   *sandbox.Sandbox
	workspace *sandbox.Workspace
	tree      *gitops.Worktree
	lock      *flock.Flock
	marked    gitops.Status
	filled    bool                // it exceeded the disk limit, so nothing more runs in it
	keeps     []sandbox.Installed // for the cache that it fills

	// unseen are the paths whose changes git's status doesn't show: submodules, LFS files and the git
	// directory. The other two are their state at Mark.
	unseen       []string
	unseenFiles  fingerprint
	unseenDigest string

	files fingerprint
	// last caches git's status, and lastSeen is the fingerprint's digest from that time.
	last     gitops.Status
	lastSeen string
}

// status returns git's status. It runs git only if the fingerprint has changed since the last call.
func (w *Worktree) status(ctx context.Context) (_ gitops.Status, err error) {
	if now, _ := w.files.digest(); now != w.lastSeen {
		w.lastSeen = w.stableFingerprint()
		w.last, err = w.tree.Status(ctx)
		if err != nil {
			w.lastSeen = ""
		}
	}
	return w.last, err
}

func (w *Worktree) stableFingerprint() string {
	return w.files.stableDigest(filepath.Join(w.workspace.Dir, commitFile))
}

// Path is where the worktree is on this machine.
func (w *Worktree) Path() string { return w.workspace.Work }

// Mark notes the worktree's present state, for Rewind.
func (w *Worktree) Mark(ctx context.Context) (err error) {
	w.unseenFiles, _ = fingerprintOf(w.unseen...) // if one is gone, its return counts as a change
	w.unseenDigest = w.unseenFiles.stableDigest(filepath.Join(w.workspace.Dir, commitFile))
	w.marked, err = w.status(ctx)
	return err
}

// Rewind deletes the files that have appeared since Mark, so that one command's output can't affect
// the next. It reports false if that doesn't restore the worktree, as when a tracked file has
// changed.
func (w *Worktree) Rewind(ctx context.Context) (bool, error) {
	status, err := w.status(ctx)
	if err != nil || w.filled || !slices.Equal(status.Modified, w.marked.Modified) {
		return false, err
	}
	if now, _ := w.unseenFiles.digest(); w.unseenFiles.paths != nil && now != w.unseenDigest {
		return false, nil
	}
	before := slices.Concat(w.marked.Untracked, w.marked.Ignored)
	appeared := slices.DeleteFunc(slices.Concat(status.Untracked, status.Ignored), func(path string) bool {
		return slices.Contains(before, path)
	})
	return w.remove(appeared) == nil, nil
}

// Edit replaces the content of a regular file, and returns the function that puts it back.
func (w *Worktree) Edit(path string, content []byte) (undo func() error, err error) {
	var original []byte
	write := func(content []byte) error {
		return w.inRoot(func(root *os.Root) error {
			if _, err := readRegular(root, path); err != nil {
				return err
			}
			return root.WriteFile(path, content, 0o600)
		})
	}
	err = w.inRoot(func(root *os.Root) (err error) {
		original, err = readRegular(root, path)
		return err
	})
	if err != nil {
		return nil, err
	}
	return func() error { return write(original) }, write(content)
}

func (w *Worktree) remove(paths []string) error {
	return w.inRoot(func(root *os.Root) (err error) {
		for _, path := range paths {
			err = errors.Join(err, root.RemoveAll(path))
		}
		return err
	})
}

func (w *Worktree) inRoot(use func(*os.Root) error) error {
	root, err := os.OpenRoot(w.Path())
	if err == nil {
		err = errors.Join(use(root), root.Close())
	}
	if err != nil {
		return fmt.Errorf("in the probe worktree: %w", err)
	}
	return nil
}

const maxFileSize = 64 << 20

// readRegular reads a regular file. It refuses a link, a pipe, which could block for ever, and a
// file over maxFileSize.
func readRegular(root *os.Root, path string) ([]byte, error) {
	info, err := root.Lstat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxFileSize:
		return nil, &fs.PathError{Op: "read", Path: path, Err: errors.New("not a regular file of at most 64 MiB")}
	}
	return root.ReadFile(path)
}
