package rules

import (
	"strings"
	"testing"

	"wavegate/probe"
	"wavegate/review/internal/change/changetest"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/policy"
)

const (
	silenced = "changes-requested test-silenced"
	changed  = "approve test-changed"
)

func TestTheAnchorsRunIsTheBaseline(t *testing.T) {
	source := files{"shop.py": fix["shop.py"]}
	against := func(head, anchor runs) *evidence.Evidence {
		return seen(source, check(evidence.Check{Head: head, Anchor: anchor}))
	}
	affected := against(ran("test_total"), ran("test_total test_fee"))
	affected.Results.Checks[0].Step.Run = "vitest --changed origin/main"
	locales := seenOn(files{"shop.py": "LOCALES = [\n    'de',\n    'fr',\n]\n"}, files{"shop.py": "LOCALES = [\n    'de',\n]\n"},
		check(evidence.Check{Head: ran("t[de]"), Anchor: ran("t[de] t[fr]")}))
	decideAll(t, []row{
		{"the same", against(ran("test_total test_fee"), ran("test_total test_fee")), "approve", ""},
		{"one is skipped", against(ran("test_total ~test_fee"), ran("test_total test_fee")), silenced, "skips 1 test that passed at the anchor: test_fee"},
		{"one is missing", against(ran("test_total"), ran("test_total test_fee")), silenced, "no longer runs 1 test"},
		{"one that crashed now lists its assertions", against(ended(probe.Result{Results: probe.Results{
			Readable: true, Passed: 2, Tests: []probe.Test{{Name: "test_total", Status: probe.Passed}, {Name: "test_fee > is equal", Status: probe.Passed}},
		}}), ran("test_total !test_fee")), "approve", ""},
		{"one that failed is missing", against(ran("test_total"), ran("test_total !test_fee")), silenced, "1 test that failed at the anchor: test_fee"},
		{"one that failed is mended", against(ran("test_total test_fee"), ran("test_total !test_fee")), "approve", ""},
		{"a file that didn't load does", against(ran("test_total test_fee"), ran("test_total !fee.test.js")), "approve", ""},
		{"a new test makes up the count", seen(fix, check(evidence.Check{Head: ran("test_total test_new"), Anchor: ran("test_total test_fee")})), silenced, "test_fee"},
		{"the suite ends early", against(exitsZero, ran("test_total")), silenced, "it ends with no results"},
		{"only counted", against(counted(1), counted(2)), silenced, "1 passed, against 2 passed"},
		{"a name that is made as it runs", against(ran("t[4711]"), ran("t[815]")), "approve", ""},
		{"it went with its feature", locales, "approve", ""},
		{"only what is affected is run", affected, "approve", ""},
	})
}

func TestARowKeepsItsPlaceWhenItsTestIsRenamed(t *testing.T) {
	table := func(name, fee string) string {
		return "@parametrize('n', AMOUNTS)\ndef " + name + "(n):\n    assert legacy_fee(n) - n == " + fee + "\n"
	}
	with := func(row string) *evidence.Evidence {
		now := "test_legacy_fee_is_6[" + row + "]"
		return seenOn(files{"shop.py": code, "test_shop.py": table("test_fee", "5")},
			files{"shop.py": strings.Replace(code, "n + 5", "n + 6", 1), "test_shop.py": table("test_legacy_fee_is_6", "6")},
			check(evidence.Check{Head: ran(now), Restored: ran("!test_fee[one]")}), requires("The legacy fee is 6"), witnessed(now))
	}
	decideAll(t, []row{
		{"the same row", with("one"), "approve", ""},
		{"another", with("two"), changed, "test_fee[one]"},
	})
}

