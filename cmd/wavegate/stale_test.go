package main

// The tests here are of ways in which a check could be green for something that nobody approved.

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"wavegate/fixtures/hub"
	"wavegate/review"
)

func (s *site) awaitCheck(what string, done func(*hub.State) bool) {
	s.t.Helper()
	eventually(s.t, what, func() (is bool) {
		s.hub.With(func(state *hub.State) { is = done(state) })
		return is
	})
}

func TestTheLockHoldsRiskAndBase(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	s.hub.With(func(state *hub.State) { state.Issues[1].Labels = []string{"risk/public-API-change"} })
	head := s.Branch("wave/1-feature", featureProof, feature())
	s.check(head, "action_required", "accept")
	s.hub.With(func(state *hub.State) { state.Issues[1].Labels = nil })
	s.hub.Edit(1, featureIssue+"\n## Risk\nmechanical\n")
	s.check(head, "action_required", "accept")

	s.say(1, "maintainer", "/wavegate accept yes\n/wavegate decline no")
	s.hub.Edit(1, featureIssue+"\n## Risk\npublic-API-change\n")
	s.say(1, "maintainer", "/wavegate relock")
	s.check(head, "action_required", "accept")
	s.hub.Edit(1, featureIssue+"\nBase: side\n")
	s.check(head, "action_required", "+ base: side")
}

func TestNobodyDecidesUnderABrokenPolicy(t *testing.T) {
	skipIfShort(t, manyReviews)
	const policy = shopPolicy + "maintainers: [maintainer]\nbots: ['worker[bot]']\n"
	s := newSite(t, files{review.PolicyPath: policy})
	head := s.Branch("wave/1-feature", "Add", untestedFeature())
	s.check(head, "failure")
	holds(t, s.say(1, "worker", "/wavegate rerun"), "nothing was done")
	s.Commit("Break the policy", files{review.PolicyPath: policy + "verfy: []\n"})
	s.Push("main")
	holds(t, s.say(1, "writer", "/wavegate attest 1 fine"), "The policy is broken")
	s.say(1, "writer", "/wavegate rerun")
	s.check(head, "action_required", "verfy")
	s.Commit("Mend the policy", files{review.PolicyPath: policy})
	s.Push("main")
	s.check(head, "failure")
}

func TestClosingReferencesAreFoundAndBounded(t *testing.T) {
	s := newSite(t, nil)
	head := s.Branch("topic", "Add", untestedFeature())
	number := s.openPull("topic", "Use ``` for code.\n\n**Closes** #1")
	s.check(head, "success", "0 of 1 criteria met")
	many := ""
	for i := range 300 {
		many += fmt.Sprint(" fix #", i+10)
	}
	before := len(s.calls())
	s.hub.Edit(number, many)
	s.check(head, "action_required", "too many issues")
	equal(t, "few calls", len(s.calls())-before < 10, true)
}

func TestABusyMachineLeavesNothingGreenAndDropsDequeuedGroups(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newHub(t, nil)
	s.env["WAVEGATE_WORKERS"] = "1"
	s.start()
	head := s.Branch("wave/1-feature", featureProof, feature())
	s.check(head, "success")
	s.Branch("slow", "Dawdle", files{"slow": ""})
	s.openPull("slow", "")
	s.awaitSlowTests()

	s.hub.Say(1, "maintainer", "/wavegate decline "+strings.Repeat("*", 40_000))
	s.awaitCheck("the row is no longer green", func(state *hub.State) bool {
		checks := state.ChecksAt(head)
		return checks[len(checks)-1].Conclusion == "action_required"
	})
	const queue = "gh-readonly-queue/main/pr-"
	waiting, first, dropped := s.Branch("waiting", "Add", files{"a": ""}), s.Branch(queue+"1", "Merge", files{"b": ""}), s.Branch(queue+"2", "Merge", files{"c": ""})
	s.openPull("waiting", "")
	for commit, branch := range map[string]string{waiting: "", first: queue + "1", dropped: queue + "2"} {
		if branch != "" {
			s.hub.Queue(branch, "checks_requested")
		}
		s.awaitCheck("its check has begun", func(state *hub.State) bool { return len(state.ChecksAt(commit)) > 0 })
	}
	s.hub.Queue(queue+"2", "destroyed")
	s.awaitCheck("the dropped group is cancelled", func(state *hub.State) bool { return state.ChecksAt(dropped)[0].Conclusion == "cancelled" })
	s.releaseSlowTests()
	s.check(first, "success")
	s.check(waiting, "success")
}

