package server

import (
	"context"
	"math"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"wavegate/app/internal/forge"
	"wavegate/internal/disk"
)

// metrics holds the server's Prometheus metrics.
type metrics struct {
	registry                                  *prometheus.Registry
	deliveries, reviews, requests             *prometheus.CounterVec
	failures, rescues, redeliveries, rebuilds prometheus.Counter
	deliveryTime, reviewTime, waitTime        prometheus.Histogram
	budget                                    *prometheus.GaugeVec
}

func (s *server) newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(prometheus.WrapRegistererWithPrefix("wavegate_", registry))
	counter := func(name, help string) prometheus.Counter {
		return factory.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	counters := func(name, label, help string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	}
	histogram := func(name string, least float64, help string) prometheus.Histogram {
		return factory.NewHistogram(prometheus.HistogramOpts{
			Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(least, 2, 14),
		})
	}
	gauge := func(name, help string, read func(context.Context) (float64, error)) {
		factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
			defer cancel()
			if value, err := read(ctx); err == nil {
				return value
			}
			return math.NaN()
		})
	}
	count := func(read func(context.Context) (int64, error)) func(context.Context) (float64, error) {
		return func(ctx context.Context) (float64, error) {
			n, err := read(ctx)
			return float64(n), err
		}
	}
	gauge("jobs_pending", "Jobs that are running or waiting, on all machines.", count(s.Ledger.Pending))
	gauge("workers", "Workers that are alive, on all machines.", count(s.Ledger.Workers))
	gauge("reviews_waiting", "Reviews that wait for a slot here.", func(context.Context) (float64, error) {
		return float64(s.reviewSlots.load().waiting), nil
	})
	gauge("disk_free_bytes", "Free space beside the state folder.", func(context.Context) (float64, error) {
		return float64(disk.Free(s.Home)), nil
	})
	gauge("queue_age_seconds", "The longest that any work which is due has waited: in the queue, or for a slot here.",
		func(ctx context.Context) (float64, error) {
			age, err := s.queue.OldestWait(ctx)
			return max(age, s.apiSlots.load().longestWait, s.reviewSlots.load().longestWait).Seconds(), err
		})
	return &metrics{
		registry:   registry,
		deliveries: counters("deliveries_total", "result", "Webhook deliveries, by what became of them."),
		reviews:    counters("reviews_total", "outcome", "Reviews that ran to their end."),
		requests: counters("github_requests_total", "status",
			"API requests, by their answer's status, or 0 for none."),
		failures:     counter("job_failures_total", "Attempts at a job that failed."),
		rescues:      counter("jobs_rescued_total", "Jobs taken from a worker that fell silent."),
		redeliveries: counter("redeliveries_total", "Lost deliveries that GitHub was asked for."),
		rebuilds:     counter("stores_rebuilt_total", "Git stores that were found damaged."),
		deliveryTime: histogram("delivery_duration_seconds", 0.001, "Time to answer a delivery."),
		reviewTime:   histogram("review_duration_seconds", 0.5, "Time that a review took."),
		waitTime:     histogram("review_wait_seconds", 0.5, "Time that a review waited for its slot."),
		budget: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "github_budget_remaining", Help: "API calls left this hour, as last heard.",
		}, []string{"installation"}),
	}
}

func (m *metrics) observeResponse(answer forge.Response) {
	m.requests.WithLabelValues(strconv.Itoa(answer.Status)).Inc()
	if answer.Remaining >= 0 {
		m.budget.WithLabelValues(strconv.FormatInt(answer.Installation, 10)).Set(float64(answer.Remaining))
	}
}