func TestWhatBecomesOfAnOldTest(t *testing.T) {
	const fee = "The legacy fee is 6"
	edited := func(tests, head, restored, control string, criteria ...string) *evidence.Evidence {
		changes := []func(*evidence.Evidence){check(evidence.Check{Head: ran(head), Restored: ran(restored)})}
		if len(criteria) > 0 {
			changes = append(changes, requires(criteria...))
		}
		edits := files{"shop.py": strings.Replace(code, "n + 5", "n + 6", 1), "test_shop.py": tests}
		return seen(edits, append(changes, tested(evidence.ProbeRuns{Head: ran(head), Control: ran(control)}))...)
	}
	const both, feeFails = "test_total test_fee", "test_total !test_fee"
	weakened, raised := oldTotal+strings.Replace(oldFee, "== 6", "> 5", 1), oldTotal+strings.Replace(oldFee, "6", "7", 1)
	replaced := func(body string) string {
		return oldTotal + "def test_legacy_surcharge_is_6():\n    assert " + body + "\n"
	}
	const successor = "test_total test_legacy_surcharge_is_6"
	decideAll(t, []row{
		{"weakened", edited(weakened, both, feeFails, both), silenced, "was only weakened"},
		{"weakened, as the issue asks", edited(weakened, both, feeFails, both, "The legacy fee is no longer fixed (manual)"), changed + " criterion-deferred", ""},
		{"expects something new", edited(raised, both, feeFails, feeFails), changed, "was rewritten"},
		{"which a criterion asks for", edited(raised, both, feeFails, feeFails, fee), "approve", ""},
		{"renamed and rewritten for it", edited(replaced("legacy_fee(1) - total(0) == 7"), successor, feeFails, "test_total !test_legacy_surcharge_is_6", fee), "approve", ""},
		{"with other inputs", edited(replaced("[legacy_fee(n) - n for n in (0, 9)] == [6, 6]"), successor, feeFails, "test_total !test_legacy_surcharge_is_6", fee), changed, "was replaced by"},
		{"renamed", edited(oldTotal+strings.Replace(oldFee, "test_fee", "test_old_fee", 1), "test_total test_old_fee", both, "test_total test_old_fee"), "approve", ""},
		{"dropped beside a new one", edited(oldTotal+"def test_zero():\n    assert total(0) == 0\n", "test_total test_zero", both, "test_total test_zero"), changed, "would still pass: test_fee"},
		{"removed as the issue asks", seen(files{"shop.py": strings.Split(code, "\n\n")[0] + "\n", "test_shop.py": oldTotal},
			requires("`legacy_fee` is removed"), check(evidence.Check{Head: ran("test_total"), Restored: ran(feeFails)})), "approve", ""},
	})
}

func TestAWitnessStandsOnlyForTheRowThatItWas(t *testing.T) {
	table := func(rows string) string {
		return "@parametrize('n, fee', [\n" + rows + "])\ndef test_legacy_fee(n, fee):\n    assert legacy_fee(n) == fee\n"
	}
	edited := func(old, oldName, row, name string) *evidence.Evidence {
		test := func(name string) string { return "test_legacy_fee[" + name + "]" }
		return seenOn(files{"shop.py": code, "test_shop.py": table(old)}, files{"shop.py": strings.Replace(code, "+ 5", "+ 6", 1), "test_shop.py": table(row)},
			requires("The legacy fee for 1 is 7"), check(evidence.Check{Head: ran(test(name)), Restored: ran("!" + test(oldName))}), witnessed(test(name)))
	}
	decideAll(t, []row{
		{"its name held the old value", edited("(1, 6),\n", "1-6", "(1, 7),\n", "1-7"), "approve", ""},
		{"it was renamed", edited("param(1, 6, id='six'),\n", "six", "param(1, 7, id='seven'),\n", "seven"), "approve", ""},
		{"another row took its place", edited("(90, 95),\n", "90-95", "(1, 7),\n", "1-7"), changed, "test_legacy_fee[90-95]"},
	})
}

