package kinds

import (
	"slices"
	"strings"

	"wavegate/internal/lists"
)

// This file reads the criteria of an issue whose title removes or renames something. They often leave
// its name to the title: "Remove `toXml`" is followed by "The function and its tests are deleted".

const bareName = `(?:` + aName + `|[a-z]\w*)`

var titleRetires = clause(
	`(?:remove|delete|drop|retire|get rid of) `+before+`(?P<old>`+bareName+`)(?: \w+)?`,
	`rename `+before+`(?P<old>`+bareName+`)`+after+` (?:to|as|->|→) `+bareName+`(?: everywhere)?`,
)

// Retired returns the name that a title asks to remove or rename, or "". It may be only a word of prose.
func Retired(title string) string {
	s := newSentence(title)
	return unquoted(s.spell(groups(titleRetires, s.text)["old"]))
}

var (
	speaksOfRetiring = anywhere(`\b(?:remov(?:e|ed|al)|deleted?|gone|drop(?:ped)?|renamed?|alias(?:es)?|(?:old|new) name|left (?:behind|over)|leftovers?|no longer|stops?)\b`)
	// speaksOfRemains matches what a removal or a rename leaves in the repository, as against what the product does.
	speaksOfRemains = anywhere(`\b(?:`+codeNoun+`|tests?|specs?|imports?|exports?|alias(?:es)?|callers?|references?|code|name|readme|docs?|documentation)\b`, `¶\d+`)
	speaksOfOutcome = anywhere(`\b(?:if|when|errors?|fails?|raises?|throws?|returns?|prints?|warn\w*|exits?|works?|still|keeps?|kept)\b`)
	speaksOfManual  = anywhere(`\b(?:readme|docs?|documentation)\b`, `¶\d+`)
	speaksOfHistory = anywhere(`\b(?:change ?log|release notes)\b`)
)

// guessRetired reads a statement about the remains of a name as asking that the name is gone.
func (s sentence) guessRetired(name string) (parts []Part) {
	namesAnother := slices.ContainsFunc(s.allNames(), func(other string) bool { return !strings.HasSuffix(other, name) && !isDocument(other) })
	if name == "" || namesAnother || speaksOfOutcome.MatchString(s.text) || !speaksOfRetiring.MatchString(s.text) || !speaksOfRemains.MatchString(s.text) {
		return nil
	}
	parts = []Part{{Kind: Structure, Form: Removed, Names: []string{name}}}
	if speaksOfManual.MatchString(s.text) {
		manuals := lists.Without(s.documentsIn(s.text), []string{"CHANGELOG"})
		parts = append(parts, Part{Kind: Docs, Form: DocumentOmits, Topic: "`" + name + "`", Names: manuals})
	}
	if speaksOfHistory.MatchString(s.text) {
		parts = append(parts, Part{Kind: Docs, Form: DocumentSays, Topic: "`" + name + "`", Names: []string{"CHANGELOG"}})
	}
	return parts
}
