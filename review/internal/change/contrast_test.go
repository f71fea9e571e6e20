package change

import (
	"strings"
	"testing"
)

func TestContrast(t *testing.T) {
	token, key := "ghp_"+strings.Repeat("a1", 18), "-----BEGIN PRIVATE KEY-----\n"
	for name, c := range map[string]struct{ before, after, was, now string }{
		"two places":   {"  a\n    b\n  c\n  d\n  e", "  a\n    B\n  c\n  d\n  E", "a\n  b\n…\nd\ne", "a\n  B\n…\nd\nE"},
		"a lost line":  {"a\nb\nc", "a\nc", "a\nb", "a"},
		"all is gone":  {"a\nb", "", "a\nb", ""},
		"only spacing": {"a\nb", "a\n\nb", "", ""},
		"long":         {strings.Repeat("a\n", 50), "b", strings.Repeat("a\n", 12) + "…", "b"},
		"a token":      {"a", token, "a", "[redacted]"},
		"inside a key": {key + "a\nb\nc", key + "a\nb\nC", "", ""},
		"binary":       {"\x00a", "\x00b", "", ""},
	} {
		if was, now := Contrast(c.before, c.after); was != c.was || now != c.now {
			t.Errorf("%s: got %q and %q", name, was, now)
		}
	}
}
