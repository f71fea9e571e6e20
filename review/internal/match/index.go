package match

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"wavegate/internal/lists"
)

// Index knows which of a repository's tests hold each word. The zero Index has no tests, and so weighs
// all words alike.
type Index struct {
	holders map[string][]int
	size    int
	stems   stemmer
}

// Add gives the index one more test. Tests are numbered from 0, in the order in which they are added.
func (x *Index) Add(lines ...string) {
	if x.holders == nil {
		x.holders, x.stems = map[string][]int{}, stemmer{}
	}
	x.stems.each(lines, func(stem string) {
		if known := x.holders[stem]; len(known) == 0 || known[len(known)-1] != x.size {
			x.holders[stem] = append(known, x.size)
		}
	})
	x.size++
}

// weight is from near 0, for a word that every test holds, to 1, for one that none does.
func (x *Index) weight(stem string) float64 {
	const prior, least = 4, 0.05 // the prior keeps a handful of tests from deciding what is common
	size := float64(x.size + prior)
	return max(least, math.Log(size/float64(1+len(x.holders[stem])))/math.Log(size))
}

// frequency estimates the share of tests that hold a word.
func (x *Index) frequency(stem string) float64 {
	return (float64(len(x.holders[stem])) + 0.5) / float64(x.size+10)
}

// Likeliest returns the numbers of the tests that hold the most of a topic's weight, best first.
func (x *Index) Likeliest(topic Topic, most int) []int {
	held := map[int]float64{}
	for _, t := range topic {
		for _, stem := range lists.Unique(slices.Concat([]string{t.stem}, t.pieces, synonyms()[t.stem])) {
			for _, test := range x.holders[stem] {
				held[test] += t.weight
			}
		}
	}
	tests := slices.SortedFunc(maps.Keys(held), func(a, b int) int { return cmp.Or(cmp.Compare(held[b], held[a]), cmp.Compare(a, b)) })
	return tests[:min(most, len(tests))]
}
