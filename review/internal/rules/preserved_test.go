package rules

import (
	"strings"
	"testing"

	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
)

func TestARedDefaultBranch(t *testing.T) {
	red := check(evidence.Check{Head: ran("test_total !test_fee"), Anchor: ran("test_total !test_fee")})
	redder := check(evidence.Check{Head: ran("!test_total !test_fee"), Anchor: ran("test_total !test_fee")})
	const old = "approve pre-existing-failure"
	decideAll(t, []row{
		{"existing tests", seen(fix, red, requires("Existing tests pass")), old, "nothing fails at the head that doesn't at the anchor"},
		{"marked", seen(fix, red, requires("Totals stay (preserved)")), old, "met It is preserved"},
		{"a new failure", seen(fix, redder, requires("Existing tests pass")), "changes-requested verify-failed criterion-failed", ""},
		{"mending them may be the task", seen(fix, red, requires("All tests pass")), "questions-blocking nothing-shown weak-evidence pre-existing-failure", ""},
		{"beside a constraint too", seen(fix, red, requires("All tests pass", "No new dependencies")), weak + " pre-existing-failure", ""},
	})
}

func TestStillMayDescribeAFix(t *testing.T) {
	const untested = "Invoices are still numbered"
	rewritten := fixAnd("test_shop.py", oldTotal+strings.Replace(oldFee, "6", "7", 1))
	onlyAsRewritten := check(evidence.Check{Head: ran("test_total test_fee"), Restored: ran("test_total !test_fee")})
	const flagTest = "def test_json_selects_the_json_format():\n    assert run('--json') == 'json'\n"
	dropsFlag := seenOn(files{"shop.py": "FLAGS = ['--json', '--format']\n", "test_shop.py": oldTotal + flagTest},
		files{"shop.py": "FLAGS = ['--format']\n", "test_shop.py": oldTotal, "test_new.py": "def test_json_is_rejected():\n    assert run('--json') == 2\n"},
		requires("`--json` is rejected", "`--format json` is unaffected"), witnessed("test_json_is_rejected"),
		check(evidence.Check{Head: ran("test_total test_json_is_rejected"), Restored: ran("test_total !test_json_selects_the_json_format")}))
	decideAll(t, []row{
		{"an old test is about it", seen(fix, requires("The legacy fee is still 6")), "approve", "`test_fee` (test_shop.py:3) is about it"},
		{"a witness is about it", seen(fix, requires("Refunds still cost nothing"), witnessed("test_new")), "approve", "fails without the change"},
		{"it lacks the flag", seen(fix, requires(refunds, "With `--net`, the legacy fee is still 6"), witnessed("test_new")), weak, "no passing test is about it"},
		{"which it must", seen(fix, requires(refunds, "Without `--net`, the legacy fee is still 6"), witnessed("test_new")), "approve", ""},
		{"no test is about it", seen(fix, requires(refunds, untested), witnessed("test_new")), weak, "it may ask for a fix"},
		{"the test of a flag that is to go", dropsFlag, changed + " weak-evidence", ""},
		{"its test was rewritten", seen(rewritten, onlyAsRewritten, requires("The legacy fee is still charged")), unproven + " test-changed", "tests of it fail"},
	})
}

func TestAGuessCarriesNoRowAlone(t *testing.T) {
	const signed = "Signed off by the design team"
	decideAll(t, []row{
		{"manual", seen(fix, requires(signed)), "questions-blocking nothing-shown criterion-deferred", ""},
		{"preserved", seen(fix, requires("Invoices are still numbered")), "questions-blocking nothing-shown weak-evidence", ""},
		{"a test that lacks one of its words", seen(fix, requires("The legacy fee is still waived")), "questions-blocking nothing-shown", ""},
		{"marked", seen(fix, requires(signed+" (manual)")), "approve criterion-deferred", ""},
		{"beside what is met", seen(fix, requires(refunds, signed), witnessed("test_new")), "approve criterion-deferred", "only a person can"},
		{"on a person's pull request", seen(fix, requires(signed), noRow), "approve criterion-deferred nothing-shown", ""},
	})
}

func TestOldCallersAreHeldToTheAnchorsTests(t *testing.T) {
	with := func(restored runs, criterion string) *evidence.Evidence {
		edits := files{"shop.py": strings.Replace(code, "total(n)", "total(n, tax)", 1), "test_shop.py": strings.Replace(oldTotal, "(2)", "(2, 0)", 1) + oldFee}
		return seen(edits, requires(criterion), check(evidence.Check{Head: ran("test_total test_fee"), Restored: restored}))
	}
	const callers = "Existing callers of `total(n)` compile unchanged"
	for name, c := range map[string]struct {
		evidence *evidence.Evidence
		want     record.Status
	}{
		"they no longer build": {with(doesntBuild, callers), record.Partial},
		"they fail":            {with(ran("!test_total test_fee"), callers), record.Partial},
		"they pass":            {with(ran("test_total test_fee"), callers), record.Met},
		"its signature":        {with(doesntBuild, "The signature of `total` is unchanged"), record.NotMet},
		"another's signature":  {with(doesntBuild, "The signature of `legacy_fee` is unchanged"), record.Met},
	} {
		if r := Decide(c.evidence); r.Criteria[0].Status != c.want {
			t.Errorf("%s: want %s, got %s", name, c.want, describe(r))
		}
	}
}

func TestWhatIsToStayIsNotShownByAChangedTest(t *testing.T) {
	const report, fast = "test_check_prints_the_report", "test_check_reports_a_fast_cue"
	anchor := files{"shop.py": code, "tests/report.txt": "slow\nlong\n", "test_shop.py": "def " + report + "():\n    assert check(1) == read('report.txt')\n"}
	edits := files{"shop.py": fix["shop.py"], "tests/report.txt": "slow\n", "test_new.py": "def " + fast + "():\n    assert check(2) == 'fast cue'\n"}
	r := Decide(seenOn(anchor, edits, requires("`check` prints a report of a fast cue", "The other checks are unchanged"),
		check(evidence.Check{Head: ran(report + " " + fast), Restored: ran("!" + report)}), witnessed(report+" "+fast)))
	if got := describe(r); !strings.Contains(got, "test-changed") || r.Criteria[1].Witness == report {
		t.Error(got)
	}
}

func TestARefactoringsTestsKeepTheirValues(t *testing.T) {
	moved := func(criteria ...string) *evidence.Evidence {
		edits := files{"shop.py": strings.Replace(code, "total", "order_sum", 1), "test_shop.py": "def test_total():\n    assert order_sum(2) == 200\n" + oldFee}
		anchor := files{"shop.py": code, "test_shop.py": oldTotal + "    assert total(-3) == -300\n" + oldFee}
		return seenOn(anchor, edits, requires(criteria...), check(evidence.Check{Head: ran("test_total test_fee"), Restored: doesntBuild}),
			tested(evidence.ProbeRuns{Head: ran("test_total"), Control: doesntBuild, Search: evidence.MutantSearch{
				Catches: []evidence.Catch{{Mutant: "shop.py:2", By: ran("!test_total").Failures()}},
			}}))
	}
	decideAll(t, []row{
		{"behaviour may change", moved("`order_sum` gives the total"), "approve", ""},
		{"it may not", moved("`order_sum` gives the total", "No change in behaviour"), changed, "expects something else now"},
	})
}
