package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"wavegate/fixtures/hub"
	"wavegate/review"
)

func TestWhatCountsAsACommand(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	for _, text := range []string{
		"> /wavegate help", "> quoted\n/wavegate help", "```\n/wavegate help\n```", "Try /wavegate help", "`a\n/wavegate help\n`",
		"<!--\n/wavegate help\n-->", "Like so:\n\n    /wavegate help", "/wavegates help",
	} {
		equal(t, fmt.Sprintf("%q", text), s.say(1, "writer", text), "")
	}
	id := s.hub.Say(1, "writer", "Hello")
	s.hub.Rephrase(id, "/wavegate help")
	equal(t, "a stranger bot", s.say(1, "other[bot]", "/wavegate help"), "")
	equal(t, "comments, none of them a reply", len(s.settled().Comments), 10)

	help := s.say(1, "stranger", "Please:\r\n  /WaveGate   HELP  \r\nThanks")
	for name := range strings.FieldsSeq("review rerun status siblings explain attest defer waive resolve accept decline relock ok cancel help") {
		holds(t, help, "| `/wavegate "+name)
		isOpen := strings.Contains("status explain help", name)
		equal(t, name+" refuses a reader", strings.Contains(s.say(1, "reader", "/wavegate "+name+" 1 words"), "so nothing was done"), !isOpen)
	}
	holds(t, s.say(1, "writer", "/wavegate reveiw"), "Did you mean `/wavegate review")
	holds(t, s.say(1, "writer", "/wavegate waive some-key"), "Write it as `/wavegate waive KEY WORDS`")
	holds(t, s.say(1, "writer", "/wavegate rerun"), "No branch answers this issue")
}

func TestReviewTiesAnyBranchAndCarriesAReport(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, files{review.PolicyPath: shopPolicy + "bots: [worker]\n"})
	head := s.Branch("Any/Name", featureProof, feature())
	holds(t, s.say(1, "writer", "/wavegate review nowhere"), "There is no branch `nowhere`")
	holds(t, s.say(1, "writer", "/wavegate review Any/Name\n```json\n{,}\n```"), "not valid JSON")

	equal(t, "the answer", s.say(1, "worker[bot]", "/wavegate review Any/Name 0000000"), "+1")
	s.check(head, "action_required", "sha-mismatch")
	holds(t, s.say(1, "maintainer", "/wavegate waive sha-mismatch fine"), "can't be set aside")
	s.say(1, "worker[bot]", "/wavegate review "+head+"\r\n\r\n```json\r\n{\"tests\": \"90 passed\"}\r\n```")
	s.check(head, "failure", "report-drift")
	for _, verb := range []string{"waive report-drift", "attest 1", "accept"} {
		holds(t, s.say(1, "worker[bot]", "/wavegate "+verb+" trust me"), "needs a maintainer")
	}
	s.check(s.Branch("Any/Name", "Polish", files{"polish": ""}), "success")
	equal(t, "the pull request's branch", s.pulls()[0].Pull.Branch, "Any/Name")
}

func TestAStrangersProbesRunOnlyWhenAWriterAsks(t *testing.T) {
	s := newSite(t, files{review.PolicyPath: shopPolicy + "bots: [worker]\n"})
	number := s.hub.Open(hub.Issue{Title: "Mine", Body: "## Acceptance criteria\n- [ ] It is fast\n  - probe: `sh run-tests.sh feature`\n", Author: "reader"})
	head := s.Branch("wave/2-feature", "Add", feature())
	s.check(head, "failure", "its author has no write access")
	s.say(number, "worker[bot]", "/wavegate review")
	s.check(head, "failure")
	s.say(number, "writer", "/wavegate review")
	s.check(head, "success", "chosen by the issue")
}

func TestDecisions(t *testing.T) {
	s := newSite(t, nil)
	s.hub.Edit(1, featureIssue+"- [ ] It is fast\n\n## Files\n- feature.sh\n")
	head := s.Branch("wave/1-feature", "Add", untestedFeature("stray", ""))
	key := regexp.MustCompile(`out-of-scope-\w+`).FindString(s.check(head, "failure").Summary)
	holds(t, s.say(1, "reader", "/wavegate explain "+key), "stray is outside", "Why it matters")
	holds(t, s.say(1, "reader", "/wavegate explain criterion-unproven"), "names no one finding", key)
	holds(t, s.say(1, "writer", "/wavegate resolve "+key+" fine"), "To let it pass, waive it")
	holds(t, s.say(1, "writer", "/wavegate attest 3 fine"), "There are 2")

	s.say(1, "writer", "/wavegate attest 1 I clicked it\n/wavegate defer 2 needs the load rig\n/wavegate waive "+key+" agreed with @someone")
	s.check(head, "success", "Attested by writer: I clicked it", "Deferred by writer: needs the load rig", "Waived by writer", "1 disclosure")
	s.say(s.pulls()[0].Number, "maintainer", "/wavegate resolve criterion-deferred it was fast")
	s.check(head, "success", "Resolved by maintainer: it was fast")

	// The attestation lapses with the code. The waiver was about one file, which is as it was.
	check := s.check(s.Branch("wave/1-feature", "Rework", files{"feature.sh": "feature=on # again\n"}), "failure", "Waived by writer")
	holds(t, check.Title, "1 blocking finding")
}

