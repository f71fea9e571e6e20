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

// This file says which tests a change can reach.

var (
	usesFile   = lazy.Regexp(`^\s*(import|from|require(_relative)?|#include|source|\.|load|mod) |\b(from ["']|require\(|import\(|extends )`)
	quotedPath = lazy.Regexp(`["'][^"']+["']`)
	identifier = lazy.Regexp(`[\w.-]+`)
)

// importedTests returns the changed test files whose names stand in another test file's imports.
func (d *Diff) importedTests(contents map[string]string) map[string]bool {
	importers := map[string][]string{} // by each name, and each run of its dotted parts
	for name, content := range contents {
		for line := range strings.Lines(content) {
			if !usesFile.MatchString(line) {
				continue
			}
			if paths := quotedPath.FindAllString(line, -1); paths != nil { // the other names on the line are the source's
				line = strings.Join(paths, " ")
			}
			for _, dotted := range identifier.FindAllString(line, -1) {
				for _, part := range append(strings.Split(dotted, "."), dotted, strings.TrimSuffix(dotted, path.Ext(dotted))) {
					importers[part] = append(importers[part], name)
				}
			}
		}
	}
	imported := map[string]bool{}
	for _, f := range d.Files {
		module := strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path))
		imported[f.Path] = f.IsTest && slices.ContainsFunc(importers[module], func(name string) bool { return name != f.Path })
	}
	return imported
}

// IsImported reports whether another test file seems to use a changed one.
func (c *Catalog) IsImported(file string) bool { return c.suite.imported[file] }

// EditedTests returns those of the anchor's tests that the file no longer has as they were.
func (f *File) EditedTests() []lang.Test { return touched(f.NewTests, f.OldTests) }

// ChangedOutsideTests returns the lines that the branch adds to or removes from a test file outside its
// tests, but for imports, comments and blank lines.
func (f *File) ChangedOutsideTests() (changed []string) {
	before, after := outsideTests(f.Before, f.OldTests), outsideTests(f.After, f.NewTests)
	surplus := map[string]int{}
	for i, lines := range [][]string{before, after} {
		for _, line := range lines {
			surplus[line] += 1 - 2*i
		}
	}
	if changed = lists.Filter(slices.Concat(before, after), func(line string) bool { return surplus[line] != 0 }); len(changed) == 0 && !slices.Equal(before, after) {
		return after // they were put in another order
	}
	return changed
}

func outsideTests(text string, tests []lang.Test) []string {
	lines := strings.Split(text, "\n")
	for _, test := range tests {
		clear(lines[min(test.First-1, len(lines)):min(test.First-1+len(test.Lines), len(lines))])
	}
	return lists.Filter(withoutImports(lines), func(line string) bool { return !strings.HasPrefix(line, "//") })
}

// TestFilesAbout returns the head's test files that concern a hunk: those whose tests name what it stands
// in, and those that are named for its file. Where tests are compiled, so do those beside it.
func (c *Catalog) TestFilesAbout(target lang.Target) []string {
	var files []string
	for _, test := range slices.Concat(c.suite.Old, lists.Map(c.Touched, func(e Entry) Passage { return e.Passage })) {
		if len(files) > 0 && files[len(files)-1] == test.Path {
			continue
		}
		isBeside := lang.CompilesTests(test.Path) && path.Dir(test.Path) == path.Dir(target.Path)
		if isBeside || strings.Contains(stemOf(test.Path), stemOf(target.Path)) ||
			slices.ContainsFunc(target.Names, func(name string) bool { return words.Mentions(name, test.Lines...) }) {
			files = append(files, test.Path)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}
