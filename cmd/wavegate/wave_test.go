package main

import (
	"fmt"
	"strings"
	"testing"

	"wavegate/app"
	"wavegate/review"
)

func TestARowIsFixedInRoundTwo(t *testing.T) {
	c := newPlanUser(t, "", "1").setWorker(`pwd >>$dir/folders; case $round in 0) commit off ;; 1) commit on ;; 2) mkdir notes; touch notes/1.md; commit on ;; esac`)
	c.edit("plan.yml", "-row}", "-row, outputs: [notes/1.md]}")
	c.edit("1.md", "is on\n", "is on\n\n## Files\n- f1.sh\n")
	main := c.Git("rev-parse", "main")
	c.lock().expectBoard("1 pending 0")
	c.wave(0, "", "validated")
	c.expectBoard("1 validated 2")
	equal(t, "workers", c.calls(), "1:0 1:1 1:2")
	equal(t, "receipts", c.verbs("1"), "enrol lock checkpoint guard start finish review brief start finish review brief start finish review")

	first, second, third := c.read("brief-1-1"), c.read("brief-1-2"), c.read("brief-1-3")
	equal(t, "a brief starts with the task, and a fix brief with the first", strings.HasPrefix(first, c.read("1.md")) && strings.HasPrefix(second, first), true)
	holds(t, second, "Criteria that failed", "Criterion 1: f1 is on", "fails at the head", "```text\nsh run-tests.sh f1\n")
	holds(t, third, "missing-output: The plan requires notes/1.md")
	lacks(t, third, "Criteria that failed")
	lacks(t, second+third, "attest", "defer", "waive", "resolve", "accept ", "decline", "relock")
	folders := strings.Fields(c.read("folders"))
	equal(t, "each worker has a fresh worktree", folders[0] != folders[1] && folders[1] != folders[2], true)

	equal(t, "main, the remote and the worktrees", c.Git("rev-parse", "main")+c.Git("ls-remote", "origin", "wave/*")+c.Git("status", "--short"), main)
	equal(t, "worktrees left", strings.Count(c.Git("worktree", "list"), "\n"), 0)
	c.wave(0, "--push")
	holds(t, c.Git("ls-remote", "origin", "wave/*"), c.Git("rev-parse", "wave/1-row"))
	equal(t, "workers after a second run", c.calls(), "1:0 1:1 1:2")
	c.expect(0, "show 1 --format markdown", "Turn on f1.\n\n3 files changed, +2 −0 lines. Touches: behaviour, docs, tests.\n")
}

func TestARowRunsOutOfRounds(t *testing.T) {
	skipIfShort(t, manyReviews)
	c := newPlanUser(t, "", "1 2", "3").setWorker(`if [ $row = 1 ] && [ ! -e $dir/replanned ]; then commit off; else commit on; fi`).lock()
	c.wave(1, "", "It still fails after 3 fix rounds")
	c.expectBoard("1 unachievable 3, 2 validated 0, 3 pending 0")
	c.wave(1, "")
	equal(t, "workers", c.calls(), "1:0 1:1 1:2 1:3 2:0")
	got := decoded[app.Reviewed](c.user, 1, "review wave/1-row --local")
	equal(t, "a review of it", string(got.Findings[0].Rule)+" "+got.Checks, "handed-back not run")
	c.expect(3, "wave close shop", "needs reconciliation", "To replan\n  Row 1: It still fails", `criterion-failed: Criterion 1, "f1 is on"`)

	c.save("replanned", "")
	c.expect(0, "relock 1")
	c.wave(3, "", "waits for the rows before it")
	c.expectBoard("1 validated 0, 2 validated 0, 3 pending 0")
	holds(t, c.read("brief-1-5"), "Why the last attempt was handed back", "Criterion 1: f1 is on")
	closing := decoded[app.Closing](c.user, 3, "wave close shop")
	equal(t, "its rounds, since the relock and in all", fmt.Sprint(closing.Rows[0].FixRounds, closing.Rows[0].TotalFixRounds), "0 3")
	holds(t, closing.Finished[0], "after 3 fix rounds")
}

