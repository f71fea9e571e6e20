package main

import (
	"cmp"
	"strings"
	"testing"

	"wavegate/gitops"
)

// weakening is a test's text, and what each strength makes of it. A line is new unless it starts
// with "old ". No something means that the assertion can only be stripped.
type weakening struct{ text, stripped, something string }

const refused = "refused"

func checkWeakenings(t *testing.T, file, before, after string, cases []weakening) {
	t.Helper()
	for _, c := range cases {
		var hunks []gitops.Hunk
		for i, line := range strings.Split(c.text, "\n") {
			number := i + 1 + strings.Count(before, "\n")
			switch last := len(hunks) - 1; {
			case strings.HasPrefix(line, "old "):
			case last >= 0 && hunks[last].Line+len(hunks[last].Added) == number:
				hunks[last].Added = append(hunks[last].Added, line)
			default:
				hunks = append(hunks, gitops.Hunk{Line: number, Added: []string{line}})
			}
		}
		text := before + strings.ReplaceAll(c.text, "old ", "") + after
		for to, want := range map[strength]string{stripped: c.stripped, something: cmp.Or(c.something, c.stripped)} {
			got, count, ok := weaken(file, text, hunks, to)
			if got = strings.TrimSuffix(strings.TrimPrefix(got, before), after); !ok {
				got = refused
			}
			counts := ok && before+want+after != text && (to == stripped || c.something != "")
			if got != want || (count > 0) != counts {
				t.Errorf("%q at strength %d: got %q, counting %d; want %q", c.text, to, got, count, want)
			}
		}
	}
}

func TestWeakensGo(t *testing.T) {
	checkWeakenings(t, "a_test.go", "package a\nfunc TestA(t *testing.T) {\n", "\n}\n", []weakening{
		{"if want != got {\nt.Errorf(\"%v\",\nwant)\n}", "if want != got {\nt.Logf(\"%v\",\nwant)\n}", "if interface{}(got) == nil {\nt.Errorf(\"%v\",\nwant)\n}"},
		{
			"if !reflect.DeepEqual(f(), b) {\nt.FailNow()\n}", "if !reflect.DeepEqual(f(), b) {\nt.Log()\n}",
			"if interface{}(f()) == nil {\nt.FailNow()\n_ = !reflect.DeepEqual(f(), b)\n}",
		},
		{"if !a.Equal(b) { t.Error(a.Equal, b) }", "if !a.Equal(b) { t.Log(a.Equal, b) }", "if interface{}(a) == nil { t.Error(a.Equal, b) }"},
		{"if err := f(); err != nil { t.Fatal(err.Error()) }", "if err := f(); err != nil { t.Log(err.Error()) }", ""},
		{"if a {} else { t.Fatal() }", "if a {} else { t.Log() }", ""},
		{"old t.Fatal()\nf() // t.Fatal()", "t.Fatal()\nf() // t.Fatal()", ""},
		{"f(`t.Fatal()`)\nt.Fatal()", "f(`t.Fatal()`)\nt.Log()", ""},
		{"rows = append(rows, 3)\nold check(rows)\nt.Fatal()", refused, ""},
		{"if a != 2 {\nold t.Fatal(err)\nold }\nif err != nil {\nold t.Fatal()\nold }", refused, ""},
		{"require.Equal(t, 1, a)", refused, ""},
		{"f()\n// Output: 1", refused, ""},
		{"compare(t, a)", refused, ""},
		{"if {", refused, ""},
	})
}

