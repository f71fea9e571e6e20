package rules

import (
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/match"
)

// This file looks for the signs that the witnesses of a behaviour show only a piece of it.

// withEachPiece tells a person of a statement, a name or the subject of a part, if the branch's tests lack it.
func withEachPiece(e *evidence.Evidence, a assessment, part kinds.Part) assessment {
	if clause := unshownClause(e, part); clause != "" {
		return a.weakened("But no witness has a word of %q.", clause)
	} else if name := untriedName(e, part.Topic); name != "" {
		return a.weakened("But no test of the branch has `%s`.", name)
	} else if flag := unpassedFlag(e, part.Topic); flag != "" {
		return a.weakened("But no test of the branch passes `%s`, so nothing shows that the flag reaches that code.", flag)
	} else if lacked := lackedSubject(e, part.Topic, a.tied); lacked != "" {
		return a.weakened("But it is another criterion's test too, and neither the branch's tests nor its change has a word of %q.", lacked)
	}
	return a
}

// unshownClause returns a statement of the part of which no witness has any word of its own, or "".
func unshownClause(e *evidence.Evidence, part kinds.Part) string {
	const fewest = 2
	if len(part.Clauses) < 2 {
		return ""
	}
	for i, clause := range part.Clauses {
		own := e.Change.Tests.Topic(clause).Without(e.Change.Tests.Topic(strings.Join(slices.Delete(slices.Clone(part.Clauses), i, i+1), " ")))
		isShown := func(w evidence.Witness) bool { return len(own.InTest(w.Says).Found) > 0 }
		if len(own.Words()) >= fewest && !slices.ContainsFunc(dependentTests(e), isShown) {
			return clause
		}
	}
	return ""
}

// untriedName returns a flag or a function that a topic gives, if the branch's tests have another of
// them and not that one. Tests that have none may reach them all by other names.
func untriedName(e *evidence.Evidence, topic string) string {
	names := givenNames(topic)
	if len(names) < 2 {
		return ""
	}
	tested := linesOfTests(e)
	lacked := lists.Filter(names, func(name string) bool { return !hasName(tested, name) && !isCalledByChange(e, name) })
	if len(lacked) == 0 || len(lacked) == len(names) {
		return ""
	}
	return lacked[0]
}

// unpassedFlag returns a flag that a topic gives and the source newly spells, if the branch's tests have it
// at most in their names and comments.
func unpassedFlag(e *evidence.Evidence, topic string) string {
	for _, flag := range lists.Filter(givenNames(topic), func(name string) bool { return name != bareName(name) }) {
		isNew := e.Change.Diff.Has(func(f *change.File) bool {
			return f.IsSource && words.Mentions(flag, f.Added()...) && !words.Mentions(flag, f.Before)
		})
		passes := func(line string) bool {
			return words.Mentions(flag, line) && !change.IsComment(line) &&
				!slices.ContainsFunc(e.Change.Tests.Touched, func(test change.Entry) bool {
					return words.Mentions(flag, test.Name) && strings.Contains(line, test.Name) && test.Name != flag
				})
		}
		if isNew && !slices.ContainsFunc(linesOfTests(e), passes) {
			return flag
		}
	}
	return ""
}

// isCalledByChange reports whether the source that the branch adds calls a function, so that tests may reach it that way.
func isCalledByChange(e *evidence.Evidence, name string) bool {
	return slices.ContainsFunc(addedSourceLines(e.Change.Diff, func(line string) bool { return words.Mentions(name+"(", line) }),
		func(line gitops.Match) bool { return !change.Declares(line, name) })
}

// hasName reports whether some lines have a name's words in a row, so that `--dry-run` is found in "dryRun".
func hasName(lines []string, name string) bool {
	run := func(text string) string { return " " + strings.Join(words.OfName(text), " ") + " " }
	wanted := run(name)
	return slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(run(line), wanted) })
}

// linesOfTests returns the branch's tests in whole, with all else that it adds to test files.
func linesOfTests(e *evidence.Evidence) (lines []string) {
	for _, f := range changedFiles(e, func(f *change.File) bool { return f.IsTest }) {
		lines = append(lines, f.Added()...)
	}
	for _, test := range e.Change.Tests.Touched {
		lines = append(lines, test.Text()...)
	}
	return lines
}

// lackedSubject covers "A coupon survives the round trip", when a test of the round trip is another
// criterion's. It returns the words that the project's tests use and that the branch lacks, if they are
// no fewer than those that the test has.
func lackedSubject(e *evidence.Evidence, topic string, ties []tie) string {
	const fewest = 2
	about := newSubject(e, topic)
	isOwn := func(t tie) bool {
		return !slices.ContainsFunc(about.rivals, func(rival match.Topic) bool { return rival.InTest(t.Says).IsAbout() })
	}
	if slices.ContainsFunc(ties, isOwn) {
		return ""
	}
	own := about.topic.Without(slices.Concat(about.rivals...))
	lacked := own.Familiar().InProse(match.NewText(nearTheChange(e, confirmedWitnesses(e))...)).Missing
	lacked = lists.Filter(lacked, func(word string) bool { return isWord(word) && !describing.MatchString(word) })
	if len(lacked) < max(fewest, len(own.InTest(ties[0].Says.Alone()).Found)) {
		return ""
	}
	return strings.Join(lacked, " ")
}
