package probe

import (
	"os"

	"github.com/gofrs/flock"
)

// lockReason is the reason given for git's lock on a worktree in use. That lock survives a crash,
// so it can't show that the review is still running. A dirLock can, because the kernel releases it
// when its process ends.
const lockReason = "in use by a wavegate review"

// Files in the folder around a worktree.
const (
	commitFile = "commit" // holds the commit that was checked out
	cleanFile  = "clean"  // holds the worktree's fingerprint from when it was clean
	keepFile   = "keep"   // tells the sweeps after reviews to leave the worktree
	filledFile = "filled" // a command exceeded the disk limit, so the sweep always removes it
)

// dirLock returns a file lock on a folder. It doesn't take the lock.
func dirLock(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }
