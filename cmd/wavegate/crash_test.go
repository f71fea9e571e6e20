package main

import (
	"fmt"
	"net/http"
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
	skipIfShort(t, longWaits)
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
			s.end(syscall.SIGKILL)
			if write == inReview {
				s.releaseSlowTests()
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
		s.releaseSlowTests()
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
	skipIfShort(t, longWaits)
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
	skipIfShort(t, longWaits)
	onBoth(t, nil, func(t *testing.T, s *site) {
		s.start()
		head := s.Branch("wave/1-feature", featureProof, feature("slow", ""))
		s.awaitSlowTests()
		backup := filepath.Join(t.TempDir(), "ledger.db")
		s.expect(0, "ledger backup "+backup, "Saved")
		s.releaseSlowTests()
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

func TestACheckThatWasRunningEndsAfterARestore(t *testing.T) {
	skipIfShort(t, longWaits)
	s := newSite(t, nil)
	first := s.Branch("wave/1-feature", featureProof, feature())
	s.check(first, "success")
	backup := filepath.Join(t.TempDir(), "ledger.db")
	s.expect(0, "ledger backup "+backup)
	lost := s.Branch("wave/1-feature", "Dawdle", files{"slow": ""})
	s.awaitSlowTests()
	s.end(syscall.SIGTERM)
	head := s.Branch("wave/1-feature", "Hurry", files{"slow": fixtures.Deleted})
	// A re-run from the pages has no delivery that could be asked for again.
	s.hub.With(func(state *hub.State) {
		state.Checks = append(state.Checks, &hub.Check{ID: 9000, Name: "wavegate", Head: first, ExternalID: "0123456789" + state.Checks[0].ExternalID[10:]})
	})

	s.start("WAVEGATE_HOME=" + filepath.Dir(backup))
	s.check(lost, "cancelled", "restored from a backup")
	s.check(head, "success")
}

func TestAServerMovesToPostgres(t *testing.T) {
	skipIfShort(t, longWaits)
	s := newSite(t, nil)
	s.expect(2, "ledger move", "WAVEGATE_DATABASE_URL is not set")
	head := s.Branch("wave/1-feature", featureProof, feature("slow", ""))
	s.awaitSlowTests()
	s.env["WAVEGATE_DATABASE_URL"] = fixtures.NewPostgres(t)
	s.expect(2, "ledger move", "a server is working from")
	s.expect(2, "ledger move none.db", "there is no ledger at none.db")
	s.end(syscall.SIGTERM)
	s.expect(0, "ledger move", "2 receipts")
	s.releaseSlowTests()
	s.start()
	s.publishedOnce(head)
	s.expect(0, "show 1 --github acme/shop", "validated")
}

func TestACheckEndsThoughItsRowLandsMeanwhile(t *testing.T) {
	skipIfShort(t, manyReviews)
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
	skipIfShort(t, longWaits)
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
