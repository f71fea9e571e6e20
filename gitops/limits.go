package gitops

import (
	"bytes"
	"fmt"
	"io"
)

// These bound what a branch can make wavegate hold in memory. A few kilobytes of trees can name a
// billion files.
const (
	largestObject = 64 << 20  // that is read whole
	mostFiles     = 1_000_000 // of a commit
	mostChanges   = 50_000    // files of a diff
	largestPatch  = 128 << 20
	shortLine     = 64        // a line takes far more memory than its bytes, so each counts as this many more
	largestRead   = 256 << 20 // of a commit's file names, or of the files that one change is read from
)

func tooLarge(what string, limit int, unit string) *InputError {
	return &InputError{
		Problem: fmt.Sprintf("%s more than %d %s, which is too much to review", what, limit, unit),
		Mend:    "split the change, and keep generated or vendored files to a change of their own",
	}
}

// bounded fails with its error once more than left bytes have been read.
type bounded struct {
	io.Reader
	left int
	err  error
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if b.left -= n + shortLine*bytes.Count(p[:n], []byte("\n")); b.left < 0 {
		return 0, b.err
	}
	return n, err
}
