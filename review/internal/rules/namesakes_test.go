package rules

import (
	"strings"
	"testing"

	"wavegate/review/internal/evidence"
)

// Node and Mocha print no file for a test that passes.
func TestNamesakesInDifferentFiles(t *testing.T) {
	const (
		a    = "test('works', () => {\n  assert.equal(total(2), 200)\n})\n"
		b    = "test('works', () => {\n  assert.equal(fee(1), 6)\n})\n"
		more = "test('more', () => {\n  assert.ok(open())\n})\n"
	)
	project := files{"shop.js": "a = 1\n", "a.test.js": a, "b.test.js": b + more}
	on := func(edits files, c evidence.Check, changes ...func(*evidence.Evidence)) *evidence.Evidence {
		edits["shop.js"] = "a = 2\n"
		return seenOn(project, edits, append(changes, check(c))...)
	}
	// failingIn gives the failures of a run their files, in order.
	failingIn := func(tests string, paths ...string) runs {
		result := ran(tests)[0].Result
		for i, path := range paths {
			result.Failures[i].Path, result.Failures[i].Line = path, 2
		}
		return ended(result)
	}
	all, one := ran("works works more"), ran("works more")
	inA, inB := failingIn("!works works more", "a.test.js"), failingIn("works !works more", "b.test.js")
	rewritten := strings.Replace(b, "6", "7", 1) + more
	decideAll(t, []row{
		{"both run", on(files{}, evidence.Check{Head: all, Anchor: all}), "approve", ""},
		{"one is skipped", on(files{}, evidence.Check{Head: ran("works ~works more"), Anchor: all}), silenced, "skips 1 test"},
		{"one is missing", on(files{}, evidence.Check{Head: one, Anchor: all}), silenced, "no longer runs 1 test"},
		{"a new one makes up for it", on(files{"c.test.js": b}, evidence.Check{Head: all, Anchor: all, WithoutNewTests: one}), silenced, "no longer runs 1 test"},
		{"one was always skipped", on(files{}, evidence.Check{Head: ran("works ~works more"), Anchor: ran("works ~works more")}), "approve", ""},
		{"one fails, and is deleted", on(files{"b.test.js": more}, evidence.Check{Head: one, Restored: inB}), silenced, "is gone"},
		{"while the other's file changes", on(files{"a.test.js": a + "\n", "b.test.js": more}, evidence.Check{Head: one, Restored: inB}), silenced, "b.test.js The test works is gone"},
		{"one fails, and is skipped", on(files{"b.test.js": strings.Replace(b, "test(", "test.skip(", 1) + more},
			evidence.Check{Head: ran("works ~works more"), Restored: inB}), silenced, "is now skipped"},
		{"one is moved", on(files{"b.test.js": more, "c.test.js": b}, evidence.Check{Head: all, Anchor: all, Restored: all}), "approve", ""},
		{"one is rewritten, and the other always failed", on(files{"b.test.js": rewritten},
			evidence.Check{Head: inA, Anchor: inA, Restored: failingIn("!works !works more", "a.test.js", "b.test.js")}), changed + " pre-existing-failure", "b.test.js:1"},
		{"now the other fails", on(files{"b.test.js": b + more + "\n"}, evidence.Check{Head: inB, Anchor: inA}), "changes-requested verify-failed", ""},
		{"a name that one test repeats", on(files{}, evidence.Check{Head: ran("equal"), Anchor: ran("equal equal")}), "approve", ""},
	})
}

func TestANamesakesPassMakesNoWitness(t *testing.T) {
	p := evidence.ProbeRuns{Head: ran("works ~works"), Control: ran("works !works")}
	if failures := EarnestFailures(p, p.Control); len(failures) > 0 {
		t.Errorf("a test that the head skips counts: %v", failures)
	}
}
