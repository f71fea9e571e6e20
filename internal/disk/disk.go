// Package disk measures file systems and folders, and picks what to clear out of a cache.
package disk

import (
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
)

// Free returns the bytes that may still be written beside path. A file system that is out of inodes has
// none, and one that can't be asked is taken to have plenty.
func Free(path string) uint64 {
	var stat syscall.Statfs_t
	if syscall.Statfs(path, &stat) != nil {
		return math.MaxInt64
	} else if stat.Files > 0 && stat.Ffree < min(1000, stat.Files/100) {
		return 0
	}
	return stat.Bavail * uint64(stat.Bsize) //nolint:gosec // A block's size is positive.
}

// Spare returns an error unless that many bytes are free beside path.
func Spare(path string, reserve uint64) error {
	if free := Free(path); free < reserve {
		return fmt.Errorf("the disk is nearly full: %s are free, and WAVEGATE_DISK_RESERVE keeps %s", humanize.IBytes(free), humanize.IBytes(reserve))
	}
	return nil
}

// Use returns the bytes that a folder takes. It follows no link, and skips what it can't read.
func Use(dir string) (total uint64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
		if entry == nil {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			if stat, ok := info.Sys().(*syscall.Stat_t); ok {
				total += max(uint64(stat.Blocks)*512, 512) //nolint:gosec // A count isn't negative.
			}
		}
		return nil
	})
	return total
}

// Surplus returns the folders that must go so that the rest fit in a budget, and have been used within
// life. A folder's modification time is that of its last use.
func Surplus(dirs []string, budget uint64, life time.Duration) (surplus []string) {
	used := map[string]time.Time{}
	for _, dir := range dirs {
		if info, err := os.Stat(dir); err == nil {
			used[dir] = info.ModTime()
		}
	}
	var total uint64
	for _, dir := range slices.SortedFunc(maps.Keys(used), func(a, b string) int { return used[b].Compare(used[a]) }) {
		if total <= budget {
			total += Use(dir)
		}
		if total > budget || time.Since(used[dir]) > life {
			surplus = append(surplus, dir)
		}
	}
	return surplus
}
