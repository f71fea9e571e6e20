package main

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"wavegate/fixtures"
	"wavegate/fixtures/hub"
	"wavegate/review"
)

func TestAPrivateRegistryIsForTheGrantedSetupAlone(t *testing.T) {
	skipIfShort(t, manyReviews)
	fixtures.NeedSandbox(t)
	fixtures.Need(t, "curl", "--version")
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Token") != "planted-token" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(registry.Close)
	setup := fmt.Sprintf("setup:\n  - echo \"using $TOKEN\"; curl -fsS -H \"X-Token:$TOKEN\" --noproxy '' %s\n", registry.URL)
	s := newHub(t, files{review.PolicyPath: shopPolicy + setup})
	grants := filepath.Join(s.shared, "grants.yml") // in a folder that the sandbox shows
	overwrite(grants, fmt.Sprintf("Acme/Shop: {hosts: ['%s'], env: {TOKEN: planted-token}}\n", registry.Listener.Addr()))
	s.start("WAVEGATE_GRANTS_FILE=" + grants)
	s.check(s.Branch("wave/1-feature", featureProof, feature("tests/snoop.sh", "[ -z \"$TOKEN\" ] && [ ! -s "+grants+" ]\n")), "success", "3 passed")

	fork := s.forkCommit(feature())
	pull := s.hub.Open(hub.Issue{Title: "Mine", Author: "reader", Pull: &hub.Pull{Branch: "mine", Base: "main", Head: fork, Fork: true}})
	s.say(pull, "maintainer", "/wavegate ok "+fork)
	s.check(fork, "action_required", "Inconclusive", "WAVEGATE_SETUP_HOSTS")

	stored := s.logged()
	_ = filepath.WalkDir(s.home, func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		stored += string(content)
		return nil
	})
	holds(t, stored, "using [redacted]")
	equal(t, "the token is stored", strings.Contains(stored, "planted-token"), false)
}

func TestHostileBranchesFailAndHarmNothing(t *testing.T) {
	skipIfShort(t, manyReviews)
	fixtures.NeedSandbox(t)
	s := newHub(t, nil)
	planted := s.file("secret", "planted-secret")
	s.start("WAVEGATE_LIMIT_OUTPUT=1MiB", "WAVEGATE_LIMIT_DISK=8MiB", "WAVEGATE_LIMIT_PROCESSES=30", "PLANTED=planted-secret")
	for script, want := range map[string]string{
		"env | grep PLANTED || cat " + planted:                                   "1 failed",
		"echo changed >" + planted:                                               "1 failed",
		"echo 'gitdir: /tmp' >.git || touch " + s.store() + "objects/planted":    "1 failed",
		"for i in $(seq 100); do sleep 600 & done":                               "fail",
		"for i in $(seq 200); do head -c 999999 /dev/zero >$i; sleep 0.01; done": "wrote too much to the disk",
		"yes": "printed too much",
	} {
		check := s.check(s.Branch("wave/1-feature", featureProof, feature("tests/hostile.sh", script)), "failure", want)
		equal(t, "the secret is shown", strings.Contains(check.Summary, "planted-secret"), false)
	}
	equal(t, "the planted file", string(must(os.ReadFile(planted))), "planted-secret")
	s.check(s.Branch("wave/1-feature", "Behave", files{"tests/hostile.sh": "setsid sleep 600 &\n"}), "success")
}

func TestWhatIsTooLargeIsRefused(t *testing.T) {
	skipIfShort(t, largeInput)
	u := newUser(t, nil)
	u.Branch("wave/1-feature", featureProof, feature())
	huge := u.file("huge", "# "+strings.Repeat("x", 1<<20))
	for _, flag := range []string{"--issue", "--config", "--report"} {
		if got := u.run("review", "wave/1-feature", flag, huge); got.code < 2 || got.code > 3 {
			t.Errorf("%s: %+v", flag, got)
		} else {
			holds(t, got.stdout+got.stderr, "larger than 1 MiB")
		}
	}

	// Ten folders of ten folders, and so on.
	for depth, want := range map[int]string{5: "touches more than 50000 files", 9: "has more than 1000000 files"} {
		entry := "100644 blob " + u.Git("rev-parse", "main:lib.sh")
		for range depth {
			var listing strings.Builder
			for i := range 10 {
				fmt.Fprintf(&listing, "%s\t%d\n", entry, i)
			}
			mktree := exec.CommandContext(t.Context(), "git", "mktree")
			mktree.Dir, mktree.Stdin = u.Dir, strings.NewReader(listing.String())
			entry = "040000 tree " + strings.TrimSpace(string(must(mktree.Output())))
		}
		u.Git("update-ref", "refs/heads/bomb", u.Git("commit-tree", "-p", "main", "-m", "Grow", strings.Fields(entry)[2]))
		u.expect(2, "review bomb --local", want, "split the change")
	}

	args := []string{"siblings", "wave/1-feature"}
	for i := range 1001 {
		args = append(args, fmt.Sprint("--sibling=s", i))
	}
	holds(t, u.run(args...).stdout, "1 left out, past the limit")
}
