package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"wavegate/fixtures/hub"
	"wavegate/review"
)

// These tests are of what GitHub does in its less usual cases.

func TestAClosedIssueGetsNoPullRequestUntilItIsReopened(t *testing.T) {
	s := newSite(t, nil)
	s.hub.SetIssueState(1, "closed")
	head := s.Branch("wave/1-feature", featureProof, feature())
	s.check(head, "action_required", "issue 1 is closed")
	equal(t, "pull requests", len(s.pulls()), 0)
	s.expect(0, "show 1 --github acme/shop", "waiting", "issue 1 is closed")
	s.hub.SetIssueState(1, "reopened")
	s.check(head, "success")
	s.hub.SetIssueState(1, "closed") // as its merge does
	s.check(head, "success")
}

func TestATransferredIssueAsksForAPerson(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	row, other := s.Branch("wave/1-feature", featureProof, feature()), s.Branch("topic", featureProof, feature("other", ""))
	s.settled()
	s.openPull("topic", "Fixes #1")
	s.check(other, "success")
	s.hub.SetIssueState(1, "transferred")
	s.Branch("main", "Move on", files{"more": ""})
	for _, head := range []string{row, other} {
		s.check(head, "action_required", "issue 1 was transferred")
	}
	lacks(t, s.logged(), "job failed")
	for _, e := range s.settled().Exchanges {
		lacks(t, e.Target, "elsewhere")
	}
	s.env["GH_TOKEN"] = s.hub.TokenFor("reader")
	s.expect(2, "review topic --issue 1", "was transferred")
}

func TestAnIssueThatIsLinkedInAnyWayHoldsItsPullRequest(t *testing.T) {
	s := newSite(t, nil)
	for i, pull := range []hub.Issue{{Linked: []int{1}, Pull: &hub.Pull{}}, {Body: "Fixes GH-1", Pull: &hub.Pull{}}, {Pull: &hub.Pull{}}} {
		pull.Author, pull.Pull.Branch, pull.Pull.Base = "writer", fmt.Sprint("topic-", i), "main"
		head := s.Branch(pull.Pull.Branch, featureProof, feature("n", fmt.Sprint(i)))
		s.hub.Open(pull)
		equal(t, fmt.Sprint("case ", i, " has the criterion"), strings.Contains(s.check(head, "success").Summary, "The feature is there"), i < 2)
	}
}

func TestAPublicRepositoryAMentionAndARefusedAnnotation(t *testing.T) {
	s := newSite(t, nil)
	s.hub.With(func(state *hub.State) { state.Public = true }) // the stand-in complains of an anonymous fetch
	s.Git("config", "http.extraHeader", "Authorization: "+basicAuth("writer", s.hub.TokenFor("writer")))
	s.fail(&hub.Fault{Route: "PATCH" + repoRoute + "/check-runs/{id}", Times: 1, Status: http.StatusUnprocessableEntity})
	head := s.Branch("wave/1-feature", featureProof, feature("tests/loud.sh", "echo 'ask @claude or (@ada)'\nfalse\n"))
	check := s.check(head, "failure", "claude or")
	equal(t, "annotations", len(check.Annotations), 0)
	lacks(t, check.Summary+s.rowComments()[0].Body, "@claude", "@ada")
	lacks(t, s.logged(), "job failed")
}

func basicAuth(name, password string) string {
	request := http.Request{Header: http.Header{}}
	request.SetBasicAuth(name, password)
	return request.Header.Get("Authorization")
}

func TestACommitStatusIsAwaitedOnlyUnderItsOwnKey(t *testing.T) {
	skipIfShort(t, longWaits)
	s := newSite(t, files{review.PolicyPath: "verify: [{status: ci/build, timeout: 3m}, {name: run, check: ci/build, timeout: 1s, paths: [checked]}]"})
	for i, c := range []struct{ file, theirs, ours, text string }{
		{"a", "success", "action_required", "statuses=read"},
		{"a", "success", "success", "ci/build: success (an existing commit status, not re-run)"},
		{"a", "failure", "failure", `The commit status "ci/build" concluded failure`},
		{"a", "error", "action_required", "neither a pass nor a failure"},
		{"checked", "success", "action_required", "didn't conclude within 1s"},
	} {
		branch := fmt.Sprint("topic-", i)
		head := s.Branch(branch, "Add", files{c.file: branch})
		s.hub.With(func(state *hub.State) {
			state.Statuses = append(state.Statuses, hub.Status{Head: head, Context: "CI/build", State: "pending"}, hub.Status{Head: head, Context: "CI/build", State: c.theirs})
		})
		s.openPull(branch, "")
		s.check(head, c.ours, c.text)
		s.hub.With(func(state *hub.State) {
			state.Permissions["statuses"] = "read"
			for _, token := range state.Tokens {
				if token.Permissions["checks"] != "" {
					token.Permissions["statuses"] = "read"
				}
			}
		})
	}
}

func TestAMergeGroupGetsTheGrantsOnlyIfNoForkCanBeInIt(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newHub(t, files{review.PolicyPath: "setup: ['[ -z \"$TOKEN\" ] || touch granted']\nverify: ['[ -e granted ]']\n"})
	s.start("WAVEGATE_GRANTS_FILE=" + s.file("grants.yml", "acme/shop: {env: {TOKEN: planted-token}}\n"))
	own, second, forked := s.Branch("own", "Add", files{"own": ""}), s.Branch("second", "Add", files{"second": ""}), s.forkCommit(files{"fork": ""})
	s.hub.With(func(state *hub.State) { state.Muted = true })
	pulls := map[string]int{
		own: s.openPull("own", ""), second: s.openPull("second", ""),
		forked: s.hub.Open(hub.Issue{Author: "stranger", Pull: &hub.Pull{Branch: "theirs", Base: "main", Head: forked, Fork: true}}),
	}
	s.hub.With(func(state *hub.State) { state.Muted = false })
	// enqueue squashes the heads onto a parent, in the name of the first one's pull request.
	enqueue := func(isGranted bool, parent string, heads ...string) string {
		t.Helper()
		branch := fmt.Sprintf("gh-readonly-queue/main/pr-%d-%s", pulls[heads[0]], parent)
		s.Git("switch", "--quiet", "--force-create", branch, parent)
		s.Git(append([]string{"merge", "--quiet", "--squash"}, heads...)...)
		entry := s.Commit("Queue", nil)
		s.Git("push", "--quiet", "--force", "origin", branch)
		s.hub.Queue(branch, "checks_requested")
		state := s.settled()
		equal(t, "granted", state.ChecksAt(entry)[0].Conclusion == "success", isGranted)
		return entry
	}
	main := s.Git("rev-parse", "main")
	enqueue(true, enqueue(true, main, own), second)
	enqueue(false, enqueue(false, main, forked), own)
	enqueue(false, main, second, forked)
}
