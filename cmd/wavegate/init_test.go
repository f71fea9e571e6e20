package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wavegate/fixtures"
	"wavegate/review"
)

// Each project has one test, which passes while the file that it checks says 1.
func TestInitWritesAPolicyThatWorks(t *testing.T) {
	skipIfShort(t, toolchains)
	t.Parallel()
	const goTest = "package a\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) {\n\tif n != 1 {\n\t\tt.Fail()\n\t}\n}\n"
	const nodeTest = "require('node:test')('a', () => require('node:assert').equal(require('./n.js'), 1))\n"
	for name, c := range map[string]struct {
		need, found, file, content string
		project                    files
	}{
		"go": {"go version", "Go in a, Go in a/nested", "a/nested/n.go", "package a\n\nvar n = 1\n", files{
			"go.work": "go 1.22\nuse ./a\n", "a/go.mod": "module a\ngo 1.22\n", "a/a.go": "package a\n", "a/nested/go.mod": "module b\ngo 1.22\n", "a/nested/a_test.go": goTest,
			"a/testdata/go.mod": "module c\n", "a/testdata/c.go": "broken",
		}},
		"node": {"npm --version", "Node\n", "packages/a/n.js", "module.exports = 1\n", files{
			"package.json": `{"workspaces": ["packages/*"]}`, "packages/a/package.json": `{"name": "a", "scripts": {"test": "node --test"}}`, "packages/a/a.test.js": nodeTest,
		}},
		"pytest": {"pytest --version", "Python in api", "api/src/n.py", "n = 1\n", files{
			"api/pyproject.toml": "[project]\nname = 'a'\ndependencies = []\n", "api/tests/test_a.py": "from n import n\ndef test_a():\n    assert n == 1\n",
		}},
		"unittest": {"python3 --version", "Python\n", "n.py", "n = 1\n", files{
			"tests/test_a.py": "import unittest\nfrom n import n\nclass A(unittest.TestCase):\n    def test_a(self):\n        self.assertEqual(n, 1)\n",
		}},
		"rust": {"cargo --version", "Rust\n", "a/src/lib.rs", "pub const N: u32 = 1;\n", files{
			"Cargo.toml": "[workspace]\nmembers = ['a']\n", "a/Cargo.toml": "[package]\nname = 'a'\nversion = '0.1.0'\nedition = '2021'\n",
			"a/tests/a.rs": "#[test]\nfn a() { assert!(a::N < 2 && a::N > 0); }\n",
		}},
		"make": {"make --version", "Make\n", "n", "1\n", files{"Makefile": "check: n\n\tgrep -qx 1 n\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			fixtures.Need(t, strings.Fields(c.need)...)
			project := files{review.PolicyPath: fixtures.Deleted, c.file: c.content}
			maps.Copy(project, c.project)
			u := newUser(t, project)
			if name == "go" {
				u.useWarmGo()
			}
			u.expect(0, "init --no-trial", "Found: "+c.found)
			u.expect(2, "init", "--force")
			u.Commit("Add the policy", nil)
			u.Push("main")

			u.Branch("fine", "Explain", files{"README.md": "A shop.\n"})
			if record := u.record("fine"); record.Outcome != review.Approve || len(record.Findings) > 0 || strings.Contains(record.Headline, "no test ran") {
				t.Errorf("%s: %s %v %+v", record.Headline, record.Checks, record.Problems, record.Findings)
			}
			u.Branch("broken", "Break", files{c.file: strings.Replace(c.content, "1", "7", 1)})
			u.expect(1, "review broken", "verify-failed")
		})
	}
}

func TestReplay(t *testing.T) {
	u := newUser(t, nil)
	u.Branch("merged", "Add", feature())
	u.Commit("Explain", files{"README.md": "A shop.\n"})
	u.Git("merge", "--quiet", "--no-ff", "--message", "Merge the feature", "merged")
	u.Commit("Break it", breakage())
	u.Push("main")
	u.expect(0, "init --replay 9", "changes-requested  Break it", "approve            Merge the feature", "2 of 3 changes would have been approved")
	equal(t, "left behind", u.Git("status", "--short")+u.Git("for-each-ref", "refs/review"), "")
}

