package contract

import (
	"slices"

	"wavegate/internal/lazy"
)

var (
	// confirmation matches the boxes that an issue form makes its author tick.
	confirmation = lazy.Regexp(`(?i)^I(?:['’](?:ve|m|d)| have| had| am| agree| confirm| checked| searched| read| understand| would like to (?:work|contribute))\b`)
	// aboutFiling matches a box that is about the filing of the issue, whoever its subject is.
	aboutFiling = lazy.Regexp(`(?i)^(is this|did you|have you|do you|are you)\b.*\?|\b((search|check|look)(ed)?\b.{0,40}\b(existing|similar|open|closed|other|duplicate) (\w+ )?(issues|reports|requests)|` +
		`(searched|checked) the issue|(isn.t|not|no) already (an issue|been reported|reported)|(read|follow|agree to)\b.{0,30}\b(code of conduct|contribut\w+ guide\w*)|` +
		`willing to (submit|contribute|work|open|help|implement)|(this|it) is not a duplicate|minimal,? (and )?reproduc\w+)`)
	// formTitle is the folded title of boxes that are about the filing, in any issue.
	formTitle = lazy.Regexp(`^((before|prior to) (you )?(fil|submit|post|open|creat|report)|pre ?(flight|submission|check)|search before|self checks?$|` +
		`(is|are|have|has|did|do|does|would|will|can) (you|there|this|it)\b|(issue|submission|reporter|contributor) checklist|please (confirm|check|verify|read|agree)|` +
		`(issue|bug|request|report) type$|type of (issue|request|change)|willing|i m submitting|this is a$|contribution$|participation$|terms$|acknowledge?ments?$)`)
	// fieldTitle is the folded title of boxes that an issue form offers as choices or confirmations.
	fieldTitle = lazy.Regexp(`^(validations?|checks|confirmations?|verification|guidelines|agreement|contribut\w+|which .*|affected .*|(\w+ )?(platforms?|browsers?|` +
		`operating systems?|os|versions?|components?|areas?|packages?|modules?|category|severity|priority|environments?)( affected)?)$`)
	// workTitle is the folded title under which the author of a report writes boxes of their own.
	workTitle  = lazy.Regexp(`\b(to ?do|fix(es)?|plan|propos\w+|solution|work|goals?|deliverables?|changes|needs?|done|description|summary|details|feature|scope)\b`)
	noResponse = lazy.Regexp(`^_No response_$`)
)

// form says what made an issue.
type form struct {
	isReport bool // it has a bug report's sections, or a field that GitHub marked as empty
	isForm   bool // its headings are those that GitHub gives an issue form's fields
}

func formOf(sections []section) form {
	f := form{isForm: len(sections) > 2}
	for _, s := range sections {
		f.isForm = f.isForm && (s.level == 3 || s.level == labelLevel || s.title == "")
		f.isReport = f.isReport || s.isOfReport() || slices.ContainsFunc(s.blocks, func(b block) bool { return slices.ContainsFunc(b.lines, noResponse.MatchString) })
	}
	return f
}

// owns reports whether a checklist's boxes are the form's, not the author's. Ticks are no sign: ticking a
// box must not change the contract.
func (f form) owns(checklist section) bool {
	items := checklist.blocks[0].items
	confirmations := 0
	for _, it := range items {
		if text := squeeze(it.lines...); confirmation.MatchString(text) || aboutFiling.MatchString(text) {
			confirmations++
		}
	}
	key := fold(shorten(checklist.title, longestTitle))
	if checklist.topic == topicWishes { // "Requirements" are also those for filing an issue
		return confirmations > 0 && f.isForm || 2*confirmations > len(items)
	}
	return 2*confirmations > len(items) || formTitle.MatchString(key) || f.isForm && fieldTitle.MatchString(key) ||
		f.isReport && !workTitle.MatchString(key)
}

// withoutFiling drops the boxes that are about the filing of the issue.
func withoutFiling(items []item) []item {
	return slices.DeleteFunc(slices.Clone(items), func(it item) bool {
		text := squeeze(it.lines...)
		return it.checkbox && confirmation.MatchString(text) && aboutFiling.MatchString(text)
	})
}
