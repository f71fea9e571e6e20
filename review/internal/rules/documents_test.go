package rules

import (
	"testing"

	"wavegate/review/internal/evidence"
)

const (
	failed = "changes-requested criterion-failed"
	weak   = "approve weak-evidence"
)

// documented is the shop, with a README.
var documented = files{"shop.py": code, "test_shop.py": oldTotal, "README.md": "# Shop\n\nPass `--legacy` for the old format.\n"}

func TestOnlyADocumentMeetsACriterionAboutIt(t *testing.T) {
	const csv = "The README documents `--csv`"
	readme := func(added string, criteria ...string) *evidence.Evidence {
		return seenOn(documented, files{"README.md": documented["README.md"] + added}, requires(criteria...))
	}
	csvTest := files{"shop.py": fix["shop.py"], "test_new.py": "def test_readme_documents_csv():\n    assert total(-1) == 0\n"}
	shownByTest := evidence.ProbeRuns{Head: ran("test_readme_documents_csv"), Control: ran("!test_readme_documents_csv")}
	decideAll(t, []row{
		{"added", readme("Pass `--csv` for a table.\n", csv), "approve", "README.md:4"},
		{"another flag", readme("Pass `--json` for a table.\n", csv), unproven, "don't name `--csv`"},
		{"in a hidden comment", readme("<!-- --csv -->\n", csv), failed, "adds nothing to the README"},
		{"in another document", seenOn(documented, files{"NOTES.md": "Pass `--csv`.\n"}, requires(csv)), failed, "adds nothing"},
		{"by a witness", seenOn(documented, csvTest, requires(csv), tested(shownByTest)), failed, "Write what the criterion asks for in the README."},
		{"by a Proves: line", seenOn(documented, csvTest, asks(criteriaList(csv), "Proves: 1 pytest"), probed(shownByTest)), failed, "no test can prove it"},
		{"by the issue's own probe", seenOn(documented, csvTest, requires(csv+" probe: `pytest`"), probed(shownByTest)), "approve", "chosen by the issue"},
		{"in prose", readme("Prices are rounded to cents.\n", "The README explains rounding"), "approve", "rounded to cents"},
		{"about something else", readme("Thanks to all.\n", "The README explains rounding"), unproven, "about something else"},
		{"about the rest of the issue", seenOn(documented, fixAnd("README.md", documented["README.md"]+"Refunds cost nothing.\n"),
			requires(refunds, "The README explains the policy"), witnessed("test_new")), weak, "rest of the issue"},
		{"half a statement", readme("Pass `--csv` for a table.\n", "The README says that `--csv` is deprecated"), weak, `no word of "deprecated"`},
		{"a new README elsewhere", seenOn(documented, files{"x/README.md": "Pass `--csv`.\n"}, requires(csv)), unproven, ""},
		{"half a list", readme("Prices are rounded.\n", "The README explains rounding and taxes"), weak, `no word of "taxes"`},
		{"there already", seenOn(documented, fix, requires("The README mentions `--legacy`")), unproven, "README.md:3 may say it already"},
		{"updated with the rest", readme("Pass `--csv`.\n", csv, "The docs are updated"), "approve", ""},
		{"if needed", seenOn(documented, fix, requires(refunds, "Update the docs if needed"), witnessed("test_new")), "approve criterion-deferred", "only a person"},
	})
}

func TestADocumentThatShouldOmitSomething(t *testing.T) {
	const gone = "The README no longer mentions `--legacy`"
	decideAll(t, []row{
		{"taken out", seenOn(documented, files{"README.md": "# Shop\n"}, requires(gone)), "approve", "takes it out"},
		{"named by another criterion", seenOn(documented, files{"README.md": "# Shop\n"}, requires("Signed off by design (manual) for `--legacy`", "The README no longer mentions it")),
			"approve criterion-deferred", "takes it out"},
		{"so named, and left in once", seenOn(files{"README.md": "Use `--legacy`.\n\nOr `--legacy --all`.\n"}, files{"README.md": "Or `--legacy --all`.\n"},
			requires("Signed off by design (manual) for `--legacy`", "The README no longer mentions it")), failed + " criterion-deferred", "still stands at README.md:1"},
		{"beside a name that stays", seenOn(files{"README.md": "Call `total`.\n`total` takes `legacy`.\n"}, files{"README.md": "Call `total`.\n"},
			requires("`total` drops `legacy` (manual)", "The README no longer mentions it")), "approve criterion-deferred", "takes it out"},
		{"left in", seenOn(documented, files{"README.md": documented["README.md"] + "More.\n"}, requires(gone)), failed, "still stands at README.md:3"},
		{"never there", seenOn(documented, fix, requires("The README no longer mentions `--old`")), unproven, "takes no line about it out"},
	})
}

func TestACommentMeetsACriterionThatNamesNoDocument(t *testing.T) {
	commented := files{"shop.py": "def total(n):\n    \"\"\"Returns cents.\"\"\"\n    return n * 100\n\ndef legacy_fee(n):\n    return n + 5\n"}
	decideAll(t, []row{
		{"a docstring", seen(commented, requires("`total` has a docstring")), "approve", "shop.py:2"},
		{"of a method", seen(commented, requires("`Cart.total` has a docstring")), "approve", "shop.py:2"},
		{"another function's", seen(commented, requires("`legacy_fee` has a docstring")), unproven, "don't name `legacy_fee`"},
		{"documented", seen(commented, requires("`total` is documented")), "approve", ""},
		{"not explained", seen(commented, requires("The docs explain `total`")), unproven, ""},
		{"not the README", seen(commented, requires("The README documents `total`")), failed, ""},
	})
}

func TestADocumentOfWhatTheRestOfTheIssueNames(t *testing.T) {
	with := func(line string) *evidence.Evidence {
		return seen(fixAnd("README.md", line), under("Stop charging for what customers send back", refunds, "The README lists the rule"), witnessed("test_new"))
	}
	decideAll(t, []row{
		{"it has a word of the issue", with("A refund is free.\n"), weak, "rest of the issue"},
		{"it has none", with("Welcome to the shop.\n"), unproven, "about something else"},
	})
}
