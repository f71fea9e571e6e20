package probe

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/conc/iter"

	"wavegate/gitops"
)

// DefaultExpiry is how long a dirty or kept worktree is left for a person to look at.
const DefaultExpiry = 7 * 24 * time.Hour

// orphanAge is how old a folder without a worktree must be to count as left over, not as being
// made.
const orphanAge = 10 * time.Minute

// Fate is what a sweep did with a worktree.
type Fate string

// The fates. Only FateRemoved means that it is gone.
const (
	FateRemoved Fate = "removed"
	FateLive    Fate = "live"
	FateDirty   Fate = "dirty"
	FateKept    Fate = "kept"
	FateForeign Fate = "not-ours"
	FateFailed  Fate = "failed"
)

// Swept reports what a sweep did with one worktree, and why.
type Swept struct {
	Path   string `json:"path"`
	Fate   Fate   `json:"fate"`
	Reason string `json:"reason"`
}

// SweepOptions says what a sweep may remove.
type SweepOptions struct {
	Home      string        // the state folder
	Expiry    time.Duration // the age at which a dirty or kept worktree is removed too
	SpareKept bool          // leave what a review was asked to keep
}

// Sweep removes the repository's probe worktrees whose review has stopped, and reports on every
// worktree that it saw. It recognises them by the Stamp in their name, and never removes one in
// use.
func Sweep(ctx context.Context, repo *gitops.Repo, options SweepOptions) ([]Swept, error) {
	worktrees, err := repo.Worktrees(ctx)
	if err != nil {
		return nil, err
	}
	swept := iter.Map(worktrees, func(w **gitops.Worktree) Swept {
		fate, reason := sweepOne(ctx, *w, options)
		return Swept{(*w).Path, fate, reason}
	})
	return append(swept, sweepOrphans(options.Home)...), ctx.Err()
}

func sweepOne(ctx context.Context, w *gitops.Worktree, options SweepOptions) (Fate, string) {
	if !stamped.MatchString(filepath.Base(w.Path)) {
		return FateForeign, "it has no wavegate stamp"
	}
	if reason, locked := w.Locked(); locked && reason != lockReason {
		return FateLive, strings.TrimSuffix("somebody locked it: "+reason, ": ")
	}
	dir := filepath.Dir(w.Path)
	lock := dirLock(dir)
	if free, err := lock.TryLock(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return FateFailed, err.Error()
	} else if err == nil && !free {
		return FateLive, "its review is running"
	}
	defer func() { _ = lock.Unlock() }()

	// Remove the parent folder too only if it has our commit file, which shows that we made it.
	commit, notOurFolder := os.ReadFile(filepath.Join(dir, commitFile))
	reason := "its folder was already gone"
	if info, err := os.Stat(w.Path); err == nil {
		var fate Fate
		fate, reason = inspect(ctx, w, gitops.OID(commit), options.SpareKept)
		if fate != FateRemoved {
			if time.Since(info.ModTime()) < options.Expiry {
				return fate, reason
			}
			reason = "expired; " + reason
		}
	}
	err := w.Remove(ctx)
	if err == nil && notOurFolder == nil && filepath.Base(filepath.Dir(dir)) == filepath.Base(worktreesDir("")) {
		err = gitops.RemoveAll(dir)
	}
	if err != nil {
		return FateFailed, err.Error()
	}
	return FateRemoved, reason
}

// inspect says whether a stopped review's worktree holds anything that a person might want.
func inspect(ctx context.Context, w *gitops.Worktree, commit gitops.OID, spareKept bool) (Fate, string) {
	if _, err := os.Stat(filepath.Join(filepath.Dir(w.Path), filledFile)); err == nil {
		return FateRemoved, "it took too much of the disk"
	}
	if _, err := os.Stat(filepath.Join(filepath.Dir(w.Path), keepFile)); err == nil && spareKept {
		return FateKept, "its review was run with --keep"
	}
	if !isUntouched(w) {
		status, err := w.Status(ctx)
		if err != nil {
			return FateDirty, err.Error()
		}
		if changed := slices.Concat(status.Modified, status.Untracked); len(changed) > 0 {
			return FateDirty, "changed: " + strings.Join(changed[:min(len(changed), 5)], ", ")
		}
	}
	if head, err := w.Head(ctx); commit != "" && (err != nil || head != commit) {
		return FateDirty, "somebody committed in it"
	}
	return FateRemoved, "clean"
}

// isUntouched reports whether a worktree is just as its review left it, which was clean.
func isUntouched(w *gitops.Worktree) bool {
	left, err := os.ReadFile(filepath.Join(filepath.Dir(w.Path), cleanFile))
	if err != nil {
		return false
	}
	files, err := fingerprintOf(w.Path)
	now, _ := files.digest()
	return err == nil && now == string(left)
}

// sweepOrphans removes the folders whose repository or worktree entry no longer exists.
func sweepOrphans(home string) []Swept {
	var swept []Swept
	entries, _ := os.ReadDir(worktreesDir(home))
	for _, entry := range entries {
		dir := filepath.Join(worktreesDir(home), entry.Name())
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < orphanAge {
			continue
		}
		inside, _ := os.ReadDir(dir)
		if slices.ContainsFunc(inside, func(e os.DirEntry) bool {
			return gitops.IsWorktree(filepath.Join(dir, e.Name()))
		}) {
			continue
		}
		lock := dirLock(dir)
		if free, _ := lock.TryLock(); !free {
			continue
		}
		result := Swept{dir, FateRemoved, "no repository lists it any more"}
		if err := errors.Join(gitops.RemoveAll(dir), lock.Unlock()); err != nil {
			result = Swept{dir, FateFailed, err.Error()}
		}
		swept = append(swept, result)
	}
	return swept
}