func TestOnlyAcceptValidatesARowThatWaitsForAPerson(t *testing.T) {
	skipIfShort(t, manyReviews)
	c := newPlanUser(t, "confirm: always\nmaintainers: [ada]\n", "1 2")
	c.setWorker(`commit on; for verb in "accept $row" "relock $row" "waive $row x"; do $wavegate $verb words 2>>$dir/refusals || true; done; $wavegate review >$dir/own-check-$row`)
	c.lock().wave(3, "--push", "Is this what you asked for?")
	equal(t, "refusals to a worker", strings.Count(c.read("refusals"), "a worker can't do this"), 6)
	holds(t, c.read("own-check-1"), "Approved: 1 of 1")
	equal(t, "receipts, none of the worker's own check", c.verbs("1"), "enrol lock checkpoint guard start finish review pause")
	c.expectBoard("1 waiting 0, 2 waiting 0")
	equal(t, "pushed", c.Git("ls-remote", "origin", "wave/*"), "")

	c.expect(2, "accept 1", "where WORDS say why")
	c.expect(2, "accept 9 fine", `no row "9"`)
	c.Git("config", "user.name", "bob")
	c.expect(2, "accept 1 fine", "only the policy's maintainers decide: ada")
	c.Git("config", "github.user", "Ada")
	c.expect(0, "accept 1 I tried it, and it is right", "validated")
	c.expect(0, "decline wave/2-row not what I meant", "unachievable")
	c.expect(2, "accept 2 on second thoughts", "handed back")
	c.wave(1, "--push", "Declined by Ada: not what I meant")
	c.expectBoard("1 validated 0, 2 unachievable 0")
	lacks(t, c.Git("ls-remote", "origin", "wave/*"), "wave/2")
	c.expect(0, "log", "by Ada: I tried it, and it is right", "by Ada: not what I meant")

	// Acceptance is of the change, so it lapses with it.
	c.Git("switch", "--quiet", "wave/1-row")
	c.Commit("More", files{"more": "x\n"})
	c.Git("switch", "--quiet", "main")
	c.wave(1, "", "has gone stale: the branch has moved")
	c.expectBoard("1 waiting 0, 2 unachievable 0")
}

func TestAnEditedContractPausesItsRow(t *testing.T) {
	c := newPlanUser(t, "", "1 2")
	c.edit("1.md", "is on\n", "is on\n- [ ] It is documented\n")
	c.setWorker(`commit on; [ $row = 2 ] || sed -i /documented/d $dir/1.md`).lock()
	c.edit("2.md", "[ ]", "[x]")
	c.wave(3, "", "contract-changed", "- 2. It is documented")
	c.expectBoard("1 waiting 0, 2 validated 0")
	c.lock("Row 1 keeps the contract")
	c.wave(3, "")

	c.expect(0, "relock 1", "- 2. It is documented")
	c.wave(0, "")
	equal(t, "workers", c.calls(), "1:0 2:0")
}

func TestAReviewByHandLocksAndCountsRounds(t *testing.T) {
	u := newUser(t, files{review.PolicyPath: shopPolicy + "fix_rounds: 2\n"})
	issue := " --issue " + u.file("issue.md", featureIssue+"- [ ] It is fast (prod-gated)\n")
	fails := func(content, args string, rounds int) {
		t.Helper()
		u.Branch("wave/1-row", featureProof, feature("feature.sh", content))
		equal(t, "rounds after "+content+args, decoded[app.Reviewed](u, 1, "review"+args).Standing.FixRounds, rounds)
	}
	fails("a=1\n", " wave/1-row"+issue, 0)
	fails("a=1\n", " wave/1-row", 0)
	fails("a=2\n", " wave/1-row", 1)
	u.expect(1, "review wave/1-row --format brief", featureIssue, "## What to add")

	u.Branch("wave/1-row", "Another", files{"feature.sh": "a=3\n"})
	u.expect(3, "review wave/1-row --sha 0000000")
	u.expect(3, "review wave/1-row --issue "+u.file("less.md", featureIssue), "contract-changed", "- 2. It is fast", "wavegate relock 1")
	u.Git("switch", "--quiet", "wave/1-row")
	u.expect(1, "review", "Fix rounds spent: 1.")
	u.Git("switch", "--quiet", "main")
	u.expect(1, "review wave/1-row", "It still fails after 2 fix rounds")

	u.Branch("wave/1-row", "Mend", feature())
	u.expect(1, "review wave/1-row", "handed-back")
	u.expect(0, "relock 1", "less.md")
	u.expect(0, "review wave/1-row", "1 of 1 criteria met")
}

