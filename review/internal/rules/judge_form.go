package rules

import (
	"fmt"
	"slices"

	"wavegate/internal/lang"
	"wavegate/review/internal/change"
	"wavegate/review/internal/contract"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
	"wavegate/review/internal/report"
)

var _ = define(Rule{
	Name: "documented-form", Family: Judge, Effect: record.Disclosure, Severity: 4,
	Meaning: "The issue or the worker's report asks that the change be compared with a vendor's documents, and no such comparison " +
		"was made. There is no judge, or it failed, or it opened no document.",
	Impact:  "What can't be run may be wrong in its form.",
	Fix:     "Make that comparison yourself.",
	Concern: "the branch's diff changes outside its tests and documents",
	Find: func(rule *Rule, e *evidence.Evidence) []finding {
		// A deferred criterion says so in its own disclosure.
		asker := map[FormTrigger]string{issueDeclared: "issue", workerDeclared: "report"}[WhyCompareForm(e)]
		if asker == "" || formComparison(e) != nil {
			return nil
		}
		compared := changedFiles(e, func(f *change.File) bool { return !f.IsTest && !lang.IsDocs(f.Path) })
		message := fmt.Sprintf("The %s asks for a comparison with the vendor's documented form. %s", asker, whyUncompared(e))
		return []finding{rule.finding("", message, "Make that comparison yourself.").concerning(changesTo(compared...)...)}
	},
})

var divergence = define(Rule{
	Name: "divergence", Family: Judge, Effect: record.Advice, Severity: 4,
	Meaning: "The judge compared the change with a vendor's documents, and saw a difference.",
	Impact:  "The vendor's side may not take it.",
	Fix:     "Follow the documented form, or say why not in a comment at that place.",
})

// FormTrigger is what calls for a comparison with a vendor's documented form.
type FormTrigger string

const (
	deferredCorePath FormTrigger = "deferred-core-path"
	issueDeclared    FormTrigger = "issue-declared"
	workerDeclared   FormTrigger = "worker-declared"
)

// WhyCompareForm returns what calls for that comparison, or "" if nothing does.
func WhyCompareForm(e *evidence.Evidence) FormTrigger {
	switch {
	case e.Results == nil || e.Subject.MergeGroup:
	case len(DeferredCore(e)) > 0:
		return deferredCorePath
	case slices.ContainsFunc(e.Task.Issues, func(issue evidence.Issue) bool { return report.MentionsForm(issue.Text()) }):
		return issueDeclared
	case len(e.Task.Report.AsksForForm()) > 0:
		return workerDeclared
	}
	return ""
}

// DeferredCore returns the criteria that are put off, and aren't marked minor.
func DeferredCore(e *evidence.Evidence) (criteria []string) {
	for _, c := range e.Probes.Chosen {
		if a := assessWithoutJudge(e, c); !c.Criterion.IsMinor() && a.status == record.Deferred && !a.isManual() {
			criteria = append(criteria, c.Criterion.Text)
		}
	}
	return criteria
}

// formComparison returns the verdict's account of the comparison, or nil if none was made.
func formComparison(e *evidence.Evidence) *record.Comparison {
	for _, o := range e.Opinions() {
		if o.Comparison == nil {
			continue
		}
		c := &record.Comparison{Trigger: o.Comparison.Trigger, Divergences: []record.Divergence{}}
		for _, source := range o.Comparison.Sources {
			c.Sources = append(c.Sources, source.Name+" (sha256:"+source.Digest+")")
		}
		for _, d := range o.Comparison.Divergences {
			c.Divergences = append(c.Divergences, d.Divergence)
		}
		return c
	}
	return nil
}

func aboutDivergences(e *evidence.Evidence, c *evidence.Comparison) (findings []finding) {
	if c == nil {
		return nil
	}
	for _, d := range c.Divergences {
		mend := "Follow the documented form, or say why not in a comment there."
		if d.Deliberate {
			mend = "A comment there explains it."
		}
		f := divergence.finding(d.Path+d.Description, "The change departs from the documented form: "+d.Description, mend)
		if e.Change.Diff.Tree[d.Path].Exists() {
			f = f.at(d.Path, max(d.Line, 0))
		}
		findings = append(findings, f)
	}
	return findings
}

func whyUncompared(e *evidence.Evidence) string {
	switch {
	case e.Judge == nil:
		return "No judge is configured, so none was made."
	case e.Judge.Failure != "":
		return "The judge failed, so none was made."
	}
	return "The judge opened no source for it, so none was made."
}

// formDuty is what a deferred criterion's disclosure says of the comparison that it calls for.
func formDuty(e *evidence.Evidence, c contract.Criterion) string {
	if e.Results == nil || c.IsMinor() || formComparison(e) != nil {
		return ""
	}
	return " It is on the core path, which calls for a comparison with the vendor's documented form. " + whyUncompared(e)
}
