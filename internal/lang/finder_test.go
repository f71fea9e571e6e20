package lang

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAFinderFindsWhatTryingEachTestDoes(t *testing.T) {
	random, parts := rand.New(rand.NewPCG(1, 2)), []string{"a", "b", "c", "::", " > ", " › ", "/", "[", ":"}
	name := func(most int) (text string) {
		for range random.IntN(most) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	tests := make([]Test, 200)
	for i := range tests {
		tests[i].Name = name(4)
	}
	finder := NewFinder(tests)
	for range 1000 {
		reported, want := name(8), []int{}
		for i, test := range tests {
			if test.Is(reported) {
				want = append(want, i)
			}
		}
		if got := finder.Find(reported); !slices.Equal(got, want) {
			t.Fatalf("%q: got %v, want %v", reported, got, want)
		}
	}
}
