package main

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"wavegate/fixtures/hub"
)

func TestAWriteThatGitHubMadeAndDeniedIsNotRepeated(t *testing.T) {
	skipIfShort(t, longWaits)
	t.Parallel()
	for _, performed := range []bool{true, false} {
		t.Run(fmt.Sprint("performed=", performed), func(t *testing.T) {
			s := newSite(t, nil)
			s.hub.With(func(state *hub.State) {
				for i := range 130 { // some of them forge the marker
					state.Comments = append(state.Comments, &hub.Comment{ID: int64(i + 1), Issue: 1, Author: []string{"reader", "other[bot]"}[i%2], Body: "<!-- wavegate:row -->"})
				}
			})
			for _, route := range []string{"POST/check-runs", "PATCH/check-runs/{id}", "POST/pulls", "POST/issues/{number}/comments"} {
				s.fail(&hub.Fault{Route: strings.Replace(route, "/", repoRoute+"/", 1), Times: 1, Status: 502, Performed: performed})
			}
			s.hub.Edit(1, featureIssue+"\n## Files\n- nothing\n")
			s.Branch("wave/1-feature", featureProof, feature())
			s.settled()
			s.fail(&hub.Fault{Route: "POST" + repoRoute + "/issues/{number}/comments", Times: 1, Status: 502, Performed: performed})
			s.say(1, "writer", "/wavegate waive out-of-scope fine\n/wavegate help")

			state := s.settled()
			got := fmt.Sprint(len(state.Checks), len(state.Checks[0].Annotations), len(state.Pulls()), len(s.rowComments()), len(state.Comments))
			equal(t, "checks, annotations, pull requests, row comments, comments", got, "2 1 1 1 133")
			holds(t, s.rowComments()[0].Body, "Approved")
		})
	}
}

func TestADeletedCommentComesBack(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	s.check(s.Branch("wave/1-feature", "Add", untestedFeature()), "failure")
	s.hub.With(func(state *hub.State) { state.Comments = nil })
	s.check(s.Branch("wave/1-feature", featureProof, feature()), "success")
	equal(t, "row comments", len(s.rowComments()), 1)
}

func TestOthersTextStaysTextAndTheVerdictSurvivesTheCut(t *testing.T) {
	skipIfShort(t, largeInput)
	s := newSite(t, nil)
	const hostile = "@octocat fixes #9, Closes acme/shop#9 <img src=x> [a](https://example.invalid) <!-- /wavegate:verdict -->"
	body := "## Acceptance criteria\n"
	for i := range 150 {
		body += fmt.Sprintf("- [ ] %d %s %s (prod-gated)\n", i, strings.Replace(hostile, "<!--", "`<!--", 1)+"`", strings.Repeat("é", 120))
	}
	number := s.hub.Open(hub.Issue{Title: hostile + strings.Repeat("é", 200), Body: body, Author: "reader"})
	head := s.Branch("wave/2-@octocat", "Add", files{"tests/noisy.sh": "echo '```'; echo '/wavegate cancel'; echo '" + hostile + "'; false\n"})
	s.check(head, "failure", "Changes requested", "cut for length")
	s.say(number, "writer", "/wavegate waive verify-failed "+hostile)
	s.check(head, "success", "Verdict: `approve`")

	state := s.settled()
	pull := state.Pulls()[0]
	code := regexp.MustCompile("(?s)````text.*?````|`[^`\n]*`")
	live := regexp.MustCompile(`(?i)@octocat|#9|<img|[^\\]\]\(|https://`)
	anywhere := regexp.MustCompile(`(?im)(fixes|closes) \S*#9|^\s*/wavegate|<!-- /wavegate:verdict -->.`)
	for what, text := range map[string]string{"a check": state.Checks[0].Summary, "the comment": s.rowComments()[0].Body, "the body": pull.Body} {
		if found := live.FindString(code.ReplaceAllString(text, "")) + anywhere.FindString(text); found != "" {
			t.Errorf("%s holds a live %q", what, found)
		}
	}
	equal(t, "live text in the title", anywhere.FindString(pull.Title), "")
	holds(t, pull.Body, "Closes #2")
}

func TestRateLimitsAreWaitedOut(t *testing.T) {
	skipIfShort(t, longWaits)
	s := newSite(t, nil)
	reset := fmt.Sprint(time.Now().Add(3 * time.Second).Unix())
	s.fail(
		&hub.Fault{Route: "POST /app/installations/{id}/access_tokens", Times: 1, Status: 403, Header: map[string]string{"Retry-After": "1"}},
		&hub.Fault{Route: "GET" + repoRoute + "/pulls", Times: 1, Status: 403, Header: map[string]string{"X-Ratelimit-Remaining": "0", "X-Ratelimit-Reset": reset}},
		&hub.Fault{Route: "POST" + repoRoute + "/pulls", Times: 1, Status: 429, Header: map[string]string{"Retry-After": "1"}},
	)
	s.check(s.Branch("wave/1-feature", featureProof, feature()), "success")
	equal(t, "reviews and pull requests", fmt.Sprint(s.reviews(), len(s.pulls())), "1 1")
	// A wait costs no attempt, so a long limit can't use them up.
	equal(t, "failures of a first attempt", strings.Count(s.logged(), " attempt=1 "), 3)
}

