package merges

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"wavegate/fixtures"
	"wavegate/internal/lists"
	"wavegate/review/internal/record"
)

func upTo(n int) (rows []int) {
	for i := range n {
		rows = append(rows, i)
	}
	return rows
}

// bisect searches rows in which the given sets break, and counts the sets that it runs. Every failure
// points at the suspects, in their order.
func bisect(rows int, conflicts, breaks [][]int, suspects ...int) (found [][]int, runs int) {
	ran := map[string]bool{}
	b := &bisection{rows: upTo(rows), apart: slices.Clone(conflicts), stopped: func() bool { return false }}
	b.merges = (&bisection{apart: conflicts}).allows
	b.fails = func(set []int) bool {
		ran[fmt.Sprint(set)] = true
		return !(&bisection{apart: breaks}).allows(set)
	}
	b.failsAgain = b.fails
	b.suspects = func(set, known []int) []int {
		return lists.Filter(suspects, func(row int) bool { return slices.Contains(set, row) && !slices.Contains(known, row) })
	}
	b.found = func(set []int) bool { found = append(found, set); return true }
	b.run()
	slices.SortFunc(found, slices.Compare)
	return found, len(ran)
}

func TestAnyOneBadPairAmongSixteenTakesFourteenRunsAtMost(t *testing.T) {
	const besides = 2 // the base alone, and the pair once more
	for a := range 16 {
		for b := a + 1; b < 16; b++ {
			if found, runs := bisect(16, nil, [][]int{{a, b}}); fmt.Sprint(found) != fmt.Sprint([][]int{{a, b}}) || runs+besides > 14 {
				t.Errorf("rows %d and %d: found %v in %d runs", a, b, found, runs+besides)
			}
		}
	}
	if found, runs := bisect(16, nil, nil); len(found) > 0 || runs != 1 {
		t.Errorf("with no break: found %v in %d runs", found, runs)
	}
	if found, _ := bisect(16, nil, [][]int{{2, 7, 11}}); fmt.Sprint(found) != "[[2 7 11]]" {
		t.Errorf("with three rows: found %v", found)
	}
}

func TestSuspectsSaveRunsAndWrongOnesCostFew(t *testing.T) {
	const besides = 2 // the base alone, and the pair once more
	for a := range 16 {
		for _, b := range lists.Without(upTo(16), []int{a}) {
			others := lists.Without(upTo(16), []int{a, b})
			for _, c := range []struct {
				suspects []int
				most     int
			}{
				{[]int{a, b}, 6}, {[]int{others[0], a, others[1], b}, 8}, {[]int{a, others[0], others[1], b}, 8},
				{[]int{a}, 10}, {append([]int{a}, others...), 13}, {others, 16},
			} {
				found, runs := bisect(16, nil, [][]int{sorted([]int{a, b})}, c.suspects...)
				if fmt.Sprint(found) != fmt.Sprint([][]int{sorted([]int{a, b})}) || runs+besides > c.most {
					t.Errorf("rows %d and %d, with the suspects %v: found %v in %d runs", a, b, c.suspects, found, runs+besides)
				}
			}
		}
	}
	if found, _ := bisect(16, nil, [][]int{{2, 7, 11}}, 7, 2, 11); fmt.Sprint(found) != "[[2 7 11]]" {
		t.Errorf("with three rows: found %v", found)
	}
}

func drawSets(t *rapid.T, rows, smallest, most int, label string) [][]int {
	set := rapid.Map(rapid.SliceOfNDistinct(rapid.IntRange(0, rows-1), smallest, 2, rapid.ID), func(set []int) []int { return sorted(set) })
	return rapid.SliceOfNDistinct(set, 0, most, func(set []int) string { return fmt.Sprint(set) }).Draw(t, label)
}

func TestEveryRowAndPairThatBreaksIsFound(t *testing.T) {
	fixtures.SeedProperties(t)
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.IntRange(2, 12).Draw(t, "rows")
		conflicts, breaks := drawSets(t, rows, 2, 6, "conflicts"), drawSets(t, rows, 1, 5, "breaks")
		want := slices.DeleteFunc(slices.Clone(breaks), func(set []int) bool {
			smaller := slices.DeleteFunc(slices.Clone(breaks), func(other []int) bool { return len(other) >= len(set) })
			return !(&bisection{apart: slices.Concat(conflicts, smaller)}).allows(set)
		})
		slices.SortFunc(want, slices.Compare)
		suspects := rapid.SliceOfDistinct(rapid.IntRange(0, rows-1), rapid.ID).Draw(t, "suspects")
		if found, _ := bisect(rows, conflicts, breaks, suspects...); fmt.Sprint(found) != fmt.Sprint(want) {
			t.Fatalf("found %v, want %v", found, want)
		}
	})
}

