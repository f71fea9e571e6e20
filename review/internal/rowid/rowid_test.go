package rowid

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"wavegate/fixtures"
	"wavegate/gitops"
)

// Ledgers hold rows under these ids, so they must never change.
func TestIDsOfBranches(t *testing.T) {
	for branch, want := range map[string]string{"fix/cart-total": "fix--cart-total", "Fix": "fix---21f1595bx"} {
		if got := OfBranch(branch); got != want {
			t.Errorf("%s: got %s, want %s", branch, got, want)
		}
	}
}

func TestEveryBranchHasASafeIDOfItsOwn(t *testing.T) {
	fixtures.SeedProperties(t)
	names := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "A", "sib", "/", "-", "--", "_", ".", "1", "é", ".lock"}), 1, 5), func(parts []string) string {
		return strings.Join(parts, "")
	})
	rapid.Check(t, func(t *rapid.T) {
		owners := map[string]string{}
		for _, branch := range rapid.SliceOfNDistinct(names, 50, 50, rapid.ID).Draw(t, "branches") {
			id := OfBranch(branch)
			if !Valid(id) || gitops.CheckBranchName(id) != nil || strings.Trim(id, "0123456789") == "" || owners[strings.ToLower(id)] != "" {
				t.Fatalf("%q gets %q, as does %q", branch, id, owners[id])
			}
			owners[strings.ToLower(id)] = branch
		}
	})
}
