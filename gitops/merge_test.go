package gitops

import (
	"slices"
	"strings"
	"testing"

	"wavegate/fixtures"
)

func tryMerges(t *testing.T, repo *Repo, base OID, pairs ...Pair) []Trial {
	t.Helper()
	var tips []OID
	for _, pair := range pairs {
		tips = append(tips, pair.Ours, pair.Theirs)
	}
	return must(must(repo.Graph(t.Context(), base, tips)).TryMerges(t.Context(), pairs, nil))
}

func TestTryMerges(t *testing.T) {
	const gone = fixtures.Deleted
	start := files{
		"d/a": "alpha\n", "d/b": "beta\n", "f": "1\n", "sp ace é\n.txt": "1\n",
		"docs/.gitattributes": "log merge=union\n", "docs/log": "start\n",
	}
	for name, c := range map[string]struct {
		ours, theirs files
		conflict     []string
	}{
		"separate files":         {files{"x": "1"}, files{"y": "2"}, nil},
		"the same line":          {files{"f": "2\n"}, files{"f": "3\n"}, []string{"f"}},
		"a path that git quotes": {files{"sp ace é\n.txt": "2\n"}, files{"sp ace é\n.txt": "3\n"}, []string{"sp ace é\n.txt"}},
		"a split folder":         {files{"d": gone, "e/a": "alpha\n", "g/b": "beta\n"}, files{"d/new": "new\n"}, []string{"d"}},
		"a renamed folder":       {files{"d": gone, "e/a": "alpha\n", "e/b": "beta\n"}, files{"d/new": "new\n"}, []string{"e/new"}},
		"a file against folder":  {files{"thing": "file\n"}, files{"thing/x": "inner\n"}, []string{"thing"}},
		"a union attribute":      {files{"docs/log": "start\nours\n"}, files{"docs/log": "start\ntheirs\n"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sample := fixtures.NewRepo(t, start)
			base := OID(sample.Git("rev-parse", "main"))
			pair := Pair{OID(sample.Branch("ours", "ours", c.ours)), OID(sample.Branch("theirs", "theirs", c.theirs))}
			// Neither the user's checkout nor their configuration may sway the answer.
			sample.Write(files{".gitattributes": "* merge=union\n", "docs/.gitattributes": gone})
			sample.Git("config", "merge.directoryRenames", "false")

			for kind, repo := range cloneAndStore(t, sample) {
				trial := tryMerges(t, repo, base, pair)[0]
				if trial.Err != nil || trial.Clean != (c.conflict == nil) || !slices.Equal(trial.Files, c.conflict) {
					t.Errorf("%s: trial = %+v, want conflicts %q", kind, trial, c.conflict)
				}
			}
		})
	}
}

func TestABadPairIsAnErrorAndCostsNoOtherPair(t *testing.T) {
	sample := fixtures.NewRepo(t, files{"f": "1\n"})
	base := OID(sample.Git("rev-parse", "main"))
	ours := OID(sample.Branch("ours", "ours", files{"f": "2\n"}))
	clash := OID(sample.Branch("clash", "clash", files{"f": "3\n"}))
	clean := OID(sample.Branch("clean", "clean", files{"g": "1\n"}))
	unrelated := OID(sample.Git("commit-tree", "-m", "unrelated", "main^{tree}"))
	missing := OID(strings.Repeat("1", 40))

	trials := tryMerges(t, must(Open(t.Context(), sample.Dir)), base, []Pair{{ours, clean}, {ours, missing}, {ours, clash}, {ours, unrelated}, {ours, clean}}...)

	var got []string
	for _, trial := range trials {
		switch {
		case trial.Err != nil:
			got = append(got, "error")
		case trial.Clean:
			got = append(got, "clean")
		default:
			got = append(got, "conflict")
		}
	}
	if want := []string{"clean", "error", "conflict", "error", "clean"}; !slices.Equal(got, want) {
		t.Errorf("trials = %v, want %v", got, want)
	}
}

func TestUnchangedTellsASiblingAtTheAnchorFromACleanOne(t *testing.T) {
	sample := fixtures.NewRepo(t, files{"f": "1\n"})
	anchor := OID(sample.Git("rev-parse", "main"))
	empty := OID(sample.Branch("empty", "nothing yet", nil))
	changed := OID(sample.Branch("undone", "change", files{"f": "2\n"}))
	undone := OID(sample.Branch("undone", "undo", files{"f": "1\n"}))
	base := OID(sample.Branch("main", "move on", files{"g": "1\n"}))
	commit := func(tree OID, parents ...string) OID {
		return OID(sample.Git(append([]string{"commit-tree", "-m", "next", string(tree) + "^{tree}"}, parents...)...))
	}
	caughtUp := commit(base, "-p", string(empty), "-p", string(base))
	reverted := commit(anchor, "-p", string(caughtUp))

	tips, got := []OID{anchor, empty, changed, undone, base, caughtUp, reverted}, map[OID]bool{}
	graph := must(must(Open(t.Context(), sample.Dir)).Graph(t.Context(), base, tips))
	for _, tip := range tips {
		got[tip] = graph.Unchanged(tip)
	}

	if !got[anchor] || !got[empty] || !got[undone] || !got[base] || got[changed] || !got[caughtUp] || got[reverted] {
		t.Errorf("unchanged = %v; only %s and %s have a change", got, changed, reverted)
	}
}
