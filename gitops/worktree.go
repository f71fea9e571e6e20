package gitops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Worktree is one linked worktree of a repository. Untrusted commands write to its files, so git is
// always told where its entry is, and never follows its .git file or enters a repository within it.
type Worktree struct {
	Path string

	repo  *Repo
	entry string // its folder under the store's worktrees/
}

// Status is how a work tree differs from its commit. A folder that is new as a whole is listed once.
type Status struct {
	Modified  []string
	Untracked []string
	Ignored   []string
}

// AddWorktree checks commit out at path, detached, and locked for the given reason.
func (r *Repo) AddWorktree(ctx context.Context, path string, commit OID, reason string) (*Worktree, error) {
	w := &Worktree{Path: path, repo: r}
	err := r.withLock(ctx, func() error {
		// Not cancelled: git stopped halfway would leave an entry that fails every later fetch.
		_, err := r.git(context.WithoutCancel(ctx), "worktree", "add", "--quiet", "--detach", "--no-checkout",
			"--lock", "--reason", reason, "--", path, string(commit))
		return err
	})
	if err != nil {
		return nil, err
	}
	w.entry, err = readPointer(filepath.Join(path, ".git"))
	if err != nil {
		return nil, err
	}
	w.Path = pathOf(w.entry) // as git spells it, with links resolved
	if _, err := w.git(ctx, "read-tree", "-u", "--reset", string(commit)); err != nil {
		return nil, errors.Join(err, w.Remove(context.WithoutCancel(ctx)))
	}
	return w, nil
}

// Worktrees lists the repository's linked worktrees, those whose folder is gone included.
func (r *Repo) Worktrees(ctx context.Context) ([]*Worktree, error) {
	var worktrees []*Worktree
	err := r.withLock(ctx, func() error {
		entries, err := os.ReadDir(filepath.Join(r.store, "worktrees"))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("list worktrees: %w", err)
		}
		for _, e := range entries {
			entry := filepath.Join(r.store, "worktrees", e.Name())
			if path := pathOf(entry); path != "" {
				worktrees = append(worktrees, &Worktree{Path: path, repo: r, entry: entry})
			}
		}
		return nil
	})
	return worktrees, err
}

// pathOf returns the worktree that an entry stands for, or "" if it can't be read.
func pathOf(entry string) string {
	pointer, err := readPointer(filepath.Join(entry, "gitdir"))
	if err != nil {
		return ""
	}
	return filepath.Dir(pointer)
}

// readPointer reads one of the two files by which a worktree and its entry name each other.
func readPointer(file string) (string, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return "", fmt.Errorf("read a worktree's link: %w", err)
	}
	target := strings.TrimPrefix(strings.TrimSuffix(string(content), "\n"), "gitdir: ")
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	return target, nil
}

func (w *Worktree) call(args ...string) call {
	return call{args: args, dir: w.Path, env: []string{"GIT_DIR=" + w.entry, "GIT_WORK_TREE=" + w.Path}}
}

func (w *Worktree) git(ctx context.Context, args ...string) (string, error) {
	return w.repo.output(ctx, w.call(args...))
}

// Head returns the commit that is checked out.
func (w *Worktree) Head(ctx context.Context) (OID, error) {
	return w.repo.oid(ctx, w.call("rev-parse", "--verify", "HEAD"))
}

// Status compares the worktree with its commit.
func (w *Worktree) Status(ctx context.Context) (Status, error) {
	return w.repo.status(ctx, w.call())
}

// Status compares the user's own checkout with its commit.
func (r *Repo) Status(ctx context.Context) (Status, error) {
	if r.dir == r.store {
		return Status{}, nil
	}
	return r.status(ctx, call{})
}

func (r *Repo) status(ctx context.Context, c call) (Status, error) {
	c.args = []string{
		"status", "--porcelain=v1", "-z", "--no-renames", "--ignore-submodules=all",
		"--untracked-files=normal", "--ignored=matching",
	}
	out, err := r.output(ctx, c)
	if err != nil {
		return Status{}, err
	}
	var status Status
	for _, line := range fields(out) {
		switch code, path := line[:2], strings.TrimSuffix(line[3:], "/"); code {
		case "??":
			status.Untracked = append(status.Untracked, path)
		case "!!":
			status.Ignored = append(status.Ignored, path)
		default:
			status.Modified = append(status.Modified, path)
		}
	}
	return status, nil
}

// Locked reports whether git holds the worktree locked, and why.
func (w *Worktree) Locked() (reason string, locked bool) {
	content, err := os.ReadFile(filepath.Join(w.entry, "locked"))
	return strings.TrimSpace(string(content)), !errors.Is(err, fs.ErrNotExist)
}

// Unlock lifts git's lock.
func (w *Worktree) Unlock() error {
	if err := os.Remove(filepath.Join(w.entry, "locked")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("unlock %s: %w", w.Path, err)
	}
	return nil
}

// Remove deletes the worktree's files and its entry, whatever state they are in. It doesn't use
// "git worktree remove", which runs git in any repository planted at a submodule's path.
func (w *Worktree) Remove(ctx context.Context) error {
	if err := RemoveAll(w.Path); err != nil {
		return err
	}
	return w.repo.withLock(ctx, func() error {
		// Git reuses entry names, so the entry may already belong to a newer worktree.
		if pathOf(w.entry) != w.Path {
			return nil
		}
		err := RemoveAll(w.entry)
		_ = os.Remove(filepath.Dir(w.entry)) // succeeds only for the last one, as in git
		return err
	})
}

// RemoveAll deletes path like os.RemoveAll, and also the read-only folders that toolchains leave.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) //nolint:gosec // A folder needs its search bit.
		}
		return nil
	})
	if err := os.RemoveAll(path); err != nil {
		return fmt.Errorf("remove %s: %w", path, err)
	}
	return nil
}

// IsWorktree reports whether some repository still has an entry for the worktree at path.
func IsWorktree(path string) bool {
	entry, err := readPointer(filepath.Join(path, ".git"))
	return err == nil && pathOf(entry) != ""
}
