package kinds

import (
	"fmt"
	"path"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
)

// sentence is a criterion as the patterns see it. Each name, path and piece of code is replaced by a
// mark and its index, so that no word or punctuation inside one can be taken for prose.
type sentence struct {
	text  string
	spelt []string // as the criterion has them
}

// The marks, and patterns for them.
const (
	documentMark = "¶"
	pathMark     = "¬"
	nameMark     = "§"
	codeMark     = "¤" // several words of code, or a quotation

	aPath    = `[¶¬]\d+`
	aName    = `[¶¬§]\d+`
	anyMark  = `[¶¬§¤]\d+`
	listJoin = `(?:,? and |,? or |, | & | ?/ ?)`
	paths    = aPath + `(?:` + listJoin + aPath + `)*`
	names    = aName + `(?:` + listJoin + aName + `)*`
)

var (
	link = lazy.Regexp(`\[([^\]]+)\]\([^)]*\)`)
	// token matches inline code, a quotation, or a word that could be a path or a name.
	token = lazy.Regexp("`+[^`]+`+" + `|"[^"]*"|“[^”]*”|[¶¬§¤]|\B--\w[\w-]*|[\w.][\w.*/-]*[\w/*]`)
	// label matches what numbers a criterion, or types a commit, such as "AC 1:" and "fix(cli):".
	label    = lazy.Regexp(`(?i)^(?:(?:AC|SC|FR|NFR|REQ|R)[- ]?#?\d+|#\d+|(?:fix|feat|chore|refactor|perf)(?:\([^)]*\))?!?:)[:.)]? *(?:[-–—] )?`)
	emphasis = lazy.Regexp(`\*\*|^[*_]|[*_]$|\(#\d+\)$`)
	courtesy = lazy.Regexp(`(?i),? (?:please|thanks)$`)
	mark     = lazy.Regexp(anyMark)
	// wellKnownFile matches the files that have no extension, and dotfiles.
	wellKnownFile = lazy.Regexp(`^(Dockerfile|Makefile|Gemfile|Procfile|CODEOWNERS|\.[a-z][\w.-]+)$`)
)

func newSentence(criterion string) (s sentence) {
	s.text = token.ReplaceAllStringFunc(link.ReplaceAllString(criterion, "$1"), func(found string) string {
		sign := markOf(found)
		if sign == "" {
			return found
		}
		s.spelt = append(s.spelt, found)
		return fmt.Sprint(sign, len(s.spelt)-1)
	})
	s.text = words.SingleSpaced(strings.ReplaceAll(emphasis.ReplaceAllString(s.text, ""), "’", "'"))
	s.text = courtesy.ReplaceAllString(strings.TrimRight(label.ReplaceAllString(s.text, ""), ".!; "), "")
	return s
}

// markOf returns the mark for a token, or "" if it is a word of prose.
func markOf(token string) string {
	bare, isCode := unquoted(token), strings.HasPrefix(token, "`")
	switch {
	case strings.Contains(bare, " ") || strings.ContainsAny(token, "¶¬§¤"):
		return codeMark
	case isDocument(bare) && (isCode || strings.Contains(bare, ".")):
		return documentMark
	case IsPath(bare):
		return pathMark
	case isCode || strings.HasPrefix(bare, "--") || (bare == token && isCompound(bare)):
		return nameMark
	case bare != token:
		return codeMark
	}
	return ""
}

func unquoted(token string) string { return strings.Trim(token, "`\"“” ") }

var proseFile = lazy.Regexp(`(?i)\.(md|markdown|mdx|rst|adoc)$|^(.*/)?(readme|changelog|changes|news|history|licen[cs]e|notice)(\.txt)?$|^docs?/`)

// isDocument leaves out a name such as "out.txt", which is more likely something that the product writes.
func isDocument(name string) bool { return proseFile.MatchString(name) }

// IsPath tells a file or folder of a repository from a route, a media type or a method.
func IsPath(name string) bool {
	if strings.HasPrefix(name, "/") || strings.Contains(name, ":") || strings.EqualFold(name, "node.js") {
		return false
	}
	hasExtension := path.Ext(name) != "" && (lang.IsCode(name) || lang.IsDocsOrConfig(name))
	return hasExtension || strings.HasSuffix(name, "/") || strings.Contains(name, "/*") || strings.Count(name, "/") > 1 ||
		wellKnownFile.MatchString(path.Base(name))
}

var compound = lazy.Regexp(`^[A-Za-z]\w*(_\w+|[a-z]{2}[A-Z][a-z]\w*)$`)

func isCompound(word string) bool { return compound.MatchString(word) && word != "GitHub" }

// spell puts back what the marks in a piece of the text stand for.
func (s sentence) spell(piece string) string {
	return strings.TrimSpace(mark.ReplaceAllStringFunc(piece, s.behind))
}

func (s sentence) behind(marked string) string {
	if index := words.Number(strings.TrimLeft(marked, "¶¬§¤")); index < len(s.spelt) {
		return s.spelt[index]
	}
	return ""
}

// namesIn returns what the marks in a piece of the text stand for, without their quotes.
func (s sentence) namesIn(piece string) []string {
	return lists.Map(mark.FindAllString(piece, -1), func(marked string) string { return unquoted(s.behind(marked)) })
}
