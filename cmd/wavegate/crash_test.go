package main

import (
	"database/sql"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"wavegate/fixtures"
	"wavegate/fixtures/hub"
)

// publishedOnce sees that the commit has passed, with one check, one pull request and one comment.
func (s *site) publishedOnce(head string) {
	s.t.Helper()
	s.check(head, "success")
	state := s.settled()
	equal(s.t, "checks, pull requests, comments", fmt.Sprint(len(state.ChecksAt(head)), len(s.pulls()), len(s.rowComments())), "1 1 1")
}

func TestAKillAtEachStepRepeatsNothing(t *testing.T) {
	onBoth(t, nil, func(_ *testing.T, s *site) {
		const inReview = "no route"
		// Each write is made, and its answer never read.
		killed, writes := make(chan struct{}, 9), []string{"POST /check-runs", inReview, "PATCH /check-runs/{id}", "POST /pulls", "POST /issues/{number}/comments"}
		for _, write := range writes {
			s.fail(&hub.Fault{Route: strings.Replace(write, " ", repoRoute, 1), Times: 1, Before: func() {
				_ = s.receiver.Load().server.Process.Kill()
				killed <- struct{}{}
			}})
		}
		s.start()
		head := s.Branch("wave/1-feature", featureProof, feature("slow", ""))
		for _, write := range writes {
			if write == inReview {
				s.awaitSlowTests()
			} else {
				eventually(s.t, "it is killed at "+write, func() bool { return len(killed) > 0 })
				<-killed
			}
			if s.end(syscall.SIGKILL); write == inReview {
				s.openGate()
			}
			s.start()
		}
		s.publishedOnce(head)
		holds(s.t, s.logged(), "rescued the jobs")
	})
}

func TestASignalDrains(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, s *site) {
		s.start()
		head := s.Branch("wave/1-feature", featureProof, feature("slow", ""))
		s.awaitSlowTests()
		// A review that outlasts the drain resumes at the next start, with no wait for a lease.
		s.end(syscall.SIGTERM)
		equal(t, "the exit code", s.server.ProcessState.ExitCode(), 0)
		for _, path := range must(filepath.Glob(s.home + "/worktrees/*/*/waiting")) {
			_ = os.Remove(path)
		}
		s.start("WAVEGATE_DRAIN=1h", "WAVEGATE_LEASE=1h")
		s.awaitSlowTests()

		_ = s.server.Process.Signal(syscall.SIGTERM)
		s.awaitLog(s.node, "draining")
		equal(t, "readiness", s.ready(), "503 it is draining")
		asked := s.hub.Say(1, "reader", "/wavegate status")
		s.openGate()
		equal(t, "the exit", s.server.Wait(), nil)
		holds(t, s.logged(), "opened a pull request")
		s.start()
		s.publishedOnce(head)
		equal(t, "replies to what came during the drain", s.replies(asked), 1)
		equal(t, "it had to be asked for", strings.Contains(s.logged(), "lost delivery"), false)
	})
}

func (s *site) replies(comment int64) (count int) {
	for _, reply := range s.settled().Comments {
		if strings.HasPrefix(reply.Body, fmt.Sprintf("<!-- wavegate:reply %d -->", comment)) {
			count++
		}
	}
	return count
}

func TestWhatHappenedDuringDowntimeIsCaughtUp(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, s *site) {
		s.start()
		s.settled()
		s.end(syscall.SIGTERM)
		head := s.Branch("wave/1-feature", featureProof, feature())
		asked := s.hub.Say(1, "reader", "/wavegate help")
		s.hub.With(func(state *hub.State) { // they are on a later page
			for i := range 120 {
				state.Deliveries = append(state.Deliveries, hub.Delivery{GUID: fmt.Sprint(i), Event: "star", Status: http.StatusOK, At: state.Deliveries[0].At})
			}
		})
		s.start()
		s.publishedOnce(head)
		equal(t, "replies", s.replies(asked), 1)

		// This push has no delivery to ask for.
		s.end(syscall.SIGTERM)
		s.hub.With(func(state *hub.State) { state.Muted = true })
		head = s.Branch("wave/1-feature", "Break", breakage())
		s.start()
		s.check(head, "failure")
	})
}

