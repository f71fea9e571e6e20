package contract

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"wavegate/fixtures"
	"wavegate/review/internal/input"
	"wavegate/review/internal/risk"
)

func parse(text string, labels ...string) (Contract, error) {
	return Parse(input.File{Name: "issue.md", Content: []byte(text)}, labels)
}

func texts(c Contract) []string {
	all := []string{}
	for _, criterion := range c.Criteria {
		all = append(all, criterion.Text)
	}
	return all
}

func TestIssueForms(t *testing.T) { checkForms(t, "testdata/") }

func TestTaskForms(t *testing.T) { checkForms(t, "testdata/tasks/") }

func checkForms(t *testing.T, folder string) {
	t.Helper()
	var expected map[string][]string
	data, _ := os.ReadFile(folder + "expected.json")
	if err := json.Unmarshal(data, &expected); err != nil {
		t.Fatal(err)
	}
	for name, want := range expected {
		content, err := os.ReadFile(folder + name)
		if err != nil {
			t.Fatal(err)
		}
		plain := strings.TrimPrefix(string(content), "\ufeff")
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
		saved := []string{string(content), utf16, strings.ReplaceAll(strings.ReplaceAll(plain, "\r", ""), "\n", "\r\n")}
		if ansi, err := charmap.Windows1252.NewEncoder().String(plain); err == nil {
			saved = append(saved, ansi)
		}
		for i, text := range saved {
			got, err := parse(text)
			if (err != nil) != (want == nil) || (err == nil && !slices.Equal(texts(got), want)) {
				t.Errorf("%s, saved the way %d: got %q, %v; want %q", name, i, texts(got), err, want)
			}
		}
	}
}

func TestKinOfTheForms(t *testing.T) {
	for issue, want := range map[string]string{
		"## Acceptance criteria\n### Cart\n- a\n### Notes\n- x\n### Mail\n- b\n## Other\n- y":  "a|b",
		"## Acceptance criteria\n**Cart**\n- a\n**Mail**\n- b\n**Out of scope**\n- x":          "a|b",
		"## Acceptance criteria\n- a\n\n**Nice to have**\n- x":                                 "a",
		"**Acceptance criteria**\n**Cart**\n- a\n\n**Mail**\n- b":                              "a|b",
		"**Acceptance criteria**\n- a\n**Design**\n- x":                                        "a",
		"## Acceptance criteria\n- [ ] a\n  - [ ] b\n  - [ ] c":                                "a|b|c",
		"## Acceptance criteria\n- Cart:\n  - [ ] b\n  - [ ] c":                                "Cart: b|Cart: c",
		"## Acceptance criteria\n- [ ] Shows:\n  - b\n  - c":                                   "Shows: b; c",
		"## Acceptance criteria\nAll of these:\n- a\n\nAnd:\n\n1. b":                           "a|b",
		"## Acceptance criteria\n- a\n  - probe: `x`\n\x1b[1m- b\x1b[0m":                       "a|b",
		"## Acceptance criteria\n- a\n  probe: `x`\n  and b":                                   "a and b",
		"## Acceptance criteria\n- a\n  probe:\n  `x\n  y`\n  and b":                           "a and b",
		"## Requirements\n- a\n## Plan\n- [ ] b":                                               "a|b",
		"## Acceptance criteria\n- a\n  - b (preserved)":                                       "a|b",
		"## Acceptance criteria\n- Liveness probe: `/up` gives `~~x~~`":                        "Liveness probe: `/up` gives `~~x~~`",
		"## Acceptance criteria\n- a\n## Definition of done\n- b":                              "a|b",
		"## Acceptance criteria\nIt works\nIt is fast, even\nwhen busy":                        "It works|It is fast, even when busy",
		"## Acceptance criteria\n- Given a\n- When b\n- Then c\n- Given d\n- Then e":           "Given a When b Then c|Given d Then e",
		"## Acceptance criteria\n```gherkin\nFeature: f\nScenario: s\n Given a\n Then b\n```":  "Scenario: s Given a Then b",
		"## Acceptance criteria\n### AC1: a\n### AC2: b":                                       "AC1: a|AC2: b",
		"## Acceptance criteria\n\n    - a\n    - b":                                           "a|b",
		"## Acceptance criteria\n> - a\n> - b":                                                 "a|b",
		"## Acceptance criteria\n|Given|When|Then|\n|-|-|-|\n|a|b|c|":                          "Given a When b Then c",
		"##Acceptence Critera\n• a\n• b":                                                       "a|b",
		"## 3. Acceptance Criteria (must all hold)\n[ ] a\n[x] b":                              "a|b",
		"Text.\nAcceptance criteria: a holds\n\nNotes: x":                                      "a holds",
		"**Done when** a holds":                                                                "a holds",
		"<details><summary>Acceptance criteria</summary>\n<ul><li>a</li><li>b</li></ul>":       "a|b",
		"## 受け入れ基準\n・割引される\n## メモ\n- x":                                                        "割引される",
		"## Критерии приемки\n- скидка":                                                        "скидка",
		"## Akzeptanzkriterien\n- a\n## Aufgaben\n- [ ] x":                                     "a",
		"## Vigezo\n- [ ] a\n* [ ] b":                                                          "a|b",
		"### What we need\n- a\n- b":                                                           "a|b",
		"**What's needed:**\n1. a":                                                             "a",
		"## Requirements\n- a\n## Notes\n- x":                                                  "a",
		"- [x] I have searched the issues\n\nIt crashes.":                                      "",
		"> ## Acceptance criteria\n> - [ ] x\n\nThe acceptance criteria come later.":           "",
		"## Acceptance criteria\n- `<!-- a -->` stays\n- __init__ and a*b*c\n- ~~x~~ [b](url)": "`<!-- a -->` stays|__init__ and a*b*c|[b](url)",
	} {
		if got, err := parse(issue); err != nil || strings.Join(texts(got), "|") != want {
			t.Errorf("%s\n got %q, %v\nwant %q", issue, texts(got), err, want)
		}
	}
}

