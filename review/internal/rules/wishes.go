package rules

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/review/internal/change"
	"wavegate/review/internal/contract"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/match"
)

// This file holds a branch to what an issue in prose asks for, and that wasn't read as a criterion.

// unansweredWish returns one of the things that an issue asks for, and what the branch lacks of it. The wish is "" if it lacks nothing.
func unansweredWish(e *evidence.Evidence, issue evidence.Issue) (wish, lack string) {
	const fewestWords = 2
	if len(issue.Wishes) == 0 {
		return "", ""
	}
	witnesses := confirmedWitnesses(e)
	lines, near := writtenInTestsAndDocuments(e), nearTheChange(e, witnesses)
	written := match.NewText(lines...)
	said := append([]string{issue.Title}, lists.Map(e.Task.Contract.Criteria, func(c contract.Criterion) string { return c.Text })...)
	for i, wish := range issue.Wishes {
		own := e.Change.Tests.Topic(wish).Without(e.Change.Tests.Topic(strings.Join(said, " ")))
		flags := lists.Map(givenFlag.FindAllStringSubmatch(wish, -1), func(m []string) string { return bareName(m[1]) })
		saysTitleAgain := i == 0 && len(e.Task.Contract.Criteria) == 0
		isQuoted := slices.ContainsFunc(piecesOfCode(wish), func(code string) bool { return !isWord(code) && words.Mentions(code, lines...) })
		if slices.ContainsFunc(flags, func(flag string) bool { return isLacking(e.Change.Tests.Topic(flag), written) }) ||
			(!saysTitleAgain && !isQuoted && len(own.Words()) >= fewestWords && isUnspoken(own.InProse(written))) {
			return wish, "no test or document of the branch is about it"
		} else if name := lackedName(contract.Demanded(wish), near); name != "" {
			return wish, fmt.Sprintf("neither the branch's tests nor the code that it changes has `%s`", name)
		} else if value := lackedValue(wish, witnesses); value != "" {
			return wish, "no witness holds its value, " + value
		} else if lacksError(e, contract.Demanded(wish)) {
			return wish, "no test of the branch expects an error"
		}
		said = append(said, wish)
	}
	return "", ""
}

func writtenInTestsAndDocuments(e *evidence.Evidence) (written []string) {
	for _, f := range changedFiles(e, func(f *change.File) bool { return f.IsTest || lang.IsDocs(f.Path) }) {
		written = append(written, f.Added()...)
	}
	for _, test := range e.Change.Tests.Touched {
		written = append(append(written, test.Name), test.Added...)
	}
	return written
}

// nearTheChange returns the lines that the branch changes outside documents, the names that they stand in, and its tests in whole.
func nearTheChange(e *evidence.Evidence, witnesses []evidence.Witness) (lines []string) {
	for _, f := range changedFiles(e, func(f *change.File) bool { return !lang.IsDocs(f.Path) }) {
		lines = append(append(lines, f.Added()...), f.Removed()...)
	}
	for _, target := range e.Change.Diff.Targets() {
		lines = append(lines, target.Names...)
	}
	for _, test := range e.Change.Tests.Touched {
		lines = append(lines, test.Text()...)
	}
	for _, w := range witnesses {
		lines = append(lines, w.Test)
	}
	return lines
}

// raisedName matches an error that a sentence asks for by name.
var raisedName = lazy.Regexp("(?i)\\b(?:raise|throw|return|reject|fail)\\w* (?:with )?(?:an? |the )?(?:\\w+ )?`(?:\\w+(?:\\.|::))*(\\w*(?:Err|Exception)\\w*)`")

// lackedName returns a function, a variable of the environment or an error that a wish gives, and that the lines don't have.
func lackedName(wish string, lines []string) string {
	names := lists.Filter(givenNames(wish), func(name string) bool { return name == bareName(name) })
	if m := raisedName.FindStringSubmatch(wish); m != nil && !aboutAbsence.MatchString(wish) && !negation.MatchString(wish) {
		names = append(names, m[1])
	}
	if at := slices.IndexFunc(names, func(name string) bool { return !words.Mentions(name, lines...) }); at >= 0 {
		return names[at]
	}
	return ""
}

var negation = lazy.Regexp(`(?i)n't\b|\b(?:not|never)\b`)

// lackedValue returns the result of an example in a wish, if it is asked for, and there are witnesses, and none holds it.
func lackedValue(wish string, witnesses []evidence.Witness) string {
	values := append(lists.Map(match.Examples(wish), func(example match.Example) string { return example.Value }), match.Results(wish)...)
	for _, value := range values {
		if len(witnesses) > 0 && strings.Contains(contract.Demanded(wish), value) && !slices.ContainsFunc(witnesses, func(w evidence.Witness) bool { return w.Says.HoldsResult(value) }) {
			return value
		}
	}
	return ""
}

func isLacking(topic match.Topic, text match.Text) bool {
	return len(topic.Words()) > 0 && len(topic.InProse(text).Found) == 0
}

// isUnspoken reports whether a text has no word of a wish or, of a long one, no more than it might by chance.
func isUnspoken(m match.Match) bool { return !hasWord(m) || m.IsFaint() }
