package probe

import (
	"fmt"

	"wavegate/internal/lazy"
)

// Stamp names the review that a worktree belongs to. Its fields must be safe in a file name.
type Stamp struct {
	Wave      string // empty for no wave
	Row       string
	Iteration int
}

// String is the last part of the worktree's path.
func (s Stamp) String() string {
	wave := s.Wave
	if wave == "" {
		wave = "solo"
	}
	return fmt.Sprintf("wavegate-probe-%s-%s-i%d", wave, s.Row, s.Iteration)
}

var stamped = lazy.Regexp(`^wavegate-probe-.+-.+-i\d+$`)
