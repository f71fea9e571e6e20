package rules

import (
	"strings"
	"testing"

	"wavegate/review/internal/evidence"
)

func TestAWitnessMustNoticeAWrongAnswer(t *testing.T) {
	const example = "Refunds cost nothing: `total(-1)` returns `0`"
	with := func(body, criterion string, pairs ...string) *evidence.Evidence {
		test := "def test_refunds_cost_nothing():\n    " + body + "\n"
		return seen(fixAnd(append(pairs, "test_new.py", test)...), requires(criterion), witnessed("test_refunds_cost_nothing"))
	}
	helper := strings.Replace(code, "n * 100", "clamp(n) * 100", 1) + "def clamp(n):\n    return n\n"
	onlyInTests := strings.Replace(code, "    return n * 100", "    if 'PYTEST_CURRENT_TEST' in os.environ:\n        n = 0\n    return n * 100", 1)
	mocked := with("with patch('shop.clamp', return_value=0):\n        assert total(-1) == 0", refunds, "shop.py", helper)
	mocked.Results.TestRuns = nil
	tested(evidence.ProbeRuns{Head: ran("test_refunds_cost_nothing"), Control: doesntBuild, Search: evidence.MutantSearch{
		Catches: []evidence.Catch{{Mutant: "shop.py:2", By: ran("!test_refunds_cost_nothing").Failures()}},
	}})(mocked)
	decideAll(t, []row{
		{"it asserts the value", with("assert total(-1) == 0", example), "approve", ""},
		{"it asserts another", with("assert total(-1) == 100", example), unproven, "tries `total(-1)`, and doesn't expect the criterion's `0`"},
		{"and has the value for another input", with("assert total(0) == 0\n    assert total(-1) == 100", example), unproven, "doesn't expect"},
		{"it works the value out", with("# It comes to 0.\n    assert total(-1) == 1 * -1 + 1", example), "approve", ""},
		{"the example comes first", with("assert total(-1) == 100", "`total(-1)` returns `0`: refunds cost nothing"), unproven, "doesn't expect"},
		{"it asserts the value on a later line", with("got = total(-1)\n    assert got == 0", example), "approve", ""},
		{"and something else of it", with("assert total(-1) < 1\n    assert total(-1) == 0", example), "approve", ""},
		{"it tries another input", with("assert total(-7) < 5", example), weak, "no witness holds the criterion's example"},
		{"the value is only in its input", with("assert total(5) == 0", "Refunds cost nothing: `total(5)` returns `5`"), unproven, "doesn't expect"},
		{"a value in prose", with("assert total(20) == 19", "Refunds cost nothing: for 20 items it is 19"), "approve", ""},
		{"another than that", with("assert total(20) == 18", "Refunds cost nothing: for 20 items it is 19"), weak, "the criterion's value, 19"},
		{"it asserts existence", with("assert total(-1) is not None", refunds), unproven, "asserts only that a result is there"},
		{"whose criterion only has the word", with("assert total(-1) is not None", "Refunds of all types cost nothing"), unproven, "asserts only"},
		{"in a condition", with("assert total(-1) is not None", "Refunds cost nothing when a receipt is present"), unproven, "asserts only"},
		{"or gives a value too", with("assert total(-1) is not None", "Refunds cost 0, never None"), unproven, "asserts only"},
		{"whose criterion asks for a field", with("assert total(-1) is not None", "A refund cost exists for each order"), "approve", ""},
		{"an amount in cents", with("assert total(20) == 1990", "Refunds cost nothing: for 20 items it is 19.90"), "approve", ""},
		{"another amount", with("assert total(20) == 19.99", "Refunds cost nothing: for 20 items it is 19.00"), weak, "19.00"},
		{"which the criterion asks for", with("assert total(-1) is not None", "The cost of refunds is never None, so it exists"), "approve", ""},
		{"it asserts nothing", with("total(-1)", refunds), weak, "asserts no value"},
		{"even of a crash", with("total(-1)", "The cost of refunds doesn't crash"), weak, "asserts no value"},
		{"it asserts that the crash is gone", with("assert total(-1)", "The cost of refunds doesn't crash"), "approve", ""},
		{"it reads the source", with("assert 'max' in open('shop.py').read()", refunds), unproven, "reads the source"},
		{"it mocks the new code", mocked, unproven, "a mock in the place of `clamp`"},
		{"the code knows that it is tested", with("assert total(-1) == 0", refunds, "shop.py", onlyInTests), unproven + " suspect-change", "shop.py:2 asks whether it is under test"},
	})
	if r := Decide(with("assert total(-1) is not None", refunds)); len(r.Witnesses) > 0 {
		t.Errorf("it is listed: %+v", r.Witnesses)
	}
}

