package kinds

import (
	"slices"
	"strings"

	"wavegate/internal/words"
)

// This file reads the criteria of an issue whose title removes or renames something. They often leave
// its name to the title: "Remove `toXml`" is followed by "The function and its tests are deleted".

// Retirement is a name that is to go, and the one that takes its place, if any.
type Retirement struct{ Old, New string }

const bareName = `(?:` + aName + `|[a-z]\w*)`

var titleRetires = clause(
	`(?:remove|delete|drop|retire|get rid of) `+before+`(?P<old>`+bareName+`)(?: \w+)?`,
	`rename `+before+`(?P<old>`+bareName+`)`+after+` (?:to|as|->|→) (?P<new>`+bareName+`)(?: everywhere)?`,
)

// RetiredBy returns what a title asks to remove or rename. Its names may be only words of prose.
func RetiredBy(title string) Retirement {
	s := newSentence(title)
	m := groups(titleRetires, s.text)
	return Retirement{unquoted(s.spell(m["old"])), unquoted(s.spell(m["new"]))}
}

// remains matches what a name has in the repository, as against what the product does with it.
const (
	remnant = `(?:it|` + aName + `|` + aDocument + `|(?:(?:the|its|their|any|all|old|unused|dead) )*` +
		`(?:` + codeNoun + `|tests?|specs?|imports?|exports?|alias(?:es)?|callers?|references?|code|name))`
	remains   = remnant + `(?:` + listJoin + remnant + `)*`
	fromThere = `(?: from ` + remnant + `(?: and (?:from )?` + remnant + `)*)?(?: \([^)]*\))?`
)

var (
	remainsAreGone = clause(
		remains+` `+be+`(?:removed|deleted|gone|dropped)`+fromThere,
		`(?:remove|delete|drop) `+remains+fromThere,
		`no `+remains+` (?:`+be+`left(?: behind| over)?|remains?)(?: (?:under|for|of) the old name)?`,
		remnant+` no longer exists?(?: (?:on|in) (?:`+aName+`|the \w+))?(?:,? and nothing(?: in `+aName+`)? (?:calls|uses|imports) it)?`,
		documents+` (?:stops|no longer) \w+ it`,
	)
	remainsAreRenamed = clause(remains + ` ` + modal + `(?:uses?|has|have) the new name`)
	speaksOfManual    = anywhere(`\b(?:readme|docs?|documentation)\b`, `¶\d+`)
)

// guessRetired reads a statement about the remains of a name as asking that the name is gone.
func (s sentence) guessRetired(r Retirement) []Part {
	if r.Old == "" {
		return nil
	}
	isRenamed := r.New != "" && remainsAreRenamed.MatchString(s.text)
	namesAnother := slices.ContainsFunc(s.allNames(), func(name string) bool {
		return !strings.HasSuffix(name, r.Old) && !slices.Contains(words.In(r.Old), name) && !isDocument(name) && !strings.HasSuffix(name, "/")
	})
	if namesAnother || (!isRenamed && !remainsAreGone.MatchString(s.text)) {
		return nil
	}
	parts := []Part{{Kind: Structure, Form: Removed, Names: []string{r.Old}}}
	if r.New != "" {
		parts = append(parts, Part{Kind: Structure, Form: Exists, Names: []string{r.New}})
	}
	switch {
	case !speaksOfManual.MatchString(s.text):
		return parts
	case isRenamed:
		return append(parts, Part{Kind: Docs, Form: DocumentSays, Topic: "`" + r.New + "`", Names: s.documentsIn(s.text)})
	}
	return append(parts, Part{Kind: Docs, Form: DocumentOmits, Topic: "`" + r.Old + "`", Names: s.documentsIn(s.text)})
}
