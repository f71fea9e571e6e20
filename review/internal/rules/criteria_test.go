package rules

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wavegate/fixtures"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/record"
	"wavegate/review/internal/shellwords"
)

const (
	refunds   = "Refunds cost nothing"
	provesNew = "Fix\n\nProves: 1 pytest -k new"
	unproven  = "changes-requested criterion-unproven"
)

var shown = evidence.ProbeRuns{Head: ran("test_new"), Control: ran("!test_new")}

func TestAProbeMustShowTheChange(t *testing.T) {
	with := func(edits files, p evidence.ProbeRuns) *evidence.Evidence {
		return seen(edits, asks(criteriaList(refunds), provesNew), probed(p))
	}
	control := func(control runs, search evidence.MutantSearch) *evidence.Evidence {
		return with(fix, evidence.ProbeRuns{Head: ran("test_new"), Control: control, Search: search})
	}
	var none evidence.MutantSearch
	feature := files{"shop.py": code + "def refund(n):\n    return 0\n", "test_new.py": "def test_new():\n    refund(1)\n"}
	passesOnBoth := evidence.ProbeRuns{Head: ran("test_new"), Control: ran("test_new")}
	decideAll(t, []row{
		{"shown", with(fix, shown), "approve", "chosen by the branch in 1111111111, passes at the head (1 passed) and fails on the control (test_new)."},
		{"fails", with(fix, evidence.ProbeRuns{Head: ran("!test_new")}), "changes-requested criterion-failed", "Make it pass: pytest -k new"},
		{"runs nothing", with(fix, evidence.ProbeRuns{Head: ran("~test_new")}), unproven, "exercised nothing"},
		{"flaky", with(fix, evidence.ProbeRuns{Head: failsAtOnce}), unproven + " flaky", "no evidence"},
		{"lacks its tool", with(fix, evidence.ProbeRuns{Head: lacksTool}), "inconclusive", "needs pytest"},
		{"setup is broken by the branch", with(fix, evidence.ProbeRuns{Head: setupFails, Anchor: exitsZero}), unproven, `"install" failed`},
		{"setup is broken everywhere", with(fix, evidence.ProbeRuns{Head: setupFails, Anchor: setupFails}), "inconclusive", "at the anchor too"},
		{"a tautology", with(fix, passesOnBoth), unproven, "on the control too"},
		{"a flaky control", control(failsAtOnce, none), unproven, "on the control it failed and then passed"},
		{"another test fails on the control", control(ran("test_new !other"), evidence.MutantSearch{Survived: 1}), unproven, "notice none of 1 mutant"},
		{"a control that times out", control(timesOut, none), unproven, "proves nothing, and no mutant could be tried"},
		{"a mutant is noticed", control(doesntBuild, evidence.MutantSearch{Catches: []evidence.Catch{{Mutant: "shop.py:2", By: ran("!test_new").Failures()}}}), "approve", "on a mutant, shop.py:2"},
		{"no mutant is noticed", control(doesntBuild, evidence.MutantSearch{Survived: 2, Untried: 3}), unproven, "2 mutants of its code (3 more weren't tried)."},
		{"no mutant builds", control(doesntBuild, none), "approve weak-evidence", "the evidence is weak"},
		{"fails for a new name alone", with(feature, evidence.ProbeRuns{Head: ran("test_new"), Control: ran("!test_new"), Search: evidence.MutantSearch{Survived: 1}}), unproven, ""},
		{"another runner", with(files{"pytest.ini": "a\n", "a.py": "a\n"}, evidence.ProbeRuns{Head: exitsZero, Control: exitsOne}), unproven, "changed what it runs"},
		{"only tests", with(files{"test_new.py": fix["test_new.py"]}, passesOnBoth), unproven, "changes only tests, and so no behaviour"},
		{"one test for two", seen(fix, asks(criteriaList(refunds, "Codes expire"), "Proves: 1,2 pytest"), probed(shown)), "approve weak-evidence", `"Codes expire", is met on weak`},
	})
}

