package gitops

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wavegate/fixtures"
)

func TestOpenRefusesWithAHint(t *testing.T) {
	sample := fixtures.NewRepo(t, files{"a": "1"})
	sample.Branch("main", "more", files{"a": "2"})
	refused := func(dir, problem, hint string) {
		t.Helper()
		_, err := Open(t.Context(), dir)
		if input, ok := errors.AsType[*InputError](err); !ok || !strings.Contains(input.Problem, problem) || !strings.Contains(input.Mend, hint) {
			t.Errorf("Open = %#v, want %q", err, problem)
		}
	}
	refused(t.TempDir(), "not a git repository", "--repo")
	refused(filepath.Join(t.TempDir(), "absent"), "not a git repository", "--repo")
	refused(freshClone(t, sample, "--depth=1"), "shallow", "--unshallow")
	wrapGit(t, `[ "$1" = version ] && { echo git version 2.34.1; exit; }`)
	refused(sample.Dir, "2.34.1 is too old", "2.39")
}

func TestNoHookFilterOrDriverRuns(t *testing.T) {
	sample := fixtures.NewRepo(t, files{".gitattributes": "* filter=x merge=x\n", "a": "1\n"})
	base := OID(sample.Git("rev-parse", "main"))
	pair := Pair{OID(sample.Branch("l", "l", files{"a": "2\n"})), OID(sample.Branch("r", "r", files{"a": "3\n"}))}
	witness := filepath.Join(t.TempDir(), "ran")
	for _, hook := range []string{"post-checkout", "reference-transaction", "post-index-change"} {
		sample.Write(files{".git/hooks/" + hook: "#!/bin/sh\ntouch " + witness})
	}
	for _, key := range []string{"filter.x.smudge", "filter.x.clean", "merge.x.driver", "core.fsmonitor"} {
		sample.Git("config", key, "touch "+witness)
	}
	sample.Git("config", "filter.x.required", "true")

	origin := remoteOf(t, sample.Dir)
	origin.Pin(t.Context(), &Pin{Branch: "l", Name: "l"})
	must(must(origin.repo.AddWorktree(t.Context(), filepath.Join(t.TempDir(), "w"), pair.Ours, "test")).Status(t.Context()))
	trial := tryMerges(t, origin.repo, base, pair)[0]

	if _, err := os.Stat(witness); err == nil {
		t.Error("one of the repository's programs ran")
	}
	if !slices.Equal(trial.Files, []string{"a"}) {
		t.Errorf("trial = %+v, want the conflict that a server would see", trial)
	}
}

func TestWorktreesAreWholeInEveryKindOfClone(t *testing.T) {
	sample := fixtures.NewRepo(t, files{"top": "1", "deep/file": "1"})
	sample.Git("-C", sample.Origin, "config", "uploadpack.allowFilter", "true")
	clones := map[string]string{
		"sparse":   freshClone(t, sample, "--sparse"),
		"partial":  freshClone(t, sample, "--filter=blob:none"),
		"borrowed": freshClone(t, sample, "--reference", sample.Origin),
		"bare":     freshClone(t, sample, "--bare"),
		"linked":   filepath.Join(t.TempDir(), "linked"),
	}
	sample.Git("worktree", "add", "--quiet", "--detach", clones["linked"])
	sample.Branch("row", "row", files{"deep/file": "2"})

	for kind, dir := range clones {
		origin, pin := remoteOf(t, dir), &Pin{Branch: "row", Name: "7"}
		origin.Pin(t.Context(), pin)
		w := must(origin.repo.AddWorktree(t.Context(), filepath.Join(t.TempDir(), "w"), pin.Tip, "test"))

		content, _ := os.ReadFile(filepath.Join(w.Path, "deep", "file"))
		changes := must(origin.repo.Diff(t.Context(), origin.Tip("main"), pin.Tip))
		trial := tryMerges(t, origin.repo, pin.Tip, Pair{origin.Tip("main"), pin.Tip})[0]
		if string(content) != "2" || len(changes) != 1 || !trial.Clean {
			t.Errorf("%s: file = %q, changes = %v, trial = %+v", kind, content, changes, trial)
		}
		if err := w.Remove(t.Context()); err != nil || strings.Contains(sample.Git("-C", dir, "worktree", "list"), w.Path) {
			t.Errorf("%s: the worktree is still listed: %v", kind, err)
		}
	}
}

func TestStatusNeverEntersAPlantedRepository(t *testing.T) {
	sample := fixtures.NewRepo(t, files{"a": "1"})
	sample.Git("update-index", "--add", "--cacheinfo", "160000,"+sample.Git("rev-parse", "main")+",sub")
	sample.Git("commit", "--quiet", "-m", "Add a submodule")
	repo := must(Open(t.Context(), sample.Dir))
	w := must(repo.AddWorktree(t.Context(), filepath.Join(t.TempDir(), "w"), must(repo.Resolve(t.Context(), "main")), "test"))
	witness, planted := filepath.Join(t.TempDir(), "ran"), filepath.Join(w.Path, "sub")
	sample.Git("clone", "--quiet", sample.Origin, planted)
	sample.Git("-C", planted, "config", "filter.y.clean", "touch "+witness)
	(&fixtures.Repo{Dir: planted}).Write(files{".git/info/attributes": "* filter=y\n", "a": "2"})

	must(w.Status(t.Context()))

	if _, err := os.Stat(witness); err == nil {
		t.Error("the planted repository's filter ran")
	}
}

func TestErrorsHoldNoCredentials(t *testing.T) {
	got := tidyStderr("fatal: unable to access 'https://me:hunter2@host/x':\n  ghs_abc refused\n", "ghs_abc")
	if want := "unable to access 'https://host/x': [redacted] refused"; got != want {
		t.Errorf("got %q", got)
	}
}
