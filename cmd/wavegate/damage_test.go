package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"wavegate/fixtures"
	"wavegate/fixtures/hub"
)

func (s *site) store() string { return fmt.Sprintf("%s/stores/%d.git/", s.home, hub.RepoID) }

func overwrite(path, content string) {
	_ = os.Remove(path)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		panic(err)
	}
}

func TestADamagedStoreIsRepairedAndApprovesNothingWrongly(t *testing.T) {
	skipIfShort(t, manyReviews)
	t.Parallel()
	object := func(s *site, name string) string {
		id := s.Git("rev-parse", name)
		return s.store() + "objects/" + id[:2] + "/" + id[2:]
	}
	for name, damage := range map[string]func(*site){
		"a corrupt file":           func(s *site) { overwrite(object(s, "main:run-tests.sh"), "rubbish") },
		"the policy's folder lost": func(s *site) { _ = os.Remove(object(s, "main:.github")) },
		"no repository":            func(s *site) { overwrite(s.store()+"HEAD", ""); overwrite(s.store()+"config", "[[[") },
		"stale locks":              func(s *site) { overwrite(s.store()+"refs/review/1.lock", ""); overwrite(s.store()+"config.lock", "") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, nil)
			s.check(s.Branch("wave/1-feature", featureProof, feature()), "success")
			damage(s)
			s.check(s.Branch("wave/1-feature", "Break", breakage()), "failure", "verify-failed")
			holds(t, s.metrics(), fmt.Sprint("wavegate_stores_rebuilt_total ", map[bool]int{false: 1}[name == "stale locks"]))
		})
	}
}

func TestAnOutageOfGitHubIsWaitedOut(t *testing.T) {
	skipIfShort(t, longWaits)
	onBoth(t, nil, func(_ *testing.T, s *site) {
		s.start()
		head := s.Branch("wave/1-feature", featureProof, feature("slow", ""))
		s.awaitSlowTests()
		s.fail(&hub.Fault{Times: 1e6, Status: http.StatusServiceUnavailable})
		s.releaseSlowTests()
		s.awaitLog(s.node, "attempt=4")
		equal(s.t, "readiness", s.ready(), "200 ok")
		s.hub.With(func(state *hub.State) { state.Faults = nil })
		s.check(head, "success")
		equal(s.t, "pull requests and comments", fmt.Sprint(len(s.pulls()), len(s.rowComments())), "1 1")
	})
}

func TestAFullDiskApprovesNothingAndIsRecoveredFrom(t *testing.T) {
	skipIfShort(t, longWaits)
	s := newHub(t, nil)
	fixtures.Need(t, "unshare", "--map-root-user", "--mount", "mount", "-t", "tmpfs", "none", s.shared)
	small := s.command("serve")
	small.Path, small.Args = must(exec.LookPath("unshare")), []string{
		"unshare", "--map-root-user", "--mount", "sh", "-c", `mkdir -p "$WAVEGATE_HOME" && mount -t tmpfs -o size=64m none "$WAVEGATE_HOME" && exec "$0" serve`, binary,
	}
	s.node = s.launch(small, "WAVEGATE_SANDBOX=none", "WAVEGATE_DISK_RESERVE=16MiB", "WAVEGATE_LEASE=4s")
	s.connect()
	disk := fmt.Sprintf("/proc/%d/root%s/", s.server.Process.Pid, s.home)
	fill := func(name string, size int) { _ = os.WriteFile(disk+name, make([]byte, size), 0o600) }

	head := s.Branch("wave/1-feature", featureProof, feature("slow", ""))
	eventually(t, "the slow tests start", func() bool { return len(must(filepath.Glob(disk+"worktrees/*/*/waiting"))) > 0 })
	fill("nearly", 48<<20)
	s.check(head, "action_required", "Inconclusive", "the disk is nearly full")
	holds(t, s.ready(), "503 the disk is nearly full")

	// Now not even a delivery can be stored, once the ledger's own spare pages are used up.
	s.releaseSlowTests()
	eventually(t, "the ledger is full", func() bool {
		fill("wholly", 20<<20)
		return strings.Contains(s.ready(), "takes no write")
	})
	s.hub.Say(1, "writer", "/wavegate rerun")
	s.awaitLog(s.node, "stopped all jobs")
	_, _ = os.Remove(disk+"nearly"), os.Remove(disk+"wholly")
	eventually(t, "it is ready", func() bool { return s.ready() == "200 ok" })
	s.check(head, "success")
}

