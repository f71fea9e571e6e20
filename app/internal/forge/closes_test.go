package forge

import (
	"slices"
	"testing"

	"wavegate/fixtures"
)

var shop = RepoRef{Owner: "acme", Name: "shop"}

func FuzzCloses(f *testing.F) {
	fixtures.Corpus(f, "Closes #1, **fixes** acme/shop#2\n\n> resolves https://github.com/acme/shop/issues/3\n\n`closes #4` <!-- fixes #5 -->\n- fix: GH-6\n")
	f.Fuzz(func(t *testing.T, body string) {
		numbers := shop.Closes(body)
		if unique := slices.Compact(slices.Sorted(slices.Values(numbers))); len(unique) != len(numbers) || len(numbers) > MostClosed+1 {
			t.Fatalf("got %v", numbers)
		}
	})
}

// GitHub keeps a description or a comment to 65,536 characters.
func BenchmarkGrowth(b *testing.B) {
	fixtures.Growth(b, 1<<16, fixtures.Units("a", append(fixtures.CostlyMarkdown(), "closes #§ ", "closes a/b#§ ")...), func(text string) {
		shop.Closes(text)
		shop.Closes(text[1:])
	})
}
