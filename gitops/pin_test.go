package gitops

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"wavegate/fixtures"
)

func remoteOf(t *testing.T, dir string) *Origin {
	t.Helper()
	return must(must(Open(t.Context(), dir)).Remote(t.Context(), "origin"))
}

func TestPinMovesNoTrackingRefAndWritesNoFetchHead(t *testing.T) {
	sample := fixtures.NewRepo(t, files{"a": "1"})
	old := sample.Branch("row", "one", files{"a": "2"})
	user := freshClone(t, sample)
	tip := sample.Branch("row", "two", files{"a": "3"})
	sample.Git("-C", sample.Origin, "tag", "v1", tip)

	pin := &Pin{Branch: "row", Name: "7"}
	remoteOf(t, user).Pin(t.Context(), pin)

	if pin.Err != nil || string(pin.Tip) != tip || sample.Git("-C", user, "rev-parse", "refs/review/7") != tip {
		t.Errorf("pin = %+v, want %s", pin, tip)
	}
	if got := sample.Git("-C", user, "rev-parse", "origin/row"); got != old {
		t.Errorf("the tracking ref moved to %s", got)
	}
	if tags := sample.Git("-C", user, "tag"); tags != "" {
		t.Errorf("tags came along: %s", tags)
	}
	if _, err := os.Stat(filepath.Join(user, ".git", "FETCH_HEAD")); err == nil {
		t.Error("FETCH_HEAD was written")
	}
}

func TestBranchNamesAreComparedWhole(t *testing.T) {
	sample := fixtures.NewRepo(t, files{"a": "1"})
	decoy := sample.Branch("x/refs/heads/a", "decoy", files{"a": "2"})
	sample.Git("push", "--quiet", "origin", decoy+":refs/other/refs/heads/a")
	origin := remoteOf(t, sample.Dir)

	pin := &Pin{Branch: "a", Name: "a"}
	origin.Pin(t.Context(), pin)

	if want := []string{"main", "x/refs/heads/a"}; !errors.Is(pin.Err, ErrNoBranch) || !slices.Equal(origin.Branches(), want) {
		t.Errorf("pin = %+v among %v", pin, origin.Branches())
	}
}

func TestOneBadBranchDoesNotCostTheOthers(t *testing.T) {
	sample := fixtures.NewRepo(t, files{"a": "1"})
	user := freshClone(t, sample, "--single-branch")
	tip := sample.Branch("good", "good", files{"a": "2"})
	sample.Branch("gone", "gone", files{"a": "3"})
	sample.Branch("stuck", "stuck", files{"a": "4"})
	sample.Git("-C", user, "update-ref", "refs/review/stuck/in-the-way", "HEAD")
	origin := remoteOf(t, user)
	sample.Git("push", "--quiet", "origin", ":gone")

	good, gone, stuck := &Pin{Branch: "good", Name: "good"}, &Pin{Branch: "gone", Name: "gone"}, &Pin{Branch: "stuck", Name: "stuck"}
	origin.Pin(t.Context(), gone, good, stuck)

	if string(good.Tip) != tip || good.Err != nil || !errors.Is(gone.Err, ErrNoBranch) {
		t.Errorf("good = %+v, gone = %+v", good, gone)
	}
	if stuck.Tip != "" || stuck.Err == nil || !strings.Contains(stuck.Err.Error(), "in-the-way") {
		t.Errorf("stuck = %+v, want git's reason", stuck)
	}
}

func TestATipThatMovesIsAskedForAgain(t *testing.T) {
	sample := fixtures.NewRepo(t, files{"a": "1"})
	sample.Branch("row", "one", files{"a": "2"})
	origin := remoteOf(t, freshClone(t, sample, "--single-branch"))
	tip := sample.Branch("row", "two", files{"a": "3"})

	pin := &Pin{Branch: "row", Name: "7"}
	origin.Pin(t.Context(), pin)

	if string(pin.Tip) != tip || origin.Tip("row") != pin.Tip {
		t.Errorf("pin = %+v, want %s", pin, tip)
	}
}

func TestAFetchsExitCodeDecidesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		script    string
		confirmed bool
	}{
		"claims success, did nothing": {`[ "$1" = fetch ] && exit 0`, false},
		"claims failure, did it":      {`[ "$1" = fetch ] && { $GIT "$@"; exit 1; }`, true},
	} {
		t.Run(name, func(t *testing.T) {
			sample := fixtures.NewRepo(t, files{"a": "1"})
			sample.Branch("row", "one", files{"a": "2"})
			user := freshClone(t, sample, "--single-branch")
			sample.Git("-C", user, "update-ref", "refs/review/7", "main")
			wrapGit(t, c.script)

			pin := &Pin{Branch: "row", Name: "7"}
			remoteOf(t, user).Pin(t.Context(), pin)

			if (pin.Tip != "") != c.confirmed || (pin.Err == nil) != c.confirmed {
				t.Errorf("pin = %+v", pin)
			}
		})
	}
}

func TestATipThatTheCloneHasNeedsNoFetch(t *testing.T) {
	sample := fixtures.NewRepo(t, files{"a": "1"})
	tip := sample.Branch("row", "one", files{"a": "2"})
	wrapGit(t, `[ "$1" = fetch ] && exit 1`)
	pin := &Pin{Branch: "row", Name: "7"}
	remoteOf(t, sample.Dir).Pin(t.Context(), pin)
	if string(pin.Tip) != tip || sample.Git("rev-parse", "refs/review/7") != tip {
		t.Errorf("pin = %+v, want %s", pin, tip)
	}
}

func TestConcurrentPinsOfOneRefAllSucceed(t *testing.T) {
	sample := fixtures.NewRepo(t, files{"a": "1"})
	user := freshClone(t, sample, "--single-branch")
	tips := make([]string, 4)
	for i := range tips {
		tips[i] = sample.Branch(fmt.Sprint("row", i), "row", files{"a": fmt.Sprint("v", i)})
	}
	var wg sync.WaitGroup
	for i := range 40 {
		wg.Go(func() {
			pin := &Pin{Branch: fmt.Sprint("row", i%4), Name: "7"}
			remoteOf(t, user).Pin(t.Context(), pin)
			if string(pin.Tip) != tips[i%4] {
				t.Errorf("pin = %+v", pin)
			}
		})
	}
	wg.Wait()
}

func TestForgetDeletesOnlyWhatPinMade(t *testing.T) {
	sample := fixtures.NewRepo(t, files{"a": "1"})
	sample.Git("update-ref", "refs/review/old", "main")
	origin := remoteOf(t, sample.Dir)
	origin.Pin(t.Context(), &Pin{Branch: "main", Name: "old"}, &Pin{Branch: "main", Name: "new"}, &Pin{Branch: "none", Name: "none"})

	if err := origin.Forget(t.Context()); err != nil {
		t.Fatal(err)
	}
	if got := sample.Git("for-each-ref", "--format=%(refname)", "refs/review"); got != "refs/review/old" {
		t.Errorf("refs = %q", got)
	}
}

func TestDefaultBranchIsTheRemotesOwn(t *testing.T) {
	sample := fixtures.NewRepo(t, files{"a": "1"})
	sample.Branch("release/next", "next", nil)
	sample.Git("-C", sample.Origin, "symbolic-ref", "HEAD", "refs/heads/release/next")
	repo := must(Open(t.Context(), freshClone(t, sample)))

	for _, origin := range []*Origin{must(repo.Remote(t.Context(), "origin")), must(repo.Local(t.Context()))} {
		if got := origin.DefaultBranch(); got != "release/next" {
			t.Errorf("%s: default branch = %q", origin, got)
		}
	}
}

func TestCheckBranchNameAgreesWithGit(t *testing.T) {
	repo := must(Open(t.Context(), fixtures.NewRepo(t, nil).Dir))
	for _, name := range []string{
		"a", "wave/7-x", "é/ü", "a@b", "a.b", "$(x)", "-a", "--upload-pack=x", "a b", "a..b", "a/", "/a", "a//b", ".a",
		"a/.b", "a.lock", "a.", "a:b", "a*", "a~1", "a^", "a\\b", "a\nb", "HEAD", "",
	} {
		_, gitErr := repo.git(t.Context(), "check-ref-format", "--branch", name)
		if err := CheckBranchName(name); (err == nil) != (gitErr == nil) {
			t.Errorf("%q: we say %v, git says %v", name, err, gitErr)
		}
	}
}
