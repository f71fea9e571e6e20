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
	own     commitList
	changed map[OID]bool
}

// commitList is a range of commits, as git rev-list --boundary gives it.
type commitList struct {
	order    []OID         // the commits in the range, children first
	boundary []OID         // their parents outside the range
	trees    map[OID]OID   // of the commits in both lists
	parents  map[OID][]OID // of the commits in order
}

// Graph reads the history of the tips, for merges that take their attributes from base.
func (r *Repo) Graph(ctx context.Context, base OID, tips []OID) (*Graph, error) {
	own, err := r.listSince(ctx, tips, base)
	g := &Graph{r, base, own, map[OID]bool{}}
	for i := 0; i < len(tips) && err == nil; i++ {
		g.changed[tips[i]], err = g.changes(ctx, tips[i])
	}
	return g, err
}

// listSince lists the commits that the tips have and floor doesn't.
func (r *Repo) listSince(ctx context.Context, tips []OID, floor OID) (commitList, error) {
	l := commitList{trees: map[OID]OID{}, parents: map[OID][]OID{}}
	out, err := r.output(ctx, call{
		args: []string{
			"rev-list", "--ignore-missing", "--stdin", "--topo-order", "--boundary",
			"--no-commit-header", "--format=%m %H %T %P",
		},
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
		l.trees[ids[0]] = ids[1]
		if line[0] == '-' {
			l.boundary = append(l.boundary, ids[0])
		} else {
			l.order, l.parents[ids[0]] = append(l.order, ids[0]), ids[2:]
		}
	}
	return l, nil
}

// Unchanged reports whether one of the tips adds nothing to the base: it is on it, or its own commits
// leave the tree as it is at their merge base.
func (g *Graph) Unchanged(tip OID) bool { return !g.changed[tip] }

// changes reports whether a tip's tree differs from that of its merge base with the base.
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

// ancestry finds merge bases without git, among commits that have a common ancestor, the floor.
//
// Whatever isn't listed is an ancestor of the floor, so it is never the best common ancestor of two
// commits that reach the floor. A skewed clock can make git list such an ancestor too; it then shows
// as a second merge base, and the pair is left to git.
type ancestry struct {
	commitList
	index map[OID]int    // positions in order, whose last commit is the floor
	reach map[OID]bitset // results of ancestors
}

type bitset []uint64

func (b bitset) has(i int) bool { return b[i/64]&(1<<(i%64)) != 0 }

func (b bitset) add(i int) { b[i/64] |= 1 << (i % 64) }

// ancestryOf lists the commits down to their floor. It returns nil if they have no common ancestor,
// or if git fails.
func (g *Graph) ancestryOf(ctx context.Context, commits []OID) *ancestry {
	l, anchors := g.own, slices.Clone(g.own.boundary)
	for _, commit := range commits {
		if _, listed := l.trees[commit]; !listed {
			anchors = append(anchors, commit)
		}
	}
	slices.Sort(anchors)
	anchors = slices.Compact(anchors)
	if len(anchors) == 0 {
		return nil
	}
	floor := anchors[0]
	if len(anchors) > 1 {
		args := []string{"merge-base", "--octopus"}
		for _, anchor := range anchors {
			args = append(args, string(anchor))
		}
		var err error
		floor, err = g.repo.oid(ctx, call{args: args})
		if err != nil {
			return nil
		}
		l, err = g.repo.listSince(ctx, commits, floor)
		if err != nil {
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
	if set, known := a.reach[commit]; known {
		return set
	}
	set := make(bitset, len(a.order)/64+1)
	a.reach[commit] = set
	from, listed := a.index[commit]
	if !listed {
		return set
	}
	set.add(from)
	for i := from; i < len(a.order); i++ {
		if !set.has(i) {
			continue
		}
		for _, parent := range a.parents[a.order[i]] {
			if at, listed := a.index[parent]; listed {
				set.add(at)
			}
		}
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
