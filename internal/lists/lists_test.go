package lists

import (
	"fmt"
	"strings"
	"testing"
)

func TestLists(t *testing.T) {
	items := []string{"b", "a", "b", "c"}
	got := fmt.Sprint(
		Unique(items), Without(items, []string{"b", "x"}), Map(items, strings.ToUpper), Filter(items, func(s string) bool { return s < "c" }),
		Covers(items, []string{"b", "b"}), Covers(items, []string{"a", "a"}), items,
	)
	if want := "[b a c] [a b c] [B A B C] [b a b] true false [b a b c]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
