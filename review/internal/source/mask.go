// Package source reads program text in many languages, by its surface alone. What it finds decides
// which experiments a review runs and how it words them.
package source

import (
	"path"
	"slices"
	"strings"

	"wavegate/internal/lazy"
)

const (
	quoted       = `"(?:\\.|[^"\\\n])*"`
	singleQuoted = `'(?:\\.|[^'\\\n])*'`
	slashComment = `//[^\n]*|/\*(?s:.*?)\*/`
)

var (
	hashSyntax  = lazy.Regexp(`(?m)"""(?s:.*?)"""|'''(?s:.*?)'''|` + quoted + `|` + singleQuoted + `|(?:^|[ \t])#[^\n]*`)
	rustSyntax  = lazy.Regexp(slashComment + `|"(?:\\(?s:.)|[^"\\])*"|'(?:\\.|[^'\\\n])'`)
	slashSyntax = lazy.Regexp(slashComment + "|`[^`]*`|" + quoted + `|` + singleQuoted)
)

// inString stands for each byte of a string's content in masked text.
const inString = '\x01'

// mask returns text of the same length, with comments and docstrings blanked and the contents of
// strings replaced, so that patterns see only code.
func mask(file, text string) string {
	syntax := slashSyntax
	switch path.Ext(file) {
	case ".py", ".sh", ".bash", ".rb", ".pl", ".ex", ".yml", ".yaml", ".toml", ".tf", ".conf", ".ini":
		syntax = hashSyntax
	case ".rs":
		syntax = rustSyntax
	}
	masked := []byte(text)
	for _, span := range syntax.FindAllStringIndex(text, -1) {
		start, end, fill := span[0], span[1], byte(' ')
		opensLine := strings.TrimSpace(text[strings.LastIndexByte(text[:start], '\n')+1:start]) == ""
		isDocstring := opensLine && (strings.HasPrefix(text[start:], `"""`) || strings.HasPrefix(text[start:], `'''`))
		if strings.ContainsRune("\"'`", rune(text[start])) && !isDocstring {
			start, end, fill = start+1, end-1, inString
		}
		for i := start; i < end; i++ {
			if masked[i] != '\n' {
				masked[i] = fill
			}
		}
	}
	return string(masked)
}

var commentLine = lazy.Regexp(`^\s*(-- |# |<!--)`)

// IsComment reports whether a quote that starts on the line, counted from 1, starts in a comment or a docstring.
func IsComment(file, text string, line int, quote string) bool {
	lines, masked := strings.Split(text, "\n"), strings.Split(mask(file, text), "\n")
	words := strings.Fields(quote)
	if line < 1 || line > len(lines) || len(words) == 0 {
		return false
	}
	at := strings.LastIndex(lines[line-1], words[0])
	if whole := strings.Index(lines[line-1], strings.TrimSpace(quote)); whole >= 0 {
		at = whole
	}
	return at >= 0 && (masked[line-1][at] == ' ' || commentLine.MatchString(lines[line-1]))
}

var word = lazy.Regexp(`[\pL_$][\pL\d_$]*|\d[\w.]*`)

// Words returns the names and numbers in the lines, in order.
func Words(lines ...string) []string { return word.FindAllString(strings.Join(lines, "\n"), -1) }

// Mentions reports whether a line holds the text, and not just as part of a longer name.
func Mentions(text string, lines ...string) bool {
	inName := func(s string, i int) bool {
		return i >= 0 && i < len(s) && (s[i] == '_' || (s[i] >= '0' && s[i] <= '9') || (s[i]|0x20 >= 'a' && s[i]|0x20 <= 'z'))
	}
	return text != "" && slices.ContainsFunc(lines, func(line string) bool {
		for from := 0; ; from++ {
			at := strings.Index(line[from:], text)
			if at < 0 {
				return false
			}
			from += at
			if (!inName(text, 0) || !inName(line, from-1)) && (!inName(text, len(text)-1) || !inName(line, from+len(text))) {
				return true
			}
		}
	})
}

// Similarity is the share of their words that two lists have in common, from 0 to 1.
func Similarity(a, b []string) float64 {
	if len(a)+len(b) == 0 {
		return 1
	}
	return float64(2*(len(a)-len(Without(a, b)))) / float64(len(a)+len(b))
}

// Without returns what is left of a when each item of b has cancelled one of its equals.
func Without(a, b []string) (left []string) {
	count := map[string]int{}
	for _, item := range b {
		count[item]++
	}
	for _, item := range a {
		if count[item]--; count[item] < 0 {
			left = append(left, item)
		}
	}
	return left
}
