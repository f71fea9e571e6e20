package probe

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"wavegate/internal/disk"
)

// Trim removes the build caches that have expired, then the least recently used until the rest fit
// in the budget, and the worktrees of repositories that are gone. It leaves whatever is in use.
func Trim(home string, budget uint64) (err error) {
	caches, _ := fs.Glob(os.DirFS(home), "caches/*/*")
	for i := range caches {
		caches[i] = filepath.Join(home, caches[i])
	}
	for _, dir := range disk.Surplus(caches, budget, cacheTTL) {
		err = errors.Join(err, evictCache(dir))
	}
	for _, orphan := range sweepOrphans(home) {
		if orphan.Fate == FateFailed {
			err = errors.Join(err, errors.New(orphan.Reason))
		}
	}
	return err
}
