package rules

import (
	"strings"
	"testing"

	"wavegate/gitops"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
)

// under gives the review an issue with a title and criteria.
func under(title string, criteria ...string) func(*evidence.Evidence) {
	return asksTitled(title, criteriaList(criteria...), "")
}

func TestACriterionIsReadInItsIssuesContext(t *testing.T) {
	const says, engines = "Show that shipping is free", "`requires-python` asks for 3.9 or later"
	const asksAPerson = "questions-blocking criterion-unproven"
	written, declared := files{"README.md": "Shipping is free.\n"}, "[project]\nrequires-python = '>=3.9'\n"
	decideAll(t, []row{
		{"a title that asks for a document", seen(written, under("The README needs a word on shipping", says)), weak, "README.md:1"},
		{"which says something else", seen(files{"README.md": "Welcome.\n"}, under("Document shipping", says)), unproven, "about something else"},
		{"a title that asks for a feature too", seen(written, under("Add free shipping, and document it", says)), unproven, ""},
		{"and names the document", seen(written, under("Add free shipping and describe it in the README", says)), unproven, ""},
		{"a pronoun after a document", seen(files{"README.md": "Shipping is free.\nReturns take a week.\n"},
			requires("The README says that shipping is free", "It says how long returns take")), weak, "README.md:2"},
		{"a pronoun after anything else", seen(fixAnd("README.md", "Returns take a week.\n"), requires(refunds, "It says how long returns take"), witnessed("test_new")), unproven, ""},
		{"a tool's settings", seen(files{"pyproject.toml": declared}, under("Tidy pyproject.toml", engines)), weak, "pyproject.toml:2"},
		{"under a title that asks for a feature", seen(files{"pyproject.toml": declared}, under("Refuse old Pythons", engines)), asksAPerson, ""},
		{"the product's own settings", seen(files{"shop.yml": "free_shipping: true\n"}, under("Shipping settings", "Shipping is free")), asksAPerson, ""},
	})
}

func TestAnIssueThatForbidsAnyChangeAsksForNoBehaviour(t *testing.T) {
	const shape = "No list is built inside `total`"
	refactored := files{"shop.py": code + "CENTS = 100\n"}
	rewritten := files{"shop.py": code + "CENTS = 100\n", "test_shop.py": oldTotal + "def test_fee():\n    assert legacy_fee(1) == 7\n"}
	decideAll(t, []row{
		{"no change in behaviour", seen(refactored, requires(shape, "No change in behaviour")), "approve criterion-deferred", "only a person"},
		{"beside one that isn't about code", seen(refactored, requires("Cached entries expire after a minute", "No change in behaviour")), unproven, ""},
		{"the same output may ask for a fix", seen(fix, requires(refunds, "Output is byte for byte identical"), witnessed("test_new")), weak, ""},
		{"only what exists stays", seen(refactored, requires(shape, "Existing behaviour is unchanged")), unproven, ""},
		{"only no breaking change", seen(refactored, requires(shape, "No breaking changes")), unproven, ""},
		{"an old test had to follow", seen(rewritten, requires(shape, "No change in behaviour"),
			check(evidence.Check{Head: ran("test_total test_fee"), Restored: ran("test_total !test_fee")})), unproven + " test-changed criterion-deferred", "tests of it fail"},
	})
}

func TestTheEndOfARenameOrARemoval(t *testing.T) {
	const oldName, unexported = "Nothing uses the old name", "`strip` is no longer exported"
	left := func(e *evidence.Evidence) {
		e.Missed = []change.MissedName{{Text: "total", From: "shop.py", Places: []gitops.Match{{Path: "cli.py", Line: 3}}}}
	}
	renamed := fixAnd("shop.py", strings.Replace(fix["shop.py"], "legacy_fee", "service_fee", 1))
	exported := files{"text.js": "export function strip(s) {}\nexport function pad(s) {}\n"}
	decideAll(t, []row{
		{"no name went", seen(fix, requires(refunds, oldName), witnessed("test_new")), unproven, "removes no name"},
		{"no place has it", seen(renamed, requires(refunds, oldName), witnessed("test_new")), "approve criterion-deferred", ""},
		{"one has", seen(renamed, requires(refunds, oldName), witnessed("test_new"), left), unproven + " missed-location", "Update all that uses the old name"},
		{"it is private now", seenOn(exported, files{"text.js": "function strip(s) {}\nexport function pad(s) {}\n"}, requires(unexported)), weak, "no changed file does now"},
		{"it isn't", seenOn(exported, files{"text.js": "export function strip(s) {}\n"}, requires(unexported)), unproven, "text.js exports `strip`"},
	})
}
