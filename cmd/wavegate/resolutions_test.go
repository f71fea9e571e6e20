package main

import (
	"testing"

	"wavegate/app"
	"wavegate/review"
)

func TestAFixRoundsReportReplacesTheJudgmentCalls(t *testing.T) {
	c := newPlanUser(t, "", "1").setWorker(`case $round in
		0) echo 1 >limit; commit off; report '{"judgmentCalls": ["chose off", "f1.sh is a stub", "set limit low"]}' ;;
		1) commit on; report '{"judgmentCalls": ["chose on"]}' ;;
	esac`).lock()
	c.wave(0, "")
	holds(t, c.read("brief-1-2"), "What earlier workers disclosed", "chose off")
	open := c.disclosed("1")
	holds(t, open, "chose on", "set limit low")
	lacks(t, open, "chose off", "stub")
	for _, f := range decoded[app.Shown](c.user, 0, "show 1").Record.Since.Resolved {
		equal(t, f.Message, f.Disposition, review.Resolved)
	}
	lacks(t, c.expect(3, "wave close shop", "2 disclosures open").stdout, "chose off")
}

func TestAResolutionShowsEverywhereUntilItsFileChanges(t *testing.T) {
	c := newPlanUser(t, "", "1").setWorker(`echo 1 >limit; commit on; report '{"judgmentCalls": ["set limit low"]}'`).lock()
	c.wave(0, "", "open: hint-")
	c.expect(0, "resolve 1 hint low is right")
	isResolved := func() {
		t.Helper()
		for _, args := range []string{"show 1", "show 1 --format markdown", "wave status shop"} {
			lacks(t, c.expect(0, args).stdout, "set limit low", "For a person to look at", "open: hint-", "look at the disclosures")
		}
		c.expect(0, "show 1 --format markdown", "### Approved: 1 of 1 criteria met", "Resolved by ada: low is right")
		lacks(t, c.expect(0, "show 1 --format markdown").stdout, "1 disclosure")
		lacks(t, c.expect(0, "wave status shop").stdout, "1 disclosure")
		if settled := decoded[app.Shown](c.user, 0, "show 1").Record.Settled(); len(settled) != 1 || settled[0].Disposition != review.Resolved {
			t.Errorf("the JSON has %+v", settled)
		}
		c.expect(0, "wave close shop")
	}
	isResolved()

	c.Branch("wave/1-row", "Polish", files{"polish": ""})
	c.wave(0, "", "has gone stale")
	isResolved()

	c.Branch("wave/1-row", "Raise it", files{"limit": "9\n"})
	c.wave(0, "", "open: hint-")
	c.expect(3, "wave close shop", "set limit low")
}
