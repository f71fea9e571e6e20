package main

import (
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"wavegate/review"
)

// The benchmarks of how cost grows with a branch and with a repository's history.

// BenchmarkAddedTests reviews a branch that adds 2,400 tests. The baseline adds a quarter of them. The runner only
// prints their names, so the time is wavegate's own.
func BenchmarkAddedTests(b *testing.B) {
	const runner = `echo TAP version 13; test -e total.py && verdict=ok || verdict='not ok'
sed -n "s/^def \(test_[a-z_0-9]*\).*/$verdict - \1/p" tests/*.py | awk '{ print } /^not/ { failed = 1 } END { exit failed }'`
	reviewing := func(count int) func() time.Duration {
		u := newUser(b, files{"run-tests.sh": runner, "tests/__init__.py": ""})
		var tests strings.Builder
		for n := range count {
			fmt.Fprintf(&tests, "def test_total_of_%d_lines():\n    assert total([1] * %[1]d) == %[1]d\n\n", n)
		}
		u.Branch("wave/1-total", "Add the total", files{"total.py": "total = sum\n", "tests/test_total.py": "from total import total\n\n" + tests.String()})
		issue := u.file("issue.md", "## Acceptance criteria\n- [ ] The total adds up the lines\n")
		return func() time.Duration {
			_ = os.RemoveAll(u.home)
			return timed(func() {
				var record review.Record
				equal(b, "the record", json.Unmarshal([]byte(u.run("review", "wave/1-total", "--issue", issue, "--format", "json").stdout), &record), nil)
				equal(b, "the outcome", record.Outcome, review.Approve)
			})
		}
	}
	(&benchRepo{B: b}).compare(reviewing(2400), reviewing(600))
}

// lengthenLedger copies a row's receipts and publication under new ids, until each chain has that many receipts.
func (u *user) lengthenLedger(row string, length int) {
	db := must(sql.Open("sqlite", "file:"+u.home+"/ledger.db"))
	defer db.Close()
	ctx := u.t.Context()
	tx := must(db.BeginTx(ctx, nil))
	texts := func(query string, values ...any) (all []string) {
		rows := must(tx.QueryContext(ctx, query, values...))
		defer rows.Close()
		for rows.Next() {
			all = append(all, "")
			must(0, rows.Scan(&all[len(all)-1]))
		}
		return must(all, rows.Err())
	}
	for _, repo := range texts(`SELECT repo FROM chains`) {
		seq, previous := must(strconv.Atoi(texts(`SELECT seq FROM chains WHERE repo = $1`, repo)[0])), texts(`SELECT hash FROM chains WHERE repo = $1`, repo)[0]
		entries := texts(`SELECT entry FROM receipts WHERE repo = $1 AND row_id = $2 ORDER BY seq`, repo, row)
		for id := 1000; seq < length; id++ {
			for _, entry := range entries {
				var r map[string]any
				must(0, json.Unmarshal([]byte(strings.ReplaceAll(entry, "wave/"+row+"-", fmt.Sprintf("wave/%d-", id))), &r))
				seq++
				r["seq"], r["row"], r["previous"], r["at"] = seq, fmt.Sprint(id), previous, time.Now().AddDate(0, -6, 0)
				copied := must(json.Marshal(r))
				previous = fmt.Sprintf("%x", sha256.Sum256(copied))
				must(tx.ExecContext(ctx, `INSERT INTO receipts (repo, seq, row_id, id, verb, entry, hash) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
					repo, seq, r["row"], r["id"], r["verb"], string(copied), previous))
			}
			must(tx.ExecContext(ctx, `INSERT INTO standings SELECT repo, $3, head, json_set(standing, '$.Row', $3), version FROM standings WHERE repo = $1 AND row_id = $2`, repo, row, fmt.Sprint(id)))
		}
		must(tx.ExecContext(ctx, `UPDATE chains SET seq = $2, hash = $3 WHERE repo = $1`, repo, seq, previous))
	}
	must(0, tx.Commit())
}

// longHistory is a site with one open row, and many that have ended, in the server's ledger and in the clone's.
func longHistory(b *testing.B, receipts int) *site {
	s := newHub(b, nil)
	s.openIssue()
	s.start()
	for _, branch := range []string{"wave/2-feature", "wave/1-feature"} {
		s.Branch(branch, featureProof, feature(branch[:6], ""))
		s.settled()
		s.expect(0, "review "+branch)
	}
	s.hub.SetState(s.pulls()[0].Number, "merged")
	s.Git("push", "--quiet", "origin", ":wave/2-feature")
	s.Git("branch", "--quiet", "-D", "wave/2-feature")
	s.settled()
	s.end(syscall.SIGTERM)
	s.lengthenLedger("2", receipts)
	s.expect(0, "ledger verify")
	s.start()
	s.settled()
	return s
}

// BenchmarkLongLedger compares a ledger of 20,000 receipts with one of 2,000.
func BenchmarkLongLedger(b *testing.B) {
	long, short, pushes := longHistory(b, 20_000), longHistory(b, 2000), 0
	pages := map[*site]string{}
	for _, s := range []*site{long, short} {
		pages[s], _ = s.uiWithSecret()
	}
	for _, c := range []struct {
		name string
		do   func(*site)
	}{
		{"show", func(s *site) { s.expect(0, "show 1") }},
		{"show of the server's row", func(s *site) { s.expect(0, "show 1 --github acme/shop") }},
		{"overview", func(s *site) {
			status, _ := s.request(http.MethodGet, pages[s], "")
			equal(b, "the status", status, http.StatusOK)
		}},
		{"push", func(s *site) {
			pushes++
			s.check(s.Branch("wave/1-feature", "More", files{"more": fmt.Sprint(pushes)}), "success")
		}},
		{"review", func(s *site) { s.expect(0, "review wave/1-feature") }},
	} {
		b.Run(c.name, func(b *testing.B) {
			on := func(s *site) func() time.Duration {
				return func() time.Duration { return timed(func() { c.do(s) }) }
			}
			(&benchRepo{B: b}).compare(on(long), on(short))
		})
	}
}

// cpuSeconds returns the processor time that the server has used.
func (n *node) cpuSeconds() float64 {
	_, stat, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", n.server.Process.Pid)))), ") ")
	fields := strings.Fields(stat)
	return float64(must(strconv.Atoi(fields[11]))+must(strconv.Atoi(fields[12]))) / 100
}

// BenchmarkIdle reports the share of a core that a server takes over a minute with nothing to do.
func BenchmarkIdle(b *testing.B) {
	onEachDatabase(b, func(b *testing.B, s *site) {
		s.check(s.Branch("wave/1-feature", featureProof, feature()), "success")
		time.Sleep(5 * time.Second)
		before := s.cpuSeconds()
		time.Sleep(time.Minute)
		b.ReportMetric((s.cpuSeconds()-before)/60*100, "percent")
	})
}
