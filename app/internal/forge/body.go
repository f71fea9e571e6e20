package forge

import "strings"

// These comments enclose the verdict in a pull request's body.
const (
	BlockStart = "<!-- wavegate:verdict -->"
	BlockEnd   = "<!-- /wavegate:verdict -->"
)

// AroundBlock returns what a pull request's body has before and after the verdict, and whether it has one.
func AroundBlock(body string) (before, after string, found bool) {
	end := strings.LastIndex(body, BlockEnd)
	start := strings.LastIndex(body[:max(end, 0)], BlockStart)
	if start < 0 {
		return body, "", false
	}
	return body[:start], body[end+len(BlockEnd):], true
}

// AuthorsPart returns a pull request's body without the verdict.
func AuthorsPart(body string) string {
	before, after, _ := AroundBlock(body)
	return strings.TrimSpace(strings.ReplaceAll(before+after, "\r", ""))
}
