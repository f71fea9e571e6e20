package change

import (
	"context"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/internal/words"
)

// Lookup is what the head holds of the names and files that an issue speaks of.
type Lookup struct {
	// Mentions holds, by name, the lines of code and configuration that have it. Comments are left out.
	Mentions map[string][]gitops.Match
	// Contents holds the text of files, by path.
	Contents map[string]string
}

// mostMentions is how many lines are kept for a name, beside those that declare it.
const mostMentions = 100

// LookUp searches the head for names, and reads some of its files.
func (d *Diff) LookUp(ctx context.Context, repo *gitops.Repo, head gitops.OID, names, files []string) (Lookup, error) {
	var found Lookup
	if err := repo.Search(ctx, head, names, func(line gitops.Match) { found.Note(names, line) }); err != nil {
		return found, err
	}
	blobs, err := repo.Blobs(ctx, lists.Map(files, func(name string) gitops.OID { return d.Tree[name].ID }), LargestSource)
	found.Contents = map[string]string{}
	for _, name := range files {
		found.Contents[name] = blobs[d.Tree[name].ID]
	}
	return found, err
}

// Note adds a line of the head to the mentions of those names that it has.
func (l *Lookup) Note(names []string, line gitops.Match) {
	if lang.IsDocs(line.Path) || lang.IsVendored(line.Path) || lang.IsLockfile(line.Path) || len(line.Text) > longestLine ||
		commentLine.MatchString(line.Text) && !strings.HasPrefix(strings.TrimSpace(line.Text), "#[") {
		return
	}
	for _, name := range names {
		if words.Mentions(name, line.Text) && (len(l.Mentions[name]) < mostMentions || Declares(line, name)) {
			if l.Mentions == nil {
				l.Mentions = map[string][]gitops.Match{}
			}
			l.Mentions[name] = append(l.Mentions[name], line)
		}
	}
}

// IsCut reports whether a name has more mentions than were kept.
func (l *Lookup) IsCut(name string) bool { return len(l.Mentions[name]) >= mostMentions }

// Declares reports whether a line declares a function, a type or a top-level value of that name.
func Declares(line gitops.Match, name string) bool {
	return lang.IsCode(line.Path) && lists.Covers(lang.Lines(line.Path, line.Text).Declared(), []string{name})
}
