package review

import "testing"

func TestALockThatCantBeReadIsNotReplacedUnnoticed(t *testing.T) {
	locked := &Issue{File: File{Content: []byte("## Acceptance criteria\n")}}
	if read, _ := readIssue(Issue{File: File{Content: []byte("Anything.\n")}, Locked: locked}); len(read.Edits) == 0 {
		t.Error("an issue with no criteria took its place")
	}
}