func TestAMaintainersDecisionsByHand(t *testing.T) {
	u := newUser(t, nil)
	u.Branch("wave/1-row", "Add", feature("stray", ""))
	u.Branch("wave/2-other", "Add", files{"other": ""})
	u.expect(1, "review wave/1-row --issue "+u.file("issue.md", featureIssue+"- [ ] It is fast\n\n## Files\n- feature.sh\n"))
	u.expect(2, "resolve 1 out-of-scope fine", "to let it pass, waive it")
	u.expect(2, "attest 1 3 fine", "there are 2")
	u.expect(2, "accept 1 fine", "only an approved row")
	u.expect(0, "attest 1 1 I clicked it")
	u.expect(0, "defer 1 2 needs the load rig")
	waiver := decoded[app.Decided](u, 0, "waive 1 out-of-scope agreed").Receipt
	record := u.record("wave/1-row")
	equal(t, "the verdict, and the waiver's receipt", record.Headline+" "+record.Settled()[0].Decision, "Approved: 1 of 2 criteria met, 1 witness, 1 disclosure "+waiver.ID)

	head := u.Git("rev-parse", "wave/1-row")
	u.Branch("wave/1-row", "Break", breakage())
	u.expect(2, "accept 1 fine", "hasn't been reviewed yet")
	u.Git("branch", "--force", "wave/1-row", head)
	u.Push("wave/1-row")
	u.expect(2, "land 1 wave/1-row", "is no commit on main")
	u.Git("push", "--quiet", "origin", "wave/1-row:main")
	u.expect(0, "land 1 wave/1-row", "landed")
	equal(t, "its sibling's view", u.record("wave/2-other").Siblings[0].Status, review.Landed)
}

func TestWavesGoInOrderAndCloseWithAnAccount(t *testing.T) {
	skipIfShort(t, manyReviews)
	c := newPlanUser(t, "", "1 2", "3")
	c.edit("plan.yml", "name: w1\n", "name: w1\n    mode: hitl\n")
	c.edit("1.md", "is on\n", "is on\n- [ ] Mail shows it (prod-gated)\n\n## Files\n- f1.sh\n- lib/**\n")
	c.edit("2.md", "is on\n", "is on\n\n## Files\n- f2.sh\n- lib/tax.sh\n")
	// The first two can't finish unless they run side by side. Each breaks the same rule first.
	c.setWorker(`touch $dir/here-$row; await here-1; await here-2
		if [ $row = 3 ]; then [ -e f1.sh ] && [ -e f2.sh ]; elif [ $round = 0 ]; then touch stray; else rm stray; fi; commit on`).lock()
	c.wave(3, "", "a person will be needed", "Its files overlap those of row 2: lib/tax.sh", "Row 1 hasn't landed")
	c.land("1")
	c.wave(3, "", "Row 2 hasn't landed")

	// The second lands on the remote alone, as a pull request would.
	c.land("2")
	c.Push("main")
	c.Git("reset", "--quiet", "--hard", "main~2")
	c.wave(0, "")
	equal(t, "workers", c.calls(), "1:0 1:1 2:0 2:1 3:0")
	holds(t, c.read("brief-3-1"), "Lessons from other rows\n\n- Change only the files that the issue lists")
	lacks(t, c.read("brief-1-1"), "Lessons")
	c.expect(0, "log --lessons", "out-of-scope blocked rows")

	c.expect(3, "wave close shop", "still in testing. Not closed: 1 disclosure open", "Row 1: criterion-deferred")
	c.expect(0, "resolve 1 criterion-deferred saw it in production")
	c.expect(0, "wave close shop", "shop: still in testing.\n", "Land row 3")
	c.Git("merge", "--quiet", "--ff-only", "origin/main")
	c.land("3")
	closing := decoded[app.Closing](c.user, 0, "wave close shop")
	equal(t, "the class and the next step", string(closing.Class)+". "+closing.Next, "ready to archive. Archive the wave.")
	equal(t, "finished rows", len(closing.Finished), 3)
	holds(t, strings.Join(closing.Verified, "\n"), `Row 3: criterion 1, "f3 is on"`)
	holds(t, strings.Join(closing.NotVerified, "\n"), "Mail shows it", "Resolved by ada: saw it in production")
	holds(t, strings.Join(closing.CleanUp, "\n"), "wave/1-row has landed")

	// A later plan may use the ids again, and the closed one keeps its past.
	c.save("next.yml", "name: next\nwaves: [{name: only, rows: [{id: 1, issue: 2.md, branch: wave/1-again}]}]\n")
	c.expect(0, "wave lock "+c.dir+"/next.yml")
	c.expect(0, "wave status next", "1 pending")
	c.expectBoard("1 landed 1, 2 landed 1, 3 landed 0")
}

