package rules

import (
	"strings"
	"testing"
)

func TestStructure(t *testing.T) {
	const (
		total, fee = "def total(n):\n    return n * 100\n", "def legacy_fee(n):\n    return n + 5\n"
		removed    = "`legacy_fee` is removed"
		moved      = "`legacy_fee` lives in `fees.py`"
		renamed    = "`legacy_fee` is renamed to `fee`"
	)
	rename := strings.NewReplacer("legacy_fee", "fee").Replace
	decideAll(t, []row{
		{"removed", seen(files{"shop.py": total, "test_shop.py": oldTotal}, requires(removed)), "approve", "has it nowhere"},
		{"still declared", seen(fix, requires(removed), witnessed("test_new")), failed, "still declared at shop.py:4"},
		{"but not what goes with it", seen(files{"shop.py": total, "test_shop.py": oldTotal}, requires(removed+", together with `total`")), failed, "`total` is still declared"},
		{"still called", seen(files{"shop.py": total}, requires(removed)), unproven, "still stands at test_shop.py:4"},
		{"never there", seen(fix, requires("`modern_fee` is removed")), unproven, "Neither the head nor"},
		{"a file is added", seen(files{"x.yml": "a: 1\n"}, requires("`x.yml` exists")), "approve", "The head has x.yml"},
		{"a file is missing", seen(fix, requires("`x.yml` exists")), failed, "Write x.yml"},
		{"a file was there", seen(fix, requires("`shop.py` exists", "`test_shop.py` exists")), weak, "so had the anchor"},
		{"a file is deleted", seen(files{"shop.py": ""}, requires("Delete `shop.py`")), "approve", "deletes shop.py"},
		{"a file is left", seen(fix, requires("Delete `shop.py`")), failed, "still has shop.py"},
		{"moved", seen(files{"shop.py": total, "fees.py": fee}, requires(moved)), "approve", "fees.py:1"},
		{"copied", seen(files{"fees.py": fee}, requires(moved)), unproven, "also still at shop.py:4"},
		{"not moved", seen(fix, requires(moved)), failed, "fees.py doesn't declare"},
		{"renamed", seen(files{"shop.py": rename(code), "test_shop.py": oldTotal + rename(oldFee)}, requires(renamed)), "approve", ""},
		{"only aliased", seen(files{"shop.py": code + "fee = legacy_fee\n"}, requires(renamed)), failed, "still declared"},
		{"of no known form", seen(fix, requires("The modules are tidy (structure)")), unproven, "no form that wavegate can check"},
	})
}
