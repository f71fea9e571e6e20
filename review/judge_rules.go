package review

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/prose"
	"wavegate/review/internal/judge"
	"wavegate/review/internal/report"
	"wavegate/review/internal/source"
)

// opinions returns what the judge said, unless it failed: then the review is as it would be without one.
func (f *facts) opinions() []*opinion {
	if f.counsel == nil || f.counsel.failure != "" {
		return nil
	}
	return f.counsel.opinions
}

// judged returns a criterion's ruling in the light of the judge's, which the court has checked.
func (f *facts) judged(index int, r ruling) ruling {
	if was := f.sameChange(); was != nil && was.Criteria[index].Doubted && r.status == Met && f.choices[index].job != nil && f.choices[index].job.line == was.Criteria[index].Probe {
		evidence, _, _ := strings.Cut(was.Criteria[index].Evidence, addProves)
		return ruling{status: Partial, evidence: evidence, doubted: true}
	}
	for _, o := range f.opinions() {
		if ruled, has := o.rulings[index]; has {
			if ruled.status == Met && len(ruled.tests) > 0 && f.claimsOn(ruled.tests) > len(ruled.tests) {
				ruled.weak, ruled.evidence = true, ruled.evidence+" Fewer tests than criteria are named."
			}
			return ruled
		}
	}
	return r
}

// claimsOn counts the criteria that rest on nothing but these tests, whether the judge or the branch chose them.
func (f *facts) claimsOn(tests []string) (claims int) {
	for i, c := range f.choices {
		var theirs []string
		if c.chosenBy == byBranch {
			theirs = f.lab.experiments[c.key()].ownPasses(f.diff)
		}
		for _, o := range f.opinions() {
			if ruled, has := o.rulings[i]; has {
				theirs = ruled.tests
			}
		}
		if !c.criterion.IsPreserved() && len(theirs) > 0 && len(source.Without(theirs, tests)) == 0 {
			claims++
		}
	}
	return claims
}

// sameChange returns the previous record, if it was of this very change and these criteria. What the
// judge held against that stands, or asking again until a model relents would be a waiver.
func (f *facts) sameChange() *Record {
	was := f.request.Previous
	if was == nil || f.diff == nil || len(f.choices) != len(f.contract.Criteria) || was.Content != f.diff.digest() ||
		!slices.EqualFunc(was.Criteria, f.contract.Criteria, func(a Criterion, b ContractCriterion) bool { return a.Text == b.Text }) {
		return nil
	}
	return was
}

// judgeFindings keeps every role's, even where they conflict.
func (f *facts) judgeFindings() (findings []Finding) {
	for _, o := range f.opinions() {
		findings = append(findings, o.findings...)
	}
	if was := f.sameChange(); was != nil {
		for _, old := range was.FindingsThat(Change) {
			// The adversary's are about a report, which can be mended without touching the change.
			if old.Rule == ruleJudgeBlock && !strings.HasPrefix(old.Message, speaking(judge.Adversary)) &&
				!slices.ContainsFunc(findings, func(now Finding) bool { return now.Key == old.Key }) {
				findings = append(findings, old)
			}
		}
	}
	if trigger := f.formTrigger(); f.comparison() == nil && trigger != "" && trigger != deferredCorePath {
		findings = append(findings, found(ruleDocumentedForm, "", fmt.Sprintf("The %s asks for a comparison with the vendor's documented form. %s",
			map[string]string{issueDeclared: "issue", workerDeclared: "report"}[trigger], f.whyUncompared()), "Make that comparison yourself."))
	}
	return findings
}

func speaking(role judge.Role) string { return "The judge, as the " + string(role) }

// answered adds the cross-verifiers' answers to a hint. It stays a disclosure unless each of them settles it.
func (f *facts) answered(hint string, finding Finding) Finding {
	answers, settled := 0, 0
	for _, o := range f.opinions() {
		if answer, has := o.hints[hint]; has {
			if answers, finding.Message = answers+1, finding.Message+answer.text; answer.settles {
				settled++
			}
		}
	}
	if answers > 0 && settled == answers {
		return finding.as(Advice)
	}
	return finding
}

// What calls for a comparison with the documented form.
const (
	deferredCorePath = "deferred-core-path"
	issueDeclared    = "issue-declared"
	workerDeclared   = "worker-declared"
)

// deferredCore returns the criteria that are put off, and aren't marked minor.
func (f *facts) deferredCore() (criteria []string) {
	for _, c := range f.choices {
		if !c.criterion.IsMinor() && f.overrule(c.criterion.Text, f.rule(c)).status == Deferred {
			criteria = append(criteria, c.criterion.Text)
		}
	}
	return criteria
}

func (f *facts) formTrigger() string {
	switch {
	case f.lab == nil || f.request.MergeGroup:
	case len(f.deferredCore()) > 0:
		return deferredCorePath
	case slices.ContainsFunc(f.request.Issues, func(issue Issue) bool {
		text, _ := issue.File.Text()
		return report.MentionsForm(text)
	}):
		return issueDeclared
	case len(f.report.AsksForForm()) > 0:
		return workerDeclared
	}
	return ""
}

func (f *facts) comparison() *Comparison {
	for _, o := range f.opinions() {
		if o.comparison != nil {
			return o.comparison
		}
	}
	return nil
}

func (f *facts) whyUncompared() string {
	switch {
	case f.counsel == nil:
		return "No judge is configured, so none was made."
	case f.counsel.failure != "":
		return "The judge failed, so none was made."
	}
	return "The judge opened no source for it, so none was made."
}

// formDuty is what a deferred criterion's disclosure says of the comparison that it calls for.
func (f *facts) formDuty(c choice) string {
	if f.lab == nil || c.criterion.IsMinor() || f.comparison() != nil {
		return ""
	}
	return " It is on the core path, which calls for a comparison with the vendor's documented form. " + f.whyUncompared()
}

func (c *counsel) problems() []string {
	if c == nil || c.failure == "" {
		return nil
	}
	return []string{c.failure}
}

// account says what the judge was asked and what it cost. The findings are the record's.
func (c *counsel) account(findings []Finding) *Judged {
	if c == nil {
		return nil
	}
	j := &Judged{Usage: c.usage}
	for _, o := range c.opinions {
		if j.Hearings = append(j.Hearings, o.Hearing); c.failure == "" {
			j.Claims, j.Sources, j.Dropped = append(j.Claims, o.claims...), append(j.Sources, o.sources...), append(j.Dropped, o.dropped...)
		}
	}
	has := func(rule Rule) bool {
		return slices.ContainsFunc(findings, func(f Finding) bool { return f.Rule == rule })
	}
	switch {
	case c.failure != "":
	case has(ruleJudgeBlock) || has(ruleUnmeetable):
		j.Position = judge.Block
	case has(ruleJudgeRevise):
		j.Position = judge.Revise
	default:
		j.Position = judge.Proceed
	}
	return j
}

// notes say what the judge cost, and what of its answers was dropped.
func (j *Judged) notes() []string {
	const most = 10
	if j == nil {
		return nil
	}
	about := ""
	if j.Estimated {
		about = "about "
	}
	notes := []string{fmt.Sprintf("The judge, %s, used %s and %s%d tokens.", j.Model, prose.Counted(j.Calls, "call"), about, j.PromptTokens+j.AnswerTokens)}
	for _, dropped := range j.Dropped[:min(len(j.Dropped), most)] {
		notes = append(notes, "Dropped: "+dropped)
	}
	if len(j.Dropped) > most {
		notes = append(notes, fmt.Sprintf("Dropped: %d more, which the record lists.", len(j.Dropped)-most))
	}
	return notes
}
