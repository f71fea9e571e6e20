package lang

import (
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/words"
)

// Parameter is one of a function's, with the line of its signature.
type Parameter struct {
	Name, Function string
	Line           int
}

var (
	// signature matches a line that opens a function's body, and gives its name and its parameters.
	signature = lazy.Regexp(`^\s*(?:[\w()]+ )*(?:def|fn|func|function)\b(?: \([^()]*\))? (?:self\.)?(\w+)[^(]*\(((?:[^()]|\([^()]*\))*)\)(?:[^;]*[{:])?\s*$`)
	parameter = lazy.Regexp(`(?:^|, |\{ )([a-z]\w*)`)
	// passesAll matches code that uses its parameters without naming them.
	passesAll = lazy.Regexp(`\b(?:locals\(\)|arguments|super\s*$|binding)`)
)

// UnreadParameters returns those that the text has nowhere else, outside its comments. It sees only
// signatures of one line that start with a keyword.
func (s Source) UnreadParameters() (unread []Parameter) {
	masked, uses := s.masked(), map[string]int{}
	for _, word := range words.In(s.Text) {
		uses[word]++
	}
	for _, word := range words.In(s.Comments()...) {
		uses[word]--
	}
	for i, line := range strings.Split(masked, "\n") {
		if passesAll.MatchString(line) {
			return nil
		} else if m := signature.FindStringSubmatch(line); m != nil {
			for _, name := range parameter.FindAllStringSubmatch(m[2], -1) {
				if uses[name[1]] == 1 {
					unread = append(unread, Parameter{name[1], m[1], i + 1})
				}
			}
		}
	}
	return unread
}
