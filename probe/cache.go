package probe

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"wavegate/gitops"
	"wavegate/internal/lists"
	"wavegate/probe/internal/sandbox"
)

const (
	// cacheTTL is how long a cache is used before it is built anew, to follow the code and
	// toolchains.
	cacheTTL = 7 * 24 * time.Hour
	// cachesKept is how many a repository keeps. Rows on different anchors can need different ones.
	cachesKept = 3
)

// Warm gives the session's worktrees a home folder with a prebuilt cache. Call it before Checkout.
// Without a sandbox it does nothing.
//
// If the repository has no cache under key, Warm runs fill in a worktree at the trusted commit. If
// fill reports true, what it left in the home folder becomes the cache.
//
// Each later worktree sees the cache through a private layer, which is thrown away. So only trusted
// code writes what other runs read, and not even a row's earlier push can plant files for its next.
func (s *Session) Warm(ctx context.Context, trusted gitops.OID, key string, fill func(*Worktree) (bool, error)) error {
	return s.WarmFor(ctx, trusted, key, nil, func(w *Worktree, _ []string) ([]string, error) {
		if keep, err := fill(w); err != nil || !keep {
			return nil, err
		}
		return []string{}, nil
	})
}

// WarmFor is Warm for a cache that named steps fill. If the cache lacks one of the wanted steps, fill
// goes on from a copy of it. Fill gets the steps that are done, and returns those that are done then,
// or nil if the cache isn't worth keeping.
func (s *Session) WarmFor(
	ctx context.Context, trusted gitops.OID, key string, wanted []string, fill func(w *Worktree, done []string) ([]string, error),
) error {
	if !s.runner.sandbox.IsConfined() {
		return nil
	}
	cacheDir := filepath.Join(s.runner.home, "caches", digest(s.repo.Store()))
	if err := os.MkdirAll(cacheDir, 0o700); err != nil {
		return fmt.Errorf("make the cache folder: %w", err)
	}
	// The access is part of the key, because a cache that was filled with credentials may contain
	// them.
	prefix := filepath.Join(cacheDir, digest(cacheOwn+key+fmt.Sprint(s.runner.access))+"-")
	isWarm := func() bool { return s.useCache(prefix) && len(lists.Without(wanted, s.contents.Steps)) == 0 }
	if isWarm() {
		return nil
	}
	// Reviews that start together wait for one of them to fill the cache.
	filling := dirLock(cacheDir)
	if _, err := filling.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return fmt.Errorf("wait for the build cache: %w", err)
	}
	defer func() { _ = filling.Unlock() }()
	if isWarm() {
		return nil
	}

	w, err := s.checkout(ctx, trusted, func(ws *sandbox.Workspace) { ws.CopiesCache = true })
	if err != nil {
		return err
	}
	done, err := fill(w, slices.Clone(s.contents.Steps))
	if err != nil || done == nil {
		return err
	}
	if err := keepHome(w, cacheContents{done, w.keeps}, prefix+time.Now().UTC().Format(cacheTime)); err != nil {
		return fmt.Errorf("keep the build cache: %w", err)
	}
	s.useCache(prefix)
	if earlier := w.workspace.Cache; earlier != "" {
		err = evictCache(earlier)
	}
	return errors.Join(err, evictCaches(cacheDir))
}

// cacheOwn is the folder of a cache that wavegate writes, and no command.
const cacheOwn = ".wavegate"

var contentsFile = filepath.Join(cacheOwn, "contents.json")

// cacheContents says what has gone into a cache.
type cacheContents struct {
	Steps     []string            `json:"steps"`
	Installed []sandbox.Installed `json:"installed"` // nil unless it can stand in for setup
}

// keepHome makes a cache of a worktree's home folder.
func keepHome(w *Worktree, contents cacheContents, cache string) error {
	dir, home := w.workspace.Dir, w.workspace.Home()
	text, _ := json.Marshal(contents)
	err := errors.Join(
		os.MkdirAll(filepath.Join(dir, cacheOwn), 0o755), //nolint:gosec // The sandbox's user reads it.
		os.WriteFile(filepath.Join(dir, contentsFile), text, 0o600),
		gitops.RemoveAll(filepath.Join(home, cacheOwn)),
		os.Rename(filepath.Join(dir, cacheOwn), filepath.Join(home, cacheOwn)),
	)
	if err != nil {
		return err
	}
	return os.Rename(home, cache)
}

const cacheTime = "20060102T150405.000000000"

// useCache takes a shared lock on the newest cache with the prefix. It reports false if there is no
// fresh one.
func (s *Session) useCache(prefix string) bool {
	entries, _ := os.ReadDir(filepath.Dir(prefix))
	for _, entry := range slices.Backward(entries) {
		dir := filepath.Join(filepath.Dir(prefix), entry.Name())
		if len(dir) <= len(prefix) || dir[:len(prefix)] != prefix {
			continue
		}
		if built, err := time.Parse(cacheTime, dir[len(prefix):]); err != nil || time.Since(built) > cacheTTL {
			return false
		}
		lock := dirLock(dir)
		if held, _ := lock.TryRLock(); !held {
			return false
		}
		// The time of last use orders eviction. Failing to set it means the cache has just been
		// evicted.
		if err := os.Chtimes(dir, time.Time{}, time.Now()); err != nil {
			_ = lock.Unlock()
			return false
		}
		if s.cache != nil {
			_ = s.cache.Unlock()
		}
		s.cache, s.contents = lock, cacheContents{}
		text, _ := os.ReadFile(filepath.Join(dir, contentsFile))
		_ = json.Unmarshal(text, &s.contents) // without it, the cache is filled again
		return true
	}
	return false
}

// evictCaches removes all but the most recently used caches, and none that is in use.
func evictCaches(cacheDir string) error {
	entries, err := os.ReadDir(cacheDir)
	used := map[string]time.Time{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			used[entry.Name()] = info.ModTime()
		}
	}
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return used[b.Name()].Compare(used[a.Name()]) })
	for _, entry := range entries[min(len(entries), cachesKept):] {
		err = errors.Join(err, evictCache(filepath.Join(cacheDir, entry.Name())))
	}
	return err
}

// evictCache removes a cache, unless it is in use.
func evictCache(dir string) error {
	lock := dirLock(dir)
	if idle, _ := lock.TryLock(); !idle {
		return nil
	}
	// Renamed first, so that a crash can't leave half a cache under a name that would be used.
	trash := filepath.Join(filepath.Dir(dir), "evicted-"+digest(dir))
	return errors.Join(os.Rename(dir, trash), gitops.RemoveAll(trash), lock.Unlock())
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:16] }