func TestAnApprovingReviewClearsAProtectedPath(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, files{review.PolicyPath: shopPolicy + "maintainers: [maintainer]\n"})
	head := s.Branch("wave/1-feature", featureProof, feature(".github/workflows/ci.yml", "a\n"))
	number := s.openPull("wave/1-feature", "")
	s.check(head, "action_required", "protected-path")
	s.hub.Approve(number, "writer")
	s.check(head, "action_required")
	dismiss := s.hub.Approve(number, "maintainer")
	s.check(head, "success", "Cleared by maintainer")
	head = s.Branch("wave/1-feature", "Polish", files{"polish": ""})
	s.check(head, "success")
	dismiss()
	s.check(head, "action_required")

	s.hub.Approve(number, "maintainer")
	s.check(head, "success")
	s.check(s.Branch("wave/1-feature", "Sneak", files{".github/workflows/ci.yml": "b\n"}), "action_required")
}

func TestAcceptDeclineAndRelock(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, files{review.PolicyPath: shopPolicy + "confirm: always\n"})
	head := s.Branch("wave/1-feature", featureProof, feature())
	s.check(head, "action_required", "Waiting for a maintainer to accept")
	holds(t, s.say(1, "reader", "/wavegate status"), "/wavegate accept")
	s.say(1, "maintainer", "/wavegate decline not what I meant")
	head = s.Branch("wave/1-feature", "Polish", files{"polish": ""})
	s.check(head, "action_required", "Declined by maintainer: not what I meant")
	holds(t, s.say(1, "writer", "/wavegate rerun"), "handed back")
	equal(t, "reviews and pull requests", fmt.Sprint(s.reviews(), len(s.pulls())), "1 0")

	s.say(1, "maintainer", "/wavegate relock")
	s.say(1, "maintainer", "/wavegate accept now it is")
	s.check(head, "success")
	equal(t, "reviews and pull requests", fmt.Sprint(s.reviews(), len(s.pulls())), "2 1")

	s.hub.Edit(1, "Some prose.\n\n"+strings.Replace(featureIssue, "[ ]", "[x]", 1))
	s.check(head, "success")
	s.hub.Edit(1, "Never mind the criteria.")
	s.check(head, "action_required", "contract-changed", "- 1. The feature is there")
	s.say(1, "maintainer", "/wavegate relock")
	s.check(head, "action_required", "Waiting for a maintainer to accept", "no criteria")
}

func TestAStuckBranchStartsAfresh(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	head := s.Branch("wave/1-feature", featureProof, feature("slow", ""))
	s.awaitSlowTests()
	s.say(1, "writer", "/wavegate cancel")
	check := s.check(head, "cancelled", "Cancelled by writer")
	s.releaseSlowTests()
	s.hub.Click(check, "reader", "rerun")
	s.check(head, "cancelled")

	for i, rerun := range []func(){
		func() { s.hub.Click(check, "writer", "rerun") },
		func() { s.hub.Click(check, "writer", "") },
		func() { s.say(1, "writer", "/wavegate rerun") },
		func() { s.expect(0, "rerun ACME/shop wave/1-feature", "Queued") },
	} {
		s.hub.With(func(state *hub.State) { state.Muted = true })
		head = s.Branch("wave/1-feature", "Its event is lost", files{"n": fmt.Sprint(i)})
		s.hub.With(func(state *hub.State) { state.Muted = false })
		holds(t, s.say(1, "reader", "/wavegate status"), "No review of that commit has started")
		rerun()
		s.check(head, "success")
	}
	s.expect(2, "rerun acme/other wave/1-feature", "no event from acme/other")
}

func TestTheCommandLineReadsAnIssueWithTheUsersToken(t *testing.T) {
	s := newHub(t, nil)
	s.hub.With(func(state *hub.State) { state.Issues[1].Labels = []string{"risk/cross-feature-refactor"} })
	s.Branch("topic", featureProof, feature())
	s.env["GH_TOKEN"] = s.hub.TokenFor("reader")
	record := s.record("topic", "--issue", "1")
	equal(t, "the review", fmt.Sprint(record.Row, " ", record.Headline, " ", record.Risk.Declared), "1 Approved: 1 of 1 criteria met, 1 witness cross-feature-refactor")
	s.expect(2, "review topic --issue 7", "no such issue")
	s.env["GH_TOKEN"] = "wrong"
	s.expect(2, "review topic --issue 1", "Bad credentials", "GH_TOKEN")
}
