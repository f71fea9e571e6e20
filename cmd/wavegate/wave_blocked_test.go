package main

import (
	"strings"
	"testing"

	"wavegate/app"
	"wavegate/review"
)

func TestABlockedWorkerPausesItsRow(t *testing.T) {
	c := newPlanUser(t, "", "1 2").setWorker(`case $row-$calls in
		1-1) report '{"outcome": "blocked", "reason": "the vendor key is missing"}' ;;
		1-2) commit half; report '{"outcome": "blocked", "blockers": ["which format?"], "judgmentCalls": ["kept the name"]}'; exit 1 ;;
		*) commit on ;;
	esac`).lock()
	c.wave(3, "", "The worker is blocked: the vendor key is missing.")
	c.expectBoard("1 waiting 0, 2 validated 0")
	equal(t, "receipts", c.verbs("1"), "enrol lock checkpoint guard start pause")
	holds(t, c.read("brief-1-1"), `{"outcome": "blocked", "reason": "…"}`)

	c.wave(3, "", "which format?")
	holds(t, c.read("brief-1-2"), "gave up", "the vendor key is missing")
	lacks(t, c.read("brief-1-2"), "interrupted")
	c.run("review", "wave/1-row", "--local")
	c.expect(0, "wave status shop", "waiting", "which format?")

	c.wave(0, "")
	c.expectBoard("1 validated 0, 2 validated 0")
	equal(t, "workers", c.calls(), "1:0 1:0 1:0 2:0")
	equal(t, "what is disclosed", c.disclosed("1"), "The worker's judgment call: kept the name.")
}

// disclosed returns the messages of a row's open disclosures.
func (c *planUser) disclosed(id string) string {
	var messages []string
	for _, f := range decoded[app.Shown](c.user, 0, "show "+id).Record.FindingsThat(review.Disclosure) {
		messages = append(messages, f.Message)
	}
	return strings.Join(messages, " ")
}

func TestGivingUpCostsNoFixRound(t *testing.T) {
	c := newPlanUser(t, "fix_rounds: 1\n", "1").setWorker(`case $calls in
		1) commit off; report '{"tests": "not run", "lint": "not run"}' ;;
		2) report '{"outcome": "blocked"}' ;;
		3) echo "May I edit f1.sh?" ;;
		4) report '{ "lint": "not run", "tests": "not run" }'; echo draft >draft ;;
		5) commit on ;;
	esac`).lock()
	for _, says := range []string{"gave no reason", `It last printed "May I edit f1.sh?"`, "changed neither the branch nor its report"} {
		c.wave(3, "", says)
		c.expectBoard("1 waiting 0")
	}
	c.wave(0, "")
	c.expectBoard("1 validated 1")
	equal(t, "workers", c.calls(), "1:0 1:1 1:1 1:1 1:1")
	holds(t, c.read("brief-1-5"), "Criteria that failed", "refs/wavegate/uncommitted/1/")
}

func TestAWorkerThatChangesOnlyItsReportIsReviewed(t *testing.T) {
	c := newPlanUser(t, "", "1").setWorker(`case $calls in
		1) commit on; report '{"branch": "another"}' ;;
		2) report '{"branch": "wave/1-row"}' ;;
	esac`).lock()
	c.wave(0, "")
	c.expectBoard("1 validated 1")
}

func TestAWorkerMayFindThatNothingIsLeftToDo(t *testing.T) {
	skipIfShort(t, manyReviews)
	c := newPlanUser(t, "", "1 2 3 4 5").setWorker(`case $row-$calls in
		1-1) commit on; exit 1 ;;
		2-1) echo x >stray; commit on ;;
		3-1) commit off ;;
	esac`)
	c.edit("2.md", "is on\n", "is on\n\n## Files\n- f2.sh\n")
	c.Branch("wave/4-row", "Turn on f4\n\nProves: 1 sh run-tests.sh f4",
		files{"f4.sh": "f4=on\n", "tests/f4.sh": "[ ! -e f4.sh ] || . ./f4.sh; [ \"$f4\" = on ]\n"})
	c.lock().wave(3, "")
	c.expectBoard("1 validated 0, 2 waiting 0, 3 waiting 0, 4 waiting 0, 5 waiting 0")

	c.expect(0, "waive 2 out-of-scope agreed")
	c.Branch("wave/3-row", "Mend it by hand", files{"f3.sh": "f3=on\n"})
	c.wave(3, "")
	c.expectBoard("1 validated 0, 2 validated 1, 3 validated 1, 4 validated 0, 5 waiting 0")
	equal(t, "receipts of the row with no commit", c.verbs("5"), "enrol lock checkpoint guard start pause guard start pause")
}

func TestAPlannerCanGiveUp(t *testing.T) {
	c := newPlanUser(t, "plan: {written: cross-feature-refactor}\n", "1").setWorker(`case $WAVEGATE_PHASE-$calls in
		plan-1) report '{"outcome": "blocked", "reason": "the issue contradicts itself", "judgmentCalls": ["stopped"]}' ;;
		plan-*) echo "Set f1." >$WAVEGATE_PLAN ;;
		*) commit on ;;
	esac`)
	c.edit("1.md", "is on\n", "is on\n\n## Risk\ncross-feature-refactor\n")
	c.lock().wave(3, "", "the issue contradicts itself")
	c.expectBoard("1 waiting 0")
	holds(t, c.read("brief-1-1"), "Write a plan", `"outcome": "blocked"`)
	c.wave(0, "")
	equal(t, "receipts", c.verbs("1"), "enrol lock checkpoint guard start pause guard start plan start finish review")
	equal(t, "what is disclosed", c.disclosed("1"), "")
}