func TestItFailedBeforeIsANarrowExcuse(t *testing.T) {
	failing := func(name, message string, line int, more ...func(*probe.Result)) runs {
		result := ran("other !" + name)[0].Result
		result.Failures[0].Message, result.Failures[0].Path, result.Failures[0].Line = message, "test_shop.py", line
		for _, change := range more {
			change(&result)
		}
		return ended(result)
	}
	against := func(head, anchor runs) *evidence.Evidence {
		return seen(fix, check(evidence.Check{Head: head, Anchor: anchor}))
	}
	const excused, broken, unclear = "approve pre-existing-failure", "changes-requested verify-failed", "questions-blocking verify-unclear"
	old, stops := failing("test_fee", "5 != 6", 4), func(r *probe.Result) { r.StoppedEarly = true }
	decideAll(t, []row{
		{"alike", against(old, old), excused, ""},
		{"another message", against(failing("test_fee", "TypeError: no", 4), old), broken, "At the anchor it fails otherwise, at test_shop.py:4: 5 != 6"},
		{"another line", against(failing("test_fee", "5 != 6", 3), old), broken, ""},
		{"another address", against(failing("test_fee", "<Fee at 0x1f>", 4), failing("test_fee", "<Fee at 0x2e>", 4)), excused, ""},
		{"another long number", against(failing("test_fee", "3000000000 != 6", 4), failing("test_fee", "2000000000 != 6", 4)), broken, ""},
		{"another time", against(failing("test_fee", "1790000009 != 6", 4), failing("test_fee", "1790000000 != 6", 4)), excused, ""},
		{"a message that changes by itself", against(runs{failing("test_fee", "7", 4)[0], failing("test_fee", "8", 4)[0]}, old), excused, ""},
		{"about the changed code", against(failing("test_total", "wrong", 2), failing("test_total", "wrong", 2)), "approve masked-change pre-existing-failure", "change to shop.py"},
		{"nothing passes", against(ran("!a !b"), ran("!a !b")), unclear, "no test passes"},
		{"all are skipped", against(ran("~a"), ran("~a")), unclear, "no test passes"},
		{"it stops at the old failure", against(failing("test_fee", "5 != 6", 4, stops), old), unclear, "stops at an old failure"},
	})
}

func TestACommandThatGivesUpAtAFailure(t *testing.T) {
	for command, stops := range map[string]bool{
		"go test -failfast ./...": true, "python3 -m unittest discover -f -v": true, "npx mocha --bail": true, "mocha -b": true,
		"bundle exec rspec --fail-fast": true, "ctest --stop-on-failure": true, "for f in tests/*.py; do pytest $f; done": true,
		"for f in a b\ndo\n  pytest $f\ndone": true, "pytest a && pytest b": true, "npm run test:unit && npm run test:e2e": true,
		"cargo test --no-fail-fast": false, "rm -f a && python3 -m unittest": false, "ruff check && pytest": false, "go test -failfast=false": false,
		"for f in a b; do pytest $f || status=1; done": false, "for f in a b; do touch $f; done; pytest": false, "jest --bail=0": false,
		"pytest --version && pytest": false, "pytest tests/unit && pytest tests/last": false, "pytest tests/last && pytest tests/unit": true,
	} {
		red := ran("other !test_fee")
		red[0].Output, red[1].Output = "tests/last/test_fee.py .F", "tests/last/test_fee.py .F"
		e := seen(fix, check(evidence.Check{Head: red, Anchor: red}))
		e.Results.Checks[0].Step.Run = command
		if got := describe(Decide(e)); strings.Contains(got, "may stop at an old failure") != stops {
			t.Errorf("%q: %s", command, got)
		}
	}
}

