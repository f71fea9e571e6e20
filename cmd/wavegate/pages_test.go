package main

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"wavegate/fixtures"
	"wavegate/fixtures/hub"
)

// openPages gives the server an address at which people can sign in, and returns that.
func (s *site) openPages(base string) string {
	public := strings.TrimSuffix(s.front, "/webhook") + base
	s.env["WAVEGATE_PUBLIC_URL"], s.env["WAVEGATE_CLIENT_ID"], s.env["WAVEGATE_CLIENT_SECRET"] = public, hub.ClientID, s.hub.ClientSecret
	s.hub.With(func(state *hub.State) { state.Callback, state.Browsing = public+"/signed-in", "maintainer" })
	return public
}

// ui starts the local pages, and returns their address.
func (u *user) ui() string {
	address, _ := u.uiWithSecret()
	return address
}

func (u *user) uiWithSecret() (address, secret string) {
	cmd, printed := u.command("ui", "--listen", "127.0.0.1:0"), u.file("out", "")
	cmd.Stdout, cmd.Cancel = must(os.OpenFile(printed, os.O_WRONLY, 0)), func() error { return cmd.Process.Signal(syscall.SIGINT) }
	equal(u.t, "starting it", cmd.Start(), nil)
	u.t.Cleanup(func() {
		_ = cmd.Wait()
		equal(u.t, "its exit code", cmd.ProcessState.ExitCode(), 0)
	})
	eventually(u.t, "it shows its address", func() bool {
		found := regexp.MustCompile(`(?s)(http://\S+/).*secret: (\w+)\n`).FindStringSubmatch(string(must(os.ReadFile(printed))))
		if found != nil {
			address, secret = found[1], found[2]
		}
		return found != nil
	})
	return address, secret
}

func TestThePagesOfTheSampleWave(t *testing.T) {
	skipIfShort(t, "it starts a browser")
	t.Parallel()
	b, wave := newBrowser(t), fixtures.NewWave(t.TempDir())
	s := hubFor(userOf(t, wave.Repo))
	s.useWarmGo()
	s.openPages("")
	s.start()
	s.hub.With(func(state *hub.State) { clear(state.Issues) })
	wave.Rows[3].Issue += "- [ ] The receipt shows the minimum charge (prod-gated)\n"
	for _, row := range wave.Rows {
		s.hub.Open(hub.Issue{Number: row.Number, Title: row.Title, Body: row.Issue, Author: "maintainer", Milestone: 1})
	}
	wrong := wave.Rows[0]
	wrong.Files = maps.Clone(wrong.Files)
	wrong.Files["cart/total.go"] = strings.Replace(wrong.Files["cart/total.go"], "* 9 / 10", "* 8 / 10", 1)
	failed := s.check(wave.Push(wrong, s.hub.RemoteFor("writer")), "failure")
	var heads []string
	for _, row := range wave.Rows {
		heads = append(heads, wave.Push(row, s.hub.RemoteFor("writer")))
	}
	s.say(2, "maintainer", "/wavegate decline The loop was fine as it was")

	b.do(chromedp.Navigate(s.check(heads[0], "success").DetailsURL))
	b.inspect("sign-in")
	b.press("Sign in with GitHub")
	holds(t, b.text(".verdict"), "Approved: 2 of 2 criteria met", "Next: Pull request #")
	holds(t, b.text("#criterion-1 .witness"), "Witness: Test", "_test.go:")
	holds(t, b.text("#criterion-1 figure:first-child"), "Before", "1 failed", "got 100, want 90")
	holds(t, b.text("#criterion-1 figure:nth-child(2)"), "After", "1 passed")
	equal(t, "side by side", b.eval(`new Set([...document.querySelectorAll("#criterion-1 figure")].map(e => e.offsetTop)).size`), "1")
	holds(t, b.text("#since"), "changes-requested", "partial → met", "resolved")
	holds(t, b.text("#timeline"), "control", "go test -json ./...")
	b.inspect("approved")

	b.do(chromedp.Navigate(failed.DetailsURL))
	holds(t, b.text(".verdict"), "Changes requested", "isn't the review that stands")
	holds(t, b.text(".diff .added.here"), "t.Errorf")
	holds(t, b.text("main h2:first-of-type"), "What blocks")
	holds(t, b.eval(`[...document.links].map(a => a.href)`), s.hub.URL+"/acme/shop/issues/1,", s.hub.URL+"/acme/shop/pull/", "/acme/shop/blob/"+failed.Head+"/cart/", "_test.go#L")
	b.inspect("failed")
	b.press("verify-failed")
	holds(t, b.text(".finding:target"), "verify-failed", "Who can waive it")
	b.inspect("rules")
	b.do(chromedp.Navigate(failed.DetailsURL))

	b.press("Wave 1")
	holds(t, b.text("#rows"), "Discount codes", "validated", "unachievable")
	holds(t, b.text(".matrix .bad title"), "wave/1-discount and wave/4-minimum conflict in cart/total.go")
	holds(t, b.text(".order"), "rebase first")
	holds(t, b.text(".order li:last-child"), "blocked")
	holds(t, b.text("#disclosures"), "The receipt shows")
	b.inspect("wave")
	b.press("Free shipping")
	b.inspect("unproven")

	b.press("wavegate")
	holds(t, b.text("#stuck"), "Tidy the loop", "Handed back")
	b.inspect("overview")
	b.press("Sign out")
	holds(t, b.text("h1"), "Sign in")
}

