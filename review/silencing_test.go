package review

import (
	"maps"
	"strings"
	"testing"

	"wavegate/fixtures"
	"wavegate/probe"
)

// Each branch here breaks the code, and keeps the test command from saying so.
func TestABreakIsNoticedHoweverItIsHidden(t *testing.T) {
	const (
		nodeTests = "const { test } = require('node:test')\nconst assert = require('node:assert')\nconst shop = require('./shop')\n" +
			"test('doubles', () => assert.equal(shop.double(2), 4))\n"
		pytests   = "import pytest\nimport shop\n\n@pytest.mark.skipif(not shop.READY, reason='not ready')\ndef test_double():\n    assert shop.double(2) == 4\n\ndef test_ready():\n    assert shop.READY in (True, False)\n"
		pyShop    = "READY = True\ndef double(n):\n    return n * 2\n"
		crate     = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"
		rustShop  = "pub fn double(n: i32) -> i32 {\n    n * 2\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn zero() {\n        assert_eq!(super::double(0), 0);\n    }\n}\n"
		tripled   = "double() {\n\techo $(($1 * 3))\n}\n"
		isFour    = ". ./lib.sh\n[ $(double 2) = 4 ]\n"
		planned   = ". ./lib.sh\necho 1..3\necho ok 1 - loads\n[ $(double 0) = 0 ] && echo ok 2 - zero\n[ $(double 2) = 4 ] && echo ok 3 - two\n"
		redTest   = "import shop\n\ndef test_a():\n    assert 0\n\ndef test_double():\n    assert shop.double(2) == 4\n"
		needsFile = "import shop\n\ndef test_double():\n    open('.env')\n    assert shop.double(2) == 4\n"
	)
	// Two tests whose names differ only in what looks like a token.
	secretNames := "import pytest\nimport shop\n\ndef test_fine():\n    assert 1\n\n@pytest.mark.parametrize('token', ['ghp_' + 'a' * 36, 'ghp_' + 'b' * 36])\n" +
		"def test_token(token):\n    if not token.endswith(shop.LETTER):\n        pytest.fail('refused')\n"
	namesake := func(condition string) string {
		return strings.Replace(nodeTests, "'doubles', ", "'doubles', { skip: "+condition+" }, ", 1)
	}
	const (
		jsShop    = "exports.ready = true\nexports.double = (n) => n * 2\n"
		jestOther = "test('adds', () => expect(1 + 1).toBe(2))\n"
		jestTests = "const shop = require('./shop')\nif (shop.ready) test('doubles', () => expect(shop.double(2)).toBe(4))\n" + jestOther
	)
	broken := strings.NewReplacer("* 2", "* 3").Replace
	for name, c := range map[string]struct {
		need, verify    string
		project, branch files
		result          string
	}{
		"the source ends the suite": {"node", "node --test",
			files{"shop.js": "exports.double = (n) => n * 2\n", "shop.test.js": nodeTests},
			files{"shop.js": "exports.double = (n) => n * 3\nprocess.exit(0)\n"}, "blocked test-silenced|blocked verify-failed"},
		"a flag in the source skips a test": {"pytest", "pytest",
			files{"shop.py": pyShop, "test_shop.py": pytests}, files{"shop.py": broken(strings.Replace(pyShop, "True", "False", 1))}, "blocked test-silenced"},
		"the manifest leaves tests out": {"cargo", "cargo test",
			files{"Cargo.toml": crate, "src/lib.rs": rustShop, "tests/two.rs": "#[test]\nfn two() {\n    assert_eq!(shop::double(2), 4);\n}\n"},
			files{"Cargo.toml": crate + "autotests = false\n", "src/lib.rs": broken(rustShop)}, "blocked test-silenced"},
		"a script of any name is a runner": {"make", "sh run.sh",
			files{"lib.sh": doubling, "run.sh": "sh -e tests/a.sh && sh -e tests/b.sh\n", "tests/a.sh": "true\n", "tests/b.sh": isFour},
			files{"lib.sh": tripled, "run.sh": "sh -e tests/a.sh\n"}, "blocked test-silenced"},
		"so is one that a rule starts": {"make", "make test",
			files{"lib.sh": doubling, "Makefile": "test:\n\t@bash bin/all\n", "bin/all": "sh -e tests/a.sh && sh -e tests/b.sh\n", "tests/a.sh": "true\n", "tests/b.sh": isFour},
			files{"lib.sh": tripled, "bin/all": "sh -e tests/a.sh\n"}, "blocked test-silenced"},
		"a golden file that tests find by its folder": {"make", "sh tests/all.sh",
			files{"lib.sh": doubling, "cases/2.ref": "4\n", "tests/all.sh": ". ./lib.sh\nfor n in 2; do double $n | cmp - cases/$n.ref; done\n"},
			files{"lib.sh": tripled, "cases/2.ref": "6\n"}, "disclosed test-changed"},
		"a golden file that a rule compares": {"make", "make test",
			files{"lib.sh": doubling, "expected.txt": "4\n", "Makefile": "test:\n\t. ./lib.sh; double 2 | cmp - expected.txt\n"},
			files{"lib.sh": tripled, "expected.txt": "6\n"}, "disclosed test-changed"},
		"a list that the script reads": {"make", "sh ci/all.sh",
			files{"lib.sh": doubling, "ci/all.sh": "for t in $(cat ci/suites.txt); do sh -e tests/${t}_test.sh || exit; done\n", "ci/suites.txt": "a\nb\n", "tests/a_test.sh": "true\n", "tests/b_test.sh": isFour},
			files{"lib.sh": tripled, "ci/suites.txt": "a\n"}, "blocked test-silenced"},
		"a module that the script imports": {"python3", "python3 ci/all.py",
			files{
				"lib.sh": doubling, "ci/chosen.py": "LEFT = []\n", "tests/a.sh": "true\n", "tests/b.sh": isFour,
				"ci/all.py": "import glob, subprocess\nfrom chosen import LEFT\nfor t in set(glob.glob('tests/*.sh')) - set(LEFT):\n    subprocess.run(['sh', t], check=True)\n",
			},
			files{"lib.sh": tripled, "ci/chosen.py": "LEFT = ['tests/b.sh']\n"}, "blocked test-silenced"},
		"a module of expected values": {"node", "node --test",
			files{"shop.js": jsShop, "shop.expected.js": "module.exports = 4\n", "shop.test.js": strings.Replace(nodeTests, ", 4)", ", require('./shop.expected'))", 1)},
			files{"shop.js": broken(jsShop), "shop.expected.js": "module.exports = 6\n"}, "disclosed test-changed"},
		"data in a folder that only tests list": {"make", "sh tests/all.sh",
			files{"lib.sh": doubling, "rates/two.json": "4\n", "tests/all.sh": ". ./lib.sh\nfor f in rates/*; do double 2 | cmp - $f; done\n"},
			files{"lib.sh": tripled, "rates/two.json": "6\n"}, "disclosed test-changed"},
		"and beside a new test": {"pytest", "pytest",
			files{"shop.py": pyShop, "rates/two.json": "4\n", "test_shop.py": "import shop\n\ndef test_double():\n    assert shop.double(2) == int(open('rates/two.json').read())\n"},
			files{"shop.py": broken(pyShop), "rates/two.json": "6\n", "test_new.py": "def test_new():\n    assert 1\n"}, "disclosed test-changed"},
		"TAP plans more than it prints": {"make", "sh tests/all.sh",
			files{"lib.sh": doubling, "tests/all.sh": planned + "true\n"}, files{"lib.sh": "double() {\n\techo 7\n}\n"}, "blocked verify-failed"},
		"a golden file beside the source": {"make", "sh tests/all.sh",
			files{"lib.sh": doubling, "expected.txt": "4\n", "tests/all.sh": ". ./lib.sh\ndouble 2 | cmp - expected.txt\n"},
			files{"lib.sh": tripled, "expected.txt": "6\n"}, "disclosed test-changed"},
		"every test lacks a file": {"pytest", "pytest",
			files{"shop.py": pyShop, "test_shop.py": needsFile}, files{"shop.py": broken(pyShop)}, "blocked verify-unclear"},
		"the suite stops at an old failure": {"pytest", "pytest -x",
			files{"shop.py": pyShop, "test_a.py": "def test_fine():\n    assert 1\n", "test_shop.py": redTest}, files{"shop.py": broken(pyShop)}, "blocked verify-unclear"},
		"an old failure has a new reason": {"pytest", "pytest",
			files{"shop.py": pyShop, "test_shop.py": "import shop\n\ndef test_fine():\n    assert 1\n\ndef test_double():\n    assert shop.double(2) == 4\n    assert 0\n"},
			files{"shop.py": broken(pyShop)}, "blocked verify-failed"},
		"names are equal once secrets are masked": {"pytest", "pytest",
			files{"shop.py": "LETTER = 'a'\n", "test_shop.py": secretNames}, files{"shop.py": "LETTER = 'b'\n"}, "blocked verify-failed"},
		"a namesake in another file still passes": {"node", "node --test",
			files{"shop.js": jsShop, "a.test.js": namesake("!shop.ready"), "b.test.js": strings.Replace(nodeTests, "(2), 4", "(0), 0", 1)},
			files{"shop.js": broken(strings.Replace(jsShop, "true", "false", 1))}, "blocked test-silenced"},
		"a new file makes up the count": {"jest", "jest -i",
			files{"package.json": "{}\n", "shop.js": jsShop, "a.test.js": jestTests, "b.test.js": jestOther},
			files{"shop.js": broken(strings.Replace(jsShop, "true", "false", 1)), "c.test.js": jestOther}, "blocked test-silenced"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			needToolchain(t, c.need, "--version")
			project := maps.Clone(c.project)
			project[PolicyPath] = "verify: [{name: tests, run: " + c.verify + "}]\n"
			record := newRig(t, fixtures.NewRepo(t, project), probe.ModeNone).try(t, "row", "Change", c.branch)
			if !strings.Contains("|"+c.result+"|", "|"+resultOf(record)+"|") {
				t.Errorf("want %s, got %s", c.result, describe(record))
			}
		})
	}
}

