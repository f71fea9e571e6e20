package policy

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"wavegate/gitops"
	"wavegate/internal/glob"
	"wavegate/probe"
	"wavegate/review/internal/input"
)

func parse(text string) (*Policy, error) {
	return Parse(input.File{Name: "p.yml", Content: []byte(text)})
}

func TestEveryKey(t *testing.T) {
	got, err := parse("\ufeff" + strings.ReplaceAll(`---
version: 1
branches: ["agent/{id}/*"]
mode: observe
env: {CGO_ENABLED: 0, GO: 1.20}
setup:
  - go mod download   # a comment
services:
  - {run: redis-server, ready: redis-cli ping}
verify:
  - &types
    name: types
    run: go vet ./...
    first: true
  - <<: *types
    name: tests
    first: false
    run: |
      pytest
    paths: "**/*.py"
    dir: .\api\
    timeout: 90s
    results: junit:out.xml
    user_facing: yes
tests: {files: ["t/**"], commands: [pytest], timeout: 1m}
protected: []
public_api: ["api/**"]
user_facing: [web]
falsify: 0
checkout: {submodules: false, lfs: false}
unproven: disclose
strict_prs: true
maintainers: [a-login]
fix_rounds: 2
confirm: never
foresight: false
expectations: docs/expectations.md
notify: {dispatch: mend, mention: claude, quiet: 5m}
plan: {written: Isolated Refactor, nod: public-api-change}
`, "\n", "\r\n"))
	want := &Policy{
		Branches: []string{"agent/{id}/*"}, Observe: true, Env: map[string]string{"CGO_ENABLED": "0", "GO": "1.20"},
		Setup:    []Step{{Name: "go mod download", Run: "go mod download", Dir: ".", Timeout: DefaultTimeout}},
		Services: []probe.Service{{Run: "redis-server", Ready: "redis-cli ping"}},
		Verify: []Step{
			{Name: "types", Run: "go vet ./...", Dir: ".", Timeout: DefaultTimeout, First: true},
			{Name: "tests", Run: "pytest", Dir: "api", Timeout: 90 * time.Second, Paths: glob.Set{"**/*.py"}, HasResults: true, JUnit: "out.xml", UserFacing: true},
		},
		TestFiles: glob.Set{"t/**"}, TestCommands: []string{"pytest"}, ProbeTimeout: time.Minute,
		Protected: glob.Set{}, PublicAPI: glob.Set{"api/**"}, UserFacing: glob.Set{"web"},
		DiscloseUnproven: true, StrictPRs: true, Maintainers: []string{"a-login"}, FixRounds: 2, Expectations: "docs/expectations.md", Confirm: ConfirmNever,
		Notify: Notify{"mend", "@claude", 5 * time.Minute}, PlanFrom: "isolated-refactor", NodFrom: "public-API-change",
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v, %v\nwant %+v", got, err, want)
	}
	for _, empty := range []string{"", "# nothing yet\n", "verify:\nprotected:\n"} {
		if got, err := parse(empty); err != nil || !reflect.DeepEqual(got, Default()) {
			t.Errorf("%q: got %+v, %v", empty, got, err)
		}
	}
}

func TestFaultsNameLineAndMend(t *testing.T) {
	for text, want := range map[string]string{
		"version: 1\nverfy: []":              `p.yml:2: unknown key "verfy" → did you mean "verify"?`,
		"verify:\n  - run: a\n    timout: 1": `p.yml:3: unknown key "timout" → did you mean "timeout"?`,
		"verify:\n  - name: a":               "p.yml:2: this entry has no command",
		"verify: [a, a]":                     `p.yml:1: two commands are named "a"`,
		"verify: [{run: a, timeout: 10}]":    `p.yml:1: "10" is not a duration`,
		"verify: [{run: a, dir: ../x}]":      `p.yml:1: "../x" leads out of the repository`,
		"verify: [{run: a, results: xml}]":   `p.yml:1: "xml" is not allowed here → write go-json or tap or junit:PATH`,
		"verify:\n  - ! grep x":              "p.yml:2: YAML reads a value that starts with !",
		"verify: [a]\nverify: [b]":           "p.yml:2: this is not valid YAML",
		"verify: [a\nmode: gate":             "this is not valid YAML",
		"mode: gate\n---\nverify: [a]":       "p.yml:3: a second YAML document",
		"protected:\n  - **/x":               "quote values that hold : * or #",
		"notify: {mention: '@a @b'}":         "is not a login",
		"plan: {nod: high}":                  "is not a risk class",
		"version: 2":                         "p.yml:1: this wavegate reads version 1",
		"- a":                                "p.yml:1: keys and values belong here",
		"branches: ['w/{issue}']":            "is not a branch pattern",
	} {
		_, err := parse(text)
		if fault, ok := errors.AsType[*gitops.InputError](err); !ok || !strings.Contains(fault.Problem+" → "+fault.Mend, want) {
			t.Errorf("%q: got %+v, want %s", text, fault, want)
		}
	}
}

func TestRow(t *testing.T) {
	p := Default()
	p.Branches = append([]string{"agent/*"}, p.Branches...)
	for branch, want := range map[string]string{"wave/42-a/b": "42", "claude/issue-007-x": "7", "agent/9-x": "", "wave/x-1": "no", "my/wave/1-a": "no"} {
		if got, isRow := p.Row(branch); isRow != (want != "no") || (isRow && got != want) {
			t.Errorf("%s: got %q, %v", branch, got, isRow)
		}
	}
}
