package rules

import (
	"fmt"
	"strings"
	"testing"

	"wavegate/gitops"
	"wavegate/internal/glob"
	"wavegate/internal/lang"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
	"wavegate/review/internal/report"
	"wavegate/review/internal/risk"
)

var conflicting = record.Sibling{Branch: "wave/8-tax", Status: record.PredictedConflict, Files: []string{"shop.py"}}

func TestAdviceNeverBlocks(t *testing.T) {
	decideAll(t, []row{{"all of it", seen(fix, func(e *evidence.Evidence) {
		e.Merges = evidence.Merges{Siblings: []record.Sibling{conflicting}, ConflictsWithBase: true}
		e.Risk.Declared = risk.Mechanical
		e.Missed = []change.MissedName{{Text: "old_name", From: "shop.py", Places: []gitops.Match{{Path: "README.md", Line: 3}}}}
		e.Results.Mutation = &evidence.MutationScore{Guarded: 1, Unguarded: []lang.Target{{Path: "shop.py", Line: 2}}}
	}), "approve sibling-conflict base-conflict risk-exceeded missed-location unguarded-change", "(1 of 2 changes are guarded)"}})
}

func TestWhatIsDisclosed(t *testing.T) {
	earlier := func(json string) func(*evidence.Evidence) {
		return func(e *evidence.Evidence) { e.Task.EarlierReports = []*report.Report{must(report.Parse(file(json)))} }
	}
	const breaking = `{"deviations": [{"class": "breaking", "path": "shop.py"}]}`
	decideAll(t, []row{
		{"a judgment call", seen(fix, ranNothing, reports(`{"judgmentCalls": ["rounded up"]}`)), "inconclusive hint", "judgment call: rounded up."},
		{"unfinished work", seen(fix, reports(`{"outcome": "partial"}`)), "approve hint", "own outcome: partial."},
		{"a breaking deviation", seen(fix, reports(breaking)), "questions-blocking deviation", "no reason given"},
		{"an earlier one", seen(fix, earlier(breaking)), "questions-blocking deviation", ""},
		{"an earlier one, undone", seen(files{"a.py": "a\n"}, earlier(breaking)), "approve", ""},
		{"an earlier one, renamed harmless", seen(fix, earlier(breaking), reports(strings.Replace(breaking, "breaking", "cosmetic", 1))), "questions-blocking deviation", ""},
	})
}

func TestAdviceOnMergesIsRenewedOnlyForNews(t *testing.T) {
	old := Decide(seen(fix, witnessed("test_new"), func(e *evidence.Evidence) { e.Merges.Siblings = []record.Sibling{conflicting} }))
	clean := record.Sibling{Branch: "wave/9-mail", Status: record.PredictedClean}
	if r := WithMerges(old, evidence.Merges{Siblings: []record.Sibling{conflicting, clean}}); r != nil {
		t.Errorf("one more clean sibling is news: %s", describe(r))
	}
	r := WithMerges(old, evidence.Merges{Breaks: []evidence.Break{{Branches: []string{"wave/7-cart", "wave/9-mail"}}, {Branches: []string{"wave/8-tax"}}}})
	if len(r.Findings) != 1 || !strings.Contains(r.Verdict.ReviewerFocusItems[0], "merges cleanly with wave/9-mail, and then") {
		t.Errorf("got %s", describe(r))
	}
	if old.Findings[0].Rule != "sibling-conflict" || !strings.Contains(old.Verdict.ReviewerFocusItems[0], "conflict") {
		t.Errorf("the old record was changed: %s", describe(old))
	}
}

func TestRiskAndSummary(t *testing.T) {
	for want, edits := range map[string]files{
		"mechanical false 0000 [docs]":                       {"README.md": "a\n"},
		"mechanical false 0011 [behaviour interfaces]":       {"shop.py": strings.Replace(code, "legacy_fee", "old_fee", 1)},
		"isolated-refactor false 0011 [behaviour tests]":     fix,
		"isolated-refactor false 0201 [behaviour commands]":  {"bin/clean.sh": "rm -r cache\n"},
		"mechanical true 0300 [interfaces]":                  {"migrations/1.sql": "a\n"},
		"mechanical false 0012 [commands configuration]":     {"pytest.ini": "a\n", "uv.lock": "a\n"},
		"cross-feature-refactor true 0002 [behaviour]":       {"a/a.py": "a = 1\n", "b/b.py": "b = 1\n", "c/c.py": "c = 1\n"},
		"public-API-change true 2001 [behaviour interfaces]": {"api/a.py": "a = 1\n"},
	} {
		e := seen(edits)
		e.Policy.PublicAPI = glob.Set{"api"}
		r := AssessRisk(e)
		got := fmt.Sprintf("%s %v %d%d%d%d %v", r.Derived, r.High, r.UserFacing.Score, r.Lasting.Score, r.Breakage.Score, r.Reach.Score, summarize(e).Touches)
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
