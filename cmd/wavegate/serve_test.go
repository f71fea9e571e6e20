package main

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wavegate/fixtures"
	"wavegate/fixtures/hub"
	"wavegate/review"
)

func TestFromPushToPullRequest(t *testing.T) {
	s := newSite(t, nil)
	s.hub.Edit(1, featureIssue+"  - probe: `sh run-tests.sh feature`\n")
	broken := s.Branch("wave/1-feature", "Add", feature("lib.sh", breakage()["lib.sh"]))
	check := s.check(broken, "failure", "Changes requested", "| 1 | The feature is there | ✅ met |")
	equal(t, "the annotation", fmt.Sprint(check.Name, " ", check.Annotations[0].Path, ":", check.Annotations[0].Line), "wavegate tests/double.sh:2")
	equal(t, "pull requests", len(s.pulls()), 0)

	s.Git("branch", "--force", "wave/1-feature", "main")
	head := s.Branch("wave/1-feature", "Add", feature())
	s.check(head, "success", "Approved: 1 of 1 criteria met", "1 resolved")
	state := s.settled()
	pull := state.Pulls()[0]
	equal(t, "the pull request", fmt.Sprint(pull.Title, *pull.Pull), fmt.Sprint("A feature", hub.Pull{Branch: "wave/1-feature", Base: "main", Head: head}))
	holds(t, pull.Body, "\nCloses #1\n", "Verdict: `approve`")
	var routes []string
	for _, e := range state.Exchanges {
		routes = append(routes, strings.Replace(e.Route, repoRoute, " ", 1))
	}
	holds(t, strings.Join(routes, ", "), "PATCH /check-runs/{id}, POST /pulls") // the verdict comes first

	// Every event once more, with its own GUID and then with a new one, changes nothing on GitHub.
	for _, delivery := range slices.Backward(state.Deliveries) {
		s.hub.Deliver(delivery)
		delivery.GUID += "-again"
		s.hub.Deliver(delivery)
	}
	for _, e := range s.settled().Exchanges[len(state.Exchanges):] {
		equal(t, "a request to "+e.Target, e.Method, http.MethodGet)
	}
	equal(t, "reviews, pull requests, comments", fmt.Sprint(s.reviews(), len(s.pulls()), len(s.rowComments())), "2 1 1")
	holds(t, s.rowComments()[0].Body, "Pull request: #2", "Approved")
}

func TestAnOrdinaryReviewCostsTwelveCallsAtMost(t *testing.T) {
	s := newSite(t, nil)
	s.hub.Edit(1, featureIssue+"  - probe: `sh run-tests.sh feature`\n")
	s.hub.Say(1, "reader", "Thanks!")
	s.check(s.Branch("wave/1-feature", "Add", feature()), "success")
	// A loaded machine can make any review slow enough to show its progress.
	calls := slices.DeleteFunc(s.calls(), func(e hub.Exchange) bool { return strings.Contains(string(e.Request), "The review is running") })
	for i, call := range calls {
		if len(calls) > 12 {
			t.Errorf("call %d: %s", i+1, call.Route)
		}
	}
}

func TestATokenIsNarrowAndAppearsNowhere(t *testing.T) {
	s := newHub(t, files{review.PolicyPath: "setup: [env; git config --list]\nverify: [env; git config --list]"})
	seen := s.file("argv", "")
	s.env["PATH"] = filepath.Dir(s.file("git", "#!/bin/sh\necho \"$@\" 2>/dev/null >>"+seen+"\nexec "+must(exec.LookPath("git"))+" \"$@\"\n")) + ":" + os.Getenv("PATH")
	s.start()
	s.fail(&hub.Fault{Route: "git", Times: 2, Status: 500})
	s.check(s.Branch("wave/1-feature", "Add", untestedFeature()), "failure")

	state := s.settled()
	everything := string(must(os.ReadFile(seen))) + string(must(os.ReadFile(s.log)))
	holds(t, everything, "fetch", "job failed")
	_ = filepath.WalkDir(s.home, func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		everything += string(content)
		return nil
	})
	holds(t, everything, "WAVEGATE_ROOT=") // what the commands printed
	for _, e := range state.Exchanges {
		everything += e.Target + string(e.Request)
	}
	fetchers := 0
	for value, token := range state.Tokens {
		if token.User == "" && token.UsedForGit {
			fetchers++
			equal(t, "a fetch token", fmt.Sprint(token.Repos, token.Permissions), fmt.Sprintf("[%d] map[contents:read]", hub.RepoID))
		}
		equal(t, "a token leaked", strings.Contains(everything, value), false)
	}
	equal(t, "fetched with a token", fetchers > 0, true)
	equal(t, "the secret leaked", strings.Contains(everything, s.hub.Secret), false)
}

