package lang

import (
	"slices"
	"strings"
	"testing"
)

func TestHowMuchATestChecks(t *testing.T) {
	wrap := map[string]string{
		"py": "def test_a(self):\n    %\n", "js": "test('a', (t) => {\n  %\n})\n", "go": "package a\nfunc TestA(t *testing.T) {\n\t%\n}\n",
		"rs": "#[test]\nfn a() {\n    %\n}\n",
	}
	for want, bodies := range map[Strength]string{
		ChecksNothing: `py total(1)
			py expected = 5¶    total(expected)  # assert it
			js total(1)¶  t.end()
			go t.Parallel()¶	Total(1)
			go t.Run("b", func(t *testing.T) {¶		Total(1)¶	})
			rs total(1);`,
		ChecksSuccess: `py assert render(1)
			py self.assertTrue(result)
			js assert.ok(total(1))
			js t.doesNotThrow(() => total(1))
			js expect(total(1)).toBeTruthy()
			go if _, err := Total(1); err != nil {¶		t.Fatal(err)¶	}
			go require.NoError(t, err)
			go cart := mustLoad(t, "a")¶	Total(cart)
			py out = check_output(["shop"])
			rs assert!(parse("a").is_ok());`,
		ChecksExistence: `py assert total(1) is not None¶    assert out
			py assert isinstance(total(1), int)
			py assert total(1, tax=2) is not None
			py self.assertIsNotNone(¶        total(1),¶    )
			js expect(total(1)).toBeDefined()
			js assert.equal(typeof total(1), 'number')
			js t.notEqual(total(1), undefined, 'is there')
			js assert.ok(total(1) !== undefined);
			go if got, err := Total(1); err != nil || got == nil {¶		t.Fatal(err)¶	}
			go if lines := mustLoad(t, "a"); len(lines) == 0 {¶		t.Fail()¶	}
			go if Totals(1)[0] == nil {¶		t.Fail()¶	}
			rs assert!(total(1).is_some());`,
		ChecksValue: `py assert total(1) is not None¶    assert total(1) == 100
			py assert total(1) is None
			py assert total(1)==100 and fee is not None
			js for (const n of CASES) {¶    await t.test(n, () => assert.equal(total(n), 100));¶  }
			py assert is_valid("a")
			py assert "a" in render(1)
			py assert render(1).startswith("a")
			py with pytest.raises(ValueError):¶        total(-1)
			py self._compare(1, 100)
			js t.equal(total(1), 100)
			js assert.ok(total(1) > 99)
			js assert.throws(() => total(-1))
			js request(app).get('/')¶  .expect(200, done)
			js total(1).should.equal(100)
			go if Total(1) != 100 {¶		t.Fail()¶	}
			go if _, err := Total(-1); err == nil {¶		t.Fail()¶	}
			go roundTrip(t, 1)
			js const err = assert.throws(() => total(-1))
			go err := expectFailure(t, -1)
			rs assert_eq!(total(1), None);`,
	} {
		for line := range strings.Lines(bodies) {
			extension, body, _ := strings.Cut(strings.TrimSpace(line), " ")
			source := Source{"a_test." + extension, strings.Replace(wrap[extension], "%", strings.ReplaceAll(body, "¶", "\n"), 1)}
			if got := source.Tests()[0].Strength(source.Path); got != want {
				t.Errorf("%s: want %d, got %d", strings.TrimSpace(line), want, got)
			}
		}
	}
	for text, want := range map[string]Strength{
		"test('a', () => assert.equal(total(1), 100))\n": ChecksValue, "test('a', () => assert.ok(total(1)))\n": ChecksSuccess,
		"test('a', () => { total(1) })\n": ChecksNothing,
	} {
		if got := (Source{"a.test.js", text}).Tests()[0].Strength("a.test.js"); got != want {
			t.Errorf("%s: want %d, got %d", text, want, got)
		}
	}
}

func FuzzAssertions(f *testing.F) {
	f.Add("")
	f.Add("if a {\n\tt.Fatal(\n")
	f.Add("assert (\n")
	f.Fuzz(func(t *testing.T, text string) {
		lines := slices.Collect(strings.Lines(text))
		for _, a := range Assertions("a_test.go", lines) {
			if a.Line < 0 || a.Line >= len(lines) {
				t.Fatalf("%+v is outside %q", a, lines)
			}
		}
	})
}

func TestAShellHelperThatIsGivenOutputChecksAValue(t *testing.T) {
	for line, want := range map[string]Strength{
		`is "it keeps the order" "$(envf list)" "A B"`: ChecksValue,
		`same 'the status' 1 "$status"`:                ChecksValue,
		`printf '%s\n' "$value"`:                       ChecksNothing,
		`envf set A 9`:                                 ChecksNothing,
	} {
		if got := (Test{Lines: []string{line}}).Strength("a.test.sh"); got != want {
			t.Errorf("%s: want %d, got %d", line, want, got)
		}
	}
}
