// Package shellwords splits and quotes the commands that a branch chooses. They never reach a shell:
// only quotes mean anything, and "$", ";" and the like are plain text.
package shellwords

import (
	"strings"

	"wavegate/internal/lazy"
)

var (
	word       = lazy.Regexp(`(?:'[^']*'|"(?:\\.|[^"\\])*"|[^\s'"])+|['"]`)
	quotedPart = lazy.Regexp(`'[^']*'|"(?:\\.|[^"\\])*"`)
	bareWord   = lazy.Regexp(`^[\w@%+=:,./-]+$`)
)

// Split returns a line's words. It reports false if a quote isn't closed.
func Split(line string) (words []string, closed bool) {
	for _, spelt := range word.FindAllString(line, -1) {
		if spelt == `'` || spelt == `"` {
			return nil, false
		}
		words = append(words, quotedPart.ReplaceAllStringFunc(spelt, unquote))
	}
	return words, true
}

func unquote(part string) string {
	content := part[1 : len(part)-1]
	if part[0] == '"' {
		return strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(content)
	}
	return content
}

// Quote spells a word so that both a shell and Split read it back.
func Quote(word string) string {
	if bareWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
}

// InDir spells a command that runs in a folder of the repository.
func InDir(dir, command string) string {
	if dir == "." || dir == "" {
		return command
	}
	return "cd " + Quote(dir) + " && " + command
}
