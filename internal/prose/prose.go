// Package prose puts counts, lists and clauses into English.
package prose

import (
	"fmt"
	"strings"
)

// Counted writes "1 test" or "2 tests".
func Counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Listed joins the first few names, and counts the rest.
func Listed(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Ended adds a full stop to words that have no end yet.
func Ended(words string) string {
	if words == "" || strings.TrimRight(words, ".!?") != words {
		return words
	}
	return words + "."
}

// Sentence gives a clause a capital and an end.
func Sentence(clause string) string {
	if clause != "" && clause[0] >= 'a' && clause[0] <= 'z' {
		clause = strings.ToUpper(clause[:1]) + clause[1:]
	}
	return Ended(clause)
}
