package rules

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/prose"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
)

var handedBack = define(Rule{
	Name: "handed-back", Family: Stops, Effect: record.Question, Severity: 8,
	Meaning: "The row used up its fix rounds, or a maintainer declined it. Nothing more is run for it, and the command line exits with 1.",
	Impact:  "More work on the same issue would likely fail the same way.",
	Fix:     "Rethink the issue, and edit it if need be. Then have a maintainer run `relock`, which gives the row all its rounds again.",
})

var unreadableCriteria = define(Rule{
	Name: "unreadable-criteria", Family: Stops, Effect: record.Question, Severity: 8,
	Meaning: "wavegate can't tell which parts of the issue are its criteria, or the branch's name points to an issue that doesn't exist.",
	Impact:  "A criterion could be lost.",
	Fix: "List the criteria under a heading `## Acceptance criteria`, and check the result with `wavegate criteria FILE`. " +
		"If the branch's name has the wrong number, rename the branch.",
})

var contractChanged = define(Rule{
	Name: "contract-changed", Family: Stops, Effect: record.Question, Severity: 8,
	Meaning: "The issue's criteria, files or base were edited after the row's first review locked them. The finding shows the difference.",
	Impact:  "A criterion could drop out unnoticed.",
	Fix:     "Undo the edit, or have a maintainer accept it with `relock`.",
})

var secondBranch = define(Rule{
	Name: "second-branch", Family: Stops, Effect: record.Question, Severity: 7,
	Meaning: "Another branch already answers the same issue, and this one doesn't build on its reviewed commit.",
	Impact:  "Two branches could each close the issue.",
	Fix:     "Decide which branch answers the issue, and delete or rename the other.",
})

var missingBranch = define(Rule{
	Name: "missing-branch", Family: Stops, Effect: record.Question, Severity: 9,
	Meaning: "The remote has no branch of that name.",
	Impact:  "There is nothing to review.",
	Fix:     "Push the branch, or correct its name. To review a branch that is only in your clone, pass `--local`.",
})

var shaMismatch = define(Rule{
	Name: "sha-mismatch", Family: Stops, Effect: record.Question, Severity: 9,
	Meaning: "The commit that `--sha` or the worker's report names is not the tip of the branch on the remote.",
	Impact:  "A review would be of other code than the worker's.",
	Fix:     "Push the commit that was reported, or report the one that was pushed.",
	Lesson:  "Write your report after your last commit, and end commitShas with that commit.",
})

var badAnchor = define(Rule{
	Name: "bad-anchor", Family: Stops, Effect: record.Question, Severity: 9,
	Meaning: "wavegate can't find the one commit of the base branch that this branch started from. The two may share no history, " +
		"or have merged each other. Or the anchor or the base that was named is wrong.",
	Impact: "The branch's own changes can't be told from others'.",
	Fix: "Rebase the branch onto its base. If you passed `--anchor`, correct it or leave it out. If the issue's `Base:` line is wrong, " +
		"correct it, and have a maintainer run `relock`.",
})

var emptyDiff = define(Rule{
	Name: "empty-diff", Family: Stops, Effect: record.Change, Severity: 8,
	Meaning: "The branch's files are the same as its anchor's.",
	Impact:  "Merging would change nothing.",
	Fix:     "Commit the work on this branch, and push it.",
	Lesson:  "Commit your work on the row's branch before you stop.",
})

// Stopped reports whether the evidence so far forbids running anything.
func Stopped(e *evidence.Evidence) bool { return len(Stops.findings(e)) > 0 }

// StopFindings returns the findings that stop the review.
func StopFindings(e *evidence.Evidence) []record.Finding { return recorded(Stops.findings(e)) }

