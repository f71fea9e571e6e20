package kinds

import (
	"strings"

	"wavegate/internal/lazy"
)

const (
	documentWord = `readme|change ?log|release notes|docs?|documentation|guide|manual|adr|licen[cs]e file|¶\d+`
	// No other word may stand before a document: "the generated docs" are something that the product makes.
	aDocument = `(?:(?:an?|the|our|all|new|main|root|project|project's|top-level|relevant|user|user's|user-facing|developer|api|cli|usage|migration|upgrade|` +
		`contributing|reference|installation|configuration) )*(?:` + documentWord + `)(?:(?:'s(?: \w+){1,2})? (?:file|page|entry|section|note|table|example)s?)?`
	documents  = aDocument + `(?:` + listJoin + aDocument + `)*`
	inSection  = `(?:(?:the |an? )?(?:\S+ ){1,3}(?:section|table) (?:of|in) )?`
	itsSection = `(?:'s?(?: \S+){1,3})?(?:,? (?:under|in its) .+)?`
	tells      = `(?:explain|describe|document|mention|say|state|note|list|name|cover|warn|tell|show|reflect|record|give|recommend|contain|include|gain|get|link|point|refer)s?|has|have`
	told       = `documented|described|explained|mentioned|noted|listed|covered|recorded|reflected|added`
	revised    = `(?:updated|added|written|revised|extended|amended|up[- ]to[- ]date)(?: accordingly)?`
	about      = `(?:with|for|about|on|to (?:` + tells + `|match))`
	comments   = `(?:an? |the )?(?:docstrings?|(?:doc|code|inline|godoc|jsdoc) comments?|jsdoc|godoc|javadoc|rustdoc)(?: examples?)?`
)

var (
	documentOmits = clause(
		`(?P<documents>`+documents+`) `+modal+`(?:no longer|do(?:es)? ?n[o']t|not) (?:`+tells+`)(?: to)? (?P<topic>.+)`,
		`(?:(?:all |any )?(?:references|mentions) (?:to|of) )?(?P<topic>.+?) `+be+`(?:removed|deleted|dropped|gone) from (?P<documents>`+documents+`)`,
		`(?P<topic>.+?) `+be+`(?:no longer|not) (?:(?:`+told+`|appears?) )?in `+inSection+`(?P<documents>`+documents+`)`+itsSection,
		`(?:remove|delete|drop) (?:(?:all |any )?(?:references|mentions) (?:to|of) )?(?P<topic>.+?) from (?P<documents>`+documents+`)`,
	)
	documentSays = clause(
		inSection+`(?P<documents>`+documents+`)(?: (?:for|of|on) (?P<topic>\S+(?: \S+){0,3}?))?? `+modal+`(?:`+tells+`)(?: to)? (?P<topic>.+)`,
		inSection+`(?P<documents>`+documents+`)(?: (?:for|of|on) (?P<topic>\S+(?: \S+){0,3}?))?? `+be+revised+`(?: `+about+` (?P<topic>.+))?`,
		`(?:(?P<topic>.+?) )??`+be+`(?:`+told+`) (?:in|to) `+inSection+`(?P<documents>`+documents+`)`+itsSection,
		`(?P<topic>`+anyMark+`|(?:the|an?) \w+(?: \w+)?) (?:is|are|appears?) in `+inSection+`(?P<documents>`+documents+`)`+itsSection,
		`(?:(?P<topic>.+?) )??`+be+`documented(?: (?:in|under) (?:the )?(?:\S+ ){1,3}(?:section|table))?`,
		`(?:update|add|write|extend|revise|improve) `+inSection+`(?P<documents>`+documents+`)(?: accordingly| `+about+` (?P<topic>.+))?`,
		`(?:document|describe|explain|mention|note|list|add|clarify) (?P<topic>.+?) (?:in|to) `+inSection+`(?P<documents>`+documents+`)`,
		`(?:fix|correct) (?:an? |some |the )?(?:typos?|spelling|grammar|wording) in (?P<documents>`+documents+`)`,
		`document (?P<topic>(?:the|how|what|why|that|all|it|this|`+anyMark+`)(?: .+)?)`,
		`docs?(?:\([^)]*\))?: (?P<topic>.+)`,
		`(?:there is )?(?P<documents>`+aDocument+`)(?: updates?)?(?: (?:for|about|on) (?P<topic>\S+(?: \S+){0,5}))?`,
		`(?:add|write|include|give) an? (?:\w+ )?(?:usage|code) example (?:of|for|showing|that shows) (?P<topic>.+)`,
		`(?:(?:mention|clarify) that|(?:explain|describe|clarify) (?:how|why)) (?P<topic>.+)`,
	)
	commentSays = clause(
		`(?P<topic>.+?) `+modal+`(?:has|have|gets?) `+comments+`(?: (?:that|explaining|describing) (?P<topic>.+))?`,
		comments+`(?: (?:for|of|on) (?P<topic>\S+(?: \S+){0,3}?))?? (?:`+modal+`(?:`+tells+`) (?P<topic>.+)|`+be+revised+`)`,
		`(?:add|update|write) `+comments+`(?: (?:to|for|on|of) (?P<topic>.+))?`,
	)
	anyDocument = lazy.Regexp(`(?i)\b(?:readme|change ?log|release notes|adr|licen[cs]e file)\b|¶\d+`)
	// everyOf joins documents that must all say it, where "or" leaves a choice.
	everyOf = lazy.Regexp(`(?i),? (?:and|&) |, `)
	// saysThat opens a clause whose rest is only what the document says.
	saysThat     = lazy.Regexp(`(?i)^` + aDocument + ` (?:` + tells + `) (?:that|how|why|what|which)\b`)
	onlySaysThat = lazy.Regexp(`(?i)^` + aDocument + ` (?:` + tells + `) that [^,.;]*$`)
	// asksToTell matches a demand of a named document, in words that fit no form.
	asksToTell = lazy.Regexp(`(?i)(?:^|, |and )` + aDocument + ` ` + modal + `(?:` + tells + `)\b|\b(?:documented|described|explained|mentioned) in ` + aDocument)
	// cites matches a document that is only the authority for a behaviour.
	cites = lazy.Regexp(`(?i)\b(?:as|like) (?:is |it is )?(?:documented|described|explained|mentioned)\b`)
	// byTheProduct matches a topic that makes the document something which the product reads or writes.
	byTheProduct = lazy.Regexp(`(?i)\b(?:automatically|generated|when (?:it|the \w+) runs|in the (?:error|message|output|log|help|response)|on (?:each|every) (?:run|release|build))\b`)
)

