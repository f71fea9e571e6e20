package merges

import (
	"slices"

	"wavegate/internal/lists"
)

// bisection finds the smallest sets of rows that break, with few runs. It tries as many rows at once as
// can be, until every row and every pair has been in a set that passed, or is known not to.
type bisection struct {
	rows []int
	// merges reports whether a set can be merged at all, and fails whether it then breaks. Sets are sorted.
	merges, fails func(set []int) bool
	// failsAgain runs a failing set once more. If that passes, fails says so too from then on.
	failsAgain func(set []int) bool
	// found is told each smallest set, and reports whether to go on.
	found   func(set []int) bool
	stopped func() bool
	// suspects, which may be nil, returns some rows of a failing set, the likeliest to be at fault first.
	// Given rows that are known to be, it returns others. It may be wrong.
	suspects func(set, known []int) []int

	apart    [][]int // sets that no larger one may hold: conflicts, and breaks
	covered  map[[2]int]bool
	unmerged [][]int // pairs that couldn't be tried
}

// run tries each row, and each pair, that no passing set has held yet.
func (b *bisection) run() {
	b.covered = map[[2]int]bool{}
	for i, first := range b.rows {
		for _, second := range b.rows[i:] {
			for seed := slices.Compact([]int{first, second}); !b.covered[[2]int{first, second}] && b.allows(seed); {
				if !b.merges(seed) {
					if !b.stopped() {
						b.unmerged = append(b.unmerged, seed)
					}
					break
				}
				set := b.grow(seed)
				if b.stopped() {
					return
				} else if !b.fails(set) {
					b.cover(set)
					continue
				}
				smallest := b.shrink(set)
				if smallest == nil {
					continue
				}
				b.apart = append(b.apart, smallest)
				if b.stopped() || !b.found(smallest) {
					return
				}
			}
		}
	}
}

// allows reports whether a set holds no rows that must stay apart.
func (b *bisection) allows(set []int) bool {
	return !slices.ContainsFunc(b.apart, func(forbidden []int) bool {
		return !slices.ContainsFunc(forbidden, func(row int) bool { return !slices.Contains(set, row) })
	})
}

// cover notes that a set has passed, and so has each row and pair in it.
func (b *bisection) cover(set []int) {
	for i, first := range set {
		for _, second := range set[i:] {
			b.covered[[2]int{first, second}] = true
		}
	}
}

// grow adds every row that it can to a set, first those that bring a pair which hasn't passed yet.
func (b *bisection) grow(seed []int) []int {
	set := seed
	for _, onlyNew := range []bool{true, false} {
		for _, row := range b.rows {
			isNew := slices.ContainsFunc(set, func(other int) bool { return !b.covered[[2]int{min(row, other), max(row, other)}] })
			if larger := sorted(set, row); !slices.Contains(set, row) && (isNew || !onlyNew) && b.allows(larger) {
				set = larger
			}
		}
	}
	// Rows that merge two by two can still conflict as three, which is rare enough to find out last.
	for !b.merges(set) {
		end := 1
		for b.merges(set[:end]) {
			end++
		}
		for end > 0 && slices.Contains(seed, set[end-1]) {
			end--
		}
		if end == 0 {
			return seed
		}
		set = slices.Delete(slices.Clone(set), end-1, end)
	}
	return set
}

// shrink returns a part of a failing set that fails too, and needs each of its rows to. The shortest
// failing start of the set ends in such a row, and then the search goes on among those before that. It
// returns nil if the failure was a fluke.
func (b *bisection) shrink(whole []int) (needed []int) {
	needed, set := b.guess(whole)
	fails := func(set []int) bool { return b.merges(set) && b.fails(set) }
	// Most breaks are of two rows, so from then on it pays to ask whether those found are enough.
	for len(set) > 0 && (len(needed) < 2 || !fails(needed)) {
		// A fluke leads here, since no part of the set fails, and would cost runs for each of its rows.
		if len(needed) == 2 && !b.failsAgain(whole) {
			return nil
		}
		// With the rows that are needed, set[:high] fails. With none yet, the empty set is known to pass.
		low, high := 0, len(set)
		if len(needed) == 0 {
			low = 1
		}
		for low < high {
			if middle := (low + high) / 2; fails(sorted(needed, set[:middle]...)) {
				high = middle
			} else {
				low = middle + 1
			}
		}
		if high == 0 {
			break
		}
		needed, set = sorted(needed, set[high-1]), set[:high-1]
	}
	return needed
}

// How many suspects are tried as a break's first row, and as its second, before the search halves the rest.
const firstGuesses, secondGuesses = 2, 3

// guess starts to shrink a failing set by trying its suspects. It returns the rows that the failure is
// seen to need, and those among which any more are.
//
// A row is needed if the set passes without it. Such a run is due anyway, to clear the other rows, so a
// right guess is free. A break of two then takes one more run, of the pair.
func (b *bisection) guess(whole []int) (needed, rest []int) {
	if b.suspects == nil || len(whole) <= 2 {
		return nil, whole
	}
	isNeeded := func(row int) bool {
		others := lists.Without(whole, []int{row})
		passes := b.merges(others) && !b.fails(others)
		if passes {
			b.cover(others)
		}
		return passes
	}
	suspects := b.suspects(whole, nil)
	at := slices.IndexFunc(suspects[:min(len(suspects), firstGuesses)], isNeeded)
	if at < 0 {
		return nil, whole
	}
	first := suspects[at : at+1]
	partners := lists.Without(b.suspects(whole, first), suspects[:at])
	for _, second := range partners[:min(len(partners), secondGuesses)] {
		switch pair := sorted(first, second); {
		case !b.merges(pair) || !b.fails(pair):
		case isNeeded(second) || !b.merges(first) || !b.fails(first):
			return pair, nil
		default:
			return first, nil
		}
	}
	return first, lists.Without(whole, first)
}

func sorted(set []int, more ...int) []int {
	return slices.Sorted(slices.Values(slices.Concat(set, more)))
}
