package rules

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
)

var _ = define(Rule{
	Name: "sibling-conflict", Family: Merges, Effect: record.Advice, Severity: 3,
	Meaning: "Git can't merge this branch with another row's branch without a conflict.",
	Impact:  "Whichever lands second will need a rebase.",
	Fix:     "Land one, then rebase the other. `wavegate matrix` proposes the order that needs the fewest rebases.",
	Find: func(rule *Rule, e *evidence.Evidence) (findings []finding) {
		for _, s := range e.Merges.Siblings {
			if s.Status == record.PredictedConflict {
				findings = append(findings, conflictWith(rule, s.Branch, s.Files, "Land one, then rebase the other."))
			}
		}
		return findings
	},
})

var _ = define(Rule{
	Name: "base-conflict", Family: Merges, Effect: record.Advice, Severity: 4,
	Meaning: "The base branch has moved on, and git can't merge this branch into it without a conflict.",
	Impact:  "The pull request can't merge as it stands.",
	Fix:     "Rebase the branch onto its base.",
	Find: func(rule *Rule, e *evidence.Evidence) []finding {
		if base := e.Location.Base; e.Merges.ConflictsWithBase {
			return []finding{conflictWith(rule, base, e.Merges.BaseConflicts, "Rebase it onto "+base+".")}
		}
		return nil
	},
})

var _ = define(Rule{
	Name: "sibling-break", Family: Merges, Effect: record.Advice, Severity: 6,
	Meaning: "The branch merges cleanly with other rows, or with the tip of its base, but the verify commands fail on the result.",
	Impact:  "Whichever lands last will break the base branch.",
	Fix:     "Land the other rows first. Then rebase this branch, and mend what fails.",
	Find: func(rule *Rule, e *evidence.Evidence) (findings []finding) {
		own, base := e.Subject.Branch, e.Location.Base
		for _, b := range e.Merges.Breaks {
			if !slices.Contains(b.Branches, own) {
				continue
			}
			others := lists.Filter(b.Branches, func(other string) bool { return other != own })
			with, mend := strings.Join(others, " and "), "Land one, then rebase the other and mend it."
			if len(others) == 0 {
				with, mend = "the tip of "+base, "Rebase it onto "+base+", and mend it."
			}
			message := fmt.Sprintf("The branch merges cleanly with %s, and then the checks fail. %s", with, b.Message)
			findings = append(findings, rule.finding(with, message, mend).showing(b.Output))
		}
		return findings
	},
})

func conflictWith(rule *Rule, branch string, files []string, mend string) finding {
	f := rule.finding(branch, fmt.Sprintf("The branch will conflict with %s in %s.", branch, prose.Listed(files, 8)), mend)
	if len(files) > 0 {
		f = f.at(files[0], 0)
	}
	return f
}

// WithMerges returns a copy of a record that has a verdict, with its advice on other branches made
// anew. It returns nil if that advice is as it was.
func WithMerges(old *record.Record, merges evidence.Merges) *record.Record {
	e := &evidence.Evidence{Subject: evidence.Subject{Branch: old.Branch}, Location: evidence.Location{Base: old.Base}, Merges: merges}
	r := *old
	r.Siblings, r.Verdict = merges.Siblings, new(*old.Verdict)
	r.Findings = slices.DeleteFunc(slices.Clone(old.Findings), func(f record.Finding) bool { return Named(f.Rule).Family == Merges })
	r.Findings = append(r.Findings, recorded(Merges.findings(e))...)
	r.Verdict.ReviewerFocusItems = focusItems(&r)

	// Each renewal costs writes to a forge. So a sibling that comes, lands or goes without a conflict is no news,
	// but one that can be predicted at last is.
	uncovered := map[string]bool{}
	for _, was := range old.Siblings {
		uncovered[was.Branch] = was.Status == record.NotCovered || was.Status == record.NotOnOrigin
	}
	isCoveredNow := func(now record.Sibling) bool {
		return uncovered[now.Branch] && now.Status == record.PredictedClean
	}
	isNew := func(now record.Finding) bool {
		return !slices.ContainsFunc(old.Findings, func(was record.Finding) bool { return was.Key == now.Key && was.Message == now.Message })
	}
	if len(r.Findings) == len(old.Findings) && !slices.ContainsFunc(r.Findings, isNew) && !slices.ContainsFunc(r.Siblings, isCoveredNow) {
		return nil
	}
	return &r
}
