package server

import (
	"context"
	"slices"
	"sync"
)

// slots bounds the reviews that run at once. Looks aren't bounded by it, so a check that has gone
// stale is reopened at once, however busy the machine is.
type slots struct {
	mu      sync.Mutex
	free    int
	waiting []waiter
}

// urgency orders those who wait for a slot.
type urgency int

const (
	spare urgency = iota // only when no review waits
	ordinary
	urgent
)

type waiter struct {
	urgency urgency
	turn    chan struct{}
}

// acquire waits for a slot, ahead of all that are less urgent. Release may be called twice.
func (s *slots) acquire(ctx context.Context, urgency urgency) (release func(), err error) {
	w := waiter{urgency, make(chan struct{})}
	s.change(func() {
		at := slices.IndexFunc(s.waiting, func(other waiter) bool { return other.urgency < urgency })
		if at < 0 {
			at = len(s.waiting)
		}
		s.waiting = slices.Insert(s.waiting, at, w)
	})
	release = sync.OnceFunc(func() {
		s.change(func() {
			if at := slices.Index(s.waiting, w); at >= 0 {
				s.waiting = slices.Delete(s.waiting, at, at+1)
			} else {
				s.free++
			}
		})
	})
	select {
	case <-w.turn:
		return release, nil
	case <-ctx.Done():
		release()
		return nil, ctx.Err()
	}
}

// change makes a change, and hands the free slots out.
func (s *slots) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for apply(); s.free > 0 && len(s.waiting) > 0; s.free, s.waiting = s.free-1, s.waiting[1:] {
		close(s.waiting[0].turn)
	}
}
