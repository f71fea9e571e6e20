package rules

import (
	"slices"
	"strings"
	"testing"

	"wavegate/review/internal/evidence"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/record"
)

func TestWhatMakesAWitness(t *testing.T) {
	with := func(head, control runs, search evidence.MutantSearch) *evidence.Evidence {
		return seen(fix, requires(refunds), tested(evidence.ProbeRuns{Head: head, Control: control, Search: search}))
	}
	const untested = unproven + " untested-change"
	passes, fails, none := ran("test_new"), ran("!test_new"), evidence.MutantSearch{}
	caught := evidence.MutantSearch{Ran: true, Catches: []evidence.Catch{{Mutant: "shop.py:2", By: fails.Failures()}}}
	killed := ran("!test_new")
	killed[0].ExitCode, killed[1].ExitCode = 137, 137
	decideAll(t, []row{
		{"it fails without the change", with(passes, fails, none), "approve", "1 witness"},
		{"it passes on both", with(passes, passes, none), untested, "passes without the change too"},
		{"it fails on both", with(fails, fails, none), untested, "it fails at the head"},
		{"it is skipped", with(ran("~test_new"), fails, none), untested, "it is skipped"},
		{"it is flaky", with(passes, failsAtOnce, none), untested, "differ from run to run"},
		{"the control ran out of time", with(passes, timesOut, none), untested, "cut short"},
		{"the control was killed", with(passes, killed, none), untested, "cut short"},
		{"it notices a mutant", with(passes, doesntBuild, caught), "approve", "fails on a mutant, shop.py:2"},
		{"it notices none", with(passes, doesntBuild, evidence.MutantSearch{Ran: true, Survived: 2}), untested, "none of 2 mutants"},
		{"no mutant builds", with(passes, doesntBuild, evidence.MutantSearch{Ran: true}), weak, "the evidence is weak"},
		{"its runner is missing", with(lacksTool, lacksTool, none), "inconclusive untested-change", "needs pytest"},
	})
}

func TestWitnessesAreListedWithNoIssue(t *testing.T) {
	r := Decide(seen(fix, witnessed("test_new")))
	if want := []record.Witness{{Test: "test_new", Path: "test_new.py", Line: 2}}; !slices.Equal(r.Witnesses, want) || len(r.Findings) > 0 {
		t.Errorf("got %+v, in %s", r.Witnesses, describe(r))
	}
	if r := Decide(seen(files{"README.md": "a\n"})); r.Witnesses == nil || len(r.Findings) > 0 {
		t.Errorf("a document needs no witness, and the list is never null: %s", describe(r))
	}
}

func TestEachBehaviourNeedsAWitnessThatIsAboutIt(t *testing.T) {
	const (
		expired, unknown = "An expired discount code is refused", "An unknown discount code is refused"
		testExpired      = "def test_expired_code_is_refused():\n    assert not discount('OLD')\n"
		testUnknown      = "def test_unknown_code_is_refused():\n    assert not discount('X')\n"
		testBoth         = "def test_codes():\n    assert is_refused(expired_code)\n    assert is_refused(unknown_code)\n"
	)
	with := func(tests, names string, issue func(*evidence.Evidence)) *evidence.Evidence {
		return seen(fixAnd("test_new.py", tests), issue, witnessed(names))
	}
	const one = "test_expired_code_is_refused"
	named := evidence.ProbeRuns{Head: ran("test_new"), Control: ran("!test_new")}
	decideAll(t, []row{
		{"one each", with(testExpired+testUnknown, one+" test_unknown_code_is_refused", requires(expired, unknown)), "approve", "2 of 2"},
		{"one for both", with(testBoth, "test_codes", requires(expired, unknown)), "approve", "2 of 2"},
		{"only its sibling's", with(testExpired, one, requires(expired, unknown)), unproven, "1 of 2"},
		{"about something else", with(testExpired, one, requires("Invoices are numbered by year")), unproven, "about something else: `" + one},
		{"one statement of two", with(testExpired, one, requires(expired+". The customer gets an email.")), weak, "The customer gets an email"},
		{"named by the branch", seen(fix, asks(criteriaList("Rückgaben sind gratis"), provesNew), probed(named)), weak, "visibly about"},
		{"named by the issue", seen(fix, requires("Rückgaben sind gratis probe: `pytest`"), probed(named)), "approve", ""},
		{"a Proves: line that shows nothing", seen(fix, asks(criteriaList(refunds), provesNew), probed(evidence.ProbeRuns{Head: ran("")}), witnessed("test_new")), "approve", ""},
	})
	c := Decide(with(testExpired, one, requires(expired))).Criteria[0]
	if c.Kind != "behaviour" || c.ChosenBy != "wavegate" || c.Witness != one || !slices.Contains(c.Matched, "expired") {
		t.Errorf("got %+v", c)
	}
}

