package rules

import (
	"testing"

	"wavegate/review/internal/evidence"
)

func TestTheWholeCommandRunsWhereABuildToolMissedAChangedTest(t *testing.T) {
	anchor := files{"CMakeLists.txt": "project(a)\n", "cart.c": "int n = 1;\n"}
	edits := files{"cart.c": "int n = 2;\n", "tests/cart_test.cc": "TEST(Cart, Adds) {\n}\n", "tests/tax_test.cc": "TEST(Tax, Rounds) {\n}\n"}
	for picked, want := range map[string]int{"Cart.Adds Tax.Rounds": 0, "cart tax": 0, "Cart.Adds": 1} {
		e := seenOn(anchor, edits, check(evidence.Check{Head: ran("all")}), witnessed(picked))
		if got := ChecksForControl(e); len(e.Results.TestRuns) != 1 || len(got) != want {
			t.Errorf("after %d runs, which picked %s: got the checks %v", len(e.Results.TestRuns), picked, got)
		}
	}
}
