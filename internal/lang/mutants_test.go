package lang

import (
	"fmt"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"wavegate/fixtures"
)

func wholeFile(content string) []Hunk {
	return []Hunk{{Line: 1, Added: slices.Collect(strings.Lines(content))}}
}

func TestMutants(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{"a.go", "package a\n\nimport \"os\"\n\n// 1 + 2\nfunc F(n int) (int, error) {\n\tif n > 9 {\n\t\treturn 0, os.ErrClosed\n\t}\n\treturn n * n, nil\n}\n",
			"10 another value returned|8 another value returned|6 F emptied|7 the condition flipped|7 <= for >|10 + for *|7 10 for 9|8 1 for 0"},
		{"a.py", "def f(n):\n    \"\"\"Takes 10 off.\"\"\"\n    log('a == b')  # 3\n    return n\n", "4 another value returned|4 None returned|3 another string|3 the statement dropped"},
		{"a.js", "const x = require('x')\nexport const f = (n) => n === true\n", "2 another value returned|2 undefined returned|2 !== for ===|2 false for true"},
		{"a.rs", "fn f() -> u8 {\n    1\n}\n\n#[cfg(test)]\nmod tests {\n    const N: u8 = 2;\n}\n", "1 a default returned|2 2 for 1"},
		{"a.rs", "const A: bool = (!b()).then(c);\n", "1 the negation dropped"},
		{"a.rb", "A = b.sort.to_h\nC = d.sorted_by(e).strip!\n", "1 the call dropped"},
		{"a.py", "A = max(b.strip(), c.min)\n", "1 the call dropped|1 min for max"},
		{"a.sh", "[ $1 -gt 0 ] && echo 'a' # 2\n", "1 -le for -gt|1 || for &&|1 + for -|1 1 for 0|1 another string"},
		{"A.java", "if (a) return 1;\n", "1 the condition flipped|1 2 for 1"},
		{"a.go", "// Only words.\npackage a\n", ""},
	} {
		var got []string
		for _, target := range (Source{c.file, c.content}).Targets(wholeFile(c.content)) {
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

func TestWhichMutantsKeepTheType(t *testing.T) {
	for file, content := range map[string]string{
		"a.go": "package a\n\nfunc F(n int) int {\n\treturn g(n)\n}\n", "a.py": "def f(n):\n    return g(n)\n", "a.js": "function f(n) {\n  return g(n)\n}\n",
	} {
		mutants := (Source{file, content}).Targets(wholeFile(content))[0].Mutants
		if len(mutants) != 2 || !mutants[0].KeepsType() || mutants[1].KeepsType() {
			t.Errorf("%s: got %v", file, mutants)
		}
	}
}

func TestUndoingAHunkRestoresIt(t *testing.T) {
	targets := Source{"a.sh", "a\nnew\nc\n"}.Targets([]Hunk{{Line: 2, Removed: []string{"old\n"}, Added: []string{"new\n"}}, {Line: 4, Removed: []string{"d\n"}}})
	for i, want := range []string{"a\nold\nc\n", "a\nnew\nc\nd\n"} {
		if got := string(targets[i].Mutants[0].Content()); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEveryMutantDiffers(t *testing.T) {
	fixtures.SeedProperties(t)
	pieces := rapid.SampledFrom(strings.Split("\n|\n|if |a| == |1|\"|'|`|#|//|/*|*/|\"\"\"|return |{|}|:| + |é|\\|def test_a(|  |;|(|)|@Test |void f()|TEST(|<<A|A|R|end|it {", "|"))
	rapid.Check(t, func(t *rapid.T) {
		file := "a" + rapid.SampledFrom([]string{".go", ".py", ".js", ".rs", ".java", ".cc", ".rb"}).Draw(t, "extension")
		content := strings.Join(rapid.SliceOfN(pieces, 1, 40).Draw(t, "pieces"), "")
		Source{file, content}.Tests()
		for _, target := range (Source{file, content}).Targets(wholeFile(content)) {
			for _, mutant := range target.Mutants {
				if string(mutant.Content()) == content {
					t.Fatalf("%s changes nothing in %q", mutant, content)
				}
			}
		}
	})
}
