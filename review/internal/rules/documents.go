package rules

import (
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/words"
	"wavegate/review/internal/evidence"
)

const (
	document  = `(readme|changelog|docs|documentation|docstrings?|(doc|code) comments?|guide|manual|adr|release notes|licen[cs]e( file)?|[\w./-]+\.(md|rst|adoc|txt))`
	documents = `(explains?|describes?|documents?|mentions?|says?|states?|notes?|lists?|names?|covers?|warns?|tells?|(has|have|contains?|includes?|gets?) an? (\w+ )?(entry|section|example|note|paragraph))`
)

var (
	saysDocumented = lazy.Regexp(`^(\S+ ){0,3}` + document + `( (for|of|in|on)( \S+){1,4})? (now |also |must |should )?(` + documents + `|(is|are) updated)\b` +
		`|^(\S+ ){1,8}(is|are) (documented|described|explained|mentioned|noted|listed) in (\S+ ){0,3}` + document + `\.?$|^(\S+ ){1,6}(is|are) documented\.?$`)
	// secondClause could carry an outcome along: "the README explains it, and the server enforces it".
	secondClause = lazy.Regexp(`[,;:]|\. \S|\b(and|but|then|while|so|plus|because|unless)\b|\bas well\b| [-–—&+] `)
	// A span of several words names no document, as in "`tool docs` lists every verb".
	codeSpan = lazy.Regexp("`[^`]*`")
	// A document that the program makes is its behaviour.
	produced = lazy.Regexp(`^(\S+ ){0,2}(generated|rendered|exported|printed|served|written|produced|built|output|resulting) `)
)

// IsAboutDocuments reports whether a criterion asks for nothing but that a document say something. The
// model has no say in this, since it could call any outcome prose.
func IsAboutDocuments(criterion string) bool {
	text := strings.ToLower(words.SingleSpaced(codeSpan.ReplaceAllStringFunc(criterion, func(span string) string {
		if strings.Contains(span, " ") {
			return "code"
		}
		return strings.Trim(span, "`")
	})))
	return saysDocumented.MatchString(text) && !secondClause.MatchString(text) && !produced.MatchString(text)
}

var (
	documentName  = lazy.Regexp(`(?i)\b(readme|changelog|[\w-]+\.(md|rst|adoc|txt))\b`)
	allowsComment = lazy.Regexp(`(?i)\b(comment|docstring)|\bdocumented\.?$`)
)

// QuotesRightDocument reports whether a quotation is from a document, or a comment, of the kind that
// the criterion is about. Text is that of the quoted file.
func QuotesRightDocument(criterion string, quoted evidence.Citation, text string) bool {
	isComment := lang.Source{Path: quoted.Path, Text: text}.IsComment
	isDocument := lang.IsDocs(quoted.Path) || (allowsComment.MatchString(criterion) && isComment(quoted.Line, quoted.Quote))
	return isDocument && strings.Contains(strings.ToLower(quoted.Path), strings.ToLower(documentName.FindString(criterion)))
}
