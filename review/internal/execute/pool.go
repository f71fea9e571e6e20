package execute

import (
	"context"
	"sync"

	"wavegate/review/internal/evidence"
)

// idleWorktrees holds the worktrees that are set up and not in use, so that setup runs once in each.
type idleWorktrees struct {
	mu     sync.Mutex
	byTree map[tree][]*worktree
}

func (p *idleWorktrees) put(w *worktree) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byTree == nil {
		p.byTree = map[tree][]*worktree{}
	}
	p.byTree[w.tree] = append(p.byTree[w.tree], w)
}

// take returns the worktree at the tree that was used last, or nil.
func (p *idleWorktrees) take(t tree) *worktree {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := p.byTree[t]
	if len(idle) == 0 {
		return nil
	}
	p.byTree[t] = idle[:len(idle)-1]
	return idle[len(idle)-1]
}

// handOver gives the idle worktrees of one tree to another of the same commit, if that has none.
func (p *idleWorktrees) handOver(from, to tree) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.byTree[to]) > 0 {
		return
	}
	for _, w := range p.byTree[from] {
		w.tree = to
		p.byTree[to] = append(p.byTree[to], w)
	}
	delete(p.byTree, from)
}

// at calls use with a worktree at the tree, in which setup has run, and which is free of what earlier
// commands left there.
func (x *Executor) at(ctx context.Context, t tree, use func(*worktree)) {
	w := x.reuse(ctx, t)
	if w == nil {
		w = x.checkOut(ctx, t)
	}
	use(w)
	x.idle.put(w)
}

// reuse returns an idle worktree that could be cleaned, or nil.
func (x *Executor) reuse(ctx context.Context, t tree) *worktree {
	for {
		w := x.idle.take(t)
		if w == nil || w.broken != nil {
			return w
		}
		if clean, err := w.files.Rewind(ctx); x.ok(err) && clean {
			return w
		}
	}
}

func (x *Executor) checkOut(ctx context.Context, t tree) *worktree {
	var (
		w         = &worktree{executor: x, tree: t}
		installed bool
		err       error
	)
	if x.installsAsCached(t) {
		w.files, installed, err = x.session.CheckoutInstalled(ctx, t.commit)
	} else {
		w.files, err = x.session.Checkout(ctx, t.commit)
	}
	if !x.ok(err) {
		w.broken = new(notRun)
		return w
	}
	if t.base != "" {
		x.ok(w.files.MoveBase(t.base))
	}
	if !installed {
		w.setUp(ctx)
	}
	x.ok(w.files.Mark(ctx))
	return w
}

// try runs a job at a tree, and once more if it fails.
func (x *Executor) try(ctx context.Context, t tree, job evidence.Job) evidence.Attempts {
	return x.shared(ctx, t, nil, job, (*worktree).try)
}