func TestLessEvidenceDoesBesideAnotherCriterionsWitness(t *testing.T) {
	const (
		reorders, nothing = "It must not reorder the shopper's receipt", "An empty basket is never charged"
		testCopy          = "def test_leaves_input_alone():\n    receipt = [2, 1]\n    assert total(receipt) == 3\n"
		testEmpty         = "def test_empty_basket():\n    assert total(0) == 0\n"
	)
	with := func(test, control string, criteria ...string) *evidence.Evidence {
		head := ran(strings.ReplaceAll(control, "!", ""))
		return seen(fixAnd("test_new.py", fix["test_new.py"]+test), requires(criteria...), tested(evidence.ProbeRuns{Head: head, Control: ran(control)}))
	}
	decideAll(t, []row{
		{"a witness with one of its words", with(testCopy, "!test_new !test_leaves_input_alone", refunds, reorders), weak, "shares with the criterion is: receipt"},
		{"but for no other criterion", with(testCopy, "!test_new !test_leaves_input_alone", reorders), unproven, ""},
		{"a witness with none of its words", with(testEmpty, "!test_new !test_empty_basket", refunds, "Invoices are numbered"), unproven, ""},
		{"a test that the old code passes", with(testEmpty, "!test_new test_empty_basket", refunds, nothing), weak, "the old code may have met"},
		{"which checks no value", with(strings.Replace(testEmpty, "== 0", "is not None", 1), "!test_new test_empty_basket", refunds, nothing), unproven, ""},
		{"for something new", with(testEmpty, "!test_new test_empty_basket", refunds, "A basket has a discount"), unproven, ""},
	})
}

func TestWhatTheOldCodeAcceptsToo(t *testing.T) {
	tests := fixAnd("test_more.py", "def test_accepts_gift_cards():\n    assert total(5) == 500\n")
	decideAll(t, []row{{"beside a witness", seen(tests, requires(refunds, "A gift card is accepted"), check(evidence.Check{Head: ran("test_total test_fee test_new test_accepts_gift_cards")}),
		tested(evidence.ProbeRuns{Head: ran("test_new test_accepts_gift_cards"), Control: ran("!test_new test_accepts_gift_cards")})), weak, "the old code may have met"}})
}

func TestATestServesASecondCriterionOnlyWithACaseToSpare(t *testing.T) {
	const clash, names = "A clash of bookings raises `BookingError`", "The error names the date that clashes"
	with := func(assertions string, criteria ...string) *evidence.Evidence {
		return seen(fixAnd("test_new.py", "def test_clash_raises_booking_error():\n"+assertions), requires(criteria...), witnessed("test_clash_raises_booking_error"))
	}
	const one = "    assert book(date) == BookingError('Attic is taken by ana')\n"
	decideAll(t, []row{
		{"one assertion", with(one, clash, names+", in words that a receptionist would use"), unproven, ""},
		{"two", with(one+"    assert 'May' in message()\n", clash, names+", in words that a receptionist would use"), weak, "clashes"},
		{"its word is part of the other's name", with(one, clash, "The exception's `booking` attribute is the one in the way"), unproven, ""},
		{"it spells its code", with(one+"    assert book(None) == []\n", clash, "Without a day, the receptionist gets `[]`"), weak, "[]"},
		{"but not its number", with(one+"    assert book(None) == []\n", clash, "Without a day, the receptionist gets `[]` and code 3"), unproven, ""},
		{"it asserts its number", with(one+"    assert main() == 2\n", clash, "Exit status is 2"), weak, "2"},
		{"or only passes it", with(one+"    assert main(2) == 0\n", clash, "Exit status is 2"), unproven, ""},
		{"a value doesn't tell it from the other", with("    assert book(-1) == BookingError('€')\n", clash, "Bookings support unicode"), unproven, ""},
		{"or another", with(one+"    assert main() == 3\n", clash, "Exit status is 2"), unproven, ""},
		{"it holds the quoted text", with(one, clash, "The message is `<room> is taken by <owner>`"), "approve", `"is taken by"`},
		{"it shares only numbers", seen(fixAnd("test_new.py", "def test_halves():\n    assert amount(0.5) == '1/2'\n"),
			requires("Amounts are written as halves", "Amounts above 1 are mixed, like 1.5 and 2.5"), witnessed("test_halves")), unproven, ""},
	})
}

