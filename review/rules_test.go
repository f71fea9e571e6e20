package review

import (
	"fmt"
	"strings"
	"testing"
)

const rulesIntroduction = `# Rules

Every finding of a review belongs to one of these rules, and its key starts with the rule's name. If your branch is
blocked, look up each finding under "Blocking". The [table of words](review.md) defines *row*, *anchor* and *probe*.
~wavegate rules KEY~ prints an entry of this page in a terminal.

A maintainer is somebody whom the [policy](policy.md) lists under ~maintainers~ or, if it lists nobody, anybody with write
access. To let a finding pass, a maintainer comments ~/wavegate waive KEY WORDS~ on GitHub, or runs
~wavegate waive ROW KEY WORDS~ in a clone. The words say why. [What a person decides](loop.md#what-a-person-decides) has the
other verbs.

This page is generated from the rules themselves, by ~go test ./review -run RulesPage -update~.
`

func TestTheRulesPageIsCurrent(t *testing.T) {
	var contents, entries strings.Builder
	section := ""
	for _, rule := range Rules() {
		if rule.Section != section {
			section = rule.Section
			fmt.Fprintf(&contents, "\n- %s:", section)
			fmt.Fprintf(&entries, "\n## %s\n", section)
		}
		fmt.Fprintf(&contents, "\n  [`%s`](#%[1]s)", rule.Name)
		fmt.Fprintf(&entries, "\n### %s\n\n%s\n\n- **What happened:** %s\n- **Why it matters:** %s\n- **How to fix it:** %s\n- **Who can waive it:** %s\n",
			rule.Name, rule.Effect, rule.Meaning, rule.Impact, rule.Fix, rule.Waiver)
	}
	matchFile(t, "../docs/rules.md", strings.ReplaceAll(rulesIntroduction, "~", "`")+contents.String()+"\n"+entries.String())
}

func TestAKeyNamesItsRule(t *testing.T) {
	for _, key := range []string{"verify-failed-7a8826", "verify-failed-7a8826-2", "verify-failed"} {
		if got := RuleOf(key); got != "verify-failed" {
			t.Errorf("%s: got %s", key, got)
		}
	}
}
