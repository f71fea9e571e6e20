package rules

import (
	"fmt"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lists"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
)

var _ = define(Rule{
	Name: "risk-exceeded", Family: Advice, Effect: record.Advice, Severity: 4,
	Meaning: "The diff is of a higher risk class than the issue declares.",
	Impact:  "The change reaches further than was planned.",
	Fix:     "Narrow the change, or raise the class in the issue.",
	Find: func(rule *Rule, e *evidence.Evidence) []finding {
		r := e.Risk
		if r == nil || r.Declared == "" || !r.Derived.Exceeds(r.Declared) {
			return nil
		}
		message := fmt.Sprintf("The declared risk class is %s, but the diff is %s: it %s.", r.Declared, r.Derived, strings.Join(r.Reasons(), "; it "))
		return []finding{rule.finding("", message, "Narrow the change, or raise the class.")}
	},
})

var _ = define(Rule{
	Name: "missed-location", Family: Advice, Effect: record.Advice, Severity: 4,
	Meaning: "The branch renamed or removed a name, a key or a message, and other files still have the old one.",
	Impact:  "These places may refer to something that is gone.",
	Fix:     "Update the places that the finding lists, unless they mean something else.",
	Find: func(rule *Rule, e *evidence.Evidence) (findings []finding) {
		for _, name := range e.Missed {
			places := lists.Map(name.Places, func(m gitops.Match) string { return fmt.Sprintf("%s:%d", m.Path, m.Line) })
			findings = append(findings, rule.finding(name.Text,
				fmt.Sprintf("%q is gone from %s, and still stands at %s.", name.Text, name.From, strings.Join(places, ", ")),
				"Update those places, unless they mean something else.").at(name.Places[0].Path, name.Places[0].Line))
		}
		return findings
	},
})

var _ = define(Rule{
	Name: "unguarded-change", Family: Advice, Effect: record.Advice, Severity: 3,
	Meaning: "wavegate undid or altered one of the branch's changes to the source, and the tests that concern it still passed.",
	Impact:  "It could break later without a test failing.",
	Fix:     "Add a test that depends on the lines which the finding names.",
	Checked: func(e *evidence.Evidence) bool { return e.Results.Mutation != nil || len(e.Change.Diff.Targets()) == 0 },
	Find: func(rule *Rule, e *evidence.Evidence) (findings []finding) {
		if e.Results == nil || e.Results.Mutation == nil {
			return nil
		}
		score, tests := e.Results.Mutation, "No test"
		if score.Narrowed {
			tests = "No test that concerns it"
		}
		for _, target := range score.Unguarded {
			findings = append(findings, rule.finding(target.Path+" "+target.Code,
				fmt.Sprintf("%s notices when this change is undone or altered (%s).", tests, score),
				"Add a test that depends on it.").at(target.Path, target.Line))
		}
		return findings
	},
})
