package lang

import (
	"slices"
	"strings"
)

// Finder finds the tests that a runner's name stands for, without trying each.
type Finder struct {
	tests  []Test
	byName map[string][]int
}

// NewFinder indexes the tests.
func NewFinder(tests []Test) Finder {
	f := Finder{tests, map[string][]int{}}
	for i, test := range tests {
		for _, name := range test.Names() {
			f.byName[name] = append(f.byName[name], i)
		}
	}
	return f
}

// Find returns, in order, the index of each test of which Is holds.
func (f Finder) Find(reported string) (found []int) {
	starts, enclosing := []int{0}, EnclosingNames(reported)
	for i := range len(reported) {
		if slices.ContainsFunc(nameSeparators, func(separator string) bool { return strings.HasSuffix(reported[:i+1], separator) }) {
			starts = append(starts, i+1)
		}
	}
	if len(starts)*len(enclosing) > len(f.tests) { // then trying each is quicker
		for i := range f.tests {
			found = append(found, i)
		}
	} else {
		for _, name := range enclosing {
			for _, start := range starts {
				if start <= len(name) {
					found = append(found, f.byName[name[start:]]...)
				}
			}
		}
		slices.Sort(found)
	}
	return slices.DeleteFunc(slices.Compact(found), func(i int) bool { return !f.tests[i].Is(reported) })
}
