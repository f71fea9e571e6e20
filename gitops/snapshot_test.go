package gitops

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wavegate/fixtures"
)

func TestASnapshotIsWhatACommitOfEverythingWouldBe(t *testing.T) {
	sample := fixtures.NewRepo(t, files{".gitignore": "*.log\n", "kept": "a\n", "edited": "a\n", "gone": "a\n", "replaced": "a\n", "task.md": "a\n"})
	repo := must(Open(t.Context(), sample.Dir))
	if got := must(repo.Snapshot(t.Context())); string(got.Commit) != sample.Git("rev-parse", "HEAD") {
		t.Errorf("a clean tree became %s", got.Commit)
	}
	sample.Git("config", "core.autocrlf", "true")
	sample.Write(files{"gone": fixtures.Deleted, "replaced": fixtures.Deleted})
	sample.Write(files{"edited": "staged\n", "forced.log": "a\n", "ignored.log": "a\n", "replaced/-é \n": "b\r\n", "issue.md": "a\n", "nested/file": "a\n"})
	sample.Git("add", "--force", "edited", "forced.log")
	sample.Git("init", "--quiet", "nested")
	sample.Write(files{"edited": "b\n"})
	index := must(os.ReadFile(filepath.Join(sample.Dir, ".git/index")))

	got := must(repo.Snapshot(t.Context(), "issue.md", "task.md"))
	names := slices.Sorted(maps.Keys(must(repo.Tree(t.Context(), got.Commit))))
	if want := ".gitignore|edited|forced.log|kept|replaced/-é \n|task.md"; strings.Join(names, "|") != want {
		t.Errorf("got %q, want %q", names, want)
	}
	for _, name := range []string{"edited", "replaced/-é \n"} {
		if content := sample.Git("cat-file", "-s", string(got.Commit)+":"+name); content != "2" {
			t.Errorf("%q has %s bytes", name, content)
		}
	}
	if !slices.Equal(index, must(os.ReadFile(filepath.Join(sample.Dir, ".git/index")))) {
		t.Error("the index changed")
	}
}

func TestASnapshotOfAMergeHasBothParents(t *testing.T) {
	sample := fixtures.NewRepo(t, files{"a": "a\n"})
	other := sample.Branch("other", "Add b", files{"b": "b\n"})
	sample.Git("merge", "--quiet", "--no-ff", "--no-commit", "other")
	got := must(must(Open(t.Context(), sample.Dir)).Snapshot(t.Context()))
	if second := sample.Git("rev-parse", string(got.Commit)+"^2"); second != other {
		t.Errorf("got %s, want %s", second, other)
	}
}

func TestTooMuchThatIsUntrackedIsRefused(t *testing.T) {
	sample := fixtures.NewRepo(t, files{"a": "a\n"})
	sample.Write(files{"dump": ""})
	must(0, os.Truncate(filepath.Join(sample.Dir, "dump"), maxUntrackedBytes+1))
	if _, err := must(Open(t.Context(), sample.Dir)).Snapshot(t.Context()); err == nil || !strings.Contains(err.Error(), `such as "dump"`) {
		t.Errorf("got %v", err)
	}
}
