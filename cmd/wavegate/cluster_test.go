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

func newCluster(t *testing.T, more files) *site {
	s := newHub(t, more)
	s.env["WAVEGATE_DATABASE_URL"], s.env["WAVEGATE_WORKERS"] = fixtures.NewPostgres(t), "1"
	s.start("WAVEGATE_ROLE=receiver")
	return s
}

func TestAWorkerPresumedDeadPublishesNothingLate(t *testing.T) {
	skipIfShort(t, longWaits)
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
	skipIfShort(t, manyReviews)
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
	s.releaseSlowTests()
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
	skipIfShort(t, longWaits)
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
	s.releaseSlowTests()
	must(admin.ExecContext(t.Context(), "ALTER DATABASE "+name+" ALLOW_CONNECTIONS true"))
	eventually(t, "it is ready", func() bool { return s.ready() == "200 ok" })
	s.publishedOnce(head)
	equal(t, "replies", s.replies(asked), 1)
}

func TestAWorkerWithAFullDiskLeavesReviewsToABusyOne(t *testing.T) {
	skipIfShort(t, manyReviews)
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
	s.releaseSlowTests()
	s.check(heads[3], "success")
	equal(t, "it reviewed", strings.Contains(full.logged(), "msg=reviewed"), false)
}