// In each workspace, app uses core, and has the only test of it. Nothing uses other.
func TestAWorkspaceRunsOnlyThePackagesThatAChangeConcerns(t *testing.T) {
	skipIfShort(t, toolchains)
	t.Parallel()
	goTest := func(imports, condition string) string {
		return "package p\n\nimport (\n\t\"testing\"\n" + imports + ")\n\nfunc TestN(t *testing.T) {\n\tif " + condition + " {\n\t\tt.Fail()\n\t}\n}\n"
	}
	nodeTest := func(value string) string {
		return "require('node:test')('n', () => require('node:assert').equal(" + value + ", 1))\n"
	}
	nodePackage := func(name, more string) string {
		return `{"name": "` + name + `", "version": "1.0.0", "scripts": {"test": "node --test"}` + more + `}`
	}
	crate := func(name, more string) string {
		return "[package]\nname = 'p-" + name + "'\nversion = '0.1.0'\nedition = '2021'\n" + more
	}
	for name, c := range map[string]struct {
		need, core, content string
		project, newPackage files
	}{
		"go": {"go version", "p/core/n.go", "package core\n\nvar N = 1\n", files{
			"go.work": "go 1.22\nuse (\n./p/app\n./p/core\n./p/other\n)\n", "p/core/go.mod": "module x/core\ngo 1.22\n",
			"p/app/go.mod": "module x/app\ngo 1.22\n", "p/app/n_test.go": goTest("\t\"x/core\"\n", "core.N != 1"),
			"p/other/go.mod": "module x/other\ngo 1.22\n", "p/other/n_test.go": goTest("", "false"),
		}, files{
			"go.work":      "go 1.22\nuse (\n./p/app\n./p/core\n./p/other\n./p/new\n)\n",
			"p/new/go.mod": "module x/new\ngo 1.22\n", "p/new/n_test.go": goTest("", "true"),
		}},
		"npm": {"npm --version", "p/core/index.js", "module.exports = 1\n", files{
			"package.json": `{"workspaces": ["p/*"]}`, "p/core/package.json": `{"name": "core", "version": "1.0.0"}`,
			"p/app/package.json": nodePackage("app", `, "dependencies": {"core": "file:../core"}`), "p/app/n.test.js": nodeTest("require('core')"),
			"p/other/package.json": nodePackage("other", ""), "p/other/n.test.js": nodeTest("1"),
		}, files{"p/new/package.json": nodePackage("new", ""), "p/new/n.test.js": nodeTest("2")}},
		"cargo": {"cargo --version", "p/core/src/lib.rs", "pub const N: u32 = 1;\n", files{
			"Cargo.toml": "[workspace]\nmembers = ['p/*']\n", "p/core/Cargo.toml": crate("core", ""),
			"p/app/Cargo.toml":   crate("app", "[dependencies]\np-core = {path = '../core'}\n"),
			"p/app/src/lib.rs":   "#[test]\nfn n() { assert_eq!(p_core::N, 1); }\n",
			"p/other/Cargo.toml": crate("other", ""), "p/other/src/lib.rs": "#[test]\nfn n() {}\n",
		}, files{"p/new/Cargo.toml": crate("new", ""), "p/new/src/lib.rs": "#[test]\nfn n() { panic!() }\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			fixtures.Need(t, strings.Fields(c.need)...)
			project := files{review.PolicyPath: fixtures.Deleted, c.core: c.content}
			maps.Copy(project, c.project)
			u := newUser(t, project)
			if name == "go" {
				u.useWarmGo()
			}
			u.expect(0, "init", "2 tests passed in ")
			u.Commit("Add the policy", nil)
			u.Push("main")

			u.Branch("broken", "Break", files{c.core: strings.Replace(c.content, "1", "7", 1), "p/core/look.css": "a {}\n"})
			record := u.record("broken")
			equal(t, "a broken dependency", record.Outcome, review.ChangesRequested)
			holds(t, record.Checks, "tests in p/app: 1 failed", "tests in p/other: skipped", "whole workspace: skipped")

			u.Branch("new", "Add a package", c.newPackage)
			record = u.record("new")
			equal(t, "a new package whose test fails", record.Outcome, review.ChangesRequested)
			holds(t, record.Checks, "whole workspace: 1 failed, 2 passed")
		})
	}
}

func TestInitSaysWhatItsPolicyLacks(t *testing.T) {
	fixtures.Need(t, "make", "--version")
	u := newUser(t, files{review.PolicyPath: fixtures.Deleted, "Makefile": "test:\n\t@: $${SHOP_NAME?} && sh run-tests.sh\n"})
	u.Write(files{"tests/uncommitted.sh": "true\n"})
	u.expect(0, "init", "Tried: main at "+u.Git("rev-parse", "--short=7", "main"), "make tests: The variable SHOP_NAME isn't set", "under env", "Next:")
	written := string(must(os.ReadFile(filepath.Join(u.Dir, review.PolicyPath))))

	mended := "init --config " + u.file("mended.yml", written+"env: {SHOP_NAME: shop}\n")
	trial := decoded[initResult](u, 0, mended).Trial
	equal(t, "passed, commands and needs", fmt.Sprint(trial.Passed, len(trial.Commands), trial.Needs, trial.DurationMs > 0), "1 1 [] true")
	equal(t, "left behind", u.Git("for-each-ref", "refs/review")+fmt.Sprint(strings.Count(u.Git("worktree", "list"), "\n")), "0")
	u.expect(0, "init --config "+u.file("p.yml", "setup: [no-such-tool]\n"+shopPolicy), "no-such-tool is missing")
	u.expect(0, "init --config "+u.file("p.yml", ""), "No test ran")
	u.expect(0, "init --config "+u.file("p.yml", "verify: [git diff origin/main...HEAD && sh run-tests.sh]"), "1 test passed")
	for _, flags := range []string{"--force --no-trial", "--dry-run"} {
		equal(t, "the trial of "+flags, decoded[initResult](u, 0, "init "+flags).Trial, nil)
	}

	u.Git("remote", "set-url", "origin", filepath.Join(t.TempDir(), "gone"))
	u.expect(0, mended, "1 test passed in ")
	u.expect(0, "init --force --remote origin", "Wrote:", "Tried: nothing", "branches of origin")
	equal(t, "the policy", string(must(os.ReadFile(filepath.Join(u.Dir, review.PolicyPath)))), written)
}

func TestDoctorWarnsOfWhatAPolicyLeavesUnchecked(t *testing.T) {
	const tested = `"scripts": {"test": "node --test"}}`
	u := newUser(t, files{
		review.PolicyPath: "version: 1\n", "package.json": `{"workspaces": ["*"]}`,
		"a/package.json": `{"name": "a", ` + tested, "b/package.json": `{"name": "b", ` + tested,
	})
	u.expect(0, "doctor", "warn policy", "it verifies nothing")
	u.expect(0, "init --force --no-trial")
	u.Commit("Add the policy", nil)
	u.Push("main")
	u.expect(0, "doctor", "ok   policy")
	u.Write(files{"a/index.js": "require('b')\n"})
	u.expect(0, "doctor", "warn policy", `"node tests in a" depends on b/**`)
}
