package merges

import (
	"cmp"
	"slices"

	"wavegate/internal/lists"
)

// searchSteps bounds the search of one group of rows that clash. The problem is NP-hard, and past the
// bound the best set so far is taken.
const searchSteps = 20_000

// largestWithoutClash returns a maximum independent set of the rows, in their order. Which of several it
// is depends on that order, and not on the rows' numbers.
func largestWithoutClash(rows []int, clashes [][]int) []int {
	among := make([][]int, len(rows))
	for n, row := range rows {
		for _, other := range clashes[row] {
			if at := slices.Index(rows, other); at >= 0 {
				among[n] = append(among[n], at)
			}
		}
		slices.Sort(among[n])
	}
	return lists.Map(independentSet(among), func(n int) int { return rows[n] })
}

// independentSet searches each connected group of a graph by itself.
func independentSet(clashes [][]int) (chosen []int) {
	s := &setSearch{clashes: clashes, open: make([]bool, len(clashes))}
	unseen := slices.Repeat([]bool{true}, len(clashes))
	for start := range clashes {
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

// setSearch is a branch-and-bound search for the largest set of rows without a clash.
type setSearch struct {
	clashes [][]int
	open    []bool // the row may still be chosen
	best    []int
	steps   int
}

func (s *setSearch) rivals(i int) []int {
	return slices.DeleteFunc(slices.Clone(s.clashes[i]), func(other int) bool { return !s.open[other] })
}

// extend tries the row with the fewest rivals, and then each of those: a largest set has one of them.
func (s *setSearch) extend(chosen, rows []int) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(i int) bool { return !s.open[i] })
	if len(rows) == 0 && len(chosen) > len(s.best) {
		s.best = slices.Clone(chosen)
	}
	s.steps += len(rows)
	if len(chosen)+len(rows) <= len(s.best) || (s.steps > searchSteps && s.best != nil) {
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