func TestABackupIsRestoredAndCatchesUp(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, s *site) {
		s.start()
		head := s.Branch("wave/1-feature", featureProof, feature("slow", ""))
		s.awaitSlowTests()
		backup := filepath.Join(t.TempDir(), "ledger.db")
		s.expect(0, "ledger backup "+backup, "Saved")
		s.openGate()
		s.publishedOnce(head)
		s.say(1, "maintainer", "/wavegate decline Not this way")
		s.end(syscall.SIGTERM)

		s.env["WAVEGATE_HOME"] = filepath.Dir(backup)
		if s.isShared() {
			s.env["WAVEGATE_DATABASE_URL"] = fixtures.NewPostgres(t)
			s.expect(0, "ledger move "+backup, "ok", "github:77")
		}
		s.start()
		s.check(head, "action_required", "declined")
		equal(t, "pull requests and comments", fmt.Sprint(len(s.pulls()), len(s.rowComments())), "1 1")
		s.expect(0, "ledger verify")
	})
}

func TestAServerMovesToPostgres(t *testing.T) {
	s := newSite(t, nil)
	s.expect(2, "ledger move", "WAVEGATE_DATABASE_URL is not set")
	head := s.Branch("wave/1-feature", featureProof, feature("slow", ""))
	s.awaitSlowTests()
	s.env["WAVEGATE_DATABASE_URL"] = fixtures.NewPostgres(t)
	s.expect(2, "ledger move", "a server is working from")
	s.expect(2, "ledger move none.db", "there is no ledger at none.db")
	s.end(syscall.SIGTERM)
	s.expect(0, "ledger move", "2 receipts")
	s.openGate()
	s.start()
	s.publishedOnce(head)
	s.expect(0, "show 1 --github acme/shop", "validated")
}

func newCluster(t *testing.T, more files) *site {
	s := newHub(t, more)
	s.env["WAVEGATE_DATABASE_URL"], s.env["WAVEGATE_WORKERS"] = fixtures.NewPostgres(t), "1"
	s.start("WAVEGATE_ROLE=receiver")
	return s
}

func TestAWorkerPresumedDeadPublishesNothingLate(t *testing.T) {
	s := newCluster(t, nil)
	s.env["WAVEGATE_LEASE"] = "4s"
	frozen, stopped := s.startWorker("frozen"), make(chan struct{})
	// Its next writes would be the pull request and the comment.
	s.fail(&hub.Fault{Route: "PATCH" + repoRoute + "/check-runs/{id}", Times: 1, Before: func() {
		_ = frozen.server.Process.Signal(syscall.SIGSTOP)
		close(stopped)
	}})
	head := s.Branch("wave/1-feature", featureProof, feature())
	<-stopped
	s.startWorker("other")
	s.publishedOnce(head)

	before := len(s.calls())
	_ = frozen.server.Process.Signal(syscall.SIGCONT)
	eventually(t, "it has joined anew", func() bool { return strings.Count(frozen.logged(), "msg=working") > 1 })
	for _, call := range s.calls()[before:] {
		equal(t, "a late request to "+call.Target, call.Method == http.MethodGet || strings.HasSuffix(call.Route, "access_tokens"), true)
	}
	s.publishedOnce(head)
}

func TestWorkersShareTheRowsAndStopEachOther(t *testing.T) {
	s := newCluster(t, nil)
	first := s.startWorker("first")
	s.hub.Open(hub.Issue{Title: "Another", Body: featureIssue, Author: "maintainer"})
	old := s.Branch("wave/1-feature", featureProof, feature("slow", ""))
	s.awaitSlowTests()
	other := s.Branch("wave/2-feature", featureProof, feature("slow", "", "feature.sh", "feature=on # too\n"))
	eventually(t, "the second row waits", func() bool {
		_, text := s.request(http.MethodGet, first.address+"/metrics", "")
		return strings.Contains(text, "wavegate_reviews_waiting 1\n")
	})
	s.startWorker("second")
	eventually(t, "the second worker has it", func() bool { return len(must(filepath.Glob(s.home+"-second/worktrees/*/*/waiting"))) > 0 })

	head := s.Branch("wave/1-feature", "Hurry", files{"slow": fixtures.Deleted})
	s.awaitLog(first, "opened a pull request") // the other's slot is taken
	s.openGate()
	s.check(old, "cancelled")
	s.check(other, "success", "conflict with wave/1-feature")

	// A machine that has never seen a row renews its advice.
	first.end(syscall.SIGTERM)
	s.Git("push", "--quiet", "origin", ":wave/2-feature")
	equal(t, "the advice is stale", strings.Contains(s.check(head, "success").Summary, "will conflict"), false)
	status, _ := s.request(http.MethodPost, s.startWorker("third").address+"/webhook", "")
	equal(t, "a delivery to a worker", status, http.StatusServiceUnavailable)
}

