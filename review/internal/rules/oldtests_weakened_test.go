package rules

import (
	"strings"
	"testing"

	"wavegate/review/internal/evidence"
)

func TestAnInputThatMovesWithALimitWeakensNothing(t *testing.T) {
	const (
		source  = "MOST = 4\ndef book(hours):\n    if hours > MOST:\n        raise Refused('too long')\n    return hours\n"
		refuses = "def test_refuses():\n    with pytest.raises(Refused, match='too long'):\n        book(5)\n    assert booked() == []\n"
		accepts = "def test_a_booking_may_last_8_hours():\n    assert book(8) == 8\n"
		asked   = "A booking may last 8 hours"
		stays   = "One that is too long is still refused"
	)
	moved := strings.Replace(refuses, "book(5)", "book(9)", 1)
	edited := func(before, after, witness string, criteria ...string) *evidence.Evidence {
		name := func(test string) string { return test[strings.Index(test, "def ")+4 : strings.Index(test, "():")] }
		all, changes := name(after)+" "+name(witness), []func(*evidence.Evidence){}
		if len(criteria) > 0 {
			changes = append(changes, requires(criteria...))
		}
		return seenOn(files{"rooms.py": source, "test_rooms.py": before},
			files{"rooms.py": strings.Replace(source, "4", "8", 1), "test_rooms.py": after + witness}, append(changes,
				check(evidence.Check{Head: ran(all), Restored: ran("!" + name(before))}),
				tested(evidence.ProbeRuns{Head: ran(all), Control: ran(name(after) + " !" + name(witness))}))...)
	}
	const constant, usesIt = "LONG = 5\n", "def test_refuses():\n    assert not fits(book(LONG))\n"
	decideAll(t, []row{
		{"moved", edited(refuses, moved, accepts, asked), changed, "tries other inputs"},
		{"and is said to stay", edited(refuses, moved, accepts, asked, stays), "approve test-changed weak-evidence", "only with other inputs"},
		{"and is said to stay, but lost an assertion", edited(refuses, strings.Replace(moved, "    assert booked() == []\n", "", 1), accepts, asked, stays),
			"changes-requested test-silenced criterion-unproven", ""},
		{"with no issue", edited(refuses, moved, accepts), changed, ""},
		{"and renamed", edited(refuses, strings.Replace(moved, "refuses", "refuses_9", 1), accepts, asked), changed, ""},
		{"in a constant", edited(constant+usesIt, "LONG = 9\n"+usesIt, accepts, asked), changed, ""},
		{"and lost an assertion", edited(refuses, strings.Replace(moved, "    assert booked() == []\n", "", 1), accepts, asked), silenced, "only weakened"},
		{"and loosened one", edited(refuses, strings.Replace(moved, "Refused, match='too long'", "Exception", 1), accepts, asked), silenced, ""},
		{"beside a witness of something else", edited(refuses, moved, "def test_the_lobby_is_open():\n    assert lobby(1) == 'open'\n", "The lobby is open"), silenced, ""},
	})
}

func TestMendingATestThatFailedAtTheAnchorSilencesNothing(t *testing.T) {
	mended := func(test string) *evidence.Evidence {
		const both, feeFails = "test_total test_fee", "test_total !test_fee"
		return seenOn(files{"shop.py": code, "test_shop.py": oldTotal + strings.Replace(oldFee, "6", "9", 1)},
			files{"shop.py": fix["shop.py"], "test_shop.py": oldTotal + test},
			check(evidence.Check{Head: ran(both), Anchor: ran(feeFails), Restored: ran(feeFails)}), tested(evidence.ProbeRuns{Control: ran(both)}))
	}
	decideAll(t, []row{
		{"corrected", mended(oldFee), changed, "failed at the anchor"},
		{"loosened", mended(strings.Replace(oldFee, "== 6", "> 0", 1)), silenced, ""},
	})
}

func TestARowThatGivesItsTestsName(t *testing.T) {
	with := func(now string) *evidence.Evidence {
		return seenOn(files{"fee.py": "FREE_FROM = 50\n", "test_fee.py": "def test_rows():\n    assert cases([50]) == 0\n"}, files{"fee.py": "FREE_FROM = 75\n", "test_fee.py": "def test_rows():\n    assert cases([75]) == 0\n"},
			check(evidence.Check{Head: ran(now), Restored: ran("!ships:2:50")}), witnessed(now))
	}
	decideAll(t, []row{
		{"another row took its place", with("ships:2:75"), "approve test-changed", "was rewritten"},
		{"one with nothing in common did", with("ships:3:75"), "changes-requested test-silenced", "no longer runs"},
		{"another test did", with("rounds:2:75"), "changes-requested test-silenced", "no longer runs"},
	})
}
