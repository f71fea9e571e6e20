package rules

import (
	"regexp"
	"testing"

	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
)

func TestEachRuleIsWhole(t *testing.T) {
	names := map[record.Rule]bool{}
	for _, rule := range All() {
		if names[rule.Name] || !regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`).MatchString(string(rule.Name)) {
			t.Errorf("%q is taken, or isn't lower-case words with dashes", rule.Name)
		}
		names[rule.Name] = true
		if focusPrefixes[rule.Effect] == "" || rule.Severity < 1 || rule.Severity > 10 || rule.Meaning == "" || rule.Impact == "" || rule.Fix == "" {
			t.Errorf("%s lacks its effect, its severity, or a text for the manual", rule.Name)
		}
	}
}

// A review can end before any step, and every rule is asked then too.
func TestEachRuleCopesWithNoEvidence(t *testing.T) {
	decideAll(t, []row{{"nothing", &evidence.Evidence{}, "inconclusive", "no test ran"}})
}

// Waivers are stored under keys, so a key must never change.
func TestKeys(t *testing.T) {
	r := Decide(seen(fix, ranNothing, func(e *evidence.Evidence) {
		e.Task.Issues = []evidence.Issue{{Edits: []string{"a"}}, {Edits: []string{"b"}}, {Edits: []string{"b"}}}
	}))
	if len(r.Findings) != 2 || r.Findings[0].Key != "contract-changed-e3b0c4" || r.Findings[1].Key != "contract-changed-e3b0c4-2" {
		t.Errorf("got %+v", r.Findings)
	}
}
