package main

import (
	"fmt"
	"strings"
	"testing"

	"wavegate/fixtures/hub"
	"wavegate/review"
)

func TestEveryPullRequestGetsTheCheck(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	second := s.hub.Open(hub.Issue{Title: "More", Body: "- [ ] There is more\n  - probe: `test -e more`\n", Author: "writer"})
	s.Branch("release", "Release", feature())
	head := s.Branch("fix-2-things", featureProof, feature(".github/workflows/ci.yml", "on: push\n"))
	s.check(head, "")

	const body = "See #2. `Closes #2` <!-- fixes #2 --> closes other/repo#2"
	number := s.openPull("fix-2-things", body)
	check := s.check(head, "success", "no criteria", "For a person to look at", "protected-path")
	equal(t, "its button", check.Actions[0].Identifier, "rerun")
	s.hub.Edit(number, body+" And a word.")
	equal(t, "reviews after an idle edit", s.reviews(), 1)

	s.hub.Edit(number, fmt.Sprintf("Fixes: #1, and resolves %s/acme/shop/issues/%d", s.hub.URL, second))
	s.check(head, "failure", "1 of 2 criteria met")
	head = s.Branch("fix-2-things", "More", files{"more": ""})
	s.check(head, "success", "2 of 2 criteria met")
	s.hub.Edit(second, "- [ ] There is much more\n  - probe: `test -e much`\n")
	s.check(head, "failure")
	s.hub.Retarget(number, "release")
	s.check(head, "failure", "from `release`")

	s.hub.SetState(number, "closed")
	head = s.Branch("fix-2-things", "Much more", files{"much": ""})
	s.check(head, "")
	s.hub.SetState(number, "reopened")
	s.check(head, "success")
	if state := s.settled(); len(state.Comments) > 0 || strings.Contains(state.Issues[number].Body, "wavegate") {
		t.Error("a person's pull request was written in")
	}
}

func TestARowsContractGovernsItsPullRequests(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	head := s.Branch("wave/1-feature", "Add, and prove nothing", untestedFeature())
	s.check(head, "failure")
	number := s.openPull("wave/1-feature", "My words.\r\n\r\nAll done!")
	s.check(head, "failure", "criterion-unproven")
	s.hub.Edit(number, s.pulls()[0].Body+"\n\nMore of my words.")

	head = s.Branch("wave/1-feature", featureProof, feature())
	s.check(head, "success")
	body := s.pulls()[0].Body
	if !strings.HasPrefix(body, "My words.\r\n\r\nAll done!\n\n<!-- wavegate") || !strings.HasSuffix(body, "-->\n\nMore of my words.") || strings.Count(body, "Verdict: `") != 1 {
		t.Errorf("the adopted body: %q", body)
	}
	holds(t, body, "`approve`", "Closes #1")

	s.hub.SetState(number, "closed")
	s.check(s.Branch("wave/1-feature", "Polish", files{"polish": ""}), "success")
	equal(t, "pull requests", fmt.Sprint(len(s.pulls()), s.pulls()[0].Closed), "1 true")
	holds(t, s.say(1, "reader", "/wavegate status"), "doesn't reopen")
}

func TestACommitShowsTheWorstOfItsOutcomes(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	head := s.Branch("wave/1-feature", "Add, and prove nothing", untestedFeature())
	s.check(head, "failure")
	// The same commit under another name, with no contract, mustn't turn the check green.
	s.Git("push", "--quiet", "origin", head+":refs/heads/alias")
	s.openPull("alias", "")
	s.check(head, "failure", "1, at the same commit, got: Changes requested")

	s.Git("push", "--quiet", "origin", ":wave/1-feature")
	s.check(head, "success")
}

