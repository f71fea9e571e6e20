package redact

import (
	"strings"
	"testing"
)

// The samples are put together here, so that no scanner takes this file for a leak.

func TestTokensAreTakenOut(t *testing.T) {
	for prefix, length := range map[string]int{
		"ghp_": 36, "ghs_": 36, "github_pat_": 82, "glpat-": 20, "npm_": 36, "pypi-": 60, "xoxb-": 40, "sk-": 48, "AKIA": 16, "ASIA": 16,
	} {
		if got := Likely("key=" + prefix + strings.Repeat("A", length) + " is set"); got != "key=[redacted] is set" {
			t.Errorf("%s: got %q", prefix, got)
		}
	}
}

func TestKeysAndLoginsAreTakenOut(t *testing.T) {
	const begin, end = "-----BEGIN RSA " + "PRIVATE KEY-----", "-----END RSA " + "PRIVATE KEY-----"
	key := begin + "\nabc\n" + end
	for text, want := range map[string]string{
		key + " and " + key + "\n":          "[redacted] and [redacted]\n",
		"cut short: " + begin + "\nabc\nde": "cut short: [redacted]",
		"postgres://me:secret@db.example/x": "postgres://me:[redacted]@db.example/x",
		"redis://:secret@db.example":        "redis://:[redacted]@db.example",
		"Authorization: Bearer abc.def-123": "Authorization: Bearer [redacted]",
		"authorization: basic bWU6cGFzcw==": "authorization: basic [redacted]",
	} {
		if got := Likely(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range []string{
		"", "ghp_short", "task-" + strings.Repeat("a", 40), "commit " + strings.Repeat("a", 40),
		"https://example.com:8080/a@b", "ssh://git@example.com/a", "Authorization: Bearer $TOKEN", "-----BEGIN PUBLIC KEY-----",
	} {
		if got := Likely(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
