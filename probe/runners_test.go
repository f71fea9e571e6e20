package probe

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"wavegate/fixtures"
)

// Each suite has a test that passes, one that fails and one that is skipped.
var suites = files{
	"go.mod": "module cart\n\ngo 1.22\n",
	"cart_test.go": `package cart

import "testing"

func TestGood(t *testing.T) {}
func TestBad(t *testing.T) {
	t.Run("sub", func(t *testing.T) {
		t.Errorf("got 1")
	})
}
func TestLater(t *testing.T) { t.Run("sub", func(t *testing.T) { t.Skip() }) }
`,
	"broken/go.mod":         "module broken\n\ngo 1.22\n",
	"broken/broken_test.go": "package broken\n\nvar _ = Missing\n",
	"test_cart.py": `import unittest
class Cart(unittest.TestCase):
    def test_good(self): pass
    def test_bad(self):
        self.assertEqual(1, 2)
    @unittest.skip("later")
    def test_later(self): pass
`,
	"broken/test_broken.py": "from os import missing\n",
	"cart.test.mjs": `import {describe, test} from 'node:test'
import assert from 'node:assert'
describe('cart', () => {
  test('good', () => {})
  test('bad', () => {
    assert.equal(1, 2)
  })
  test.skip('later', () => {})
})
`,
	"broken/broken.test.mjs": "import {missing} from 'node:os'\n",
	"empty.test.mjs":         "\n",
	"Cargo.toml":             "[package]\nname = \"cart\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
	"src/lib.rs":             "#[test]\nfn good() {}\n#[test]\nfn bad() {\n    assert_eq!(1, 2);\n}\n#[test]\n#[ignore]\nfn later() {}\n",
	"vitest/package.json":    `{"type": "module"}`,
	"vitest/cart.spec.js": `// Run with --globals.
test('good', () => {})
test('bad', () => {
  expect(1).toBe(2)
})
test.skip('later', () => {})
`,
	"vitest/broken.spec.js": "import './missing.js'\n",
}

func digestOf(r Result) string {
	text := fmt.Sprintf("%d/%d/%d", r.Passed, r.Failed, r.Skipped)
	for _, failure := range r.Failures {
		if failure.Kind == TestFailure || failure.Kind == Diagnostic {
			text += fmt.Sprintf(" %s@%s:%d", failure.Name, failure.Path, failure.Line)
		}
	}
	if r.Unbuilt {
		return "unbuilt" + strings.TrimLeft(text, "0123456789/")
	}
	return text
}

