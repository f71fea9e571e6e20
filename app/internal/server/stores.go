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

// stores are this machine's bare repositories. They are only caches: any may be thrown away, once
// the jobs that use it have stopped.
type stores struct {
	dir string

	mu  sync.Mutex
	all map[int64]*store
}

// store is the state of one repository's git store.
type store struct {
	users     map[*context.CancelFunc]bool // the jobs that are using it
	evicted   bool                         // it is removed as soon as no job uses it
	closed    bool                         // no job may start to use it
	nextCheck time.Time                    // the earliest time of the next check for damage
	// fault is the damage for which it was last removed. If a fresh copy has the same fault, the
	// damage is at the origin, and removing it again wouldn't help.
	fault   string
	faultAt time.Time
	// unproven means that the fresh copy hasn't been checked yet.
	unproven bool
}

func (s *stores) path(repo int64) string { return filepath.Join(s.dir, fmt.Sprint(repo, ".git")) }

// with runs use on a repository's store, under the mutex.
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

// use keeps a store from being removed while work runs. Work's context ends if the store is found
// to be damaged.
func (s *stores) use(ctx context.Context, repo int64, work func(context.Context) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	admitted := false
	s.with(repo, func(st *store) {
		admitted = !st.closed
		if admitted {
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

// change runs apply, and then removes the store if it is evicted and unused. It renames the folder
// first, so that a crash can't leave half a store in use.
func (s *stores) change(repo int64, apply func(*store)) {
	due := false
	s.with(repo, func(st *store) {
		apply(st)
		if st.evicted && len(st.users) == 0 {
			due = true
			st.evicted = false
			st.closed = true
		}
	})
	if due {
		trash := s.path(repo) + trashSuffix
		// If this fails, housekeeping tries again.
		_ = errors.Join(gitops.RemoveAll(trash), os.Rename(s.path(repo), trash), gitops.RemoveAll(trash))
		s.with(repo, func(st *store) { st.closed = false })
	}
}

// evict removes a store, now or at its first idle moment.
func (s *stores) evict(repo int64) {
	s.change(repo, func(st *store) { st.evicted = st.evicted || !st.closed })
}

// repairStore clears git's stale lock files, and checks the store for damage. It evicts a damaged
// store, stops the jobs that use it, and reports true. The check reads every object, so it runs
// only now and then.
func (r *repo) repairStore(ctx context.Context) (damaged bool) {
	began, due := time.Now(), false
	r.stores.with(r.ID, func(st *store) {
		due = began.After(st.nextCheck)
		if due {
			st.nextCheck = began.Add(10 * time.Minute)
		}
	})
	damage := gitops.ClearStaleLocks(ctx, r.stores.path(r.ID))
	if due && damage == nil {
		damage = gitops.CheckStore(ctx, r.stores.path(r.ID))
	}
	r.stores.with(r.ID, func(st *store) {
		damaged = due && damage != nil && ctx.Err() == nil &&
			(damage.Error() != st.fault || time.Since(st.faultAt) > 24*time.Hour)
		if damaged {
			st.evicted = true
			st.closed = true
			st.fault = damage.Error()
			st.faultAt = time.Now()
			st.nextCheck, st.unproven = time.Time{}, true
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

// proveStore checks a store that was fetched anew, once a job has used it. If it is sound, the damage wasn't the
// origin's, and the same damage must be repaired again when it recurs.
func (r *repo) proveStore(ctx context.Context) {
	due := false
	r.stores.with(r.ID, func(st *store) {
		due = st.unproven && !st.evicted && r.fetched
		st.unproven = st.unproven && !due
	})
	if due && gitops.CheckStore(ctx, r.stores.path(r.ID)) == nil {
		r.stores.with(r.ID, func(st *store) { st.fault = "" })
	}
}
