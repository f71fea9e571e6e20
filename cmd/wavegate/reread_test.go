package main

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"wavegate/app"
	"wavegate/review"
)

// loadToReread gives the user an origin and a ledger that the first release wrote, with the plan in dir.
func (u *user) loadToReread(name, dir string) {
	saved := filepath.Join("testdata", "reread", name)
	load := exec.CommandContext(u.t.Context(), "git", "--git-dir", u.Origin, "fast-import", "--force", "--quiet")
	load.Stdin = strings.NewReader(string(must(os.ReadFile(saved + "/origin.fast-export"))))
	if out, err := load.CombinedOutput(); err != nil {
		u.t.Fatalf("%v: %s", err, out)
	}
	must(0, os.MkdirAll(u.home, 0o700))
	db := must(sql.Open("sqlite", filepath.Join(u.home, "ledger.db")))
	defer db.Close()
	dump := withPlanIn(string(must(os.ReadFile(saved+"/ledger.sql"))), dir)
	must(db.ExecContext(u.t.Context(), strings.ReplaceAll(dump, storedClone, u.gitFolder())))
	u.expect(0, "ledger verify")
}

func reopenPlanToReread(t *testing.T) *planUser {
	c := newPlanToReread(t)
	c.save("4.md", loanIssue)
	c.loadToReread("clone", c.dir)
	c.Git("fetch", "--quiet", "--update-head-ok", "origin", "+refs/heads/*:refs/heads/*", "+refs/heads/*:refs/remotes/origin/*")
	c.Git("reset", "--quiet", "--hard")
	return c
}

// decisionsByCriterion says, for each criterion of a record, what a maintainer decided on it or on its findings.
func decisionsByCriterion(r *review.Record) string {
	var lines []string
	for i, c := range r.Criteria {
		line := c.Text
		if c.Attested {
			line += " [attested]"
		}
		for _, f := range r.Settled() {
			if strings.HasPrefix(f.Message, fmt.Sprintf("Criterion %d,", i+1)) {
				line += fmt.Sprintf(" [%s %s]", f.Rule, f.Disposition)
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func TestAWaveThatAReleaseLockedIsReadAnew(t *testing.T) {
	c := reopenPlanToReread(t)
	c.expectBoard("1 in-progress 0, 2 in-progress 0, 3 validated 0")
	lacks(t, c.expect(0, "wave lock "+c.dir+"/plan.yml").stdout, "keeps the contract")
	unchanged := c.verbs("3")
	c.wave(0, "", "its reading")
	equal(t, "workers", c.calls(), "")
	equal(t, "the receipts of the row that is read as before", c.verbs("3"), unchanged)

	row := decoded[app.Shown](c.user, 0, "show 1")
	equal(t, "row 1", decisionsByCriterion(row.Record), readerLead+"When I renew it, then f1 is on [attested]\n"+
		readerLead+"When I renew it twice, then I am refused [attested]\n"+
		readerLead+"When I renew it offline, then it is queued [criterion-deferred resolved]\n"+
		readerLead+"When I renew it late, then I pay a fee [criterion-unproven waived]")
	equal(t, "its new findings and open disclosures", fmt.Sprint(row.Record.Since.New, row.Disclosures), "[] []")
	equal(t, "row 2", decisionsByCriterion(decoded[app.Shown](c.user, 0, "show 2").Record), "f2 is on\nRenewing is quick [attested]")

	// A real edit still counts as one.
	c.edit("1.md", "Given a reader", "Given any reader")
	c.wave(3, "", "contract-changed")
	c.expect(0, "relock 1")
	c.wave(3, "", "protected-path")
	record := c.record("wave/1-row", "--local")
	lacks(t, decisionsByCriterion(&record), "[")
}

func TestNothingMovesToTheCriterionThatTookANumber(t *testing.T) {
	c := reopenPlanToReread(t)
	for range 2 { // the second review starts from a record in today's reading
		record := c.record("wave/4-row")
		lacks(t, decisionsByCriterion(&record), "[")
		holds(t, fmt.Sprint(record.Proofs), readerLead+"When I renew it, then f1 is on")
		second := record.Criteria[1]
		equal(t, "criterion 2", second.Text, readerLead+"When I renew it twice, then I am refused")
		if second.Status == review.Met || second.ChosenBy == "branch" {
			t.Errorf("the line that proved another criterion proves this one: %+v", second)
		}
	}
}

func TestALockThatIsRefusedTodayWaitsForARelock(t *testing.T) {
	c := reopenPlanToReread(t)
	c.expect(0, "show 5", "I have searched the issues")
	c.expect(3, "review wave/5-row", "unreadable-criteria")
	c.save("5.md", "It crashes.\n")
	c.expect(3, "review wave/5-row --issue "+c.dir+"/5.md", "contract-changed")
	c.save("5.md", featureIssue)
	c.expect(0, "relock 5", "+ 1. The feature is there")
	equal(t, "the criterion", c.record("wave/5-row").Criteria[0].Text, "The feature is there")
}

func TestAServersVouchOutlastsANewReading(t *testing.T) {
	s := newHub(t, nil)
	s.loadToReread("server", storedPlan)
	s.restoreGitHub("testdata/reread/server")
	head := string(decoded[app.Shown](s.user, 0, "show 1 --github acme/shop").Record.Head)
	s.start()
	s.hub.Edit(1, "Please.\n\n"+probedLoanIssue) // prose, which has the row looked at with no new vouch
	s.check(head, "success", "2 of 2 criteria met", "chosen by the issue", "I was refused")

	s.hub.Edit(1, strings.Replace(probedLoanIssue, "sh run-tests.sh feature", "test -e feature.sh", 1))
	s.check(head, "action_required", "contract-changed")
	s.say(1, "maintainer", "/wavegate relock")
	s.settled()
	if c := decoded[app.Shown](s.user, 0, "show 1 --github acme/shop").Record.Criteria[0]; c.ChosenBy == "issue" {
		t.Errorf("a probe that nobody vouched for was run: %+v", c)
	}
}
