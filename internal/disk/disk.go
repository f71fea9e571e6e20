// Package disk measures file systems and folders, and picks what to clear out of a cache.
package disk

import (
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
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

// maxDepth bounds how deep Use goes, and so how many folders are open at once.
const maxDepth = 256

// Use returns the bytes that a folder takes. It follows no link, and skips what it may not read. One that is
// too deep to measure counts as huge.
func Use(dir string) uint64 {
	m := measure{linked: map[uint64]bool{}}
	if info, err := os.Lstat(dir); err == nil {
		m.count(info)
	}
	if root, err := os.OpenRoot(dir); err == nil {
		m.add(root, 0)
	}
	return m.total
}

type measure struct {
	total  uint64
	linked map[uint64]bool // the inodes that have several names
}

// add counts what is in root, and closes it. It opens each folder from its parent, since a whole
// path may be too long to open.
func (m *measure) add(root *os.Root, depth int) {
	defer func() { _ = root.Close() }()
	entries, _ := fs.ReadDir(root.FS(), ".")
	for _, entry := range entries {
		info, err := root.Lstat(entry.Name())
		if err != nil {
			continue
		}
		m.count(info)
		if info.IsDir() && depth == maxDepth {
			m.total = max(m.total, 1<<50)
		} else if info.IsDir() {
			// The slash keeps a pipe that has just taken the folder's place from blocking the open.
			if inner, err := root.OpenRoot(entry.Name() + "/."); err == nil {
				m.add(inner, depth+1)
			}
		}
	}
}

func (m *measure) count(info fs.FileInfo) {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && !m.linked[stat.Ino] {
		m.total += max(uint64(stat.Blocks)*512, 512) //nolint:gosec // A count isn't negative.
		if stat.Nlink > 1 && !info.IsDir() {
			m.linked[stat.Ino] = true
		}
	}
}

// Surplus returns the folders that must go so that the rest fit in a budget, and have been used within
// life. The most recently used stay. A folder's modification time is that of its last use.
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
