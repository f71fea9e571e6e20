package probe

import (
	"os"

	"github.com/gofrs/flock"
)

// lockReason is git's lock on a worktree in use. It outlives a crash, so it can't show that the
// review is still running. The lease does: the kernel ends it with its process.
const lockReason = "in use by a wavegate review"

// Files in the folder around a worktree.
const (
	commitFile = "commit" // what was checked out
	cleanFile  = "clean"  // a fingerprint that it had while clean
	keepFile   = "keep"   // asks the sweep after a review to leave it
	filledFile = "filled" // a command wrote too much, so it is left for nobody
)

// dirLock returns the lock on a folder.
func dirLock(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }
