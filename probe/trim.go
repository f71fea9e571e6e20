package probe

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"wavegate/internal/disk"
)

// longestReview is how long after a checkout its submodules may still borrow from their cache.
const longestReview = 6 * time.Hour

// Trim removes the build caches and the downloads that have expired, then the least recently used until the rest fit
// in the budget, and the worktrees of repositories that are gone. It leaves whatever is in use.
func Trim(home string, budget uint64) (err error) {
	caches, _ := fs.Glob(os.DirFS(home), "caches/*/*")
	for i := range caches {
		caches[i] = filepath.Join(home, caches[i])
	}
	for _, dir := range disk.Surplus(caches, budget, cacheTTL) {
		err = errors.Join(err, evictCache(dir))
	}
	downloads, _ := filepath.Glob(filepath.Join(home, "downloads", "*"))
	for _, dir := range disk.Surplus(downloads, budget, cacheTTL) {
		if info, statErr := os.Stat(dir); statErr == nil && time.Since(info.ModTime()) > longestReview {
			err = errors.Join(err, evictCache(dir))
		}
	}
	for _, orphan := range sweepOrphans(home) {
		if orphan.Fate == FateFailed {
			err = errors.Join(err, errors.New(orphan.Reason))
		}
	}
	return err
}