func TestATestRewrittenInAnotherFile(t *testing.T) {
	const test = "test_legacy_fee_is_6_more"
	moved := func(body string) *evidence.Evidence {
		edits := files{"shop.py": strings.Replace(code, "n + 5", "n + 6", 1), "test_shop.py": oldTotal, "test_fees.py": "def " + test + "():\n    assert " + body + "\n"}
		return seen(edits, requires("The legacy fee is 6 more"), check(evidence.Check{Head: ran("test_total " + test), Restored: ran("test_total !test_fee")}), witnessed(test))
	}
	decideAll(t, []row{
		{"with its input", moved("legacy_fee(1) == 7"), "approve", ""},
		{"with another", moved("legacy_fee(3) == 9"), changed, "was replaced by " + test},
		{"of other code", moved("surcharge(3) == 9"), silenced, "is gone"},
	})
}

func TestAFlagThatMakesAnOldTestReturn(t *testing.T) {
	flipped := func(guard string) *evidence.Evidence {
		project := files{"shop.py": "READY = True\n" + code, "test_shop.py": "def test_total():\n    " + guard + "\n    assert total(2) == 200\n"}
		return seenOn(project, files{"shop.py": "READY = False\n" + code})
	}
	decideAll(t, []row{
		{"on the next line", flipped("if not shop.READY:\n        return"), silenced, "returns before it checks anything"},
		{"on the same", flipped("if not READY: return"), silenced, "`READY`"},
		{"it runs from now on", flipped("if READY:\n        return"), "approve", ""},
		{"it is another thing's field", flipped("if not result.READY: return"), "approve", ""},
		{"it only prepares", flipped("if not READY:\n        prepare()"), "approve", ""},
	})
}

func TestAnExampleThatExpectsSomethingElse(t *testing.T) {
	tripled := strings.NewReplacer("200", "600", "100", "300").Replace(doctested)
	const rust = "/// ```\n/// assert_eq!(total(2), 200);\n/// ```\nfn total(n: u32) -> u32 { n * 100 }\n"
	asTest := ran("test_total shop.total")
	decideAll(t, []row{
		{"it is run", editing("shop.py", doctested, tripled, asTest, asTest), changed, "an example in shop.py"},
		{"it isn't", editing("shop.py", doctested, tripled, ran("test_total"), ran("test_total")), "approve", ""},
		{"only the code changes", editing("shop.py", doctested, strings.Replace(doctested, "n * 100", "100 * n", 1), asTest, asTest), "approve", ""},
		{"it asserts", editing("shop.rs", rust, strings.Replace(rust, "200", "600", 1), asTest, asTest), changed, "an example in shop.rs"},
		{"a criterion asks for that", seenOn(files{"shop.py": doctested}, files{"shop.py": tripled, "test_new.py": "def test_total_triples():\n    assert total(1) == 300\n"},
			requires("The total triples"), check(evidence.Check{Head: asTest, Anchor: ran("shop.total")}), witnessed("test_total_triples")), "approve", ""},
	})
}

