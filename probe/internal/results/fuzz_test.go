package results

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"wavegate/fixtures"
)

// captured returns what each real runner printed, so that every parser has samples.
func captured(f *testing.F) (samples []string) {
	paths, _ := filepath.Glob("testdata/*.[ox][um][tl]")
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		samples = append(samples, string(content))
	}
	return samples
}

func FuzzRead(f *testing.F) {
	fixtures.Corpus(f, append(captured(f),
		"=== RUN   TestA\n    a_test.go:7: want 1\n--- FAIL: TestA (0.00s)\n--- PASS: TestB (0.00s)\npanic: boom\nFAIL\tshop/cart\t0.01s\n# shop/x\n./x.go:3:2: undefined: y\nFAIL\tshop/x [build failed]\nok  \tshop/z\t(cached)\n",
		`{"Action":"run","Package":"p","Test":"TestA"}`+"\n"+`{"Action":"output","Package":"p","Test":"TestA","Output":"a_test.go:7: no\n"}`+"\n"+`{"Action":"fail","Package":"p","Test":"TestA"}`+"\n"+`{"Action":"fail","Package":"p"}`+"\n",
		"TAP version 13\n# Subtest: a\n    not ok 1 - inner\n      ---\n      location: '/w/a.js:3:1'\n      ...\n    1..1\nnot ok 1 - a\nok 2 - b # SKIP\n1..2\n# pass 1\n# fail 1\n",
		"=== FAILURES ===\n___ test_a ___\nE   assert 1 == 2\na.py:3: AssertionError\nPASSED a.py::test_b\nFAILED a.py::test_a - assert\n=== 1 failed, 1 passed, 2 skipped in 0.1s ===\n",
		"running 2 tests\ntest a ... ok\ntest b ... FAILED\nthread 'b' panicked at src/lib.rs:4:5:\ntest result: FAILED. 1 passed; 1 failed; 0 ignored\nerror[E0425]: no\n --> src/a.rs:1:2\n",
		" FAIL  a.test.js > sums\n ❯ a.test.js:3:9\n      Tests  1 failed | 2 passed (3)\nTests:       1 failed, 1 passed, 2 total\n  2 passing\n  1 failing\nRan 2 tests in 0.1s\nFAILED (failures=1)\nsh: 1: tool: not found\n",
		`<testsuites><testsuite name="s"><testcase name="a" classname="c"><failure message="no">a.py:3: no</failure></testcase><testcase name="b"><skipped/></testcase><testcase name="c"/></testsuite></testsuites>`,
	)...)
	f.Fuzz(func(t *testing.T, output string) {
		reported, _ := ReadJUnit([][]byte{[]byte(output)}, "", "/w", 1)
		for _, r := range []Results{
			Read(output, "/w", 0, ""), Read(output, "/w", 1, ""), Read(output, "/w", 1, TAP), Read(output, "/w", 1, GoJSON), reported,
		} {
			if min(r.Passed, r.Failed, r.Skipped) < 0 {
				t.Fatalf("a count is negative: %+v", r)
			}
			for _, test := range r.Tests {
				if test.Status == Failed && len(r.Failures) == 0 {
					t.Fatalf("a failed test doesn't count: %+v", r)
				}
			}
		}
		if again := Read(output, "/w", 1, ""); !reflect.DeepEqual(again, Read(output, "/w", 1, "")) {
			t.Fatalf("two readings differ: %+v", again)
		}
		if excerpt := Excerpt(output, "/w"); !utf8.ValidString(excerpt) || strings.Contains(excerpt, "\x00") || len(excerpt) > 4*excerptLines*excerptWidth {
			t.Fatalf("the excerpt can't be stored: %q", excerpt)
		}
	})
}

func BenchmarkGrowth(b *testing.B) {
	outputs := fixtures.Units("", "=== RUN   TestA§\n--- FAIL: TestA§ (0.00s)\n", "--- PASS: TestA/§ (0.00s)\n", "ok  \tshop/p§\t0.1s\n", "not ok § - a§\n", "# Subtest: a\n",
		`{"Action":"fail","Package":"p§","Test":"TestA"}`+"\n", "FAILED a.py::test_§ - assert\n", "test a§ ... FAILED\n", " FAIL  a§.test.js > sums\n", "  ✓ a§\n", "a.go:§: no\n", "a", "\x1b[")
	fixtures.Growth(b, 1<<20, outputs, func(text string) { Read(text, "/w", 1, "") })
	reports := []fixtures.Repetition{{Unit: "<testsuite>"}, {Start: "<testsuite>", Unit: `<testcase name="a§"><failure message="no"/></testcase>`, End: "</testsuite>"}}
	fixtures.Growth(b, 1<<20, reports, func(text string) { _, _ = ReadJUnit([][]byte{[]byte(text)}, "", "/w", 1) })
}
