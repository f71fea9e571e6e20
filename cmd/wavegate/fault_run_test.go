package main

import (
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"wavegate/fixtures/hub"
	"wavegate/review"
)

// faultRun is the run that docs/operating.md describes. Its choices are seeded, but where each fault
// lands is up to the scheduler.
type faultRun struct {
	*site
	random  *rand.Rand
	workers []*node
	good    map[string]bool // by commit
	tips    map[int]string
	asked   []int64
}

const faultRunRows = 20

var kills = flag.Int("kills", 5, "how often the fault run kills a server, on each database")

// These are the longest tests. As subtests they would start after all others, and end long after them.
func TestAStormLosesAndDoublesNothingOnSQLite(t *testing.T)   { runFaults(t, "sqlite") }
func TestAStormLosesAndDoublesNothingOnPostgres(t *testing.T) { runFaults(t, "postgres") }

func runFaults(t *testing.T, database string) {
	skipIfShort(t, "the fault run makes dozens of pushes")
	policy := shopPolicy + "fix_rounds: 20\nforesight: false\nnotify: {mention: '@worker', quiet: 1ms}\n"
	s := newHubOn(t, database, files{review.PolicyPath: policy})
	f := &faultRun{site: s, random: rand.New(rand.NewPCG(1, 2)), good: map[string]bool{}, tips: map[int]string{}}
	s.env["WAVEGATE_SANDBOX"], s.env["WAVEGATE_LEASE"] = "none", "6s"
	if hasRaceDetector() { // under which SQLite is too slow to renew so short a lease
		delete(s.env, "WAVEGATE_LEASE")
	}
	for range faultRunRows - 1 {
		s.openIssue()
	}
	if s.isShared() {
		s.env["WAVEGATE_ROLE"] = "receiver"
		f.workers = []*node{s.startWorker("0"), s.startWorker("1"), s.startWorker("2")}
	}
	s.start()
	pushes := min(8**kills, 200)
	for push := range pushes {
		f.push(push)
		if push%4 == 0 {
			f.injectFault()
		}
		for kill := push * *kills / pushes; kill < (push+1)**kills/pushes; kill++ {
			f.kill(kill < 25 || kill%10 == 0)
		}
	}
	f.settled()
	eventually(t, "every delivery has arrived", func() bool { return len(f.undelivered()) == 0 })
	f.audit()
}

func (f *faultRun) push(n int) {
	row, good := n%faultRunRows+1, f.random.IntN(3) > 0
	content := feature("lib.sh", "double() { echo $(($1 * 2)); }\n", fmt.Sprint("count-", row), fmt.Sprint(n))
	if !good {
		content["lib.sh"] = breakage()["lib.sh"]
	}
	f.tips[row] = f.Branch(fmt.Sprintf("wave/%d-feature", row), featureProof, content)
	f.good[f.tips[row]] = good
	if n%10 == 0 {
		f.asked = append(f.asked, f.hub.Say(row, "reader", "/wavegate status"))
	}
}

func (f *faultRun) injectFault() {
	routes := []string{"", "git", "POST" + repoRoute + "/pulls", "POST" + repoRoute + "/issues/{number}/comments", "POST" + repoRoute + "/check-runs", "PATCH" + repoRoute + "/check-runs/{id}"}
	fault := []hub.Fault{
		{Status: http.StatusInternalServerError}, {Status: http.StatusBadGateway, Performed: true},
		{Status: http.StatusTooManyRequests, Header: map[string]string{"Retry-After": "1"}},
	}[f.random.IntN(3)]
	fault.Route, fault.Times = routes[f.random.IntN(len(routes))], 1
	f.fail(&fault)
}