func TestALastingRefusalShutsTheGate(t *testing.T) {
	skipIfShort(t, longWaits)
	s := newSite(t, nil)
	head := s.Branch("topic", "Add", untestedFeature())
	number := s.openPull("topic", "")
	s.check(head, "success")
	refusal := &hub.Fault{Route: "GET" + repoRoute + "/issues/{number}", Times: 1000, Status: 403}
	s.fail(refusal)
	s.hub.Edit(number, "Closes #1")
	s.awaitCheck("the check admits the trouble", func(state *hub.State) bool {
		admitted := state.Checks[len(state.Checks)-1].Conclusion == "action_required"
		if admitted {
			refusal.Times = 0
		}
		return admitted
	})
	s.check(head, "success", "0 of 1 criteria met")
}

func TestAnApprovalCoversOnlyWhatItsMakerSaw(t *testing.T) {
	skipIfShort(t, manyReviews)
	const workflow, job = ".github/workflows/ci.yml", "job:\n a\n b\n c\n"
	s := newSite(t, files{workflow: job + job + job, review.PolicyPath: shopPolicy + "strict_prs: true\n"})
	side := s.Branch("side", "Add", files{".github/workflows/other.yml": "a\n"})
	s.Git("branch", "topic", "side")
	head := s.Branch("topic", "Skip a job", files{workflow: job + " if: false\n" + job + job})
	number := s.hub.Open(hub.Issue{Title: "Mine", Author: "writer", Pull: &hub.Pull{Branch: "topic", Base: "side"}})
	s.check(head, "action_required")
	s.hub.Approve(number, "maintainer")
	s.check(head, "success")

	s.hub.Retarget(number, "main")
	s.check(head, "action_required", "other.yml")
	s.hub.Retarget(number, "side")
	s.check(head, "success")
	s.Git("push", "--quiet", "--force", "origin", "main:side")
	s.check(head, "action_required", "other.yml")
	s.Git("push", "--quiet", "origin", side+":side")
	s.check(s.Branch("topic", "Skip another", files{workflow: job + job + " if: false\n" + job}), "action_required")
}

func TestARequestVouchesForTheProbesAsTheyWere(t *testing.T) {
	s := newSite(t, files{review.PolicyPath: shopPolicy + "strict_prs: true\n"})
	issue := s.hub.Open(hub.Issue{Title: "Mine", Body: "- [ ] It works\n  - probe: `false`\n", Author: "reader"})
	head := s.Branch("topic", "Add", feature())
	number := s.openPull("topic", "Closes #2")
	s.check(head, "failure", "no write access")
	// The edit comes between the command's reading of the issue and the review's.
	const route = "GET" + repoRoute + "/issues/{number}"
	s.fail(&hub.Fault{Route: route, Times: 1}, &hub.Fault{Route: route, Times: 1, Before: func() {
		s.hub.With(func(state *hub.State) { state.Issues[issue].Body = "- [ ] It works\n  - probe: `test -e feature.sh`\n" })
	}})
	s.say(number, "writer", "/wavegate review")
	s.check(head, "failure", "no write access")
}

func TestTwoBranchesThatClaimARowAtOnce(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	var both sync.WaitGroup
	both.Add(2)
	s.fail(&hub.Fault{Route: "GET" + repoRoute + "/issues/{number}", Times: 2, Before: func() { both.Done(); both.Wait() }})
	heads := map[string]string{}
	for _, branch := range []string{"wave/1-a", "wave/1-b"} {
		heads[branch] = s.Branch(branch, featureProof, feature("name", branch))
	}
	equal(t, "pull requests", len(s.pulls()), 1)
	winner := s.pulls()[0].Pull.Branch
	s.check(heads[winner], "success")
	delete(heads, winner)
	for _, head := range heads {
		s.check(head, "action_required", "second-branch")
		s.Git("push", "--quiet", "origin", ":"+winner)
		s.check(head, "success")
	}
}

func TestARowsSecondPullRequestIsReviewedAgainstItsOwnBase(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	s.Git("push", "--quiet", "origin", "main:refs/heads/release")
	s.Commit("Add a workflow", files{".github/workflows/ci.yml": "a\n"})
	s.Push("main")
	head := s.Branch("wave/1-feature", featureProof, feature())
	s.check(head, "success")
	number := s.hub.Open(hub.Issue{Title: "Backport", Author: "writer", Pull: &hub.Pull{Branch: "wave/1-feature", Base: "release"}})
	s.check(head, "action_required", "protected-path", "1 of 1 criteria met")

	s.fail(&hub.Fault{Route: "POST" + repoRoute + "/check-runs", Times: 1, Status: 502})
	s.hub.SetState(number, "closed")
	s.check(head, "success")
}