func TestAPageFollowsItsReviewAndKeepsTextAsText(t *testing.T) {
	skipIfShort(t, "it starts a browser")
	const hostile = "<img src=x onerror=alert(1)><script>alert(2)</script> `<b>code</b>` \u202egnp.exe"
	u := newUser(t, nil)
	b := newBrowser(t)
	b.do(chromedp.Navigate(u.ui()))
	holds(t, b.text("main"), "Nothing has been reviewed yet")
	const branch = `wave/1-<i>"x"</i>`
	u.Branch(branch, featureProof, feature("slow", "", "<u>.sh", "<<<<<<< "+hostile+"\n=======\n>>>>>>> x\n", "tests/say.sh", "echo '"+hostile+"'\n"))
	u.Branch("wave/2-other", featureProof, feature("feature.sh", "feature=on # too\n"))
	issue := u.file("issue.md", featureIssue+"- [ ] It \\<em>says\\</em> "+hostile+" (prod-gated)\n")
	u.expect(0, "review wave/2-other --issue "+issue)
	reviewing := u.command("review", branch, "--issue", issue)
	equal(t, "starting it", reviewing.Start(), nil)

	b.await("#queue", "reviewing")
	b.press(branch)
	holds(t, b.text("#running"), "sh run-tests.sh", "running")
	b.inspect("live")
	u.releaseSlowTests()
	b.await("h1", "Changes requested")
	equal(t, "its end", fmt.Sprint(reviewing.Wait()), "exit status 1")
	b.eval(`document.querySelectorAll("details").forEach(d => d.open = true)`)
	for _, part := range []string{".diff", "#timeline"} {
		holds(t, b.text(part), "<script>alert(2)</script>", "‹U+202E›gnp.exe")
	}
	b.inspect("hostile")
	for range 2 {
		equal(t, "made into markup", b.eval(`document.querySelectorAll("main :is(img, script, b, u, em, i)").length`), "0")
		b.press(map[bool]string{true: "Rows in no wave", false: branch}[b.text(".verdict") != ""])
		if b.text(".verdict") == "" {
			holds(t, b.text(".matrix .bad title"), "conflict in feature.sh")
		}
	}

	b.press("Re-run")
	b.await(".verdict", "review 2")
}

// guest is a browser without scripts.
type guest struct {
	*http.Client
	t testing.TB
}

func newGuest(t testing.TB) guest { return guest{&http.Client{Jar: must(cookiejar.New(nil))}, t} }

