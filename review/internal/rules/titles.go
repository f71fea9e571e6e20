package rules

import (
	"fmt"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/prose"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
)

var _ = define(Rule{
	Name: "no-criteria", Family: Criteria, Effect: record.Disclosure, Severity: 5,
	Meaning: "The issue lists no acceptance criteria, and no witness is about its title. Or its title asks for a feature or a fix, " +
		"no witness is about that, and its criteria only ask that nothing breaks. Or it has no list of criteria, and asks in its text " +
		"for something of which the branch's tests and documents have hardly a word, or lack a name, a value or an error that it gives. " +
		"A test that asserts nothing doesn't count for the title.",
	Impact: "Nothing shows that the branch does what the issue asks.",
	Fix: "Read the change against the issue. To have wavegate check it, list criteria under a heading `## Acceptance criteria`, " +
		"and have a maintainer run `relock`.",
	Concern: "the issue's title, or the change to any file but documents, changes",
	Find: func(rule *Rule, e *evidence.Evidence) (findings []finding) {
		if e.Results == nil {
			return nil
		}
		for _, issue := range issuesWithoutCriteria(e) {
			lacks := "no criteria, "
			if len(e.Probes.Chosen) > 0 && asksForWork.MatchString(issue.Title) {
				lacks = "no criterion that asks for a change, "
			}
			if why := whyTitleIsUnshown(e, issue.Title); why != "" {
				findings = append(findings, rule.finding(issue.Number, "The issue has "+lacks+why+".", "Read the change against the issue.").
					concerning(issue.Title).concerning(changesToCode(e)...))
			}
		}
		for _, issue := range e.Task.Issues {
			if wish, lack := unansweredWish(e, issue); wish != "" && len(findings) == 0 && !e.Subject.MergeGroup {
				message := fmt.Sprintf("The issue also says %.200q. That isn't read as a criterion, and %s.", wish, lack)
				findings = append(findings, rule.finding(issue.Number, message, "Read the change against the issue.").concerning(wish).concerning(changesToCode(e)...))
			}
		}
		return findings
	},
})

// whyTitleIsUnshown says why no witness stands in for an issue's criteria. It is "" if one does.
func whyTitleIsUnshown(e *evidence.Evidence, title string) string {
	ties := tiesTo(e, title, confirmedWitnesses(e))
	switch {
	case title == "":
		return "and no title"
	case len(ties) == 0:
		return fmt.Sprintf("and no test that fails without the change is about its title, %q", title)
	case !assertsEnough(witnessesIn(ties), title):
		return fmt.Sprintf("and the test about its title, %s, asserts no value", ties[0].name())
	}
	return ""
}

func changesToCode(e *evidence.Evidence) []string {
	return changesTo(changedFiles(e, func(f *change.File) bool { return !lang.IsDocs(f.Path) })...)
}

var (
	asksForWork = lazy.Regexp(`(?i)^(?:add|support|implement|allow|feat|fix)\b|\b(?:fails?|crash(?:es)?|broken)\b`)
	isUpkeep    = lazy.Regexp(`(?i)\b(?:types?|typos?|lint\w*|warnings?|comments?|docs?|format\w*|ci|flaky)\b`)
)

// issuesWithoutCriteria also returns those whose criteria would all hold if the work of the title were left undone.
func issuesWithoutCriteria(e *evidence.Evidence) (issues []evidence.Issue) {
	has, asks := map[int]bool{}, map[int]bool{}
	for i, issue := range e.Task.IssueOf {
		has[issue] = true
		asks[issue] = asks[issue] || i >= len(e.Probes.Chosen) || e.Probes.Chosen[i].AsksForChange() || mayBeFix(e.Probes.Chosen[i]) || e.Probes.Chosen[i].Job != nil
	}
	for i, issue := range e.Task.Issues {
		onlyBoilerplate := !asks[i] && asksForWork.MatchString(issue.Title) && !isUpkeep.MatchString(issue.Title)
		if (!has[i] || onlyBoilerplate) && !e.Subject.MergeGroup {
			issues = append(issues, issue)
		}
	}
	return issues
}

// titlesShown says which witness stands in for the criteria of each issue that has none.
func titlesShown(e *evidence.Evidence) (remarks []string) {
	for _, issue := range issuesWithoutCriteria(e) {
		if ties := tiesTo(e, issue.Title, confirmedWitnesses(e)); len(ties) > 0 {
			remarks = append(remarks, fmt.Sprintf("The test %s fails without the change, and is about the issue's title, %q: it shares %s.",
				ties[0].name(), issue.Title, prose.Listed(ties[0].Found, 8)))
		}
	}
	return remarks
}
