package review

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wavegate/fixtures"
	"wavegate/gitops"
	"wavegate/probe"
)

// inBothModes runs a test on the shell project, with and without the sandbox.
func inBothModes(t *testing.T, more files, test func(*testing.T, *rig)) {
	t.Helper()
	t.Parallel()
	for _, mode := range []probe.Mode{probe.ModeNone, probe.ModeBwrap} {
		t.Run(string(mode), func(t *testing.T) {
			if mode == probe.ModeBwrap {
				fixtures.NeedSandbox(t)
			}
			test(t, newRig(t, shellProject(t, more).Repo, mode))
		})
	}
}

func TestGitWorksInAWorktree(t *testing.T) {
	inBothModes(t, files{
		PolicyPath: "verify: [{name: git, run: sh -e git.sh}]\n",
		"git.sh": `git fetch -q origin main
echo "changed: $(git diff --name-only origin/main...HEAD), $(git diff --name-only main), on $WAVEGATE_BASE at $WAVEGATE_ANCHOR"
git commit -q --allow-empty -m planted
cd "$(mktemp -d)"; git init -q .; HOME=$PWD git commit -q --allow-empty -m first
`,
	}, func(t *testing.T, r *rig) {
		anchor := r.Git("rev-parse", "main")
		r.Branch("notes", "Add notes", files{"notes.txt": "a\n"})
		r.Commit("Move on", files{"later.txt": "b\n"})
		r.Push("main")
		got := r.review(t, Request{Branch: "notes"})
		want(t, got, Approve)
		if output, want := got.Runs[0].Output, "changed: notes.txt, notes.txt, on main at "+anchor; !strings.Contains(output, want) {
			t.Errorf("got %q, want %q", output, want)
		}
		if strings.Contains(r.Git("cat-file", "--batch-all-objects", "--batch"), "\nplanted\n") {
			t.Error("a test's commit reached the clone")
		}
	})
}

func TestACommandThatRunsWhatIsAffectedHasABaseline(t *testing.T) {
	r := shellProject(t, files{
		PolicyPath:    "verify: [{name: tests, run: sh affected.sh}]\n",
		"affected.sh": "if git diff --name-only origin/main...HEAD | grep -q lib.sh; then sh run-tests.sh; fi\n", "tests/red.sh": "false\n",
	})
	want(t, r.try(t, "sound", "Reorder", files{"lib.sh": "double() {\n\techo $((2 * $1))\n}\n"}), Approve, "pre-existing-failure")
	want(t, r.try(t, "broken", "Break", files{"lib.sh": "double() {\n\techo 5\n}\n"}), ChangesRequested, "verify-failed")
}

func TestACheckOfTheDiffPassesAtTheAnchor(t *testing.T) {
	r := shellProject(t, files{PolicyPath: "verify: ['test -z \"$(git diff --name-only $WAVEGATE_ANCHOR -- lib.sh)\"']\n"})
	want(t, r.try(t, "edit", "Edit", files{"lib.sh": "\n"}), ChangesRequested, "verify-failed")
}

// pin commits a submodule on a branch, as "git submodule add" would, and pushes it.
func pin(r *fixtures.Repo, branch, path, commit string, more files) {
	r.Git("switch", "--quiet", "--force-create", branch, "main")
	r.Write(more)
	r.Git("add", "--ignore-removal", ".")
	r.Git("update-index", "--add", "--cacheinfo", "160000,"+commit+","+path)
	r.Git("commit", "--quiet", "--message", "Pin "+path)
	r.Git("checkout", "--quiet", "--", path)
	r.Push(branch)
	r.Git("switch", "--quiet", "main")
}

func gitmodules(path, url string) files {
	return files{".gitmodules": "[submodule \"" + path + "\"]\n\tpath = " + path + "\n\turl = " + url + "\n"}
}