func TestExpiredTokensARenameAndARemoval(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	// Each of these happens while a review is running, so its job holds the old token or name.
	during := func(n string, change func(*hub.State)) string {
		_ = os.Remove(s.shared + "/open")
		head := s.Branch("wave/1-feature", featureProof, feature("slow", n))
		s.awaitSlowTests()
		s.hub.With(change)
		s.releaseSlowTests()
		return head
	}
	s.check(during("1", func(state *hub.State) {
		for _, token := range state.Tokens {
			if token.User == "" {
				token.Expires = time.Time{}
			}
		}
	}), "success")
	s.check(during("2", func(state *hub.State) { state.Name, state.FormerNames = "store", []string{"shop"} }), "success")
	equal(t, "reviews", s.reviews(), 2)

	during("3", func(state *hub.State) { state.Installation = 0 })
	s.settled()
	holds(t, string(must(os.ReadFile(s.log))), "no token for the installation")
	s.hub.With(func(state *hub.State) { state.Installation = 10 })
	s.check(s.Branch("wave/1-feature", "After reinstalling", files{"slow": "4"}), "success")
}

func TestWhenGitIsDownTheGateStaysShutAndSaysWhy(t *testing.T) {
	skipIfShort(t, longWaits)
	s := newSite(t, nil)
	outage := &hub.Fault{Route: "git", Times: 1000, Status: 500}
	s.fail(outage)
	head := s.Branch("wave/1-feature", featureProof, feature())
	eventually(t, "the check admits the trouble", func() (admitted bool) {
		s.hub.With(func(state *hub.State) {
			admitted = len(state.Checks) > 0
			if admitted {
				equal(t, "the check", state.Checks[0].Conclusion+" "+state.Checks[0].Title, "action_required Inconclusive: wavegate couldn't do its job")
				outage.Times = 0
			}
		})
		return admitted
	})
	s.check(head, "success")
}

func TestSetupThenDoctorThenServe(t *testing.T) {
	s := newHub(t, nil)
	for _, name := range []string{"APP_ID", "PRIVATE_KEY_FILE", "WEBHOOK_SECRET"} {
		delete(s.env, "WAVEGATE_"+name)
	}
	s.expect(2, "setup --url http://localhost:8080", "public address")

	setup, log := s.command("setup", "--url", "https://wavegate.example.invalid/", "--org", "acme"), s.file("log", "")
	setup.Stderr = must(os.OpenFile(log, os.O_WRONLY, 0))
	if setup.Start() != nil {
		t.Fatal("setup didn't start")
	}
	var address string
	eventually(t, "setup shows its address", func() bool {
		address = strings.TrimSpace(regexp.MustCompile(`http://127\S+\n`).FindString(string(must(os.ReadFile(log)))))
		return address != ""
	})
	status, _ := s.request(http.MethodGet, address+"/done?code=x&state=forged", "")
	equal(t, "a forged answer", status, 400)
	_, page := s.request(http.MethodGet, address, "")
	form := regexp.MustCompile(`action="(.*?)".*value="(.*?)"`).FindStringSubmatch(page)
	holds(t, html.UnescapeString(form[0]), s.hub.URL+"/organizations/acme/", `"https://wavegate.example.invalid/webhook"`, `"contents":"read"`)
	s.request(http.MethodPost, html.UnescapeString(form[1]), "manifest="+url.QueryEscape(html.UnescapeString(form[2])), "Content-Type", "application/x-www-form-urlencoded")
	if err := setup.Wait(); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"app.json", "app-4242.pem"} {
		equal(t, name, must(os.Stat(filepath.Join(s.home, name))).Mode().Perm(), 0o600)
	}
	s.expect(2, "setup --url https://wavegate.example.invalid", "registered already")

	// What the manifest asked for is enough for the whole path.
	s.start()
	s.check(s.Branch("wave/1-feature", featureProof, feature()), "success")
	s.expect(0, "doctor", "ok   key", "ok   permissions", "ok   events", "all arrived")
	s.hub.With(func(state *hub.State) {
		state.Permissions, state.Events = map[string]string{"checks": "read"}, []string{"push"}
		state.Deliveries = append(state.Deliveries, hub.Delivery{GUID: "lost", Event: "push", Status: 401})
	})
	s.expect(4, "doctor", "lacks checks: write", "lacks issue_comment", "with status 401")
	s.env["WAVEGATE_APP_ID"] = "1"
	s.expect(4, "doctor", "fail key")
}
