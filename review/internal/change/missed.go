package change

import (
	"context"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
)

// MissedName is a name or string that the branch renamed or removed, and where it still stands.
type MissedName struct {
	Text   string
	From   string // the file that lost it
	Places []gitops.Match
}

const (
	mostNames    = 200
	shortestName = 6
	// mostPlaces is where a name counts as common, and the branch as having dropped one use of it.
	mostPlaces = 12
	// longestLine keeps minified code and data out of the search.
	longestLine = 500
)

var (
	// history matches the files whose job is to remember old names.
	history = lazy.Regexp(`(?i)change(s|log)|history|releases?|versions\.|news|migrat|upgrad|deprecat|(^|/)(testdata|fixtures?|adr)/`)
	// keyLike matches a flag, a variable of the environment, a route or a setting's key.
	keyLike    = lazy.Regexp(`^(--[a-z][a-z-]{3,}|[A-Z][A-Z\d]+(_[A-Z\d]+)+|(/[a-z][\w-]*){2,}|[a-z]+([_.-][a-z]+)+)$`)
	importLine = lazy.Regexp(`\b(import|require|from)\b|^\s*(\w+ )?"[^"]*"\s*$`)
)

// FindMissed searches the head for the names and strings that the branch dropped from its source.
func (d *Diff) FindMissed(ctx context.Context, repo *gitops.Repo, head gitops.OID) ([]MissedName, error) {
	names := d.dropped()
	added := map[string][]string{} // a mention that the branch itself wrote is deliberate
	for _, f := range d.Files {
		added[f.Path] = f.Added()
	}
	declaredElsewhere := map[string]bool{}
	texts := lists.Map(names, func(name MissedName) string { return name.Text })
	err := repo.Search(ctx, head, texts, func(match gitops.Match) {
		if history.MatchString(match.Path) || lang.IsVendored(match.Path) || lang.IsLockfile(match.Path) || len(match.Text) > longestLine {
			return
		}
		for i, name := range names {
			if len(name.Places) > mostPlaces || !words.Mentions(name.Text, match.Text) || words.Mentions(name.Text, added[match.Path]...) {
				continue
			}
			names[i].Places = append(name.Places, match)
			if lang.IsCode(match.Path) && slices.Contains(lang.Lines(match.Path, match.Text).Declared(), name.Text) {
				declaredElsewhere[name.Text] = true
			}
		}
	})
	return lists.Filter(names, func(name MissedName) bool {
		return !declaredElsewhere[name.Text] && len(name.Places) > 0 && len(name.Places) <= mostPlaces
	}), err
}

// dropped returns the distinctive names that the branch no longer declares, and the strings that it replaced.
func (d *Diff) dropped() (names []MissedName) {
	for _, f := range d.Sources() {
		removed := lang.Source{Path: f.OldPath, Text: lang.Lines(f.OldPath, f.Removed()...).Code()}
		for _, text := range slices.Concat(lists.Filter(removed.Declared(), isCompound), f.replacedStrings()) {
			_, gone := slices.BinarySearch(d.Vanished, text)
			known := slices.ContainsFunc(names, func(n MissedName) bool { return n.Text == text })
			if gone && !known && len(text) >= shortestName && len(names) < mostNames {
				names = append(names, MissedName{Text: text, From: f.OldPath})
			}
		}
	}
	return names
}

// replacedStrings returns the keys and messages of each removed line that came back with other strings.
func (f *File) replacedStrings() (texts []string) {
	shapes := map[string]bool{}
	for _, line := range f.Added() {
		shapes[lang.Lines(f.Path, line).Code()] = true
	}
	isDistinctive := func(text string) bool { return keyLike.MatchString(text) || len(strings.Fields(text)) >= 3 }
	for _, line := range f.Removed() {
		if source := lang.Lines(f.Path, line); shapes[source.Code()] && !importLine.MatchString(line) {
			texts = append(texts, lists.Filter(source.Strings(), isDistinctive)...)
		}
	}
	return texts
}
