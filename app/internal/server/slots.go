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

// slots bounds the work that runs at once, and shares it out among repositories in turn.
type slots struct {
	maxPerRepo int // for one repository

	mu      sync.Mutex
	free    int
	closed  bool
	waiting []*waiter
	held    map[int64]int       // by repository
	served  map[int64]time.Time // when each was last given a slot, while any wait
}

// priority orders those who wait for a slot.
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

// acquire waits for a slot. It fails with errYielded if it is turned away. Release may be called twice.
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
			if s.free, s.held[repo] = s.free+1, s.held[repo]-1; s.held[repo] == 0 {
				delete(s.held, repo)
			}
		})
	}), nil
}

func (s *slots) answer(w *waiter, granted bool) {
	if at := slices.Index(s.waiting, w); at >= 0 {
		s.waiting = slices.Delete(s.waiting, at, at+1)
		w.answer <- granted
	}
}

// change makes a change, and hands the free slots out.
func (s *slots) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held == nil {
		s.held, s.served = map[int64]int{}, map[int64]time.Time{}
	}
	for apply(); s.closed && len(s.waiting) > 0; {
		s.answer(s.waiting[0], false)
	}
	for s.free > 0 {
		w := s.next(func(w *waiter) bool { return s.held[w.repo] < s.maxPerRepo })
		if w == nil {
			break
		}
		s.free, s.held[w.repo], s.served[w.repo] = s.free-1, s.held[w.repo]+1, time.Now()
		s.answer(w, true)
	}
	if len(s.waiting)+len(s.held) == 0 {
		clear(s.served)
	}
}

// next picks the most urgent; among those, the repository with the fewest slots, and then the one that
// has gone longest without; and of that, whoever came first.
func (s *slots) next(eligible func(*waiter) bool) (best *waiter) {
	for _, w := range s.waiting {
		if eligible(w) && (best == nil || cmp.Or(int(best.priority-w.priority), s.held[w.repo]-s.held[best.repo], s.served[w.repo].Compare(s.served[best.repo])) < 0) {
			best = w
		}
	}
	return best
}

// reject sends off the next few who wait. Work that is only for spare slots stays.
func (s *slots) reject(count int) {
	s.change(func() {
		for range count {
			s.answer(s.next(func(w *waiter) bool { return w.priority > background }), false)
		}
	})
}

// close turns away all who wait, and all who come.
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
