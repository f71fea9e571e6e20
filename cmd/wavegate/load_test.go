package main

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"wavegate/fixtures"
	"wavegate/fixtures/hub"
)

// The server's benchmarks of docs/operating.md. They run it with its default settings, but for the limit on deliveries.

func onEachDatabase(b *testing.B, run func(*testing.B, *site)) {
	for _, database := range []string{"sqlite", "postgres"} {
		b.Run(database, func(b *testing.B) {
			s := newHub(b, nil)
			delete(s.env, "WAVEGATE_QUIET")
			s.env["WAVEGATE_LIMIT_RATE"] = "100000"
			if database == "postgres" {
				s.env["WAVEGATE_DATABASE_URL"] = fixtures.NewPostgres(b)
			}
			s.start()
			run(b, s)
			b.ReportMetric(0, "ns/op")
		})
	}
}

func reportTimes(b *testing.B, times []time.Duration) {
	slices.Sort(times)
	for name, at := range map[string]int{"p50-ms": len(times) / 2, "p99-ms": len(times) * 99 / 100, "max-ms": len(times) - 1} {
		b.ReportMetric(times[at].Seconds()*1000, name)
	}
}

var perSecond = flag.Int("rate", 200, "how many deliveries a second BenchmarkDeliveries sends")

// BenchmarkDeliveries sends 12,000 pushes of 8 KB at a steady rate, about 20 rows, while the server works
// them off. Each is timed from when it was due, so a slow answer holds none back. Then the server is killed,
// and must know them all.
func BenchmarkDeliveries(b *testing.B) {
	const count, rows = 12_000, 20
	onEachDatabase(b, func(b *testing.B, s *site) {
		var bodies [][]byte
		for row := 1; row <= rows; row++ {
			s.hub.Open(hub.Issue{Number: 100 + row, Title: "A feature", Body: featureIssue, Author: "maintainer"})
			s.Branch(fmt.Sprintf("wave/%d-feature", 100+row), featureProof, feature("row", fmt.Sprint(row)))
		}
		for _, d := range s.settled().Deliveries {
			if d.Event == "push" {
				bodies = append(bodies, fmt.Appendf(nil, `{"padding": "%s", %s`, strings.Repeat("x", 8000-len(d.Body)), d.Body[1:]))
			}
		}
		client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}}
		send := func(i, want int) {
			body := bodies[i%rows]
			request := must(http.NewRequestWithContext(b.Context(), http.MethodPost, s.address+"/webhook", bytes.NewReader(body)))
			request.Header = http.Header{"X-Github-Event": {"push"}, "X-Github-Delivery": {fmt.Sprint(i)}, "X-Hub-Signature-256": {hub.Sign(s.hub.Secret, body)}}
			response, err := client.Do(request)
			if err != nil {
				b.Error(err)
				return
			}
			_, _ = io.Copy(io.Discard, response.Body)
			equal(b, "the status", response.StatusCode, want)
			response.Body.Close()
		}
		times, began := make([]time.Duration, count), time.Now()
		var sending sync.WaitGroup
		for i := range count {
			due := began.Add(time.Duration(i) * time.Second / time.Duration(*perSecond))
			time.Sleep(time.Until(due))
			sending.Go(func() {
				send(i, http.StatusAccepted)
				times[i] = time.Since(due)
			})
		}
		sending.Wait()
		reportTimes(b, times)
		status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", s.server.Process.Pid)))
		b.ReportMetric(float64(must(strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))))/1024, "own-MB")
		b.ReportMetric(must(strconv.ParseFloat(regexp.MustCompile(`\nwavegate_jobs_pending (\d+)`).FindStringSubmatch(s.metrics())[1], 64)), "jobs-left")

		s.end(syscall.SIGKILL)
		s.start("WAVEGATE_ROLE=receiver")
		for i := range count {
			send(i, http.StatusOK)
		}
	})
}

// BenchmarkPushToCheck times an idle server from a push's delivery to its check. The first needs a new store.
func BenchmarkPushToCheck(b *testing.B) {
	onEachDatabase(b, func(b *testing.B, s *site) {
		var times []time.Duration
		for push := range 20 {
			s.settled()
			time.Sleep(2 * time.Second)
			shown := make(chan time.Time, 1)
			s.fail(&hub.Fault{Route: "POST" + repoRoute + "/check-runs", Times: 1, Before: func() { shown <- time.Now() }})
			before := len(s.settled().Deliveries)
			s.Branch("wave/1-feature", featureProof, feature("push", fmt.Sprint(push)))
			times = append(times, (<-shown).Sub(s.settled().Deliveries[before].At))
		}
		reportTimes(b, times)
	})
}

// BenchmarkResume times from a kill during a review to the conclusion of its check.
func BenchmarkResume(b *testing.B) {
	onEachDatabase(b, func(b *testing.B, s *site) {
		head := s.Branch("wave/1-feature", featureProof, feature("slow", ""))
		s.awaitSlowTests()
		b.ReportMetric(timed(func() {
			s.end(syscall.SIGKILL)
			s.releaseSlowTests()
			s.start()
			s.check(head, "success")
		}).Seconds(), "s")
	})
}