func TestLessEvidenceDoesForATestOfTheReportedCase(t *testing.T) {
	const test = "def test_parse():\n    assert parse('tag=a&tag=b') == ['a', 'b']\n"
	with := func(report string, criteria ...string) *evidence.Evidence {
		return seen(fixAnd("test_new.py", test), asks(report+"\n\n"+criteriaList(criteria...), ""), witnessed("test_parse"))
	}
	const repeated = "A key that appears more than once gives an array"
	decideAll(t, []row{
		{"it tries the issue's input", with("A form submits `?tag=a&tag=b`.", repeated), weak, "the issue's"},
		{"it tries the issue's block of code", with("A form submits\n\n    parse('tag=a&tag=b')", repeated), weak, "the issue's"},
		{"it tries another", with("A form submits `?size=s&size=m`.", repeated), unproven, ""},
		{"that shows no second criterion", with("A form submits `?tag=a&tag=b`.", repeated, "Brackets nest objects"), unproven + " weak-evidence", "1 of 2"},
	})
}

func TestAWitnessThatNoOtherCriterionNeeds(t *testing.T) {
	const groups, combined = "`--by-day` prints one row per date, oldest first", "It can be combined with `--project`, as people asked in the survey"
	const filter = "def test_by_day_respects_the_filter():\n    assert punch('--by-day', '--project', 'acme') == row(date)\n"
	const plain = "def test_groups_by_day():\n    assert punch('--by-day') == row(date)\n"
	titled := func(e *evidence.Evidence) { e.Task.Issues[0].Title = "Refunds cost nothing" }
	decideAll(t, []row{
		{"the other has a second", seen(fixAnd("test_new.py", filter+plain), requires(groups, combined), witnessed("test_by_day_respects_the_filter test_groups_by_day")), weak, "project"},
		{"it is about the title", seen(fix, requires("The shopper sees the same as in the store"), titled, witnessed("test_new")), weak, "about the issue's title"},
		{"which shows only the first criterion", seen(fix, requires(refunds, "The shopper sees the same as in the store"), titled, witnessed("test_new")), unproven, "1 of 2"},
	})
}

func TestTheRowsOfATestAreOneChanceToMatch(t *testing.T) {
	const criterion = "Refunds through the portal go back to the bank, at no cost"
	decideAll(t, []row{
		{"one", seen(fix, requires(criterion), witnessed("test_new")), "approve", ""},
		{"many", seen(fix, requires(criterion), witnessed("test_new[a] test_new[b] test_new[c] test_new[d] test_new[e] test_new[f] test_new[g] test_new[h] test_new[i]")), "approve", ""},
	})
}

func TestACommentSpeaksOnlyForTheTestBelowIt(t *testing.T) {
	tests := fixAnd("test_new.py", fix["test_new.py"]+"def test_other():\n    assert total(-2) == 0\n")
	decideAll(t, []row{
		{"that test", seen(tests, requires(refunds), witnessed("test_new")), "approve", ""},
		{"its neighbour", seen(tests, requires(refunds), tested(evidence.ProbeRuns{Head: ran("test_new test_other"), Control: ran("test_new !test_other")})), unproven, ""},
	})
}

func TestAMatchThatNothingBacksMustBeCloser(t *testing.T) {
	const loose = "Refunds through the web portal go back to the bank account, at no cost"
	tests := fixAnd("test_new.py", fix["test_new.py"]+"def test_gift_cards_expire():\n    assert total(-2) == 0\n")
	decideAll(t, []row{
		{"alone", seen(fix, requires(loose), witnessed("test_new")), unproven, "shares too little with the criterion: Refunds, cost"},
		{"under a title of which the test has more", seen(fix, under("Charge nothing", loose), witnessed("test_new")), "approve", ""},
		{"beside a criterion that is shown", seen(tests, requires(loose, "Gift cards expire"), witnessed("test_new test_gift_cards_expire")), "approve", ""},
	})
}

