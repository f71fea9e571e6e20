package rules

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/review/internal/change"
	"wavegate/review/internal/contract"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/match"
	"wavegate/review/internal/record"
)

var _ = define(Rule{
	Name: "no-criteria", Family: Criteria, Effect: record.Disclosure, Severity: 5,
	Meaning: "The issue lists no acceptance criteria, and no witness is about its title. Or its title asks for a feature or a fix, " +
		"no witness is about that, and its criteria only ask that nothing breaks. Or it has no list of criteria, and asks in its text " +
		"for several things, of one of which the branch's tests and documents have no word.",
	Impact: "Nothing shows that the branch does what the issue asks.",
	Fix: "Read the change against the issue. To have wavegate check it, list criteria under a heading `## Acceptance criteria`, " +
		"and have a maintainer run `relock`.",
	Concern: "the issue's title, or the change to any file but documents, changes",
	Find: func(rule *Rule, e *evidence.Evidence) (findings []finding) {
		if e.Results == nil {
			return nil
		}
		for _, issue := range issuesWithoutCriteria(e) {
			why := "and no title"
			if issue.Title != "" {
				why = fmt.Sprintf("and no test that fails without the change is about its title, %q", issue.Title)
			}
			lacks := "no criteria, "
			if len(e.Probes.Chosen) > 0 && asksForWork.MatchString(issue.Title) {
				lacks = "no criterion that asks for a change, "
			}
			if len(tiesTo(e, issue.Title, confirmedWitnesses(e))) == 0 {
				findings = append(findings, rule.finding(issue.Number, "The issue has "+lacks+why+".", "Read the change against the issue.").
					concerning(issue.Title).concerning(changesToCode(e)...))
			}
		}
		for _, issue := range e.Task.Issues {
			if wish := unansweredWish(e, issue); wish != "" && len(findings) == 0 && !e.Subject.MergeGroup {
				message := fmt.Sprintf("The issue also says %.200q. That isn't read as a criterion, and no test or document of the branch is about it.", wish)
				findings = append(findings, rule.finding(issue.Number, message, "Read the change against the issue.").concerning(wish).concerning(changesToCode(e)...))
			}
		}
		return findings
	},
})

func changesToCode(e *evidence.Evidence) []string {
	return changesTo(changedFiles(e, func(f *change.File) bool { return !lang.IsDocs(f.Path) })...)
}

// unansweredWish returns one of several things that an issue asks for, if the words that tell it from the
// others are in nothing that the branch wrote in tests and documents. The first only says the title again.
func unansweredWish(e *evidence.Evidence, issue evidence.Issue) string {
	const fewestWords = 2
	var written []string
	for _, f := range changedFiles(e, func(f *change.File) bool { return f.IsTest || lang.IsDocs(f.Path) }) {
		written = append(written, f.Added()...)
	}
	for _, test := range e.Change.Tests.Touched {
		written = append(append(written, test.Name), test.Added...)
	}
	said := append([]string{issue.Title}, lists.Map(e.Task.Contract.Criteria, func(c contract.Criterion) string { return c.Text })...)
	text := match.NewText(written...)
	for i, wish := range issue.Wishes {
		own := e.Change.Tests.Topic(wish).Without(e.Change.Tests.Topic(strings.Join(said, " ")))
		flags := lists.Map(givenFlag.FindAllStringSubmatch(wish, -1), func(m []string) string { return bareName(m[1]) })
		if slices.ContainsFunc(flags, func(flag string) bool { return isLacking(e.Change.Tests.Topic(flag), text) }) {
			return wish
		}
		if isFirst := i == 0 && len(e.Task.Contract.Criteria) == 0; !isFirst && len(own.Words()) >= fewestWords && !hasWord(own.InProse(text)) {
			return wish
		}
		said = append(said, wish)
	}
	return ""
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

func isLacking(topic match.Topic, text match.Text) bool {
	return len(topic.Words()) > 0 && len(topic.InProse(text).Found) == 0
}
