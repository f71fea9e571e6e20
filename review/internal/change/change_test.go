package change_test

import (
	"fmt"
	"testing"

	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/change/changetest"
	"wavegate/review/internal/policy"
)

type files = changetest.Files

const (
	cart      = "package cart\n\nfunc oldFee() string { return \"flat fee\" }\n"
	cartTests = "package cart\n\nfunc TestFee(t *testing.T) {\n\toldFee()\n}\n"
	rustTests = "\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {}\n}\n"
)

var anchor = files{
	"cart/cart.go": cart, "cart/cart_test.go": cartTests, "lib.rs": "fn f() {}\n",
	"package.json": `{"scripts": {"test": "sh ci.sh"}}`, "ci.sh": "a\n", "lint.sh": "a\n",
}

func diff(edits files) *change.Diff { return changetest.Diff(policy.Default(), anchor, edits) }

func TestWhatEachFileIsFor(t *testing.T) {
	for _, c := range [][3]string{
		{"cart/cart.go", "package cart\n", "source"},
		{"cart/cart_test.go", "package cart\n", "test"},
		{"tool", "#!/bin/sh\n", "source"},
		{"vendor/a/a.go", "package a\n", ""},
		{"README.md", "a\n", ""},
		{"Makefile", "a\n", "runner"},
		{"ci.sh", "b\n", "runner"},   // package.json starts it
		{"lint.sh", "b\n", "source"}, // nothing does
		{"package.json", `{"scripts": {"test": "true"}}`, "runner"},
		{"package.json", `{"version": "2", "scripts": {"test": "sh ci.sh"}}`, ""},
	} {
		f := diff(files{c[0]: c[1]}).Files[0]
		if f.IsSource != (c[2] == "source") || f.IsTest != (c[2] == "test") || f.IsRunner != (c[2] == "runner") {
			t.Errorf("%s: want %q, got %+v", c[0], c[2], f)
		}
	}
}

func TestBranchesOfOneKind(t *testing.T) {
	for _, c := range []struct {
		edits       files
		tests, docs bool
	}{
		{files{"cart/cart_test.go": "a\n", "README.md": "a\n"}, true, false},
		{files{"lib.rs": anchor["lib.rs"] + rustTests}, true, false},
		{files{"lib.rs": "fn g() {}\n" + rustTests}, false, false},
		{files{"README.md": "a\n", "a.yml": "a\n"}, false, true},
	} {
		if d := diff(c.edits); d.ChangesOnlyTests() != c.tests || d.ChangesOnlyDocsOrConfig() != c.docs {
			t.Errorf("%v: want only tests=%v, only docs=%v", c.edits, c.tests, c.docs)
		}
	}
}

func TestWhatTheBranchWroteAndRemoved(t *testing.T) {
	d := diff(files{
		"cart/cart.go":      "package cart\n\nfunc newFee() string { return \"fee\" } // not oldFee\n",
		"cart/cart_test.go": cartTests + "\nfunc TestNew(t *testing.T) {\n\tnewFee()\n}\n\nfunc TestPlain(t *testing.T) {\n\tfee()\n}\n",
	})
	got := fmt.Sprintf("%q wrote %v %v, names %v %v", d.Vanished, d.Wrote("TestNew/case"), d.Wrote("TestFee"), d.NamesSomethingNew("TestNew"), d.NamesSomethingNew("TestPlain"))
	if want := `["flat fee" "oldFee"] wrote true false, names true false`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !diff(files{"cart/testdata/cases.json": "[]\n"}).Wrote("TestFee") {
		t.Error("new test data may be any test's")
	}
}

func TestADigestSurvivesAShiftAndNoMove(t *testing.T) {
	digest := func(before, after string) string {
		return changetest.Diff(policy.Default(), files{"a": before}, files{"a": after}).Digest()
	}
	const lines = "1\n2\n3\n4\n"
	appended := digest(lines, lines+"new\n")
	if appended != digest("0\n"+lines, "0\n"+lines+"new\n") || appended == digest(lines, "new\n"+lines) {
		t.Error("the digest depends on the line's number, or not on its neighbours")
	}
}

func TestAToolsPathBecomesTheRepositorys(t *testing.T) {
	d := diff(nil)
	for _, c := range [][4]string{
		{"example.test/shop/cart", "cart_test.go", ".", "cart/cart_test.go"}, {"", "cart.go", "cart", "cart/cart.go"}, {"", "gone.go", "cart", "gone.go"},
	} {
		if got := d.Locate(probe.Failure{Suite: c[0], Path: c[1]}, c[2]); got != c[3] {
			t.Errorf("%q: got %s", c, got)
		}
	}
}
