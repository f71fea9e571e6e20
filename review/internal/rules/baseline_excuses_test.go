package rules

import (
	"strings"
	"testing"

	"wavegate/probe"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/policy"
)

// counted makes a run whose runner names none of its passes.
func counted(passed int) runs {
	return ended(probe.Result{Results: probe.Results{Readable: true, Passed: passed}})
}

// editing returns the evidence for one edit of a file that is added to the shop.
func editing(name, before, after string, head, anchor runs) *evidence.Evidence {
	project := files{"test_shop.py": shop["test_shop.py"], name: before}
	return seenOn(project, files{name: after}, check(evidence.Check{Head: head, Anchor: anchor}))
}

const (
	twoLocales = "LOCALES = [\n    'de',\n    'fr',\n]\n"
	oneLocale  = "LOCALES = [\n    'de',\n]\n"
	doctested  = "def total(n):\n    \"\"\"\n    >>> total(2)\n    200\n    \"\"\"\n    return n * 100\n"
	noDoctest  = "def total(n):\n    return n * 7\n"
)

func TestALowerCountIsNeverPassedOver(t *testing.T) {
	fewer := func(name, before, after string) *evidence.Evidence {
		return editing(name, before, after, counted(1), counted(2))
	}
	withNewFile := func(withoutIt runs) *evidence.Evidence {
		return seen(fix, check(evidence.Check{Head: counted(2), Anchor: counted(2), WithoutNewTests: withoutIt}))
	}
	decideAll(t, []row{
		{"a name was changed", fewer("shop.py", code, strings.Replace(code, "legacy_fee", "old_fee", 1)), silenced, "1 passed, against 2 passed"},
		{"a message was reworded", fewer("shop.py", "fail('too long')\n", "fail('too much')\n"), silenced, ""},
		{"a function was removed", fewer("shop.py", code, strings.Split(code, "\n\n")[0]), silenced, ""},
		{"the manifest lost an entry", fewer("Cargo.toml", "members = [\n  \"a\",\n  \"b\",\n]\n", "members = [\n  \"a\",\n]\n"), silenced, ""},
		{"a list lost an entry", fewer("shop.py", twoLocales, oneLocale), changed, "made from what the branch takes out of shop.py"},
		{"a list on one line did", fewer("shop.py", "L = ['de', 'fr']\n", "L = ['de']\n"), changed, ""},
		{"a data file was deleted", fewer("locales/fr.json", "{}\n", ""), changed, ""},
		{"an example was removed", fewer("shop.py", doctested, noDoctest), changed, ""},
		{"a new file makes up the count", withNewFile(counted(1)), silenced, "1 passed, against 2 passed"},
		{"a new file, and all the old tests", withNewFile(counted(2)), "approve", ""},
		{"old tests that need the new file", withNewFile(exitsOne), "approve", ""},
	})
}

func TestWhichTestsWentWithTheirFeature(t *testing.T) {
	lacking := func(test, name, before, after string) *evidence.Evidence {
		return editing(name, before, after, ran("test_total"), ran("test_total "+test))
	}
	decideAll(t, []row{
		{"an entry of a list", lacking("t[fr]", "shop.py", twoLocales, oneLocale), "approve", ""},
		{"a key of a data file", lacking("t[fr]", "locales.json", "{\n\"fr\": 1,\n\"de\": 2\n}\n", "{\n\"de\": 2\n}\n"), "approve", ""},
		{"a deleted file", lacking("t[fr]", "locales/fr.json", "{}\n", ""), "approve", ""},
		{"a function and its example", lacking("shop.total", "shop.py", doctested, "\n"), "approve", ""},
		{"only the example", lacking("shop.total", "shop.py", doctested, noDoctest), changed, "examples in shop.py: shop.total"},
		{"a word of a document", lacking("t[fr]", "README.md", "We speak fr.\n", "We speak.\n"), silenced, "t[fr]"},
		{"a word of a comment", lacking("t[fr]", "shop.py", "a = 1 # fr\n", "a = 2\n"), silenced, ""},
		{"a word of a message", lacking("t[empty]", "shop.py", "fail('it is empty')\n", "fail('it is blank')\n"), silenced, ""},
		{"a word that the source still has", lacking("t[fr]", "shop.py", twoLocales+"f('fr')\n", twoLocales), silenced, ""},
		{"a word of the manifest", lacking("t[fr]", "Cargo.toml", "default = [\"fr\"]\n", "default = []\n"), silenced, ""},
		{"a test that is still written", lacking("test_fee", "shop.py", "a = 'test_fee'\n", "a = 1\n"), silenced, ""},
		{"a new case of another test", editing("shop.py", "a = 1\n", "a = 2\n", ran("TestA/x TestB/z"), ran("TestA/x TestA/y")), silenced, "TestA/y"},
		{"a name in a script", seenOn(files{"tests/all.sh": "check rounds\n", "a.sh": "a=1\n"}, files{"a.sh": "a=2\n"},
			check(evidence.Check{Head: ran("other"), Anchor: ran("rounds")})), silenced, "rounds"},
	})
}

func TestOnlyTheAnchorsCommandCanPickTests(t *testing.T) {
	starting := func(command string, project, edits files) *evidence.Evidence {
		p := policy.Default()
		p.Verify = []policy.Step{{Name: "tests", Run: command}}
		project["shop.py"], edits["shop.py"] = code, fix["shop.py"]
		return seenUnder(p, project, edits, check(evidence.Check{Head: ran("test_total"), Anchor: ran("test_total test_fee")}))
	}
	script := func(text string) *evidence.Evidence { return starting("sh run.sh", files{"run.sh": text}, files{}) }
	tasks := func(scripts string) *evidence.Evidence {
		return starting("npm test", files{"package.json": "{\"scripts\": {\n" + scripts + "\n}}\n"}, files{})
	}
	rules := func(text string) *evidence.Evidence {
		return starting("make -s test", files{"Makefile": text}, files{})
	}
	const picking = "pytest $(git diff --name-only main)\n"
	decideAll(t, []row{
		{"a script picks", script(picking), "approve", ""},
		{"since the branch edited it", starting("sh run.sh", files{"run.sh": "pytest\n"}, files{"run.sh": picking}), silenced, ""},
		{"a comment and a message", script("# all that is affected\necho related tests\npytest # not --changed\n"), silenced, ""},
		{"a check for a clean tree", script("pytest tests/related && git diff --exit-code\n"), silenced, ""},
		{"a task picks", tasks(`"test": "jest --onlyChanged"`), "approve", ""},
		{"a task that it starts", tasks("\"test\": \"npm run quick\",\n\"quick\": \"vitest related a.js\""), "approve", ""},
		{"another task", tasks("\"test\": \"jest\",\n\"test:changed\": \"jest --onlyChanged\""), silenced, ""},
		{"a rule picks", rules("F := $(shell git diff --name-only main)\ntest: unit\nunit:\n\tpytest $(F)\n"), "approve", ""},
		{"another rule", rules("test:\n\tpytest\ntest-quick:\n\tpytest --testmon\n"), silenced, ""},
	})
}
