package review

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"wavegate/fixtures"
	"wavegate/probe"
)

func TestVerifyTable(t *testing.T) {
	const (
		pass     = "true"
		unnamed  = "echo broken; exit 1"
		hang     = "sleep 600"
		noTool   = "no-such-tool"
		flaky    = "[ -e ran ] || { touch ran; exit 1; }"
		oldError = "echo 'a.go:3: old'; exit 1"
	)
	tap := func(results ...string) string {
		return fmt.Sprint("printf '1..", len(results)) + "\\n" + strings.Join(results, "\\n") + "\\n'; ! echo '" + strings.Join(results, "") + "' | grep -q not"
	}
	for name, c := range map[string]struct {
		anchor, head string
		inSetup      bool
		outcome      Outcome
		rules, text  string
	}{
		"breaks":              {tap("ok - a"), tap("not ok - a", "# at tests/double.sh:2"), false, ChangesRequested, "verify-failed", "tests/double.sh:2 In \"check\", a fails"},
		"times out":           {pass, hang, false, ChangesRequested, "verify-failed", "timed out"},
		"breaks setup":        {pass, unnamed, true, ChangesRequested, "verify-failed", "works at the anchor"},
		"needs a new tool":    {pass, noTool, false, ChangesRequested, "verify-failed", "no-such-tool"},
		"one more test":       {tap("not ok - a", "ok - b"), tap("not ok - a", "not ok - b"), false, ChangesRequested, "verify-failed", "b fails"},
		"one more diagnostic": {oldError, "echo 'a.go:9: old'; " + oldError, false, ChangesRequested, "verify-failed", "an error: old"},
		"a new timeout":       {tap("not ok - a"), tap("not ok - a") + " || " + hang, false, ChangesRequested, "verify-failed", "timed out"},
		"the same test":       {tap("not ok - a", "not ok - b"), tap("not ok - a", "ok - b"), false, Approve, "pre-existing-failure", "same way (a)"},
		"a shifted line":      {oldError, "echo 'a.go:7: old'; exit 1", false, Approve, "pre-existing-failure", "as at the anchor"},
		"can't be told apart": {unnamed, unnamed + " # again", false, QuestionsBlocking, "verify-unclear", "can't be told apart"},
		"flaky":               {pass, flaky, false, Approve, "flaky", "(flaky)"},
		"runs no test":        {tap("ok - a"), tap("ok - a # SKIP"), false, ChangesRequested, "verify-failed", "no test ran"},
		"tool missing":        {noTool, noTool + " again", false, Inconclusive, "", "needs no-such-tool"},
		"setup broken":        {unnamed, unnamed + " # again", true, Inconclusive, "", "fails at the anchor too"},
	} {
		t.Run(name, func(t *testing.T) {
			policy := "verify: [{name: check, run: . ./program, timeout: %s}]"
			if c.inSetup {
				policy = "setup: [{run: . ./program, timeout: %s}]\nverify: ['true']"
			}
			timeout := map[bool]string{true: "2s", false: "5m"}[strings.Contains(c.head, hang)]
			r := shellProject(t, files{PolicyPath: fmt.Sprintf(policy, timeout), "program": c.anchor})
			record := r.try(t, "row", "Change", files{"program": c.head})
			want(t, record, c.outcome, strings.Fields(c.rules)...)
			says(t, record, c.text)
		})
	}
}

func ran(r *Record, tree Tree) (commands []string) {
	for _, run := range r.Runs {
		if run.Tree == tree {
			commands = append(commands, run.Command)
		}
	}
	return commands
}

func TestWhichCommandsRun(t *testing.T) {
	r := shellProject(t, files{"sub/a.txt": "a\n", PolicyPath: `
env: {GIVEN: yes}
setup: [touch ready]
verify:
  - {run: test -e ../ready -a $GIVEN = yes, dir: sub, paths: [sub]}
  - {run: echo looks, user_facing: true}
  - {run: "! grep . gate", first: true}
`, "gate": ""})
	const setup, gate, scoped = "touch ready", "! grep . gate", "test -e ../ready -a $GIVEN = yes"
	for branch, c := range map[string]struct {
		content files
		want    []string
	}{
		"elsewhere": {files{"b.txt": "b\n"}, []string{setup, gate}},
		"in-paths":  {files{"sub/a.txt": "b\n"}, []string{setup, gate, scoped}},
		"gated":     {files{"sub/a.txt": "b\n", "gate": "shut\n"}, []string{setup, gate, gate}},
		"seen":      {files{"page.html": "<p>\n"}, []string{setup, gate, "echo looks"}},
		"risky":     {files{"1.sql": "a\n"}, []string{setup, gate, scoped, "echo looks"}},
	} {
		record := r.try(t, branch, "Change", c.content)
		if got := ran(record, HeadTree); !slices.Equal(got, c.want) || (record.Outcome == Approve) == (branch == "gated") {
			t.Errorf("%s: ran %q: %s", branch, got, describe(record))
		}
	}
}

func TestAnOldFailureSkipsNothing(t *testing.T) {
	r := shellProject(t, files{PolicyPath: "verify: [{run: \"echo 'a.go:1: old'; exit 1\", first: true}, sh run-tests.sh]"})
	want(t, r.try(t, "row", "Break", files{"lib.sh": "double() { echo 0; }\n"}), ChangesRequested, "pre-existing-failure", "verify-failed")
}

func TestReportDrift(t *testing.T) {
	r := shellProject(t, nil)
	r.Branch("wave/7-fine", "Add", files{"a.txt": "a\n", "b.txt": "b\n"})
	r.Branch("wave/8-broken", "Break", files{"lib.sh": "double() { echo 0; }\n"})
	for report, drift := range map[string]string{
		`{"issue": "#7", "branch": "wave/7-fine", "tests": "1 passed", "filesChanged": {"new": ["a.txt", "b.txt"]}}`: "",
		`{"tests": "4 passed"}`:                                 "verify has only 1 test",
		`{"filesChanged": {"new": ["a.txt", "b.txt", "c.go"]}}`: "doesn't change: c.go",
		`{"filesChanged": {"new": ["a.txt"]}}`:                  "leaves out files that the branch changes: b.txt",
		`{"issue": 8}`:                                          "about issue 8",
		`{"branch": "other"}`:                                   `about the branch "other"`,
	} {
		if record := r.review(t, Request{Branch: "wave/7-fine", Report: textFile(report)}); drift == "" {
			want(t, record, Approve)
		} else {
			want(t, record, ChangesRequested, "report-drift")
			says(t, record, drift)
		}
	}
	want(t, r.review(t, Request{Branch: "wave/8-broken", Report: textFile(`{"tests": "pass"}`)}), ChangesRequested, "verify-failed", "report-drift")
	want(t, r.review(t, Request{Branch: "wave/8-broken", Report: textFile(`{"tests": "1 failed", "lint": "clean"}`)}), ChangesRequested, "verify-failed")
}

func TestServicesServeVerifyAndProbes(t *testing.T) {
	fixtures.Need(t, "redis-server", "--version")
	fixtures.NeedSandbox(t)
	t.Parallel()
	r := newRig(t, fixtures.NewRepo(t, files{
		PolicyPath: "services: [{run: redis-server --port 6400 --save '', ready: redis-cli -p 6400 ping}]\nverify: [redis-cli -p 6400 ping]", "seed": "",
	}), probe.ModeBwrap)
	want(t, r.try(t, "row", "Seed", files{"seed": "set a 1\n"}, "It seeds probe: `redis-cli -p 6400 <seed; [ $(redis-cli -p 6400 exists a) = 1 ]`"), Approve)
}