// findStops goes through the evidence in the order in which it is gathered.
func findStops(e *evidence.Evidence) (findings []finding) {
	if why := e.Task.HandedBack; why != "" {
		findings = append(findings, handedBack.finding("", "The row was handed back. "+why,
			"Plan it anew, and have a maintainer lock its issue again."))
	}
	for _, issue := range e.Task.Issues {
		findings = append(findings, issueFaults(issue)...)
	}
	if rivals := e.Task.Rivals; len(rivals) > 0 {
		findings = append(findings, secondBranch.finding("",
			fmt.Sprintf("Row %s already has a branch: %s.", e.Subject.Row, prose.Listed(rivals, 3)),
			"Decide which branch answers the issue, and delete or rename the other."))
	}
	findings = append(findings, locationFaults(e)...)
	if diff := e.Change.Diff; diff != nil && len(diff.Files) == 0 {
		what, mend := "branch", "Commit the work on this branch."
		if e.Subject.WorkingTree {
			what, mend = "working tree", "Make the change, and check again."
		}
		findings = append(findings, emptyDiff.finding("", fmt.Sprintf("The %s changes nothing since its anchor %s.", what, e.Location.Anchor.Short()), mend))
	}
	return findings
}

func issueFaults(issue evidence.Issue) []finding {
	switch {
	case issue.Fault != nil:
		return []finding{unreadableCriteria.finding(issue.Number,
			"The issue can't be read: "+issue.Fault.Problem+".", prose.Sentence(issue.Fault.Mend))}
	case issue.Missing:
		return []finding{unreadableCriteria.finding(issue.Number,
			fmt.Sprintf("The branch's name points to issue %s, and there is no such issue.", issue.Number),
			"Rename the branch, or tie it to its issue by commenting `/wavegate review BRANCH` there. A task's file must be on the default branch.")}
	case len(issue.Edits) > 0:
		return []finding{contractChanged.finding("", "The issue's criteria, files or base were edited after they were locked.",
			"Undo the edit, or have a maintainer lock the new contract. The difference:\n"+strings.Join(issue.Edits, "\n"))}
	}
	return nil
}

func locationFaults(e *evidence.Evidence) (findings []finding) {
	at, branch := e.Location, e.Subject.Branch
	if at.BaseMissing {
		findings = append(findings, badAnchor.finding("base",
			fmt.Sprintf("The issue names the base %q, which %s doesn't have.", at.Base, at.Origin),
			"If that branch has landed, remove Base from the issue and rebase."))
	}
	if at.BranchMissing {
		findings = append(findings, missingBranch.finding("",
			fmt.Sprintf("There is no branch %q on %s.", branch, at.Origin), prose.Sentence(at.BranchHint)))
	}
	for _, claimed := range slices.Compact([]string{e.Subject.SHA, e.Task.Report.Head()}) {
		if at.Head != "" && !strings.HasPrefix(string(at.Head), strings.ToLower(claimed)) {
			findings = append(findings, shaMismatch.finding("",
				fmt.Sprintf("The reported commit is %s, but %s is at %s on %s.", claimed, branch, at.Head, at.Origin),
				"Push the reported commit, or report the one that was pushed."))
		}
	}
	if at.AnchorFault != nil {
		message, recommendation := explainAnchor(*at.AnchorFault, branch, at.Base)
		findings = append(findings, badAnchor.finding("", message, recommendation))
	}
	return findings
}

func explainAnchor(fault evidence.AnchorFault, branch, base string) (message, recommendation string) {
	const rename = "Name the commit of the base branch that the row started from, or leave the anchor out."
	switch fault.Kind {
	case evidence.UnknownAnchor:
		return fmt.Sprintf("The anchor %q names no commit.", fault.Declared), rename
	case evidence.NotAnAncestor:
		return fmt.Sprintf("The anchor %s is not an ancestor of %s (%s).", fault.Declared, fault.Branch, fault.Tip.Short()), rename
	case evidence.UnrelatedHistories:
		return fmt.Sprintf("%s and %s have no commit in common.", branch, base), "Start the branch from its base, or name the right base."
	case evidence.SeveralMergeBases:
	}
	return fmt.Sprintf("%s and %s have merged each other, and have %d merge bases.", branch, base, fault.MergeBases),
		fmt.Sprintf("Merge %s into the branch once more, or rebase it.", base)
}
