package gitops

import (
	"reflect"
	"strings"
	"testing"

	"wavegate/fixtures"
)

func TestDiffKeepsOddPathsAndIgnoresAttributes(t *testing.T) {
	long := strings.Repeat("a line that stays\n", 20)
	sample := fixtures.NewRepo(t, files{".gitattributes": "* -diff\n", "old name": long, "cut": "1\n2\n3\n", "gone": "x\n"})
	anchor := OID(sample.Git("rev-parse", "main"))
	head := OID(sample.Branch("row", "row", files{
		"sp ace é.txt": "new\n", "new\nline \"q\"": "no ending", "old name": fixtures.Deleted, "new name": long + "more\n",
		"cut": "1\n3\n", "gone": fixtures.Deleted, "picture": "\x00\x01", "trailing ": "t\n",
	}))
	want := map[string][]Hunk{
		"sp ace é.txt":      {{Line: 1, Added: []string{"new\n"}}},
		"new\nline \"q\"":   {{Line: 1, Added: []string{"no ending"}}},
		"old name>new name": {{Line: 21, Added: []string{"more\n"}}},
		"cut":               {{Line: 2, Removed: []string{"2\n"}}},
		"gone":              {{Line: 1, Removed: []string{"x\n"}}},
		"trailing ":         {{Line: 1, Added: []string{"t\n"}}},
		"picture":           nil,
	}
	for kind, repo := range cloneAndStore(t, sample) {
		got := map[string][]Hunk{}
		for _, change := range must(repo.Diff(t.Context(), anchor, head)) {
			got[strings.Join(change.Paths(), ">")] = change.Hunks
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: diff = %#v", kind, got)
		}
	}
}

func TestOverlayLaysFilesOverACommit(t *testing.T) {
	sample := fixtures.NewRepo(t, files{"code": "old", "drop": "x", "thing": "file"})
	anchor := OID(sample.Git("rev-parse", "main"))
	sample.Branch("row", "row", files{"thing": fixtures.Deleted})
	head := OID(sample.Branch("row", "row", files{"code": "new", "thing/test": "t"}))
	for kind, repo := range cloneAndStore(t, sample) {
		laid := must(repo.Tree(t.Context(), head, "thing/test"))
		laid["drop"] = Entry{}

		commit := must(repo.Overlay(t.Context(), anchor, laid))

		tree := must(repo.Tree(t.Context(), commit))
		if len(tree) != 2 || must(repo.Blobs(t.Context(), []OID{tree["code"].ID}, 100))[tree["code"].ID] != "old" || !tree["thing/test"].IsFile() {
			t.Errorf("%s: tree = %v", kind, tree)
		}
	}
}

func TestCommitsHaveTheirWholeMessage(t *testing.T) {
	sample := fixtures.NewRepo(t, nil)
	anchor := OID(sample.Git("rev-parse", "main"))
	// Git's own trailer parser reads only the last paragraph.
	const message = "Add it\n\nProves: 1 go test ./x\n\nCo-authored-by: worker <worker@example.invalid>\n"
	first := OID(sample.Branch("row", message, nil))
	second := OID(sample.Branch("row", "Mend it", nil))

	got := must(must(Open(t.Context(), sample.Dir)).Commits(t.Context(), second, anchor))

	if want := []Commit{{second, []OID{first}, "Mend it\n"}, {first, []OID{anchor}, message}}; !reflect.DeepEqual(got, want) {
		t.Errorf("commits = %q", got)
	}
}
