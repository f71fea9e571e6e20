package match

import (
	"strings"

	"wavegate/internal/lazy"
)

// This file gives a test the words by which an issue speaks of its values: "a trailing slash" is
// tested with "a/", and "an empty list" with [].

// valueKind is a kind of value, with the words for it.
type valueKind struct {
	words   string
	pattern *lazy.Pattern
}

// inStrings are looked for in the contents of each string.
var inStrings = []valueKind{
	{"blank whitespace space", lazy.Regexp(`^(?: |\\[tn])+$|^ | $|\\t|%20`)},
	{"tab", lazy.Regexp(`\\t`)},
	{"newline linebreak multiline", lazy.Regexp(`\\[nr].`)},
	{"crlf", lazy.Regexp(`\\r\\n`)},
	{"slash", lazy.Regexp(`[^:]//|/$|(?i:%2f)`)},
	{"backslash", lazy.Regexp(`\\\\|(?i:%5c)`)},
	{"dot", lazy.Regexp(`(?:^|/)\.|^\S*\.$|\.\.`)},
	{"bracket", lazy.Regexp(`[\[\]]|(?i:%5[bd])`)},
	{"brace curly", lazy.Regexp(`[{}]`)},
	{"quote", lazy.Regexp(`".*"|'.*'`)},
	{"comma", lazy.Regexp(`,`)},
	{"semicolon", lazy.Regexp(`;`)},
	{"colon", lazy.Regexp(`\w:\w|^:|:$`)},
	{"plus", lazy.Regexp(`\+`)},
	{"ampersand", lazy.Regexp(`&`)},
	{"tilde", lazy.Regexp(`~`)},
	{"caret", lazy.Regexp(`\^`)},
	{"wildcard asterisk", lazy.Regexp(`\*`)},
	{"fragment hash", lazy.Regexp(`\S#|^#[a-zA-Z]`)},
	{"query", lazy.Regexp(`\?\w`)},
	{"windows drive", lazy.Regexp(`(?:^|/)[a-zA-Z]:[\\/]`)},
	{"percent", lazy.Regexp(`%[\dA-F]{2}|\d%`)},
	{"unicode", lazy.Regexp(`[^\x00-\x7f]|\\u[\da-fA-F{]`)},
	{"negative", lazy.Regexp(`^-\d`)},
}

// inCode are looked for in a line whose strings are empty or "s". Each value starts a row or is an argument.
var inCode = []valueKind{
	{"empty blank", lazy.Regexp(`[(\[{] ?(?:""|\[\]|\{\}|\[\][\w.]+\{\})[,)]`)},
	{"negative", lazy.Regexp(`[(,:=\[{] ?-\d`)},
}

var (
	stringLiteral = lazy.Regexp(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`")
	// holdsNoValue matches a line that is a comment, a test's name or the report of a failure.
	holdsNoValue = lazy.Regexp(`^\s*(?:\w+\.(?:Error|Fatal|Log)f?\(|//|#|"""|\*|(?:\w+\.)?(?:it|test|describe|context|Run)[( ]["'])`)
)

// NewCode is NewText for the lines of a test. It also knows what kinds of value they hold.
func NewCode(lines ...string) Text {
	const mostLines, longestLine = 200, 500
	t := NewText(lines...)
	t.values = map[string]bool{}
	for _, line := range lines[:min(len(lines), mostLines)] {
		if len(line) > longestLine || holdsNoValue.MatchString(line) {
			continue
		}
		code := line
		for _, literal := range stringLiteral.FindAllString(line, -1) {
			content := literal[1 : len(literal)-1]
			t.noteValues(inStrings, content)
			code = strings.Replace(code, literal, `"`+"s"[:min(len(content), 1)]+`"`, 1)
		}
		t.noteValues(inCode, code)
	}
	return t
}

func (t Text) noteValues(kinds []valueKind, text string) {
	for _, kind := range kinds {
		if kind.pattern.MatchString(text) {
			for word := range strings.FieldsSeq(kind.words) {
				t.values[stemOf(word)] = true
			}
		}
	}
}
