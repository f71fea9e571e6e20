package shellwords

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"wavegate/fixtures"
)

func TestOnlyQuotesMeanAnything(t *testing.T) {
	for line, want := range map[string][]string{
		`go test -run '^A B$'`: {"go", "test", "-run", "^A B$"},
		`a"b \"c"d $HOME; e\`:  {`ab "cd`, "$HOME;", `e\`},
		`a 'b`:                 nil,
	} {
		if got, closed := Split(line); !slices.Equal(got, want) || closed != (want != nil) {
			t.Errorf("%s: got %q, closed=%v", line, got, closed)
		}
	}
	if got := InDir("my app", "make") + "|" + InDir(".", "make"); got != "cd 'my app' && make|make" {
		t.Error(got)
	}
}

func TestQuotedWordsReadBack(t *testing.T) {
	fixtures.SeedProperties(t)
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune(`ab '"\$|;é`)), 0, 6, -1), 1, 4).Draw(t, "words")
		line := ""
		for _, word := range words {
			line += " " + Quote(word)
		}
		if got, closed := Split(line); !closed || !slices.Equal(got, words) {
			t.Fatalf("%s reads as %q", line, got)
		}
	})
}
