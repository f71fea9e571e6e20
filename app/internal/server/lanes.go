package server

import (
	"context"
	"errors"
	"sync"
	"time"

	"wavegate/app/internal/ledger"
	"wavegate/gitops"
)

// errSuperseded ends a review whose commit, base or contract no longer stands.
var errSuperseded = errors.New("superseded")

// lanes lets one job at a time work on a branch, and notes when it was last stirred. Losing this at a
// restart costs only a look that finds nothing to do.
type lanes struct {
	mu  sync.Mutex
	all map[ledger.Target]*lane
}

type lane struct {
	stirred time.Time
	seen    map[ledger.Target]time.Time // when a look that went well last began
	// While a job has the lane:
	interrupt context.CancelCauseFunc
	head      gitops.OID
	adviceDue bool
}

// with calls use on a target's lane. A branch and its pull requests share one.
func (l *lanes) with(target ledger.Target, use func(*lane)) {
	key := ledger.Target{Repo: target.Repo, Branch: target.Branch}
	if key.Branch == "" {
		key.Pull = target.Pull
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.all == nil {
		l.all = map[ledger.Target]*lane{}
	}
	if l.all[key] == nil {
		for other, lane := range l.all {
			if lane.interrupt == nil && time.Since(lane.stirred) > time.Hour {
				delete(l.all, other)
			}
		}
		l.all[key] = &lane{seen: map[ledger.Target]time.Time{}}
	}
	use(l.all[key])
}

// stir notes a push, and stops a review of any other commit than head.
func (l *lanes) stir(target ledger.Target, head gitops.OID) {
	l.with(target, func(lane *lane) {
		lane.stirred = time.Now()
		if lane.interrupt != nil && lane.head != "" && lane.head != head {
			lane.interrupt(errSuperseded)
		}
	})
}

// take claims the lane, or says how long to wait before asking again.
func (l *lanes) take(target ledger.Target, quiet time.Duration, interrupt context.CancelCauseFunc) (wait time.Duration) {
	l.with(target, func(lane *lane) {
		if wait = max(quiet-time.Since(lane.stirred), 0); lane.interrupt != nil {
			wait = max(wait, 500*time.Millisecond)
		} else if wait == 0 {
			lane.interrupt = interrupt
		}
	})
	return wait
}

// takeForAdvice claims a free lane. A busy one's review may have looked at its siblings before they
// moved, so its job is left to ask for advice when it ends.
func (l *lanes) takeForAdvice(target ledger.Target) (taken bool) {
	l.with(target, func(lane *lane) {
		if taken = lane.interrupt == nil; taken {
			lane.interrupt = func(error) {}
		}
		lane.adviceDue = !taken
	})
	return taken
}

// release frees the lane. Seen are the targets that were brought up to date as of began.
func (l *lanes) release(target ledger.Target, began time.Time, seen ...ledger.Target) (adviceDue bool) {
	l.with(target, func(lane *lane) {
		adviceDue, lane.adviceDue, lane.interrupt, lane.head = lane.adviceDue, false, nil, ""
		for _, target := range seen {
			lane.seen[target] = began
		}
	})
	return adviceDue
}

// seenSince reports whether a look at the target began after a moment, and went well.
func (l *lanes) seenSince(target ledger.Target, moment time.Time) (seen bool) {
	l.with(target, func(lane *lane) { seen = lane.seen[target].After(moment) })
	return seen
}

// isActive reports whether a job has the target's lane, or has lately finished with it.
func (l *lanes) isActive(target ledger.Target) (active bool) {
	l.with(target, func(lane *lane) { active = lane.interrupt != nil || time.Since(lane.seen[target]) < 10*time.Minute })
	return active
}