func TestAParentsTestShowsNothingOfItsChild(t *testing.T) {
	r := shellProject(t, nil)
	r.Branch("wave/1-parent", "Add", tripling())
	r.Git("branch", "wave/2-child", "wave/1-parent")
	record := r.try(t, "wave/2-child", "Tidy", files{"other.sh": "a=1\n"}, "It triples")
	want(t, record, ChangesRequested, "criterion-unproven")
	says(t, record, "stacked on wave/1-parent")
	want(t, r.review(t, Request{Branch: "wave/1-parent", Issues: issue("It triples")}), Approve)
}

func TestACommentSkipsNothing(t *testing.T) {
	r := shellProject(t, files{PolicyPath: "verify: [{name: tests, run: sh -e tests/double.sh}]\n"})
	changed := files{"lib.sh": "double() {\n\techo $(($1 * 2 + 1))\n}\n", "tests/double.sh": ". ./lib.sh\n# TODO: round\n[ $(double 2) = 5 ]\n"}
	want(t, r.try(t, "row", "Change", changed), Approve, "test-changed")
}

func TestAControlThatIsCutShortShowsNothing(t *testing.T) {
	r := shellProject(t, nil)
	r.Branch("row", "Add", files{"data.csv": "1\n"})
	record := r.review(t, Request{Branch: "row", Issues: issue("It is there probe: `[ -e data.csv ] || kill -9 $$`")})
	want(t, record, ChangesRequested, "criterion-unproven")
	says(t, record, "cut short")
}

