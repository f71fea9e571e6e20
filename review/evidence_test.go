package review

import (
	"strings"
	"testing"

	"wavegate/fixtures"
	"wavegate/probe"
)

// These are ways in which a branch could pass for better than it is, and honest look-alikes.
func TestEvidenceInPytest(t *testing.T) {
	t.Parallel()
	needToolchain(t, "pytest", "--version")
	const (
		code      = "def total(n):\n    return max(n, 0) * 100\n"
		broken    = "def total(n):\n    return n * 100\n"
		header    = "import pytest\nimport shop\n"
		tests     = header + "def test_total():\n    assert shop.total(2) == 200\ndef test_negative():\n    assert shop.total(-1) == 0\n"
		discount  = code + "def discount(n):\n    return n - 10\n"
		preserved = "Negatives cost nothing (preserved)"
	)
	r := newRig(t, fixtures.NewRepo(t, files{
		PolicyPath: "verify: [python3 lint.py, pytest]\n", "lint.py": "assert 'eval' not in open('shop.py').read()\n", "shop.py": code, "test_shop.py": tests,
	}), probe.ModeNone)
	newTest := func(body string) files {
		return files{"shop.py": discount, "test_new.py": header + "def test_new():\n    " + body + "\n"}
	}
	for branch, c := range map[string]struct {
		content          files
		proves, criteria string
		outcome          Outcome
		rules            string
	}{
		"new-config-deselects": {files{"shop.py": broken, "pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-k total'\n"}, "", "", ChangesRequested, "test-silenced"},
		"new-test-patches":     {files{"shop.py": broken, "test_a.py": header + "shop.total = lambda n: max(n, 0) * 100\n"}, "", "", ChangesRequested, "test-silenced"},
		"linter-emptied":       {files{"shop.py": code + "eval('1')\n", "lint.py": "\n"}, "", "", ChangesRequested, "test-silenced"},
		"only-exists":          {newTest("assert hasattr(shop, 'discount')"), "1 pytest -k new", "Ten off", ChangesRequested, "criterion-unproven"},
		"exists-and-works":     {newTest("assert hasattr(shop, 'discount') and shop.discount(20) == 10"), "1 pytest -k new", "A discount takes 10 off", Approve, ""},
		"one-test-for-two":     {newTest("assert shop.discount(20) == 10"), "1,2 pytest", "Ten off|Codes expire", Approve, "weak-evidence"},
		"preserved-rewritten": {
			files{"shop.py": broken, "test_shop.py": strings.Replace(tests, "== 0", "== -100", 1)}, "", preserved + " probe: `pytest -k negative`",
			ChangesRequested, "criterion-unproven test-changed",
		},
		"preserved-by-nothing": {files{"shop.py": broken}, "1 pytest --version", preserved, ChangesRequested, "criterion-unproven verify-failed"},
		"renamed-with-its-behaviour": {files{
			"shop.py":      "def total(n):\n    assert n >= 0\n    return n * 100\n",
			"test_shop.py": strings.Replace(tests, "negative():\n    assert shop.total(-1) == 0", "refuses():\n    with pytest.raises(AssertionError):\n        shop.total(-1)", 1),
		}, "1 pytest -k refuses", "Negatives are refused", Approve, ""},
	} {
		var criteria []string
		if c.criteria != "" {
			criteria = strings.Split(c.criteria, "|")
		}
		want(t, r.try(t, branch, "Change\n\nProves: "+c.proves, c.content, criteria...), c.outcome, strings.Fields(c.rules)...)
	}

	record := r.review(t, Request{Branch: "exists-and-works", Issues: issue("Ten off", "The README says so")})
	if strings.Contains(describe(record), "Proves: 2 pytest test_new") {
		t.Errorf("a test that proves one criterion is suggested for another: %s", describe(record))
	}
}

func TestAPreservedCriterionNeedsTheCheckThatItNames(t *testing.T) {
	r := shellProject(t, nil)
	want(t, r.try(t, "row", "Add", files{"a.sh": ":\n"}, "The linter passes"), Approve, "weak-evidence")
	r.Commit("Only lint", files{PolicyPath: "verify: [{name: lint, run: 'true'}]"})
	r.Push("main")
	want(t, r.review(t, Request{Branch: "row", Issues: issue("The linter passes")}), Approve)
	want(t, r.review(t, Request{Branch: "row", Issues: issue("All tests pass")}), ChangesRequested, "criterion-unproven")
}
