package main

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"wavegate/app"
	"wavegate/fixtures/hub"
	"wavegate/review"
)

var firstRelease = flag.String("released", "", "have the `PROGRAM` of the first release write the ledgers in testdata/reread")

// The first release reads the lead of this list as criterion 1, and the items without it.
const (
	readerLead = "Given a reader with a loan: "
	loanIssue  = "## Acceptance criteria\n\nGiven a reader with a loan:\n" +
		"- When I renew it, then f1 is on\n- When I renew it twice, then I am refused\n" +
		"- When I renew it offline, then it is queued\n- When I renew it late, then I pay a fee\n"
	refusedIssue = "## Acceptance criteria\n- [x] I have searched the issues\n\nIt crashes.\n"
	// storedPlan is the folder of the saved plan and its issues.
	storedPlan = "/tmp/wavegate-plan"
)

// rereadIssues are the issues of the saved plan's rows. Only that of row 3 is read as it was.
var rereadIssues = map[string]string{
	"1": loanIssue + "\n## Files\n- f1.sh\n- .github/**\n",
	"2": "## Acceptance criteria\n- [ ] f2 is on\n- [ ] Renewing is quick (behaviour)\n\n" +
		"## QA Results\n\n### Acceptance criteria validation\n- **Status**: PASSED\n",
	"3": "## Acceptance criteria\nThis stands beside the list.\n\n- [ ] f3 is on\n- [ ] Mail goes out (prod-gated)\n\n## Files\n- f3.sh\n",
}

const probedLoanIssue = "## Acceptance criteria\n\nGiven a reader with a loan:\n" +
	"- When I renew it, then the feature is there\n  - probe: `sh run-tests.sh feature`\n- When I renew it twice, then I am refused\n"

// TestRecordLedgersToReread is run alone, since it swaps the program that every test goes through.
func TestRecordLedgersToReread(t *testing.T) {
	if *firstRelease == "" {
		t.Skip("it only records, and needs -released")
	}
	binary = *firstRelease
	t.Run("clone", recordWaveToReread)
	t.Run("server", recordServerToReread)
}

func newPlanToReread(t *testing.T) *planUser {
	c := newPlanUser(t, "confirm: always\n", "1 2 3")
	for id, issue := range rereadIssues {
		c.save(id+".md", issue)
	}
	return c
}

func recordWaveToReread(t *testing.T) {
	c := newPlanToReread(t)
	c.Git("switch", "--quiet", "--orphan", "neutral") // the first commit names a temporary folder
	project := storedProject()
	project["tests/true.sh"] = "true\n"
	c.Commit("Start", project)
	c.Git("branch", "--move", "--force", "main")
	c.Git("push", "--quiet", "--force", "origin", "main")
	c.useNeutralHome("clone")
	must(0, os.CopyFS(storedPlan, os.DirFS(c.dir)))
	t.Cleanup(func() { _ = os.RemoveAll(storedPlan) })
	c.dir = storedPlan
	// The deviation keeps a row from a fix round, so that a maintainer can decide. Row 3 gets only a resolution.
	c.setWorker(`commit on; [ $row = 3 ] || report '{"deviations": [{"class": "breaking", "why": "renamed it"}]}'`).lock()
	c.wave(3, "", "protected-path")
	c.expect(0, "waive 1 protected-path agreed")
	c.wave(3, "")
	for _, decision := range []string{"attest 1 1", "attest 1 2", "attest 1 3", "defer 1 4", "attest 2 2", "attest 2 3"} {
		c.expect(0, decision+" as I saw")
	}
	c.wave(3, "")
	for _, id := range []string{"1", "2", "3"} {
		for _, f := range decoded[app.Shown](c.user, 0, "show "+id).Record.FindingsThat(review.Question, review.Change, review.Disclosure) {
			c.expect(0, map[bool]string{true: "waive ", false: "resolve "}[f.Blocking]+id+" "+f.Key+" agreed")
		}
	}
	c.wave(3, "", "Is this what you asked for?")
	for _, id := range []string{"1", "2", "3"} {
		c.expect(0, "accept "+id+" looks right")
	}
	c.wave(0, "--push")

	// Row 4 is reviewed by hand. Its line proves "f1 is on", and only the lead is attested.
	c.Branch("wave/4-row", "Turn on f1\n\nProves: 2 sh run-tests.sh f1",
		files{"f1.sh": "f1=on\n", "tests/f1.sh": "[ ! -e f1.sh ] || . ./f1.sh; [ \"$f1\" = on ]\n"})
	c.save("4.md", loanIssue)
	c.expect(1, "review wave/4-row --issue "+c.dir+"/4.md", "1 of 5 criteria met")
	c.expect(0, "attest 4 1 there is such a reader")

	// Row 5 is locked to an issue that is refused today.
	c.Branch("wave/5-row", "Add the feature", feature())
	c.save("5.md", refusedIssue)
	c.expect(1, "review wave/5-row --issue "+c.dir+"/5.md", "0 of 1 criteria met")
	c.saveToReread("clone")
}

func recordServerToReread(t *testing.T) {
	s := newHub(t, storedProject())
	s.useNeutralHome("server")
	s.hub.With(func(state *hub.State) { state.Issues[1].Body, state.Issues[1].Author = probedLoanIssue, "reader" })
	s.start()
	head := s.Branch(storedBranch, "Add the feature", feature())
	s.check(head, "failure", "no write access")
	s.say(1, "writer", "/wavegate review")
	s.check(head, "failure", "chosen by the issue")
	s.say(1, "maintainer", "/wavegate attest 1 seen\n/wavegate attest 3 I was refused")
	s.check(head, "action_required", "Is this what you asked for?")
	s.say(1, "maintainer", "/wavegate accept looks right")
	s.check(head, "success")
	s.say(1, "maintainer", "/wavegate status") // restoreGitHub takes the last id for a comment's
	s.end(syscall.SIGTERM)
	s.saveToReread("server")
	s.hub.With(func(state *hub.State) {
		saved := must(json.MarshalIndent(storedGitHub{state.Issues, state.Comments, state.Checks}, "", " "))
		must(0, os.WriteFile("testdata/reread/server/github.json", append(saved, '\n'), 0o644))
	})
}

func (u *user) saveToReread(name string) {
	dir := filepath.Join("testdata", "reread", name)
	must(0, os.MkdirAll(dir, 0o755))
	dump := string(must(exec.CommandContext(u.t.Context(), "sqlite3", filepath.Join(u.home, "ledger.db"), ".dump").Output()))
	must(0, os.WriteFile(dir+"/ledger.sql", []byte(strings.ReplaceAll(dump, u.gitFolder(), storedClone)), 0o644))
	must(0, os.WriteFile(dir+"/origin.fast-export", []byte(u.Git("--git-dir", u.Origin, "fast-export", "--all")+"\n"), 0o644))
}

var dumpedReceipt = regexp.MustCompile(`(?m)^INSERT INTO receipts VALUES\(.*?,'(\{.*\})','([0-9a-f]{64})'\);$`)

// withPlanIn moves the plan of a dumped ledger to another folder. The receipts name that folder, so
// their hashes are made anew.
func withPlanIn(dump, dir string) string {
	dump = strings.ReplaceAll(dump, storedPlan, dir)
	for i := range dumpedReceipt.FindAllString(dump, -1) {
		m := dumpedReceipt.FindAllStringSubmatch(dump, i+1)[i]
		dump = strings.ReplaceAll(dump, m[2], fmt.Sprintf("%x", sha256.Sum256([]byte(strings.ReplaceAll(m[1], "''", "'")))))
	}
	return dump
}
