// Package redact takes likely secrets out of a text.
package redact

import (
	"crypto/sha256"
	"fmt"

	"wavegate/internal/lazy"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

var (
	tokenShape = lazy.Regexp(`\b(gh[pousr]_[\w.-]{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|npm_\w{36}|pypi-[\w-]{50,}|xox[abprs]-[\w-]{20,}|sk-[\w-]{32,}|A[KS]IA[0-9A-Z]{16}\b)` +
		`|(?s:-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*PRIVATE KEY-----|$))`)
	loginShape = lazy.Regexp(`(://[^/:@\s]*:)[^/@\s]+(@)|((?i:authorization): (?i:bearer|basic|token) )[\w.~+/=-]{8,}`)
)

// Likely takes out what has the shape of a well-known kind of secret.
func Likely(text string) string {
	if len(text) < len(Mark) {
		return text
	}
	return loginShape.ReplaceAllString(tokenShape.ReplaceAllString(text, Mark), "${1}${3}"+Mark+"${2}")
}

// Tagged returns a mark for a secret in a name, so that names which differ only in their secrets
// stay apart. The tag is the same in every run, and is too short to recover a token from.
func Tagged(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return fmt.Sprintf("[redacted-%x]", sum[:3])
}

var taggedMark = lazy.Regexp(`\[redacted-[0-9a-f]{6}\]`)

// Untagged turns tagged marks into plain ones.
func Untagged(text string) string { return taggedMark.ReplaceAllString(text, Mark) }

// LikelyInName is Likely with tagged marks.
func LikelyInName(name string) string {
	if len(name) < len(Mark) {
		return name
	}
	return loginShape.ReplaceAllStringFunc(tokenShape.ReplaceAllStringFunc(name, Tagged), func(login string) string {
		return loginShape.ReplaceAllString(login, "${1}${3}"+Tagged(login)+"${2}")
	})
}
