package contract

import (
	"strings"
	"unicode/utf8"

	"wavegate/internal/lazy"
	"wavegate/review/internal/input"
)

// longestTitle is the most characters of a line of prose that can be a title.
const longestTitle = 120

var (
	headingLine  = lazy.Regexp(`^ {0,3}(?:#[ \t]+(.*?)(?:[ \t]+#+)?|h1\. (.*)|<h1[^>]*>(.*)</h1>)\s*$`)
	lowerHeading = lazy.Regexp(`^#{2,6}[ \t]+(\S+ [^#].*?)(?:[ \t]+#+)?$`) // one word would name a section
	anyHeading   = lazy.Regexp(`(?m)^ {0,3}#{1,6}[ \t]`)
	underline    = lazy.Regexp(`^ {0,3}=+\s*$`)
	notProse     = lazy.Regexp("^(\\s{4}|\\t|\\s*([-*+•]\\s|\\d+[.)]\\s|[#>|<{]|h\\d\\. |!?\\[.*\\]\\(|\\[[ xX]?\\]|```|~~~|https?://))")
	// titlePrefix is what a template or a tracker puts before a title.
	titlePrefix = lazy.Regexp(`^(?:(?i:\[(?:bug|feature|task|story|feature request|bug report)\]:?|` +
		`(?:title|feature specification|specification|spec|feature request|feature|user story|story|epic|task|issue|ticket|bug report|bug|` +
		`change|proposal|prd|requirements document|requirements|implementation plan)(?:[ -]#?\d[\w.-]*)?(?:\s*[:：]|\s+[-–—]\s))|` +
		`\[[A-Z]+-\d+\]:?|[A-Z]+-\d+(?:\s*[:：]|\s+[-–—]\s)|#\d+:?\s)\s*`)
	// sectionTitles name a part or a kind of document, and say nothing of its subject.
	sectionTitles = wordSet(`summary description overview introduction problem motivation goals? objective purpose why what details story issue task
		bug feature spec specification proposal environment hi hello hey (hi|hello|hey)\s(all|there|team|everyone|folks) user\sstory
		bug\s(report|description) feature\s(request|specification) problem\s(statement|description) issue\s(description|summary|type)
		requirements\sdocument describe\sthe\s(bug|issue|problem|feature) what\shappened checklist`)
)

// Title returns the title that an issue's text gives itself, or "": that of its front matter, of a
// leading heading that is top-level or the only one, or a short first line that stands alone.
func Title(file input.File) string {
	text, err := file.Text()
	if err != nil {
		return ""
	}
	front, body := cutFrontMatter(text)
	title := front.title()
	if title == "" {
		title = leadingTitle(body)
	}
	if inner, isBold := strings.CutPrefix(title, "**"); isBold {
		title = strings.Replace(inner, "**", "", 1)
	}
	for range 2 { // "[Bug]: Story 2: …"
		title = titlePrefix.ReplaceAllString(title, "")
	}
	// A form's field may be "Node version", but not "punch --version".
	if _, _, isLabel := label(title); isLabel || (isReportTitle(title) && !strings.Contains(title, " -")) || isBlank(title) || sectionTitles.MatchString(strings.TrimPrefix(fold(title), "the ")) {
		return ""
	}
	return title
}

func leadingTitle(body string) string {
	lines := strings.SplitN(strings.TrimLeft(outsideCode(comment, body), " \t\n")+"\n\n", "\n", 3)
	first, rest := strings.TrimSpace(lines[0]), lines[1]+"\n"+lines[2]
	if m := headingLine.FindStringSubmatch(first); m != nil {
		return squeeze(m[1:]...)
	}
	if m := lowerHeading.FindStringSubmatch(first); m != nil && strings.TrimSpace(rest) != "" && !anyHeading.MatchString(rest) {
		return squeeze(m[1])
	}
	standsAlone := strings.TrimSpace(lines[1]) == "" || underline.MatchString(lines[1]) || strings.HasPrefix(lines[1], "#")
	if p, _, _ := labelOf(first); p != partNone && !titlePrefix.MatchString(first) || strings.Contains(first, "?:") { // a field of a form
		return ""
	}
	if !standsAlone || notProse.MatchString(first) || strings.HasSuffix(strings.TrimRight(first, "*"), ":") || utf8.RuneCountInString(first) > longestTitle {
		return ""
	}
	return squeeze(first)
}
