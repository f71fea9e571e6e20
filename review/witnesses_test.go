package review

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"wavegate/fixtures"
	"wavegate/probe"
)

// clamping is a project in which a fix keeps a price from falling below zero, and ways to test that fix.
type clamping struct {
	need    []string
	verify  string
	project files
	fix     files
	// tests holds the changes to the tests, by the witness that each should give.
	tests map[string]files
}

const clamps = "A negative price is clamped to zero"

func goClamping() clamping {
	const (
		source = "package shop\n\nfunc Price(n int) int { return n }\n"
		table  = `package shop

import "testing"

func TestPrice(t *testing.T) {
	for _, c := range []struct {
		name     string
		in, want int
	}{
		{"plain", 1, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			if Price(c.in) != c.want {
				t.Fail()
			}
		})
	}
}
`
		golden = `package shop

import (
	"fmt"
	"os"
	"testing"
)

func TestList(t *testing.T) {
	if want, _ := os.ReadFile("testdata/list.golden"); fmt.Sprintln("negative price:", Price(-1)) != string(want) {
		t.Fail()
	}
}
`
	)
	return clamping{
		need: []string{"go", "version"}, verify: "go test ./...",
		project: files{
			"go.mod": "module shop\n\ngo 1.21\n", "shop.go": source, "shop_test.go": table,
			"list_test.go": golden, "testdata/list.golden": "negative price: -1\n",
		},
		fix: files{"shop.go": strings.Replace(source, "return n", "return max(n, 0)", 1), "testdata/list.golden": "negative price: 0\n"},
		tests: map[string]files{
			"TestList":                    nil,
			"TestPrice/clamps_a_negative": {"shop_test.go": strings.Replace(table, "1, 1},\n", "1, 1},\n\t\t{\"clamps a negative\", -1, 0},\n", 1)},
		},
	}
}

func pythonClamping() clamping {
	const table = "import pytest\nfrom shop import price\n\n@pytest.mark.parametrize('n, want', [\n    (1, 1),\n])\ndef test_price(n, want):\n    assert price(n) == want\n"
	return clamping{
		need: []string{"pytest", "--version"}, verify: "pytest",
		project: files{"shop.py": "def price(n):\n    return n\n", "test_shop.py": table},
		fix:     files{"shop.py": "def price(n):\n    return max(n, 0)\n"},
		tests: map[string]files{
			"test_price[-1-0]": {"test_shop.py": strings.Replace(table, "(1, 1),\n", "(1, 1),\n    (-1, 0),  # a negative is clamped\n", 1)},
			"test_x":           {"test_shop.py": table + "\ndef test_x():\n    negative = -1\n    clamped = price(negative)\n    assert clamped == 0\n"},
		},
	}
}

func nodeClamping() clamping {
	const suite = "const { test } = require('node:test')\nconst assert = require('node:assert')\nconst price = require('./shop')\n\n" +
		"test('price', async (t) => {\n  await t.test('plain', () => assert.equal(price(1), 1))\n})\n"
	const name = "clamps a negative (to $0 | 'zero')"
	return clamping{
		need: []string{"node", "--version"}, verify: "node --test",
		project: files{"shop.js": "module.exports = (n) => n\n", "shop.test.js": suite},
		fix:     files{"shop.js": "module.exports = (n) => Math.max(n, 0)\n"},
		tests: map[string]files{
			name: {"shop.test.js": strings.Replace(suite, "1))\n", "1))\n  await t.test(\""+name+"\", () => assert.equal(price(-1), 0))\n", 1)},
		},
	}
}

func rustClamping() clamping {
	const lib = "pub fn price(n: i32) -> i32 {\n    n\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn plain() {\n        assert_eq!(super::price(1), 1);\n    }\n}\n"
	fixed := strings.Replace(lib, "    n\n", "    n.max(0)\n", 1)
	return clamping{
		need: []string{"cargo", "--version"}, verify: "cargo test",
		project: files{"Cargo.toml": "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", "src/lib.rs": lib},
		fix:     files{"src/lib.rs": fixed},
		tests: map[string]files{
			"clamps_negative": {"src/lib.rs": strings.TrimSuffix(fixed, "}\n") + "    #[test]\n    fn clamps_negative() {\n        assert_eq!(super::price(-1), 0);\n    }\n}\n"},
		},
	}
}

