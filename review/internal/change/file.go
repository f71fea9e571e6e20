package change

import (
	"fmt"
	"path"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/review/internal/record"
)

// File is one changed file.
type File struct {
	gitops.Change
	// Before and After are empty for a vendored or very large file.
	Before, After string

	IsTest   bool // by the policy's tests.files
	IsRunner bool // decides what a verify command runs
	IsSource bool // code that the tests are about
	Targets  []lang.Target
	// OldTests and NewTests are those that it declares at the anchor and at the head.
	OldTests, NewTests []lang.Test
	// TouchedTests are those of NewTests that are new, or differ from the anchor's.
	TouchedTests []lang.Test
	touchedLines map[int]bool // where each of those is declared
}

var (
	checkScript = lazy.Regexp(`(?i)(^|[^a-z])(tests?|runtests?|checks?|ci|lint|verify)([^a-z]|$)`)
	looseScript = lazy.Regexp(`^((scripts?|tools|ci)/[^/]+|(run[-_]?)?(tests?|lint))\.([cm]?[jt]s|py|rb|pl)$`)
	generated   = lazy.Regexp(`(?m)^\W+(Code generated .* DO NOT EDIT|@generated)`)
)

// classify works out what the file is for. Commands are the texts through which verify could start it.
func (f *File) classify(d *Diff, commands []string) {
	f.IsTest = d.IsTestFile(f.Path)
	if lang.IsVendored(f.Path) && !f.IsTest {
		return
	}
	isManifest, isCode := lang.IsManifest(f.Path), lang.IsCode(f.Path) || strings.HasPrefix(f.After, "#!")
	f.IsRunner = lang.IsRunnerFile(f.Path) || (f.Old.Exists() && !f.IsTest && (d.isStarted(f) || d.picksTests(f))) ||
		(f.wasCheckScript() && words.Mentions(path.Base(f.OldPath), commands...)) ||
		(isManifest && f.WithOldTestPart() != "")
	f.IsSource = isCode && !f.IsTest && !f.IsRunner && !isManifest

	after := lang.Source{Path: f.Path, Text: f.After}
	if f.IsSource && f.New.IsFile() && !generated.MatchString(f.After) {
		f.Targets = after.Targets(lists.Map(f.Hunks, func(h gitops.Hunk) lang.Hunk { return lang.Hunk(h) }))
	}
	if f.IsTest || f.HasInlineTests() {
		f.OldTests, f.NewTests = lang.Source{Path: f.OldPath, Text: f.Before}.Tests(), after.Tests()
		f.TouchedTests, f.touchedLines = touched(f.OldTests, f.NewTests), map[int]bool{}
		for _, test := range f.TouchedTests {
			f.touchedLines[test.Line] = true
		}
	}
}

// wasCheckScript reports whether the file, at the anchor, was a script whose name speaks of tests or checks.
func (f *File) wasCheckScript() bool {
	isScript := path.Ext(f.OldPath) == ".sh" || strings.HasPrefix(f.Before, "#!") || (!f.IsTest && looseScript.MatchString(f.OldPath))
	return isScript && checkScript.MatchString(f.OldPath)
}

// touched returns the tests of now whose text no old one has.
func touched(old, now []lang.Test) []lang.Test {
	text := func(test lang.Test) string { return strings.Join(test.Lines, "\n") }
	existed := map[string]bool{}
	for _, test := range old {
		existed[text(test)] = true
	}
	return lists.Filter(now, func(test lang.Test) bool { return !existed[text(test)] })
}

// HasInlineTests reports whether it is source that may hold its own tests, as Rust's does.
func (f *File) HasInlineTests() bool { return f.IsSource && lang.HasTestPart(f.Path) }

// ChangesOnlyTests reports whether it is a test file, or source of which only the inline tests changed.
func (f *File) ChangesOnlyTests() bool {
	return f.IsTest || (f.HasInlineTests() && f.Before != "" && lang.Splice(f.Path, f.After, f.Before) == f.Before)
}

// WithOldTestPart returns the head's file with the anchor's tests or test settings in it. It returns
// "" unless the file mixes those with other things, and the branch changed them.
func (f *File) WithOldTestPart() string {
	if (f.Before == "" && !lang.IsManifest(f.Path)) || f.After == "" || !lang.HasTestPart(f.Path) {
		return ""
	}
	if restored := lang.Splice(f.Path, f.After, f.Before); restored != f.After {
		return restored
	}
	return ""
}

// Added returns the lines that the branch added.
func (f *File) Added() (lines []string) {
	for _, hunk := range f.Hunks {
		lines = append(lines, hunk.Added...)
	}
	return lines
}

// Removed returns the lines that the branch removed.
func (f *File) Removed() (lines []string) {
	for _, hunk := range f.Hunks {
		lines = append(lines, hunk.Removed...)
	}
	return lines
}

// AddsSkip reports whether an added line switches a test off.
func (f *File) AddsSkip() bool { return lang.Skips(f.Path, f.Added()) }

// ReachesOtherTests reports whether an added line can keep other files' tests from running.
func (f *File) ReachesOtherTests() bool { return lang.ReachesOtherTests(f.Path, f.Added()) }

// Digest identifies what the branch does to the file. As in a patch id, the lines around a hunk say
// where it is, so it may shift but not move. Like the diff's, it is stored and must never change.
func (f *File) Digest() string {
	const context = 3
	var text strings.Builder
	fmt.Fprintf(&text, "%q %q %s %s", f.OldPath, f.Path, f.Old.Mode, f.New.Mode)
	if len(f.Hunks) == 0 && f.Old.ID != f.New.ID {
		text.WriteString(string(f.New.ID))
	}
	lines := strings.Split(f.After, "\n")
	for _, hunk := range f.Hunks {
		from, to := max(hunk.Line-1-context, 0), hunk.Line-1+len(hunk.Added)+context
		fmt.Fprintf(&text, "%q%q%q", hunk.Removed, hunk.Added, lines[min(from, len(lines)):min(to, len(lines))])
	}
	return record.Digest(text.String())
}
