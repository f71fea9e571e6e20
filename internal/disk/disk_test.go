package disk

import (
	"crypto/rand"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const size = 1 << 20

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// filled makes a folder with one file of size bytes, which no file system can compress.
func filled(t *testing.T) string {
	t.Helper()
	dir, content := t.TempDir(), make([]byte, size)
	_, err := rand.Read(content)
	check(t, err, os.Mkdir(dir+"/inner", 0o700), os.WriteFile(dir+"/inner/file", content, 0o600))
	return dir
}

func TestUseCountsEachFileOnceAndFollowsNoLink(t *testing.T) {
	dir := filled(t)
	check(t, os.Link(dir+"/inner/file", dir+"/again"), os.Symlink(filled(t), dir+"/outside"), os.Symlink("inner", dir+"/inside"))
	check(t, os.WriteFile(dir+"/sparse", nil, 0o600), os.Truncate(dir+"/sparse", 8*size))
	if got := Use(dir); got < size || got >= 2*size {
		t.Errorf("one file of %d bytes takes %d", size, got)
	}
	if got := Use(dir + "/none"); got != 0 {
		t.Errorf("a missing folder takes %d", got)
	}
}

func TestAFolderThatIsTooDeepCountsAsHuge(t *testing.T) {
	for depth, huge := range map[int]bool{maxDepth: false, maxDepth + 1: true} {
		dir := t.TempDir()
		check(t, os.MkdirAll(dir+strings.Repeat("/d", depth), 0o700))
		if got := Use(dir); (got >= 1<<50) != huge {
			t.Errorf("%d levels take %d", depth, got)
		}
	}
}

func TestSurplusKeepsTheNewestThatFit(t *testing.T) {
	var dirs []string // last used 1, 2 and 3 hours ago
	for hours := range 3 {
		dir, used := filled(t), time.Now().Add(-time.Duration(hours+1)*time.Hour)
		check(t, os.Chtimes(dir, used, used))
		dirs = append(dirs, dir)
	}
	for _, c := range []struct {
		budget uint64
		life   time.Duration
		want   []string
	}{
		{4 * size, 24 * time.Hour, nil},
		{size * 3 / 2, 24 * time.Hour, dirs[1:]},
		{0, 24 * time.Hour, dirs},
		{4 * size, 150 * time.Minute, dirs[2:]},
	} {
		given := []string{dirs[2], dirs[0], filepath.Join(dirs[0], "none"), dirs[1]}
		if got := Surplus(given, c.budget, c.life); !slices.Equal(got, c.want) {
			t.Errorf("with %d bytes and %s: got %q, want %q", c.budget, c.life, got, c.want)
		}
	}
}

func TestSpare(t *testing.T) {
	dir := t.TempDir()
	check(t, Spare(dir, 1), Spare(dir+"/none", 1<<60))
	if err := Spare(dir, math.MaxInt64); err == nil || !strings.Contains(err.Error(), "WAVEGATE_DISK_RESERVE keeps 8.0 EiB") {
		t.Errorf("a reserve that no disk has: %v", err)
	}
}
