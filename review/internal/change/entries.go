package change

import (
	"path"
	"slices"
	"strings"

	"wavegate/internal/glob"
	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
)

// This file finds what a branch removes of the things from which a suite may make tests as it runs:
// the entries of a list, whole files, and examples in comments.

var (
	dataFormats = glob.Set{"**/*.{json,yml,yaml,csv,tsv,xml}"}
	settings    = glob.Set{"**/.*", ".*/**", "**/*{config,phpunit}*.{json,yml,yaml,xml}"}
	// listedOnLine matches a line that assigns or returns a whole list. The group is what stands before it.
	listedOnLine = lazy.Regexp(`^([^(\[{]*(?:[=:]|\breturn) *[&\w.]*[(\[{]).*,`)
	example      = lazy.Regexp("(?m)^\\s*(?:>>> |(?://[/!] *)?```)")
)

// isProduct reports whether the file was the project's own code or data at the anchor.
func (f *File) isProduct() bool {
	return f.Old.Exists() && !f.IsTest && !f.IsRunner && !lang.IsDocs(f.OldPath) && !lang.IsManifest(f.OldPath) && !settings.Match(f.OldPath)
}

// LosesEntries reports whether the branch deletes a file of the product, or shortens a list in it.
func (f *File) LosesEntries() bool {
	return f.isProduct() && (!f.New.Exists() || len(f.lostEntries()) > 0)
}

// LosesExamples reports whether the file has fewer examples of the kinds that doctests run.
func (f *File) LosesExamples() bool {
	return !f.IsTest && len(example.FindAllString(f.After, -1)) < len(example.FindAllString(f.Before, -1))
}

// lostEntries returns the removed lines of the lists that got shorter.
func (f *File) lostEntries() (lines []string) {
	code := func(line string) string { return strings.TrimSpace(lang.Lines(f.Path, line).Code()) }
	isRow := func(line string) bool { return dataFormats.Match(f.Path) || strings.HasSuffix(code(line), ",") }
	if len(lists.Filter(f.Removed(), isRow)) > len(lists.Filter(f.Added(), isRow)) {
		return f.Removed()
	}
	commas := map[string]int{} // of each added line, by what stands before its first bracket
	for _, line := range lists.Map(f.Added(), code) {
		commas[line[:strings.IndexAny(line+"(", "([{")]] = strings.Count(line, ",") + 1
	}
	return lists.Filter(f.Removed(), func(line string) bool {
		m := listedOnLine.FindStringSubmatch(code(line))
		if m == nil {
			return false
		}
		left := commas[m[1][:len(m[1])-1]]
		return left > 0 && left <= strings.Count(code(line), ",")
	})
}

// RemovedTerms returns the names and strings that the branch takes out of the product: those of a
// list's lost entries, those that their file no longer has at all, and the names of deleted files.
func (d *Diff) RemovedTerms() (terms []string) {
	for _, f := range lists.Filter(d.Files, (*File).isProduct) {
		termsOf := func(lines ...string) []string {
			source := lang.Lines(f.Path, lines...)
			return slices.Concat(words.In(source.Code()), source.Strings())
		}
		terms = slices.Concat(terms, lists.Without(lists.Unique(termsOf(f.Before)), termsOf(f.After)),
			lists.Without(termsOf(f.lostEntries()...), termsOf(f.Added()...)))
		if !f.New.Exists() {
			terms = append(terms, stemOf(f.OldPath), path.Base(path.Dir(f.OldPath)))
		}
	}
	return lists.Unique(lists.Filter(terms, func(term string) bool { return len(words.In(term)) > 0 }))
}
