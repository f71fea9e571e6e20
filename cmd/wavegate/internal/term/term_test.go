package term

import (
	"strings"
	"testing"

	"wavegate/app"
	"wavegate/review"
)

func TestPrinter(t *testing.T) {
	const pipe, words = 0, "one two three four five six seven"
	clean := func(branch string) review.MatrixRow {
		return review.MatrixRow{Sibling: review.Sibling{Branch: branch, Status: review.PredictedClean}}
	}
	for _, tc := range []struct {
		name   string
		width  int
		colour bool
		print  func(*Printer)
		want   string
	}{
		{"colour", 80, true, func(p *Printer) { p.Line(Red, "no") }, "\x1b[1;31mno\x1b[0m\n"},
		{"no colour", 80, false, func(p *Printer) { p.Line(Red, "no") }, "no\n"},
		{
			"control characters", pipe, false, func(p *Printer) { p.Line(Plain, "\x1b[2J\r\u202e\té") },
			`\x1b[2J\r\u202e    é` + "\n",
		},
		{
			"an item wraps under itself", 23, false, func(p *Printer) { p.Item(Bold, "→  ", words) },
			"→  one two three four\n   five six seven\n",
		},
		{"but not in a pipe", pipe, false, func(p *Printer) { p.Item(Bold, "- ", words) }, "- " + words + "\n"},
		{
			"nor inside a word", 22, false, func(p *Printer) { p.Item(Bold, "- ", "a/very/long/path/to/a/file.go") },
			"- a/very/long/path/to/a/file.go\n",
		},
		{
			"verbatim lines", 20, false, func(p *Printer) { p.Verbatim(Plain, "| ", words+"\nend") },
			"| " + words + "\n| end\n",
		},
		{
			"two forms of a test", pipe, false, func(p *Printer) { p.contrast("é\n\tb == 1", "\x1b") },
			"    │ Before:    │ After:\n    │ é          │ \\x1b\n    │     b == 1 │\n",
		},
		{
			"too wide for two columns", 20, false, func(p *Printer) { p.contrast("a", "") },
			"    │ Before:\n    │ a\n    │ After:\n    │ (nothing)\n",
		},
		{
			"a board", pipe, false, func(p *Printer) {
				p.Board(app.Board{Name: "shop", Rows: []app.Row{
					{
						ID:     "9",
						Wave:   "first",
						Branch: "a",
						Status: app.Status{State: app.Landed, Detail: "Done.", FixRounds: 2},
					},
					{ID: "10", Wave: "second", Branch: "b", Status: app.Status{State: app.Pending, Detail: "Hidden."}},
				}})
			}, `shop  [##########----------]  2 rows: 1 landed, 1 pending

first
  9   landed        a; fix rounds: 2
                    Done.

second
  10  pending       b
`,
		},
		{
			"a grid", pipe, false, func(p *Printer) {
				p.grid(&review.Matrix{
					Base:   "main",
					Rows:   []review.MatrixRow{clean("a"), clean("bb"), clean("c")},
					Pairs:  []review.Pair{{A: "a", B: "bb", Status: review.PredictedConflict}},
					Breaks: []review.Break{{Branches: []string{"a", "c"}}},
				})
			}, `
        1 2 3
  1 a   \ X !
  2 bb  X \ ?
  3 c   ! ? \

    · clean   X conflict   ! break   ? not predicted   The diagonal is the merge with main.
`,
		},
		{
			"a finding", pipe, false, func(p *Printer) {
				p.findings(&review.Record{Findings: []review.Finding{{
					Key: "key", Effect: review.Change, Blocking: true, Path: "a.go", Line: 3,
					Disposition: review.Unsettled,
					Message:     "It fails.", Output: "FAIL\n", Recommendation: "Run this:\ngo test",
				}}}, "Blocking", Red, review.Change)
			}, "\nBlocking\n  key a.go:3\n    It fails.\n    │ FAIL\n    → Run this:\n        go test\n",
		},
	} {
		var out strings.Builder
		tc.print(&Printer{out: &out, width: tc.width, colour: tc.colour})
		if out.String() != tc.want {
			t.Errorf("%s: got\n%s\nwant\n%s", tc.name, &out, tc.want)
		}
	}
}

func TestADocumentIsEscapedOnlyForATerminal(t *testing.T) {
	for width, want := range map[int]string{0: "a\x1b\r\n", 80: `a\x1b` + "\n"} {
		if got := (&Printer{width: width}).Document("a\x1b\r\n"); got != want {
			t.Errorf("width %d: got %q, want %q", width, got, want)
		}
	}
}

func TestProgressErasesTheLinesThatItDrew(t *testing.T) {
	var out strings.Builder
	p := &Progress{printer: &Printer{out: &out, width: 20}}
	p.Report(review.Activity{Name: "verify"})
	p.Report(review.Activity{Name: "verify", Result: "passed, after a long time"})
	p.draw(0)
	p.Above(func() { out.WriteString("done\n") })
	if want := "  verify: passed, \n\r\x1b[1A\x1b[Jdone\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}