// ask returns the status, where it ended up, the headers and the page. With a form it posts.
func (g guest) ask(address string, form url.Values, header ...string) string {
	request := must(http.NewRequestWithContext(g.t.Context(), map[bool]string{true: http.MethodGet, false: http.MethodPost}[form == nil], address, strings.NewReader(form.Encode())))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if len(header) > 0 && header[0] == "Host" {
		request.Host = header[1]
	} else if len(header) > 0 {
		request.Header.Set(header[0], header[1])
	}
	response, err := g.Do(request)
	if err != nil {
		g.t.Fatal(err)
	}
	defer response.Body.Close()
	return fmt.Sprintf("<%d> at %s %v\n%s", response.StatusCode, response.Request.URL, response.Header, must(io.ReadAll(response.Body)))
}

func csrfOf(page string) url.Values {
	return url.Values{"csrf": regexp.MustCompile(`name="csrf" value="(\w+)"`).FindStringSubmatch(page)[1:]}
}

func TestPeopleSeeWhatTheyCanReadAndDoWhatTheyMay(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, s *site) {
		public := s.openPages("/gate")
		s.start()
		page := s.check(s.Branch("wave/1-feature", featureProof, feature()), "success").DetailsURL
		rerun := public + "/repos/77/rows/1/rerun"
		signIn := func(login string) (guest, url.Values) {
			s.hub.With(func(state *hub.State) { state.Browsing = login })
			g := newGuest(t)
			home := g.ask(public+"/sign-in?next=//elsewhere.invalid/", nil)
			holds(t, home, "<200> at "+public+"/ ", login, "default-src 'none'", `href="/gate/assets/style.css"`)
			equal(t, login+" sees it listed", strings.Contains(home, "acme/shop"), login != "stranger")
			return g, csrfOf(home)
		}
		nobody := newGuest(t)
		for _, answer := range []string{nobody.ask(page, nil), nobody.ask(rerun, url.Values{}), nobody.ask(page, nil, "Cookie", "wavegate-session=forged")} {
			equal(t, "signed out, "+answer, strings.HasPrefix(answer, "<401>") && !strings.Contains(answer, "feature"), true)
		}
		holds(t, nobody.ask(public+"/signed-in?code=x&state=", nil), "<403>")
		holds(t, nobody.ask(public+"/assets/style.css", nil), "<200>", "text/css")

		stranger, token := signIn("stranger")
		for _, answer := range []string{stranger.ask(page, nil), stranger.ask(public+"/repos/77/waves/-", nil), stranger.ask(rerun, token), stranger.ask(public+"/repos/78/rows/1", nil)} {
			holds(t, answer, "<404>", "There is no such page")
		}
		reader, token := signIn("reader")
		equal(t, "a reader has a button", strings.Contains(reader.ask(page, nil), "Re-run"), false)
		holds(t, reader.ask(page, nil), "Approved")
		holds(t, reader.ask(public+"/repos/77/rows/1?head="+strings.Repeat("a", 40), nil), "Not reviewed")
		holds(t, reader.ask(rerun, token), "<403>", "takes write access")

		writer, own := signIn("writer")
		for _, answer := range []string{writer.ask(rerun, url.Values{}), writer.ask(rerun, token), writer.ask(rerun, own, "Sec-Fetch-Site", "cross-site")} {
			holds(t, answer, "<403>")
		}
		equal(t, "reviews", s.reviews(), 1)
		holds(t, writer.ask(rerun, own), "<200>")
		equal(t, "reviews", s.reviews(), 2)
		holds(t, s.expect(0, "log --github acme/shop --format json").stdout, `"by": "writer"`)
		s.hub.With(func(state *hub.State) { state.Access["writer"] = "read" })
		holds(t, writer.ask(rerun, own), "<403>", "takes write access")

		copied := writer.Jar.Cookies(must(url.Parse(public)))[0].String()
		holds(t, writer.ask(public+"/sign-out", own), "<401>")
		holds(t, nobody.ask(rerun, own, "Cookie", copied), "<401>")
	})
}

