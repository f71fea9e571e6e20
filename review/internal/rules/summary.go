package rules

import (
	"slices"
	"strings"

	"wavegate/internal/glob"
	"wavegate/internal/lang"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
)

var (
	interfaceFiles = glob.Set{"**/*.{proto,graphql,thrift,sql,prisma,pyi,h,hpp,d.ts,schema.json}", "**/{openapi,swagger}*.{json,yml,yaml}"}
	commandFiles   = glob.Set{"**/{cmd,cli,bin,scripts,commands}/**", "**/{cli,__main__}.*"}
)

// summarize says what the change is: its first commit's subject, its size, and what it touches.
func summarize(e *evidence.Evidence) *record.Summary {
	s, diff := &record.Summary{Touches: []string{}}, e.Change.Diff
	for _, commit := range e.Change.Commits { // newest first
		if len(commit.Parents) == 1 {
			s.Subject, _, _ = strings.Cut(strings.TrimSpace(commit.Message), "\n")
		}
	}
	for _, f := range diff.Files {
		s.Added, s.Removed = s.Added+len(f.Added()), s.Removed+len(f.Removed())
	}
	touches := func(name string, test func(*change.File) bool) {
		if diff.Has(test) {
			s.Touches = append(s.Touches, name)
		}
	}
	touches("behaviour", func(f *change.File) bool { return f.IsSource || (!f.IsTest && e.Policy.UserFacing.Match(f.Path)) })
	touches("interfaces", func(f *change.File) bool {
		exports := f.IsSource && lang.Exports(f.Path, slices.Concat(f.Added(), f.Removed()))
		return exports || (!f.IsTest && (interfaceFiles.Match(f.Path) || slices.ContainsFunc(f.Paths(), e.Policy.PublicAPI.Match)))
	})
	touches("commands", func(f *change.File) bool {
		return f.IsRunner || (f.IsSource && (commandFiles.Match(f.Path) || strings.HasPrefix(f.After, "#!")))
	})
	touches("docs", func(f *change.File) bool { return !f.IsTest && lang.IsDocs(f.Path) })
	touches("tests", func(f *change.File) bool { return f.IsTest })
	touches("configuration", func(f *change.File) bool { return !f.IsTest && lang.IsDocsOrConfig(f.Path) && !lang.IsDocs(f.Path) })
	return s
}
