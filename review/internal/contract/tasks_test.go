package contract

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"wavegate/review/internal/risk"
)

// checkReadings takes issues, in which ' stands for a backtick, and their criteria joined by "|".
func checkReadings(t *testing.T, cases map[string]string) {
	t.Helper()
	for issue, want := range cases {
		issue, want = strings.ReplaceAll(issue, "'", "`"), strings.ReplaceAll(want, "'", "`")
		if got, err := parse(issue); err != nil || strings.Join(texts(got), "|") != want {
			t.Errorf("%s\n got %q, %v\nwant %q", issue, texts(got), err, want)
		}
	}
}

func TestTitlesOfAnExpectation(t *testing.T) {
	for _, title := range []string{
		"### Expected Behaviour", "## 🤔 Expected behavior (required)", "**Expected result:**", "Expected results", "Expected:", "<b>Expected output</b>",
		"### What did you expect to happen?", "**What you expected to happen**:", "What should happen", "### What did you expect to see instead?",
		"## What is the expected behavior?", "Describe the results you expected:", "### Desired behaviour", "h3. Expected Result", "EXPECTED RESULTS:",
		"### Expected behavoir", "### Comportamiento esperado", "### 期望行为", "#### What should have happened?", "*Expected:*", "### Describe what you expected to happen",
	} {
		checkReadings(t, map[string]string{
			"It is short.\n\n" + title + "\nA renewal adds 14 days.\n\nActual result:\nIt adds 13.": "A renewal adds 14 days.",
			title + "\n- It adds 14 days\n- It sends mail\n\n### Actual behaviour\n- It adds 13":    "It adds 14 days|It sends mail",
		})
	}
}

func TestWhatAReportExpects(t *testing.T) {
	const head = "### Expected behaviour\n"
	checkReadings(t, map[string]string{
		head + "It adds 14 days. It says so.\n\nAn overdue loan is refused.":                                "It adds 14 days. It says so.|An overdue loan is refused.",
		head + "It adds 14 days to the\nMonday after.\nIt sends mail.":                                      "It adds 14 days to the Monday after.|It sends mail.",
		head + "It adds 14 days.\n\nI am not sure that it should.\n\nThanks!\n\nI also expect a mail.":      "It adds 14 days.|I also expect a mail.",
		head + "It prints:\n'''\ndue in 14 days\n'''":                                                       "It prints: 'due in 14 days'",
		head + "It lists both\n\n'''\n- a (manual)\n- b\n'''":                                               "It lists both - a (manual) - b",
		head + "It adds 14 days.\n'''go\nrenew(loan)\n'''":                                                  "It adds 14 days.",
		head + "'''\n[14, 28]\n'''":                                                                         "Expected behaviour: '[14, 28]'",
		head + "I expect:\n- one renewal\n- one mail":                                                       "one renewal|one mail",
		head + "It adds 14 days.\n- It sends mail":                                                          "It adds 14 days.|It sends mail",
		head + "It adds 14 days.\n---\nSent from my phone?":                                                 "It adds 14 days.",
		head + "> It adds 14 days.":                                                                         "It adds 14 days.",
		head + "#### On Linux\nIt runs well.\n#### Logs\nboom\n### Other\nText here.":                       "It runs well.",
		head + "It adds 14 days.\n\n**Rails version**: 7\n\nMore text.":                                     "It adds 14 days.",
		head + "A clear and concise description of what you expected to happen.\nIt adds 14 days.":          "It adds 14 days.",
		head + "A clear and concise description of what you expected to happen.":                            "",
		head + "Tell us what should happen":                                                                 "",
		head + "[What should happen]":                                                                       "",
		head + "_No response_":                                                                              "",
		head + "See above.\n\n![shot](a.png)":                                                               "",
		head + "It works now.\n## Acceptance criteria\n- a":                                                 "a",
		head + "It works now.\n## Definition of done\n- Tests pass":                                         "It works now.|Tests pass",
		head + "It works now.\n### Acceptance criteria\n_No response_":                                      "It works now.",
		head + "It works now.\n### Logs\nExpected: 4\nReceived: 5":                                          "It works now.",
		"Steps:\n1. Renew\nExpected: it adds 14 days\nActual: it adds 13\n\nThanks":                         "it adds 14 days",
		"- **Expected:** it adds 14 days\n- **Actual:** it adds 13\n- Seen on Linux":                        "it adds 14 days",
		"**Expected behavior**: It adds 14 days.\n**Actual behavior**: It adds 13.":                         "It adds 14 days.",
		"Expected: 14\nGot: 13":                                                                             "Expected: 14",
		"Expected:\nIt adds 14 days.\n\nLibrary card: gold\n\nOld one.":                                     "It adds 14 days.",
		"It gives 13.\n\nThe expected output is\n'''\n14\n'''\nI looked around.":                            "The expected output is '14'",
		"### Current vs. Expected behavior\nIt adds 13 days. It should add 14.":                             "It should add 14.",
		"### Current vs. Expected behavior\nCurrent: 13 days\nExpected: two weeks":                          "two weeks",
		"|Input|Expected|Actual|\n|-|-|-|\n|a|14|13|":                                                       "a — 14",
		"## Acceptance criteria\nSteps: renew\nExpected: 14 days":                                           "Steps: renew|Expected: 14 days",
		"The expected output would be\n\nA;B\n\nI looked around.":                                           "The expected output would be A;B",
		"Expected HTML: one link\nExpected effort: two days":                                                "one link",
		"expected:<14> but was:<13>":                                                                        "",
		"It gives 13.\n\nI would expect it to print:\n'''\n14\n'''\nThanks":                                 "I would expect it to print: '14'",
		"I expect this to take a day.\n\n- [ ] Renew twice":                                                 "Renew twice",
		"Expected: it adds 14 days\n\nPlan\n- [ ] Count the last day":                                       "it adds 14 days|Count the last day",
		"Expected:\n- [ ] It adds 14 days":                                                                  "It adds 14 days",
		"Describe the expected behavior of the feature\nIt adds 14 days.\nWhy do you need it?\nTo read on.": "It adds 14 days.",
		head + "It adds 14 days\n- It sends mail":                                                           "It adds 14 days|It sends mail",
		head + "It adds 14 days. In detail:\n- It sends mail":                                               "It adds 14 days.|It sends mail",
		head + "The following happens\n- It sends mail":                                                     "It sends mail",
		head + "Given a loan:\n- When a, then b":                                                            "Given a loan: When a, then b",
		"Expected link: https://example.com/a\n\nTests follow.":                                             "Expected link: https://example.com/a",
		"Expected: TBD\n\nTests follow.":                                                                    "",
		"### Current Behavior (Defect)\n1.1 WHEN a THEN x\n### Expected Behavior (Correct)\n2.1 WHEN a THEN it SHALL b\n2.2 WHEN c THEN it SHALL d\n### Unchanged Behavior\n3.1 It SHALL stay": "2.1 WHEN a THEN it SHALL b|2.2 WHEN c THEN it SHALL d|3.1 It SHALL stay",
		"As expected, it fails.\n\n'''\nExpected: 4\n'''": "",
	})
}

