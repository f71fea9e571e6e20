package rules

import (
	"maps"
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
		{"the issue's text says so", seen(refactored, asks("This is a pure refactoring.\n\n"+criteriaList(shape, "Existing tests pass"), "")), "approve criterion-deferred", ""},
		{"of only a part", seen(refactored, asks("No behaviour change without the flag.\n\n"+criteriaList(shape), "")), unproven, ""},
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

func TestATitleNamesWhatIsRemoved(t *testing.T) {
	const title, gone, unlisted = "Get rid of legacy_fee", "The function and its tests are deleted", "The README stops advertising it"
	anchor := files{"shop.py": code, "test_shop.py": oldTotal, "README.md": "Call `total`.\nOr `legacy_fee`.\n"}
	removed := files{"shop.py": "def total(n):\n    return n * 100\n"}
	const rename = "Rename legacy_fee to service_fee"
	renamed := files{"shop.py": strings.Replace(code, "legacy_fee", "service_fee", 1)}
	with := func(base files, name, content string) files {
		all := maps.Clone(base)
		all[name] = content
		return all
	}
	decideAll(t, []row{
		{"it is gone", seenOn(anchor, removed, under(title, gone)), weak, "has it nowhere"},
		{"and nothing calls it", seenOn(anchor, removed, under(title, "`legacy_fee` no longer exists in the module and nothing calls it")), weak, "has it nowhere"},
		{"it is only emptied", seenOn(anchor, files{"shop.py": strings.Replace(code, "n + 5", "0", 1)}, under(title, gone)), unproven, ""},
		{"the README has lost it", seenOn(anchor, with(removed, "README.md", "Call `total`.\n"), under(title, unlisted)), weak, "README.md"},
		{"the README still has it", seenOn(anchor, removed, under(title, unlisted)), unproven, "README.md:2"},
		{"the criterion is about the product", seenOn(anchor, removed, under(title, "Calling the old name raises an error")), unproven, ""},
		{"or asks for more", seenOn(anchor, removed, under(title, "The function is removed and orders over 50 get free shipping")), unproven, ""},
		{"or for the opposite", seenOn(anchor, removed, under(title, "The tests are not deleted")), unproven, ""},
		{"a rename", seenOn(anchor, renamed, under(rename, "No alias is left under the old name")), weak, "`service_fee` stands at"},
		{"that must keep an alias", seenOn(anchor, renamed, under(rename, "The old name remains as a deprecated alias")), unproven, ""},
		{"that only removes", seenOn(anchor, removed, under(rename, "The function has the new name")), unproven, ""},
		{"in the README", seenOn(anchor, with(renamed, "README.md", "Call `service_fee`.\n"), under(rename, "The README uses the new name")), weak, "README.md:1"},
		{"or about another name", seenOn(anchor, removed, under(title, "The helper behind `total` goes too, and is deleted")), unproven, ""},
	})
}

func TestANameOfOneWordThatARenameLeavesBehind(t *testing.T) {
	anchor := files{"feed.py": "def item(text):\n    return Item(summary=text)\n", "rss.py": "def render(item):\n    return item.summary\n"}
	renamed, rename := "def item(text):\n    return Item(excerpt=text)\n", asksTitled("Rename summary to excerpt", "It is what the CMS calls it.", "")
	decideAll(t, []row{
		{"in a file that the branch didn't touch", seenOn(anchor, files{"feed.py": renamed}, rename), "approve suspect-change no-criteria", "rss.py:2"},
		{"nowhere", seenOn(anchor, files{"feed.py": renamed, "rss.py": "def render(item):\n    return item.excerpt\n"}, rename), "approve no-criteria", ""},
		{"a word of the title that isn't a name", seenOn(anchor, files{"feed.py": renamed}, asksTitled("Remove summary output", "It is noise.", "")), "approve no-criteria", ""},
		{"beside an alias", seenOn(anchor, files{"feed.py": renamed + "Item.summary = Item.excerpt\n"}, rename), "approve no-criteria", ""},
	})
}

func TestWhatANamedFileOfSourceGainsOrLoses(t *testing.T) {
	anchor := files{"src/cli.js": "const rows = new Queue()\n"}
	moved := files{"src/cli.js": "const rows = load()\n", "src/input.js": "export function load() { return new Queue() }\n"}
	const loses, gains = "`src/cli.js` no longer mentions `Queue`", "A new `src/input.js` exports `load`"
	decideAll(t, []row{
		{"it has lost it", seenOn(anchor, moved, requires(loses)), weak, "removes `Queue` from src/cli.js"},
		{"it hasn't", seenOn(anchor, files{"src/input.js": moved["src/input.js"]}, requires(loses)), unproven, ""},
		{"it has gained it", seenOn(anchor, moved, requires(gains)), weak, "declared at src/input.js:1"},
		{"another file has", seenOn(anchor, files{"src/cli.js": moved["src/input.js"]}, requires(gains)), unproven, ""},
	})
}
