package gitops

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// Graph is the history that some tips have beyond a base. It is not safe for concurrent use.
type Graph struct {
	repo    *Repo
	base    OID
	own     listing
	changed map[OID]bool
}

// listing is some commits, children first, and the commits just beyond them.
type listing struct {
	order    []OID
	frontier []OID
	trees    map[OID]OID   // of both
	parents  map[OID][]OID // only of those in order
}

// Graph reads the history of the tips, for merges that take their attributes from base.
func (r *Repo) Graph(ctx context.Context, base OID, tips []OID) (*Graph, error) {
	own, err := r.listAbove(ctx, tips, base)
	g := &Graph{r, base, own, map[OID]bool{}}
	for i := 0; i < len(tips) && err == nil; i++ {
		g.changed[tips[i]], err = g.changes(ctx, tips[i])
	}
	return g, err
}

func (r *Repo) listAbove(ctx context.Context, tips []OID, floor OID) (listing, error) {
	l := listing{trees: map[OID]OID{}, parents: map[OID][]OID{}}
	out, err := r.output(ctx, call{
		args:  []string{"rev-list", "--ignore-missing", "--stdin", "--topo-order", "--boundary", "--no-commit-header", "--format=%m %H %T %P"},
		stdin: revisionLines(tips, []OID{floor}),
	})
	if err != nil {
		return l, err
	}
	for line := range strings.Lines(out) {
		ids, err := parseOIDs(line[1:])
		if err != nil || len(ids) < 2 {
			return l, fmt.Errorf("git rev-list printed %q", line)
		}
		if l.trees[ids[0]] = ids[1]; line[0] == '-' {
			l.frontier = append(l.frontier, ids[0])
		} else {
			l.order, l.parents[ids[0]] = append(l.order, ids[0]), ids[2:]
		}
	}
	return l, nil
}

// Unchanged reports whether one of the tips adds nothing to the base: it is on it, or its own commits
// leave the tree as it is at their merge base.
func (g *Graph) Unchanged(tip OID) bool { return !g.changed[tip] }

func (g *Graph) changes(ctx context.Context, tip OID) (bool, error) {
	var forks []OID
	seen := map[OID]bool{tip: true}
	for queue := []OID{tip}; len(queue) > 0; queue = queue[1:] {
		parents, isOwn := g.own.parents[queue[0]]
		if !isOwn {
			forks = append(forks, queue[0])
		}
		for _, parent := range parents {
			if !seen[parent] {
				seen[parent], queue = true, append(queue, parent)
			}
		}
	}
	differs := func(fork OID) bool { return g.own.trees[fork] != g.own.trees[tip] }
	if alike := slices.DeleteFunc(slices.Clone(forks), differs); len(alike) == 0 || len(alike) == len(forks) {
		return len(alike) == 0, nil
	}
	bases, err := g.repo.MergeBases(ctx, tip, g.base) // it may have merged the base, and undone that
	return slices.ContainsFunc(bases, differs), err
}

// ancestry finds merge bases without git, among commits that all descend from one floor.
//
// Whatever isn't listed is an ancestor of the floor, so it is never the best common ancestor of two
// commits that reach the floor. A skewed clock can make git list such an ancestor too; it then shows as a
// second merge base, and the pair is left to git.
type ancestry struct {
	listing
	index map[OID]int // in order, whose last is the floor
	reach map[OID]bitset
}

type bitset []uint64

func (b bitset) has(i int) bool { return b[i/64]&(1<<(i%64)) != 0 }

func (b bitset) add(i int) { b[i/64] |= 1 << (i % 64) }

// ancestryOf returns nil if the commits have no ancestor in common, or git can't say.
func (g *Graph) ancestryOf(ctx context.Context, commits []OID) *ancestry {
	l, anchors := g.own, slices.Clone(g.own.frontier)
	for _, commit := range commits {
		if _, listed := l.trees[commit]; !listed {
			anchors = append(anchors, commit)
		}
	}
	slices.Sort(anchors)
	if anchors = slices.Compact(anchors); len(anchors) == 0 {
		return nil
	}
	floor := anchors[0]
	if len(anchors) > 1 {
		args := []string{"merge-base", "--octopus"}
		for _, anchor := range anchors {
			args = append(args, string(anchor))
		}
		var err error
		if floor, err = g.repo.oid(ctx, call{args: args}); err != nil {
			return nil
		}
		if l, err = g.repo.listAbove(ctx, commits, floor); err != nil {
			return nil
		}
	}
	l.order = append(slices.Clip(l.order), floor)
	a := &ancestry{l, make(map[OID]int, len(l.order)), map[OID]bitset{}}
	for i, commit := range l.order {
		a.index[commit] = i
	}
	return a
}

// ancestors returns the listed commits that one reaches, itself among them.
func (a *ancestry) ancestors(commit OID) bitset {
	set, known := a.reach[commit]
	if from, listed := a.index[commit]; !known {
		if set = make(bitset, len(a.order)/64+1); listed {
			set.add(from)
		}
		for i := from; listed && i < len(a.order); i++ {
			if !set.has(i) {
				continue
			}
			for _, parent := range a.parents[a.order[i]] {
				if at, listed := a.index[parent]; listed {
					set.add(at)
				}
			}
		}
		a.reach[commit] = set
	}
	return set
}

// mergeBase returns the pair's only best common ancestor, or "" if that isn't certain.
func (a *ancestry) mergeBase(pair Pair) OID {
	if a == nil {
		return ""
	}
	ours, theirs, floor := a.ancestors(pair.Ours), a.ancestors(pair.Theirs), len(a.order)-1
	if !ours.has(floor) || !theirs.has(floor) {
		return ""
	}
	var (
		best  OID
		below bitset
	)
	for i := range ours {
		common := ours[i] & theirs[i]
		if best == "" && common != 0 {
			best = a.order[i*64+bits.TrailingZeros64(common)]
			below = a.ancestors(best)
		}
		if common != 0 && common&^below[i] != 0 {
			return ""
		}
	}
	return best
}
