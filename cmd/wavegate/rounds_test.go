package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"wavegate/fixtures/hub"
	"wavegate/review"
)

// attempt pushes a change that fails, and is unlike any other.
func (s *site) attempt(n int) string {
	return s.Branch("wave/1-feature", featureProof, feature("feature.sh", fmt.Sprintf("feature=%d\n", n)))
}

func (s *site) rowComment() string { return s.rowComments()[0].Body }

func (s *site) labels(issue int) string { return strings.Join(s.settled().Issues[issue].Labels, " ") }

func TestOnlyAReviewThatWasAskedForSpendsARound(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, files{review.PolicyPath: shopPolicy + "fix_rounds: 2\n"})
	for n := range 4 {
		s.check(s.attempt(n), "failure")
	}
	holds(t, s.rowComment(), "Fix rounds spent: 0 of 2", "Fix brief", "# A feature\n\n"+featureIssue, "## What to add", "sh run-tests.sh feature")
	s.say(1, "writer", "/wavegate review")
	s.Branch("wave/1-feature", "The same diff", nil)
	s.say(1, "writer", "/wavegate review")
	holds(t, s.rowComment(), "Fix rounds spent: 1 of 2")

	head := s.attempt(4)
	s.say(1, "writer", "/wavegate review 0000000")
	s.check(head, "action_required", "sha-mismatch")
	s.say(1, "writer", "/wavegate review")
	s.check(head, "failure", "Handed back: the fix rounds ran out")
	holds(t, s.rowComment(), "It still fails after 2 fix rounds", "criterion-failed-", "/wavegate relock")
	equal(t, "the issue", fmt.Sprint(s.labels(1), " ", s.settled().Issues[1].Closed), "replan false")

	reviews := s.reviews()
	head = s.Branch("wave/1-feature", "Mend", feature())
	s.check(head, "action_required", "Handed back")
	equal(t, "further reviews and pull requests", fmt.Sprint(s.reviews()-reviews, len(s.pulls())), "0 0")
	s.expect(0, "show 1 --github acme/shop", "unachievable", "hand-back")

	s.say(1, "maintainer", "/wavegate relock")
	s.check(head, "success")
	equal(t, "labels", s.labels(1), "")
	holds(t, s.pulls()[0].Body, "-->\nA feature: Add the feature.\n\n2 files changed, +3 −0 lines. Touches: behaviour, tests.\n\nCloses #1\n")
	s.expect(0, "ledger verify", "ok      github:77")
}

func TestAWorkerIsNotifiedOnceForEachChange(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newHub(t, files{review.PolicyPath: shopPolicy + "fix_rounds: 2\nnotify: {dispatch: mend, mention: robot, quiet: 0s}\n"})
	s.hub.With(func(state *hub.State) { state.Permissions["contents"] = "write" })
	s.start()
	notified := func(want string) {
		t.Helper()
		state, mentions := s.settled(), 0
		for _, comment := range state.Comments {
			mentions += strings.Count(comment.Body, "\n@robot Please mend")
		}
		equal(t, "dispatches and mentions", fmt.Sprint(len(state.Dispatches), mentions), want)
	}
	s.Branch("wave/1-feature", "Nothing yet", nil)
	notified("0 0")
	s.fail(&hub.Fault{Route: "POST" + repoRoute + "/dispatches", Times: 2, Status: 502})
	head := s.attempt(0)
	notified("1 1")
	dispatch := s.settled().Dispatches[0]
	holds(t, dispatch.Type+string(must(json.Marshal(dispatch.Payload))), "mend{", head, `"round":1`, `"branch":"wave/1-feature"`, "The feature is there", "What to add")
	s.Branch("wave/1-feature", "The same diff", nil)
	s.say(1, "writer", "/wavegate rerun")
	notified("1 1")

	// The worker asks for a review of its fix, which is the same round as the brief.
	s.hub.With(func(state *hub.State) { state.Muted = true })
	s.attempt(1)
	s.hub.With(func(state *hub.State) { state.Muted = false })
	s.say(1, "writer", "/wavegate review")
	notified("2 2")
	holds(t, s.rowComment(), "Fix rounds spent: 2 of 2")
	s.check(s.attempt(2), "failure", "Handed back")
	notified("2 2")
	equal(t, "labels", s.labels(1), "replan")
}