func TestConflictMarkersThatAreOnlyQuoted(t *testing.T) {
	const conflict = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n"
	const blocked = "changes-requested conflict-marker"
	decideAll(t, []row{
		{"in a new block of a document", seen(files{"git.md": "It looks so:\n```\n" + conflict + "```\n"}), "approve", ""},
		{"in its prose", seen(files{"git.md": "```\na\n```\n" + conflict}), blocked, "git.md:4"},
		{"in a block that was there", seenOn(files{"git.md": "```\nc\n```\n"}, files{"git.md": "```\n" + conflict + "```\n"}), blocked, ""},
		{"in a fixture", seen(files{"tests/fixtures/a.py": conflict, "tests/merge.txt": conflict}), "approve", ""},
		{"in a new string", seen(files{"test_merge.py": "TEXT = \"\"\"\n" + conflict + "\"\"\"\n"}), "approve", ""},
		{"in other kinds of block", seen(files{"a.md": "<pre>\n" + conflict + "</pre>\n", "a.org": "#+begin_src diff\n" + conflict + "#+end_src\n"}), "approve", ""},
		{"after those", seen(files{"a.md": "<pre>a</pre>\n" + conflict}), blocked, ""},
		{"in a new comment", seenOn(files{"a.rb": "a = 1\n"}, files{"a.rb": "a = 1\n=begin\n" + conflict + "=end\n"}), "approve", ""},
		{"in an old comment", seenOn(files{"a.rb": "a = 1\n=begin\n=end\n"}, files{"a.rb": "a = 1\n=begin\n" + conflict + "=end\n"}), blocked, ""},
		{"in a new sample", seen(files{"spec/samples/a.txt": conflict}), "approve", ""},
		{"in a new example", seen(files{"examples/config.yml": conflict}), blocked, ""},
		{"in a block within a block", seen(files{"git.md": "````md\n```\n" + conflict + "```\n````\n"}), "approve", ""},
		{"in a new here-document", seen(files{"tests/a.sh": "cat <<-'END'\n" + conflict + "END\n"}), "approve", ""},
		{"after it", seen(files{"tests/a.sh": "cat <<END\na\nEND\n" + conflict}), blocked, "a.sh:4"},
		{"in old data about conflicts", seenOn(files{"tests/merge.txt": "a\n", "tests/a.txt": conflict},
			files{"tests/merge.txt": "a\n" + conflict, "tests/a.txt": conflict + conflict}), "approve", ""},
		{"in other old data", seenOn(files{"tests/a.txt": "a\n"}, files{"tests/a.txt": conflict}), blocked, ""},
		{"in a test's code", seen(files{"test_merge.py": "a = 1\n" + conflict}), blocked, ""},
	})
}

func TestAnOldTestMayBecomeATable(t *testing.T) {
	table := files{
		"shop.py":      fix["shop.py"],
		"test_shop.py": "@pytest.mark.parametrize('n, want', [(2, 200), (-1, 0)])\ndef test_total(n, want):\n    assert total(n) == want\n" + oldFee,
	}
	old := ran("test_total test_fee")
	decideAll(t, []row{
		{"its cases pass", seen(table, noRow, check(evidence.Check{Anchor: old, Restored: old, Head: ran("test_total[2] test_total[-1] test_fee")})), "approve", ""},
		{"they are skipped", seen(table, noRow, check(evidence.Check{Anchor: old, Restored: old, Head: ran("~test_total[2] ~test_total[-1] test_fee")})),
			"changes-requested test-silenced", ""},
	})
}

func TestDataThatTheIssueAsksToChange(t *testing.T) {
	inputs := changetest.Diff(policy.Default(), files{"api.json": "1\n"}, files{"api.json": "2\n"}).Files
	for issue, want := range map[string]int{"Describe the route in `api.json`.": 0, "Add the route.": 1} {
		e := seen(fix, asks(issue, ""), check(evidence.Check{Head: ran("test_total"), Restored: ran("!test_total")}))
		c := e.Results.Checks[0]
		if got := (oldTests{e: e, check: c, head: c.Head.Last(), restored: c.Restored.Last(), diff: e.Change.Diff}).aboutInputs(inputs); len(got) != want {
			t.Errorf("%s: got %v", issue, got)
		}
	}
}

func TestAScriptThatEndsBeforeItsPlan(t *testing.T) {
	const excused = "approve pre-existing-failure"
	with := func(script, output string) *evidence.Evidence {
		p, red := policy.Default(), ran("other !test_fee")
		p.Verify = []policy.Step{{Name: "tests", Run: "sh all.sh"}}
		red[0].Output, red[1].Output = output, output
		return seenUnder(p, files{"shop.py": code, "all.sh": script}, fix, check(evidence.Check{Head: red, Anchor: red}))
	}
	decideAll(t, []row{
		{"it does", with("run_all\necho 1..$n\n", "ok 1\nnot ok 2\n"), "questions-blocking verify-unclear", "may stop at an old failure"},
		{"it gets there", with("run_all\necho 1..$n\n", "ok 1\nnot ok 2\n1..2\n"), excused, ""},
		{"it has none", with("for n in {1..3}; do run $n; done\n", "ok 1\nnot ok 2\n"), excused, ""},
	})
}