func TestNoLandingOrderNeedsFewerRebases(t *testing.T) {
	fixtures.SeedProperties(t)
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.IntRange(2, 11).Draw(t, "rows")
		conflicts := drawSets(t, rows, 2, 25, "conflicts")
		m := &Matrix{conflicts: make([][]int, rows), parents: make([][]int, rows)}
		for i := range rows {
			m.Rows = append(m.Rows, MatrixRow{Sibling: record.Sibling{Branch: fmt.Sprint(i), Status: record.PredictedClean}})
		}
		for _, c := range conflicts {
			m.conflicts[c[0]], m.conflicts[c[1]] = append(m.conflicts[c[0]], c[1]), append(m.conflicts[c[1]], c[0])
		}
		m.order()
		most := 0 // rows that can land without a rebase
		for set := range uint(1) << rows {
			if !slices.ContainsFunc(conflicts, func(c []int) bool { return (set>>c[0])&(set>>c[1])&1 == 1 }) {
				most = max(most, bits.OnesCount(set))
			}
		}
		later := map[string]bool{}
		for _, c := range conflicts {
			later[m.Order[max(slices.Index(m.Order, fmt.Sprint(c[0])), slices.Index(m.Order, fmt.Sprint(c[1])))]] = true
		}
		if len(m.Order) != rows || len(later) != rows-most || len(m.Rebases) != len(later) {
			t.Fatalf("the order %v needs %v, and says %v; %d would do", m.Order, later, m.Rebases, rows-most)
		}
	})
}

func TestTheOrderIsTheSameHoweverTheRowsAreListedAndEndsWithTheBlocked(t *testing.T) {
	fixtures.SeedProperties(t)
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.IntRange(2, 11).Draw(t, "rows")
		conflicts := drawSets(t, rows, 2, 25, "conflicts")
		blocked := lists.Map(rapid.SliceOfDistinct(rapid.IntRange(0, rows-1), rapid.ID).Draw(t, "blocked"), strconv.Itoa)
		orderOf := func(listed []int) []string {
			m := &Matrix{conflicts: make([][]int, rows), parents: make([][]int, rows)}
			for _, name := range listed {
				m.Rows = append(m.Rows, MatrixRow{Sibling: record.Sibling{Branch: strconv.Itoa(name), Status: record.PredictedClean}})
			}
			for _, c := range conflicts {
				a, b := slices.Index(listed, c[0]), slices.Index(listed, c[1])
				m.conflicts[a], m.conflicts[b] = append(m.conflicts[a], b), append(m.conflicts[b], a)
			}
			m.Block(blocked)
			return m.Order
		}
		order, shuffled := orderOf(upTo(rows)), orderOf(rapid.Permutation(upTo(rows)).Draw(t, "listed"))
		last := slices.Sorted(slices.Values(order[rows-len(blocked):]))
		if !slices.Equal(order, shuffled) || !slices.Equal(last, slices.Sorted(slices.Values(blocked))) {
			t.Fatalf("%v and %v, with %v blocked", order, shuffled, blocked)
		}
	})
}

func TestAFlukeCostsFewRuns(t *testing.T) {
	ran, fluke := map[string]bool{}, true
	b := &bisection{rows: upTo(16), stopped: func() bool { return false }, merges: func([]int) bool { return true }}
	b.fails = func(set []int) bool { ran[fmt.Sprint(set)] = true; return fluke && len(set) == 16 }
	b.failsAgain = func([]int) bool { fluke = false; return false }
	b.suspects = func(_, known []int) []int { return lists.Without([]int{3, 9}, known) }
	b.found = func(set []int) bool { t.Errorf("found %v", set); return true }
	if b.run(); len(ran) > 14 {
		t.Errorf("it took %d runs", len(ran))
	}
}