func TestABranchThatIsStillMovingNotifiesNobody(t *testing.T) {
	s := newSite(t, files{review.PolicyPath: shopPolicy + "notify: {mention: robot, quiet: 1h}\n"})
	s.attempt(0)
	eventually(t, "only the wait for quiet is left", func() (done bool) {
		s.hub.With(func(state *hub.State) { done = len(state.Comments) > 0 })
		return done && strings.Contains(s.metrics(), "\nwavegate_jobs_pending 1\n")
	})
	s.hub.With(func(state *hub.State) {
		equal(t, "comments", len(state.Comments), 1)
		holds(t, state.Comments[0].Body, "Fix rounds spent: 0 of 3")
	})
}

func TestADispatchWaitsForQuietAndSaysWhenItIsRefused(t *testing.T) {
	skipIfShort(t, longWaits)
	s := newSite(t, files{review.PolicyPath: shopPolicy + "notify: {dispatch: mend, quiet: 3s}\n"})
	s.attempt(0)
	holds(t, s.rowComment(), "Fix rounds spent: 0 of 3", "event wasn't sent", "the App needs the permission contents=write")
}

func TestTheAppWaitsForAPlanAndANod(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, files{review.PolicyPath: shopPolicy + "plan: {nod: mechanical}\nbots: [worker]\n"})
	head := s.Branch("wave/1-feature", featureProof, feature())
	s.check(head, "action_required", "written plan")
	s.say(1, "maintainer", "/wavegate accept without one")
	s.check(head, "action_required", "written plan")
	s.say(1, "worker[bot]", "/wavegate plan\n```\nAdd one file.\n```")
	s.check(head, "action_required", "nod to the plan", "Add one file.")
	equal(t, "pull requests", len(s.pulls()), 0)
	s.say(1, "maintainer", "/wavegate accept sounds right")
	s.check(head, "success")

	// An issue is a row before it has a branch, and after.
	second := s.hub.Open(hub.Issue{Title: "Another", Body: featureIssue, Author: "maintainer"})
	s.say(second, "worker[bot]", "/wavegate plan rewrite everything")
	s.say(second, "maintainer", "/wavegate decline too much")
	equal(t, "labels", s.labels(second), "replan")
	holds(t, s.rowComments()[1].Body, "Declined by maintainer: too much")
	s.say(second, "maintainer", "/wavegate relock")
	equal(t, "labels", s.labels(second), "")
}

func TestAMilestoneIsAWave(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	holds(t, s.say(1, "reader", "/wavegate wave"), "A wave is a milestone")
	s.hub.With(func(state *hub.State) {
		state.Issues[1].Milestone, state.Issues[1].Body = 7, featureIssue+"- [ ] Mail shows it (prod-gated)\n"
	})
	s.hub.Open(hub.Issue{Title: "In it", Body: featureIssue, Author: "maintainer", Milestone: 7})
	s.hub.Open(hub.Issue{Title: "Not in it", Body: featureIssue, Author: "maintainer", Milestone: 8})
	for _, branch := range []string{"wave/2-in", "wave/3-out"} {
		s.check(s.Branch(branch, "Add", files{"feature.sh": branch}), "failure")
	}
	head := s.Branch("wave/1-feature", featureProof, feature())
	lacks(t, s.check(head, "success", "1/1 covered", "wave/2-in").Summary, "wave/3-out")
	holds(t, s.say(2, "reader", "/wavegate wave"), "**Wave 7**: 2 rows: 1 validated, 1 in-progress", "| #1 | wave/1-feature | validated | 0 | 1 |")

	s.say(2, "maintainer", "/wavegate decline out of scope now")
	s.Git("push", "--quiet", "origin", head+":main")
	s.hub.SetState(s.pulls()[0].Number, "merged")
	holds(t, s.say(1, "maintainer", "/wavegate close"), "Not closed: 1 disclosure open")
	s.say(1, "maintainer", "/wavegate resolve criterion-deferred seen in production")
	s.check(head, "success")
	holds(t, s.say(1, "maintainer", "/wavegate close"), "Wave 7: needs reconciliation.\n", "Landed as "+head[:10], "Declined by maintainer", "criterion-unproven blocked rows 2, 3")
}

func TestABrokenChainShutsTheGate(t *testing.T) {
	skipIfShort(t, longWaits)
	s := newSite(t, nil)
	s.check(s.attempt(0), "failure")
	s.say(1, "maintainer", "/wavegate decline no")
	s.tamper(`DELETE FROM receipts WHERE verb = 'decline'`)
	head := s.Branch("wave/1-feature", "Mend", feature())
	eventually(t, "the check says so", func() (said bool) {
		s.hub.With(func(state *hub.State) {
			for _, check := range state.ChecksAt(head) {
				lacks(t, check.Conclusion, "success")
				said = strings.Contains(check.Summary, "chain is broken")
			}
		})
		return said
	})
}
