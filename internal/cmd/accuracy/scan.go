package main

import (
	"regexp"
	"strings"
)

// span is a range of a file's bytes, without its end.
type span struct{ from, to int }

// source is a file's text beside its code: the same bytes, with spaces for comments and tildes
// for literal text, so that a search finds nothing inside either.
type source struct{ text, code string }

// These match comments and literal text. The first group is code that must come before the literal,
// which only a script's regular expression has.
var (
	goText     = regexp.MustCompile(`()(//.*|(?s:/\*.*?\*/)|` + quoted + "|`[^`]*`)")
	pythonText = regexp.MustCompile(`()(#.*|(?s:"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?''')|` + quoted + `)`)
	scriptText = regexp.MustCompile(`//.*|(?s:/\*.*?\*/)|` + quoted + "|(?s:`(?:\\\\.|[^`\\\\])*`)|" +
		`((?:[(,=:\[!&|?{;]|=>|return)\s*)/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^*/\\\n\[])(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n\[])*/[a-z]*`)
)

const quoted = `"(?:\\(?s:.)|[^"\\\n])*"|'(?:\\(?s:.)|[^'\\\n])*'`

func scan(text string, literals *regexp.Regexp) source {
	code := []byte(text)
	for _, match := range literals.FindAllStringSubmatchIndex(text, -1) {
		from, filler := max(match[0], match[3]), "~"
		if rest := text[from:]; rest[0] == '#' || strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*") {
			filler = " "
		}
		copy(code[from:], strings.Repeat(filler, match[1]-from))
	}
	return source{text, string(code)}
}

func (s source) at(part span) string { return s.code[part.from:part.to] }

func (s source) trim(part span) span {
	const space = " \t\r\n\\"
	part.from = part.to - len(strings.TrimLeft(s.at(part), space))
	part.to = part.from + len(strings.TrimRight(s.at(part), space))
	return part
}

// lineBefore returns the code between the start of a line and an offset in it.
func (s source) lineBefore(offset int) string {
	return s.code[strings.LastIndexByte(s.code[:offset], '\n')+1 : offset]
}

func nesting(c byte) int {
	switch c {
	case '(', '[', '{':
		return 1
	case ')', ']', '}':
		return -1
	}
	return 0
}

// next returns the offset of the first of some bytes outside brackets, or else of the bracket that
// closes the one around from, or else the file's length.
func (s source) next(from int, stops string) int {
	for depth := 0; from < len(s.code); from++ {
		c := s.code[from]
		if depth += nesting(c); depth < 0 || (depth == 0 && strings.IndexByte(stops, c) >= 0) {
			break
		}
	}
	return from
}

// outline returns a span's code, with tildes for all that is in brackets.
func (s source) outline(part span) string {
	code, depth := []byte(s.at(part)), 0
	for i, c := range code {
		if depth += nesting(c); depth > 0 || nesting(c) < 0 {
			code[i] = '~'
		}
	}
	return string(code)
}

// arguments returns those of the call whose bracket ends at from, and where the call ends.
func (s source) arguments(from int) (args []span, end int) {
	for {
		to := s.next(from, ",")
		if arg := s.trim(span{from, to}); arg.from < arg.to {
			args = append(args, arg)
		}
		if to == len(s.code) || s.code[to] != ',' {
			return args, min(to+1, len(s.code))
		}
		from = to + 1
	}
}
