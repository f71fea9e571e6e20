package main

import (
	"encoding/json"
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

// storm is the fault run of docs/operating.md. Its choices are seeded; where each fault lands is up to the scheduler.
type storm struct {
	*site
	random  *rand.Rand
	workers []*node
	good    map[string]bool // by commit
	tips    map[int]string
	asked   []int64
}

const stormRows, stormPushes, stormKills = 20, 200, 25

func TestAStormLosesAndDoublesNothing(t *testing.T) {
	skipIfShort(t, "the fault run makes 200 pushes")
	policy := shopPolicy + "fix_rounds: 20\nforesight: false\nnotify: {mention: '@worker', quiet: 1ms}\n"
	onBoth(t, files{review.PolicyPath: policy}, func(t *testing.T, s *site) {
		w := &storm{site: s, random: rand.New(rand.NewPCG(1, 2)), good: map[string]bool{}, tips: map[int]string{}}
		s.env["WAVEGATE_SANDBOX"], s.env["WAVEGATE_LEASE"] = "none", "6s"
		for range stormRows - 1 {
			s.hub.Open(hub.Issue{Title: "A feature", Body: featureIssue, Author: "maintainer"})
		}
		if s.isShared() {
			s.env["WAVEGATE_ROLE"] = "receiver"
			w.workers = []*node{s.startWorker("0"), s.startWorker("1"), s.startWorker("2")}
		}
		s.start()
		for push := range stormPushes {
			w.push(push)
			if push%4 == 0 {
				w.spoil()
			}
			if push%(stormPushes/stormKills) == 5 {
				w.kill()
			}
		}
		eventually(t, "every delivery has arrived", func() bool { return len(w.undelivered()) == 0 })
		w.audit()
	})
}

func (w *storm) push(n int) {
	row, good := n%stormRows+1, w.random.IntN(3) > 0
	content := feature("lib.sh", "double() { echo $(($1 * 2)); }\n", fmt.Sprint("count-", row), fmt.Sprint(n))
	if !good {
		content["lib.sh"] = breakage()["lib.sh"]
	}
	w.tips[row] = w.Branch(fmt.Sprintf("wave/%d-feature", row), featureProof, content)
	if w.good[w.tips[row]] = good; n%10 == 0 {
		w.asked = append(w.asked, w.hub.Say(row, "reader", "/wavegate status"))
	}
}

func (w *storm) spoil() {
	routes := []string{"", "git", "POST" + repoRoute + "/pulls", "POST" + repoRoute + "/issues/{number}/comments", "POST" + repoRoute + "/check-runs", "PATCH" + repoRoute + "/check-runs/{id}"}
	fault := []hub.Fault{
		{Status: http.StatusInternalServerError}, {Status: http.StatusBadGateway, Performed: true},
		{Status: http.StatusTooManyRequests, Header: map[string]string{"Retry-After": "1"}},
	}[w.random.IntN(3)]
	fault.Route, fault.Times = routes[w.random.IntN(len(routes))], 1
	w.fail(&fault)
}

// kill lets a process get some work done, and then starts it anew. Meanwhile a delivery or two may be lost.
func (w *storm) kill() {
	time.Sleep(time.Duration(w.random.IntN(2000)) * time.Millisecond)
	if i := w.random.IntN(len(w.workers) + 1); i < len(w.workers) {
		w.workers[i].end(syscall.SIGKILL)
		w.workers[i] = w.startWorker(fmt.Sprint(i))
		return
	}
	w.end(syscall.SIGKILL)
	w.asked = append(w.asked, w.hub.Say(1+w.random.IntN(stormRows), "reader", "/wavegate help"))
	w.start()
}

func (w *storm) undelivered() (guids []string) {
	deliveries, arrived := w.settled().Deliveries, map[string]bool{}
	for _, d := range slices.Backward(deliveries) {
		if arrived[d.GUID] = arrived[d.GUID] || d.Status/100 == 2; !arrived[d.GUID] {
			guids = append(guids, d.GUID)
		}
	}
	return slices.DeleteFunc(guids, func(guid string) bool { return arrived[guid] })
}

func (w *storm) audit() {
	t, state, made := w.t, w.settled(), map[string]int{}
	for _, check := range state.Checks {
		made["check "+check.ExternalID]++
		equal(t, "a broken commit passed", check.Conclusion == "success" && !w.good[check.Head], false)
	}
	for _, pull := range state.Pulls() {
		made["pull "+pull.Pull.Branch]++
	}
	for _, comment := range state.Comments {
		if marker, _, _ := strings.Cut(comment.Body, "\n"); comment.Author == hub.Bot {
			made[fmt.Sprint(comment.Issue, marker)]++
		}
	}
	for row, tip := range w.tips {
		w.check(tip, map[bool]string{true: "success", false: "failure"}[w.good[tip]])
		equal(t, fmt.Sprint("comments of row ", row), made[fmt.Sprint(row, "<!-- wavegate:row -->")], 1)
		equal(t, fmt.Sprint("row ", row, " lacks its pull request"), w.good[tip] && made[fmt.Sprintf("pull wave/%d-feature", row)] == 0, false)
	}
	for _, comment := range w.asked {
		equal(t, "replies to a command", w.replies(comment), 1)
	}

	var log struct {
		Receipts []struct {
			Row, ID, Verb, Head string
		}
	}
	equal(t, "reading the log", json.Unmarshal([]byte(w.expect(0, "log --github acme/shop --format json").stdout), &log), nil)
	verbs := map[string]int{}
	for _, r := range log.Receipts {
		if verbs[r.Verb]++; r.Verb == "brief" {
			made["round "+r.Head]++
			equal(t, "briefs for a round", made[r.Row+"<!-- wavegate:"+r.ID+" -->"], 1)
		}
	}
	for row, tip := range w.tips {
		equal(t, fmt.Sprint("row ", row, " lacks its round"), !w.good[tip] && made["round "+tip] == 0, false)
	}
	for what, count := range made {
		equal(t, what, count, 1)
	}
	w.expect(0, "ledger verify")
	injected := slices.DeleteFunc(slices.Clone(state.Exchanges), func(e hub.Exchange) bool { return !e.Injected })
	t.Logf("%d deliveries, %d spoilt API replies, %d reviews, %d checks, %d pull requests, %d rounds", len(state.Deliveries), len(injected), verbs["review"], len(state.Checks), len(state.Pulls()), verbs["brief"])
}
