// Package redact takes likely secrets out of a text.
package redact

import "wavegate/internal/lazy"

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
