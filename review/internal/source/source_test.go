package source

import (
	"fmt"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"wavegate/fixtures"
	"wavegate/gitops"
)

func wholeFile(content string) []gitops.Hunk {
	return []gitops.Hunk{{Line: 1, Added: slices.Collect(strings.Lines(content))}}
}

func TestMutants(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{"a.go", "package a\n\nimport \"os\"\n\n// 1 + 2\nfunc F(n int) (int, error) {\n\tif n > 9 {\n\t\treturn 0, os.ErrClosed\n\t}\n\treturn n * n, nil\n}\n",
			"6 F emptied|7 the condition flipped|7 <= for >|10 + for *|7 10 for 9|8 1 for 0"},
		{"a.py", "def f(n):\n    \"\"\"Takes 10 off.\"\"\"\n    log('a == b')  # 3\n    return n\n", "4 None returned|3 another string|3 the statement dropped"},
		{"a.js", "const x = require('x')\nexport const f = (n) => n === true\n", "2 undefined returned|2 !== for ===|2 false for true"},
		{"a.rs", "fn f() -> u8 {\n    1\n}\n\n#[cfg(test)]\nmod tests {\n    const N: u8 = 2;\n}\n", "1 a default returned|2 2 for 1"},
		{"a.go", "// Only words.\npackage a\n", ""},
	} {
		var got []string
		for _, target := range Targets(c.file, c.content, wholeFile(c.content)) {
			for _, mutant := range target.Mutants {
				got = append(got, fmt.Sprint(mutant.Line, " ", mutant.What))
				if _, err := parser.ParseFile(token.NewFileSet(), "", mutant.Content(), 0); err != nil && c.file == "a.go" {
					t.Errorf("%s: %v", mutant, err)
				}
			}
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("%s: got %q, want %q", c.file, strings.Join(got, "|"), c.want)
		}
	}
}

func TestUndoingAHunkRestoresIt(t *testing.T) {
	targets := Targets("a.sh", "a\nnew\nc\n", []gitops.Hunk{{Line: 2, Removed: []string{"old\n"}, Added: []string{"new\n"}}, {Line: 4, Removed: []string{"d\n"}}})
	for i, want := range []string{"a\nold\nc\n", "a\nnew\nc\nd\n"} {
		if got := string(targets[i].Mutants[0].Content()); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEveryMutantDiffers(t *testing.T) {
	fixtures.SeedProperties(t)
	pieces := rapid.SampledFrom(strings.Split("\n|\n|if |a| == |1|\"|'|`|#|//|/*|*/|\"\"\"|return |{|}|:| + |é|\\|def test_a(|  ", "|"))
	rapid.Check(t, func(t *rapid.T) {
		file := "a" + rapid.SampledFrom([]string{".go", ".py", ".js", ".rs"}).Draw(t, "extension")
		content := strings.Join(rapid.SliceOfN(pieces, 1, 40).Draw(t, "pieces"), "")
		Tests(file, content)
		for _, target := range Targets(file, content, wholeFile(content)) {
			for _, mutant := range target.Mutants {
				if string(mutant.Content()) == content {
					t.Fatalf("%s changes nothing in %q", mutant, content)
				}
			}
		}
	})
}

func TestSplice(t *testing.T) {
	const module = "\n#[cfg(test)]\nmod tests {\n    %s\n}\n"
	for _, c := range []struct{ file, base, donor, want string }{
		{"lib.rs", "new\n" + fmt.Sprintf(module, "b"), "old\n" + fmt.Sprintf(module, "a"), "new\n" + fmt.Sprintf(module, "a")},
		{"package.json", `{"version":"2","scripts":{"test":"true","x":"y"}}`, `{"version":"1","scripts":{"test":"jest"}}`, `{"scripts":{"test":"jest","x":"y"},"version":"2"}`},
		{"package.json", `{"version":"2","scripts":{"test":"jest","x":"y"}}`, `{"scripts": {"test": "jest"}}`, `{"version":"2","scripts":{"test":"jest","x":"y"}}`},
		{"pyproject.toml", "[tool.pytest.ini_options]\naddopts='-k a'\n[project]\nv=2\n", "[project]\nv=1\n", "[project]\nv=2\n"},
	} {
		if got := Splice(c.file, c.base, c.donor); squash(got) != squash(c.want) {
			t.Errorf("%s: got %s, want %s", c.file, got, c.want)
		}
	}
}

func TestTests(t *testing.T) {
	for _, c := range []struct{ file, content, reported, want string }{
		{"a_test.go", "func helper() {}\n\nfunc TestA(t *testing.T) {\n\tx := `\nfunc TestB(\n`\n}\n\nvar y\n", "TestA/case_1", "TestA 3+5"},
		{"test_a.py", "class A:\n    @skip\n    def test_a(self):\n        pass\n\n    def helper(self): pass\n", "A::test_a[1]", "test_a 2+3"},
		{"a.test.js", "describe('a', () => {\n  it.skip('isn\\'t', () => {\n  })\n})\n", "a > isn't", "isn't 2+2"},
		{"lib.rs", "fn a() {}\n#[test]\nfn b() {\n}\n", "tests::b", "b 2+3"},
	} {
		tests := Tests(c.file, c.content)
		if len(tests) != 1 || fmt.Sprintf("%s %d+%d", tests[0].Name, tests[0].First, len(tests[0].Lines)) != c.want {
			t.Fatalf("%s: got %+v", c.file, tests)
		}
		if !tests[0].Is(c.reported) || tests[0].Is(tests[0].Name+"x") {
			t.Errorf("%s: mistakes who %s is", c.file, c.reported)
		}
	}
}
