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
		contexts[i] = kinds.Context{
			Title: issue.Title, Retired: retiredBy(e, issue), IsRefactoring: kinds.AsksOnlyForRefactoring(issue.Text()), OnlyDocuments: len(beyondDocuments) == 0,
		}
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

// retiredBy returns what an issue's title asks to remove or rename, if that is a name in the code: the
// branch deletes its declaration, or puts the new name into a source file that loses the old.
func retiredBy(e *evidence.Evidence, issue evidence.Issue) kinds.Retirement {
	r := kinds.RetiredBy(issue.Title)
	if r.Old == "" || !slices.ContainsFunc(e.Change.Diff.Sources(), func(f *change.File) bool {
		removed := lang.Lines(f.OldPath, f.Removed()...)
		return slices.Contains(removed.Declared(), identifierOf(r.Old)) ||
			(r.New != "" && words.Mentions(identifierOf(r.Old), removed.Code()) && words.Mentions(identifierOf(r.New), f.Added()...))
	}) {
		return kinds.Retirement{}
	}
	return r
}

// holdsToolSettings leaves out the product's own configuration, which does nothing without code that reads it.
func holdsToolSettings(f *change.File) bool {
	isDotfile := strings.HasPrefix(path.Base(f.Path), ".") && !strings.HasPrefix(path.Base(f.Path), ".env")
	return !f.IsSource && !f.IsTest && (lang.IsManifest(f.Path) || lang.IsLockfile(f.Path) || lang.IsRunnerFile(f.Path) || isDotfile)
}
