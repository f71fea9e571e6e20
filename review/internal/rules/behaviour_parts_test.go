package rules

import (
	"testing"

	"wavegate/review/internal/evidence"
)

func TestEachNameOfACriterionMustBeTried(t *testing.T) {
	with := func(call, criterion string) *evidence.Evidence {
		return seen(fixAnd("test_new.py", "def test_refunds_cost_nothing():\n    assert "+call+" == 0\n"), requires(criterion), witnessed("test_refunds_cost_nothing"))
	}
	const flags = "With `--net` or `--to-date`, refunds cost nothing"
	decideAll(t, []row{
		{"both flags", with("total(-1, '--net', '--to-date')", flags), "approve", ""},
		{"as keywords", with("total(-1, '--net', '--to-date') + total(-1, net=1, to_date=1)", flags), "approve", ""},
		{"one flag", with("total(-1, '--net')", flags), weak + " suspect-change", "no test of the branch has `--to-date`"},
		{"one function of two", with("total(-1)", "Refunds cost nothing in `total()` and `legacy_fee()`"), weak, "no test of the branch has `legacy_fee`"},
		{"one that the change calls", with("total(-1)", "Refunds cost nothing in `total()`, by `max()`"), "approve", ""},
		{"a function that is reached through another", with("total(-1)", "Refunds cost nothing in `legacy_fee()`"), "approve", ""},
	})
}

func TestASharedWitnessMustHaveTheCriterionsSubject(t *testing.T) {
	with := func(more string) *evidence.Evidence {
		test := "def test_refunds_cost_nothing_after_a_round_trip():\n    assert total(-1) == 0\n    assert load(dump(-1)) == -1\n" + more
		return seen(fixAnd("test_new.py", test), requires(refunds, "The legacy fee survives a round trip"), witnessed("test_refunds_cost_nothing_after_a_round_trip"))
	}
	decideAll(t, []row{
		{"it has", with("    assert load(dump(legacy_fee(1))) == 6\n"), "approve", ""},
		{"it has only the rest", with(""), weak, `has a word of "legacy fee"`},
	})
}

func TestAnErrorThatIsAskedForMustBeExpected(t *testing.T) {
	const test = "def test_refunds_over_the_limit():\n    "
	with := func(body, criterion string) *evidence.Evidence {
		return seen(fixAnd("test_new.py", test+body+"\n"), requires(criterion), witnessed("test_refunds_over_the_limit"))
	}
	inProse := func(body string) *evidence.Evidence {
		return seen(fixAnd("test_new.py", test+body+"\n"), witnessed("test_refunds_over_the_limit"),
			asksTitled("Refunds over the limit", "Please make this fail with status 1.", ""), witnessed("test_refunds_over_the_limit"))
	}
	decideAll(t, []row{
		{"it expects one", with("with pytest.raises(KeyError):\n        total(-900)", "A refund over the limit raises"), "approve", ""},
		{"it expects a value", with("assert total(-900) == 0", "A refund over the limit raises"), weak, "expects an error"},
		{"it expects the status", with("assert run('-900') == (1, '')", "A refund over the limit exits with status 1"), "approve", ""},
		{"it expects success", with("assert run('-900').status == 0", "A refund over the limit exits with status 1"), weak, "expects an error"},
		{"a limit is raised", with("assert total(-900) == 0", "A refund over the limit raises the credit"), "approve", ""},
		{"no error is to come", with("assert total(-900) == 0", "A refund over the limit no longer raises"), "approve", ""},
		{"the error is the fault", with("assert total(-900) == 0", "Fix a refund over the limit, which raises"), "approve", ""},
		{"in prose", inProse("assert run('-900').status == 0"), "approve no-criteria", "expects an error"},
		{"in prose, and expected", inProse("assert run('-900').status == 1"), "approve", ""},
	})
}

func TestANewFlagMustBePassed(t *testing.T) {
	with := func(call string) *evidence.Evidence {
		test := "def test_net_refunds_cost_nothing():\n    # For --net.\n    assert " + call + " == 0\n"
		return seen(fixAnd("shop.py", fix["shop.py"]+"FLAGS = ['--net']\n", "test_new.py", test), requires("With `--net`, refunds cost nothing"), witnessed("test_net_refunds_cost_nothing"))
	}
	decideAll(t, []row{
		{"it is", with("run('--net', -1)"), "approve", ""},
		{"only the code behind it is tested", with("total(-1, net=True)"), weak, "no test of the branch passes `--net`"},
	})
}

func TestAFunctionThatNeverRunsSpeaksForNoTest(t *testing.T) {
	with := func(call string) *evidence.Evidence {
		tests := "def test_refunds_cost_nothing():\n    assert total(-1) == 0\n" + call + "\ndef check_gift_cards_expire():\n    assert gift_card(400).expired\n"
		return seen(fixAnd("test_new.py", tests), requires(refunds, "Gift cards expire"), witnessed("test_refunds_cost_nothing"))
	}
	decideAll(t, []row{
		{"a test calls it", with("    check_gift_cards_expire()\n"), "approve", ""},
		{"nothing does", with(""), unproven, "1 of 2"},
	})
}
