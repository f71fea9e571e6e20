package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lazy"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/source"
)

// missedName is a name or string that the branch renamed or removed, and where it still stands.
type missedName struct {
	text   string
	from   string
	places []gitops.Match
}

const (
	mostNames = 200
	// mostPlaces is where a name counts as common, and the branch as having dropped one use of it.
	mostPlaces = 12
)

var (
	// history matches the files whose job is to remember old names.
	history = lazy.Regexp(`(?i)change(s|log)|history|releases?|versions\.|news|migrat|upgrad|deprecat|(^|/)(testdata|fixtures?|adr)/`)
	// keyLike matches a flag, a variable of the environment, a route or a setting's key.
	keyLike = lazy.Regexp(`^(--[a-z][a-z-]{3,}|[A-Z][A-Z\d]+(_[A-Z\d]+)+|(/[a-z][\w-]*){2,}|[a-z]+([_.-][a-z]+)+)$`)
)

// dropped returns the distinctive names that the branch no longer declares, and the strings that it
// replaced, each with its file.
func dropped(d *diff) (names []missedName) {
	vanished := d.vanished()
	for _, f := range d.files {
		if !f.isSource {
			continue
		}
		texts := slices.DeleteFunc(source.Declared(source.Code(f.OldPath, f.removed())), func(name string) bool {
			return len(name) < 6 || len(source.NameParts(name)) < 2
		})
		// The same code around another string is a rename of the string.
		shapes := map[string]bool{}
		for _, line := range f.added() {
			shapes[source.Code(f.Path, []string{line})] = true
		}
		for _, line := range f.removed() {
			if shapes[source.Code(f.Path, []string{line})] && !importLine.MatchString(line) {
				texts = append(texts, slices.DeleteFunc(source.Strings(f.Path, []string{line}), func(text string) bool {
					return len(text) < 6 || (!keyLike.MatchString(text) && len(strings.Fields(text)) < 3)
				})...)
			}
		}
		for _, text := range texts {
			if _, gone := slices.BinarySearch(vanished, text); gone && !slices.ContainsFunc(names, func(n missedName) bool { return n.text == text }) {
				names = append(names, missedName{text: text, from: f.OldPath})
			}
		}
	}
	return names[:min(len(names), mostNames)]
}

var importLine = lazy.Regexp(`\b(import|require|from)\b|^\s*(\w+ )?"[^"]*"\s*$`)

// findMissed looks through the head for what the branch dropped.
func findMissed(ctx context.Context, repo *gitops.Repo, head gitops.OID, d *diff) ([]missedName, error) {
	names := dropped(d)
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = name.text
	}
	written := map[string][]string{} // a mention that the branch itself wrote is deliberate
	for _, f := range d.files {
		written[f.Path] = f.added()
	}
	livesOn := map[string]bool{}
	err := repo.Search(ctx, head, texts, func(match gitops.Match) {
		if history.MatchString(match.Path) || policy.IsVendored(match.Path) || policy.IsLockfile(match.Path) || len(match.Text) > 500 {
			return
		}
		for i := range names {
			if name := &names[i]; len(name.places) <= mostPlaces && source.Mentions(name.text, match.Text) && !source.Mentions(name.text, written[match.Path]...) {
				livesOn[name.text] = livesOn[name.text] || (policy.IsCode(match.Path) && slices.Contains(source.Declared(match.Text), name.text))
				name.places = append(name.places, match)
			}
		}
	})
	return slices.DeleteFunc(names, func(name missedName) bool {
		return livesOn[name.text] || len(name.places) == 0 || len(name.places) > mostPlaces
	}), err
}

func (n missedName) finding() Finding {
	var places []string
	for _, match := range n.places {
		places = append(places, fmt.Sprintf("%s:%d", match.Path, match.Line))
	}
	return found(ruleMissedLocation, n.text, fmt.Sprintf("%q is gone from %s, and still stands at %s.", n.text, n.from, strings.Join(places, ", ")),
		"Update those places, unless they mean something else.").at(n.places[0].Path, n.places[0].Line)
}