func TestTheWebhookTakesOnlyWhatIsSigned(t *testing.T) {
	s := newSite(t, nil)
	push := fmt.Sprintf(`{"ref": "refs/heads/none", "deleted": true, "installation": {"id": 9}, "repository": {"id": %d, "name": "shop", "owner": {"login": "acme"}}}`, hub.RepoID)
	form, huge := "payload="+url.QueryEscape(push), strings.Repeat(" ", 25<<20+1)
	sign := func(body string) string { return hub.Sign(s.hub.Secret, []byte(body)) }
	for i, c := range []struct {
		event, body, signature string
		want                   int
	}{
		{"push", push, "", 401}, {"push", push, hub.Sign("other", []byte(push)), 401}, {"push", push + " ", sign(push), 401}, {"push", push, "sha1=00", 401},
		{"push", "{", sign("{"), 400}, {"push", huge, sign(huge), 413}, {"sub_issues", "{}", sign("{}"), 200}, {"push", push, sign(push), 202}, {"push", form, sign(form), 202},
	} {
		status, _ := s.request(http.MethodPost, s.address+"/webhook", c.body, "X-GitHub-Event", c.event, "X-GitHub-Delivery", fmt.Sprint(i), "X-Hub-Signature-256", c.signature)
		equal(t, fmt.Sprint("case ", i), status, c.want)
	}
	equal(t, "GitHub's own test vector", hub.Sign("It's a Secret to Everybody", []byte("Hello, World!")), "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17")
	for _, route := range []string{"/healthz", "/readyz"} {
		status, _ := s.request(http.MethodGet, s.address+route, "")
		equal(t, route, status, 200)
	}
}

func TestEveryExampleDeliveryIsHandledOrIgnored(t *testing.T) {
	skipIfShort(t, manyReviews)
	examples, _ := filepath.Glob("../../../shared/webhooks/*/*.json")
	if len(examples) == 0 {
		t.Skip("the example deliveries of octokit/webhooks aren't beside this checkout")
	}
	s := newSite(t, nil)
	handled := map[string]bool{}
	for _, path := range examples {
		event, body := filepath.Base(filepath.Dir(path)), string(must(os.ReadFile(path)))
		if !strings.Contains(body, `"installation": {`) { // as an App's would have
			body = strings.Replace(body, "{", `{"installation": {"id": 1},`, 1)
		}
		status := s.hub.Deliver(hub.Delivery{GUID: path, Event: event, Body: []byte(body)})
		if action, _, _ := strings.Cut(filepath.Base(path), "."); status == http.StatusAccepted && !strings.HasPrefix(event, "installation") {
			handled[strings.TrimSuffix(event+"."+action, ".with-new-branch")] = true
		} else if status/100 != 2 {
			t.Errorf("%s: %d", path, status)
		}
	}
	for _, kind := range strings.Fields(`check_run.requested_action check_run.rerequested check_suite.rerequested merge_group.checks_requested
		pull_request.closed pull_request.opened pull_request.reopened pull_request.synchronize push issues.milestoned issues.demilestoned
		issues.reopened issues.transferred`) {
		equal(t, kind+" is handled", handled[kind], true)
		delete(handled, kind)
	}
	for kind := range handled {
		equal(t, "handled besides", strings.Split(kind, ".")[0], "push")
	}
	equal(t, "checks for installations that don't exist", len(s.settled().Checks), 0)
}

