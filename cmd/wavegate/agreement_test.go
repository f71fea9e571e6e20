package main

import (
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"wavegate/app"
	"wavegate/fixtures"
	"wavegate/review"
)

// These tests hold the command line, the pages and the check run to one truth about a row.

const breakingReport = `{"deviations": [{"class": "breaking", "path": "feature.sh", "why": "the old name is gone"}]}`

// clonePages are the local pages of a user's clone.
type clonePages struct {
	guest
	home, repo, secret string
}

func (u *user) clonePages() clonePages {
	p := clonePages{guest: newGuest(u.t)}
	p.home, p.secret = u.uiWithSecret()
	p.repo = p.home + regexp.MustCompile(`repos/clone-\w+`).FindString(p.ask(p.home, nil))
	return p
}

// row returns the page of row 1.
func (p clonePages) row() string { return html.UnescapeString(p.ask(p.repo+"/rows/1", nil)) }

// rerun presses the first row's button, and waits until its page has the text.
func (p clonePages) rerun(text string) string {
	p.t.Helper()
	holds(p.t, p.ask(p.repo+"/rows/1/rerun", csrfOf(p.row())), "<200>")
	eventually(p.t, "the page says "+text, func() bool { return strings.Contains(p.row(), text) })
	return p.row()
}

func stateOn(page string) string {
	return regexp.MustCompile(`data-state="([\w-]+)"`).FindStringSubmatch(page)[1]
}

func (u *user) changePolicy(comment string) {
	u.Branch("main", "Change the policy", files{review.PolicyPath: u.Git("show", "main:"+review.PolicyPath) + "\n# " + comment + "\n"})
}

func TestAReportHoldsUntilTheDiffChanges(t *testing.T) {
	skipIfShort(t, manyReviews)
	u := newUser(t, nil)
	u.Branch("wave/1-feature", featureProof, feature())
	u.expect(3, "review wave/1-feature --hint Look --risk public-API-change --report "+u.file("report.json", breakingReport))
	holds(t, u.clonePages().rerun("review 2,"), "the old name is gone", "Look", "public-API-change", `data-state="waiting"`)
	u.Branch("wave/1-feature", "Nothing", nil)
	u.expect(3, "review wave/1-feature", "the old name is gone", "keeps from an earlier one: the report, the hints, the risk class")
	u.Branch("wave/1-feature", "Keep the old name", files{"feature.sh": "feature=on\nold=on\n"})
	lacks(t, u.expect(0, "review wave/1-feature").stdout, "Look", "earlier one")
}

func TestAReportOutlivesAReviewThatStoppedEarly(t *testing.T) {
	u := newUser(t, nil)
	u.Branch("wave/1-feature", featureProof, feature())
	stale := u.file("report.json", fmt.Sprintf(`{"commitShas": [%q], "filesChanged": {"new": ["other"]}, %s`, u.Git("rev-parse", "main"), breakingReport[1:]))
	u.expect(3, "review wave/1-feature --report "+stale, "sha-mismatch")
	u.Branch("wave/1-feature", "Nothing", nil)
	for range 2 {
		lacks(t, u.expect(3, "review wave/1-feature", "the old name is gone").stdout, "report-drift")
	}
}

func TestARowThatMovedIsNotValidatedWhileItsRemoteIsAway(t *testing.T) {
	u := newUser(t, files{review.PolicyPath: shopPolicy + "confirm: always\n"})
	u.Branch("wave/1-feature", featureProof, feature())
	u.expect(0, "review wave/1-feature")
	address := u.Git("remote", "get-url", "origin")
	stateOffline := func() app.Shown {
		u.Git("remote", "set-url", "origin", address+"-away")
		defer u.Git("remote", "set-url", "origin", address)
		return decoded[app.Shown](u, 0, "show 1")
	}
	u.expect(0, "accept 1 Fine", "validated")
	unmoved := stateOffline()
	equal(t, "unmoved", unmoved.State, app.Validated)
	equal(t, "it says what it goes by", strings.Contains(unmoved.Detail, "this goes by the last fetch"), true)
	lacks(t, u.expect(0, "show 1").stdout, "last fetch")
	u.changePolicy("stricter")
	u.expect(0, "show 1", "The policy has changed")
	equal(t, "the policy has changed", stateOffline().PolicyChanged, true)
	u.expect(0, "review wave/1-feature")
	u.Branch("wave/1-feature", "Break", breakage())
	equal(t, "moved", stateOffline().State, app.InProgress)
}

