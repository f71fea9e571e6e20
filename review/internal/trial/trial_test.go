package trial

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"wavegate/internal/lists"
	"wavegate/probe"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/input"
	"wavegate/review/internal/policy"
)

func parsed(t *testing.T, text string) *policy.Policy {
	t.Helper()
	p, err := policy.Parse(input.File{Name: "policy", Content: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func ran(name string, result probe.Result) evidence.Check {
	return evidence.Check{Step: policy.Step{Name: name}, Head: evidence.Attempts{{Result: result}}}
}

func TestAFailureNamesWhatSuppliesItsNeed(t *testing.T) {
	prints := func(output string) evidence.Attempt {
		return evidence.Attempt{Result: probe.Result{ExitCode: 1, Output: output}}
	}
	inSetup := func(output string) evidence.Attempt {
		return evidence.Attempt{Result: prints(output).Result, BrokenSetup: "install"}
	}
	found := func(r probe.Results) evidence.Attempt {
		return evidence.Attempt{Result: probe.Result{ExitCode: 1, Results: r}}
	}
	for want, run := range map[string]evidence.Attempt{
		"setup: pnpm is missing":                                    found(probe.Results{MissingTool: "pnpm"}),
		"services: Docker is needed,":                               found(probe.Results{MissingTool: "docker"}),
		"services: Docker is needed":                                prints("dial unix /var/run/docker.sock: connect: connection refused"),
		`services: The service "redis" never`:                       found(probe.Results{MissingTool: "the service redis"}),
		"services: A server is needed":                              found(probe.Results{Failures: []probe.Failure{{Message: "connect ECONNREFUSED 127.0.0.1:5432"}}}),
		"setup: The network is needed":                              prints("dial tcp: lookup example.com on [::1]:53: read: connection refused"),
		"env: The variable DATABASE_URL isn't set":                  prints("Error: DATABASE_URL is not set"),
		"env: The variable TOKEN isn't set":                         prints("KeyError: 'TOKEN'"),
		"setup: yaml can't be loaded":                               prints("ModuleNotFoundError: No module named 'yaml'"),
		"timeout: The time ran out":                                 {Result: probe.Result{TimedOut: true}},
		"verify: It fails with exit code 1":                         prints("the name is required"),
		": Tests fail: adds":                                        found(probe.Results{Failures: []probe.Failure{{Kind: probe.TestFailure, Name: "adds"}}}),
		"WAVEGATE_SETUP_HOSTS: Setup may not reach npm.example:443": inSetup("E403\n" + `wavegate: setup may not reach "npm.example:443", which`),
		"WAVEGATE_GRANTS_FILE: A registry wants":                    inSetup("npm error code E401"),
		"setup: Setup fails":                                        inSetup("Cannot find module 'a'"),
	} {
		if need := needOf(run); !strings.HasPrefix(need.Key+": "+need.Problem, want) || need.Mend == "" || need.Output != run.Output {
			t.Errorf("got %+v, want %s", need, want)
		}
	}
	if need := needOf(found(probe.Results{Failures: []probe.Failure{{Kind: probe.TestFailure, Name: "adds", Message: "got 3"}}})); need.Output != "adds: got 3" {
		t.Errorf("a failed test shows %q", need.Output)
	}
}

func TestATrialSumsUpItsCommands(t *testing.T) {
	passes := probe.Result{Results: probe.Results{Readable: true, Passed: 3, Skipped: 1}, Duration: time.Second}
	lacksTool := probe.Result{ExitCode: 127, Results: probe.Results{MissingTool: "tsc"}}
	brokenSetup := evidence.Check{Head: evidence.Attempts{{Result: probe.Result{ExitCode: 1}, BrokenSetup: "install"}}}
	for want, checks := range map[string][]evidence.Check{
		"6 2 2000 3 []":            {ran("lint", probe.Result{}), ran("a", passes), ran("b", passes)},
		"3 1 1000 3 [setup[a b]]":  {ran("a", lacksTool), ran("b", lacksTool), ran("c", passes)},
		"0 0 0 0 [setup[install]]": {brokenSetup, {}},
		"0 0 0 1 [results[]]":      {ran("tests", probe.Result{})},
		"0 0 0 1 [verify[]]":       {ran("tests", probe.Result{Results: probe.Results{Readable: true}})},
		"0 0 0 0 [verify[]]":       nil,
	} {
		trial := Read(policy.Default(), checks)
		needs := lists.Map(trial.Needs, func(need Need) string { return need.Key + fmt.Sprint(need.Commands) })
		if got := fmt.Sprint(trial.Passed, trial.Skipped, trial.DurationMs, len(trial.Commands), needs); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestGaps(t *testing.T) {
	drafted := parsed(t, `verify: [{name: app, run: npm test, paths: ["p/app/**", "p/core/**", package.json]}]`)
	for verify, want := range map[string]string{
		`[]`:                                 "it verifies nothing",
		`["true", echo no tests yet]`:        "it verifies nothing",
		`[{run: pytest, user_facing: true}]`: "unless the risk is high",
		`[go vet ./..., npm run lint]`:       "runs no tests",
		`[{check: build}]`:                   "on the command line",
		`[go vet ./..., ./ci]`:               "",
		`[echo start && make]`:               "",
		`[{name: app, run: npm test, paths: ["p/app/**"]}]`: `"app" depends on p/core/**, which`,
		`[{name: app, run: npm test, paths: [p]}]`:          "",
		`[{name: app, run: npm test}]`:                      "",
	} {
		got := strings.Join(lists.Map(Gaps(parsed(t, "verify: "+verify), drafted), func(need Need) string { return need.Problem }), "")
		if !strings.Contains(got, want) || (want == "") != (got == "") {
			t.Errorf("%s: got %q, want %q", verify, got, want)
		}
	}
}
