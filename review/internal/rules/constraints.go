package rules

import (
	"slices"
	"strings"

	"wavegate/internal/glob"
	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
)

// assessConstraint covers a part about what the branch mustn't do. The diff alone settles it.
func assessConstraint(e *evidence.Evidence, part kinds.Part) assessment {
	isNamed := func(f *change.File) bool { return isAmong(part.Names, f.Path) || isAmong(part.Names, f.OldPath) }
	names := strings.Join(part.Names, ", ")
	switch part.Form {
	case kinds.NoNewDependency, kinds.NoNewRuntimeDependency:
		return assessDependencies(e, part.Form == kinds.NoNewRuntimeDependency)
	case kinds.NoNewExport, kinds.SameExports:
		return assessExports(e, part.Form == kinds.SameExports, part.Names)
	case kinds.Untouched:
		for _, name := range part.Names {
			if len(filesNamed(e, name)) == 0 && len(deletedFiles(e, name)) == 0 {
				return partial("The repository has no %s.", name).advising("Have a maintainer correct the path in the issue.")
			}
		}
		return forbidding(changedFiles(e, isNamed), "The branch doesn't touch "+names+".")
	case kinds.OnlyTouched:
		return forbidding(changedFiles(e, func(f *change.File) bool {
			return !isNamed(f) && !f.IsTest && !lang.IsLockfile(f.Path) && !isOwnTask(e, f.Path)
		}),
			"Apart from tests, the branch changes only "+names+".")
	case kinds.SourceUntouched:
		return forbidding(changedFiles(e, func(f *change.File) bool { return f.IsSource && !f.ChangesOnlyTests() }), "The branch changes no source but tests.")
	case kinds.OldTestsUntouched:
		return forbidding(changedFiles(e, editsOldTests), "The branch changes and removes no existing test.")
	default:
		return unreadable(part)
	}
}

// forbidding is met if none of the files was changed.
func forbidding(changed []*change.File, ifNone string) assessment {
	if len(changed) == 0 {
		return met("%s", ifNone)
	}
	paths := prose.Listed(lists.Map(changed, func(f *change.File) string { return f.Path }), 3)
	return notMet("The branch changes %s.", paths).advising("Undo the change to %s.", paths).at(changed[0].Path, 0)
}

// editsOldTests reports whether a line of an old test, or of its data, is gone. Adding to a file edits none.
func editsOldTests(f *change.File) bool {
	if len(f.OldTests) == 0 {
		return f.IsTest && f.Old.Exists() && len(f.Removed()) > 0
	}
	now := map[string][]string{}
	for _, test := range f.NewTests {
		now[test.Name] = append(now[test.Name], test.Lines...)
	}
	return slices.ContainsFunc(f.OldTests, func(old lang.Test) bool { return !lists.Covers(now[old.Name], old.Lines) })
}

// otherManifests list dependencies in forms that wavegate doesn't read.
var otherManifests = glob.Set{
	"**/*.{csproj,fsproj,gemspec,cabal,sbt}", "**/{mix.exs,Package.swift,pubspec.yaml,deno.json,conanfile.*,vcpkg.json,libs.versions.toml,environment.yml,.gitmodules}",
	"**/{vendor,third_party,node_modules}/**",
}

func assessDependencies(e *evidence.Evidence, onlyRuntime bool) assessment {
	type place struct{ name, path string }
	var before []string
	var after []place
	var unread, read []string
	for _, f := range e.Change.Diff.Files {
		if isManifest := lang.IsManifest(f.Path) && !lang.IsLockfile(f.Path) && !f.IsTest; !isManifest {
			if otherManifests.Match(f.Path) && (!f.Old.Exists() || (!lang.IsVendored(f.Path) && len(f.Added()) > 0)) {
				unread = append(unread, f.Path)
			}
			continue
		}
		had, wasRead := lang.Source{Path: f.OldPath, Text: f.Before}.Dependencies()
		has, isRead := lang.Source{Path: f.Path, Text: f.After}.Dependencies()
		if !wasRead || !isRead || (f.After == "" && len(f.Added()) > 0) {
			if len(f.Added()) > 0 {
				unread = append(unread, f.Path)
			}
			continue
		}
		// A tool for development that the product now needs is new to its users.
		counts := func(d lang.Dependency) bool { return !onlyRuntime || !d.ForDevelopment }
		before = append(before, lists.Map(lists.Filter(had, counts), func(d lang.Dependency) string { return d.Name })...)
		after = append(after, lists.Map(lists.Filter(has, counts), func(d lang.Dependency) place { return place{d.Name, f.Path} })...)
		read = append(read, f.Path)
	}
	added := lists.Filter(after, func(p place) bool { return !slices.Contains(before, p.name) })
	switch names := prose.Listed(lists.Unique(lists.Map(added, func(p place) string { return p.name })), 5); {
	case len(added) > 0:
		return notMet("%s gains %s.", added[0].path, names).advising("Do without %s.", names).at(added[0].path, 0)
	case len(unread) > 0:
		return partial("The branch adds to %s, whose dependencies wavegate can't read.", prose.Listed(unread, 3)).
			advising("Undo that, or have a maintainer read it and attest the criterion.").at(unread[0], 0)
	case len(read) > 0:
		return met("The branch changes %s, and adds no dependency there.", prose.Listed(read, 3))
	}
	return met("The branch changes no manifest.")
}

func hasExport(exports []lang.Export, identifier string) bool {
	return slices.ContainsFunc(exports, func(x lang.Export) bool { return identifierOf(x.Name) == identifier })
}

// assessExports compares the names that the changed source exports: within the policy's public_api, if it has one.
// If some names are given, it compares only those.
func assessExports(e *evidence.Evidence, mustStay bool, only []string) assessment {
	isGiven := func(export lang.Export) bool {
		return len(only) == 0 || slices.ContainsFunc(only, func(name string) bool { return identifierOf(name) == identifierOf(export.Name) })
	}
	var before, after []lang.Export
	in := map[string]string{}
	for _, f := range e.Change.Diff.Sources() {
		if len(e.Policy.PublicAPI) > 0 && !slices.ContainsFunc(f.Paths(), e.Policy.PublicAPI.Match) {
			continue
		}
		had, has := lang.Source{Path: f.OldPath, Text: f.Before}.Exported(), lang.Source{Path: f.Path, Text: f.After}.Exported()
		for _, export := range slices.Concat(lists.Without(had, has), lists.Without(has, had)) {
			in[export.Name] = f.Path
		}
		before, after = append(before, lists.Filter(had, isGiven)...), append(after, lists.Filter(has, isGiven)...)
	}
	name := func(export lang.Export) string { return export.Name }
	if added := lists.Unique(lists.Without(lists.Map(after, name), lists.Map(before, name))); len(added) > 0 {
		return notMet("The branch exports %s.", prose.Listed(added, 5)).advising("Keep %s private.", prose.Listed(added, 5)).at(in[added[0]], 0)
	}
	if altered := lists.Unique(lists.Map(lists.Without(before, after), name)); mustStay && len(altered) > 0 {
		return notMet("The branch removes or alters the exported %s.", prose.Listed(altered, 5)).
			advising("Keep %s as it was.", prose.Listed(altered, 5)).at(in[altered[0]], 0)
	}
	if len(only) > 0 {
		return met("The branch alters no exported signature of %s.", strings.Join(only, ", "))
	} else if mustStay {
		return met("The changed source exports the same names and signatures as before.")
	}
	return met("The changed source exports no new name.")
}
