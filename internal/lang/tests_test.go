package lang

import (
	"fmt"
	"strings"
	"testing"

	"wavegate/internal/words"
)

func TestTests(t *testing.T) {
	for _, c := range []struct{ file, content, reported, want string }{
		{"a_test.go", "func helper() {}\n\nfunc TestA(t *testing.T) {\n\tx := `\nfunc TestB(\n`\n}\n\nvar y\n", "TestA/case_1", "TestA 3+5"},
		{"a_test.go", "package a\n\n//line x.go:90\nfunc TestA(t *testing.T) {\nloop:\n\tgoto loop\n}\n\nfunc helper() { test(\"b\") }\n", "TestA", "TestA 4+4"},
		{"a.test.js", "f(`\nit('b') `+`\n`) /*\nit('c') */ +\nit('a', g)\n", "a", "a 5+1"},
		{"test_a.rb", "def test_a()\n  assert b\nend\n", "test_a", "test_a 1+3"},
		{"test_a.py", "class A:\n    @skip\n    def test_a(self):\n        pass\n\n    def helper(self): pass\n", "A::test_a[1]", "test_a 2+3"},
		{"test_a.py", "@slow\n@cases(\n    [\n        (1, 2),\n\n    ],\n)\n@cases(1,\n       2)\ndef test_a(n):\n    pass\n", "test_a[1]", "test_a 1+11"},
		{"test_a.py", "@fixture\ndef rows():\n    return f(\n        1)\ndef test_a():\n    pass\n", "test_a", "test_a 5+2"},
		{"a.test.js", "describe('a', () => {\n  it.skip('isn\\'t', () => {\n  })\n})\n", "a > isn't", "isn't 2+2"},
		{"lib.rs", "fn a() {}\n#[test]\nfn b() {\n}\n", "tests::b", "b 2+3"},
	} {
		tests := Source{c.file, c.content}.Tests()
		if len(tests) != 1 || fmt.Sprintf("%s %d+%d", tests[0].Name, tests[0].First, len(tests[0].Lines)) != c.want {
			t.Fatalf("%s: got %+v", c.file, tests)
		}
		if !tests[0].Is(c.reported) || tests[0].Is(tests[0].Name+"x") {
			t.Errorf("%s: mistakes who %s is", c.file, c.reported)
		}
	}
}

func TestWhatATestsBodyShows(t *testing.T) {
	for _, c := range []struct {
		file, content string
		hollow        bool
		inputs        string
	}{
		{"test_a.py", "def test_a():\n    assert total(2, 'x') == 3\n    assertEqual(1)\n", false, "total(2,'x')"},
		{"test_a.py", "def test_a():\n    # assert total(n)\n    pass\n", true, ""},
		{"a.test.js", "it('a', () => {\n  if (true) return\n  check(n)\n})\n", true, ""},
	} {
		test := Source{c.file, c.content}.Tests()[0]
		if inputs := strings.Join(test.Inputs(), " "); test.IsHollow(c.file) != c.hollow || inputs != c.inputs {
			t.Errorf("%q: hollow=%v, with the inputs %q", c.content, test.IsHollow(c.file), inputs)
		}
	}
}

func TestLinesThatKeepTestsFromRunning(t *testing.T) {
	for _, c := range []struct {
		file, line    string
		skips, others bool
	}{
		{"a_test.go", "\tt.SkipNow()", true, false},
		{"a_test.go", "//go:build never", true, false},
		{"a_test.go", "func TestMain(m *testing.M) {", false, true},
		{"test_a.py", "@pytest.mark.xfail", true, false},
		{"test_a.py", "shop.total = lambda n: 0", false, true},
		{"a.test.ts", "it.only('a', () => {})", true, true},
		{"a.rs", "    #[ignore]", true, false},
		{"a_test.sh", "exit 0", true, false},
		{"a.bats", "  exit 0", true, false},
		{"a_test.go", "\tcheck(t, total)", false, false},
	} {
		lines := []string{c.line}
		if Skips(c.file, lines) != c.skips || ReachesOtherTests(c.file, lines) != c.others {
			t.Errorf("%s, %q: want skips=%v, others=%v", c.file, c.line, c.skips, c.others)
		}
	}
}

func TestSplice(t *testing.T) {
	const module = "\n#[cfg(test)]\nmod tests {\n    %s\n}\n"
	for _, c := range []struct{ file, base, donor, want string }{
		{"lib.rs", "new\n" + fmt.Sprintf(module, "b"), "old\n" + fmt.Sprintf(module, "a"), "new\n" + fmt.Sprintf(module, "a")},
		{"package.json", `{"version":"2","scripts":{"test":"true","x":"y"}}`, `{"version":"1","scripts":{"test":"jest"}}`, `{"scripts":{"test":"jest","x":"y"},"version":"2"}`},
		{"package.json", `{"version":"2","scripts":{"test":"jest","x":"y"}}`, `{"scripts": {"test": "jest"}}`, `{"version":"2","scripts":{"test":"jest","x":"y"}}`},
		{"pyproject.toml", "[tool.pytest.ini_options]\naddopts='-k a'\n[project]\nv=2\n", "[project]\nv=1\n", "[project]\nv=2\n"},
	} {
		if got := Splice(c.file, c.base, c.donor); words.Unspaced(got) != words.Unspaced(c.want) {
			t.Errorf("%s: got %s, want %s", c.file, got, c.want)
		}
	}
}
