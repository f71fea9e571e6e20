package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/fixtures"
	"wavegate/gitops"
	"wavegate/review"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

const (
	issueText = "## Acceptance criteria\n\n- [ ] It adds up\n"
	planText  = "name: shop\nwaves:\n  - name: first\n    rows:\n      - {id: \"1\", issue: 1.md, branch: wave/1}\n"
)

// lockedClone returns a clone in which the plan "shop" is locked, and the folder of the plan and its
// issue. The clone can't review, so a test's workers must not succeed.
//
// Tests that use it run one at a time: a process that another test is forking would briefly share
// the plan's file lock.
func lockedClone(t *testing.T) (c *Clone, repo *fixtures.Repo, dir string) {
	t.Helper()
	repo, dir = fixtures.NewRepo(t, fixtures.Files{"a.txt": "a\n"}), t.TempDir()
	home := t.TempDir()
	c = New(Config{
		Home: home, Ledger: ledger.InHome(home), Repo: must(gitops.Open(t.Context(), repo.Dir)),
		Envision: func(context.Context, loop.Subject, review.Request) (loop.Receipt, error) {
			return loop.Receipt{}, nil // as without a judge
		},
	})
	t.Cleanup(func() { _ = c.Ledger.Close() })
	write(t, filepath.Join(dir, "1.md"), issueText)
	write(t, filepath.Join(dir, "plan.yml"), planText)
	must(c.Lock(t.Context(), must(readFile(filepath.Join(dir, "plan.yml")))))
	return c, repo, dir
}

// runPlan runs the plan, and lists its Start, Fail and Pause receipts.
func runPlan(t *testing.T, c *Clone, worker string) (*Result, string) {
	t.Helper()
	var steps []string
	result := must(c.Run(t.Context(), "shop", Options{Worker: worker, Receipt: func(r loop.Receipt) {
		if r.Verb == loop.Start || r.Verb == loop.Fail || r.Verb == loop.Pause {
			steps = append(steps, fmt.Sprint(r.Verb, ":", r.Subject))
		}
	}}))
	return result, strings.Join(steps, " ")
}

func TestAFailingWorkerIsRetriedByItsKindOfError(t *testing.T) {
	for name, tc := range map[string]struct{ worker, want string }{
		"soft":              {"exit 1", "start:work fail:soft start:work fail:hard"},
		"hard":              {"exit 127", "start:work fail:hard"},
		"unreadable report": {`echo { >"$WAVEGATE_REPORT"`, "start:work fail:soft start:work fail:hard"},
		"out of context": {
			"grep -q 'Taking over' && exit 127; echo 'Prompt is too long'; exit 1",
			"start:work fail:context start:work fail:hard",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, _, _ := lockedClone(t)
			result, steps := runPlan(t, c, tc.worker)
			equal(t, "steps", steps, tc.want)
			equal(t, "halted", strings.HasPrefix(result.Halted, "Row 1: "), true)
		})
	}
}

func TestAnEditAfterTheLockPausesTheRun(t *testing.T) {
	c, _, dir := lockedClone(t)
	for _, tc := range []struct{ issue, plan, want string }{
		{issueText + "- [ ] It rounds\n", planText, "pause:contract-changed"},
		{issueText, strings.Replace(planText, "wave/1", "wave/one", 1), "pause:plan-changed"},
	} {
		write(t, filepath.Join(dir, "1.md"), tc.issue)
		write(t, filepath.Join(dir, "plan.yml"), tc.plan)
		_, steps := runPlan(t, c, "exit 127")
		equal(t, "steps", steps, tc.want)
	}
}

func TestARollbackAsksFirstAndKeepsTheWork(t *testing.T) {
	c, repo, _ := lockedClone(t)
	runPlan(t, c, "git -c user.name=w -c user.email=w@example.com commit -q --allow-empty -m Work; exit 127")

	no := errors.New("no")
	_, err := c.Rollback(t.Context(), "shop", nil, func([]Undo) error { return no })
	equal(t, "refused", err, no)
	equal(t, "the branch's commit", repo.Git("log", "-1", "--format=%s", "wave/1"), "Work")

	undos := must(c.Rollback(t.Context(), "shop", nil, func([]Undo) error { return nil }))
	equal(t, "the kept commit", repo.Git("log", "-1", "--format=%s", undos[0].Kept), "Work")
	equal(t, "the branch", repo.Git("branch", "--list", "wave/1"), "")
	equal(t, "the state", must(c.Status(t.Context(), "first")).Rows[0].State, loop.Pending)
}

func TestAWorkerCannotDecide(t *testing.T) {
	c, _, _ := lockedClone(t)
	decline := loop.Ruling{Verb: loop.Decline, Words: "too large"}
	c.WorkerOf = "1"
	_, err := c.Decide(t.Context(), "1", decline)
	equal(t, "as a worker", fmt.Sprint(err), "a worker can't do this: WAVEGATE_ROW is set")
	c.WorkerOf = ""
	equal(t, "as a person", must(c.Decide(t.Context(), "wave/1", decline)).Row.State, loop.Unachievable)
}

func TestAnUnreadableReportStillDiscloses(t *testing.T) {
	for _, tc := range []struct {
		written, wantPrefix string
		wantErr             bool
	}{
		{`{"judgmentCalls": ["x"]}`, `{"judgmentCalls": ["x"]}`, false},
		{" \n", "", false},
		{`{"class": BREAKING`, `{"deviations": [{"class": "breaking"`, true},
		{`{"judgmentCalls": [`, `{"reviewerFocusItems": [`, true},
		{`{"outcome": `, "", true},
		{strings.Repeat(" ", 300<<10), `{"deviations": [{"class": "breaking"`, true},
	} {
		dir := attemptDir(t.TempDir())
		write(t, dir.file(reportFile), tc.written)
		got, _, err := dir.report()
		if !strings.HasPrefix(got, tc.wantPrefix) || (got == "") != (tc.wantPrefix == "") ||
			(err != nil) != tc.wantErr {
			t.Errorf("%.40q: got %q, %v", tc.written, got, err)
		}
	}
}

func TestSourceOfAPlannedIssue(t *testing.T) {
	plan := &loop.LockedPlan{Path: "/plans/shop.yml"}
	for issue, want := range map[string]string{
		"7": "#7", "#07": "#7", "0": "/plans/0", "issues/7.md": "/plans/issues/7.md", "/other/7.md": "/other/7.md",
	} {
		equal(t, issue, sourceOf(plan, review.PlanRow{Issue: issue}), want)
	}
}