func TestAReportHoldsOnGitHubUntilTheDiffChanges(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	head := s.Branch("topic", featureProof, feature())
	s.settled()
	s.say(1, "writer", fmt.Sprintf("/wavegate review topic\n```json\n{\"commitShas\": [%q], %s\n```", head, breakingReport[1:]))
	s.check(head, "action_required", "the old name is gone")
	s.say(1, "writer", "/wavegate rerun")
	s.check(head, "action_required", "the old name is gone")
	s.check(s.Branch("topic", "Nothing", nil), "action_required", "the old name is gone")
	equal(t, "reviews and pull requests", fmt.Sprint(s.reviews(), len(s.pulls())), "3 0")
	s.check(s.Branch("topic", "Keep the old name", files{"feature.sh": "feature=on\nold=on\n"}), "success")
}

func TestARerunTakesTheBranchWhereItWasReviewedAndSaysWhatElseChanged(t *testing.T) {
	skipIfShort(t, manyReviews)
	u := newUser(t, nil)
	u.Branch("wave/1-feature", featureProof, feature())
	u.expect(0, "review wave/1-feature --config "+u.file("policy.yml", shopPolicy+"# mine\n"))
	p := u.clonePages()
	holds(t, p.row(), "Re-run uses the default branch's policy", `data-state="validated"`)
	holds(t, p.rerun("review 2,"), `class="caution">The default branch's policy is used now`)

	u.Git("switch", "--quiet", "wave/1-feature")
	u.Commit("Break", breakage())
	u.expect(1, "review wave/1-feature --local")
	fixed := u.Commit("Mend", files{"lib.sh": "double() { echo $(($1 + $1)); }\n"})
	holds(t, p.row(), "The branch has moved to "+fixed[:10])
	equal(t, "its state", decoded[app.Shown](u, 0, "show 1").State, app.InProgress)
	holds(t, p.rerun("review 4,"), "<h1>Approved", "at <code>"+fixed[:10])

	u.Git("switch", "--quiet", "--create", "stack", "main")
	u.expect(0, "review wave/1-feature --local --base stack")
	u.Git("switch", "--quiet", "main")
	u.Git("branch", "--quiet", "-D", "stack")
	holds(t, p.rerun("The re-run didn't start"), `no branch "stack"`)
}

func TestAChangeOfPolicyIsShownAndStartsNothing(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	head := s.Branch("wave/1-feature", featureProof, feature())
	s.check(head, "success")
	s.expect(0, "review wave/1-feature")
	p := s.clonePages()
	s.changePolicy("stricter")
	s.check(head, "success", "The policy has changed")
	for _, shown := range []string{
		s.expect(0, "show 1").stdout, s.expect(0, "show 1 --github acme/shop").stdout, s.say(1, "reader", "/wavegate status"),
		p.row(), p.ask(p.home+"repos/77/rows/1", nil), p.ask(p.home, nil),
	} {
		holds(t, shown, "The policy has changed")
		lacks(t, shown, "validated")
	}
	equal(t, "reviews and checks", fmt.Sprint(s.reviews(), len(s.settled().Checks)), "1 1")
	s.say(1, "writer", "/wavegate rerun")
	lacks(t, s.check(head, "success").Summary, "policy has changed")
	holds(t, s.expect(0, "show 1 --github acme/shop").stdout, "validated")
}