func TestAnExpectationTakesMarkersAndProbes(t *testing.T) {
	got, err := parse("### Expected\nTotals stay the same. (preserved)\nprobe: `make check`\n\nIt prints\n```\na (manual)\nb\n```\n\nNote that it is old.")
	want := []Criterion{
		{Text: "Totals stay the same.", Probe: "make check", Markers: []string{"preserved"}, Kind: "preserved"},
		{Text: "It prints a (manual) b", Markers: []string{}, Kind: "behaviour"},
	}
	if err != nil || !reflect.DeepEqual(got.Criteria, want) || len(got.Notes) != 1 || !strings.Contains(got.Notes[0], "Note that it is old.") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestTheBoxesOfAFormAreNoCriteria(t *testing.T) {
	cases := map[string]string{
		"### Is there an existing issue for this?\n- [?] Yes, none\n### Idea\nRenewals.":                            "",
		"### Idea\nRenewals.\n### Validations\n- [?] Follow our rules\n- [?] Keep it small":                         "",
		"### Idea\nRenewals.\n### Platforms\n- [?] Linux\n- [ ] Windows\n### Checks\n- [?] Newest":                  "",
		"## Checklist\n- [?] Searched the existing issues\n- [?] Read the contributing guide\n- [?] Newest release": "",
		"- [?] Newest release\n\n## Steps to reproduce\nRenew.":                                                     "",
		"### Idea\n_No response_\n### Good manners\n- [?] Be kind":                                                  "",
		"### Expected\nIt works now.\n\n- [?] I have searched the existing issues":                                  "It works now.",
		"### Expected\nIt works now.\n### To do\n- [?] Count the last day":                                          "It works now.|Count the last day",
		"### Description\n- [?] Renew twice\n### Terms\n- [?] Yes\n### More\n_No response_":                         "Renew twice",
		"- [?] I have searched the existing issues\n- [?] I am shown the due date\n- [?] a\n- [?] b":                "I am shown the due date|a|b",
		"### Requirements\n- [?] Is this a single bug?\n- [?] Newest release\n### Expected\nIt works now.":          "It works now.",
		"### Requirements\n- [?] Renew twice\n### More\n_No response_":                                              "Renew twice",
		"**Acceptance criteria**\n- a\n\n**Checks**\n- [?] I have searched the existing issues":                     "a",
		"## Validations\n- [?] A name is required":                                                                  "A name is required",
		"## Acceptance criteria\n### Validations\n- [?] A name is required":                                         "A name is required",
	}
	for issue, want := range cases {
		checkReadings(t, map[string]string{strings.ReplaceAll(issue, "[?]", "[X]"): want, strings.ReplaceAll(issue, "[?]", "[ ]"): want})
	}
}

func TestScenariosAndRequirements(t *testing.T) {
	const head = "## Acceptance criteria\n"
	checkReadings(t, map[string]string{
		head + "### Scenario: s\n- **WHEN** a\n- **THEN** b\n- **AND** c\n- **WHEN** d\n- **THEN** e":                             "**WHEN** a **THEN** b **AND** c|**WHEN** d **THEN** e",
		head + "- [ ] Given a\n- [ ] When b\n- [ ] Then c\n- [ ] When d, e is shown":                                              "Given a When b Then c|When d, e is shown",
		head + "- When a, b is shown\n- When c, d is shown\n- And so on":                                                          "When a, b is shown|When c, d is shown|And so on",
		head + "- When a, b is shown\n- When c\n- Then d":                                                                         "When a, b is shown|When c Then d",
		head + "- Scenario: s\n- Given a\n- Then b":                                                                               "Scenario: s Given a Then b",
		head + "Given a\n- When b\n- Then c\n\nGiven d:\n- e":                                                                     "Given a When b Then c|Given d: e",
		head + "**Given a loan:**\n- When b, then c\n\n**Given none:**\n- When b, then d":                                         "Given a loan: When b, then c|Given none: When b, then d",
		head + "When this is done:\n- a":                                                                                          "a",
		"### Requirement: R\nIt SHALL renew.\n### Requirement: S\nIt MUST show:\n- a\n- b":                                        "It SHALL renew.|It MUST show: a; b",
		"#### Scenario: s\n- **WHEN** a\n- **THEN** b:\n'''\nx\n'''\n- **AND** c":                                                 "**WHEN** a **THEN** b: **AND** c",
		"#### Scenario: Acceptance criteria are shown\n- WHEN a\n- THEN b\n#### Scenario: t\n- WHEN c\n- THEN d":                  "WHEN a THEN b|WHEN c THEN d",
		"## REMOVED Requirements\n### Requirement: R\n#### Scenario: s\n- WHEN a\n- THEN b":                                       "",
		"Feature: f\n\n  Scenario: s\n    Given a\n    Then b":                                                                    "Scenario: s Given a Then b",
		"## Renewal\n1. WHEN a THEN the desk SHALL b\n2. The desk SHALL c":                                                        "WHEN a THEN the desk SHALL b|The desk SHALL c",
		"## Requirements\n### Functional\n- a\n### Key Entities\n- x\n### Speed\n- b\n## Other\n- y":                              "a|b",
		"## Functional Requirements\n- a":                                                                                         "a",
		"Given that it is slow, we could cache it, and then see.\n\nWhen I click, then it fails.":                                 "",
		"### Requirement 1\n#### Acceptance Criteria\n1. a\n### Requirement 2\n**User Story:** x\n#### Acceptance Criteria\n1. b": "a|b",
	})
}

func TestHeadingsThatOnlyMentionTheCriteria(t *testing.T) {
	checkReadings(t, map[string]string{
		"## Acceptance criteria\n- a\n## QA Results\n### Acceptance Criteria\n- x":           "a",
		"## Acceptance criteria\n- a\n## Acceptance criteria evidence\n- x":                  "a",
		"## Acceptance criteria\n- a\n## Dev Notes\n### Test\n**Success Criteria:**\n- x":    "a",
		"## Acceptance criteria\n- a\n## More acceptance criteria\n- b":                      "a|b",
		"## Acceptance criteria and verification\n- a":                                       "a",
		"# Show the acceptance criteria on cards\nWhy.\n## Why\n- x\n## Done when\n- a":      "a",
		"## Acceptance criteria\nIt works.\nIt is fast.\n---\n## Notes\n- x":                 "It works.|It is fast.",
		"## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [ ] #1 a\n- [x] #2 b\n<!-- AC:END -->": "#1 a|#2 b",
	})
}

func TestJira(t *testing.T) {
	checkReadings(t, map[string]string{
		"h2. Acceptance Criteria\n# a\n## b\n#* c\n# {{d()}} works\n# -gone now-\nh2. Notes\n# x":       "a: b; c|'d()' works",
		"h2. Acceptance Criteria\nh3. Cart\n* a\n** b\nh3. Mail\n* c\nh2. Other\n* x":                   "a: b|c",
		"*Acceptance criteria:*\n # a\n # b":                                                            "a|b",
		"{panel:title=Acceptance criteria|bgColor=#eee}\n# a\n{panel}\n* x":                             "a",
		"h3. Acceptance criteria\n||ID||Criterion||\n|1|a|\n|2|{color:red}b{color}|":                    "a|b",
		"{code:sh}\n# Acceptance criteria\n- x\n{code}\nh3. Expected\nIt prints {noformat}14{noformat}": "It prints '14'",
		"'''\nh3. Quoted\n'''\n# Done when\n- a\n# Design\n- x":                                         "a",
		"h3. Why\n# Acceptance criteria\n- a\n## Design\n- x\n# Notes\n- y":                             "a|x",
	})
}

func TestFrontMatter(t *testing.T) {
	checkReadings(t, map[string]string{
		"---\ntitle: Show the acceptance criteria\nassignee: @ann\nlabels:\n  - x\n---\n## Done when\n- a": "a",
		"---\nacceptance_criteria:\n  - \"a: \\\"b\\\"\"\n  # why\n  - c\nstatus: open\n---\nText.\n- x":   `a: "b"|c`,
		"---\nacceptanceCriteria: [a, \"b, c\"]\n---\n## Design\n- x":                                      "a|b, c",
		"id: 4\nacceptance_criteria:\n- a\n- b\nstatus: open":                                              "a|b",
		"---\ndescription: |\n  Done when:\n  - a\nid: 4\n---\n":                                           "a",
		"---\nexpected: It adds 14 days\nactual: It adds 13\n---\n":                                        "It adds 14 days",
		"---\nAcceptance criteria:\n- a\n\nThanks for this.\n\n---\n":                                      "a",
	})
	got, err := parse("---\nfiles: [\"cart/**\", '*.md']\nrisk: \"mechanical\"\nbase: 'next'\nmodified_files:\n  - x.go\n---\nText.")
	if err != nil || !slices.Equal(got.Files, []string{"cart/**", "*.md"}) || got.Risk != risk.Mechanical || got.Base != "next" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFiles(t *testing.T) {
	for entries, want := range map[string]string{
		`- "cart/**"`:                              "cart/**",
		`- 'cart/**', '*.md' (new)`:                "cart/**, *.md",
		"- “cart/**” and ‘my docs/*.md’":           "cart/**, my docs/*.md",
		"- „cart/**“, «web/»":                      "cart/**, web/",
		"- `a.go`, \"b/**\", `\"c/**\"`":           "a.go, b/**, c/**",
		`["cart/**", "Makefile"]`:                  "cart/**, Makefile",
		`- **"cart/**"**`:                          "cart/**",
		`- cart/ - the reader's "total" isn't new`: "cart/",
		"- a/\n- \"!a/b\"\n- don’t touch ‘a/c/**’": "a/, but not a/b, a/c/**",
		`- "cart/**" (except "cart/tax/**")`:       "cart/**, but not cart/tax/**",
		"- `a.go`: add `items []cart.Item`":        "a.go",
		"- a.go\n## Files to create\n- b.go":       "a.go, b.go",
	} {
		if got, err := parse("## Files\n" + entries); err != nil || got.Scope() != want {
			t.Errorf("%s: got %q, %v; want %q", entries, got.Scope(), err, want)
		}
	}
	if got, err := parse("## Files to create\n- b.go"); err != nil || got.Scope() != "any" {
		t.Errorf("new files alone set the limit %q, %v", got.Scope(), err)
	}
}

func TestWhatIsPassedOverIsNoted(t *testing.T) {
	for issue, want := range map[string]string{
		"## Expected behaviour\nIt works now.\n## Done when\n- a":             `the section "Expected behaviour" was not read`,
		"## Done when\n- a\n## Functional requirements\n- b":                  `the section "Functional requirements" was not read`,
		"## Done when\n- a\n## QA Results\n### Success criteria\n- b":         `the section "Success criteria" was not read`,
		"## Expected behaviour\n![shot](a.png)":                               `the section "Expected behaviour" says nothing`,
		"## Expected behaviour\nIt works now.\n## Validations\n- [x] Be kind": `the checklist that starts "Be kind" was not read`,
	} {
		if got, err := parse(issue); err != nil || len(got.Notes) != 1 || !strings.HasPrefix(got.Notes[0], want) {
			t.Errorf("%q: got %q, %v", issue, got.Notes, err)
		}
	}
}
