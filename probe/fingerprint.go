package probe

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// fingerprint detects whether anything in a checkout has changed, from inodes and change times.
// That is much faster than git, which must hash every file of a fresh checkout. It is reliable
// because no command can set a change time, and adding or removing an entry changes its folder's.
type fingerprint struct {
	paths []string // as they were checked out
}

// fingerprintOf returns a fingerprint of the paths that are at or under the roots now.
func fingerprintOf(roots ...string) (f fingerprint, err error) {
	for _, root := range roots {
		err = errors.Join(err, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			f.paths = append(f.paths, path)
			return err
		}))
	}
	return f, err
}

// digest returns a digest of the paths' inodes and change times, and the latest change time.
func (f fingerprint) digest() (digest string, latest int64) {
	hash, buffer := sha256.New(), make([]byte, 0, 16)
	for _, path := range f.paths {
		var stat unix.Stat_t
		_ = unix.Lstat(path, &stat) // one that is gone counts as zeros
		changed := stat.Ctim.Nano()
		latest = max(latest, changed)
		_, _ = hash.Write(binary.AppendVarint(binary.AppendUvarint(buffer, stat.Ino), changed))
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), latest
}

// stableDigest returns a digest that any later change is sure to alter. It waits for the file
// system's clock to pass the latest change time, and reads that clock by touching scratch, a file
// outside the checkout. It returns "" if the clock is too coarse.
func (f fingerprint) stableDigest(scratch string) string {
	digest, latest := f.digest()
	for range 12 {
		var stat unix.Stat_t
		if os.Chtimes(scratch, time.Now(), time.Now()) == nil && unix.Lstat(scratch, &stat) == nil &&
			stat.Ctim.Nano() > latest {
			return digest
		}
		time.Sleep(time.Millisecond)
	}
	return ""
}
