package report

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"wavegate/internal/lazy"
)

// blockedOutcome matches "blocked", and the reason that may follow it in the same text.
var blockedOutcome = lazy.Regexp(`(?i)^[\W_]*blocked(?:[\s[:punct:]–—]+(.*))?$`)

// reasonFields are the fields in which agents say why they gave up, the likeliest first. They are
// spelt as fieldsOf spells them.
var reasonFields = strings.Fields(`reason reasons blockedreason blockreason blockingreason blockedby blockedon blocker blockers
	why explanation cause error question questions message details detail description summary notes note`)

// readBlocked reports whether a report's JSON says that the worker gave up, and why. The reason is
// empty if the report gives none.
func readBlocked(data []byte) (blocked bool, reason string) {
	fields := fieldsOf(data)
	outcome := fields["outcome"]
	if inner := fieldsOf(outcome); len(inner) > 0 { // as in {"outcome": {"status": "blocked", "reason": "…"}}
		maps.Copy(fields, inner)
		outcome = inner["outcome"]
	}
	m := blockedOutcome.FindStringSubmatch(cmp.Or(wordsOf(outcome), wordsOf(fields["status"])))
	if m == nil {
		return false, ""
	}
	for _, name := range reasonFields {
		if reason = wordsOf(fields[name]); reason != "" {
			return true, reason
		}
	}
	return true, cmp.Or(m[1], wordsOf(fields["nextsteps"]), wordsOf(fields["reviewerfocusitems"]), wordsOf(fields["judgmentcalls"]))
}

// fieldsOf returns an object's fields, by their names in lower case with no dash or underscore. It
// returns none for any other value.
func fieldsOf(data []byte) map[string]json.RawMessage {
	var written map[string]json.RawMessage
	_ = json.Unmarshal(data, &written)
	fields := map[string]json.RawMessage{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		fields[strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(name))] = written[name]
	}
	return fields
}

// wordsOf returns a value, or the values of a list, as one line.
func wordsOf(data []byte) string {
	var texts Texts
	_ = json.Unmarshal(data, &texts) // a missing field has no words
	return strings.Join(texts, "; ")
}
