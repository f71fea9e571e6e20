package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"wavegate/fixtures"
	"wavegate/fixtures/hub"
	"wavegate/review"
)

// These tests show that no input and no history stops the server. growth_test.go has the benchmarks.

func TestADeeplyNestedPolicyIsRefusedAndTheServerGoesOn(t *testing.T) {
	s := newSite(t, nil)
	nested := shopPolicy + "protected: " + strings.Repeat("[", 30_000) + strings.Repeat("]", 30_000)
	s.check(s.Branch("wave/1-feature", featureProof, feature(review.PolicyPath, nested)), "action_required", "nested more than 32 deep")
	s.check(s.Branch("wave/1-feature", "Flatten", files{review.PolicyPath: shopPolicy}), "success")
}

func TestAnIssueOrADescriptionPastALimitAsksForAPerson(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	nested := strings.Repeat("- ", 32_000) + "[ ] The feature is there"
	s.hub.Edit(1, nested)
	s.check(s.Branch("wave/1-feature", featureProof, feature()), "action_required", "nested more than 20 deep")
	head := s.Branch("topic", "Add the feature", feature("topic", ""))
	s.openPull("topic", nested)
	s.check(head, "action_required", "nested more than 20 deep")
}

func TestAJobDuringWhichTheServerKeepsDyingIsGivenUp(t *testing.T) {
	skipIfShort(t, longWaits)
	s := newHubOn(t, "sqlite", nil)
	s.openIssue()
	s.start()
	head := s.Branch("wave/1-feature", featureProof, feature("slow", ""))
	s.awaitSlowTests()
	var innocent string
	for strikes := range 4 {
		s.end(syscall.SIGKILL)
		for _, mark := range must(filepath.Glob(s.home + "/worktrees/*/*/waiting")) {
			_ = os.Remove(mark)
		}
		s.start()
		if strikes == 0 {
			innocent = s.Branch("wave/2-feature", featureProof, feature())
		}
		s.awaitLog(s.node, fmt.Sprintf(`branch wave/1-feature" strikes=%d`, strikes))
		s.awaitSlowTests()
	}
	s.end(syscall.SIGKILL)
	s.start()
	s.check(head, "action_required", "wavegate gave up", "died 4 times")
	s.check(innocent, "success")

	s.releaseSlowTests()
	s.say(1, "writer", "/wavegate rerun")
	s.check(head, "success")
}

func TestAKilledServerLeavesNoCommandRunning(t *testing.T) {
	fixtures.NeedSandbox(t)
	s := newSite(t, nil)
	lock := flock.New(s.shared + "/lock")
	must(0, os.WriteFile(lock.Path(), nil, 0o644))
	isFree := func() bool {
		defer func() { _ = lock.Unlock() }()
		return must(lock.TryLock())
	}
	s.Branch("wave/1-feature", featureProof, feature("tests/holds.sh", "flock -s "+lock.Path()+" sleep 1000\n"))
	eventually(t, "a command holds the lock", func() bool { return !isFree() })
	s.end(syscall.SIGKILL)
	eventually(t, "it has ended", isFree)
}

func TestAReviewThatIsStoppedForTheSharedMemoryIsInconclusive(t *testing.T) {
	u := newUser(t, nil)
	u.env["WAVEGATE_LIMIT_TOTAL_MEMORY"] = "64MiB"
	// tail keeps a line in memory until it ends.
	u.Branch("wave/1-feature", featureProof, feature("tests/hungry.sh", "{ head -c 200000000 /dev/zero; sleep 60; } | tail -n 1 >/dev/null\n"))
	lacks(t, u.expect(4, "review wave/1-feature", "WAVEGATE_LIMIT_TOTAL_MEMORY").stdout, "verify-failed")
}

// staleBranches makes branches in the origin, as agents leave them behind. No delivery tells of them.
func (u *user) staleBranches(count int) {
	var instructions strings.Builder
	for n := range count {
		fmt.Fprintf(&instructions, "commit refs/heads/claude/old-%d\ncommitter A <a@example.com> 1600000000 +0000\ndata 3\nOld\nfrom refs/heads/main^0\nM 644 inline old-%[1]d\ndata 0\n\n", n)
	}
	cmd := exec.CommandContext(u.t.Context(), "git", "-C", u.Origin, "fast-import", "--quiet")
	cmd.Stdin = strings.NewReader(instructions.String())
	if out, err := cmd.CombinedOutput(); err != nil {
		u.t.Fatalf("%v: %s", err, out)
	}
}

func TestStaleBranchesHideNoLiveConflict(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, files{review.PolicyPath: shopPolicy + "branches: ['wave/{id}-*', 'claude/*']\n"})
	s.staleBranches(1100)
	s.openIssue()
	s.check(s.Branch("wave/2-feature", featureProof, feature("shared", "two\n")), "success")
	s.check(s.Branch("wave/1-feature", featureProof, feature("shared", "one\n")), "success", "sibling-conflict", "wave/2-feature", "101 left out")
	s.expect(0, "review wave/1-feature", "sibling-conflict", "wave/2-feature", "101 left out")
}

func TestAMergeCostsNoWritesForUnrelatedRows(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	for range 12 {
		s.openIssue()
	}
	for n := 1; n <= 13; n++ {
		name := fmt.Sprint("feature", n)
		s.Branch(fmt.Sprintf("wave/%d-feature", n), "Add the feature\n\nProves: 1 sh run-tests.sh "+name,
			files{name + ".sh": "feature=on\n", "tests/" + name + ".sh": fmt.Sprintf("[ -e %s.sh ] && . ./%[1]s.sh\n[ \"$feature\" = on ]\n", name)})
	}
	pulls := s.pulls()
	equal(t, "pull requests", len(pulls), 13)
	before := len(s.calls())
	s.Git("merge", "--quiet", "--no-ff", "--no-edit", pulls[0].Pull.Branch)
	s.Push("main")
	s.hub.SetState(pulls[0].Number, "merged")
	s.Git("push", "--quiet", "origin", ":"+pulls[0].Pull.Branch)
	writes := slices.DeleteFunc(s.calls()[before:], func(e hub.Exchange) bool {
		return e.Method == http.MethodGet || !strings.Contains(e.Route, repoRoute)
	})
	if t.Logf("%d writes", len(writes)); len(writes) > 6 {
		t.Errorf("the last is %s", writes[len(writes)-1].Route)
	}
}

func TestAStoreIsRepairedAsOftenAsItIsDamaged(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	s.check(s.Branch("wave/1-feature", featureProof, feature()), "success")
	for round := 1; round <= 2; round++ {
		id := s.Git("rev-parse", "main:run-tests.sh")
		overwrite(s.store()+"objects/"+id[:2]+"/"+id[2:], "rubbish")
		s.check(s.Branch("wave/1-feature", "More", files{fmt.Sprint("more-", round): ""}), "success")
		holds(t, s.metrics(), fmt.Sprint("wavegate_stores_rebuilt_total ", round))
	}
}
