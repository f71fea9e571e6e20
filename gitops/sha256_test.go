package gitops

import (
	"fmt"
	"path/filepath"
	"testing"

	"wavegate/fixtures"
)

func TestASHA256RepositoryIsReadAndPredicted(t *testing.T) {
	t.Parallel()
	sample := fixtures.NewRepo(t, nil)
	dir := filepath.Join(t.TempDir(), "sha256")
	sample.Git("init", "--quiet", "--object-format=sha256", "--initial-branch=main", dir)
	sample.Dir = dir
	base := OID(sample.Commit("Start", files{"src/a": "a\n", "src/run": "#!/bin/sh\n"}))
	var tips []OID
	for _, change := range []files{{"src/a": "ours\n"}, {"src/a": "theirs\n"}, {"src/b": "b\n"}} {
		sample.Git("switch", "--quiet", "--detach", string(base))
		tips = append(tips, OID(sample.Commit("Change", change)))
	}
	repo := must(Open(t.Context(), dir))

	if script := must(repo.Tree(t.Context(), base))["src/run"]; !script.IsFile() || script.Mode != "100755" || len(script.ID) != 64 {
		t.Errorf("the script's entry is %+v", script)
	}
	if added := must(repo.Diff(t.Context(), base, tips[2])); len(added) != 1 || added[0].Old.Exists() || !added[0].New.IsFile() {
		t.Errorf("an added file reads as %+v", added)
	}
	if _, found, err := repo.ReadFile(t.Context(), base, "src/b"); found || err != nil {
		t.Errorf("an absent file was found (%v), or failed: %v", found, err)
	}

	graph, pairs := must(repo.Graph(t.Context(), base, tips)), []Pair{{tips[0], tips[1]}, {tips[0], tips[2]}}
	trials := must(graph.TryMerges(t.Context(), pairs, nil))
	if got := fmt.Sprint(trials[0].Clean, trials[0].Files, trials[1].Clean); got != "false [src/a] true" {
		t.Errorf("the predictions are %s: %+v", got, trials)
	}
	if apart := graph.survey(t.Context(), pairs, nil)[1]; !apart.plain || len(apart.clashes) > 0 {
		t.Errorf("a pair that shares no file is left to git: %+v", apart)
	}
}
