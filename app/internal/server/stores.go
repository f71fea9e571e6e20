package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"wavegate/gitops"
)

// stores are this machine's bare repositories. They are only caches: any may be thrown away, once the
// jobs that use it have stopped.
type stores struct {
	dir string

	mu  sync.Mutex
	all map[int64]*store
}

type store struct {
	users     map[*context.CancelFunc]bool
	evicted   bool // it goes as soon as nobody uses it
	closed    bool // and nobody may begin to
	nextCheck time.Time
	// What it was last condemned for. If a new one has the same fault, so has the origin.
	fault   string
	faultAt time.Time
}

func (s *stores) path(repo int64) string { return filepath.Join(s.dir, fmt.Sprint(repo, ".git")) }

func (s *stores) with(repo int64, use func(*store)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.all == nil {
		s.all = map[int64]*store{}
	}
	if s.all[repo] == nil {
		s.all[repo] = &store{users: map[*context.CancelFunc]bool{}}
	}
	use(s.all[repo])
}

// use keeps a store in place while work runs. Its context ends if the store is condemned.
func (s *stores) use(ctx context.Context, repo int64, work func(context.Context) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	admitted := false
	s.with(repo, func(st *store) {
		if admitted = !st.closed; admitted {
			st.users[&stop] = true
		}
	})
	if !admitted {
		return river.JobSnooze(500 * time.Millisecond)
	}
	defer s.change(repo, func(st *store) { delete(st.users, &stop) })
	return work(ctx)
}

const trashSuffix = ".doomed"

// change makes a change, and then removes the store if that is due. It renames it first, so that a crash
// can't leave half a store in use.
func (s *stores) change(repo int64, apply func(*store)) {
	due := false
	s.with(repo, func(st *store) {
		if apply(st); st.evicted && len(st.users) == 0 {
			due, st.evicted, st.closed = true, false, true
		}
	})
	if due {
		trash := s.path(repo) + trashSuffix
		_ = errors.Join(gitops.RemoveAll(trash), os.Rename(s.path(repo), trash), gitops.RemoveAll(trash)) // housekeeping tries again
		s.with(repo, func(st *store) { st.closed = false })
	}
}

// evict removes a store, now or at its first idle moment.
func (s *stores) evict(repo int64) {
	s.change(repo, func(st *store) { st.evicted = st.evicted || !st.closed })
}

// repairStore clears stale locks, and condemns the store if it is damaged, which it reports. Reading it all
// is costly, and a repository may be damaged at its origin, so that is done only now and then.
func (r *repo) repairStore(ctx context.Context) (damaged bool) {
	began, due := time.Now(), false
	r.stores.with(r.ID, func(st *store) {
		if due = began.After(st.nextCheck); due {
			st.nextCheck = began.Add(10 * time.Minute)
		}
	})
	damage := gitops.ClearStaleLocks(ctx, r.stores.path(r.ID))
	if due && damage == nil {
		damage = gitops.CheckStore(ctx, r.stores.path(r.ID))
	}
	r.stores.with(r.ID, func(st *store) {
		if damaged = due && damage != nil && ctx.Err() == nil && (damage.Error() != st.fault || time.Since(st.faultAt) > 24*time.Hour); damaged {
			st.evicted, st.closed, st.fault, st.faultAt = true, true, damage.Error(), time.Now()
			for stop := range st.users {
				(*stop)()
			}
		} else if due {
			st.nextCheck = time.Now().Add(10 * time.Since(began))
		}
	})
	if damaged {
		r.log.Warn("the git store is damaged, and will be fetched anew", "error", damage)
		r.metrics.rebuilds.Inc()
	}
	return damaged
}