func TestASecondBranchAndAMissingIssueAreQuestions(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	first := s.Branch("wave/1-feature", "Add", untestedFeature())
	s.check(first, "failure")
	second := s.Branch("claude/issue-1-feature", featureProof, feature())
	s.check(second, "action_required", "second-branch")
	s.check(s.Branch("wave/99-stray", "Add", files{"stray": ""}), "action_required", "there is no such issue")

	equal(t, "choosing it", s.say(1, "writer", "/wavegate review claude/issue-1-feature"), "+1")
	s.check(second, "success")
	s.check(first, "action_required", "second-branch")
	equal(t, "the pull request's branch", s.pulls()[0].Pull.Branch, "claude/issue-1-feature")
}

func TestAPushAloneOpensNothingThatWasntChecked(t *testing.T) {
	s := newSite(t, nil)
	s.hub.Edit(1, "Make it nicer.")
	s.check(s.Branch("wave/1-feature", "Add", feature()), "success", "No pull request was opened")
	equal(t, "pull requests after a push", len(s.pulls()), 0)
	s.say(1, "writer", "/wavegate review")
	equal(t, "pull requests after a request", len(s.pulls()), 1)
}

func TestADocumentStandsInForARunOnlyIfNoCodeChanged(t *testing.T) {
	for name, c := range map[string]struct {
		branch files
		pulls  int
	}{
		"only the document": {files{}, 1},
		"and code":          {breakage(), 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, files{review.PolicyPath: "verify: [{name: tests, run: sh run-tests.sh, paths: [api]}]\nfalsify: 0\n"})
			s.hub.Edit(1, "## Acceptance criteria\n- [ ] The README documents `--csv`\n")
			c.branch["README.md"] = "Pass `--csv` to print a table.\n"
			s.check(s.Branch("wave/1-feature", "Document", c.branch), "success")
			s.settled()
			equal(t, "pull requests", len(s.pulls()), c.pulls)
		})
	}
}

func TestAForkRunsOnlyTheCommitThatAMaintainerNamed(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, files{review.PolicyPath: shopPolicy + "maintainers: [maintainer]\n"})
	head := s.forkCommit(feature())
	// Its branch's name makes it no row.
	number := s.hub.Open(hub.Issue{Title: "From afar", Body: "Closes #1", Author: "stranger", Pull: &hub.Pull{Branch: "wave/1-feature", Base: "main", Head: head, Fork: true}})
	check := s.check(head, "action_required", "/wavegate ok "+head)
	holds(t, s.say(number, "stranger", "/wavegate ok "+head), "needs a maintainer")
	holds(t, s.say(number, "writer", "/wavegate ok "+head), "needs a maintainer")
	holds(t, s.say(number, "maintainer", "/wavegate ok 0000000"), "not at `0000000`")
	holds(t, s.say(number, "reader", "/wavegate status"), "Waiting for a maintainer")
	s.say(number, "writer", "/wavegate rerun")
	s.hub.Click(check, "writer", "ok")
	equal(t, "reviews before the ok", s.reviews(), 0)

	s.say(number, "maintainer", "/wavegate ok "+head)
	check = s.check(head, "success", "1 of 1 criteria met")
	s.hub.Click(check, "writer", "")
	s.settled()
	s.hub.RerunSuite(head, "writer")
	equal(t, "reviews after two re-runs", s.reviews(), 3)

	next := s.forkCommit(files{"more": ""})
	s.hub.PushToFork(number, next)
	s.hub.Click(check, "maintainer", "ok") // the old commit's button
	check = s.check(next, "action_required", "Nothing has run")
	s.hub.Click(check, "maintainer", "ok")
	s.check(next, "success")
}

func TestAMergeGroupGetsAllVerifyCommandsAndNothingElse(t *testing.T) {
	s := newSite(t, files{review.PolicyPath: "branches: ['*']\nverify: [{run: sh run-tests.sh, paths: [nowhere]}]"})
	for conclusion, content := range map[string]files{"success": {".github/workflows/ci.yml": "on: push\n"}, "failure": breakage()} {
		branch := "gh-readonly-queue/main/pr-1-" + conclusion
		head := s.Branch(branch, "Merge", content)
		s.check(head, "")
		s.hub.Queue(branch, "checks_requested")
		s.check(head, conclusion, "Criteria and scope don't apply")
	}
	equal(t, "pull requests", len(s.pulls()), 0)
}

