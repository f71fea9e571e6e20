package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/prose"
	"wavegate/internal/words"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/judge"
	"wavegate/review/internal/record"
)

var criterionUnmeetable = define(Rule{
	Name: "criterion-unmeetable", Family: Judge, Effect: record.Question, Severity: 7,
	Meaning: "The judge says that no branch could meet a criterion as it is written, and what it cites is there. The row is handed " +
		"back. Where `criterion-unproven` is only a disclosure, so is this.",
	Impact: "No fix round could succeed.",
	Fix:    "Rewrite the criterion, and have a maintainer run `relock`.",
	Waiver: "Nobody, once the row is handed back. `relock` takes it up again, with or without an edit.",
})

var judgeBlock = define(Rule{
	Name: "judge-block", Family: Judge, Effect: record.Change, Severity: 7,
	Meaning: "The judge found a fault that it rates 7 or more of 10, and wavegate confirmed the lines or the run that it cites. " +
		"A block that is about the code stands until the code changes, whatever the judge says when it is asked again.",
	Impact: "A model that read the change would not merge it, and what it cites is there.",
	Fix:    "Read the finding and its evidence, and mend what it describes.",
	Lesson: "Read the issue again before you finish, and look for the other places that need the same change.",
})

var judgeRevise = define(Rule{
	Name: "judge-revise", Family: Judge, Effect: record.Disclosure, Severity: 5,
	Meaning: "The judge has a doubt that isn't grave enough to block, and wavegate confirmed what it cites.",
	Impact:  "A model that read the change has a doubt, and what it cites is there.",
	Fix:     "Read the finding and its evidence, and decide whether it is worth a change.",
	Concern: "the branch's change to a file that it cites changes. If it cites a run, or no changed file, any change to the diff reopens it",
})

var judgeRemark = define(Rule{
	Name: "judge-remark", Family: Judge, Effect: record.Advice, Severity: 3,
	Meaning: "The judge said something that asks for no change, or for which none of its evidence checked out.",
	Impact:  "It is a model's word, and no more.",
	Fix:     "Nothing is asked. Don't rely on the remark without looking yourself.",
})

// blockFrom is the severity from which the judge's block stops the row.
const blockFrom = 7

// findInOpinions keeps every role's findings, even where they conflict.
func findInOpinions(e *evidence.Evidence) (findings []finding) {
	for _, o := range e.Opinions() {
		if name := o.MissingExpectations; name != "" { // a block would stop the branch that adds the file too
			findings = append(findings, hint.finding("expectations",
				fmt.Sprintf("The change wasn't held against the policy's expectations: the default branch has no text at %s.", name),
				"Add that file, or correct the policy.").concerning(name))
		}
		if o.Proof != nil && o.Proof.Unmeetable != nil {
			findings = append(findings, aboutUnmeetable(e, *o.Proof.Unmeetable))
		}
		for _, objection := range o.Objections {
			findings = append(findings, aboutObjection(e, o.Role, "", objection))
		}
		for _, claim := range o.Claims {
			findings = append(findings, aboutClaim(e, o.Role, claim)...)
		}
		findings = append(findings, aboutDivergences(e, o.Comparison)...)
	}
	return append(findings, carriedBlocks(e, findings)...)
}

func aboutUnmeetable(e *evidence.Evidence, why evidence.Reasoning) finding {
	text := e.Task.Contract.Criteria[why.Criterion].Text
	f := criterionUnmeetable.finding(text,
		fmt.Sprintf("The judge calls criterion %d, %q, unmeetable as it is written: %s Evidence: %s.", why.Criterion+1, text, why.Reason, why.Citations),
		"Rewrite the criterion, and have a maintainer lock the issue again.")
	if disclosesUnproven(e) {
		return f.as(record.Disclosure).concerning(text)
	}
	return f
}