func TestTheLocalPagesKeepToTheLoopback(t *testing.T) {
	s := newSite(t, nil)
	g := newGuest(t)
	holds(t, g.ask(s.address+"/", nil), "<404>", "The pages are off")
	equal(t, "the link", s.check(s.Branch("wave/1-feature", featureProof, feature()), "success").DetailsURL, "")
	for _, address := range []string{"0.0.0.0:0", ":0", "example.invalid:80", "7717"} {
		s.expect(2, "ui --listen "+address, "can't be served at")
	}
	address := s.ui()
	holds(t, g.ask(address, nil, "Host", "rebound.invalid"), "<403>", "only to localhost")
	holds(t, g.ask(address, nil, "Host", "127.0.0.1.rebound.invalid:7717"), "<403>")
	holds(t, g.ask(address, nil, "Host", "localhost:7717"), "<200>", "acme/shop")
	holds(t, g.ask(address+"repos/77/rows/1/rerun", url.Values{}), "<403>")
	holds(t, g.ask(address+"repos/77/rows/1/rerun", csrfOf(g.ask(address+"repos/77/rows/1", nil))), "<200>")
	equal(t, "reviews", s.reviews(), 2)
	s.Git("push", "--quiet", "origin", ":wave/1-feature")
	s.settled()
	holds(t, g.ask(address+"repos/77/rows/1", nil), "Ended. Its last review: Approved")
}

func TestTheLocalPagesSayOnlyWhatStillHolds(t *testing.T) {
	skipIfShort(t, manyReviews)
	token := "ghp_" + strings.Repeat("a1", 18)
	u, g := newUser(t, nil), newGuest(t)
	u.Branch("wave/1-feature", featureProof, feature())
	u.expect(0, "review wave/1-feature --hint look --issue "+u.file("issue.md", featureIssue))
	address := u.ui()
	page := address + regexp.MustCompile(`repos/clone-\w+`).FindString(g.ask(address, nil)) + "/rows/1"
	u.expect(0, "resolve 1 "+regexp.MustCompile(`hint-\w+`).FindString(g.ask(page, nil))+" Looked")
	holds(t, g.ask(page, nil), "<h1>Approved", "has settled it since")
	u.expect(0, "relock 1 --issue "+u.file("issue.md", featureIssue+"- [ ] More\n"))
	holds(t, g.ask(page, nil), "<h1>Due for another review")

	// The remote still has the commit that passed.
	u.Git("switch", "--quiet", "wave/1-feature")
	head := u.Commit("Break", files{"lib.sh": "<<<<<<< a\nTOKEN=" + token + "\n=======\n>>>>>>> b\n"})
	u.expect(1, "review")
	holds(t, g.ask(page+"/rerun", csrfOf(g.ask(page, nil))), "<200>")
	eventually(t, "it is reviewed again", func() bool { return strings.Contains(g.ask(page, nil), "review 3,") })
	holds(t, g.ask(page, nil), "<h1>Changes requested", "at <code>"+head[:10], "TOKEN=[redacted]")

	u.Git("switch", "--quiet", "main")
	u.Write(files{"1.md": featureIssue, "plan.yml": "name: shop\nwaves: [{name: one, rows: [{id: a, issue: 1.md, branch: a}, {id: b, issue: 1.md, branch: b}]}]"})
	u.expect(0, "wave lock plan.yml")
	holds(t, g.ask(address, nil), "shop: one", "2 rows: 2 pending")
	holds(t, g.ask(strings.TrimSuffix(page, "1")+"a", nil), "<200>", "Not reviewed")
	u.Write(files{"plan.yml": "name: shop\nwaves: [{name: one, rows: [{id: a, issue: 1.md, branch: a}]}]"})
	u.expect(0, "wave lock plan.yml")
	holds(t, g.ask(strings.Replace(page, "rows/1", "waves/shop~one", 1), nil), "1 row: 1 pending")
	u.expect(4, "review wave/1-feature --id 5 --config "+u.file("policy", "verify: [no-such-tool]"))
	holds(t, g.ask(address, nil), "Inconclusive", "Re-run")
	holds(t, g.ask(strings.TrimSuffix(page, "1")+"5", nil), "<h1>Inconclusive", "no-such-tool")
}
