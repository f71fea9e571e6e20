package rules

import (
	"path"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
)

// rereadInContext gives each criterion the second reading that its issue's title, its other criteria and the diff suggest.
func rereadInContext(e *evidence.Evidence, chosen []evidence.ChosenProbe) {
	beyondDocuments := changedFiles(e, func(f *change.File) bool { return !lang.IsDocs(f.Path) || f.IsTest })
	contexts := make([]kinds.Context, len(e.Task.Issues))
	for i, issue := range e.Task.Issues {
		contexts[i] = kinds.Context{Title: issue.Title, Retired: retiredBy(e, issue), OnlyDocuments: len(beyondDocuments) == 0}
		if settings := lists.Filter(beyondDocuments, holdsToolSettings); len(settings) == len(beyondDocuments) {
			contexts[i].Settings = lists.Map(settings, func(f *change.File) string { return f.Path })
		}
	}
	for i, c := range chosen {
		context := &contexts[e.Task.IssueOf[i]]
		context.IsRefactoring = context.IsRefactoring || slices.ContainsFunc(c.Parts, kinds.ForbidsAnyChange)
	}
	for i, c := range chosen {
		context := &contexts[e.Task.IssueOf[i]]
		chosen[i].Parts, context.Before = context.Reread(c.Parts), c.Parts
	}
}

// retiredBy returns the name that an issue's title asks to remove or rename, if the branch takes it out of some source.
func retiredBy(e *evidence.Evidence, issue evidence.Issue) string {
	name := kinds.Retired(issue.Title)
	if name == "" || !e.Change.Diff.Has(func(f *change.File) bool {
		return f.IsSource && words.Mentions(identifierOf(name), lang.Lines(f.OldPath, f.Removed()...).Code())
	}) {
		return ""
	}
	return name
}

// holdsToolSettings leaves out the product's own configuration, which does nothing without code that reads it.
func holdsToolSettings(f *change.File) bool {
	isDotfile := strings.HasPrefix(path.Base(f.Path), ".") && !strings.HasPrefix(path.Base(f.Path), ".env")
	return !f.IsSource && !f.IsTest && (lang.IsManifest(f.Path) || lang.IsLockfile(f.Path) || lang.IsRunnerFile(f.Path) || isDotfile)
}
