package main

import (
	"bufio"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"wavegate/review"
)

func TestASoftErrorIsRetriedOnce(t *testing.T) {
	c := newPlanUser(t, "", "1 2").setWorker(`[ $calls -gt 1 ] || case $row in 1) echo overloaded; exit 1 ;; 2) report '{,' ;; esac; commit on`).lock()
	c.wave(0, "", `soft: The worker exited with 1, after printing "overloaded"`, "soft: The worker's report can't be read")
	equal(t, "workers", c.calls(), "1:0 1:0 2:0 2:0")
	c.expectBoard("1 validated 0, 2 validated 0")

	c.expect(0, "wave rollback shop --yes --row 1")
	c.setWorker("await never").wave(4, "--timeout 100ms", "soft: The worker was stopped after 100ms", "hard: It failed again")
}

func TestAHardErrorHaltsAndRollbackKeepsTheCommits(t *testing.T) {
	skipIfShort(t, manyReviews)
	c := newPlanUser(t, "", "1 2 3").setWorker(`[ $row = 1 ] || { commit half; echo draft >draft; exit 1; }; commit on`)
	before := c.Branch("wave/2-row", "A person's start", files{"start": ""})
	c.Git("branch", "--delete", "--force", "wave/2-row") // only the remote has it
	c.lock().wave(4, "--jobs 1", "hard: It failed again on its one retry", "wavegate wave rollback shop")
	c.expectBoard("1 validated 0, 2 waiting 0, 3 pending 0")
	equal(t, "workers", c.calls(), "1:0 2:0 2:0")
	holds(t, c.Git("show", strings.Fields(c.Git("for-each-ref", "--format=%(refname)", "refs/wavegate/uncommitted/2"))[0]+":draft"), "draft")
	abandoned := c.Git("rev-parse", "wave/2-row")

	c.expect(3, "wave rollback shop", "Roll back? [y/N]", "Nothing was rolled back")
	equal(t, "the branch, with no answer", c.Git("rev-parse", "wave/2-row"), abandoned)
	rollback := c.command("wave", "rollback", "shop")
	rollback.Stdin = strings.NewReader("y\n")
	holds(t, string(must(rollback.Output())), "kept at refs/wavegate/abandoned/2/")
	equal(t, "the branch and the kept ref", c.Git("rev-parse", "wave/2-row", "--glob=refs/wavegate/abandoned"), before+"\n"+abandoned)
	c.expectBoard("1 validated 0, 2 pending 0, 3 pending 0")
	c.expect(0, "wave rollback shop --yes", "nothing to roll back")
	c.expect(0, "wave rollback shop --yes --row 1", "no branch, as before the wave")

	c.expect(4, "wave run shop --jobs 1 --worker no-such-agent", "hard: The worker's command can't be run")
	c.setWorker("commit on").Git("switch", "--quiet", "wave/2-row")
	c.wave(4, "--jobs 1", "wave/2-row is checked out in")
	c.Git("switch", "--quiet", "main")
	c.wave(0, "")
}

func TestAnInconclusiveReviewCostsNoRound(t *testing.T) {
	c := newPlanUser(t, "", "1")
	c.Commit("Need a tool", files{review.PolicyPath: "verify: [no-such-tool]\ntests: {commands: [sh run-tests.sh]}\n"})
	c.lock().wave(4, "", "soft: the review was inconclusive")
	c.Commit("Mend the policy", files{review.PolicyPath: shopPolicy})
	c.wave(0, "")
	equal(t, "workers", c.calls(), "1:0")
	c.expect(0, "wave close shop", "Inconclusive reviews\n  Row 1: review 1", "Row 1: review 2")
}

func TestABreakingDeviationPausesUntilItIsSettled(t *testing.T) {
	skipIfShort(t, manyReviews)
	c := newPlanUser(t, "", "1").setWorker(`commit on; report '{"judgmentCalls": ["chose on"], "deviations": [{"class": "breaking", "path": "f1.sh", "why": "renamed it"}]}'`).lock()
	c.wave(3, "", "A person must settle deviation")
	// One more commit makes the report stale, and must not make the question go away.
	c.Branch("wave/1-row", "Polish", files{"polish": ""})
	c.wave(3, "", "has gone stale")
	c.expectBoard("1 waiting 0")
	c.expect(0, "waive 1 deviation agreed")
	c.wave(0, "", "open: hint-")
	equal(t, "workers", c.calls(), "1:0")
}

func TestAWorkerThatRanOutOfContextIsReplaced(t *testing.T) {
	c := newPlanUser(t, "", "1").setWorker(`case $calls in
		1) commit half; report '{"outcome": "out-of-context", "judgmentCalls": ["kept the old name"], "nextSteps": ["set it to on"]}' ;;
		2) echo "Prompt is too long"; exit 1 ;;
		3) commit on ;;
	esac`).lock()
	c.wave(0, "", "context: The worker ran out of context")
	equal(t, "workers", c.calls(), "1:0 1:0 1:0")
	holds(t, c.read("brief-1-2"), rowIssue("1"), "### Intent", "### Files\n\n- f1.sh", "### Decisions\n\n- kept the old name", "### State\n\n- Committed", "### Next steps\n\n- set it to on")
	holds(t, c.read("brief-1-3"), "kept the old name")
}

// tamper changes the ledger as somebody with the file could.
func (u *user) tamper(statement string) {
	u.t.Helper()
	db := must(sql.Open("sqlite", "file:"+u.home+"/ledger.db?_pragma=busy_timeout(30000)"))
	defer db.Close()
	if _, err := db.ExecContext(u.t.Context(), "DROP TRIGGER receipts_stay; DROP TRIGGER receipts_last; "+statement); err != nil {
		u.t.Fatal(err)
	}
}