func TestCriteriaWithoutAContrast(t *testing.T) {
	const kept = "Totals stay (preserved)"
	asked := func(criterion string, changes ...func(*evidence.Evidence)) *evidence.Evidence {
		return seen(fix, append([]func(*evidence.Evidence){asks(criteriaList(criterion), "")}, changes...)...)
	}
	failing := check(evidence.Check{Head: ran("!a"), Anchor: ran("a")})
	decideAll(t, []row{
		{"a person's pull request", asked(refunds, noRow), "approve criterion-unproven", ""},
		{"only documents", seen(files{"README.md": "a\n"}, asks(criteriaList(refunds), "")), unproven, "adds and changes none"},
		{"only configuration", seen(files{"config.yml": "a: 1\n"}, requires(refunds)), "questions-blocking criterion-unproven", "only configuration"},
		{"gated", asked(refunds + " (prod-gated)"), "approve criterion-deferred", "No judge is configured"},
		{"needs more", asked(refunds + " (needs: gpu)"), "approve criterion-deferred", "needs gpu"},
		{"stopped", asked(refunds, ranNothing), "inconclusive", "partial Not checked"},
		{"preserved", asked(kept), "approve", "verify passed at the head (tests)"},
		{"preserved, and verify fails", asked(kept, failing), "changes-requested verify-failed criterion-unproven", "rests on verify"},
		{"the tests should pass", asked("All tests pass", failing), "changes-requested verify-failed criterion-failed", ""},
		{"the linter should pass", asked("The linter passes"), "approve weak-evidence", "looks like a linter"},
		{"preserved, by a probe", asked(kept+" probe: `pytest`", probed(evidence.ProbeRuns{Head: ran("a")})), "approve", "no control is needed"},
		{"preserved, by a rewritten test", asked(kept+" probe: `pytest`", probed(evidence.ProbeRuns{Head: ran("a"), Restored: ran("!a")})), unproven, "changed its tests"},
	})
}

func TestWhichProbeIsChosen(t *testing.T) {
	const message = "Proves: 1 pytest a\nProves: 2 pytest old\n* proves: #7/2 `cd api && pytest 'b c'`\nProves: #8/3 pytest\nProves: 4 rm -r .\nProves: 9 pytest"
	e := seen(fix, asks(criteriaList("One probe: `make one`", "Two", "Three", "Four"), message))
	var got []string
	for _, c := range e.Probes.Chosen {
		if c.Job != nil {
			got = append(got, fmt.Sprintf("%s %s %q in %q", c.By, c.Job.Line, c.Job.Args, c.Job.Dir))
		} else {
			got = append(got, fmt.Sprintf("%.37s", c.Refused))
		}
	}
	want := []string{`issue make one [] in ""`, `branch  ["pytest" "b c"] in "api"`, "", "the Proves: line in 1111111111 wasn't"}
	if !slices.Equal(got, want) || !strings.Contains(strings.Join(e.Probes.Notes, ""), "criterion 9") {
		t.Errorf("got %q and %q", got, e.Probes.Notes)
	}

	previous := &record.Record{Proofs: seen(fix, asks(criteriaList(refunds), provesNew)).Probes.Proofs}
	remembers := func(e *evidence.Evidence) { e.Subject.Previous = previous }
	decideAll(t, []row{
		{"renumbered", seen(fix, remembers, asks(criteriaList("Codes expire", refunds), provesNew)), unproven, "before the criteria were renumbered"},
		{"reworded", seen(fix, remembers, asks(criteriaList(refunds+" now"), provesNew), probed(shown)), "approve", ""},
	})
}

func FuzzProves(f *testing.F) {
	fixtures.Corpus(f, "Add it\n\nProves: 1 go test ./cart -run 'Test A'\n",
		"- proves: #42/2, 3 `cd sub && go test \"a\\\"b\"`\r\nProves: AC 1: pytest -k x", "Proves: #43/1 cd ../up && go test")
	e := &evidence.Evidence{Policy: policy.Default(), Task: evidence.Task{IssueOf: []int{0, 0, 1}, Issues: []evidence.Issue{{Number: "42"}, {Number: "43"}}}}
	f.Fuzz(func(t *testing.T, message string) {
		for _, line := range provesLines(e, message) {
			if line.number < 0 || !strings.Contains(message, line.command) {
				t.Fatalf("made up: %+v", line)
			}
			command, err := e.Policy.ReadCommand(line.command)
			if err != nil {
				continue
			}
			if !filepath.IsLocal(command.Dir) || !e.Policy.IsTestCommand(command.Args) {
				t.Fatalf("%q became %+v", line.command, command)
			}
			var spelt []string
			for _, word := range command.Args {
				spelt = append(spelt, shellwords.Quote(word))
			}
			if again, _ := shellwords.Split(strings.Join(spelt, " ")); !slices.Equal(again, command.Args) {
				t.Fatalf("%q is shown as %q, which reads as %q", command.Args, spelt, again)
			}
		}
	})
}
