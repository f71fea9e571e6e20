package gitops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// OpenStore opens the bare store at dir, making it if need be. A store ignores the machine's git
// configuration.
func OpenStore(ctx context.Context, dir string) (*Repo, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, fmt.Errorf("make the git store: %w", err)
	}
	fresh := storeAt(dir)
	// World-readable, for the sandbox's user. The state folder around it is private.
	err := fresh.withLock(ctx, func() error {
		_, err := fresh.git(ctx, "init", "--quiet", "--bare", "--template=", "--shared=0644", ".")
		return err
	})
	if err != nil {
		return nil, err
	}
	return open(ctx, dir, fresh.env)
}

// storeAt returns the store at dir without opening it. The ceiling keeps git from falling back to a
// repository around a damaged store.
func storeAt(dir string) *Repo {
	return &Repo{dir: dir, store: dir, env: append(storeEnv(), "GIT_CEILING_DIRECTORIES="+filepath.Dir(dir))}
}

// ClearStaleLocks removes the lock files that a killed git has left in a store. Every change to a
// store's refs holds wavegate's own lock, so a lock file that is found while holding that is stale.
func ClearStaleLocks(ctx context.Context, dir string) error {
	return storeAt(dir).withLock(ctx, func() error { return removeLockFiles(dir) })
}

func removeLockFiles(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case slices.Contains([]string{"objects", "worktrees", "lfs"}, filepath.Base(path)) && filepath.Dir(path) == filepath.Clean(dir):
			return fs.SkipDir
		case !entry.IsDir() && strings.HasSuffix(path, ".lock"):
			return os.Remove(path) //nolint:gosec // No branch can write to a store.
		}
		return nil
	})
}

// CheckStore reads all of a store, and returns what is wrong with it.
func CheckStore(ctx context.Context, dir string) error {
	store, err := OpenStore(ctx, dir)
	if err != nil {
		return err
	}
	check := call{args: []string{"fsck", "--no-dangling", "--no-progress", "--no-reflogs"}}
	// Old histories have these faults, and git works with them.
	const harmless = `badTimezone badDate badDateOverflow zeroPaddedDate badEmail badName missingEmail
		missingSpaceBeforeDate missingSpaceBeforeEmail missingNameBeforeEmail zeroPaddedFilemode`
	for warning := range strings.FieldsSeq(harmless) {
		check.config = append(check.config, setting{"fsck." + warning, "ignore"})
	}
	// Under the lock, or a worktree that is being made would look like damage.
	return store.withLock(ctx, func() error {
		_, err := store.output(ctx, check)
		return err
	})
}

// Compact repacks a store, if many loose objects or packs have gathered in it.
func (r *Repo) Compact(ctx context.Context) error {
	_, err := r.output(ctx, call{
		args:   []string{"gc", "--auto", "--quiet"},
		config: []setting{{"gc.auto", "6700"}, {"gc.autoDetach", "false"}, {"gc.packRefs", "false"}},
	})
	return err
}
