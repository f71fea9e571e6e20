package lang

import "strings"

// syntax says how a language writes comments and literals. Where two rules could open a token at
// the same place, the earlier one is tried first.
type syntax []tokenRule

// tokenRule reads one kind of token.
type tokenRule struct {
	kind  tokenKind
	opens string
	// end returns where the token that opens at start ends. If there is no such token, it returns
	// false and how far it has read. The rule isn't tried again before that, which keeps lexing linear.
	end func(l *lexer, start int) (end int, ok bool)
}

type tokenKind int

const (
	comment    tokenKind = iota
	literal              // a string, a character or a regular expression
	longString           // a string, or a docstring where it opens its line
)

// lexeme is a token's kind and place. All between the lexemes of a text is code.
type lexeme struct {
	kind       tokenKind
	start, end int
}

// lexer finds the comments and literals of a text in one pass. The text may be a fragment, such as
// a hunk, so something that opens and never closes counts as code.
type lexer struct {
	syntax  syntax
	text    string
	retryAt []int // for each rule, the offset before which it can't match
	codeEnd int   // the offset after the last byte so far that is neither white space nor in a comment
}

func (s syntax) lex(text string) (lexemes []lexeme) {
	l := &lexer{syntax: s, text: text, retryAt: make([]int, len(s))}
	for at := 0; at < len(text); {
		found, ok := l.lexemeAt(at)
		if !ok {
			if at++; text[at-1] > ' ' {
				l.codeEnd = at
			}
			continue
		}
		if found.kind != comment {
			l.codeEnd = found.end
		}
		lexemes, at = append(lexemes, found), found.end
	}
	return lexemes
}

func (l *lexer) lexemeAt(start int) (lexeme, bool) {
	for i, rule := range l.syntax {
		if l.text[start] != rule.opens[0] || start < l.retryAt[i] || !l.has(start, rule.opens) {
			continue
		}
		end, ok := rule.end(l, start)
		if ok {
			return lexeme{rule.kind, start, end}, true
		}
		l.retryAt[i] = end
	}
	return lexeme{}, false
}

func (l *lexer) has(offset int, prefix string) bool {
	return strings.HasPrefix(l.text[offset:], prefix)
}

func (l *lexer) lineEnd(offset int) int {
	if length := strings.IndexByte(l.text[offset:], '\n'); length >= 0 {
		return offset + length
	}
	return len(l.text)
}

// lineComment runs to the end of its line.
func lineComment(opens string) tokenRule {
	return tokenRule{comment, opens, func(l *lexer, start int) (int, bool) { return l.lineEnd(start), true }}
}

// wordComment is a line comment that opens only at the start of a word, so that "$#" is none.
func wordComment(opens string) tokenRule {
	return tokenRule{comment, opens, func(l *lexer, start int) (int, bool) {
		if start > 0 && !strings.Contains(" \t\n", l.text[start-1:start]) {
			return start, false
		}
		return l.lineEnd(start), true
	}}
}

// delimited describes a token that runs from one mark to another.
type delimited struct {
	kind          tokenKind
	opens, closes string
	escapes       bool // a backslash takes the meaning from the next byte
	multiline     bool // it may span lines
	nests         bool // it may hold others of its kind
}

func (d delimited) rule() tokenRule { return tokenRule{d.kind, d.opens, d.end} }

func (d delimited) end(l *lexer, start int) (int, bool) {
	open := 1
	for at := start + len(d.opens); at < len(l.text); {
		switch {
		case d.escapes && l.text[at] == '\\':
			at += 2
		case !d.multiline && l.text[at] == '\n':
			return at, false
		case l.has(at, d.closes):
			at, open = at+len(d.closes), open-1
			if open == 0 {
				return at, true
			}
		case d.nests && l.has(at, d.opens):
			at, open = at+len(d.opens), open+1
		default:
			at++
		}
	}
	return len(l.text), false
}

// The rules that most languages share.
var (
	slashComment = lineComment("//")
	starComment  = delimited{kind: comment, opens: "/*", closes: "*/", multiline: true}.rule()
	doubleQuoted = delimited{kind: literal, opens: `"`, closes: `"`, escapes: true}.rule()
	singleQuoted = delimited{kind: literal, opens: `'`, closes: `'`, escapes: true}.rule()
	backQuoted   = delimited{kind: literal, opens: "`", closes: "`", multiline: true}.rule()
)

func tripleQuoted(quotes string) tokenRule {
	return delimited{kind: longString, opens: quotes, closes: quotes, escapes: true, multiline: true}.rule()
}