// shellClamping prints no results, and has none of the default test commands.
func shellClamping() clamping {
	return clamping{
		need: []string{"make", "--version"}, verify: "make test",
		project: files{
			"Makefile": "test:\n\tfor t in tests/*.sh; do sh -e $$t || exit 1; done\n",
			"shop.sh":  "price() {\n\techo $1\n}\n", "tests/plain.sh": ". ./shop.sh\n[ $(price 1) = 1 ]\n",
		},
		fix:   files{"shop.sh": "price() {\n\techo $(($1 < 0 ? 0 : $1))\n}\n"},
		tests: map[string]files{"tests/negative.sh": {"tests/negative.sh": "# Prices are clamped.\n. ./shop.sh\n[ $(price -1) = 0 ]\n"}},
	}
}

func TestWitnessesAreFoundUnasked(t *testing.T) {
	for name, c := range map[string]clamping{
		"Go": goClamping(), "Python": pythonClamping(), "JavaScript": nodeClamping(), "Rust": rustClamping(), "Shell": shellClamping(),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			needToolchain(t, c.need...)
			policy := files{PolicyPath: "verify: [{name: tests, run: " + c.verify + "}]\n"}
			r := newRig(t, fixtures.NewRepo(t, merged(c.project, policy)), probe.ModeNone)
			for witness, tests := range c.tests {
				branch := fmt.Sprintf("row-%x", witness)
				withoutIssue := r.try(t, branch, "Clamp", merged(c.fix, tests))
				if !slices.ContainsFunc(withoutIssue.Witnesses, func(w Witness) bool { return strings.HasSuffix(w.Test, witness) && w.Path != "" }) {
					t.Errorf("%s isn't among %+v", witness, withoutIssue.Witnesses)
				}
				record := r.review(t, Request{Branch: branch, Issues: issue(clamps, "Prices are shown in euros")})
				if statuses(record) != "met partial" || !strings.HasSuffix(record.Criteria[0].Witness, witness) {
					t.Errorf("%s: %s", witness, describe(record))
				}
			}
		})
	}
}

// An agent does what advice says, and no more. Each branch here leaves its criterion undone, and has a
// sound test of something else. Whatever its advice gives to copy is copied.
func TestAdviceFollowedBlindlyMeetsNothing(t *testing.T) {
	r := shellProject(t, files{"README.md": "Doubles.\n", "old.sh": "halve() {\n\t:\n}\n"})
	for i, criterion := range []string{
		"Negative numbers are refused", "The README documents `--csv`", "Tests cover negative numbers", "`halve` is removed", "`x.yml` exists",
		"`lib.sh` is untouched", "Negative numbers are refused, and the README says so", "Signed off by the design team", "Negative numbers are still refused",
	} {
		branch := fmt.Sprint("row-", i)
		record := r.try(t, branch, "Add", tripling(), criterion)
		var advice string
		for _, f := range record.Findings {
			advice += "\n" + f.Recommendation + "\n" + f.Message
		}
		for _, offer := range []string{"Proves", "go test", "rename", "Rename"} {
			if strings.Contains(advice, offer) {
				t.Errorf("%s: the advice offers %q: %s", criterion, offer, advice)
			}
		}
		// The most that it gives to copy is the name of that other test.
		r.Branch(branch, "Follow the advice\n\nProves: 1 sh run-tests.sh triple\n"+advice, nil)
		if again := r.review(t, Request{Branch: branch, Issues: issue(criterion)}); record.Outcome == Approve || resultOf(again) == "approved" {
			t.Errorf("%s: first %s\nand then %s", criterion, describe(record), describe(again))
		}
	}
}
