package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/match"
)

// assessOmission covers "The README no longer mentions `--legacy`".
func assessOmission(e *evidence.Evidence, c evidence.ChosenProbe, part kinds.Part) assessment {
	if len(e.Change.Tests.Topic(part.Topic).Words()) == 0 { // "no longer mentions it"
		part.Topic = meantByPronoun(e, c, part)
	}
	advice, topic := fmt.Sprintf("Take it out of %s.", documentName(part)), e.Change.Tests.Topic(part.Topic)
	mentions := func(line string) bool {
		if namedCode.MatchString(part.Topic) {
			return len(lackedNames(part.Topic, []string{line})) < len(namedCode.FindAllString(part.Topic, -1))
		}
		return topic.InProse(match.NewText(line)).Score == 1
	}
	for _, file := range lists.Filter(slices.Sorted(maps.Keys(e.Change.Lookup.Contents)), func(file string) bool { return isDocumentFor(e, part, file) }) {
		isHistory := len(part.Names) == 0 && usualNames["CHANGELOG"].MatchString(file)
		if at := slices.IndexFunc(strings.Split(e.Change.Lookup.Contents[file], "\n"), mentions); at >= 0 && !isHistory {
			return notMet("It still stands at %s:%d.", file, at+1).advising("%s", advice).at(file, at+1)
		}
	}
	for _, f := range changedFiles(e, func(f *change.File) bool { return isDocumentFor(e, part, f.OldPath) }) {
		for _, hunk := range f.Hunks {
			if slices.ContainsFunc(hunk.Removed, mentions) {
				return met("The branch takes it out at %s:%d, and no other line there has it.", f.OldPath, hunk.Line)
			}
		}
	}
	return partial("The branch takes no line about it out of %s.", documentName(part)).advising("%s", advice)
}

// meantByPronoun returns the code that a document should no longer have, of all that the other criteria give: that which the
// branch took out somewhere. Such a line may have had other names too, so one that is gone altogether comes first.
func meantByPronoun(e *evidence.Evidence, c evidence.ChosenProbe, part kinds.Part) string {
	var removed, left []string
	for _, f := range changedFiles(e, func(f *change.File) bool { return isDocumentFor(e, part, f.OldPath) }) {
		removed, left = append(removed, f.Removed()...), append(left, f.After)
	}
	given := piecesOfCode(namedByOthers(e, c))
	given = append(given, lists.Map(given, identifierOf)...) // a document may leave out a method's type
	taken := lists.Filter(lists.Without(given, []string{""}), func(name string) bool { return words.Mentions(name, removed...) })
	gone := lists.Filter(taken, func(name string) bool { return !words.Mentions(name, left...) })
	if names := slices.Concat(gone, taken); len(names) > 0 {
		return "`" + names[0] + "`"
	}
	return ""
}
