package rules

import (
	"testing"

	"wavegate/gitops"
	"wavegate/review/internal/evidence"
)

func TestStops(t *testing.T) {
	stopped := func(change func(*evidence.Evidence)) *evidence.Evidence {
		return seen(fix, ranNothing, func(e *evidence.Evidence) { e.Change = evidence.Change{} }, change)
	}
	issue := func(issue evidence.Issue) *evidence.Evidence {
		return stopped(func(e *evidence.Evidence) { e.Task.Issues = []evidence.Issue{issue} })
	}
	anchor := func(fault evidence.AnchorFault) *evidence.Evidence {
		return stopped(func(e *evidence.Evidence) { e.Location.AnchorFault = &fault })
	}
	rows := []row{
		{"handed back", stopped(func(e *evidence.Evidence) { e.Task.HandedBack = "It was declined." }), "questions-blocking handed-back", "It was declined."},
		{"unreadable", issue(evidence.Issue{Fault: &gitops.InputError{Problem: "two lists"}}), "questions-blocking unreadable-criteria", "two lists"},
		{"no such issue", issue(evidence.Issue{Number: "9", Missing: true}), "questions-blocking unreadable-criteria", "points to issue 9"},
		{"edited", issue(evidence.Issue{Edits: []string{"- 1. A"}}), "questions-blocking contract-changed", "\n- 1. A"},
		{"a rival", stopped(func(e *evidence.Evidence) { e.Task.Rivals = []string{"wave/7-b"} }), "questions-blocking second-branch", "wave/7-b"},
		{"no branch", stopped(func(e *evidence.Evidence) {
			e.Location, e.Subject.SHA = evidence.Location{BranchMissing: true, BranchHint: "push it"}, "abcdef0"
		}), "questions-blocking missing-branch", "Push it."},
		{"another commit", stopped(func(e *evidence.Evidence) { e.Subject.SHA = "abcdef0" }), "questions-blocking sha-mismatch", "abcdef0"},
		{"another reported", stopped(reports(`{"commitShas": ["1111111", "abcdef0"]}`)), "questions-blocking sha-mismatch", "abcdef0"},
		{"no base", stopped(func(e *evidence.Evidence) { e.Location.BaseMissing = true }), "questions-blocking bad-anchor", `the base "main"`},
		{"unknown anchor", anchor(evidence.AnchorFault{Kind: evidence.UnknownAnchor}), "questions-blocking bad-anchor", "names no commit"},
		{"foreign anchor", anchor(evidence.AnchorFault{Kind: evidence.NotAnAncestor}), "questions-blocking bad-anchor", "not an ancestor"},
		{"unrelated", anchor(evidence.AnchorFault{Kind: evidence.UnrelatedHistories}), "questions-blocking bad-anchor", "no commit in common"},
		{"criss-cross", anchor(evidence.AnchorFault{Kind: evidence.SeveralMergeBases, MergeBases: 2}), "questions-blocking bad-anchor", "2 merge bases"},
		{"no change", seen(nil, ranNothing), "changes-requested empty-diff", "changes nothing"},
	}
	decideAll(t, rows)
	for _, c := range rows {
		if r := Decide(c.evidence); !Stopped(c.evidence) || r.Verdict.GitStateSane || r.Findings[0].Content != "" {
			t.Errorf("%s: the review goes on, is called sane, or can be waived", c.name)
		}
	}
}

func TestApprovalNeedsEveryCommandToHaveRun(t *testing.T) {
	decideAll(t, []row{
		{"all ran", seen(fix, reports(`{"commitShas": ["1111111"]}`)), "approve", "tests: 2 passed"},
		{"nothing ran", seen(fix, ranNothing), "inconclusive", "not run"},
		{"a problem of ours", seen(fix, func(e *evidence.Evidence) { e.Problems = []string{"disk full"} }), "inconclusive", "disk full"},
		{"a check was held back", seen(fix, check(evidence.Check{Skipped: evidence.AfterFailure})), "inconclusive", "can't run"},
		{"a check isn't called for", seen(fix, check(evidence.Check{Skipped: evidence.PathsUnchanged})), "approve", "no test ran"},
	})
}

func TestScope(t *testing.T) {
	const workflow, onlyShop = ".github/workflows/ci.yml", "## Acceptance criteria\n- Existing tests pass\n## Files\n- shop.py\n"
	squashed := func(e *evidence.Evidence) { e.Change.Squashed = []string{"other.py", workflow} }
	outputs := func(e *evidence.Evidence) { e.Subject.Outputs = []string{"notes"} }
	decideAll(t, []row{
		{"protected", seen(files{workflow: "a\n"}), "questions-blocking protected-path", workflow},
		{"protected, in a person's pull request", seen(files{workflow: "a\n"}, noRow), "approve protected-path", "disclosure"},
		{"protected, and strict", seen(files{workflow: "a\n"}, noRow, func(e *evidence.Evidence) { e.Policy.StrictPRs = true }), "questions-blocking protected-path", ""},
		{"protected, in a merge group", seen(files{workflow: "a\n"}, func(e *evidence.Evidence) { e.Subject.MergeGroup = true }), "approve", ""},
		{"outside the files", seen(files{"other.py": "a\n"}, asks(onlyShop, "")), "changes-requested out-of-scope", "other.py is outside"},
		{"tests and lockfiles", seen(files{"test_b.py": "a\n", "uv.lock": "a\n"}, asks(onlyShop, "")), "approve", ""},
		{"declared", seen(files{"other.py": "a\n"}, asks(onlyShop, ""), reports(`{"deviations": [{"class": "additive", "path": "./other.py"}]}`)), "approve deviation", ""},
		{"a squashed parent's", seen(files{"other.py": "a\n"}, asks(onlyShop, ""), squashed), "changes-requested needs-rebase", "(other.py)"},
		{"a cherry-pick that wouldn't block", seen(files{workflow: "a\n"}, noRow, squashed), "approve protected-path", ""},
		{"a marker", seen(files{"a.txt": "a\n=======\n>>>>>>> b\r\n"}), "changes-requested conflict-marker", "a.txt:3"},
		{"a marker in test data", seen(files{"a/testdata/a.txt": "<<<<<<< HEAD\n"}), "approve", ""},
		{"an output", seen(files{"notes/a.md": "a\n"}, asks(onlyShop, ""), outputs), "approve", ""},
		{"no output", seen(fix, outputs), "changes-requested missing-output", "requires notes"},
		{"a broken policy", seen(fix, func(e *evidence.Evidence) { e.Change.PolicyFault = &gitops.InputError{Problem: "typo"} }), "changes-requested invalid-policy", "typo"},
	})
}
