package merges

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/review/internal/record"
)

// order proposes a landing order. A row needs a rebase if it clashes with the base, or with a row that
// lands before it. The rows that need none can't clash with each other, so the fewest rebases come from
// landing first the largest set that has no clash in it. Blocked rows, and those stacked on them, wait for all others.
func (m *Matrix) order() {
	clashes := make([][]int, len(m.Rows))
	var free, blocked []int
	isBlocked := func(i int) bool { return slices.Contains(m.Blocked, m.Rows[i].Branch) }
	for _, i := range m.byName() {
		clashes[i] = m.clashesOf(i)
		if isBlocked(i) || slices.ContainsFunc(m.parents[i], isBlocked) {
			blocked = append(blocked, i)
		} else {
			free = append(free, i)
		}
	}
	m.Order, m.Rebases = []string{}, []string{}
	placed := make([]bool, len(m.Rows))
	m.placeAll(free, placed, clashes)
	m.placeAll(blocked, placed, clashes)
}

// byName returns the rows in the order of their branches' names, with numbers by their value. It settles
// every tie, so that the landing order doesn't depend on how the rows were listed.
func (m *Matrix) byName() []int {
	rows, keys := make([]int, len(m.Rows)), make([]string, len(m.Rows))
	for i, row := range m.Rows {
		rows[i], keys[i] = i, number.ReplaceAllStringFunc(row.Branch, func(n string) string { return fmt.Sprintf("%020s", n) })+" "+row.Branch
	}
	slices.SortFunc(rows, func(a, b int) int { return strings.Compare(keys[a], keys[b]) })
	return rows
}

var number = lazy.Regexp(`\d+`)

// placeAll adds rows to the order, so that the fewest of them need a rebase.
func (m *Matrix) placeAll(rows []int, placed []bool, clashes [][]int) {
	fitBase := lists.Filter(rows, func(i int) bool { return m.Rows[i].Status == record.PredictedClean && !m.breaksAlone(i) })
	first := largestWithoutClash(lists.Filter(fitBase, func(i int) bool {
		return !slices.ContainsFunc(clashes[i], func(other int) bool { return placed[other] })
	}), clashes)
	// The last row of a larger break needs the rebase, so that had best be one which is in many.
	largerBreaks := func(i int) int {
		return len(lists.Filter(m.Breaks, func(b Break) bool { return len(b.rows) > 2 && slices.Contains(b.rows, i) }))
	}
	slices.SortStableFunc(first, func(a, b int) int { return largerBreaks(a) - largerBreaks(b) })
	for _, i := range slices.Concat(first, fitBase, rows) {
		m.place(i, placed, clashes)
	}
}

// clashesOf returns the rows that a row conflicts with, or breaks the checks with as a pair.
func (m *Matrix) clashesOf(row int) []int {
	clashes := slices.Clone(m.conflicts[row])
	for _, b := range m.Breaks {
		if len(b.rows) == 2 && slices.Contains(b.rows, row) {
			clashes = append(clashes, b.rows[0]+b.rows[1]-row)
		}
	}
	return clashes
}

// breaksAlone reports whether a row, or one that it is stacked on, fails on the base's tip by itself.
func (m *Matrix) breaksAlone(row int) bool {
	return slices.ContainsFunc(m.Breaks, func(b Break) bool {
		return len(b.rows) == 1 && (b.rows[0] == row || slices.Contains(m.parents[row], b.rows[0]))
	})
}

// place adds a row to the order, after those that it is stacked on, and notes if it needs a rebase there.
func (m *Matrix) place(row int, placed []bool, clashes [][]int) {
	if placed[row] || !m.Rows[row].isLive() {
		return
	}
	byBranch := func(a, b int) int { return strings.Compare(m.Rows[a].Branch, m.Rows[b].Branch) }
	for _, parent := range slices.SortedFunc(slices.Values(m.parents[row]), byBranch) {
		m.place(parent, placed, clashes)
	}
	completesBreak := slices.ContainsFunc(m.Breaks, func(b Break) bool {
		return slices.Contains(b.rows, row) && !slices.ContainsFunc(b.rows, func(other int) bool { return other != row && !placed[other] })
	})
	followsClash := slices.ContainsFunc(clashes[row], func(other int) bool { return placed[other] })
	if m.Rows[row].Status == record.PredictedConflict || completesBreak || followsClash {
		m.Rebases = append(m.Rebases, m.Rows[row].Branch)
	}
	placed[row], m.Order = true, append(m.Order, m.Rows[row].Branch)
}