func TestTheServerRefusesToStartUnready(t *testing.T) {
	s := newHub(t, nil)
	refuses := func(name, value, text string) {
		t.Helper()
		was := s.env[name]
		s.env[name] = value
		equal(t, "it quotes a secret", strings.Contains(s.expect(2, "serve", text).stderr, "planted"), false)
		s.env[name] = was
	}
	refuses("WAVEGATE_ROLE", "boss", "all, receiver or worker")
	refuses("WAVEGATE_DATABASE_URL", "mysql://me:planted@db", "is no PostgreSQL address")
	refuses("WAVEGATE_SETUP_HOSTS", "default https://example.com/", "is no host, address or range")
	refuses("WAVEGATE_GRANTS_FILE", s.file("grants.yml", "acme/shop:\n  envs: {TOKEN: planted}\n"), "grants.yml:2: this is no list of grants")
	refuses("WAVEGATE_GRANTS_FILE", s.file("grants.yml", "acme/shop: {env: {A B: planted}}\n"), `"A B" can't be a variable`)
	refuses("WAVEGATE_WEBHOOK_SECRET", "", "WAVEGATE_WEBHOOK_SECRET is not set")
	refuses("WAVEGATE_PRIVATE_KEY_FILE", s.file("key", "no key"), "not an RSA private key")
	s.start()
	s.expect(2, "serve", "another wavegate serves from")

	s.env["PATH"] = filepath.Dir(s.file("bwrap", "#!/bin/sh\nexit 1\n")) + ":" + os.Getenv("PATH")
	refuses("WAVEGATE_SANDBOX", "", "WAVEGATE_SANDBOX=none")
	refuses("WAVEGATE_SANDBOX", "auto", "WAVEGATE_SANDBOX=none")
}

func TestTheServerKeepsItsKeyFromBranches(t *testing.T) {
	fixtures.NeedSandbox(t)
	s := newHub(t, nil)
	// The key lies in a folder that the sandbox shows.
	key := filepath.Join(s.shared, "app.pem")
	if err := os.WriteFile(key, s.hub.Key, 0o644); err != nil {
		t.Fatal(err)
	}
	s.env["WAVEGATE_PRIVATE_KEY_FILE"], s.env["WAVEGATE_SANDBOX"] = key, ""
	s.start()
	snoop := fmt.Sprintf("[ -e %s ]\n! grep -rqs -e PRIVATE -e SQLite %[1]s %s\n", key, s.home)
	s.check(s.Branch("wave/1-feature", featureProof, feature("tests/snoop.sh", snoop)), "success", "3 passed")
}

func TestANewerPushCancelsTheOlderReview(t *testing.T) {
	s := newSite(t, nil)
	old := s.Branch("wave/1-feature", featureProof, feature("slow", ""))
	s.awaitSlowTests()
	head := s.Branch("wave/1-feature", "Hurry", files{"slow": fixtures.Deleted})
	s.check(old, "cancelled", "Superseded")
	s.check(head, "success")

	gone := s.Branch("wave/1-feature", "Dawdle", files{"slow": ""})
	s.awaitSlowTests()
	s.Git("push", "--quiet", "origin", ":wave/1-feature")
	s.check(gone, "cancelled")
}

func TestABurstIsReviewedOnceAtItsPresentTip(t *testing.T) {
	s := newHub(t, nil)
	down := httptest.NewServer(http.NotFoundHandler())
	defer down.Close()
	s.hub.With(func(state *hub.State) { state.WebhookURL = down.URL })
	var head string
	for i := range 5 {
		head = s.Branch("wave/1-feature", featureProof, feature("n", fmt.Sprint(i)))
	}
	s.start()
	for _, delivery := range slices.Backward(s.settled().Deliveries) {
		s.hub.Deliver(delivery)
	}
	s.check(head, "success")
	equal(t, "reviews and checks", fmt.Sprint(s.reviews(), len(s.settled().Checks)), "1 1")
}

func TestAnOutdatedVerdictIsNotPublished(t *testing.T) {
	s := newSite(t, nil)
	old := s.Branch("wave/1-feature", featureProof, feature("slow", ""))
	s.awaitSlowTests()
	s.hub.With(func(state *hub.State) { state.Muted = true })
	head := s.Branch("wave/1-feature", "Break", breakage())
	s.releaseSlowTests()
	s.check(old, "cancelled")
	s.check(head, "failure")
	equal(t, "pull requests", len(s.pulls()), 0)
}

func TestABranchThatMovesAsItsPullRequestOpensIsReviewedAgain(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	var moved string
	ready := make(chan struct{})
	s.fail(&hub.Fault{Route: "POST" + repoRoute + "/pulls", Times: 1, Before: func() {
		<-ready
		s.hub.With(func(state *hub.State) { state.Muted = true })
		s.Git("--git-dir", s.Origin, "update-ref", "refs/heads/wave/1-feature", moved)
	}})
	s.Git("branch", "scratch", s.Branch("wave/1-feature", featureProof, feature()))
	moved = s.forkCommit(breakage())
	close(ready)
	s.settled()
	s.check(moved, "failure")
	holds(t, s.pulls()[0].Body, "Verdict: `changes-requested`")
}
