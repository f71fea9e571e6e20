package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"wavegate/app/internal/forge"
	"wavegate/internal/lazy"
)

const (
	// deliveryTimeout is how long GitHub waits for an answer.
	deliveryTimeout = 10 * time.Second
	// Bodies over smallBody share a budget of largeBodies bytes. A body must be read before its
	// signature can be checked, so anybody could otherwise fill the server's memory.
	smallBody, largeBodies = 256 << 10, 2 * forge.MaxDeliverySize
	burstSeconds           = 10
)

// intake limits the rate of deliveries from each repository, and the memory that their bodies take.
type intake struct {
	rate   int
	bodies *semaphore.Weighted
	repos  *sync.Map // each repository's *rate.Limiter
}

func newIntake(perSecond int) intake {
	return intake{perSecond, semaphore.NewWeighted(largeBodies), &sync.Map{}}
}

func (i intake) allows(repo int64) bool {
	found, _ := i.repos.LoadOrStore(repo, rate.NewLimiter(rate.Limit(i.rate), i.rate*burstSeconds))
	limiter, _ := found.(*rate.Limiter)
	return limiter.Allow()
}

func (s *server) serveWebhook(w http.ResponseWriter, r *http.Request) {
	began := time.Now()
	status, result, err := s.receive(w, r)
	s.metrics.deliveries.WithLabelValues(result).Inc()
	s.metrics.deliveryTime.Observe(time.Since(began).Seconds())
	if err != nil {
		s.Log.Warn("delivery "+result, "delivery", fmt.Sprintf("%.200s", r.Header.Get("X-GitHub-Delivery")), "error",
			err)
		result += ": " + err.Error()
	}
	http.Error(w, result, status)
}

var guidForm = lazy.Regexp(`^[ -~]{1,200}$`)

// receive verifies and stores a webhook delivery. It answers 202 only once the delivery is stored,
// because GitHub never retries by itself.
func (s *server) receive(w http.ResponseWriter, r *http.Request) (status int, result string, err error) {
	if s.Role == Worker {
		return http.StatusServiceUnavailable, "refused", errors.New("this is a worker; send deliveries to a receiver")
	}
	ctx, cancel := context.WithTimeout(r.Context(), deliveryTimeout)
	defer cancel()
	size := r.ContentLength
	if size < 0 {
		size = forge.MaxDeliverySize
	}
	if size > smallBody && size <= forge.MaxDeliverySize {
		if s.intake.bodies.Acquire(ctx, size) != nil {
			return http.StatusServiceUnavailable, "limited", errors.New("too many large deliveries at once")
		}
		defer s.intake.bodies.Release(size)
	}
	body, err := forge.ReadDelivery(w, r, s.Secret)
	if errors.Is(err, forge.ErrUnsigned) {
		return http.StatusUnauthorized, "refused", err
	} else if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge, "refused", fmt.Errorf("a delivery may have %d MiB at most",
			forge.MaxDeliverySize>>20)
	} else if err != nil { // not 400, which would tell catchUp not to ask for it again
		return http.StatusRequestTimeout, "unread", err
	}
	guid := r.Header.Get("X-GitHub-Delivery")
	event, err := forge.ParseEvent(r.Header.Get("X-GitHub-Event"), body)
	switch {
	case err != nil:
		return http.StatusBadRequest, "malformed", err
	case event.Kind == "":
		return http.StatusOK, "ignored", nil
	case !guidForm.MatchString(guid):
		return http.StatusBadRequest, "malformed", errors.New("the X-GitHub-Delivery header is missing, or is no id")
	case !s.intake.allows(event.Repo.ID):
		w.Header().Set("Retry-After", "1")
		return http.StatusTooManyRequests, "limited", fmt.Errorf(
			"%s sends more than %d deliveries a second; this one will be asked for again", event.Repo, s.Rate)
	}
	switch isNew, err := s.queue.Receive(ctx, guid, eventJob{guid, event}); {
	case err != nil:
		return http.StatusServiceUnavailable, "unstored", err
	case !isNew:
		return http.StatusOK, "duplicate", nil
	}
	s.Log.Info("delivery queued", "delivery", guid, "repo", event.Repo.String(), "kind", event.Kind)
	return http.StatusAccepted, "queued", nil
}
