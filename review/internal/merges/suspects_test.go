package merges

import (
	"fmt"
	"testing"

	"wavegate/gitops"
	"wavegate/probe"
	"wavegate/review/internal/evidence"
)

func edit(file string, line int, removed, added string) gitops.Change {
	hunk := gitops.Hunk{Line: line, Removed: []string{removed + "\n"}, Added: []string{added + "\n"}}
	return gitops.Change{Path: file, OldPath: file, New: gitops.Entry{ID: gitops.OID(file)}, Hunks: []gitops.Hunk{hunk}}
}

func TestAFailurePointsAtTheRowsThatShareItsNames(t *testing.T) {
	contents := map[gitops.OID]string{"shop/cart.go": "package shop\n\nfunc Count() {}\n\nfunc Total() int {\n\treturn 2\n}\n"}
	footprints := map[int]footprint{}
	for row, c := range []gitops.Change{
		edit("shop/mail.go", 1, "", "func Send() { return }"),
		edit("shop/cart.go", 6, "\treturn 1", "\treturn 2"),
		edit("shop/tax.go", 1, "func Rate() int {", "func TaxRate() int {"),
		edit("shop/order_test.go", 1, "", "func TestOrder() { want(Total(), 1) }"),
		edit("shop/bill.go", 1, "", "func Bill() { return Rate() }"),
		edit("shop/old_test.go", 1, "", "func TestOld() { return }"),
	} {
		footprints[row] = footprintOf([]gitops.Change{c}, contents)
	}
	old := probe.Failure{Kind: probe.TestFailure, Name: "TestOld", Path: "old_test.go"}
	failing := func(output string, failures ...probe.Failure) clues {
		run := func(output string, failures ...probe.Failure) evidence.Attempts {
			passed := []probe.Test{{Name: "Send", Status: probe.Passed}}
			return evidence.Attempts{{Result: probe.Result{Output: output, Results: probe.Results{Failures: failures, Tests: passed}}}}
		}
		return cluesOf(evidence.Check{Head: run("ok Send\nold_test.go:1\n"+output, append(failures, old)...), Anchor: run("", old)})
	}
	for want, c := range map[string]clues{
		"[4 2] [2]": failing("", probe.Failure{Kind: probe.Diagnostic, Path: "shop/bill.go", Message: "undefined: Rate"}),
		"[3] [1]":   failing("", probe.Failure{Kind: probe.TestFailure, Suite: "shop", Name: "TestOrder", Message: "got 2"}),
		"[2] [4]":   failing("panic at /work/shop/tax.go:7"),
		"[] []":     failing("exit status 1"),
	} {
		ranked := c.rank(upTo(6), footprints)
		var partners []int
		if len(ranked) > 0 {
			others := append(upTo(ranked[0]), upTo(6)[ranked[0]+1:]...)
			partners = c.with(footprints[ranked[0]]).rank(others, footprints)
		}
		if got := fmt.Sprint(ranked, partners[:min(len(partners), 1)]); got != want {
			t.Errorf("got %s, want %s, from %v", got, want, c)
		}
	}
}