func TestWhatLandedUnapprovedNeedsReconciliation(t *testing.T) {
	skipIfShort(t, manyReviews)
	c := newPlanUser(t, "confirm: always\n", "1 2 3 4 5 6 7").lock()
	c.wave(3, "")
	for id := range strings.FieldsSeq("1 2 3 4 5 7") {
		c.expect(0, "accept "+id+" fine")
	}
	c.Commit("Move on", files{"news": "x\n"})
	after := func(id string, more files) {
		c.Git("rebase", "--quiet", "main", "wave/"+id+"-row")
		c.Commit("After the review", more)
		c.Git("switch", "--quiet", "main")
	}
	after("1", nil) // only rebased
	c.land("1")
	after("2", files{"f2.sh": "f2=off\n"})
	c.land("2")
	after("3", files{"f3.sh": "f3=off\n"}) // and its branch is gone by the time
	c.Git("merge", "--quiet", "wave/3-row")
	c.Git("branch", "--delete", "wave/3-row")
	c.expect(0, "land 3 HEAD", "will need reconciliation")
	c.expect(0, "land 4 HEAD", "doesn't make the change that was reviewed") // never merged
	c.edit("5.md", "is on\n", "is on\n- [ ] It refunds\n")
	c.expect(0, "relock 5")
	c.land("5")
	c.expect(0, "review wave/6-row --local --config "+c.file("lax.yml", shopPolicy)) // in place of an accept
	c.expect(0, "show 6 --format markdown", "This row is `waiting`, not validated")
	c.land("6")
	c.land("7")
	c.edit("plan.yml", "      - {id: \"2\", issue: 2.md, branch: wave/2-row}\n", "")

	got := c.lock().expect(0, "wave close shop", "needs reconciliation", "Check on the base branch what landed for rows 3, 4, 5, 6, 2:")
	lacks(t, got.stdout, "wave/4-row has landed")
}

