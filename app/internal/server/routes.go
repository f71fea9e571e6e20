package server

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"wavegate/app/internal/forge"
)

type metrics struct {
	registry   *prometheus.Registry
	deliveries *prometheus.CounterVec
	reviews    *prometheus.CounterVec
	failures   prometheus.Counter
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector())
	factory := promauto.With(registry)
	return &metrics{
		registry:   registry,
		deliveries: factory.NewCounterVec(prometheus.CounterOpts{Name: "wavegate_deliveries_total", Help: "Webhook deliveries, by what became of them."}, []string{"result"}),
		reviews:    factory.NewCounterVec(prometheus.CounterOpts{Name: "wavegate_reviews_total", Help: "Reviews that ran to their end."}, []string{"outcome"}),
		failures:   factory.NewCounter(prometheus.CounterOpts{Name: "wavegate_job_failures_total", Help: "Attempts at a job that failed."}),
	}
}

func (s *server) routes() http.Handler {
	s.metrics.registry.MustRegister(prometheus.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "wavegate_jobs_pending", Help: "Jobs that are running or waiting."}, s.pendingJobs))
	mux := http.NewServeMux()
	mux.HandleFunc("POST /webhook", func(w http.ResponseWriter, r *http.Request) {
		status, result, err := s.receive(w, r)
		s.metrics.deliveries.WithLabelValues(result).Inc()
		if err != nil {
			s.Log.Warn("delivery "+result, "error", err)
			result += ": " + err.Error()
		}
		http.Error(w, result, status)
	})
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := s.Ledger.Ping(r.Context()); err != nil {
			http.Error(w, "the ledger doesn't answer", http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{}))
	return mux
}

// receive answers with a 2xx only once the delivery is stored, since GitHub never tries again by itself.
func (s *server) receive(w http.ResponseWriter, r *http.Request) (status int, result string, err error) {
	body, err := forge.ReadDelivery(w, r, s.Secret)
	if errors.Is(err, forge.ErrUnsigned) {
		return http.StatusUnauthorized, "refused", err
	} else if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge, "refused", err
	} else if err != nil {
		return http.StatusBadRequest, "malformed", err
	}
	name, guid := r.Header.Get("X-GitHub-Event"), r.Header.Get("X-GitHub-Delivery")
	event, err := forge.ParseEvent(name, body)
	switch {
	case err != nil:
		return http.StatusBadRequest, "malformed", err
	case event.Kind == "":
		return http.StatusOK, "ignored", nil
	case guid == "":
		return http.StatusBadRequest, "malformed", errors.New("the X-GitHub-Delivery header is missing")
	}
	isNew, err := s.queue.Receive(r.Context(), guid, name, body, eventJob{guid, event})
	switch {
	case err != nil:
		return http.StatusServiceUnavailable, "unstored", err
	case !isNew:
		return http.StatusOK, "duplicate", nil
	}
	return http.StatusAccepted, "queued", nil
}
