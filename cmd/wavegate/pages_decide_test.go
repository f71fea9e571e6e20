package main

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"wavegate/app"
	"wavegate/fixtures/hub"
	"wavegate/review"
)

// tick clicks the checkboxes whose labels start with the texts.
func (b *browser) tick(labels ...string) {
	for _, label := range labels {
		b.eval(fmt.Sprintf(`[...document.querySelectorAll(".choice")].find(e => e.innerText.trim().startsWith(%q)).click()`, label))
	}
}

func (b *browser) fill(name, text string) {
	b.eval(fmt.Sprintf(`document.getElementsByName(%q)[0].focus()`, name))
	b.do(chromedp.KeyEvent(text))
}

func TestAMaintainerDecidesSeveralRowsFromOneList(t *testing.T) {
	skipIfShort(t, "it starts a browser")
	s := newHub(t, files{review.PolicyPath: shopPolicy + "confirm: always\nmaintainers: [maintainer]\n"})
	b, public := newBrowser(t), s.openPages("")
	s.start()
	var heads []string
	for n := 1; n <= 4; n++ {
		s.hub.Open(hub.Issue{Number: n, Title: fmt.Sprint("Feature ", n), Body: featureIssue + "- [ ] It mails (prod-gated)\n", Author: "maintainer"})
	}
	for n := 1; n <= 4; n++ {
		content := feature("n", fmt.Sprint(n))
		if n == 4 {
			content["notes.txt"] = "<<<<<<< a\n=======\n>>>>>>> b\n"
		}
		heads = append(heads, s.Branch(fmt.Sprintf("wave/%d-feature", n), featureProof, content))
	}
	s.settled()

	b.do(chromedp.Navigate(public + "/sign-in"))
	holds(t, b.text("#stuck"), "Feature 1", "Is this what you asked for?", "issue #3")
	lacks(t, b.text("#stuck"), "Feature 4")
	b.tick("Accept row 1", "Accept row 2", "Decline row 3", "Resolve criterion-deferred")
	b.fill("words", "As <b>agreed</b>")
	b.inspect("deciding")
	b.press("Record")
	s.check(heads[0], "success", "Resolved by maintainer")
	s.check(heads[1], "success")
	s.check(heads[2], "action_required", "Declined by maintainer")

	b.do(chromedp.EmulateViewport(360, 800), chromedp.Navigate(public+"/"))
	b.press("blocked")
	holds(t, b.text("#stuck"), "Waive conflict-marker")
	b.press("Feature 4")
	b.eval(`navigator.clipboard.writeText = async (text) => { window.copied = text }, document.querySelector("[data-copy]").click()`)
	b.await("[data-copy]", "Copied")
	equal(t, "the brief", b.eval("window.copied"), s.expect(0, "show 4 --github acme/shop --format brief").stdout)
	b.tick("Waive conflict-marker", "Attest criterion 2")
	b.fill("words", "An example")
	b.inspect("waiving")
	b.do(chromedp.EmulateViewport(360, 800))
	b.press("Record")
	s.check(heads[3], "action_required", "Waiting for a maintainer to accept")
	b.await("#decisions", "attest")
	holds(t, b.text("#decisions"), "waive conflict-marker-", "by maintainer: An example", " UTC")
	b.do(chromedp.Navigate(public + "/repos/77/rows/1"))
	holds(t, b.text("#decisions"), "As <b>agreed</b>")
	b.inspect("decided")
}

