package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /webhook", s.serveWebhook)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := s.checkReady(r.Context()); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{}))
	mux.Handle("/", s.Pages)
	return mux
}

// checkReady returns an error if this process can't do its job now. It ignores GitHub's health,
// because deliveries must still be accepted while GitHub has problems.
func (s *server) checkReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	switch {
	case s.draining.Load():
		return errors.New("it is draining")
	case s.Ledger.Ping(ctx) != nil:
		return errors.New("the ledger takes no write")
	case s.Role == Receiver:
		return nil
	case s.session.Load().worker.Alive().Err() != nil:
		return errors.New("it has lost its lease, and does no jobs")
	}
	return s.checkDisk()
}
