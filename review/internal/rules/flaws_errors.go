package rules

import (
	"slices"

	"wavegate/internal/lazy"
	"wavegate/review/internal/evidence"
)

// This file asks whether the tests expect an error, where one is asked for.

var (
	asksForError = lazy.Regexp("\\b(?:[Rr]aise|[Tt]hrow)s?(?:[.,;]|$| (?:an? )?(?:`|\\w*(?:[Ee]rror|[Ee]xception)|when\\b|if\\b|on\\b|for\\b))|" +
		"(?i:\\b(?:fails? with|(?:is|be) an? (?:\\w+ )?error|(?:exits? with|exit code|status) `?[1-9]\\d?)\\b)")
	// endsError matches a text whose error may be the fault.
	endsError = lazy.Regexp(`(?i)n't\b|\b(?:not|never|no|without|instead|rather|fix\w*|avoid|prevent|stop|currently|today)\b`)
	// tellsOfError matches a line that may expect an error: by a word for one, or by a number that may be a status.
	tellsOfError = lazy.Regexp(`(?i)rais|thr[eo]w|reject|refus|err|exception|panic|fail|abort|fatal|catch|rescue|usage|invalid|^\s*!|` +
		`(?:[=!]= ?|-(?:eq|ne) |(?:eq|equal|toBe)\(? ?|, )[(\[]?[1-9]\d?(?:[,);\] ]|$)|(?:!= |-ne )0`)
)

// lacksError reports whether a text asks for an error, and the branch's tests have no sign of one.
func lacksError(e *evidence.Evidence, text string) bool {
	if !asksForError.MatchString(text) || endsError.MatchString(text) {
		return false
	}
	tested := linesOfTests(e)
	return len(tested) > 0 && !slices.ContainsFunc(tested, tellsOfError.MatchString)
}