func TestStoresCachesAndWorktreesAreBounded(t *testing.T) {
	skipIfShort(t, manyReviews)
	fixtures.NeedSandbox(t)
	s := newSite(t, files{"go.mod": "module shop\n"})
	head := s.Branch("wave/1-feature", featureProof, feature("tests/dirty.sh", "echo >>lib.sh\n"))
	s.check(head, "success", "a probe worktree is left")
	s.Git("push", "--quiet", "origin", ":wave/1-feature")
	s.settled()
	s.end(syscall.SIGTERM)
	kept := func() string {
		count := func(pattern string) bool { return len(must(filepath.Glob(s.home+pattern))) > 0 }
		return fmt.Sprint(count("/stores/*"), count("/caches/*/*"), count("/worktrees/*"))
	}
	equal(t, "stores, caches, worktrees", kept(), "true true true")
	_ = filepath.WalkDir(s.home+"/worktrees", func(path string, _ fs.DirEntry, _ error) error {
		return os.Chtimes(path, time.Time{}, time.Now().Add(-7*time.Hour))
	})
	s.start("WAVEGATE_LIMIT_STORAGE=1")
	eventually(t, "they are cleared out", func() bool { return kept() == "false false false" })
	s.check(s.Branch("wave/1-feature", "Again", files{"more": ""}), "success")
}

func TestAFloodIsRefusedAndAskedForAgain(t *testing.T) {
	skipIfShort(t, longWaits)
	s := newHub(t, nil)
	s.start("WAVEGATE_LIMIT_RATE=1")
	s.check(s.Branch("wave/1-feature", featureProof, feature()), "success")
	push := s.settled().Deliveries[0]
	eventually(t, "a delivery is refused", func() bool {
		push.GUID += "x"
		return s.hub.Deliver(push) == http.StatusTooManyRequests
	})
	holds(t, s.logged(), "acme/shop sends more than 1 deliveries a second")
	s.end(syscall.SIGTERM)
	s.start()
	equal(t, "reviews", s.reviews(), 0)
	holds(t, s.logged(), `msg="delivery queued" delivery=`+push.GUID+" ")
}

func TestLogsAndMetricsFollowAReview(t *testing.T) {
	s := newHub(t, nil)
	s.start("WAVEGATE_LOG_FORMAT=json")
	s.check(s.Branch("wave/1-feature", featureProof, feature()), "success")
	var shown struct{ Record struct{ ID string } }
	_ = json.Unmarshal([]byte(s.expect(0, "show 1 --github acme/shop --format json").stdout), &shown)
	type entry struct{ Msg, Repo, Delivery, Row, Review string }
	logged := map[string]entry{}
	for line := range strings.Lines(s.logged()) {
		var e entry
		equal(t, "reading "+line, json.Unmarshal([]byte(line), &e), nil)
		logged[e.Msg] = e
	}
	for _, message := range []string{"reviewed", "concluded", "opened a pull request"} {
		equal(t, "the entry", logged[message], entry{message, "acme/shop", s.settled().Deliveries[0].GUID, "1", shown.Record.ID})
	}
	holds(t, s.metrics(), "\nwavegate_queue_age_seconds 0", `wavegate_reviews_total{outcome="approve"} 1`, "wavegate_review_duration_seconds_count 1",
		`wavegate_github_budget_remaining{installation="9"} 49`, `wavegate_github_requests_total{status="201"}`, "\nwavegate_workers 1")
}

func TestTroubleLetsNothingPastWhatHeldItBack(t *testing.T) {
	skipIfShort(t, longWaits)
	s := newSite(t, nil)
	s.Git("push", "--quiet", "origin", "main:refs/heads/release")
	s.Commit("Add a workflow", files{".github/workflows/ci.yml": "a\n"})
	s.Push("main")
	head := s.Branch("wave/1-feature", featureProof, feature())
	s.hub.Retarget(s.pulls()[0].Number, "release") // from there, it changes a protected path
	s.settled()
	second := s.openPull("wave/1-feature", "Mine")
	s.check(head, "action_required", "A person must decide")

	before := len(s.settled().Checks)
	s.fail(&hub.Fault{Route: "git", Times: 1e6, Status: http.StatusInternalServerError})
	s.hub.Retarget(second, "main")
	s.awaitLog(s.node, "attempt=4")
	s.hub.With(func(state *hub.State) { state.Faults = nil })
	s.check(head, "action_required", "A person must decide")
	for _, check := range s.settled().Checks[before:] {
		equal(t, "a check passed", check.Conclusion == "success", false)
	}
}