func TestTheDatabaseGoesAwayAndComesBack(t *testing.T) {
	s := newHub(t, nil)
	address := fixtures.NewPostgres(t)
	s.start("WAVEGATE_DATABASE_URL="+address, "WAVEGATE_LEASE=4s")
	admin, name := must(sql.Open("pgx", os.Getenv("TEST_POSTGRES"))), must(url.Parse(address)).Path[1:]
	defer admin.Close()
	head := s.Branch("wave/1-feature", featureProof, feature("slow", ""))
	s.awaitSlowTests()
	must(admin.ExecContext(t.Context(), "ALTER DATABASE "+name+" ALLOW_CONNECTIONS false"))
	must(admin.ExecContext(t.Context(), "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1", name))
	s.awaitLog(s.node, "stopped all jobs")
	equal(t, "readiness", s.ready(), "503 the ledger takes no write")
	asked := s.hub.Say(1, "reader", "/wavegate help")
	s.openGate()
	must(admin.ExecContext(t.Context(), "ALTER DATABASE "+name+" ALLOW_CONNECTIONS true"))
	eventually(t, "it is ready", func() bool { return s.ready() == "200 ok" })
	s.publishedOnce(head)
	equal(t, "replies", s.replies(asked), 1)
}

func TestAWorkerWithAFullDiskLeavesReviewsToABusyOne(t *testing.T) {
	s := newCluster(t, nil)
	s.startWorker("busy")
	s.hub.Open(hub.Issue{Title: "Another", Body: featureIssue, Author: "maintainer"})
	s.Branch("wave/1-feature", featureProof, feature("slow", ""))
	s.awaitSlowTests()
	s.env["WAVEGATE_DISK_RESERVE"] = "1EiB"
	full := s.startWorker("full")
	var heads []string
	for i := range 4 {
		heads = append(heads, s.Branch("wave/2-feature", featureProof, feature("push", fmt.Sprint(i))))
		eventually(t, "its check is shown", func() (shown bool) {
			s.hub.With(func(state *hub.State) { shown = len(state.ChecksAt(heads[i])) > 0 })
			return shown
		})
	}
	s.openGate()
	s.check(heads[3], "success")
	equal(t, "it reviewed", strings.Contains(full.logged(), "msg=reviewed"), false)
}

func TestACheckEndsThoughItsRowLandsMeanwhile(t *testing.T) {
	s := newSite(t, nil)
	s.check(s.Branch("wave/1-feature", featureProof, feature()), "success")
	pull := s.pulls()[0].Number
	head := s.Branch("wave/1-feature", "Dawdle", files{"slow": ""})
	s.awaitSlowTests()
	s.hub.SetState(pull, "merged")
	eventually(t, "it has landed", func() bool { return strings.Contains(s.run("show", "1", "--github", "acme/shop").stdout, "Landed") })
	s.end(syscall.SIGTERM)
	s.start()
	s.check(head, "cancelled")
}

func TestCommandsThatAreOvertakenAreRefused(t *testing.T) {
	s := newSite(t, nil)
	head := s.Branch("wave/1-feature", featureProof, feature())
	s.settled()
	s.hub.With(func(state *hub.State) { state.WebhookURL = strings.TrimSuffix(s.front, "webhook") })
	decline := s.hub.Say(1, "maintainer", "/wavegate decline Not so")
	s.connect()
	s.say(1, "maintainer", "/wavegate relock")
	s.end(syscall.SIGTERM)
	s.start()
	s.check(head, "success")
	equal(t, "refusals", s.replies(decline), 1)
}
