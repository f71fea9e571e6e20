package lang

import (
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/words"
)

// Rewrite is an example in a comment, as it was and as it is.
type Rewrite struct{ Before, After string }

// exampleInComment matches a call in a Python session with its result, and an assertion in Rust's documentation.
var exampleInComment = lazy.Regexp(`(?m)^[ \t]*>>> (.*)((?:\n[ \t]*[^\s>"].*)*)|^[ \t]*//[/!] *assert_eq!\((.*\)), (.*)`)

// RewrittenExamples returns those that make the same call in two versions of a file, and expect something else.
func RewrittenExamples(before, after Source) (rewritten []Rewrite) {
	kept, byCall := map[string]bool{}, map[string]string{}
	for _, m := range exampleInComment.FindAllStringSubmatch(after.Text, -1) {
		kept[words.Unspaced(m[0])], byCall[m[1]+m[3]] = true, m[0]
	}
	for _, m := range exampleInComment.FindAllStringSubmatch(before.Text, -1) {
		if now := byCall[m[1]+m[3]]; now != "" && !kept[words.Unspaced(m[0])] && strings.TrimSpace(m[2]+m[4]) != "" {
			rewritten = append(rewritten, Rewrite{m[0], now})
		}
	}
	return rewritten
}