func TestRealRunners(t *testing.T) {
	t.Parallel()
	type example struct{ line, junit, want string }
	for _, runner := range []struct {
		need     []string
		quick    bool // enough for -short
		dir      string
		examples []example
	}{
		{need: []string{"go", "version"}, examples: []example{
			{"go test -json .", "", "1/1/1 TestBad/sub@cart_test.go:8"},
			{"go test .", "", "1/1/1 TestBad/sub@cart_test.go:8"},
			{"go test -run TestGood . >/dev/null; go test -run TestGood .", "", "1/0/0"},
			{"go test -run TestNothing .", "", "0/0/0"},
			{"go test -run TestBad/nothing .", "", "0/0/0"},
			{"cd broken; go test -json .", "", "unbuilt @broken_test.go:3"},
			{"cd broken; go vet .", "", "unbuilt @broken_test.go:3"},
		}},
		{need: []string{"pytest", "--version"}, examples: []example{
			{"pytest test_cart.py", "", "1/1/1 Cart::test_bad@test_cart.py:5"},
			{"pytest test_cart.py --junitxml=out.xml", "out.xml", "1/1/1 test_bad@test_cart.py:5"},
			{"pytest test_cart.py -k nothing", "", "unbuilt"},
			{"pytest broken", "", "unbuilt"},
		}},
		{need: []string{"python3", "--version"}, quick: true, examples: []example{
			{"python3 -m unittest test_cart", "", "1/1/1 test_bad@test_cart.py:5"},
			{"cd broken; python3 -m unittest test_broken", "", "unbuilt test_broken@broken/test_broken.py:1"},
		}},
		{need: []string{"node", "--version"}, examples: []example{
			{"node --test --test-reporter=tap cart.test.mjs", "", "1/1/1 cart > bad@cart.test.mjs:6"},
			{"node --test --test-reporter=spec cart.test.mjs", "", "1/1/1 cart > bad@cart.test.mjs:6"},
			{"node --test empty.test.mjs", "", "0/0/0"},
			{"node --test broken/broken.test.mjs", "", "unbuilt"},
		}},
		{need: []string{"cargo", "--version"}, examples: []example{
			{"cargo test --offline", "", "1/1/1 bad@src/lib.rs:5"},
			{"cargo test --offline nothing", "", "0/0/0"},
		}},
		{need: []string{"vitest", "--version"}, dir: "vitest", examples: []example{
			{"vitest --globals run cart", "", "1/1/1 bad@cart.spec.js:4"},
			{"vitest --globals run cart --reporter=junit --outputFile=out.xml", "out.xml", "1/1/1 bad@cart.spec.js:4"},
			{"vitest --globals run cart --reporter=tap-flat", "", "1/1/1 bad@vitest/cart.spec.js:4"},
			{"vitest --globals run broken", "", "unbuilt"},
		}},
	} {
		t.Run(runner.need[0], func(t *testing.T) {
			if testing.Short() && !runner.quick {
				t.Skip("-short: this toolchain is slow to start")
			}
			t.Parallel()
			fixtures.Need(t, runner.need...)
			config, env := Config{Mode: ModeAuto, Limits: Limits{Memory: 4 << 30, Processes: 2048}}, map[string]string{}
			if runner.need[0] == "go" {
				warm := fixtures.WarmGo(t)
				config.Expose, env["PATH"] = []string{warm}, warm+":$PATH"
			}
			w := newTestRepo(t, config, suites).checkout()
			for _, example := range runner.examples {
				got := run(t, w, Command{Line: example.line, Dir: runner.dir, JUnit: example.junit, Env: env})
				if digestOf(got) != example.want {
					t.Errorf("%s: got %q, want %q\n%+v", example.line, digestOf(got), example.want, got)
				}
			}
		})
	}
}

func TestWhatIsNoPass(t *testing.T) {
	t.Parallel()
	const report = `<testsuite><testcase name="all good"/></testsuite>`
	w := newTestRepo(t, Config{Mode: ModeNone}, files{"out.xml": report}).checkout()
	for name, command := range map[string]Command{
		"a committed report": {Line: "true", JUnit: "out.xml"},
		"a linked report":    {Line: "echo '" + report + "' >real; ln -s real out.xml", JUnit: "out.xml"},
		"a swallowed exit":   {Line: "printf '1..1\\nnot ok 1 - a\\n'"},
		"an earlier line":    {Line: "false\ntrue"},
	} {
		if got := run(t, w, command); got.OK() || got.Passed > 0 {
			t.Errorf("%s: %+v", name, got)
		}
	}
	if got := sh(t, w, "printf 'ok  \\tcart\\t(cached)\\n'"); !got.Cached || got.Passed > 0 {
		t.Errorf("a cached result: %+v", got)
	}
	if got := sh(t, w, "cat out.xml"); got.Output != report {
		t.Errorf("the committed report wasn't put back: %s", got.Output)
	}
}

func TestMissingTools(t *testing.T) {
	t.Parallel()
	w := newTestRepo(t, Config{Mode: ModeNone}, files{"a.txt": "a\n"}).checkout()
	got := []string{
		sh(t, w, "no-such-tool check").MissingTool,
		run(t, w, Command{Args: []string{"no-such-tool"}}).MissingTool,
		sh(t, w, "./no-such-script").MissingTool,
	}
	if want := []string{"no-such-tool", "no-such-tool", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestServicesStartBeforeTheCommand(t *testing.T) {
	t.Parallel()
	fixtures.Need(t, "redis-server", "--version")
	w := confined(t, files{"a.txt": "a\n"}).checkout()
	redis := []Service{{Run: "redis-server --port 6400 --save ''", Ready: "redis-cli -p 6400 ping"}}
	for range 2 {
		if got := run(t, w, Command{Line: "redis-cli -p 6400 incr runs", Services: redis}); got.Output != "1" {
			t.Errorf("exit %d: %s", got.ExitCode, got.Output)
		}
	}
	got := run(t, w, Command{Line: "true", Services: []Service{{Run: "exit 1", Ready: "false"}}, Timeout: time.Minute})
	if got.OK() || got.MissingTool != "the service exit 1" {
		t.Errorf("a broken service: %+v", got)
	}
}