func TestSubmodulesAreCheckedOutAtTheCommitsVersions(t *testing.T) {
	inBothModes(t, files{
		"lib.sh":       ". ./math/factor.sh\ndouble() {\n\techo $(($1 * factor))\n}\n",
		"tests/git.sh": "[ -z \"$(git status --porcelain)\" ]\ngit -C math log -1 >/dev/null\ngrep -q pi math/names/list\n",
	}, func(t *testing.T, r *rig) {
		names, math := fixtures.NewRepo(t, files{"list": "pi\n"}), fixtures.NewRepo(t, files{"factor.sh": "factor=2\n"})
		pin(math, "main", "names", names.Git("rev-parse", "main"), gitmodules("names", names.Origin))
		relative := must(filepath.Rel(r.Origin, math.Origin))
		pin(r.Repo, "main", "math", math.Git("rev-parse", "main"), gitmodules("math", relative))

		want(t, r.try(t, "sound", "Add notes", files{"notes.txt": "a\n"}), Approve)
		want(t, r.try(t, "broken", "Break it", files{"lib.sh": "double() {\n\techo 5\n}\n"}), ChangesRequested, "verify-failed")

		pin(r.Repo, "bad-bump", "math", math.Branch("three", "Triple", files{"factor.sh": "factor=3\n"}), nil)
		want(t, r.review(t, Request{Branch: "bad-bump"}), ChangesRequested, "verify-failed")

		pin(r.Repo, "good-bump", "math", math.Branch("zero", "Add zero", files{"factor.sh": "factor=2\nzero=0\n"}),
			files{"tests/zero.sh": ". ./lib.sh\n[ \"$zero\" = 0 ]\n"})
		if got := r.review(t, Request{Branch: "good-bump"}); got.Outcome != Approve || len(got.Witnesses) != 1 {
			t.Errorf("a test of the new version is no witness: %s", describe(got))
		}

		pin(r.Repo, "unpushed", "math", math.Commit("Keep it here", files{"more": "a\n"}), nil)
		got := r.review(t, Request{Branch: "unpushed"})
		want(t, got, Inconclusive)
		says(t, got, `submodule "math"`, "hasn't been pushed")

		local := must(Open(t.Context(), must(must(gitops.Open(t.Context(), r.Dir)).Local(t.Context())), nil))
		r.Git("clone", "--quiet", "--bare", math.Dir, filepath.Join(r.Dir, ".git", "modules", "math"))
		want(t, must(local.Review(t.Context(), func(context.Context) (*probe.Runner, error) { return r.runner, nil }, Request{Branch: "unpushed", Row: "1"})), Approve)
		want(t, r.review(t, Request{Branch: "unpushed"}), Inconclusive)

		private := fixtures.NewRepo(t, files{"factor.sh": "factor=2\n"})
		pin(r.Repo, "elsewhere", "math", private.Git("rev-parse", "main"), gitmodules("math", private.Origin))
		got = r.review(t, Request{Branch: "elsewhere"})
		want(t, got, Inconclusive)
		says(t, got, "the default branch's .gitmodules doesn't name")

		if err := os.RemoveAll(math.Origin); err != nil {
			t.Fatal(err)
		}
		want(t, r.review(t, Request{Branch: "sound"}), Approve) // from the cache
	})
}

func TestARowFollowsASubmoduleThatTheDefaultBranchMoved(t *testing.T) {
	r, math := shellProject(t, files{"tests/math.sh": "test -f math/factor.sh\n"}), fixtures.NewRepo(t, files{"factor.sh": "factor=2\n"})
	pin(r.Repo, "main", "math", math.Git("rev-parse", "main"), gitmodules("math", filepath.Join(t.TempDir(), "gone")))
	r.Branch("notes", "Add notes", files{"notes.txt": "a\n"})
	says(t, r.review(t, Request{Branch: "notes"}), "can't fetch commit", "checkout.submodules")

	r.Branch("main", "Follow the move", gitmodules("math", math.Origin))
	want(t, r.review(t, Request{Branch: "notes"}), Approve)
}

func TestThePolicyCanLeaveSubmodulesOut(t *testing.T) {
	r := shellProject(t, files{PolicyPath: "checkout: {submodules: false}\nverify: [sh run-tests.sh]\n"})
	pin(r.Repo, "main", "theme", strings.Repeat("1", 40), gitmodules("theme", filepath.Join(t.TempDir(), "private")))
	want(t, r.try(t, "notes", "Add notes", files{"notes.txt": "a\n"}), Approve)
}

func TestLFSFilesAreCheckedOut(t *testing.T) {
	fixtures.Need(t, "git-lfs", "version")
	inBothModes(t, files{"tests/table.sh": "[ \"$(cat 'data/times two.bin')\" = 4 ]\n[ -z \"$(git status --porcelain)\" ]\n"}, func(t *testing.T, r *rig) {
		r.Git("remote", "set-url", "origin", "file://"+r.Origin)
		r.Git("lfs", "install", "--local")
		r.Git("lfs", "track", "data/times two.bin")
		r.Branch("main", "Add the table", files{"data/times two.bin": "4\n"})
		r.Branch("sound", "Add notes", files{"notes.txt": "a\n", ".lfsconfig": "[lfs]\n\tfetchexclude = *\n"})
		r.Branch("broken", "Break the table", files{"data/times two.bin": "5\n"})
		// The control must get the new file too, or this test would pass for a witness.
		r.Branch("tautology", "Add a test", files{
			"lib.sh": "double() {\n\techo $((2 * $1))\n}\n", "tests/sample.sh": "[ $(cat tests/sample.dat) = 7 ]\n", "tests/sample.dat": "7\n",
			".gitattributes": "*.bin filter=lfs -text\n*.dat filter=lfs -text\n",
		})
		r.Git("config", "lfs.allowincompletepush", "true")
		r.Git("switch", "--quiet", "--create", "unpushed")
		r.Commit("Change the table", files{"data/times two.bin": "4\n\n"})
		r.Git("push", "--quiet", "--no-verify", "origin", "unpushed")

		got := r.review(t, Request{Branch: "unpushed"})
		want(t, got, Inconclusive)
		says(t, got, "can't fetch the LFS files", "data/times two.bin")

		if err := os.RemoveAll(filepath.Join(r.Dir, ".git", "lfs")); err != nil {
			t.Fatal(err)
		}
		want(t, r.review(t, Request{Branch: "sound"}), Approve)
		want(t, r.review(t, Request{Branch: "broken"}), ChangesRequested, "verify-failed")
		if got := r.review(t, Request{Branch: "tautology"}); got.Outcome != Approve || len(got.Witnesses) > 0 {
			t.Errorf("got the witnesses %v in %s", got.Witnesses, describe(got))
		}

		if err := os.RemoveAll(filepath.Join(r.Origin, "lfs")); err != nil {
			t.Fatal(err)
		}
		want(t, r.review(t, Request{Branch: "sound"}), Approve) // from the cache
	})
}
