package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
)

// concerning says what a finding is about. While the finding doesn't block, a decision on it holds
// until one of the texts changes, whatever else does. It has no effect on a finding that blocks.
// Calls add up, and the rule's Concern says the same for the manual.
//
// Decisions are stored under the texts' digest, so they mustn't hold a line number, a count or a
// message's wording, and a later release must give the same ones.
func (f finding) concerning(texts ...string) finding {
	f.Content = record.Digest(fmt.Sprintf("concerning %q %q", f.Content, texts))
	return f
}

// changesTo identifies what the branch does to the files, for concerning.
func changesTo(files ...*change.File) []string { return lists.Map(files, (*change.File).Digest) }

// changedFiles returns the changed files that pass the test, if the review has read the diff.
func changedFiles(e *evidence.Evidence, test func(*change.File) bool) []*change.File {
	if !hasChange(e) {
		return nil
	}
	return lists.Filter(e.Change.Diff.Files, test)
}

// filesAt returns the changed files at a path, or under a folder or a pattern.
func filesAt(e *evidence.Evidence, name string) []*change.File {
	return changedFiles(e, func(f *change.File) bool {
		return name != "" && slices.ContainsFunc(f.Paths(), func(changed string) bool { return covers(name, changed) })
	})
}

// filesNamedIn returns the changed files that a text names.
func filesNamedIn(e *evidence.Evidence, text string) []*change.File {
	isNamed := namedIn(text)
	return changedFiles(e, func(f *change.File) bool { return slices.ContainsFunc(f.Paths(), isNamed) })
}

// namedIn returns a test of whether the text names a file: by its path, by its name alone, or by a
// folder with its final slash.
func namedIn(text string) func(string) bool {
	folders := map[string]bool{}
	for word := range strings.FieldsSeq(text) {
		word = strings.TrimLeft(strings.TrimRight(word, "`'\")*,;:."), "`'\"(")
		if folder, isFolder := strings.CutSuffix(strings.TrimPrefix(word, "./"), "/"); isFolder {
			folders[folder] = true
		}
	}
	return func(name string) bool {
		for folder := path.Dir(name); folder != "." && folder != "/"; folder = path.Dir(folder) {
			if folders[folder] {
				return true
			}
		}
		return words.Mentions(name, text) || mentionsAlone(path.Base(name), text)
	}
}

// mentionsAlone reports whether a text has a file's name with no folder before it.
func mentionsAlone(name, text string) bool {
	return words.Mentions(name, strings.ReplaceAll(text, "/"+name, "/"))
}

// testAsWritten identifies the test that a runner named, for concerning: its declarations at the
// anchor and at the head, and the changes to what may be its data. That is the rest of its file outside
// other tests, and the test files that declare no test, such as snapshots and helpers. If no declaration
// of it is seen to change, the changes to all test files and runners stand in.
func testAsWritten(d *change.Diff, reported string) []string {
	text := func(test change.DeclaredTest) string { return textOf(test.Test) }
	before, after := d.OldTestsNamed(reported), d.NewTestsNamed(reported)
	was, now := lists.Map(before, text), lists.Map(after, text)
	texts := slices.Concat([]string{reported}, was, now)
	if slices.Equal(was, now) {
		return append(texts, changesTo(lists.Filter(d.Files, func(f *change.File) bool { return f.IsTest || f.IsRunner || f.HasInlineTests() })...)...)
	}
	if len(after) > 0 && after[0].File.IsTest {
		texts = append(texts, addedOutsideTests(after[0].File)...)
	}
	return append(texts, changesTo(lists.Filter(d.Files, func(f *change.File) bool { return f.IsTest && len(f.OldTests)+len(f.NewTests) == 0 })...)...)
}

// addedOutsideTests returns the lines that the branch added to a file, and that none of its tests has.
func addedOutsideTests(f *change.File) []string {
	inTests := []string{""}
	for _, test := range f.NewTests {
		inTests = append(inTests, lists.Map(test.Lines, strings.TrimSpace)...)
	}
	return lists.Without(lists.Map(f.Added(), strings.TrimSpace), inTests)
}
