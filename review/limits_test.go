package review

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"wavegate/fixtures"
	"wavegate/gitops"
	"wavegate/review/internal/contract"
	"wavegate/review/internal/input"
)

func inputFile(text string) File { return File{Name: "input", Content: []byte(text)} }

func readAsPolicy(text string) error { return CheckPolicy(inputFile(text)) }

func readAsPlan(text string) error {
	_, err := ReadPlan(inputFile(text))
	return err
}

func readAsReport(text string) error {
	_, err := ReadReport(inputFile(text))
	return err
}

func readAsIssue(text string) error {
	read, err := ReadIssue(inputFile(text), nil)
	contract.Wishes(inputFile(text), read.Criteria)
	return err
}

func readAsDescription(text string) error {
	_, err := contract.ParseDescription(inputFile(text), nil)
	return err
}

// multiplyingAliases returns YAML in which each line holds the one before it ten times.
func multiplyingAliases(lines int) string {
	text := "verify:\n- &a0 {run: a}\n"
	for n := 1; n < lines; n++ {
		text += fmt.Sprintf("- &a%d {<<: [%s*a%d], name: n%[1]d}\n", n, strings.Repeat(fmt.Sprintf("*a%d, ", n-1), 9), n-1)
	}
	return text
}

func TestAnInputPastALimitIsRefusedByName(t *testing.T) {
	nested := strings.Repeat("[", 30_000) + strings.Repeat("]", 30_000)
	for _, c := range []struct {
		read       func(string) error
		text, want string
	}{
		{readAsPolicy, "protected: " + nested, "nested more than 32 deep"},
		{readAsPlan, "waves: " + nested, "nested more than 32 deep"},
		{readAsPolicy, "protected:\n" + strings.Repeat("- ", 30_000) + "a", "nested more than 32 deep"},
		{readAsPolicy, strings.Repeat("k", 201) + ": a", "longer than 200 bytes"},
		{readAsPolicy, strings.Repeat("k", 201) + " # c\n: [a]", "longer than 200 bytes"},
		{readAsPolicy, "? &a " + strings.Repeat("k", 201) + "\n: [a]", "longer than 200 bytes"},
		{readAsIssue, strings.Repeat("|a", 200) + "|\n" + strings.Repeat("|-", 200) + "|\n" + strings.Repeat("x\n", 200), "more cells than characters"},
		{readAsPolicy, fixtures.Repetition{Start: "env:\n", Unit: "  A§: b\n"}.Text(40_000), "more than 2000 keys"},
		{readAsPolicy, "protected:\n" + strings.Repeat("- a\n", 25_000), "more than 50000 keys, values and signs"},
		{readAsPolicy, multiplyingAliases(12), "repeat too much"},
		{readAsPolicy, "verify: [&a {<<: *a}]", "leads back to itself"},
		{readAsPolicy, "protected: ['" + strings.Repeat("{a,b}", 10) + "']", "more than 1000 patterns"},
		{readAsIssue, "## Files\n- `" + strings.Repeat("{a,b}", 10) + "/x.go`", "more than 1000 patterns"},
		{readAsIssue, strings.Repeat("- ", 32_000) + "a", "nested more than 20 deep"},
		{readAsDescription, strings.Repeat("- > ", 16_000), "nested more than 20 deep"},
		{readAsIssue, strings.Repeat("a", input.Largest+1), "larger than 1 MiB"},
		{readAsReport, `{"nextSteps": ` + nested + "}", "JSON"},
	} {
		fault, isInput := errors.AsType[*gitops.InputError](c.read(c.text))
		if !isInput || !strings.Contains(fault.Problem, c.want) || fault.Mend == "" {
			t.Errorf("%.40q: got %.200v, want %q", c.text, fault, c.want)
		}
	}
}

func TestAnInputWithinTheLimitsIsRead(t *testing.T) {
	for _, c := range []struct {
		read func(string) error
		text string
	}{
		{readAsPolicy, "protected:\n" + strings.Repeat("- a\n", 20_000)},
		{readAsPolicy, multiplyingAliases(4)},
		{readAsPlan, fixtures.Repetition{Start: "version: 1\nname: p\nwaves:\n- name: w\n  rows:\n", Unit: "  - {id: r§, issue: §.md, branch: b§}\n"}.Text(80_000)},
		{readAsIssue, "## Acceptance criteria\n" + strings.Repeat("- ", 19) + "[ ] It works\n```\n" + strings.Repeat("- ", 100) + "\n```\n"},
	} {
		if err := c.read(c.text); err != nil {
			t.Errorf("%.40q: %v", c.text, err)
		}
	}
}

