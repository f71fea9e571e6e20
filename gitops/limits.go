package gitops

import (
	"bytes"
	"fmt"
	"io"
)

// These bound what a branch can make wavegate hold in memory. A few kilobytes of trees can name a
// billion files.
const (
	maxObjectBytes  = 64 << 20  // of an object that is read whole
	maxFiles        = 1_000_000 // of a commit
	maxChangedFiles = 50_000    // of a diff
	maxPatchBytes   = 128 << 20
	lineOverhead    = 64        // bytes added for each line, which takes far more memory than its text
	maxReadBytes    = 256 << 20 // of a commit's file names, or of the files that one change is read from
	maxSubmodules   = 500       // of a commit, nested ones included
	maxConfigBytes  = 1 << 20   // of .gitmodules or .lfsconfig
	maxFilterRules  = 10_000
	maxLFSBytes     = 20 << 30 // of a commit's LFS files

	maxUntrackedFiles = 20_000 // of a user's working tree
	maxUntrackedBytes = 512 << 20
)

func tooLarge(what string, limit int, unit string) *InputError {
	return &InputError{
		Problem: fmt.Sprintf("%s more than %d %s, which is too much to review", what, limit, unit),
		Mend:    "split the change, and keep generated or vendored files to a change of their own",
	}
}

// limitedReader returns err once it has read more than left bytes, counting lineOverhead too.
type limitedReader struct {
	io.Reader
	left int
	err  error
}

func (b *limitedReader) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	b.left -= n + lineOverhead*bytes.Count(p[:n], []byte("\n"))
	if b.left < 0 {
		return 0, b.err
	}
	return n, err
}
