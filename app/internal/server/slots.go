package server

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// errYielded ends a job that should be done later, or by another machine. It is no failure.
var errYielded = errors.New("left for later")

// slots is a semaphore that shares its capacity fairly among repositories.
type slots struct {
	maxPerRepo int // for one repository

	mu      sync.Mutex
	free    int
	closed  bool
	waiting []*waiter
	held    map[int64]int       // by repository
	served  map[int64]time.Time // when each was last given a slot, while any wait
}

// priority orders the jobs that wait for a slot.
type priority int

const (
	background priority = iota // only when no review waits
	normal
	urgent
)

type waiter struct {
	repo     int64
	priority priority
	since    time.Time
	answer   chan bool
}

// acquire waits for a slot. It returns errYielded if the wait is rejected. Release may be called
// more than once.
func (s *slots) acquire(ctx context.Context, repo int64, priority priority) (release func(), err error) {
	w := &waiter{repo, priority, time.Now(), make(chan bool, 1)}
	s.change(func() { s.waiting = append(s.waiting, w) })
	stop := context.AfterFunc(ctx, func() { s.change(func() { s.answer(w, false) }) })
	defer stop()
	if !<-w.answer {
		return nil, cmp.Or(ctx.Err(), errYielded)
	}
	return sync.OnceFunc(func() {
		s.change(func() {
			s.free, s.held[repo] = s.free+1, s.held[repo]-1
			if s.held[repo] == 0 {
				delete(s.held, repo)
			}
		})
	}), nil
}

// answer removes a waiter from the queue, and tells it whether it got a slot.
func (s *slots) answer(w *waiter, granted bool) {
	if at := slices.Index(s.waiting, w); at >= 0 {
		s.waiting = slices.Delete(s.waiting, at, at+1)
		w.answer <- granted
	}
}

// change runs apply under the mutex, and then grants the free slots to waiters.
func (s *slots) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held == nil {
		s.held, s.served = map[int64]int{}, map[int64]time.Time{}
	}
	apply()
	for s.closed && len(s.waiting) > 0 {
		s.answer(s.waiting[0], false)
	}
	for s.free > 0 {
		w := s.next(func(w *waiter) bool { return s.held[w.repo] < s.maxPerRepo })
		if w == nil {
			break
		}
		s.free = s.free - 1
		s.held[w.repo] = s.held[w.repo] + 1
		s.served[w.repo] = time.Now()
		s.answer(w, true)
	}
	if len(s.waiting)+len(s.held) == 0 {
		clear(s.served)
	}
}

// next picks the waiter to serve. It prefers the highest priority, then the repository that holds
// the fewest slots, then the repository that was served longest ago, and then the earliest arrival.
func (s *slots) next(eligible func(*waiter) bool) (best *waiter) {
	for _, w := range s.waiting {
		if eligible(w) &&
			(best == nil ||
				cmp.Or(int(best.priority-w.priority), s.held[w.repo]-s.held[best.repo],
					s.served[w.repo].Compare(s.served[best.repo])) < 0) {
			best = w
		}
	}
	return best
}

// reject makes the next count waiters fail with errYielded. Background work keeps waiting.
func (s *slots) reject(count int) {
	s.change(func() {
		for range count {
			s.answer(s.next(func(w *waiter) bool { return w.priority > background }), false)
		}
	})
}

// close rejects all current and future waiters.
func (s *slots) close() { s.change(func() { s.closed = true }) }

// load is how busy the slots are.
type load struct {
	free, waiting int
	longestWait   time.Duration
}

func (s *slots) load() load {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := load{free: s.free, waiting: len(s.waiting)}
	if at := slices.IndexFunc(s.waiting, func(w *waiter) bool { return w.priority > background }); at >= 0 {
		now.longestWait = time.Since(s.waiting[at].since)
	}
	return now
}
