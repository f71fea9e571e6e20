// Package yamlsize refuses YAML that would cost the parser far more than its length. The parser gives each
// value the whole path of keys that leads to it, and reads a mapping's entries by recursion.
package yamlsize

import (
	"fmt"
	"slices"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

// The limits of one file.
const (
	maxDepth   = 32
	maxKey     = 200    // bytes
	maxTokens  = 50_000 // keys, values and the signs between them
	maxEntries = 2000   // of one mapping
)

// Fault says which limit a line is past.
type Fault struct {
	Line    int
	Problem string
}

// level is a list or a mapping that is written by indentation.
type level struct{ column, entries int }

// Check returns the first limit that a text is past, or nil.
func Check(text string) *Fault {
	var (
		tokens   = slices.DeleteFunc(lexer.Tokenize(text), func(t *token.Token) bool { return t.Type == token.CommentType })
		inKey    bool // after a "?"
		brackets int
		levels   []level
	)
	for i, t := range tokens {
		column := 0
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(brackets-1, 0)
		case token.SequenceEntryType, token.MappingKeyType, token.AnchorType, token.TagType:
			column = t.Position.Column
		case token.MappingValueType:
			column = tokens[max(i-1, 0)].Position.Column
		default:
		}
		if column > 0 && brackets == 0 {
			levels = enter(levels, column, t.Type == token.MappingValueType)
		}
		inKey = t.Type == token.MappingKeyType || (inKey && t.Type != token.MappingValueType)
		switch {
		case len(t.Value) > maxKey && (inKey || endsKey(tokens[i+1:])):
			return &Fault{t.Position.Line, fmt.Sprintf("this key is longer than %d bytes", maxKey)}
		case brackets+len(levels) > maxDepth:
			return &Fault{t.Position.Line, fmt.Sprintf("this is nested more than %d deep", maxDepth)}
		case len(levels) > 0 && levels[len(levels)-1].entries > maxEntries:
			return &Fault{t.Position.Line, fmt.Sprintf("this mapping has more than %d keys", maxEntries)}
		case i >= maxTokens:
			return &Fault{t.Position.Line, fmt.Sprintf("the file has more than %d keys, values and signs", maxTokens)}
		}
	}
	return nil
}

// endsKey reports whether the tokens start with a key's colon.
func endsKey(rest token.Tokens) bool { return len(rest) > 0 && rest[0].Type == token.MappingValueType }

// enter returns the levels that are open at an entry in a column.
func enter(levels []level, column int, isKey bool) []level {
	for len(levels) > 0 && levels[len(levels)-1].column > column {
		levels = levels[:len(levels)-1]
	}
	if len(levels) == 0 || levels[len(levels)-1].column < column {
		levels = append(levels, level{column: column})
	}
	if isKey {
		levels[len(levels)-1].entries++
	}
	return levels
}
