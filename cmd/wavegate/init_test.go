package main

import (
	"maps"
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
			u.expect(0, "init", "Found: "+c.found)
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