// kill lets a process get some work done, and then starts it anew. Meanwhile a delivery or two may be lost.
func (f *faultRun) kill(askMeanwhile bool) {
	time.Sleep(time.Duration(f.random.ExpFloat64() * float64(time.Second)))
	if i := f.random.IntN(len(f.workers) + 1); i < len(f.workers) {
		f.workers[i].end(syscall.SIGKILL)
		f.workers[i] = f.startWorker(fmt.Sprint(i))
		return
	}
	f.end(syscall.SIGKILL)
	if askMeanwhile {
		f.asked = append(f.asked, f.hub.Say(1+f.random.IntN(faultRunRows), "reader", "/wavegate help"))
	}
	f.start()
}

// undelivered lists the deliveries that the ledger lacks. GitHub's own list can't tell, since a server may be
// killed between storing a delivery and answering it.
func (f *faultRun) undelivered() (guids []string) {
	driver, address := "sqlite", "file:"+f.home+"/ledger.db?_pragma=busy_timeout(30000)"
	if f.isShared() {
		driver, address = "pgx", f.env["WAVEGATE_DATABASE_URL"]
	}
	db := must(sql.Open(driver, address))
	defer db.Close()
	deliveries, answered := f.settled().Deliveries, map[string]bool{}
	for _, d := range deliveries {
		answered[d.GUID] = answered[d.GUID] || d.Status/100 == 2
	}
	for guid, isAnswered := range answered {
		if isAnswered {
			continue
		} else if db.QueryRowContext(f.t.Context(), `SELECT 1 FROM deliveries WHERE guid = $1`, guid).Scan(new(int)) != nil {
			guids = append(guids, guid)
		} else {
			f.t.Logf("the delivery %s was stored, and never answered", guid)
		}
	}
	return guids
}

func (f *faultRun) audit() {
	t, state, made, anywhere := f.t, f.settled(), map[string]int{}, map[string]int{}
	for _, check := range state.Checks {
		made["check "+check.ExternalID]++
		equal(t, "a review was given up", strings.Contains(check.Title, "gave up"), false)
		equal(t, "a broken commit passed", check.Conclusion == "success" && !f.good[check.Head], false)
	}
	for _, pull := range state.Pulls() {
		made["pull "+pull.Pull.Branch]++
	}
	for _, comment := range state.Comments {
		if marker, _, _ := strings.Cut(comment.Body, "\n"); comment.Author == hub.Bot {
			made[fmt.Sprint(comment.Issue, marker)]++
			anywhere[marker]++
		}
	}
	for row, tip := range f.tips {
		f.check(tip, map[bool]string{true: "success", false: "failure"}[f.good[tip]])
		equal(t, fmt.Sprint("comments of row ", row), made[fmt.Sprint(row, "<!-- wavegate:row -->")], 1)
		equal(t, fmt.Sprint("row ", row, " lacks its pull request"), f.good[tip] && made[fmt.Sprintf("pull wave/%d-feature", row)] == 0, false)
	}
	for _, comment := range f.asked {
		equal(t, "replies to a command", f.replies(comment), 1)
	}

	var log struct {
		Receipts []struct {
			Row, ID, Verb, Head string
		}
	}
	equal(t, "reading the log", json.Unmarshal([]byte(f.expect(0, "log --github acme/shop --format json").stdout), &log), nil)
	verbs := map[string]int{}
	for _, r := range log.Receipts {
		verbs[r.Verb]++
		if r.Verb == "brief" {
			made["round "+r.Head]++
			equal(t, "briefs for a round", anywhere["<!-- wavegate:"+r.ID+" -->"], 1) // on the issue, or on its pull request
		}
	}
	for row, tip := range f.tips {
		equal(t, fmt.Sprint("row ", row, " lacks its round"), !f.good[tip] && made["round "+tip] == 0, false)
	}
	for what, count := range made {
		equal(t, what, count, 1)
	}
	f.expect(0, "ledger verify")
	injected := slices.DeleteFunc(slices.Clone(state.Exchanges), func(e hub.Exchange) bool { return !e.Injected })
	t.Logf("%d kills, %d deliveries, %d injected API replies, %d reviews, %d checks, %d pull requests, %d rounds", *kills, len(state.Deliveries), len(injected), verbs["review"], len(state.Checks), len(state.Pulls()), verbs["brief"])
}
