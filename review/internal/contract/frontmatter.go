package contract

import (
	"strings"

	"github.com/goccy/go-yaml"

	"wavegate/internal/lazy"
)

// frontMatter is the YAML that a task file may start with.
type frontMatter struct {
	Title string `yaml:"title"`
}

var frontMatterBlock = lazy.Regexp(`(?s)\A\s*---[ \t]*\n([\w-]+:.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\z)`)

// cutFrontMatter splits an issue into its front matter and the rest.
func cutFrontMatter(text string) (front frontMatter, body string) {
	m := frontMatterBlock.FindStringSubmatch(text)
	if m == nil || len(m[1]) > 1<<14 || yaml.Unmarshal([]byte(m[1]), &front) != nil {
		return frontMatter{}, text
	}
	return front, strings.TrimPrefix(text, m[0])
}
