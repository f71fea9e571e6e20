package review

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"wavegate/fixtures"
	"wavegate/gitops"
)

func TestNothingRunsUntilHeadAndAnchorAreConfirmed(t *testing.T) {
	r := shellProject(t, nil)
	start := r.Git("rev-parse", "main")
	head := r.Branch("wave/1-a", "Add", files{"a.txt": "a\n"})
	other := r.Branch("wave/2-b", "Add", files{"b.txt": "b\n"})
	r.Branch("wave/3-empty", "Add", files{"c.txt": "c\n"})
	r.Branch("wave/3-empty", "Undo", files{"c.txt": fixtures.Deleted})
	r.Git("push", "--quiet", "origin", r.Git("commit-tree", "-m", "Alone", "main^{tree}")+":refs/heads/unrelated")

	for rule, requests := range map[string][]Request{
		"missing-branch":      {{Branch: "wave/1-b"}},
		"sha-mismatch":        {{Branch: "wave/1-a", SHA: other}, {Branch: "wave/1-a", SHA: head, Report: textFile(`{"commitShas": ["` + head + `", "` + other + `"]}`)}},
		"bad-anchor":          {{Branch: "wave/1-a", Anchor: other}, {Branch: "wave/1-a", Anchor: head}, {Branch: "wave/1-a", Anchor: "--nothing"}, {Branch: "unrelated"}},
		"unreadable-criteria": {{Branch: "wave/1-a", Issues: issueText("## Acceptance criteria\n")}},
		"second-branch":       {{Branch: "wave/1-a", Rivals: []string{"wave/1-z"}}},
		"empty-diff":          {{Branch: "wave/3-empty"}, {Branch: "main"}},
	} {
		for _, request := range requests {
			if request.Issues == nil {
				request.Issues = issue("It works\n  - probe: `true`")
			}
			record := r.review(t, request)
			want(t, record, map[bool]Outcome{true: ChangesRequested, false: QuestionsBlocking}[rule == "empty-diff"], rule)
			if len(record.Runs) > 0 || record.Verdict.GitStateSane || (rule != "unreadable-criteria" && record.Verdict.ACVerification[0].Met != Partial) {
				t.Errorf("%s: %d runs, verdict %+v", rule, len(record.Runs), record.Verdict)
			}
			if rule == "sha-mismatch" {
				says(t, record, head, other)
			}
		}
	}
	record := r.review(t, Request{Branch: "wave/1-a", SHA: strings.ToUpper(head[:7]), Anchor: start})
	if want(t, record, Approve); r.Git("rev-parse", "refs/review/1") != head || string(record.Head) != head {
		t.Errorf("the head is %s", record.Head)
	}
}

func TestTheDiffIsFromTheAnchor(t *testing.T) {
	r := shellProject(t, nil)
	start := r.Git("rev-parse", "main")
	r.Branch("row", "Add", files{"a.txt": "a\n"})
	newer := r.Commit("Move on", files{"main.txt": "m\n"})
	r.Push("main")
	check := func(anchor string) *Record {
		record := r.review(t, Request{Branch: "row", Anchor: start})
		if want(t, record, Approve); string(record.Anchor) != anchor || !slices.Equal(record.ChangedFiles, []string{"a.txt"}) {
			t.Errorf("from %s: %v", record.Anchor, record.ChangedFiles)
		}
		if content := must(r.project(t).Content(t.Context(), record.Anchor, record.Head)); content != record.Content {
			t.Errorf("the change is %s, and its record says %s", content, record.Content)
		}
		return record
	}
	check(start)
	r.Git("switch", "--quiet", "row")
	r.Git("merge", "--quiet", "--no-edit", "main")
	r.Push("row")
	says(t, check(newer), "The anchor moved up")
}