func TestTheGuard(t *testing.T) {
	skipIfShort(t, manyReviews)
	c := newPlanUser(t, "", "1 2")
	c.edit("1.md", "is on\n", "is on\n\n## Files\n- f1.sh\n- .github/**\n")
	c.edit("2.md", "is on\n", "is on\n\n## Files\n- **/*.{sh,yml}\n")
	c.expect(2, "wave run shop --worker true", "no locked plan")
	c.lock().expect(2, "wave run shpo --worker true", "the locked plans are: shop")
	c.expect(2, "wave run shop", "needs a worker")
	c.save("stacked.yml", "name: s\nwaves: [{name: w, rows: [{id: a, issue: 2.md, branch: a}, {id: b, issue: b.md, branch: b}]}]")
	c.save("b.md", "Base: a\n\n"+rowIssue("b"))
	c.expect(2, "wave lock "+c.dir+"/stacked.yml", "row b builds on a")
	c.expect(2, "log 9", `no receipt is of "9"`)
	c.save("other.yml", strings.Replace(c.read("plan.yml"), "shop", "other", 1))
	c.expect(2, "wave lock "+c.dir+"/other.yml", "of the plan shop, which is open")

	c.edit("plan.yml", "wave/2-row", "wave/2-other")
	c.wave(3, "", "The plan has changed since it was locked")
	equal(t, "workers", c.calls(), "")
	c.edit("plan.yml", "wave/2-other}", "wave/2-row} # a comment changes nothing")
	c.wave(3, "", "protected-path", ".github/wavegate.yml")
	equal(t, "workers", c.calls(), "2:0")
	c.expect(0, "waive 1 protected-path it may need to")
	c.wave(0, "")

	// Merged and not recorded: a second review would find an empty diff, and call for a worker.
	c.Git("merge", "--quiet", "wave/2-row")
	c.Commit("Change the policy", files{review.PolicyPath: shopPolicy + "fix_rounds: 2\n"})
	c.wave(3, "", "has gone stale: the policy", `wave/2-row has been merged into main. If it has landed, run "wavegate land 2 COMMIT"`)
	equal(t, "workers", c.calls(), "1:0 2:0")
}

func TestCheckInPausesHalfway(t *testing.T) {
	skipIfShort(t, manyReviews)
	c := newPlanUser(t, "", "1 2 3").lock()
	c.wave(3, "--check-in", "Halfway through the wave w1")
	c.expectBoard("1 validated 0, 2 validated 0, 3 pending 0")
	c.wave(0, "--check-in")
	equal(t, "workers", c.calls(), "1:0 2:0 3:0")
}

func TestRiskDemandsAPlanAndANod(t *testing.T) {
	skipIfShort(t, manyReviews)
	c := newPlanUser(t, "plan: {written: cross-feature-refactor, nod: public-API-change}\npublic_api: [api/**]\nconfirm: never\n", "1 2 3 4")
	c.edit("2.md", "is on\n", "is on\n\n## Risk\ncross-feature-refactor\n")
	c.edit("3.md", "is on\n", "is on\n\n## Files\n- f3.sh\n- api/**\n")
	// The last declares nothing, and then changes the API all the same.
	c.setWorker(`[ $row != 4 ] || { mkdir -p api; touch api/x; }; commit on; [ $WAVEGATE_PHASE = work ] || echo "First f$row." >$WAVEGATE_PLAN`).lock()
	c.wave(3, "", "Is the worker's plan the way to do it?")
	c.expectBoard("1 validated 0, 2 validated 0, 3 waiting 0, 4 waiting 0")
	equal(t, "workers", c.calls(), "1:0 2:0 2:0 3:0 4:0 4:0")
	equal(t, "a planner's branch", c.Git("branch", "--list", "wave/3-row"), "")
	holds(t, c.read("brief-2-2"), "The plan to follow", "First f2.")
	c.expect(0, "show 3", "First f3.")

	c.expect(0, "accept 3 go ahead", "nod")
	c.expect(0, "accept 4 go ahead", "nod")
	c.wave(0, "")
	equal(t, "workers", c.calls(), "1:0 2:0 2:0 3:0 3:0 4:0 4:0")
}

func TestAPlanMayNameIssuesOnGitHub(t *testing.T) {
	s := newHub(t, nil)
	s.env["GH_TOKEN"] = s.hub.TokenFor("reader")
	s.expect(0, "wave lock "+s.file("plan.yml", "name: shop\nwaves: [{name: w, rows: [{id: 1, issue: 1, branch: wave/1-row}]}]\n"))
	s.expect(0, "show 1 --format brief", "# A feature\n\n"+featureIssue)
	s.hub.Edit(1, "- [ ] Less\n")
	s.expect(3, "wave run shop --worker false", "contract-changed", "+ 1. Less")
}
