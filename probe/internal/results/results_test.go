package results

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"wavegate/internal/lists"
)

// brief gives a run's counts, its tests and its other failures on one line.
func brief(r Results) string {
	text := fmt.Sprintf("%d/%d/%d", r.Passed, r.Failed, r.Skipped)
	for _, test := range r.Tests {
		text += fmt.Sprintf("; %s %s", test.Status, test.ID())
	}
	for _, failure := range r.Failures {
		if failure.Kind != TestFailure {
			text += "; " + string(failure.Kind)
		}
	}
	if r.Unbuilt {
		text += "; unbuilt"
	}
	if r.StoppedEarly {
		text += "; stopped"
	}
	return text
}

func TestOddOutput(t *testing.T) {
	for name, c := range map[string]struct {
		output   string
		exitCode int
		want     string
	}{
		"a short plan":                  {"1..3\nok 1 - a\n", 0, "1/0/0; passed a; crash; stopped"},
		"a short plan at the end":       {"ok 1 - a\n1..3\n", 0, "1/0/0; passed a; crash; stopped"},
		"a short plan of subtests":      {"# Subtest: a\n    1..2\n    ok 1 - b\nok 1 - a\n1..1\n", 0, "1/0/0; passed a > b; crash; stopped"},
		"a short plan, then a full one": {"1..2\nok 1 - a\n1..1\nok 1 - b\n", 0, "2/0/0; passed a; passed b; crash; stopped"},
		"a plan that code is missing for": {
			"1..2\nok 1 - a\nNameError: name 'b' is not defined\n", 1, "1/0/0; passed a; crash; unbuilt; stopped",
		},
		"plans before and after": {"1..1\nok 1 - a\nok 1 - b\nok 2 - c\n1..2\n", 0, "3/0/0; passed a; passed b; passed c"},
		"no plan":                {"TAP version 13\nok - a\n", 0, "1/0/0; passed a"},
		"bailing out":            {"1..3\nnot ok 1 - a\nBail out! no db\n", 1, "0/1/0; failed a; crash; stopped"},
		"hashes":                 {"1..3\nnot ok 1 - a \\# TODO\nnot ok 2 - b #todos\nnot ok 3 - c\\\\ # todo\n", 1, "0/2/1; failed a # TODO; failed b #todos; skipped c\\"},
		"a file around its tests": {
			"# Subtest: /work/test/a.js\n    # Subtest: b\n    ok 1 - b\n    1..1\nok 1 - /work/test/a.js\n1..1\n", 0, "1/0/0; passed test/a.js b",
		},
		"a Go test that fails once of twice": {
			"=== RUN   TestA\n--- FAIL: TestA (0.00s)\n=== RUN   TestA\n--- PASS: TestA (0.00s)\nFAIL\nFAIL\tp\t0.1s\n", 1, "0/1/0; failed p TestA",
		},
		"a Go test that quotes a result": {
			"=== RUN   TestA\n    a_test.go:3: --- FAIL: TestA (0.00s)\n        --- FAIL: TestB (0.00s)\n--- PASS: TestA (0.00s)\nPASS\nok  \tp\t0.1s\n", 0, "1/0/0; passed p TestA",
		},
		"a Go test that exits": {"=== RUN   TestA\nexit status 1\nFAIL\tp\t0.1s\n", 1, "0/0/0; crash; stopped"},
		"pytest within pytest": {
			"= test session starts =\n= FAILURES =\n_ test_a _\n= test session starts =\n= short test summary info =\nPASSED b.py::test_b\n= 1 passed in 0.1s =\n" +
				"= short test summary info =\nFAILED a.py::test_a - no\n= 1 failed in 0.2s =\n", 1, "0/1/0; failed a.py test_a",
		},
		"Jest's recap": {
			"FAIL ./a.js\n  ● b\n\n    no\n\nSummary of all failing tests\nFAIL ./a.js\n  ● b\n\n    no\n\nTests:       1 failed, 1 total\n", 1, "0/1/0; failed a.js b",
		},
		"an object that a Mocha test logs": {"\n  a\n{\n  b: {\n    c: 1\n  }\n}\n    ✔ d\n\n  1 passing (1ms)\n", 0, "1/0/0; passed a > d"},
	} {
		if got := brief(Read(c.output, "/work", c.exitCode, "")); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestADeclaredFormatAloneIsRead(t *testing.T) {
	const output = `{"Action":"pass","Package":"p","Test":"TestA"}` + "\n" + `{"Action":"pass","Package":"p"}` +
		"\nok 1 - b\nRan 5 tests in 0.1s\n"
	for format, want := range map[Format]string{GoJSON: "1/0/0; passed p TestA", TAP: "1/0/0; passed b", "": "6/0/0; passed p TestA"} {
		if got := brief(Read(output, "/work", 0, format)); got != want {
			t.Errorf("%q: got %q, want %q", format, got, want)
		}
	}
	if got, _ := ReadJUnit([][]byte{[]byte(`<testcase name="c"/>`)}, output, "/work", 0); brief(got) != "1/0/0; passed c" {
		t.Errorf("JUnit: got %q", brief(got))
	}
}

func TestOddReports(t *testing.T) {
	const fails, passes = `<testcase classname="C" name="a"><failure message="no"/></testcase>`, `<testcase classname="C" name="a"/>`
	suite := func(cases ...string) string { return `<testsuite name="s">` + strings.Join(cases, "") + `</testsuite>` }
	for name, c := range map[string]struct {
		report   string
		exitCode int
		want     string
	}{
		"a retry that passes":      {suite(fails, fails, passes), 0, "1/0/0; passed C a"},
		"a retry beside a failure": {suite(fails, passes, `<testcase name="b"><error/></testcase>`), 1, "1/1/0; passed C a; failed s b"},
		"the last fails":           {suite(passes, fails), 0, "1/1/0; passed C a; failed C a"},
		"the last is skipped":      {suite(fails, `<testcase classname="C" name="a"><skipped/></testcase>`), 0, "0/1/1; failed C a; skipped C a"},
		"in two suites":            {suite(fails) + suite(passes), 0, "1/1/0; failed C a; passed C a"},
		"the runner disagrees":     {suite(fails, passes), 1, "1/1/0; failed C a; passed C a"},
		"in two files": {
			suite(`<testcase file="x.py" name="a"><failure/></testcase><testcase file="y.py" name="a"/>`), 0, "1/1/0; failed x.py a; passed y.py a",
		},
		"Node's namesakes": {
			`<testsuites><testcase classname="test" name="a"><failure/></testcase><testcase classname="test" name="a"/></testsuites>`, 0, "1/1/0; failed a; passed a",
		},
		"ISO-8859-1": {`<?xml version="1.0" encoding="ISO-8859-1"?>` + suite("<testcase name=\"caf\xe9\"/>"), 0, "1/0/0; passed s café"},
	} {
		got, err := ReadJUnit([][]byte{[]byte(c.report)}, "", "/work", c.exitCode)
		if err != nil || brief(got) != c.want {
			t.Errorf("%s: got %q and %v, want %q", name, brief(got), err, c.want)
		}
	}
}

// repetitive returns outputs of n parts, on which a careless parser takes time or memory by the square.
func repetitive(n int) []string {
	long := strings.Repeat("a/", 10*n)
	return lists.Map([][3]string{ // a start, what repeats, and an end
		{"1..1\n", "ok\n  ---\n", ""},
		{"1..1\n", "not ok\n# a\n", ""},
		{"1..1\n# Subtest: " + long + "\n", "    ok\n", ""},
		{"=== RUN   " + long + "\n--- PASS: " + long + " (0s)\n", "", "ok  \t" + long + "\t1s\n"},
		{"", "running 1 test\n", ""},
		{"", "test result: ok. 1 passed\n", ""},
		{"", ". [100%]\n= FAILURES =\n= test session starts =\n", ""},
		{"", "= test session starts =\n", ""},
		{"", "= short test summary info =\nFAILED a.py::b\n. [100%]\n", ""},
		{"FAIL a/" + long + ".js\n", "  ● a\n", "Tests: 1 total\n"},
		{"", "FAIL ./a.js\n", ""},
		{"", "  1 passing (1ms)\n  2 failing\n  1) a:\n", ""},
		{"", "  1 passing (1ms)\n  1 failing\n  1) a:\n", ""},
		{"▶ " + long + "\n", "  ✔ a (1ms)\n", "ℹ tests 1\n"},
		{"", "ℹ tests 1\n✖ failing tests:\n", ""},
		{" RUN  v3.0\n", " FAIL  a.js > b\n", long + strings.Repeat("x\n", n) + "      Tests  1 failed (1)\n"},
	}, func(c [3]string) string { return c[0] + strings.Repeat(c[1], n) + c[2] })
}

func TestResultsGrowNoFasterThanTheOutput(t *testing.T) {
	const n = 1000
	for _, output := range repetitive(n) {
		got, size := Read(output, "/work", 1, ""), 0
		for _, test := range got.Tests {
			size += len(test.Suite) + len(test.Name)
		}
		for _, failure := range got.Failures {
			size += len(failure.Message)
		}
		if size > 200*n {
			t.Errorf("%.80q gave %d bytes of text", output, size)
		}
	}
}

// The bytes read in a second should be alike at both sizes.
func BenchmarkReadRepetitiveOutput(b *testing.B) {
	for _, n := range []int{3_000, 30_000} {
		outputs := repetitive(n)
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			b.SetBytes(int64(len(strings.Join(outputs, ""))))
			for b.Loop() {
				for _, output := range outputs {
					Read(output, "/work", 1, "")
				}
			}
		})
	}
}