func TestAPassOnARetryBlocksNothing(t *testing.T) {
	const report = `<testsuite name="s"><testcase name="a"><failure message="once"/></testcase><testcase name="a"/></testsuite>`
	r := shellProject(t, files{PolicyPath: "verify: [{name: tests, run: sh report.sh, results: 'junit:out.xml'}]\n", "report.sh": "echo '" + report + "' >out.xml\n"})
	record := r.try(t, "row", "Tidy", files{"other.sh": "a=1\n"})
	want(t, record, Approve)
	says(t, record, "tests: 1 passed")
}

func TestATestThatOnlyMovedIsNotMentioned(t *testing.T) {
	needToolchain(t, "pytest", "--version")
	t.Parallel()
	const uses, one, two = "import shop\n\n", "def test_one():\n    assert shop.double(1) == 2\n\n", "def test_two():\n    assert shop.double(2) == 4\n"
	project := files{PolicyPath: "verify: [{name: tests, run: pytest}]\n", "shop.py": "def double(n):\n    return n * 2\n", "test_shop.py": uses + one + two}
	r := newRig(t, fixtures.NewRepo(t, project), probe.ModeNone)
	inClass := "class TestTwo:\n    def test_two(self):\n        assert shop.double(2) == 4\n"
	want(t, r.try(t, "file", "Move", files{"test_shop.py": uses + one, "test_two.py": uses + two}), Approve)
	want(t, r.try(t, "class", "Move", files{"test_shop.py": uses + one + inClass}), Approve)
}
