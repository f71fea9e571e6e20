package change

import (
	"path"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
)

// DeclaredTest is a test in one of the changed files.
type DeclaredTest struct {
	lang.Test
	File *File
}

// IsTouched reports whether the branch added or changed a test of the head.
func (t DeclaredTest) IsTouched() bool { return t.File.touchedLines[t.Line] }

// Tests returns the tests that the changed files declare, at the anchor and at the head.
func (d *Diff) Tests() (before, after []DeclaredTest) {
	for _, f := range d.Files {
		inFile := func(test lang.Test) DeclaredTest { return DeclaredTest{test, f} }
		before = append(before, lists.Map(f.OldTests, inFile)...)
		after = append(after, lists.Map(f.NewTests, inFile)...)
	}
	return before, after
}

// declaredTests are the changed files' tests on one side, indexed by name.
type declaredTests struct {
	all    []DeclaredTest
	finder lang.Finder
}

func indexTests(all []DeclaredTest) declaredTests {
	return declaredTests{all, lang.NewFinder(lists.Map(all, func(test DeclaredTest) lang.Test { return test.Test }))}
}

func (d declaredTests) named(reported string) []DeclaredTest {
	return lists.Map(d.finder.Find(reported), func(i int) DeclaredTest { return d.all[i] })
}

// OldTestsNamed returns those of the anchor's tests in changed files that a runner's name could stand for.
func (d *Diff) OldTestsNamed(reported string) []DeclaredTest { return d.oldTests.named(reported) }

// NewTestsNamed is OldTestsNamed for the head.
func (d *Diff) NewTestsNamed(reported string) []DeclaredTest { return d.newTests.named(reported) }

// Wrote reports whether the branch may have added or changed the test that a runner named. It says
// no only when the declarations of all the tests that the branch did touch could be read.
func (d *Diff) Wrote(reported string) bool {
	named := d.NewTestsNamed(reported)
	return slices.ContainsFunc(named, DeclaredTest.IsTouched) || d.Has(func(f *File) bool {
		if len(f.TouchedTests) > 0 {
			return lang.IsProgram(reported, f.Path)
		}
		// Data, a helper or a table of cases changed, or the tests are declared in a way that we can't read.
		return f.IsTest && f.New.Exists() &&
			(len(f.NewTests) == 0 || slices.ContainsFunc(named, func(test DeclaredTest) bool { return test.File == f }))
	})
}

// NamesSomethingNew reports whether a test of the branch's mentions a symbol or a file that the
// branch added. Its absence alone can fail the test on the control.
func (d *Diff) NamesSomethingNew(reported string) bool {
	return slices.ContainsFunc(d.NewTestsNamed(reported), func(test DeclaredTest) bool {
		body := test.Body()
		if len(body) == 0 {
			body = test.Lines
		}
		named := func(name string) bool { return name != test.Name && words.Mentions(name, body...) }
		return test.IsTouched() && slices.ContainsFunc(d.newNames, named)
	})
}

// addedNames returns the names that the source newly declares, and those of new files.
func (d *Diff) addedNames() (names []string) {
	for _, f := range d.Files {
		if f.IsSource {
			before, after := lang.Source{Path: f.OldPath, Text: f.Before}, lang.Source{Path: f.Path, Text: f.After}
			names = append(names, lists.Without(after.Declared(), before.Declared())...)
		}
		if !f.IsTest && !f.Old.Exists() {
			names = append(names, path.Base(f.Path))
		}
	}
	return names
}

// NewFunctions returns up to a hundred functions that the source newly declares, and that are no tests.
func (d *Diff) NewFunctions() []string { return d.newFunctions }

var declaresFunction = lazy.Regexp(`\b(?:func|def|fn|function)\b|=>|^\w+\(\) ?\{`)

func (d *Diff) addedFunctions() (names []string) {
	const most = 100
	var had []string
	for _, f := range d.Sources() {
		had = append(had, lang.Source{Path: f.OldPath, Text: f.Before}.Declared()...)
		for _, hunk := range f.Hunks {
			for i, line := range hunk.Added {
				if len(line) <= longestLine && declaresFunction.MatchString(line) && !f.hasTestAt(hunk.Line+i) {
					names = append(names, lang.Lines(f.Path, line).Declared()...)
				}
			}
		}
	}
	names = lists.Without(lists.Unique(names), had)
	return names[:min(len(names), most)]
}

// IsInTest reports whether a line of the head is in a test file, or in an inline test of a changed file.
func (d *Diff) IsInTest(path string, line int) bool {
	f := d.File(path)
	return d.IsTestFile(path) || (f != nil && f.hasTestAt(line))
}

func (f *File) hasTestAt(line int) bool {
	return slices.ContainsFunc(f.NewTests, func(test lang.Test) bool { return test.First <= line && line < test.First+len(test.Lines) })
}

// HoldsTests reports whether a path is a test file, or source whose own tests the branch touched.
func (d *Diff) HoldsTests(path string) bool {
	return d.IsTestFile(path) || d.Has(func(f *File) bool { return f.Path == path && len(f.TouchedTests) > 0 })
}

// KeepsChecksAroundTests reports whether a file's helpers, shared tables or data check all that they did.
func (f *File) KeepsChecksAroundTests() bool {
	around := func(text string, tests []lang.Test) []string {
		lines := strings.Split(text, "\n")
		for _, test := range tests {
			clear(lines[test.First-1:][:len(test.Lines)])
		}
		return withoutImports(lines)
	}
	// What stands around inline tests is the source itself.
	return !f.IsTest || !f.Old.Exists() || lang.KeepsChecks(f.Path, around(f.Before, f.OldTests), around(f.After, f.NewTests))
}