func TestTestsThatAreAskedForMustAssert(t *testing.T) {
	with := func(test, criterion string) *evidence.Evidence {
		return seen(files{"test_new.py": "def test_refund():\n" + test}, requires(criterion), check(evidence.Check{Head: ran("test_total test_fee test_refund")}))
	}
	const limit = "A test shows that exactly 42 characters are fine"
	decideAll(t, []row{
		{"it asserts", with("    assert total(-1) == 0\n", "Tests cover refunds"), "approve", ""},
		{"it only prints", with("    print(total(-1))\n", "Tests cover refunds"), weak, "assert no value"},
		{"it asserts that there is a result", with("    assert total(-1) is not None\n", "Tests cover refunds"), weak, "assert no value"},
		{"it only prints, for an error", with("    print(total(-1))\n", "Tests cover the refund's exception"), weak, "assert no value"},
		{"it asserts, for no subject", with("    assert total(-1) == 0\n", "Add tests"), "approve", ""},
		{"it only prints, for no subject", with("    print(total(-1))\n", "Add tests"), weak, "assert no value"},
		{"it has the criterion's number", with("    assert lint('x' * 42) == 0\n", limit), weak, "42"},
		{"it has another", with("    assert lint('x' * 41) == 0\n", limit), unproven, ""},
	})
}

func TestAWishThatIsNoCriterion(t *testing.T) {
	with := func(body string) *evidence.Evidence {
		return seen(fix, asks("# Refunds cost nothing\n\n"+body, ""), witnessed("test_new"), func(e *evidence.Evidence) { e.Task.Issues[0].Title = "Refunds cost nothing" })
	}
	decideAll(t, []row{
		{"one, in other words", with("We should stop billing people who send things back."), "approve", ""},
		{"a second, with no test", with("Refunds should be free. The customer must get an email."), "approve no-criteria", "must get an email"},
		{"a long one, with one word in a test", with("Refunds should be free. Bear in mind that the customer's email, with its total, logo and footer, must arrive early."), "approve no-criteria", "must arrive"},
		{"what people have to do", with("Refunds should be free. A clerk has to open the ledger and repair each line."), "approve", ""},
		{"a second, with one", with("Refunds should be free. The total must be zero then."), "approve", ""},
		{"the first, with a flag that no test has", with("`shop --receipt` should show that refunds are free."), "approve no-criteria", "--receipt"},
		{"a list under the title", with("1. Refunds are free of charge.\n2. The customer gets an email.\n"), "approve no-criteria", "gets an email"},
		{"a second, whose value a test has", with("Refunds should be free. Things like `-1` should remain fine."), "approve", ""},
		{"an error by name", with("A refund should raise `RefundError`."), "approve no-criteria", "has `RefundError`"},
		{"one that mustn't come", with("A refund should not raise `RefundError`."), "approve", ""},
		{"an order for a function that isn't there", with("Add `refund(order)` for the till."), "approve no-criteria", "has `refund`"},
		{"one for the function that changes", with("Make `total(n)` stop at nothing."), "approve", ""},
		{"an example's value", with("Refunds should be free. For example, a refund of 2 gives a total of 12.50."), "approve no-criteria", "its value, 12.50"},
		{"one that the test holds", with("Refunds should be free. For example, `total(-1)` gives `0`."), "approve", ""},
		{"the fault's value", with("`total(-1)` returns `-100`, but it should return `0`."), "approve", ""},
		{"an example of the fault", with("Refunds should be free. For example, `total(-1)` currently gives `-100`."), "approve", ""},
		{"the fault's error", with("A refund raises `ValueError` but should cost nothing."), "approve", ""},
		{"one before the wish", with("For example, `total(-1)` returns `-100`. It should be free."), "approve", ""},
		{"what is to stay", with("Refunds should be free. Invoices for gift cards shouldn't change."), "approve", ""},
		{"an offer", with("Refunds should be free. Let me know if you want a PR against `main`."), "approve", ""},
		{"steps", with("To reproduce:\n\n1. Put shoes in the cart.\n2. Send the parcel back again.\n"), "approve", ""},
	})
}

