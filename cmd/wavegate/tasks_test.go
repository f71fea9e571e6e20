package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"wavegate/fixtures/hub"
	"wavegate/review"
)

const tasksPolicy = shopPolicy + `branches: ["wave/{id}-*", "*/{key}-*"]` + "\n" + `tasks: ["backlog/task-{id}*.md"]` + "\n"

func TestARowIsHeldToItsTasksFileOnTheDefaultBranch(t *testing.T) {
	const file, task = "backlog/task-1.md", "# The second feature\n\n" + featureIssue
	s := newSite(t, files{review.PolicyPath: tasksPolicy, file: task})
	s.check(s.Branch("wave/1-feature", "Add", untestedFeature(file, "Nothing is asked.\n")), "failure", "The feature is there", "task-edited")
	holds(t, s.say(1, "maintainer", "/wavegate decline no"), "a task in the repository")
	ticked := strings.Replace(task, "[ ]", "[x]", 1)
	head := s.Branch("wave/1-feature", "Test it", feature(file, ticked))
	s.check(head, "success")
	pull := s.pulls()[0]
	equal(t, "title, closing and comments", fmt.Sprint(pull.Title, strings.Contains(pull.Body, "Closes"), len(s.rowComments())), "The second featurefalse 0")

	s.Branch("main", "Tick it", files{file: ticked})
	equal(t, "reviews", s.reviews(), 2)
	s.Branch("main", "Ask for more", files{file: task + "- [ ] Existing tests still pass\n"})
	s.check(head, "action_required", "contract-changed")
	s.say(pull.Number, "maintainer", "/wavegate relock")
	s.check(head, "success", "2 of 2 criteria met")
	s.Branch("main", "Copy it", files{"backlog/task-1-copy.md": task})
	s.check(head, "action_required", "several files")
}

// withTracker gives the user a tracker that has ENG-142, and returns that issue's file.
func (u *user) withTracker(issue string) string {
	file := u.file("ENG-142", issue)
	u.env["WAVEGATE_ISSUE_COMMAND"] = `cat ` + filepath.Dir(file) + `/"$1" 2>/dev/null || true`
	return file
}

func TestAnotherTrackersKeyWorksInTheApp(t *testing.T) {
	s := newHub(t, files{review.PolicyPath: tasksPolicy})
	s.withTracker("# A feature\n\n" + featureIssue + "  probe: `sh run-tests.sh feature`\n")
	s.start()
	s.check(s.Branch("ada/eng-7-stray", "Add", files{"stray": ""}), "action_required", "ENG-7, and there is no such issue")
	head := s.Branch("ada/eng-142-feature", "Add", untestedFeature())
	s.check(head, "failure", "wasn't run")
	pull := s.openPull("ada/eng-142-feature", "")
	s.say(pull, "writer", "/wavegate review")
	s.check(s.Branch("ada/eng-142-feature", "Test it", feature()), "success", "run-tests.sh feature")
	holds(t, s.pulls()[0].Body, "Task: ENG-142")
	s.expect(0, "show ENG-142 --github acme/shop", "validated")
}

func TestAnotherTrackersKeyWorksOnTheCommandLine(t *testing.T) {
	u := newUser(t, files{review.PolicyPath: tasksPolicy})
	u.Branch("ada/eng-142-feature", "Add", feature())
	u.Branch("wave/9-feature", "Add", feature())
	u.expect(2, "criteria ENG-142", "WAVEGATE_ISSUE_COMMAND")
	u.expect(3, "review wave/9-feature", "there is no such issue")
	issue := u.withTracker(featureIssue)
	u.expect(0, "criteria eng-142", "The feature is there")
	u.expect(2, "criteria ENG-9", "there is no task ENG-9")
	equal(t, "the row", u.record("ada/eng-142-feature").Row, "ENG-142")
	must(0, os.WriteFile(issue, []byte(featureIssue+"- [ ] Existing tests still pass\n"), 0o644))
	u.expect(3, "review ada/eng-142-feature", "contract-changed")
	u.expect(0, "relock ENG-142", "Existing tests still pass")
	u.expect(0, "wave lock "+u.file("plan.yml", "version: 1\nname: a\nwaves: [{name: one, rows: [{id: b, issue: ENG-142, branch: b}]}]\n"), "The feature is there")
}

func TestAPullRequestWithNoIssueIsHeldToItsDescription(t *testing.T) {
	const template = "## Acceptance criteria\n- [ ] The changelog has an entry\n"
	s := newSite(t, files{review.PolicyPath: shopPolicy + "strict_prs: true\n", ".github/PULL_REQUEST_TEMPLATE.md": template})
	head := s.Branch("mine", "Add", untestedFeature())
	pull := s.openPull("mine", template)
	s.check(head, "success", "no criteria")
	description := template + "- [x] The feature is there (prod-gated)\n  probe: `true`\n"
	s.hub.Edit(pull, description)
	s.check(head, "failure", "0 of 1 criteria met", "its author wrote them")
	s.hub.Edit(pull, "Some words.\n\n"+description)
	equal(t, "reviews", s.reviews(), 2)
	s.hub.Edit(pull, strings.Replace(description, "feature is there", "feature is on", 1))
	s.check(s.Branch("mine", "Test it", feature()), "success", "1 of 1 criteria met")
	s.expect(0, "review mine --pull-body "+s.file("body.md", description), "1 of 1 criteria met (its author wrote them)")
}

func TestABranchThatBuildsOnTheReviewedHeadTakesTheRowOver(t *testing.T) {
	s := newSite(t, files{review.PolicyPath: shopPolicy + "notify: {mention: claude, quiet: 0s}\n"})
	first := s.attempt(0)
	s.check(first, "failure")
	s.Git("branch", "claude/issue-1-20261231", first)
	s.Git("branch", "claude/issue-1-late", first)
	s.check(s.Branch("claude/issue-1-20261231", "Try", files{"notes": ""}), "failure", "since review 1")
	holds(t, s.rowComment(), "Fix rounds spent: 2 of 3")
	s.check(first, "failure")
	s.check(s.Branch("claude/issue-1-late", "Test it", feature()), "action_required", "second-branch")

	head := s.Branch("claude/issue-1-20261231", "Test it too", feature())
	summary := s.check(head, "success").Summary
	equal(t, "the former branch is a sibling", strings.Contains(summary, "of 2 sibling"), false)
	pull := s.pulls()[0]
	equal(t, "the pull request's branch", pull.Pull.Branch, "claude/issue-1-20261231")
	s.Branch("claude/issue-1-20261231", "Break it", breakage())
	var mention *hub.Comment
	for _, comment := range s.settled().Comments {
		if strings.Contains(comment.Body, "@claude Please mend") {
			mention = comment
		}
	}
	equal(t, "where the last mention is", mention.Issue, pull.Number)
	step := regexp.MustCompile(`run: (sed .*)`).FindSubmatch(must(os.ReadFile(checkout + "docs/agents.md")))
	s.env["BODY"], s.env["GITHUB_OUTPUT"] = mention.Body, "/dev/stdout"
	equal(t, "what the manual's workflow reads", s.shell(s.Dir, string(step[1])).stdout, "branch=claude/issue-1-20261231\n")
}
