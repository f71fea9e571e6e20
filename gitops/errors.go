package gitops

import (
	"errors"
	"fmt"
	"strings"

	"wavegate/internal/lazy"
)

// InputError is a fault in what the user supplied, as opposed to one in wavegate or its
// surroundings. The packages above this one use it too.
type InputError struct {
	Problem string // what is wrong
	Mend    string // how to fix it
}

func (e *InputError) Error() string { return e.Problem }

// runError is a git process that exited with a failure.
type runError struct {
	verb   string
	exit   int
	stderr string
}

func (e *runError) Error() string {
	if e.stderr == "" {
		return fmt.Sprintf("git %s exited with %d", e.verb, e.exit)
	}
	return fmt.Sprintf("git %s: %s", e.verb, e.stderr)
}

// exitedWithOne reports whether git exited with 1, which for a query means "no" or "not found".
func exitedWithOne(err error) bool {
	failure, ok := errors.AsType[*runError](err)
	return ok && failure.exit == 1
}

var urlCredentials = lazy.Regexp(`://[^/@\s]+@`)

// tidyStderr turns git's error output into one short line without credentials.
func tidyStderr(stderr, token string) string {
	if token != "" {
		stderr = strings.ReplaceAll(stderr, token, "[redacted]")
	}
	stderr = urlCredentials.ReplaceAllString(stderr, "://")
	stderr = strings.Join(strings.Fields(strings.NewReplacer("fatal: ", "", "\x00", " ").Replace(stderr)), " ")
	return strings.ToValidUTF8(stderr[:min(len(stderr), 600)], "")
}
