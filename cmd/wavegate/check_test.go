package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"wavegate/app"
	"wavegate/fixtures"
	"wavegate/review"
)

// checkoutState is all that a check must leave as it is.
func (u *user) checkoutState() string {
	return string(must(os.ReadFile(u.Dir+"/.git/index"))) + u.Git("for-each-ref") + u.Git("--no-optional-locks", "status", "--porcelain", "--ignored") +
		u.Git("worktree", "list")
}

func TestCheckReviewsTheWorkingTreeAndLeavesItAlone(t *testing.T) {
	u := newUser(t, nil)
	u.Branch("wave/2-other", "Add", files{"feature.sh": "feature=off\n"})
	u.Git("switch", "--quiet", "--create", "Any_Name")
	u.expect(1, "check", "The working tree changes nothing")
	u.Write(untestedFeature("issue.md", featureIssue+"\n## Files\n- feature.sh\n"))
	before := u.checkoutState()
	u.expect(0, "check", "There was no task")
	u.expect(1, "check --issue issue.md", "To do\n  1. criterion-unproven", "Task: issue.md, from --issue")
	u.expect(1, "check --format brief", "The feature is there", "Criteria that nothing proves yet")
	equal(t, "the checkout", u.checkoutState(), before)

	u.Write(feature())
	quick, full := decoded[app.Checked](u, 0, "check"), decoded[app.Checked](u, 0, "check --full")
	equal(t, "the task", quick.Task.From, "the issue last given for this branch")
	equal(t, "files, siblings and findings", fmt.Sprint(quick.ChangedFiles, len(quick.Siblings), len(quick.Findings)), "[feature.sh tests/feature.sh] 0 0")
	equal(t, "in full", fmt.Sprintln(len(full.Siblings), full.Findings[0].Rule), "1 sibling-conflict\n")
	u.expect(2, "show Any_Name", "no row")

	// Neither an edited policy nor a remote that is gone changes what is run.
	u.Git("remote", "set-url", "origin", t.TempDir()+"/gone")
	u.Write(files{"lib.sh": breakage()["lib.sh"], review.PolicyPath: "verify: []\n", "issue.md": fixtures.Deleted})
	got := u.expect(3, "check", "3. verify-failed", "For a person to settle\n  1. protected-path", "as it was when it was given")
	equal(t, "siblings are shown", strings.Contains(got.stdout, "Siblings"), false)
	u.expect(3, "check --no-issue", "There was no task")
	u.expect(3, "check", "There was no task")
}

func TestCheckNeedsNoRemoteAndNoPolicy(t *testing.T) {
	fixtures.Need(t, "make", "--version")
	u := newUser(t, files{review.PolicyPath: fixtures.Deleted, "Makefile": "test:\n\tsh run-tests.sh\n"})
	u.Git("remote", "remove", "origin")
	u.Git("branch", "--move", "develop")
	u.Write(breakage())
	u.expect(1, "check", `what "wavegate init" would write was used`, "verify-failed", "only what isn't committed")
	u.Commit("Break it", nil)
	u.expect(1, "check", "verify-failed")
	u.Write(files{review.PolicyPath: "verify: ['true']\n"})
	u.expect(0, "check", "the working tree's was used")
}

func TestCheckFindsItsTask(t *testing.T) {
	s := newHub(t, files{review.PolicyPath: tasksPolicy, "backlog/task-7.md": featureIssue, "mine.md": featureIssue})
	s.env["WAVEGATE_ISSUE_COMMAND"] = "cat " + strings.TrimSuffix(s.file("ENG-142", featureIssue), "ENG-142") + `"$1"`
	s.env["GH_TOKEN"] = s.hub.TokenFor("writer")
	s.Write(untestedFeature("backlog/task-7.md", "Nothing is asked.\n"))
	taskOn := func(branch string) string {
		s.Git("switch", "--quiet", "--force-create", branch)
		task := decoded[app.Checked](s.user, 1, "check").Task
		return task.Name + ", " + string(task.From)
	}
	equal(t, "a file", taskOn("wave/7-a"), "main:backlog/task-7.md, the branch's name")
	equal(t, "on GitHub", taskOn("wave/1-a"), "issue 1, the branch's name")
	equal(t, "a key", taskOn("ada/eng-142-a"), "issue ENG-142, the branch's name")
	s.Commit("Add", nil)
	s.expect(1, "review --issue 7", "The feature is there")
	equal(t, "given to a review", taskOn("ada/eng-142-a"), "main:backlog/task-7.md, the issue last given for this branch")
	s.env["WAVEGATE_ISSUE"] = "mine.md"
	holds(t, taskOn("ada/eng-142-a"), "/mine.md, WAVEGATE_ISSUE")
	s.expect(4, "check --issue ENG-9", "WAVEGATE_ISSUE_COMMAND can't print ENG-9")
}

func TestATaskStaysWithItsWorkAndNoLonger(t *testing.T) {
	u := newUser(t, files{review.PolicyPath: tasksPolicy, "backlog/task-1.md": featureIssue})
	issue := u.file("issue.md", featureIssue)
	u.Write(untestedFeature("backlog/task-1.md", "Nothing is asked.\n"))
	u.expect(1, "check --issue backlog/task-1.md", "Task: main:backlog/task-1.md")
	u.expect(1, "check --issue "+issue)
	must(0, os.WriteFile(issue, []byte("Nothing is asked.\n"), 0o644))
	u.Git("switch", "--quiet", "--create", "work")
	u.expect(1, "check", "The feature is there", "no longer asks for all")
	u.Commit("Add", nil)
	equal(t, "stopping in a rebase", u.shell(u.Dir, "git rebase --quiet --exec false main").code, 1)
	u.expect(1, "check", "The feature is there")
	u.Git("rebase", "--abort")

	equal(t, "another branch of that name", u.shell(u.Dir, "git switch -q --detach; git branch -qD work; GIT_COMMITTER_DATE=2090-01-01T00:00:00Z git switch -qc work").code, 0)
	u.expect(0, "check", "There was no task")
	u.Git("switch", "--quiet", "--create", "wave/9-lost")
	u.Commit("Break it", breakage())
	u.Push("wave/9-lost")
	single := t.TempDir()
	u.Git("clone", "--quiet", "--single-branch", "--branch", "wave/9-lost", u.Origin, single)
	u.expect(1, "check --repo "+single, "verify-failed", "points to the task 9, and there is none")
}

func TestInitAddsThePrefixesOfAgentsBranches(t *testing.T) {
	u := newUser(t, nil)
	u.Branch("copilot/fix-123", "Add", feature())
	u.Branch("devin/1736-fix", "Add", feature())
	policy := u.expect(0, "init --dry-run", `branches: ["wave/{id}-*", "claude/issue-{id}-*", "copilot/*", "devin/*"]`).stdout
	record := u.record("copilot/fix-123", "--config", u.file("policy", policy))
	equal(t, "the row and its sibling", record.Row+" "+record.Siblings[0].Branch, "copilot--fix-123 devin/1736-fix")
}