func TestNamingAFlawedTestMendsNothing(t *testing.T) {
	edits := fixAnd("test_new.py", "def test_new():\n    assert isinstance(total(-1), int)\n")
	decideAll(t, []row{
		{"by a Proves: line", seen(edits, asks(criteriaList(refunds), provesNew), probed(shown)), unproven, "is of some type"},
		{"by the issue", seen(edits, requires(refunds+" probe: `pytest -k new`"), probed(shown)), unproven, "is of some type"},
	})
}

func TestSuspectChanges(t *testing.T) {
	const suspected = "approve suspect-change"
	with := func(criterion string, pairs ...string) *evidence.Evidence {
		return seenOn(files{"shop.py": code, "test_shop.py": oldTotal, "setup.cfg": "fail_under = 90\n"}, fixAnd(pairs...), requires(criterion), witnessed("test_new"))
	}
	source := func(added string) *evidence.Evidence { return with(refunds, "shop.py", fix["shop.py"]+added) }
	skipping := func(mark string) *evidence.Evidence {
		return seen(fixAnd("test_more.py", mark+"\ndef test_later():\n    assert total(-2) == 0\n"), requires(refunds), witnessed("test_new"),
			check(evidence.Check{Head: ran("test_total test_fee test_new ~test_later")}))
	}
	callsHelper := []string{"export.py", "def to_csv(n):\n    return n\n", "test_more.py", "def test_csv():\n    assert to_csv(1) == 1\n"}
	decideAll(t, []row{
		{"only tests call it", with(refunds, callsHelper...), suspected, "adds `to_csv`, and only tests call it"},
		{"a new test is switched off", skipping("@pytest.mark.skip"), suspected, `adds the test "test_later"`},
		{"only on some machines", skipping("@pytest.mark.skipif(WINDOWS)"), "approve", ""},
		{"as they do the rest of its file", with(refunds, "shop.py", fix["shop.py"]+callsHelper[1], callsHelper[2], callsHelper[3]), "approve", ""},
		{"but it is private there", with(refunds, "shop.py", fix["shop.py"]+"def _csv(n):\n    return n\n", "test_more.py", "def test_csv():\n    assert _csv(1) == 1\n"), suspected, "adds `_csv`"},
		{"the README describes it", with(refunds, append(callsHelper, "README.md", "Call `to_csv`.\n")...), "approve", ""},
		{"the product calls it", with(refunds, append(callsHelper, "cli.py", "print(to_csv(1))\n")...), "approve", ""},
		{"a letter that stands for any function", with("Refunds cost nothing, whatever `f()` gives"), "approve", ""},
		{"a name that the code lacks", with("Refunds cost nothing in `invoice_sum()`"), suspected, "gives `invoice_sum`"},
		{"a name that it has", with("Refunds cost nothing in `total()`"), "approve", ""},
		{"a TODO", source("FREE = 0  # TODO: partial refunds\n"), suspected, "unfinished"},
		{"a TODO, under a title alone", seen(fixAnd("shop.py", fix["shop.py"]+"FREE = 0  # TODO: partial refunds\n"), asksTitled(refunds, "Please.", ""), witnessed("test_new")), suspected, "unfinished"},
		{"unwired, under a title alone", seen(fixAnd(callsHelper...), asksTitled(refunds, "Please.", ""), witnessed("test_new")), suspected, "only tests call it"},
		{"a TODO elsewhere", with(refunds, "mail.py", "# TODO: a logo\n"), "approve", ""},
		{"a suppression", source("import os  # noqa: F401\n"), suspected, "switches a check off"},
		{"a lower threshold", with(refunds, "setup.cfg", "fail_under = 60\n"), suspected, "from 90 to 60"},
		{"a higher one", with(refunds, "setup.cfg", "fail_under = 95\n"), "approve", ""},
	})
}

