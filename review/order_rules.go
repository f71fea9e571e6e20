package review

import (
	"cmp"
	"slices"
)

// order proposes a landing order. A row needs a rebase if it clashes with the base, or with a row that
// lands before it. The rows that need none can't clash with each other, so the fewest rebases come from
// landing first the largest set that has no clash in it.
func (m *Matrix) order() {
	clashes := make([][]int, len(m.Rows))
	var free, bound []int
	for i, row := range m.Rows {
		clashes[i] = slices.Clone(m.conflicts[i])
		breaksAlone := false
		for _, b := range m.Breaks {
			if breaksAlone = breaksAlone || (len(b.rows) == 1 && (b.rows[0] == i || slices.Contains(m.parents[i], b.rows[0]))); len(b.rows) == 2 && slices.Contains(b.rows, i) {
				clashes[i] = append(clashes[i], b.rows[0]+b.rows[1]-i)
			}
		}
		if row.Status == PredictedClean && !breaksAlone {
			free = append(free, i)
		} else if row.isLive() {
			bound = append(bound, i)
		}
	}
	first := largestWithoutClash(free, clashes)

	m.Order, m.Rebases = []string{}, []string{}
	placed := make([]bool, len(m.Rows))
	var place func(int)
	place = func(i int) {
		if placed[i] || !m.Rows[i].isLive() {
			return
		}
		for _, parent := range m.parents[i] {
			place(parent)
		}
		completesBreak := slices.ContainsFunc(m.Breaks, func(b Break) bool {
			return slices.Contains(b.rows, i) && !slices.ContainsFunc(b.rows, func(other int) bool { return other != i && !placed[other] })
		})
		if m.Rows[i].Status == PredictedConflict || completesBreak || slices.ContainsFunc(clashes[i], func(other int) bool { return placed[other] }) {
			m.Rebases = append(m.Rebases, m.Rows[i].Branch)
		}
		placed[i], m.Order = true, append(m.Order, m.Rows[i].Branch)
	}
	// The last row of a larger break needs the rebase, so that had best be one which is in many.
	breaksOf := func(i int) int {
		return len(slices.DeleteFunc(slices.Clone(m.Breaks), func(b Break) bool { return len(b.rows) < 3 || !slices.Contains(b.rows, i) }))
	}
	slices.SortStableFunc(first, func(a, b int) int { return breaksOf(a) - breaksOf(b) })
	for _, i := range slices.Concat(first, free, bound) {
		place(i)
	}
}

// searchSteps bounds the search of one group of rows that clash. The problem is NP-hard, and past the
// bound the best set so far is taken.
const searchSteps = 20_000

// largestWithoutClash returns a maximum independent set of the rows, in their order.
func largestWithoutClash(rows []int, clashes [][]int) (chosen []int) {
	s := &search{clashes: clashes, open: make([]bool, len(clashes))}
	unseen := make([]bool, len(clashes))
	for _, i := range rows {
		unseen[i] = true
	}
	for _, start := range rows {
		var group []int
		for queue := []int{start}; len(queue) > 0; queue = queue[1:] {
			if i := queue[0]; unseen[i] {
				unseen[i], s.open[i], group, queue = false, true, append(group, i), append(queue, clashes[i]...)
			}
		}
		slices.Sort(group)
		s.best, s.steps = nil, 0
		s.extend(nil, group)
		for _, i := range group {
			s.open[i] = false
		}
		chosen = append(chosen, s.best...)
	}
	slices.Sort(chosen)
	return chosen
}

type search struct {
	clashes [][]int
	open    []bool // the row may still be chosen
	best    []int
	steps   int
}

func (s *search) rivals(i int) []int {
	return slices.DeleteFunc(slices.Clone(s.clashes[i]), func(other int) bool { return !s.open[other] })
}

// extend tries the row with the fewest rivals, and then each of those: a largest set has one of them.
func (s *search) extend(chosen, rows []int) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(i int) bool { return !s.open[i] })
	if len(rows) == 0 && len(chosen) > len(s.best) {
		s.best = slices.Clone(chosen)
	}
	if s.steps += len(rows); len(chosen)+len(rows) <= len(s.best) || (s.steps > searchSteps && s.best != nil) {
		return
	}
	counts := map[int]int{}
	for _, i := range rows {
		counts[i] = len(s.rivals(i))
	}
	easiest := slices.MinFunc(rows, func(a, b int) int { return cmp.Compare(counts[a], counts[b]) })
	candidates := append([]int{easiest}, s.rivals(easiest)...)
	// If its rivals all clash with each other too, none of them is a better choice.
	if !slices.ContainsFunc(candidates, func(a int) bool {
		return slices.ContainsFunc(candidates, func(b int) bool { return a != b && !slices.Contains(s.clashes[a], b) })
	}) {
		candidates = candidates[:1]
	}
	for _, i := range candidates {
		closed := append(s.rivals(i), i)
		for _, row := range closed {
			s.open[row] = false
		}
		s.extend(append(chosen, i), rows)
		for _, row := range closed {
			s.open[row] = true
		}
	}
}