// fuzzInput checks that a reader refuses clearly or not at all, and alike with Windows line ends.
func fuzzInput(f *testing.F, read func(string) error, samples ...string) {
	fixtures.Corpus(f, samples...)
	f.Fuzz(func(t *testing.T, text string) {
		err := read(text)
		if fault, isInput := errors.AsType[*gitops.InputError](err); err != nil && (!isInput || fault.Mend == "") {
			t.Fatalf("an unclear error: %v", err)
		}
		if windows := read(strings.ReplaceAll(text, "\n", "\r\n")); !strings.ContainsAny(text, "\r\x00") && (err == nil) != (windows == nil) {
			t.Fatalf("with other line ends, %v became %v", err, windows)
		}
	})
}

func FuzzPolicy(f *testing.F) {
	fuzzInput(f, readAsPolicy, multiplyingAliases(3), `version: 1
branches: ["wave/{id}-*"]
setup: npm ci
verify:
  - &tests {name: tests, run: go test ./..., timeout: 5m, paths: ["**/*.{go,mod}"]}
  - <<: *tests
    name: again
    run: |
      go vet ./...
tests: {commands: [go test]}
protected: [.github/**]
confirm: always
fix_rounds: 2
notify: {mention: '@worker', quiet: 1m}
`)
}

func FuzzPlan(f *testing.F) { fuzzInput(f, readAsPlan, samplePlan) }

func FuzzReport(f *testing.F) {
	fuzzInput(f, readAsReport, `{"outcome": "done", "issue": 12, "commitShas": ["abcdef1"], "filesChanged": {"new": ["a.go"], "renamed": ["a -> b"]},
"tests": "3 passed", "lint": {"passed": true}, "deviations": [{"class": "breaking", "path": "a.go", "why": "no"}], "nextSteps": "none"}`,
		"Here it is:\n```json\n{\"outcome\": \"blocked\", \"reason\": \"no key\"}\n```\n")
}

func BenchmarkGrowth(b *testing.B) {
	const criteria, plan = "## Acceptance criteria\n", "version: 1\nname: p\nwaves:\n- name: w\n  rows:\n"
	issues := append(fixtures.Units("", fixtures.CostlyMarkdown()...), fixtures.Units(criteria+"- [ ] It works\n\n## Notes\n",
		"We should look at how the cart sums its lines, number §.\n", "Plain notes, and more of them. ", "A note, the §th.\n\n")...)
	issues = append(issues, fixtures.Units(criteria, "- [ ] It handles case §\n", "It must add §. ", "|a|§|\n")...)
	issues = append(issues, fixtures.Units(criteria+"- [ ] ", "a and ", "`a` ", "(a) ", "a")...)
	issues = append(issues, fixtures.Units("## Files\n", "- a/§.go\n", "`a§.go` ", "'")...)
	issues = append(issues, fixtures.Units("", "## Expected behaviour\nIt adds §.\n", "**Risk:** a\n", "- [ ] a §\n", "<details>", "h2. a\n")...)
	yaml := []string{"[", "{a: ", "- ", "&a§ ", "- a§\n", "a§: b\n", "\n", "# a\n", "'", "a ", "---\n", "? ", "!a "}
	for _, c := range []struct {
		name  string
		read  func(string) error
		size  int
		texts []fixtures.Repetition
	}{
		{"issue", readAsIssue, input.Largest, issues},
		{"description", readAsDescription, 1 << 16, issues},
		{"policy", readAsPolicy, input.Largest, fixtures.Units("protected:\n", yaml...)},
		{"policy of 60 KB", readAsPolicy, 60_000, append(fixtures.Units("verify:\n", "- run: a§\n", "- {name: a§, run: b}\n"), fixtures.Units("protected:\n", yaml...)...)},
		{"plan", readAsPlan, 100_000, fixtures.Units(plan, "  - {id: r§, issue: §.md, branch: b§}\n", "- {name: w§, rows: [{id: r§, issue: §.md, branch: b§}]}\n")},
		{"report", readAsReport, input.Largest, append(fixtures.Units("", "[", `{"a":`, "{", "```json\n"),
			fixtures.Repetition{Start: `{"nextSteps": [`, Unit: `"a§",`, End: `"b"]}`},
			fixtures.Repetition{Start: `{"deviations": [`, Unit: `{"class":"breaking","why":"§"},`, End: `{"class":"breaking"}]}`},
			fixtures.Repetition{Start: `{"tests": "`, Unit: "§ passed, ", End: `"}`},
			fixtures.Repetition{Start: "{", Unit: `"a§": 1,`, End: `"outcome": "done"}`})},
	} {
		b.Run(c.name, func(b *testing.B) { fixtures.Growth(b, c.size, c.texts, func(text string) { _ = c.read(text) }) })
	}
}