func (s sentence) readDocs(text string) []Part {
	for _, f := range []formPattern{{DocumentOmits, documentOmits}, {DocumentSays, documentSays}, {CommentSays, commentSays}} {
		m := groups(f.pattern, text)
		if m == nil || cites.MatchString(text) || (byTheProduct.MatchString(text) && !saysThat.MatchString(text)) {
			continue
		}
		var parts []Part
		for _, named := range everyOf.Split(m["documents"], -1) {
			parts = append(parts, Part{Kind: Docs, Form: f.form, Topic: s.topic(m["topic"]), Names: s.documentsIn(named)})
		}
		return parts
	}
	return nil
}

// unreadDocs returns a part for a demand of a document that stands inside a behaviour, so that no test meets it.
func (s sentence) unreadDocs() []Part {
	found := asksToTell.FindString(s.text)
	if found == "" || cites.MatchString(s.text) || byTheProduct.MatchString(found) {
		return nil
	}
	return []Part{{Kind: Docs, Form: DocumentSays, Text: s.spell(s.text), Names: s.documentsIn(found)}}
}

// documentsIn returns the documents that a text names: paths, or words such as "README". Words such
// as "the docs" name none.
func (s sentence) documentsIn(text string) (documents []string) {
	for _, found := range anyDocument.FindAllString(text, -1) {
		if mark.MatchString(found) {
			documents = append(documents, s.namesIn(found)...)
		} else {
			documents = append(documents, strings.NewReplacer("RELEASE NOTES", "CHANGELOG", " FILE", "", " ", "").Replace(strings.ToUpper(found)))
		}
	}
	return documents
}

// IsProjectDocument reports whether a name is one that a whole project has one of, such as README.md.
func IsProjectDocument(name string) bool { return anyDocument.MatchString(name) }
