package policy

import (
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
)

// Globs is a set of doublestar patterns over paths from the repository's root.
type Globs []string

// Match reports whether a pattern matches the path, or a folder that holds it.
func (g Globs) Match(path string) bool {
	return slices.ContainsFunc(g, func(glob string) bool {
		return slices.ContainsFunc(cluesOf(glob), func(clue string) bool { return strings.Contains(path, clue) }) && matches(glob, path)
	})
}

func matches(glob, path string) bool {
	return doublestar.MatchUnvalidated(glob, path) || (!strings.HasSuffix(glob, "*") && doublestar.MatchUnvalidated(strings.TrimSuffix(glob, "/")+"/*/**", path))
}

// clues holds, for some patterns, texts of which every matching path has one. Every file of a repository
// is held against the patterns of kinds.go, and a clue rules most of them out at a hundredth of the cost.
var clues sync.Map

// withClues prepares patterns that are used often. It returns them.
func withClues(globs ...string) Globs {
	for _, glob := range globs {
		var found []string
		for _, plain := range expand(glob) {
			pieces := strings.FieldsFunc(plain, func(c rune) bool { return c == '*' || c == '/' })
			found = append(found, slices.MaxFunc(append(pieces, ""), func(a, b string) int { return len(a) - len(b) }))
		}
		clues.Store(glob, found)
	}
	return globs
}

func cluesOf(glob string) []string {
	known, _ := clues.Load(glob)
	if found, ok := known.([]string); ok {
		return found
	}
	return []string{""}
}

// expand spells out a pattern's braces, which mustn't nest.
func expand(glob string) (plain []string) {
	before, rest, found := strings.Cut(glob, "{")
	if !found {
		return []string{glob}
	}
	choices, after, _ := strings.Cut(rest, "}")
	for choice := range strings.SplitSeq(choices, ",") {
		plain = append(plain, expand(before+choice+after)...)
	}
	return plain
}