func TestStackedBranches(t *testing.T) {
	r := shellProject(t, nil)
	parent := files{"lib.sh": "double() {\n\techo $(($1 * 2))\n}\nhalf=1\n", "tests/half.sh": ". ./lib.sh\n[ \"$half\" = 1 ]\n"}
	r.Branch("parent", "Add half\n\nProves: 1 sh run-tests.sh half", parent)
	r.Git("branch", "child", "parent")
	r.Branch("child", "Add", files{"child/a.sh": "true\n"})
	const scope = "\n## Files\n- child/**\n"
	want(t, r.review(t, Request{Branch: "child", Issues: issueText(anyChange + scope), Base: "parent"}), Approve)
	want(t, r.review(t, Request{Branch: "child", Issues: issueText("Base: parent\n" + anyChange + scope)}), Approve)
	want(t, r.review(t, Request{Branch: "child", Issues: issueText(anyChange + scope)}), ChangesRequested, "out-of-scope")

	r.Commit("Squash the parent", parent)
	r.Push("main")
	record := r.review(t, Request{Branch: "child", Issues: issueText("## Acceptance criteria\n- The child works\n" + scope)})
	// The parent's Proves: line would have passed for the child's.
	want(t, record, ChangesRequested, "needs-rebase", "criterion-unproven")
	says(t, record, "Rebase it onto main")
}

func TestThePolicyComesFromTheDefaultBranch(t *testing.T) {
	r := shellProject(t, nil)
	want(t, r.try(t, "lax", "Relax", files{PolicyPath: "protected: []\n", "lib.sh": "double() { echo 0; }\n"}), QuestionsBlocking, "protected-path", "verify-failed")
	record := r.try(t, "typo", "Edit", files{PolicyPath: "version: 1\nverfy: []\n"})
	want(t, record, QuestionsBlocking, "protected-path", "invalid-policy")
	says(t, record, `wavegate.yml:2: unknown key "verfy"`)
	want(t, r.review(t, Request{Branch: "typo", NoRow: true}), ChangesRequested, "protected-path", "invalid-policy")

	r.Branch("plain", "Add", files{"a.txt": "a\n"})
	r.Commit("Break the policy", files{PolicyPath: "verfy: []\n"})
	r.Push("main")
	_, err := r.tryReview(t, Request{Branch: "plain"})
	if fault, ok := errors.AsType[*gitops.InputError](err); !ok || !strings.HasPrefix(fault.Problem, "main:.github/wavegate.yml:1:") {
		t.Errorf("under a broken policy: %v", err)
	}
	want(t, r.try(t, "repair", "Repair", files{PolicyPath: "verify: []\n"}), QuestionsBlocking, "protected-path")

	r.Commit("Drop the policy", files{PolicyPath: fixtures.Deleted})
	r.Push("main")
	record = r.review(t, Request{Branch: "plain"})
	if want(t, record, Approve); record.Verdict.LintTestSummary != "no verify profile" || !strings.Contains(record.Headline, "no test ran") || record.Exercised() {
		t.Errorf("without a policy: %s", describe(record))
	}
}

func TestGitState(t *testing.T) {
	r := shellProject(t, files{"other/a.txt": "a long enough line\n"})
	scope := issueText(anyChange + "## Files\n- src/**\n")
	review := func(branch string, content files, report string) *Record {
		r.Branch(branch, "Change", content)
		request := Request{Branch: branch, Issues: scope}
		if report != "" {
			request.Report = textFile(report)
		}
		return r.review(t, request)
	}
	want(t, review("fine", files{"src/a.md": "Title\n=======\n", "tests/new.sh": "true\n", "go.sum": ""}, ""), Approve)
	want(t, review("moved-in", files{"other/a.txt": fixtures.Deleted, "src/a.txt": "a long enough line\n"}, ""), ChangesRequested, "out-of-scope")
	want(t, review("workflow", files{".github/workflows/a.yml": "on: push\n"}, ""), QuestionsBlocking, "protected-path", "out-of-scope")
	record := review("marker", files{"src/sp ace é\n.txt": "a\r\n<<<<<<< HEAD\r\nb\r\n=======\r\n>>>>>>> x\r\n", "src/.gitattributes": "* binary\n"}, "")
	want(t, record, ChangesRequested, "conflict-marker")
	says(t, record, "src/sp ace é\n.txt:2")

	stray := files{"other/b.txt": "b\n"}
	want(t, review("additive", stray, `{"deviations": [{"class": "additive", "path": "other/b.txt", "why": "needed"}]}`), Approve, "deviation")
	want(t, review("breaking", stray, `{"deviations": [{"class": "breaking", "path": "other/b.txt"}]}`), QuestionsBlocking, "deviation")
}
