package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestDescribesFix(t *testing.T) {
	for message, want := range map[string]bool{
		"fix: keep the port":                                    true,
		"Prevent a panic on empty input":                        true,
		"Keep the port\n\nCloses #12":                           true,
		"Merge pull request #3 from a/b\n\nHandle empty input":  true,
		"Merge pull request #3 from a/fix-port\n\nAdd a parser": false,
		"Merge branch 'fix-port'":                               false,
		"Add a prefix option\n\nThis avoids a bug.":             false,
		`Revert "fix: keep the port"`:                           false,
		"Fix typos found by codespell":                          false,
		"Correct all complaints from golint":                    false,
		"fix: #846 (#847)":                                      false,
		"closes https://github.com/a/b/issues/15":               false,
		"Fixes issue #12":                                       false,
		"fix(deps): update the parser":                          false,
		"Bump the parser to fix a crash":                        false,
	} {
		if got := describesFix(message); got != want {
			t.Errorf("%q: got %v", message, got)
		}
	}
}

func TestOtherFixHasAnotherIssue(t *testing.T) {
	for issues, want := range map[string]string{"abcd": "cdab", "abc": "bca", "ab": "ba", "abac": "ccbb", "aa": "--", "a": "-"} {
		var fixes []fix
		for _, issue := range issues {
			fixes = append(fixes, fix{issue: string(issue)})
		}
		got := ""
		for i := range fixes {
			other, found := otherFix(fixes, i)
			if !found {
				other.issue = "-"
			}
			got += other.issue
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", issues, got, want)
		}
	}
}

func TestCommandFor(t *testing.T) {
	goFiles := map[string]string{
		"a_test.go": "func TestA(t *testing.T) {}\nfunc helper() {}\n", "x/b_test.go": "func TestB(t *testing.T) {}\n", "z_test.go": "func TestZ(",
	}
	for _, c := range []struct {
		runner string
		files  map[string]string
		want   string
	}{
		{"go test", goFiles, "go test . ./x -run '^(TestA|TestB|TestZ)$'"},
		{"go test", nil, "go test ./..."},
		{"pytest", map[string]string{"tests/test_b.py": "", "tests/it's a.py": ""}, `pytest 'tests/it'"'"'s a.py' tests/test_b.py`},
		{"npm test", map[string]string{"test/a.js": ""}, "npm test -- test/a.js"},
		{"cargo test", map[string]string{"tests/parse.rs": "", "tests/util/mod.rs": ""}, "cargo test --test parse"},
	} {
		if got := commandFor(c.runner, c.files); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestWhatARecordCountsAs(t *testing.T) {
	const (
		met    = `"criteria": [{"status": "met"}]`
		setup  = `{"tree": "head", "purpose": "setup"}`
		broken = `{"tree": "head", "exitCode": 1, "tests": {"passed": 0}}`
	)
	for _, c := range []struct{ outcome, fields, want string }{
		{"approve", met + `, "findings": [{"effect": "advice"}]`, "met clean"},
		{"approve", met + `, "findings": [{"effect": "disclosure"}]`, "met"},
		{"changes-requested", met, "met blocked"},
		{"approve", `"criteria": [{"status": "met"}, {"status": "deferred"}]`, ""},
		{"approve", `"criteria": []`, "met clean"},
		{"approve", `"findings": [{"rule": "no-criteria", "effect": "disclosure"}]`, ""},
		{"questions-blocking", `"runs": []`, "blocked"},
		{"inconclusive", `"runs": []`, "blocked left-out"},
		{"questions-blocking", `"runs": [` + setup + `,` + broken + `, {"tree": "anchor", "tests": {"passed": 3}}]`, "blocked left-out"},
		{"changes-requested", `"runs": [{"tree": "head", "exitCode": 1, "tests": {"passed": 3}},` + broken + `]`, "blocked"},
		{"changes-requested", `"runs": [{"tree": "head", "purpose": "verify tests"}]`, "blocked"},
	} {
		var r record
		if err := json.Unmarshal(fmt.Appendf(nil, `{"outcome": %q, %s}`, c.outcome, c.fields), &r); err != nil {
			t.Fatal(err)
		}
		holds := map[string]bool{"met": r.isMet(), "clean": r.isClean(), "blocked": r.isBlocked(), "left-out": r.cannotRun()}
		got := slices.DeleteFunc([]string{"met", "clean", "blocked", "left-out"}, func(name string) bool { return !holds[name] })
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestScratchEnvKeepsOnlyTheSandboxSettings(t *testing.T) {
	kept := []string{"PATH=/bin", "WAVEGATE_SANDBOX_PATHS=/deps"}
	dropped := []string{"WAVEGATE_HOME=/real", "WAVEGATE_JUDGE_URL=x", "GH_TOKEN=x", "GITHUB_TOKEN=x", "GIT_DIR=/real"}
	env := scratchEnv(slices.Concat(kept, dropped), "/scratch")
	for _, entry := range append(kept, "WAVEGATE_HOME=/scratch", "WAVEGATE_GITHUB_URL=unset", "WAVEGATE_GITHUB_API_URL=unset") {
		if !slices.Contains(env, entry) {
			t.Errorf("%s is missing", entry)
		}
	}
	for _, entry := range dropped {
		if slices.Contains(env, entry) {
			t.Errorf("%s was kept", entry)
		}
	}
}