func TestAnEditedReceiptHaltsTheWave(t *testing.T) {
	c := newPlanUser(t, "", "1 2").setWorker(`[ $row = 1 ] || { touch $dir/here; await tampered; }; commit on`).lock()
	backup := filepath.Join(t.TempDir(), "backup.db")
	done := make(chan struct{})
	go func() {
		defer close(done)
		c.wave(4, "--jobs 1", "the ledger's chain is broken: receipt 3 was edited")
	}()
	eventually(t, "the second worker starts", func() bool { return strings.Contains(c.calls(), "2:0") })
	c.expect(2, "wave run shop --worker true", "another wavegate is running the plan")
	c.expect(0, "ledger verify", "ok ")
	c.expect(0, "ledger backup "+backup)
	c.expect(2, "ledger backup "+backup, "exists")
	c.tamper(`UPDATE receipts SET entry = replace(entry, 'f1 is on', 'f1 is up')`)
	c.save("tampered", "")
	<-done

	for _, args := range []string{"ledger verify", "wave status shop", "wave close shop", "show 2", "accept 2 fine", "log", "review wave/2-row --local"} {
		c.expect(4, args, "receipt 3 was edited")
	}
	c.wave(4, "")
	equal(t, "workers", c.calls(), "1:0 2:0")

	for _, path := range must(filepath.Glob(c.home + "/ledger.db*")) {
		_ = os.Remove(path)
	}
	if err := os.Rename(backup, c.home+"/ledger.db"); err != nil {
		t.Fatal(err)
	}
	c.wave(0, "")
	equal(t, "workers after the restore", c.calls(), "1:0 2:0 2:0")
}

// The run prints a line for each receipt, so killing it at its nth line kills it at each step in turn.
func TestAKillAtEachStepIsResumed(t *testing.T) {
	skipIfShort(t, manyReviews)
	t.Parallel()
	const steps = "checkpoint guard checkpoint guard start finish review push start finish review brief start finish review push"
	for n, step := range strings.Fields(steps) {
		t.Run(fmt.Sprint(n+1, "-", step), func(t *testing.T) {
			c := newPlanUser(t, "", "1 2").setWorker(`if [ $row$round = 20 ]; then commit off; else commit on; fi`).lock()
			cmd := c.command(c.runArgs("--jobs 1 --push")...)
			lines := bufio.NewScanner(must(cmd.StderrPipe()))
			if cmd.Start() != nil {
				t.Fatal("it didn't start")
			}
			for range n + 1 {
				lines.Scan()
			}
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
			equal(t, "the step", strings.Fields(lines.Text() + " - -")[1], step)

			c.wave(0, "--push")
			c.expectBoard("1 validated 0, 2 validated 1")
			c.expect(0, "ledger verify")
			// A worker that was interrupted starts again. Nothing that ended is done twice.
			ended := strings.NewReplacer(" start", "", " keep", "", " fail", "").Replace
			equal(t, "row 1", ended(c.verbs("1")), "enrol lock checkpoint guard finish review push")
			equal(t, "row 2", ended(c.verbs("2")), "enrol lock checkpoint guard finish review brief finish review push")
			lacks(t, c.verbs("1"), "review start")
			equal(t, "pushed", strings.Count(c.Git("ls-remote", "origin", "wave/*"), "\n"), 1)
		})
	}
}

func TestAKilledRunTakesItsWorkerAlongAndLosesNothing(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			// The first worker ignores TERM, and has a child that goes on writing.
			c := newPlanUser(t, "", "1").setWorker(`if [ $calls = 1 ]; then
				commit half; echo draft >draft; report '{"judgmentCalls": ["left it half"]}'; trap '' TERM
				while :; do echo alive >>$dir/pulse; sleep 0.02; done & wait
			fi
			before=$(wc -l <$dir/pulse); sleep 0.3; [ $(wc -l <$dir/pulse) = $before ]; commit on`).lock()
			cmd := c.command(c.runArgs("")...)
			if cmd.Start() != nil {
				t.Fatal("it didn't start")
			}
			eventually(t, "the worker is busy", func() bool { return c.read("pulse") != "" })
			_ = cmd.Process.Signal(signal)
			_ = cmd.Wait()
			c.expectBoard("1 in-progress 0")

			c.wave(0, "", "open: hint-")
			equal(t, "workers", c.calls(), "1:0 1:0")
			holds(t, c.read("brief-1-2"), "was interrupted", "refs/wavegate/uncommitted/1/")
			equal(t, "commits", c.Git("rev-list", "--count", "main..wave/1-row"), "2")
			equal(t, "worktrees left", strings.Count(c.Git("worktree", "list"), "\n"), 0)
		})
	}
}

func TestAWorkersMistakesAreNamedForWhatTheyAre(t *testing.T) {
	skipIfShort(t, manyReviews)
	c := newPlanUser(t, "", "1 2 3").setWorker(`[ $calls -gt 1 ] || case $row in
		1) cat $WAVEGATE_BRIEF; echo 401 Unauthorized; exit 1 ;;
		2) git switch --quiet --create mine ;;
		3) report '{"deviations": [{"class": "breaking"},]}' ;;
	esac; commit on`).lock()
	c.wave(3, "", `exited with 1, after printing "401 Unauthorized"`, "which isn't on the branch wave/2-row", "A person must settle deviation")
	c.expectBoard("1 validated 0, 2 validated 0, 3 waiting 0")
}