func TestNobodyHasAcceptedACriterionThatWasAddedLater(t *testing.T) {
	skipIfShort(t, manyReviews)
	u := newUser(t, files{review.PolicyPath: shopPolicy + "confirm: always\n"})
	u.Branch("wave/1-feature", featureProof, feature())
	stateAfterRelock := func(issue string) app.State {
		u.expect(0, "relock 1 --issue "+u.file("issue.md", issue))
		return decoded[app.Reviewed](u, 0, "review wave/1-feature").Standing.State
	}
	u.expect(0, "review wave/1-feature --issue "+u.file("issue.md", featureIssue))
	u.expect(0, "accept 1 Fine", "validated")
	equal(t, "with other prose", stateAfterRelock("Soon, please.\n\n"+featureIssue), app.Validated)
	equal(t, "with another criterion", stateAfterRelock(featureIssue+"- [ ] It mails (prod-gated)\n"), app.Waiting)
	u.expect(0, "accept 1 Fine too", "validated")
}

func TestAWaveHasOneLandingOrder(t *testing.T) {
	skipIfShort(t, manyReviews)
	u := newUser(t, nil)
	u.rows(10, map[int]files{1: breakage(), 2: renames(), 10: callsOldName()})
	for n := 3; n < 9; n++ {
		u.Git("push", "--quiet", "origin", fmt.Sprintf(":wave/%d-row", n))
	}
	for _, n := range []int{10, 9, 2, 1} {
		u.run("review", fmt.Sprintf("wave/%d-row", n), "--wave", "one")
	}
	const order = "[wave/2-row wave/9-row wave/10-row wave/1-row]"
	for _, args := range []string{"matrix --build", "matrix", "matrix --wave one", "matrix wave/10-row wave/9-row wave/2-row wave/1-row"} {
		m := decoded[review.Matrix](u, 0, args)
		equal(t, args, fmt.Sprint(m.Order, m.Blocked), order+" [wave/1-row]")
		holds(t, strings.Replace(breaksOf(m), "[wave/2-row wave/10-row]", "[wave/10-row wave/2-row]", 1), "[wave/10-row wave/2-row]")
	}
	u.expect(0, "matrix --build --most-runs 1")
	u.expect(0, "matrix --build --config "+u.file("lenient.yml", "verify: [{name: t, run: \"true\"}]\n"))
	u.expect(0, "matrix", "from an earlier build", "(blocked)")
	p := u.clonePages()
	page := p.ask(p.repo+"/waves/one", nil)
	_, landings, _ := strings.Cut(page, "Landing order")
	equal(t, "on the page", fmt.Sprint(regexp.MustCompile(`wave/\d+-row`).FindAllString(landings, 4)), order)
	holds(t, page, "merge, and then fail", "quadruple fails", `<span class="pill bad" data-state="in-progress">blocked`)
	lacks(t, strings.Split(p.ask(p.repo+"/waves/one?state=blocked", nil), "</table>")[0], "wave/2-row")

	u.Branch("wave/10-row", "Use the new name", files{"tests/quadruple.sh": fixtures.Deleted, "own": ""})
	lacks(t, breaksOf(decoded[review.Matrix](u, 0, "matrix")), "wave/10-row")
}

func TestAWavesPageAndItsMatrixAgreeOnTheBaseAndTheBranches(t *testing.T) {
	skipIfShort(t, manyReviews)
	u := newUser(t, nil)
	u.rows(2, nil)
	u.Branch("release", "Start a release", nil)
	u.run("review", "wave/1-row", "--wave", "one", "--base", "release", "--local")
	u.Git("branch", "--quiet", "-D", "wave/2-row")
	for _, base := range []string{"release", "main"} {
		u.run("review", "wave/2-row", "--wave", "one", "--base", base)
		m, p := decoded[review.Matrix](u, 0, "matrix --wave one"), u.clonePages()
		equal(t, "the matrix", fmt.Sprint(m.Base, m.Order), base+"[wave/1-row wave/2-row]")
		page := p.ask(p.repo+"/waves/one", nil)
		holds(t, page, "Onto <code>"+base)
		lacks(t, page, "not pushed")
	}
}

