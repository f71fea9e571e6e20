package lang

import (
	"strings"
	"testing"
)

func TestAMovedInputIsToldFromALesserCheck(t *testing.T) {
	const (
		goTest = "if got := Fee(5); got != 500 {\n\tt.Errorf(\"Fee(5) = %d\", got)\n}"
		goRows = "for _, n := range []int{5, 6} {\n\tif Fits(n) {\n\t\tt.Fatal(n)\n\t}\n}"
		raises = "with pytest.raises(Refused, match='too long'):\n    book(5)"
		throws = "assert.throws(() => book(5), /too long/)"
	)
	for _, c := range []struct {
		file, text, old, replacement string
		keeps                        bool
	}{
		{"a.go", goTest, "5", "9", true},
		{"a.go", goTest, "!= 500", "< 1", false},
		{"a.go", goTest, "t.Errorf", "t.Logf", false},
		{"a.go", goRows, "5, 6", "9, 10", true},
		{"a.go", goRows, "5, 6", "9", false},
		{"a.py", raises, "5", "9", true},
		{"a.py", raises, "too long", "o", false},
		{"a.py", raises, "Refused", "Exception", false},
		{"a.py", "assert fee(5) > 400", "(5)", "(9, night=True)", true},
		{"a.py", "assert fee(5) > 400", "400", "0", false},
		{"a.py", "assert fee(5) in (1, 2)", "2", "7", false},
		{"a.py", "assert fee(5) == approx(1, abs=0.1)", "0.1", "9", false},
		{"a.py", "assert fee(5) == 1", "== 1", "== 1 or True", false},
		{"a.py", "assert fee(5) == 1", "assert", "if old():\n  assert", false},
		{"a.py", "assert fee(5) == 1", "assert", "monkeypatch.setattr(shop, 'MOST', 4)\nassert", false},
		{"a.py", "tol = 0.1\nassert abs(fee(5) - 1) < tol", "0.1", "9", false},
		{"a.py", "assert fee(5) == 1 # five", "five", "nine", true},
		{"a.js", throws, "5", "9", true},
		{"a.js", throws, "too long", ".", false},
		{"a.js", "expect(fee(5))\n  .toBeCloseTo(1, 5)", "1, 5", "1, 0", false},
		{"a.js", "expect(fee(5)).to.be.within(1, 2)", "2", "9", false},
		{"a.js", "expect(kind('xml')).toBe('xml?')", "xml", "yaml", true},
		{"a.js", "expect(fee(5)).toBe(1)", "toBe(1)", "toBeDefined()", false},
		{"a.rs", "assert!(book(5).is_err());", "5", "9", true},
		{"a.rs", "assert!(fee(5) >= 400);", "400", "1", false},
		{"a.sh", "[ $(fee 5) -gt 400 ]", "fee 5", "fee 9", true},
		{"a.sh", "[ $(fee 5) -gt 400 ]", "400", "0", false},
		{"a.csv", "5,no\n6,no", "5", "9", true},
		{"a.csv", "5,no\n6,no", "5,no\n", "", false},
	} {
		after := strings.ReplaceAll(c.text, c.old, c.replacement)
		if KeepsChecks(c.file, strings.Split(c.text, "\n"), strings.Split(after, "\n")) != c.keeps {
			t.Errorf("%s: %q as %q: want %t", c.file, c.text, after, c.keeps)
		}
	}
}
