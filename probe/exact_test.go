package probe

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wavegate/fixtures"
	"wavegate/probe/internal/results"
)

var update = flag.Bool("update", false, "capture the runners' output anew, and rewrite what is read from it")

// captures holds each run's output in NAME.out, and what must be read from it in NAME.want.
const captures = "internal/results/testdata"

type exactRun struct {
	name, line string
	exitCode   int
}

// A line that writes out.xml is read as JUnit XML. .ci/run installs pytest9, node20 and node24.
var exactRuns = []struct {
	dir  string
	need []string
	runs []exactRun
}{
	{"go", []string{"go", "version"}, []exactRun{
		{"go-text", "go test .", 1},
		{"go-json", "go test -json .", 1},
		{"go-terse", "GOFLAGS= go test -run 'Good|Bad' .", 1},
	}},
	{"cargo", []string{"cargo", "--version"}, []exactRun{
		{"cargo-all", "cargo test --offline --no-fail-fast", 101},
		{"cargo-first", "cargo test --offline", 101},
		{"cargo-quiet", "cargo test --offline --no-fail-fast --quiet --test a --test b", 101},
		{"cargo-nocapture", "cargo test --offline --no-fail-fast --test a -- --nocapture --test-threads=1", 101},
		{"cargo-abort", "cargo test --offline --test c -- --ignored", 101},
	}},
	{"pytest", []string{"pytest", "--version"}, []exactRun{
		{"pytest", "pytest test_a.py test_b.py", 1},
		{"pytest-qq", "pytest -qq test_a.py test_b.py", 1},
		{"pytest-qq-own-list", "pytest -qq -rf test_a.py -k 'Cart or later'", 1},
		{"pytest-qq-passes", "pytest -qq -rN test_a.py -k good", 0},
		{"pytest-verbose", "pytest -v --tb=no test_a.py -k 'Cart or later'", 1},
		{"pytest-x", "pytest -x -qq --tb=short test_a.py", 1},
		{"pytest-prints", "pytest test_prints.py", 1},
		{"pytest-then-others", "pytest -qq test_b.py || python3 -m unittest test_sub.Cart.test_good; printf '1..1\\nok 1 - a\\n'", 0},
		{"pytest-junit", "pytest -x test_a.py --junitxml=out.xml", 1},
	}},
	{"pytest", []string{"pytest9", "--version"}, []exactRun{
		{"pytest9", "pytest9 test_a.py test_b.py", 1},
		{"pytest9-subtests", "pytest9 test_sub.py", 1},
		{"pytest9-subtests-qq", "pytest9 -qq test_sub.py", 1},
	}},
	{"pytest", []string{"python3", "--version"}, []exactRun{
		{"unittest-subtests", "python3 -m unittest test_sub.Cart.test_each", 1},
	}},
	{"node", []string{"node20", "--version"}, []exactRun{
		{"node-tap", "node20 --test --test-reporter=tap", 1},
		{"node-spec", "node20 --test --test-reporter=spec", 1},
		{"node-both", "node20 --test --test-reporter=spec --test-reporter=tap --test-reporter-destination=stdout --test-reporter-destination=tap.txt b.test.mjs || cat tap.txt", 0},
	}},
	{"node", []string{"node24", "--version"}, []exactRun{
		{"node24-spec", "node24 --test", 1},
		{"node24-tap", "node24 --test --test-reporter=tap", 1},
		{"node24-picked", "node24 --test --test-reporter=tap --test-name-pattern=issue a.test.mjs b.test.mjs", 0},
		{"node24-junit", "node24 --test --test-reporter=junit --test-reporter-destination=out.xml", 1},
	}},
	{"jest", []string{"jest", "--version"}, []exactRun{
		{"jest", "jest -i", 1},
		{"jest-one-file", "jest a.test", 1},
		{"jest-projects", `jest -i --verbose --config '{"displayName": "unit"}' b.test c.test`, 1},
		{"jest-bail", "jest -i --bail a.test b.test -t works --no-cache", 1},
		{"jest-picked", "jest -i -t works a.test c.test", 1},
	}},
	{"mocha", []string{"mocha", "--version"}, []exactRun{
		{"mocha", "mocha a.js", 3},
		{"mocha-hook", "mocha hook.js", 1},
		{"mocha-dot", "mocha --reporter dot a.js", 3},
	}},
	{"tape", []string{"tape"}, []exactRun{
		{"tape", withTape + "tape a.js", 1},
		{"tape-throws", withTape + "tape throws.js", 1},
	}},
	{"rspec", []string{"rspec", "--version"}, []exactRun{
		{"rspec-json", "rspec --format progress --format json", 1},
		{"rspec-text", "rspec", 1},
		{"rspec-unloaded", "rspec --format json broken", 1},
	}},
	{"minitest", []string{"rake", "--version"}, []exactRun{
		{"minitest", "rake test TESTOPTS=-v", 1},
		{"minitest-terse", "rake test", 1},
	}},
	{"ctest", []string{"cmake", "--version"}, []exactRun{
		{"ctest-verbose", "cmake -S . -B build && cmake --build build && ctest --test-dir build -V", 8},
		{"ctest-terse", "ctest --test-dir build -R plain", 8},
		{"ctest-none", "ctest --test-dir build -R nothing", 0},
		{"ctest-unlinked", "cmake --build build --target unlinked", 2},
	}},
	{"java", []string{"mvn", "--version"}, []exactRun{
		// The properties of a report list the machine's.
		{"maven", "mvn -B -Dmaven.repo.local=m2 test -q || { sed '/<property /d' target/surefire-reports/TEST-*.xml >out.xml; false; }", 1},
	}},
	{"vitest", []string{"vitest", "--version"}, []exactRun{
		{"vitest-projects", "vitest run -c projects.config.js --reporter=verbose", 1},
		{"vitest-default", "vitest run --globals a.spec", 1},
		{"vitest-bail", "vitest run --globals --bail 1 a.spec", 1},
		{"vitest-tap", "vitest run --globals --reporter=tap a.spec", 1},
		{"vitest-tap-flat", "vitest run --globals --reporter=tap-flat a.spec", 1},
	}},
}

