package lazy

import (
	"os"
	"testing"
)

func panics(work func()) (did bool) {
	defer func() { did = recover() != nil }()
	work()
	return false
}

func TestATestBinaryCompilesAtOnce(t *testing.T) {
	if !panics(func() { Regexp(`(`) }) {
		t.Error("a bad expression went unnoticed")
	}
}

func TestTheProgramCompilesOnceAtFirstUse(t *testing.T) {
	args := os.Args
	t.Cleanup(func() { os.Args = args })
	os.Args = []string{"wavegate"}

	var bad *Pattern
	if panics(func() { bad = Regexp(`(`) }) {
		t.Fatal("an expression was compiled before its use")
	}
	if !panics(func() { bad.MatchString("") }) {
		t.Error("a bad expression was used")
	}
	digits := Regexp(`\d+`)
	if first := digits.compiled(); digits.FindString("row 42") != "42" || digits.compiled() != first {
		t.Error("a good expression finds nothing, or is compiled again")
	}
}
