package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestAFindingLeadsToItsRuleFromTheCommandLine(t *testing.T) {
	u := newUser(t, nil)
	u.Branch("broken", "Break", breakage())
	finding := u.record("broken").Findings[0]
	page, heading, _ := strings.Cut(finding.Help, "#")
	holds(t, string(must(os.ReadFile(checkout+page))), "\n### "+heading+"\n")

	u.expect(0, "show broken", `"wavegate rules verify-failed"`)
	u.expect(0, "show broken --format markdown", "`wavegate rules KEY`")
	u.expect(0, "show broken --format sarif", "Who can waive it: A maintainer")
	one := u.expect(0, "rules "+finding.Key, "verify-failed: It blocks", finding.Impact, "A maintainer, with `waive`")
	equal(t, "entries for one key", strings.Count(one.stdout, "What happened"), 1)
	u.expect(0, "rules", "empty-diff: ", "Nobody, since nothing has been checked.", "unguarded-change: ")
	u.expect(2, "rules verify-faled", `"verify-faled" names no rule`, "verify-failed")
}

func TestAFindingOnGitHubLinksToItsRule(t *testing.T) {
	s := newHub(t, nil)
	public := s.openPages("/gate")
	s.start()
	s.check(s.Branch("wave/1-broken", "Break", breakage()), "failure", "](<"+public+"/rules#verify-failed>)")

	link := regexp.MustCompile(`\]\(<(.*?)#verify-failed>\)`).FindStringSubmatch(s.say(1, "maintainer", "/wavegate explain verify-failed"))
	if link == nil {
		t.Fatal("the explanation has no link")
	}
	status, page := s.request("GET", link[1], "") // with no sign-in
	equal(t, "the status", status, 200)
	holds(t, page, `id="verify-failed"`, "A maintainer, with <code>waive</code>")
}