func TestWeakensPython(t *testing.T) {
	checkWeakenings(t, "test_a.py", "", "\n", []weakening{
		{"assert f(1, 2) == 3, 'a == b'  # why", "f(1, 2)  # why", "assert f(1, 2) is not None  # why"},
		{"assert (\n  'x' in f()\n)", "f()", "assert f() is not None"},
		{"assert a + \\\n  b > 1", "(a + \\\n  b)", "assert (a + \\\n  b) is not None"},
		{"assert a == 1 and f()", "(a == 1 and f())", "assert (a == 1 and f()) is not None"},
		{"assert f() is None", "f()", ""},
		{"assert not f()", "(not f())", ""},
		{"self.assertEqual(\n  expected,\n  f(')'),\n)", "f(')')", "self.assertIsNotNone(f(')'))"},
		{"self.assertTrue(x for x in a)", "(x for x in a)", "self.assertIsNotNone(x for x in a)"},
		{"self.assertIsNone(f())", "f()", ""},
		{"with pytest.raises(E, match='a'):\n  f()\n  self.fail()", "with " + suppress + ":\n  f()\n  None", ""},
		{"self.assertRaisesRegex(E, 'a', f, 1)", "with " + suppress + ": __import__('functools').partial(f, 1)()", ""},
		{"with raises(E):\n  f()", "with " + suppress + ":\n  f()", ""},
		{"raise AssertionError('a')", "pass", ""},
		{"'''\nassert a\n'''", "'''\nassert a\n'''", ""},
		{"def check_a(a):\n  assert a\ncheck_a(1)", "def check_a(a):\n  a\ncheck_a(1)", "def check_a(a):\n  assert a is not None\ncheck_a(1)"},
		{"assert a\nself.check_a(1)", refused, ""},
		{"with pytest.raises(E) as caught:\n  f()", refused, ""},
		{"mock.assert_called_once()", refused, ""},
		{"old self.assertEqual(\nold   a,\n  2)", refused, ""},
	})
}

func TestWeakensScripts(t *testing.T) {
	const (
		ignored  = ")(); } catch (ignored) { /* expected */ }"
		responds = ".expect(function (res) { if (res === undefined) throw new Error('no response') })"
	)
	checkWeakenings(t, "a.test.js", "", "\n", []weakening{
		{"st.deepEqual(\n  f(/[/)']/, `)`),\n  b, 'c'\n);", "f(/[/)']/, `)`);", "st.notEqual(f(/[/)']/, `)`), undefined);"},
		{"t.same([f()], b)\nt.end()", "void ([f()])\nt.end()", "t.notEqual([f()], undefined)\nt.end()"},
		{"t.equal(a.error, undefined)", "a.error", ""},
		{"old { t.plan(1)\nt.ok(a) }\nt.ok(b)", "{ t.plan(1)\nvoid (a, t.pass()) }\nb", "{ t.plan(1)\nt.notEqual(a, undefined) }\nt.notEqual(b, undefined)"},
		{"st['throws'](() => { t.notOk(a) }, E);", "try { (() => { a }" + ignored, ""},
		{"t.doesNotThrow(f)", "void ((f)())", ""},
		{"assert.equal(1, f())", "f()", "assert.notStrictEqual(f(), undefined)"},
		{"await assert.rejects(f(), E)", "await Promise.resolve(f()).catch(() => {})", ""},
		{"assert.fail('a')", "void 0", ""},
		{"expect(f())\n  .not.toBe(1)", "f()", "expect(f()).toBeDefined()"},
		{"await expect(f()).resolves.toBe(1)", "await f()", "await expect(f()).resolves.toBeDefined()"},
		{"expect(a).to.be.true", "a", "expect(a).to.not.equal(undefined)"},
		{"expect(a).toBeUndefined()", "a", ""},
		{"expect(() => f()).toThrow(E)", "try { (() => f()" + ignored, ""},
		{"g()\nf(1)\n  .a[0].should.equal(b)", "g()\nf(1)\n  .a[0]", "g()\nf(1)\n  .a[0].should.not.equal(undefined)"},
		{"(function () { f() }).should.throw()", "try { ((function () { f() })" + ignored, ""},
		{"should.not.exist(err)", "err", ""},
		{"get().expect('A', 'b').expect(200, done)", "get().end(function () { done() })", "get()" + responds + responds + ".end(done)"},
		{"get().expect(200, () => { assert.ifError(e) })", "get().end(() => { e })", "get()" + responds + ".end(() => { e })"},
		{"// t.ok(a)", "// t.ok(a)", ""},
		{"return t.throws(f)", refused, ""},
		{"t.matchSnapshot(a, 'b')", refused, ""},
		{"assert.unheardOf(a)", refused, ""},
		{"t.ok(a)\nrunTest(t, suite)", refused, ""},
		{"t.equal(", "t.equal(", ""},
	})
}
