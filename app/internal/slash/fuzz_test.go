package slash

import (
	"strings"
	"testing"

	"wavegate/fixtures"
)

func FuzzParse(f *testing.F) {
	fixtures.Corpus(f, "/wavegate review wave/1 abc1234\n```json\n{}\n```\n", "Thanks.\n\n/wavegate waive a-key Known\r\n/WAVEGATE status", "> /wavegate accept No\n\n- /wavegate rerun\n\n`a\n/wavegate ok`<!--\n/wavegate relock\n-->")
	f.Fuzz(func(t *testing.T, comment string) {
		calls := Parse(comment)
		if len(calls) > strings.Count(strings.ToLower(strings.ReplaceAll(comment, "\ufeff", "")), "/wavegate") {
			t.Fatalf("commands were made up: %q", calls)
		}
		// Whatever a comment says, it says nothing once it is quoted or fenced.
		fence := strings.Repeat("`", strings.Count(comment, "`")+3)
		for _, wrapped := range []string{"> " + strings.NewReplacer("\n", "\n> ", "\r", "\r> ").Replace(comment), fence + "\n" + comment + "\n" + fence} {
			if calls := Parse(wrapped); len(calls) > 0 {
				t.Fatalf("%q gave %q", wrapped, calls)
			}
		}
	})
}

// GitHub keeps a comment to 65,536 characters.
func BenchmarkGrowth(b *testing.B) {
	fixtures.Growth(b, 1<<16, fixtures.Units("/wavegate status\n", append(fixtures.CostlyMarkdown(), "/wavegate status `a`\n")...), func(text string) { Parse(text) })
}