func TestARowWhoseBranchIsGoneLeavesTheOpenRows(t *testing.T) {
	u := newUser(t, nil)
	u.Branch("wave/1-feature", featureProof, feature())
	u.expect(3, "review wave/1-feature --report "+u.file("report.json", breakingReport))
	p := u.clonePages()
	holds(t, p.ask(p.home, nil), "wave/1-feature", "A person must settle")
	u.Git("push", "--quiet", "origin", ":wave/1-feature")
	lacks(t, p.ask(p.home, nil), "wave/1-feature", "1 waiting")
	holds(t, p.row(), "<h1>Ended")
	equal(t, "show says that it ended", decoded[app.Shown](u, 0, "show 1").Ended, true)
}

// tick returns a page's form with the choices ticked whose labels start with the texts.
func tick(page string, labels ...string) url.Values {
	form := csrfOf(page)
	form.Set("words", "I looked")
	for _, label := range labels {
		for _, m := range regexp.MustCompile(`name="pick" value="([^"]+)"> <span>`+label).FindAllStringSubmatch(page, -1) {
			form.Add("pick", html.UnescapeString(m[1]))
		}
	}
	return form
}

func TestEveryFrontEndAgreesAfterAnySequenceOfEvents(t *testing.T) {
	skipIfShort(t, manyReviews)
	t.Parallel()
	for seed := range uint64(fixtures.Rounds(1, 4)) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			s := newHub(t, files{review.PolicyPath: shopPolicy + "confirm: always\nfix_rounds: 2\n"})
			public := s.openPages("")
			s.start()
			random, issue, step := rand.New(rand.NewPCG(seed, 18)), s.file("issue.md", featureIssue), 0
			var head string
			reviewHere := func() { s.run("review", "wave/1-feature", "--issue", issue) }
			push := func(value string) {
				head = s.Branch("wave/1-feature", featureProof, feature("feature.sh", fmt.Sprintf("feature=%s # %d\n", value, step)))
				if step == 0 || random.IntN(3) > 0 {
					reviewHere()
				}
			}
			decide := func(verb string) {
				s.say(1, "maintainer", "/wavegate "+verb+" words")
				s.run(verb, "1", "words")
			}
			events := []func(){
				func() { push("on") }, func() { push("on") }, func() { push("off") }, func() { decide("accept") }, func() { decide("accept") },
				func() { decide("decline") }, func() { decide("relock") }, func() { s.changePolicy(fmt.Sprint(step)) },
				func() { s.say(1, "writer", "/wavegate rerun"); reviewHere() },
				func() {
					text := fmt.Sprintf("%s- [ ] It mails %d (prod-gated)\n", featureIssue, step)
					s.hub.Edit(1, text)
					overwrite(issue, text)
					decide("relock")
					reviewHere()
				},
			}
			push("on")
			local, maintainer := s.clonePages(), newGuest(t)
			maintainer.ask(public+"/sign-in", nil)
			for step = 1; step <= 12; step++ {
				event := random.IntN(len(events))
				events[event]()
				state := s.settled()
				checks := state.ChecksAt(head)
				check, what := checks[len(checks)-1], fmt.Sprintf("after event %d at step %d, ", event, step)
				served, own := decoded[app.Shown](s.user, 0, "show 1 --github acme/shop"), decoded[app.Shown](s.user, 0, "show 1")
				for _, page := range []string{maintainer.ask(public+"/repos/77/rows/1", nil), maintainer.ask(public+"/repos/77/waves/-", nil), local.ask(local.home+"repos/77/rows/1", nil)} {
					equal(t, what+"a page of the server's row", stateOn(page), string(served.State))
				}
				for _, page := range []string{local.row(), local.ask(local.repo+"/waves/-", nil)} {
					equal(t, what+"a page of the clone's row", stateOn(page), string(own.State))
				}
				isStale := strings.Contains(check.Summary, "The policy has changed")
				equal(t, what+"the check says that the policy has changed", isStale, served.PolicyChanged)
				equal(t, what+"the check passes", check.Conclusion == "success" && !isStale, served.State == app.Validated)
				equal(t, what+"the check says that it was handed back", strings.HasPrefix(check.Title, "Handed back"), served.State == app.Unachievable)
			}
		})
	}
}
