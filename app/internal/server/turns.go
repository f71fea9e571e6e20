package server

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// turns lets one job at a time run alone. Nothing waits long for that: it is alone only as far as the others can spare.
type turns struct {
	// patience is the longest that another repository's job is held back, and that the one to run alone waits for those
	// that are running. A job of its own repository is held back for ownPatience times that.
	patience time.Duration
	closing  func() bool

	alone, struck *semaphore.Weighted
	holder        atomic.Int64 // the repository whose job has the turn, or 0
	running       atomic.Int64
}

const ownPatience = 12

func newTurns(patience time.Duration, closing func() bool) *turns {
	return &turns{patience: patience, closing: closing, alone: semaphore.NewWeighted(1), struck: semaphore.NewWeighted(1)}
}

// until polls a condition, and reports whether it came true in time.
func (t *turns) until(ctx context.Context, longest time.Duration, done func() bool) bool {
	for deadline := time.Now().Add(longest); !done(); {
		if time.Now().After(deadline) || t.closing() || !sleep(ctx, 20*time.Millisecond) {
			return false
		}
	}
	return true
}

// join waits while a job runs alone, for as long as its patience lasts.
func (t *turns) join(ctx context.Context, repo int64) (leave func()) {
	t.until(ctx, t.patience, func() bool { return t.holder.Load() == 0 })
	t.until(ctx, (ownPatience-1)*t.patience, func() bool { return t.holder.Load() != repo })
	t.running.Add(1)
	return func() { t.running.Add(-1) }
}

// takeAlone waits for the turn, which passes on when the job ends or its own repository's patience does. Jobs that
// have strikes never overlap, so that a death is held against only one of them.
func (t *turns) takeAlone(ctx context.Context, repo int64, hasStrikes bool) (leave func(), err error) {
	const forEver = 1000 * time.Hour
	var weight int64
	if hasStrikes {
		weight = 1
	}
	if !t.until(ctx, forEver, func() bool { return weight == 0 || t.struck.TryAcquire(weight) }) {
		return nil, errYielded
	}
	began := time.Now()
	hasTurn := false
	t.until(ctx, forEver, func() bool {
		hasTurn = t.alone.TryAcquire(1)
		return hasTurn || (t.holder.Load() != repo && time.Since(began) > t.patience)
	})
	pass := func() {}
	if hasTurn {
		t.holder.Store(repo)
		pass = sync.OnceFunc(func() {
			t.holder.Store(0)
			t.alone.Release(1)
		})
		t.until(ctx, t.patience, func() bool { return t.running.Load() == 0 })
	}
	timer := time.AfterFunc(ownPatience*t.patience, pass)
	return func() {
		timer.Stop()
		pass()
		t.struck.Release(weight)
	}, nil
}