// withTape lets a test require the tape that is on PATH.
const withTape = `NODE_PATH=$(dirname "$(realpath "$(command -v tape)")")/../.. `

func projects() files {
	text, all := string(must(os.ReadFile("testdata/projects.txt"))), files{}
	heading := regexp.MustCompile(`(?m)^-- (.*) --\n`)
	contents := heading.Split(text, -1)[1:]
	for i, m := range heading.FindAllStringSubmatch(text, -1) {
		all[m[1]] = contents[i]
	}
	return all
}

// listing is all that was read, in an order that doesn't depend on which file ran first.
func listing(r Results) string {
	var lines []string
	for _, test := range r.Tests {
		lines = append(lines, fmt.Sprintf("%s: %s | %s", test.Status, test.Suite, test.Name))
	}
	for _, f := range r.Failures {
		lines = append(lines, fmt.Sprintf("why (%s, unbuilt %t): %s | %s | %s:%d | %s", f.Kind, f.Unbuilt, f.Suite, f.Name, f.Path, f.Line, f.Message))
	}
	slices.Sort(lines)
	return fmt.Sprintf("%d passed, %d failed, %d skipped; unbuilt %t, stopped early %t\n%s\n",
		r.Passed, r.Failed, r.Skipped, r.Unbuilt, r.StoppedEarly, strings.Join(lines, "\n"))
}

var messages = regexp.MustCompile(`(?m)^(why .*?:\d+ \| ).+$`)

func TestRunnersAreReadExactly(t *testing.T) {
	t.Parallel()
	for _, runner := range exactRuns {
		t.Run(runner.need[0], func(t *testing.T) {
			if testing.Short() {
				t.Skip("-short: this toolchain is slow to start")
			}
			t.Parallel()
			if slices.Contains(strings.Fields(os.Getenv("UNINSTALLABLE")), runner.need[0]) {
				t.Skip(".ci/run can't install this version without micromamba")
			}
			fixtures.Need(t, runner.need...)
			w := newTestRepo(t, Config{Mode: ModeNone}, projects()).checkout()
			for _, example := range runner.runs {
				path := filepath.Join(captures, example.name)
				command := Command{Line: "s=0; { " + example.line + "; } >out.txt 2>&1 || s=$?; cat out.txt; exit $s", Dir: runner.dir}
				if strings.Contains(example.line, "out.xml") {
					command.JUnit = "out.xml"
				}
				got := run(t, w, command)
				if *update {
					capture(t, w, command, path)
					store(t, path+".want", listing(got.Results))
				}
				// A message's wording varies with the runner's version, so only captured output is held to it.
				outline := func(text string) string { return messages.ReplaceAllString(text, "$1…") }
				if want := string(must(os.ReadFile(path + ".want"))); got.ExitCode != example.exitCode || outline(listing(got.Results)) != outline(want) {
					t.Errorf("%s: exit %d, got\n%swant\n%s\n%s", example.line, got.ExitCode, listing(got.Results), want, got.Output)
				}
			}
		})
	}
}

func store(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

// capture stores what a command printed and reported, with the paths that the sandbox would show.
func capture(t *testing.T, w *Worktree, command Command, path string) {
	t.Helper()
	for name, extension := range map[string]string{"out.txt": ".out", command.JUnit: ".xml"} {
		if name != "" {
			text := string(must(os.ReadFile(filepath.Join(w.Path(), command.Dir, name))))
			store(t, path+extension, strings.ReplaceAll(text, w.Path(), "/work"))
		}
	}
}

func TestCapturedOutputIsReadExactly(t *testing.T) {
	if *update {
		t.Skip("-update rewrites the captures")
	}
	t.Parallel()
	for _, runner := range exactRuns {
		for _, example := range runner.runs {
			path := filepath.Join(captures, example.name)
			output := string(must(os.ReadFile(path + ".out")))
			got := results.Read(output, "/work", example.exitCode, "")
			if report, err := os.ReadFile(path + ".xml"); err == nil {
				got = must(results.ReadJUnit([][]byte{report}, output, "/work", example.exitCode))
			}
			if want := string(must(os.ReadFile(path + ".want"))); listing(got) != want {
				t.Errorf("%s: got\n%swant\n%s", example.name, listing(got), want)
			}
		}
	}
}
