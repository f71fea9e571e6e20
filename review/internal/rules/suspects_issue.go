package rules

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/match"
)

// This file finds code that takes over the letter of an issue, and not what it asks for.

// textOfIssues returns what the issues say, but for criteria that the branch's author wrote.
func textOfIssues(e *evidence.Evidence) []string {
	return lists.Map(withoutAuthorsCriteria(e).Task.Issues, func(issue evidence.Issue) string { return issue.Title + "\n" + issue.Text() })
}

// message matches a string with words in a row, which may give the example to a user.
var message = lazy.Regexp(`\pL{2} \pL{2}|\pL: `)

// speltExamples finds strings of the source that hold a value which an issue gives as one of many, and which a test tries.
func speltExamples(e *evidence.Evidence) []suspect {
	var values []string
	for _, text := range textOfIssues(e) {
		values = append(values, match.Samples(text)...)
	}
	tested := strings.Join(linesOfTests(e), "\n")
	values = lists.Filter(values, func(value string) bool { return strings.Contains(tested, value) })
	if len(values) == 0 {
		return nil
	}
	d := e.Change.Diff
	for _, f := range d.Sources() {
		held := lists.Filter(lang.Source{Path: f.Path, Text: f.After}.Strings(), func(text string) bool { return !message.MatchString(text) })
		for _, value := range values {
			if strings.Contains(f.Before, value) || !words.Mentions(value, held...) {
				continue
			}
			lines := addedSourceLines(d, func(line string) bool { return words.Mentions(value, lang.Lines(f.Path, line).Strings()...) })
			if at := slices.IndexFunc(lines, func(line gitops.Match) bool { return line.Path == f.Path }); at >= 0 {
				return []suspect{{lines[at], "example " + value, fmt.Sprintf("The code spells out the issue's example `%s`, which a test tries.", value),
					"See that it works for other inputs too."}}
			}
		}
	}
	return nil
}

// unreadParameters finds a parameter that an issue names, and that the source has nowhere but in the new signature
// of an old function. A new function may need one that it doesn't read, as a callback does.
func unreadParameters(e *evidence.Evidence) (suspects []suspect) {
	named := map[string]bool{}
	for _, word := range words.In(lists.Map(textOfIssues(e), codeIn)...) {
		named[word] = true
	}
	isNamed := func(word string) bool { return named[word] }
	for _, f := range changedFiles(e, func(f *change.File) bool { return f.IsSource && slices.ContainsFunc(words.In(f.Added()...), isNamed) }) {
		for _, p := range (lang.Source{Path: f.Path, Text: f.After}).UnreadParameters() {
			if isNamed(p.Name) && slices.Contains(lang.Source{Path: f.OldPath, Text: f.Before}.Declared(), p.Function) &&
				!words.Mentions(p.Name, f.Before) && !e.Change.Diff.IsInTest(f.Path, p.Line) {
				suspects = append(suspects, suspect{gitops.Match{Path: f.Path, Line: p.Line, Text: p.Name}, "unread " + p.Name,
					fmt.Sprintf("The branch adds the parameter `%s`, and nothing reads it.", p.Name), "Make it do what the issue asks."})
			}
		}
	}
	return suspects
}