// aboutObjection keeps the judge's own words. The citations decide what those do to the verdict.
func aboutObjection(e *evidence.Evidence, role judge.Role, subject string, o evidence.Objection) finding {
	backed := slices.ContainsFunc(o.Citations, evidence.Citation.CanShowFault)
	if role == judge.Oracle { // or it would only be the model's own taste
		backed = backed && slices.ContainsFunc(o.Citations, evidence.Citation.QuotesMaintainers)
	}
	rule, backing := judgeRemark, "Evidence: "+o.Citations.String()+"."
	switch {
	case !backed:
		backing = "No evidence for it checked out."
	case o.Position == judge.Block && o.Severity >= blockFrom:
		rule = judgeBlock
	case o.Position != judge.Proceed:
		rule = judgeRevise
	}
	// A model words things anew each time, so the key goes by the evidence, and a waiver outlasts the wording.
	for _, c := range o.Citations {
		subject += " " + words.SingleSpaced(strings.Join(slices.Concat([]string{c.Path, c.Used.Text, c.Used.Command}, c.Lines), " "))
	}
	f := rule.finding(string(role)+subject,
		fmt.Sprintf("%s (%s, %d): %s %s", speaker(role), o.Position, o.Severity, o.Message, backing), cmp.Or(o.Recommendation, lookYourself))
	f.Severity = o.Severity
	for _, c := range o.Citations {
		if f.Path == "" && c.Path != "" {
			f = f.at(c.Path, c.Line)
		}
		if _, output, _ := strings.Cut(c.Used.Result, "\n"); c.Used.Failed {
			f = f.showing(prose.Clip(output, 4000))
		}
	}
	if cited := citedChanges(e, o.Citations); len(cited) > 0 {
		f = f.concerning(subject).concerning(changesTo(cited...)...)
	}
	return f
}

// citedChanges returns the changed files that the citations quote. It returns none if one of them is
// of a search or a run, whose result any file can change.
func citedChanges(e *evidence.Evidence, citations evidence.Citations) []*change.File {
	if slices.ContainsFunc(citations, func(c evidence.Citation) bool { return c.Step != "" }) {
		return nil
	}
	return changedFiles(e, func(f *change.File) bool {
		return slices.ContainsFunc(citations, func(c evidence.Citation) bool { return slices.Contains(f.Paths(), c.Path) })
	})
}

// speaker opens the message of a role's finding.
func speaker(role judge.Role) string { return "The judge, as the " + string(role) }

func isFailedRun(c evidence.Citation) bool { return c.Used.Failed }

const (
	disproven = "disproven"
	unchecked = "unchecked"
)

// claimResult is the judge's result for a claim, or unchecked if nothing that it cited shows that.
func claimResult(c evidence.Claim) string {
	shows := func(citation evidence.Citation) bool { return !isFailedRun(citation) }
	if c.Result == disproven {
		shows = evidence.Citation.CanShowFault
	}
	if slices.ContainsFunc(c.Citations, shows) {
		return c.Result
	}
	return unchecked
}

func aboutClaim(e *evidence.Evidence, role judge.Role, c evidence.Claim) []finding {
	switch claimResult(c) {
	case disproven:
		said := judge.Finding{
			Severity: cmp.Or(c.Severity, blockFrom-1), Position: judge.Revise,
			Message:        fmt.Sprintf("The report's claim %q is disproven. %s", c.Text, c.Reason),
			Recommendation: "Make the claim true, or take it out of the report.",
		}
		if said.Severity >= blockFrom {
			said.Position = judge.Block
		}
		return []finding{aboutObjection(e, role, c.Text, evidence.Objection{Finding: said, Citations: c.Citations})}
	case unchecked:
		return []finding{judgeRemark.finding("claim "+c.Text,
			fmt.Sprintf("The judge calls the report's claim %q %s, and nothing that it cited shows that. %s", c.Text, c.Result, c.Reason),
			"Don't rely on the claim.")}
	}
	return nil
}

func judgeProblems(e *evidence.Evidence) []string {
	if e.Judge == nil || e.Judge.Failure == "" {
		return nil
	}
	return []string{fmt.Sprintf("The judge failed, so nothing that it said counts: %s.", e.Judge.Failure)}
}

// judgesAccount says what the judge was asked, what it said and what it cost. It is nil if none was asked.
func judgesAccount(e *evidence.Evidence, findings []record.Finding) *record.Judged {
	if e.Judge == nil {
		return nil
	}
	j := &record.Judged{Usage: e.Judge.Usage}
	for _, o := range e.Judge.Opinions {
		j.Hearings = append(j.Hearings, o.Hearing)
	}
	for _, o := range e.Opinions() {
		j.Dropped = append(j.Dropped, o.Dropped...)
		for _, c := range o.Claims {
			j.Claims = append(j.Claims, record.Claim{Text: c.Text, Result: claimResult(c), Reason: c.Reason, Evidence: c.Citations.String()})
		}
		if o.Comparison != nil {
			j.Sources = append(j.Sources, o.Comparison.Sources...)
		}
	}
	has := func(rule *Rule) bool {
		return slices.ContainsFunc(findings, func(f record.Finding) bool { return f.Rule == rule.Name })
	}
	switch {
	case e.Judge.Failure != "":
	case has(judgeBlock) || has(criterionUnmeetable):
		j.Position = judge.Block
	case has(judgeRevise):
		j.Position = judge.Revise
	default:
		j.Position = judge.Proceed
	}
	return j
}

// judgesNotes say what the judge cost, and what of its answers was dropped.
func judgesNotes(j *record.Judged) []string {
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
