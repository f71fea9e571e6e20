// Package glob matches paths from a repository's root against sets of doublestar patterns.
package glob

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Set is a list of patterns.
type Set []string

// Match reports whether a pattern matches the path, or a folder that holds it.
func (s Set) Match(path string) bool {
	return slices.ContainsFunc(s, func(pattern string) bool { return matches(pattern, path) })
}

// MaxChoices bounds the patterns that one with braces may stand for. Each is tried by itself.
const MaxChoices = 1000

// HasTooManyChoices reports whether a pattern is past MaxChoices. Such a one matches nothing.
func HasTooManyChoices(pattern string) bool {
	// A group's choices are the sum of its alternatives', and an alternative's the product of its groups'.
	type group struct{ earlier, current int }
	open, inClass := []group{{current: 1}}, false
	for i := 0; i < len(pattern); i++ {
		top := &open[len(open)-1]
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '[' || inClass:
			inClass = c != ']'
		case c == '{':
			open = append(open, group{current: 1})
		case c == ',' && len(open) > 1:
			top.earlier, top.current = top.earlier+top.current, 1
		case c == '}' && len(open) > 1:
			open = open[:len(open)-1]
			open[len(open)-1].current *= top.earlier + top.current
		}
		if top := open[len(open)-1]; top.earlier+top.current > MaxChoices {
			return true
		}
	}
	return false
}

func matches(pattern, path string) bool {
	if strings.Contains(pattern, "{") && HasTooManyChoices(pattern) {
		return false
	} else if doublestar.MatchUnvalidated(pattern, path) {
		return true
	}
	return !strings.HasSuffix(pattern, "*") && doublestar.MatchUnvalidated(strings.TrimSuffix(pattern, "/")+"/*/**", path)
}

// Index is a Set that is prepared for matching every file of a repository. It rules most paths out
// by a substring search, at a hundredth of a pattern's cost.
type Index []indexed

// indexed is a pattern without braces, and a text that every matching path holds.
type indexed struct{ pattern, literal string }

// NewIndex prepares patterns that use only stars and braces. The braces must not nest.
func NewIndex(patterns ...string) (index Index) {
	for _, pattern := range patterns {
		for _, plain := range expandBraces(pattern) {
			pieces := strings.FieldsFunc(plain, func(c rune) bool { return c == '*' || c == '/' })
			longest := slices.MaxFunc(append(pieces, ""), func(a, b string) int { return len(a) - len(b) })
			index = append(index, indexed{plain, longest})
		}
	}
	return index
}

// Match is Set.Match.
func (x Index) Match(path string) bool {
	return slices.ContainsFunc(x, func(entry indexed) bool {
		return strings.Contains(path, entry.literal) && matches(entry.pattern, path)
	})
}

func expandBraces(pattern string) (plain []string) {
	before, rest, found := strings.Cut(pattern, "{")
	if !found {
		return []string{pattern}
	}
	choices, after, _ := strings.Cut(rest, "}")
	for choice := range strings.SplitSeq(choices, ",") {
		plain = append(plain, expandBraces(before+choice+after)...)
	}
	return plain
}