func TestWholeContract(t *testing.T) {
	got, err := parse(strings.ReplaceAll(`Base: wave/41-parent

## Acceptance criteria
- [ ] Ten off
  - probe: 'go test ./cart -run "A|B"'
- [ ] Same totals (Preserved) (probe: 'make check')
- [ ] Mail (prod-gated, needs: smtp, dns)
  - [ ] Logo
- [ ] Prints '(preserved)'
  - Probe:
    '''sh
    ./a
    '''

Also be quick.

## Files
- cart/**
- do not touch cart/tax/**
- web/*
- 'docs\cart.md' (new), 'Makefile.am'
- api/ - the routes

## Risk
Isolated refactor: one package

## Tasks
- [ ] Migrate
`, "'", "`"), "bug")
	gated := []string{"prod-gated", "needs: smtp", "needs: dns"}
	want := Contract{
		Criteria: []Criterion{
			{Text: "Ten off", Probe: `go test ./cart -run "A|B"`, Markers: []string{}, Kind: "behaviour"},
			{Text: "Same totals", Probe: "make check", Markers: []string{"preserved"}, Kind: "preserved"},
			{Text: "Mail", Probe: "", Markers: gated, Kind: "behaviour"},
			{Text: "Logo", Probe: "", Markers: gated, Kind: "behaviour"},
			{Text: "Prints `(preserved)`", Probe: "./a", Markers: []string{}, Kind: "behaviour"},
		},
		Excluded: []string{"cart/tax/**"},
		Files:    []string{"cart/**", "web/*", "docs/cart.md", "Makefile.am", "api/"}, Risk: risk.Isolated, Base: "wave/41-parent",
		Notes: []string{`"Also be quick." stands beside the list of criteria, and was not read as one`, `the checklist that starts "Migrate" was not read as criteria`},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
	for path, want := range map[string]bool{"cart/a/b.go": true, "api/x": true, "cart/tax/a.go": false, "web/deep/a": false, "cartography.go": false, "docs/other.md": false} {
		if got.Allows(path) != want {
			t.Errorf("Allows(%s) isn't %v", path, want)
		}
	}
	if got, _ := parse("", "risk/public-api-change"); got.Risk != risk.PublicAPI {
		t.Errorf("from a label: %q", got.Risk)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for issue, want := range map[string]string{
		"a\n\n## Acceptance criteria\nTBD": `issue.md:3: the section "Acceptance criteria" holds no criterion`,
		"- [ ] one\n\nx\n\n- [ ] two":      "issue.md:5: there are 2 checklists",
		"## Files\n- cart/[a":              `issue.md:2: "cart/[a" is not a valid file pattern`,
		"## Risk\nmechanicle":              `issue.md:2: "mechanicle" is not a risk class`,
		"\x89PNG\x00\x00":                  "issue.md: this is not a text file",
	} {
		if _, err := parse(issue); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", issue, err, want)
		}
	}
}

func TestNoItemIsLost(t *testing.T) {
	fixtures.SeedProperties(t)
	rapid.Check(t, func(t *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "") }
		issue := pick("", "Intro\n\n", "## Why\n- x\n\n") + pick("## Acceptance criteria", "**Done when:**", "Acceptance criteria:") + "\n"
		words := rapid.SliceOfN(rapid.StringMatching(`item[a-z]{4}`), 1, 8).Draw(t, "words")
		for _, word := range words {
			issue += pick("", "", "\n", "  ") + pick("- ", "* [ ] ", "1. ", "-", "• ", "- [x] ", "2) ") + word + "\n"
		}
		got, err := parse(issue + pick("", "\n## Notes\n- x"))
		for _, word := range words {
			if err != nil || !strings.Contains(strings.Join(texts(got), " "), word) {
				t.Fatalf("%s is lost from\n%s\ngot %q, %v", word, issue, texts(got), err)
			}
		}
	})
}
