package probe

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"wavegate/gitops"
	"wavegate/internal/lists"
	"wavegate/probe/internal/sandbox"
)

// Session holds the worktrees of one review. Checkout is safe for concurrent use.
type Session struct {
	runner   *Runner
	repo     *gitops.Repo
	stamp    Stamp
	cache    *flock.Flock // held shared, so that the cache isn't evicted; nil when there is none
	contents cacheContents

	downloads *gitops.Downloads
	stopProxy func()

	mu        sync.Mutex
	worktrees []*Worktree
}

// Session starts a review's work in a repository. The caller must Close the session.
func (r *Runner) Session(repo *gitops.Repo, stamp Stamp) *Session {
	return &Session{runner: r, repo: repo, stamp: stamp, downloads: &gitops.Downloads{}, stopProxy: func() {}}
}

// Checkout makes a probe worktree at commit. It stays locked until the session is closed.
func (s *Session) Checkout(ctx context.Context, commit gitops.OID) (*Worktree, error) {
	return s.checkout(ctx, commit, func(*sandbox.Workspace) {})
}

// checkout calls adjust once the commit's files are there, and before the sandbox is prepared.
func (s *Session) checkout(ctx context.Context, commit gitops.OID, adjust func(*sandbox.Workspace)) (*Worktree, error) {
	dir, err := os.MkdirTemp(worktreesDir(s.runner.home), "")
	if err != nil {
		return nil, fmt.Errorf("make a probe worktree: %w", err)
	}
	w := &Worktree{runner: s.runner, source: s.downloads.Source, sandbox: s.runner.sandbox, lock: dirLock(dir), workspace: &sandbox.Workspace{
		Dir: dir, Work: filepath.Join(dir, s.stamp.String()), RepoDirs: []string{s.repo.Dir(), s.repo.Store()},
		Env: baseVariables(s.downloads.Source),
	}}
	if s.cache != nil {
		w.workspace.Cache = s.cache.Path()
	}
	var downloaded gitops.Downloaded
	if err = errors.Join(w.lock.Lock(), os.WriteFile(filepath.Join(dir, commitFile), []byte(commit), 0o600)); err == nil {
		err = w.sandbox.Watch(ctx, dir, func(ctx context.Context) (err error) {
			if w.tree, err = s.repo.AddWorktree(ctx, w.workspace.Work, commit, lockReason); err == nil {
				downloaded, err = s.downloads.Fill(ctx, w.tree, commit)
			}
			return err
		})
	}
	if err != nil {
		if w.tree != nil {
			err = errors.Join(err, w.tree.Remove(context.WithoutCancel(ctx)))
		}
		return nil, errors.Join(err, gitops.RemoveAll(dir), w.lock.Unlock())
	}
	s.mu.Lock()
	s.worktrees = append(s.worktrees, w)
	s.mu.Unlock()

	if err := s.writeView(ctx, w, commit); err != nil {
		return nil, err
	}
	w.workspace.ObjectDirs = lists.Unique(append(w.workspace.ObjectDirs, downloaded.ObjectDirs...))
	w.unseen = downloaded.Paths
	for _, name := range []string{"HEAD", "config", "packed-refs", "refs", "hooks"} {
		w.unseen = append(w.unseen, filepath.Join(w.workspace.GitView(), name))
	}
	adjust(w.workspace)
	if err := w.sandbox.Prepare(ctx, w.workspace); err != nil {
		return nil, err
	}
	// Take the fingerprint of the fresh checkout, which counts as clean unless dependencies were put in.
	w.files, err = fingerprintOf(w.Path())
	if len(w.workspace.Installed) == 0 {
		w.lastSeen = w.stableFingerprint()
	}
	return w, err
}

// writeView gives a worktree the git directory that its commands see.
func (s *Session) writeView(ctx context.Context, w *Worktree, commit gitops.OID) (err error) {
	view := w.workspace.GitView()
	if w.workspace.ObjectDirs, err = s.repo.ObjectDirs(ctx); err != nil {
		return err
	}
	if err := w.tree.WriteView(ctx, view, commit, w.workspace.ObjectDirs); err != nil {
		return err
	}
	if err := s.downloads.Source.WriteBase(view); err != nil || w.sandbox.IsConfined() {
		return err
	}
	return w.tree.UseView(view)
}

// Dirty is a worktree in which a command changed files that the commit holds.
type Dirty struct {
	Path  string
	Files []string
}

// Close deletes the untracked files that commands made, unlocks every worktree, and returns those
// that still aren't clean. It leaves removing the worktrees to Sweep. With keep, it deletes
// nothing, and marks the worktrees so that the sweeps after other reviews skip them.
func (s *Session) Close(ctx context.Context, keep bool) ([]Dirty, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	s.stopProxy()

	var dirty []Dirty
	var errs []error
	for _, w := range s.worktrees {
		status, err := w.status(ctx)
		if len(status.Modified) > 0 {
			dirty = append(dirty, Dirty{w.Path(), status.Modified})
		}
		if err == nil && len(status.Modified)+len(status.Untracked)+len(status.Ignored) == 0 {
			err = os.WriteFile(filepath.Join(w.workspace.Dir, cleanFile), []byte(w.lastSeen), 0o600)
		}
		if keep {
			err = errors.Join(err, os.WriteFile(filepath.Join(w.workspace.Dir, keepFile), nil, 0o600))
		} else {
			err = errors.Join(err, w.remove(status.Untracked))
		}
		errs = append(errs, err, w.tree.Unlock(), w.lock.Unlock())
	}
	s.worktrees = nil
	if s.cache != nil {
		errs = append(errs, s.cache.Unlock())
	}
	return dirty, errors.Join(errs...)
}