func TestAnExistingCheckIsAwaited(t *testing.T) {
	skipIfShort(t, longWaits)
	s := newSite(t, files{review.PolicyPath: "verify: [{check: build, timeout: 3m}, {check: late, timeout: 1s, paths: [late]}]"})
	for i, c := range []struct{ file, theirs, ours, text string }{
		{"a", "success", "success", "build: success (an existing check, not re-run)"},
		{"b", "failure", "failure", "It was not re-run"},
		{"c", "skipped", "action_required", "neither a pass nor a failure"},
		{"late", "success", "action_required", "didn't conclude within 1s"},
	} {
		branch := fmt.Sprint("topic-", i)
		build := &hub.Check{ID: int64(i + 1), Name: "build", Head: s.Branch(branch, "Add", files{c.file: ""}), Foreign: true}
		s.hub.With(func(state *hub.State) { state.Checks = append(state.Checks, build) })
		// It is still running when wavegate first asks.
		const route = "GET" + repoRoute + "/commits/{ref}/check-runs"
		s.fail(&hub.Fault{Route: route, Times: 1}, &hub.Fault{Route: route, Times: 1, Before: func() { s.hub.With(func(*hub.State) { build.Conclusion = c.theirs }) }})
		s.openPull(branch, "")
		s.check(build.Head, c.ours, c.text)
	}
}

func TestObserveModeOnlyShowsACheck(t *testing.T) {
	s := newSite(t, files{review.PolicyPath: shopPolicy + "mode: observe\n"})
	equal(t, "the check", s.check(s.Branch("wave/1-feature", featureProof, feature()), "success").Name, "wavegate (observing)")
	equal(t, "a command's answer", s.say(1, "writer", "/wavegate status"), "+1")
	equal(t, "pull requests and comments", fmt.Sprint(len(s.pulls()), len(s.settled().Comments)), "0 1")
}

func TestABrokenPolicyNamesItsLine(t *testing.T) {
	s := newSite(t, files{review.PolicyPath: "version: 1\n\nverfy: []\n"})
	s.check(s.Branch("wave/1-feature", featureProof, feature()), "action_required", "main:.github/wavegate.yml:3", `did you mean "verify"?`)
}

func TestSiblingAdviceFollowsWithoutRunningTests(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	head := s.Branch("wave/1-feature", featureProof, feature("shared", "one\n"))
	s.check(head, "success")
	other := s.hub.Open(hub.Issue{Title: "Other", Body: "- [ ] It is there\n  - probe: `test -e shared`\n", Author: "writer"})
	branch := fmt.Sprintf("wave/%d-other", other)
	s.Branch(branch, "Add", files{"shared": "two\n"})
	s.check(head, "success", "will conflict with "+branch, "1/1 covered")
	holds(t, s.rowComments()[0].Body, "will conflict with "+branch)
	holds(t, s.say(1, "writer", "/wavegate siblings"), "| predicted-conflict | shared |")

	s.Commit("Squash", files{"shared": "two\n"})
	s.Push("main")
	s.hub.SetState(s.pulls()[1].Number, "merged")
	if check := s.check(head, "success", "will conflict with main"); strings.Contains(check.Summary, "sibling-conflict") {
		t.Errorf("a sibling that has landed is still predicted: %s", check.Summary)
	}
	equal(t, "reviews and checks", fmt.Sprint(s.reviews(), len(s.settled().Checks)), "2 2")
}

func TestProgressShowsInTheCheck(t *testing.T) {
	skipIfShort(t, longWaits)
	s := newSite(t, nil)
	head := s.Branch("wave/1-feature", featureProof, feature("slow", ""))
	eventually(t, "the check shows what is running", func() (shown bool) {
		s.hub.With(func(state *hub.State) {
			shown = len(state.Checks) > 0 && strings.Contains(state.Checks[0].Summary, "- [ ] verify tests (head)")
		})
		return shown
	})
	s.releaseSlowTests()
	s.check(head, "success")
}