func TestAPageDecidesOnlyForAMaintainerAndForWhatItShowed(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newHub(t, files{review.PolicyPath: shopPolicy + "confirm: always\nmaintainers: [maintainer]\n"})
	public := s.openPages("")
	s.start()
	s.check(s.Branch("wave/1-feature", featureProof, feature()), "action_required")
	signIn := func(login string) (guest, string) {
		s.hub.With(func(state *hub.State) { state.Browsing = login })
		g := newGuest(t)
		return g, g.ask(public+"/sign-in", nil)
	}
	maintainer, shown := signIn("maintainer")
	for login, refusal := range map[string]string{"writer": "needs a maintainer", "reader": "<403>", "stranger": "<404>"} {
		g, page := signIn(login)
		lacks(t, page, "Accept")
		form := tick(shown, "Accept")
		form["csrf"] = csrfOf(page)["csrf"]
		holds(t, g.ask(public+"/decide", form), refusal)
	}
	local, secret := s.uiWithSecret()
	form := tick(shown, "Accept")
	form["csrf"], form["secret"] = csrfOf(maintainer.ask(local, nil))["csrf"], []string{secret}
	holds(t, maintainer.ask(local+"decide", form), "<403>", "decide nothing on a server")
	holds(t, maintainer.ask(public+"/decide", tick(shown, "Accept", "Decline")), "<400>")
	holds(t, maintainer.ask(public+"/decide", tick(shown)), "<400>", "Tick at least one")

	head := s.Branch("wave/1-feature", "More", files{"feature.sh": "feature=on # and more\n"})
	s.settled()
	for _, label := range []string{"Accept", "Decline"} {
		holds(t, maintainer.ask(public+"/decide", tick(shown, label)), "<409>", "no longer the one that was shown")
	}
	s.check(head, "action_required", "Waiting for a maintainer")
	holds(t, maintainer.ask(public+"/decide", tick(maintainer.ask(public+"/", nil), "Accept")), "<200> at "+public+"/ ")
	s.check(head, "success")
}

func TestALocalDecisionNeedsTheSecretAndAMaintainer(t *testing.T) {
	skipIfShort(t, "it starts a browser")
	u := newUser(t, files{review.PolicyPath: shopPolicy + "confirm: always\nmaintainers: [ada]\n"})
	for n := 1; n <= 2; n++ {
		u.Branch(fmt.Sprintf("wave/%d-feature", n), featureProof, feature())
		u.expect(0, fmt.Sprintf("review wave/%d-feature", n))
	}
	p := u.clonePages()
	page := p.ask(p.home, nil)
	lacks(t, page+p.row(), p.secret)
	form := tick(page, "Accept")
	for secret, refusal := range map[string]string{"": "needs the secret", "guessed": "<403>", p.secret: "maintainers decide"} {
		form.Set("secret", secret)
		holds(t, p.ask(p.home+"decide", form), refusal)
	}

	u.Git("config", "github.user", "ada")
	b := newBrowser(t)
	b.do(chromedp.Navigate(p.home))
	for n := 1; n <= 2; n++ {
		b.tick(fmt.Sprint("Accept row ", n))
		if n == 1 { // the tab remembers it
			b.fill("secret", p.secret)
		}
		b.fill("words", "Tried it")
		b.inspect("local-deciding")
		b.press("Record")
		shown := decoded[app.Shown](u, 0, fmt.Sprint("show ", n))
		last := shown.Receipts[len(shown.Receipts)-1]
		equal(t, "the row and its receipt", fmt.Sprint(shown.State, " ", last.Verb, " ", last.By, " ", last.Words), "validated accept ada Tried it")
	}
	holds(t, b.text("#stuck"), "No row needs a person")
}

func TestAPageSaysWhyTheServerCouldntReview(t *testing.T) {
	skipIfShort(t, longWaits)
	s := newSite(t, nil)
	s.check(s.Branch("wave/1-feature", featureProof, feature()), "success")
	g, page := newGuest(t), s.ui()+"repos/77/rows/1"
	s.fail(&hub.Fault{Route: "GET" + repoRoute + "/pulls", Times: 1000, Status: http.StatusBadGateway})
	g.ask(page+"/rerun", csrfOf(g.ask(page, nil)))
	eventually(t, "the page has the cause", func() bool { return strings.Contains(g.ask(page, nil), "GitHub answered 502") })
	s.end(syscall.SIGTERM)
	holds(t, g.ask(page+"/rerun", csrfOf(g.ask(page, nil))), "No worker is alive")
}

func TestTheDemoShowsThePages(t *testing.T) {
	skipIfShort(t, toolchains)
	u := newUser(t, nil)
	u.useWarmGo()
	demo, printed := u.command("demo", "--serve", "--wait"), u.file("out", "")
	demo.Stdout = must(os.OpenFile(printed, os.O_WRONLY, 0))
	must(0, demo.Start())
	var address []string
	eventually(t, "the tour ends", func() bool {
		address = regexp.MustCompile(`Open (http\S+)`).FindStringSubmatch(string(must(os.ReadFile(printed))))
		return address != nil
	})
	holds(t, newGuest(t).ask(address[1]+"sign-in?next=/repos/77/waves/milestone-1", nil), "<200>", "Discount codes", "Decline row 2")
	must(0, demo.Process.Signal(syscall.SIGINT))
	equal(t, "its end", demo.Wait(), nil)
}
