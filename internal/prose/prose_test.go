package prose

import "testing"

func TestProse(t *testing.T) {
	names := []string{"a", "b", "c"}
	for i, c := range []struct{ got, want string }{
		{Counted(0, "test"), "0 tests"},
		{Counted(1, "test"), "1 test"},
		{Counted(2, "fix round"), "2 fix rounds"},
		{Listed(nil, 2), ""},
		{Listed(names, 3), "a, b, c"},
		{Listed(names, 2), "a, b and 1 more"},
		{Ended(""), ""},
		{Ended("it passed"), "it passed."},
		{Ended("it passed."), "it passed."},
		{Ended("did it?"), "did it?"},
		{Ended("see a.go"), "see a.go."},
		{Sentence(""), ""},
		{Sentence("it passed"), "It passed."},
		{Sentence("`go` failed!"), "`go` failed!"},
		{Sentence("été.go changed"), "été.go changed."},
	} {
		if c.got != c.want {
			t.Errorf("case %d: got %q, want %q", i+1, c.got, c.want)
		}
	}
}
