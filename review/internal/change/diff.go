// Package change describes a branch's change: its diff, and what each changed file is for.
//
// Read, ReadDigest, Excerpts and FindMissed ask git. All else works on plain values.
package change

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/glob"
	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/probe"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/record"
)

// Diff is the change from the anchor to the head. The zero Diff changes nothing.
type Diff struct {
	Files []*File
	Tree  gitops.Tree // the head's
	// Vanished holds the declared names, compound names and strings that the change took out of the
	// source, sorted.
	Vanished []string

	testFiles          glob.Set
	testData           testData
	scripts            []string          // see scriptsOf
	startedByTasks     []string          // see filesStarted
	starters           map[string]string // the text of each of scriptStarters
	newNames           []string          // see addedNames
	newFunctions       []string
	oldTests, newTests declaredTests
}

// New works out what each changed file is for. Contents holds the text of those files on both
// sides, and of the head's files that can start scripts.
func New(p *policy.Policy, tree gitops.Tree, changes []gitops.Change, contents map[gitops.OID]string) *Diff {
	return versions{tree: tree, changes: changes, contents: contents}.diff(p)
}

// versions is what git says of a change.
type versions struct {
	tree     gitops.Tree
	changes  []gitops.Change
	contents map[gitops.OID]string
	testData testData
}

// files returns the changed files, before it is known what they are for.
func (v versions) files() []*File {
	return lists.Map(v.changes, func(change gitops.Change) *File {
		return &File{Change: change, Before: v.contents[change.Old.ID], After: v.contents[change.New.ID]}
	})
}

func (v versions) diff(p *policy.Policy) *Diff {
	d := &Diff{Files: v.files(), Tree: v.tree, testFiles: p.TestFiles, testData: v.testData, scripts: scriptsOf(p), starters: map[string]string{}}
	commands := lists.Map(p.Verify, func(step policy.Step) string { return step.Run })
	for _, name := range scriptStarters(v.tree, d.scripts) {
		d.starters[name] = v.contents[v.tree[name].ID]
		commands = append(commands, d.starters[name])
	}
	d.startedByTasks = d.filesStarted(p)
	for _, f := range d.Files {
		f.classify(d, commands)
	}
	before, after := d.Tests()
	d.oldTests, d.newTests = indexTests(before), indexTests(after)
	d.Vanished, d.newNames, d.newFunctions = vanished(d.Sources()), d.addedNames(), d.addedFunctions()
	return d
}

// Changes returns the diff as git gave it.
func (d *Diff) Changes() []gitops.Change {
	return lists.Map(d.Files, func(f *File) gitops.Change { return f.Change })
}

// Paths lists every path that changed, both sides of a rename among them.
func (d *Diff) Paths() []string {
	paths := []string{}
	for _, f := range d.Files {
		paths = append(paths, f.Paths()...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// File returns the changed file that has the path on either side, or nil.
func (d *Diff) File(path string) *File {
	if at := slices.IndexFunc(d.Files, func(f *File) bool { return slices.Contains(f.Paths(), path) }); at >= 0 {
		return d.Files[at]
	}
	return nil
}

// Sources returns the changed files that hold the code which tests are about.
func (d *Diff) Sources() []*File {
	return lists.Filter(d.Files, func(f *File) bool { return f.IsSource })
}

// Has reports whether a changed file passes the test.
func (d *Diff) Has(test func(*File) bool) bool { return slices.ContainsFunc(d.Files, test) }

// IsTestFile reports whether any path, changed or not, matches the policy's tests.files, or is a changed file that only tests read.
func (d *Diff) IsTestFile(path string) bool {
	return d.testFiles.Match(path) || d.testData.expected[path]
}

// ChangesRunner reports whether the change touches a file that decides what verify runs.
func (d *Diff) ChangesRunner() bool { return d.Has(func(f *File) bool { return f.IsRunner }) }

// ChangesManifest reports whether the change touches a file that lists dependencies.
func (d *Diff) ChangesManifest() bool {
	return d.Has(func(f *File) bool { return lang.IsManifest(f.Path) })
}

// ChangesOnlyTests reports whether the branch changes tests, and nothing that they could be about.
func (d *Diff) ChangesOnlyTests() bool {
	isOther := func(f *File) bool { return !f.ChangesOnlyTests() && !lang.IsDocs(f.Path) && !lang.IsLockfile(f.Path) }
	return d.Has((*File).ChangesOnlyTests) && !d.Has(isOther)
}

// ChangesOnlyDocsOrConfig reports whether no changed file is one that a test could exercise.
func (d *Diff) ChangesOnlyDocsOrConfig() bool {
	return !d.Has(func(f *File) bool { return f.IsTest || !lang.IsDocsOrConfig(f.Path) })
}

// Targets lists the source hunks that can be mutated.
func (d *Diff) Targets() (targets []lang.Target) {
	for _, f := range d.Files {
		targets = append(targets, f.Targets...)
	}
	return slices.DeleteFunc(targets, func(target lang.Target) bool { return len(target.Mutants) == 0 })
}

// Digest identifies the change. It stays the same through a rebase. Decisions are stored under it,
// so the way it is made must never change.
func (d *Diff) Digest() string { return record.Digest(fmt.Sprint(lists.Map(d.Files, (*File).Digest))) }

// Locate turns the path that a tool printed, from dir or from a package's folder, into the repository's.
func (d *Diff) Locate(failure probe.Failure, dir string) string {
	if class := lang.ClassFile(failure.Suite); class != "" && (failure.Path == "" || failure.Path == class) {
		return cmp.Or(d.fileEndingIn(class, dir), failure.Path)
	}
	if failure.Path == "" {
		return ""
	}
	var best string
	for name := range d.Tree {
		inSuite := strings.HasSuffix(failure.Suite, "/"+strings.TrimPrefix(path.Dir(name), dir+"/"))
		if inSuite && strings.HasSuffix(name, "/"+failure.Path) && len(name) > len(best) {
			best = name
		}
	}
	for _, name := range []string{best, path.Join(dir, failure.Path), failure.Path} {
		if d.Tree[name].Exists() {
			return name
		}
	}
	return failure.Path
}

// fileEndingIn returns a file below dir whose path has that ending, or "". A changed one comes before others.
func (d *Diff) fileEndingIn(ending, dir string) (found string) {
	for name := range d.Tree {
		if !strings.HasSuffix("/"+name, "/"+ending) || (path.Clean(dir) != "." && !strings.HasPrefix(name, dir+"/")) {
			continue
		}
		isChanged, wasChanged := d.File(name) != nil, d.File(found) != nil
		if found == "" || (isChanged && !wasChanged) || (isChanged == wasChanged && name < found) {
			found = name
		}
	}
	return found
}
