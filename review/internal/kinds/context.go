package kinds

import "slices"

// This file gives a behaviour a second reading by what stands around it.

// Context is what surrounds a criterion.
type Context struct {
	Title  string
	Before []Part // of the criterion before it
	// IsRefactoring means that one of the criteria, or its text, forbids any change of behaviour.
	IsRefactoring bool
	// Retired is the name in the code that the title asks to remove or rename, if any.
	Retired Retirement
	// OnlyDocuments means that the branch changes nothing else.
	OnlyDocuments bool
	// Settings lists the files of tools' settings that the branch changes, if the rest are documents.
	Settings []string
}

var (
	titleAsksForDocs = anywhere(`^(?:docs?[:(]|(?:document|explain|describe|clarify) )`, `^(?:(?:update|improve|extend|fix|rewrite|write) )?`+aDocument+`\b`,
		`\b(?:in|to) `+aDocument+`$`)
	alsoAsks             = anywhere(`(?:\band|\bthen|[,;&+]) (?:document|describe|explain|mention|note|list|add|put|update|implement|support|fix)\b`)
	titleAsksForSettings = anywhere(`\b(?:settings|config|configuration|metadata)\b`)
	speaksOfCode         = anywhere(aName, `\b(?:`+codeNoun+`|loops?|closures?|callers?)\b`)
	opensWithPronoun     = anywhere(`^(?:it|they|this section|the section) `)
)

// Reread returns a criterion's parts, with the second reading that the context gives to a behaviour.
func (c Context) Reread(parts []Part) []Part {
	if parts[0].Kind != Behaviour || parts[0].Marked {
		return parts
	}
	parts = slices.Clone(parts)
	if guess := c.guess(parts[0]); guess != nil {
		parts[0].Otherwise = guess
	}
	return parts
}

func (c Context) guess(part Part) []Part {
	s, title := newSentence(part.Text), newSentence(c.Title)
	if retired := s.guessRetired(c.Retired); retired != nil {
		return retired
	}
	as := func(guess Part) []Part {
		guess.Text = part.Text
		return []Part{guess}
	}
	switch {
	case len(c.Settings) > 0 && (titleAsksForSettings.MatchString(title.text) || slices.ContainsFunc(title.paths(), func(p string) bool { return slices.Contains(c.Settings, p) })):
		return as(Part{Kind: Structure, Form: FileSays, Topic: part.Topic, Names: c.Settings})
	case part.Otherwise != nil: // its own words come before the rest
	case opensWithPronoun.MatchString(s.text) && len(c.Before) == 1 && c.Before[0].Form == DocumentSays:
		return as(Part{Kind: Docs, Form: DocumentSays, Topic: s.topicWithout(documentWords), Names: c.Before[0].Names})
	case c.OnlyDocuments && titleAsksForDocs.MatchString(title.text) && !alsoAsks.MatchString(title.text):
		return as(Part{Kind: Docs, Form: DocumentSays, Topic: s.topicWithout(documentWords), Names: title.documentsIn(title.text)})
	case c.IsRefactoring && speaksOfCode.MatchString(s.text):
		return as(Part{Kind: Structure, Form: Arranged, Names: s.allNames()})
	}
	return nil
}

// qualifies matches what leaves room for new behaviour beside the old.
var qualifies = anywhere(`\b(?:existing|current|other|else|break\w*|compatib\w+|features|still|continues?|keeps?)\b`)

// ForbidsAnyChange reports whether a part says that no behaviour at all changes, as a refactoring's does.
func ForbidsAnyChange(p Part) bool { return p.Form == SameBehaviour && !qualifies.MatchString(p.Text) }

// onlyRefactors matches a whole sentence, so that "No behaviour change without the flag" isn't taken for one.
var onlyRefactors = anywhere(`(?m)(?:^|[.!] )(?:(?:this is |it is )?(?:an? )?pure(?:ly a)? refactor\w*|no (?:behaviou?r(?:al)? changes?|changes? (?:in|of|to) behaviou?r)(?: (?:is|are) (?:wanted|intended|expected))?)(?:[.;!]|\s*$)`)

// AsksOnlyForRefactoring reports whether an issue's text says that no behaviour is to change.
func AsksOnlyForRefactoring(text string) bool { return onlyRefactors.MatchString(text) }
