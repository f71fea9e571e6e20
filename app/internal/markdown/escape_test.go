package markdown

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	"wavegate/app/internal/slash"
	"wavegate/fixtures"
	"wavegate/review"
)

var hostile = rapid.Map(rapid.SliceOfN(rapid.SampledFrom(strings.Split(
	"a| |\n|`|``|```|*|_|~~|#|1|.|-|@|<b>|<!--|-->|[|]|(x)|!|\\|&#64;|>|:|https://x.invalid|www.x.invalid|fixes |GH-|/wavegate help|\x1b|é|=|+|    ", "|")), 1, 12),
	func(parts []string) string { return strings.Join(parts, "") })

// kinds parses Markdown as GitHub does, and returns the kinds of its nodes and its text outside code.
func kinds(markdown string) (all map[string]int, prose string) {
	all, source := map[string]int{}, []byte(markdown)
	_ = ast.Walk(goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if words, isText := n.(*ast.Text); entering && isText && n.Parent().Kind() != ast.KindCodeSpan {
			prose += string(words.Value(source))
		} else if n.Kind() == ast.KindCodeSpan {
			prose += " "
		} else if entering && !isText {
			all[n.Kind().String()]++
		}
		return ast.WalkContinue, nil
	})
	return all, prose
}

func TestNothingComesAlive(t *testing.T) {
	fixtures.SeedProperties(t)
	live, closing := regexp.MustCompile(`@\w|#\d|\bGH-\d`), regexp.MustCompile("\\bfixes (#|GH-|https:)|<!--|\x1b")
	rapid.Check(t, func(t *rapid.T) {
		theirs := hostile.Draw(t, "text")
		line, block := Text(theirs), Block(theirs)
		if all, prose := kinds(line + " end"); len(all) != 2 || all["Paragraph"] != 1 || live.MatchString(prose) {
			t.Fatalf("%q has %v", line, all)
		}
		if all, prose := kinds("| a | b |\n|-|-|\n| " + Text(theirs+"|"+theirs) + " | end |"); all["TableCell"] != 4 || !strings.HasSuffix(prose, "end") {
			t.Fatalf("%q breaks a table", line)
		}
		if all, prose := kinds(block + "end"); all["FencedCodeBlock"] != 1 || prose != "end" {
			t.Fatalf("%q ends early", block)
		}
		if both := line + "\n\n" + block + Plain(theirs); closing.MatchString(both) || len(slash.Parse(both)) > 0 {
			t.Fatalf("%q acts", both)
		}
	})
}

func TestCodeSummonsNobody(t *testing.T) {
	for code, want := range map[string]string{
		"@claude @codex (@a)":        "@·claude @·codex (@·a)",
		"@scope/pkg tool@latest a@b": "@scope/pkg tool@latest a@b",
	} {
		for _, got := range []string{Block(code), Code(code)} {
			if !strings.Contains(strings.ReplaceAll(got, zeroWidthSpace, "·"), want) {
				t.Errorf("%q became %q", code, got)
			}
		}
	}
}

func TestCutKeepsWholeCharacters(t *testing.T) {
	for limit := 3; limit < 12; limit++ {
		if got := Cut("aé€😀bcdefgh", limit); len(got) > limit || !utf8.ValidString(got) {
			t.Errorf("%d: %q", limit, got)
		}
	}
}

func TestBothFormsOfATestStayCode(t *testing.T) {
	fixtures.SeedProperties(t)
	rapid.Check(t, func(t *rapid.T) {
		f := review.Finding{Key: "k", Before: "</td>\n\n" + hostile.Draw(t, "before"), After: hostile.Draw(t, "after")}
		rendered := Renderer{}.Finding(f)
		if all, prose := kinds(rendered); all["FencedCodeBlock"] != 2 || all["HTMLBlock"] != 3 || strings.TrimSpace(prose) != "" {
			t.Fatalf("got %v and %q in %s", all, prose, rendered)
		}
	})
}