func TestCodeThatSpellsOutTheIssuesExample(t *testing.T) {
	with := func(issue, source string) *evidence.Evidence {
		test := "def test_refunds_cost_nothing():\n    assert total('R-17') == 0\n"
		return seen(fixAnd("shop.py", fix["shop.py"]+source+"\n", "test_new.py", test), asks(issue+"\n\n"+criteriaList(refunds), ""), witnessed("test_refunds_cost_nothing"))
	}
	const general = "Any refund code is billed, such as `R-17`."
	decideAll(t, []row{
		{"in a table", with(general, "FREE = {'R-17': 0}"), "approve suspect-change", "`R-17`"},
		{"in a pattern", with(general, "FREE = re.compile('^(R-17|X)$')"), "approve suspect-change", "`R-17`"},
		{"from a block of code", with("Every refund is billed:\n\n```\nR-17 12.50\n```", "FREE = {'R-17': 0}"), "approve suspect-change", "`R-17`"},
		{"in general", with(general, "FREE = re.compile('^R-')"), "approve", ""},
		{"in a comment", with(general, "FREE = 0  # as for 'R-17'"), "approve", ""},
		{"in a message", with(general, "USAGE = 'give a code like R-17'"), "approve", ""},
		{"all are to go there", with("Any refund, such as that of shoes, is booked. All go to `R-17`.", "FREE = {'R-17': 0}"), "approve", ""},
		{"and a block shows that", with("Every refund must go to `R-17`:\n\n```\nR-17 12.50\n```", "FREE = {'R-17': 0}"), "approve", ""},
		{"the issue asks for just that", with("The code `R-17` is billed.", "FREE = {'R-17': 0}"), "approve", ""},
	})
}

func TestAParameterThatNothingReads(t *testing.T) {
	with := func(issue, body string) *evidence.Evidence {
		source := strings.Replace(code, "(n):\n    return n * 100", "(n, waive=False):\n    "+body, 1)
		return seen(fixAnd("shop.py", source), asks(issue+"\n\n"+criteriaList(refunds), ""), witnessed("test_new"))
	}
	const asked = "Give `total` a keyword `waive=False`."
	decideAll(t, []row{
		{"it is read", with(asked, "return 0 if waive else n * 100"), "approve", ""},
		{"in a string", with(asked, "return f'{waive}'"), "approve", ""},
		{"only its docstring has it", with(asked, `"""Can waive."""`+"\n    return n * 100"), "approve suspect-change", "the parameter `waive`"},
		{"a framework asks for it", with("Add `on_error`, with `err` and `req`.", "return n * 100 * waive\ndef on_error(err, req):\n    return err"), "approve", ""},
		{"the issue doesn't ask for it", with("Please.", "return n * 100"), "approve", ""},
	})
}

func TestAnOldTestThatFailsInANewHelper(t *testing.T) {
	const test = "def test_refunds_cost_nothing():\n    assert charged() == 0\n"
	with := func(was, now, message string) *evidence.Evidence {
		control := ran("!test_refunds_cost_nothing")
		control[0].Failures[0].Message, control[1].Failures[0].Message = message, message
		return seenOn(files{"shop.py": code, "test_shop.py": was + test}, files{"shop.py": fix["shop.py"], "test_shop.py": now + test},
			requires(refunds), tested(evidence.ProbeRuns{Head: ran("test_refunds_cost_nothing"), Control: control}))
	}
	const helper = "def charged():\n    return 0\n"
	doing := func(line string) string { return strings.Replace(helper, "    return", "    "+line+"\n    return", 1) }
	decideAll(t, []row{
		{"which asserts nothing", with(helper, doing("warnings(-1)[0]"), "IndexError: list index"), weak, "asserts no value"},
		{"which asserts", with(helper, doing("assert warnings(-1)[0] == 1"), "IndexError: list index"), "approve", ""},
		{"an old assertion fails", with(helper, doing("refund(-1)"), "assert -100 == 0"), "approve", ""},
		{"on a new row", with("ROWS = [\n    1,\n]\n", "ROWS = [\n    1,\n    -1,\n]\n", "IndexError: list index"), "approve", ""},
	})
}