func TestAnIssueWithoutCriteria(t *testing.T) {
	titled := func(title string) func(*evidence.Evidence) {
		return func(e *evidence.Evidence) {
			asks("Please look into it.", "")(e)
			e.Task.Issues[0].Title = title
		}
	}
	decideAll(t, []row{
		{"a witness is about its title", seen(fix, titled("Refunds should cost nothing"), witnessed("test_new")), "approve", "is about the issue's title"},
		{"none is", seen(fix, titled("Number the invoices"), witnessed("test_new")), "approve no-criteria", "Number the invoices"},
		{"its witness asserts nothing", seen(fixAnd("test_new.py", "def test_refunds_cost_nothing():\n    total(-1)\n"), titled("Refunds should cost nothing"),
			witnessed("test_refunds_cost_nothing")), "approve no-criteria", "asserts no value"},
		{"that it succeeds does for a crash", seen(fixAnd("test_new.py", "def test_refunds_crash():\n    assert total(-1)\n"), titled("Refunds crash"), witnessed("test_refunds_crash")), "approve", ""},
		{"a test that is no witness", seen(fix, titled("Refunds should cost nothing")), "approve no-criteria", ""},
		{"only boilerplate", seen(fix, requires("Existing tests pass"), func(e *evidence.Evidence) { e.Task.Issues[0].Title = "Add gift cards" }),
			"approve no-criteria", "no criterion that asks for a change"},
		{"no title", seen(fix, titled(""), witnessed("test_new")), "approve no-criteria", "no title"},
	})
}

func TestACriterionThatAsksForTests(t *testing.T) {
	const covered = "Tests cover the legacy fee"
	with := func(test, verify string) *evidence.Evidence {
		return seen(files{"test_new.py": test}, requires(covered), check(evidence.Check{Head: ran(verify)}))
	}
	const ofFee = "def test_legacy_fee_of_zero():\n    assert legacy_fee(0) == 5\n"
	decideAll(t, []row{
		{"they pass", with(ofFee, "test_legacy_fee_of_zero"), "approve", "`test_legacy_fee_of_zero`"},
		{"they aren't run", with(ofFee, "test_total"), unproven, "seen to run and pass"},
		{"they check nothing", with("def test_legacy_fee():\n    pass\n", "test_legacy_fee"), unproven, ""},
		{"they are about something else", with("def test_zero():\n    assert total(0) == 0\n", "test_zero"), unproven, "about something else"},
		{"they cover one of two", seen(files{"test_new.py": ofFee}, requires(covered+" and concurrent checkout"), check(evidence.Check{Head: ran("test_legacy_fee_of_zero")})), weak, "concurrent checkout"},
		{"one for two criteria", seen(files{"test_new.py": ofFee}, requires(covered, "A test shows that a gift card pays the fee in several instalments"), check(evidence.Check{Head: ran("test_legacy_fee_of_zero")})), unproven, ""},
		{"there are none", seen(files{"a.py": "a = 1\n"}, requires(covered)), unproven, "adds and changes no test"},
	})
}

func TestOneRunForTheTestsOfEachProject(t *testing.T) {
	planned := func(edits files, changes ...func(*evidence.Evidence)) (commands []string) {
		for _, p := range PlanTestRuns(seen(edits, changes...)) {
			commands = append(commands, p.Job.Shown)
		}
		return commands
	}
	edits := fixAnd("test_shop.py", oldTotal+oldFee+"def test_more():\n    pass\n", "web/package.json", "{}",
		"web/a.test.js", "import {it} from 'vitest'\nit('adds up', () => {})\n")
	want := []string{"pytest --continue-on-collection-errors test_new.py test_shop.py", "cd web && npx vitest a.test.js"}
	if got := planned(edits); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	inShell := func(e *evidence.Evidence) { e.Policy.Verify = []policy.Step{{Name: "tests", Run: "make test"}} }
	if got := planned(files{"lib.sh": "a\n", "tests/a_test.sh": "b\n"}, inShell); got != nil {
		t.Errorf("a shell project has none of the default runners, and yet %q is planned", got)
	}
	if got := planned(files{"README.md": "a\n", "test_new.py": fix["test_new.py"]}); got != nil {
		t.Errorf("no test can depend on a document, and yet %q is planned", got)
	}
}
