package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/probe"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
	"wavegate/review/internal/report"
	"wavegate/review/internal/rowid"
)

var _ = define(Rule{
	Name: "report-drift", Family: Drift, Effect: record.Change, Severity: 7,
	Meaning: "The worker's report clearly disagrees with what the review saw: it names another branch or issue, lists the wrong " +
		"files, or claims a pass or a count of tests that the re-run denies. If the command fails at the anchor too, this is only a disclosure.",
	Impact:  "The worker's account can't be relied on.",
	Fix:     "Write the report again, from what is true of the pushed commit.",
	Lesson:  "Report only results that you saw on your last commit.",
	Concern: "the command, or the set of tests that fail in it, changes",
	Find: func(rule *Rule, e *evidence.Evidence) []finding {
		d := drift{rule, e, e.Task.Report}
		return slices.Concat(d.inSubject(), d.inFiles(), d.inPasses(), d.inCount())
	},
})

// drift holds the worker's report against the evidence.
type drift struct {
	rule   *Rule
	e      *evidence.Evidence
	report *report.Report
}

func (d drift) finding(subject, message string) finding {
	return d.rule.finding(subject, message, "Report what is true of the pushed commit.")
}

var issueNumber = lazy.Regexp(`(?:^|[#/])(\d+)$`)

func (d drift) inSubject() (findings []finding) {
	s := d.e.Subject
	if branch := strings.TrimPrefix(string(d.report.Branch), "refs/heads/"); branch != "" && branch != s.Branch && s.Commit == "" {
		findings = append(findings, d.finding("branch", fmt.Sprintf("The report is about the branch %q, not %q.", branch, s.Branch)))
	}
	if m := issueNumber.FindStringSubmatch(string(d.report.Issue)); m != nil && rowid.IsIssueNumber(s.Row) && m[1] != s.Row {
		findings = append(findings, d.finding("issue", fmt.Sprintf("The report is about issue %s, not %s.", m[1], s.Row)))
	}
	return findings
}

func (d drift) inFiles() (findings []finding) {
	if d.report.Files == nil || len(*d.report.Files) == 0 {
		return nil
	}
	listed, diff := *d.report.Files, d.e.Change.Diff
	if invented := lists.Without(listed, diff.Paths()); len(invented) > 0 {
		findings = append(findings, d.finding("files", "The report lists files that the branch doesn't change: "+prose.Listed(invented, 5)+"."))
	}
	var omitted []string
	for _, file := range diff.Files {
		if !lang.IsLockfile(file.Path) && file.New.Exists() && !slices.Contains(listed, file.Path) && !isDeclared(d.e, file.Path) {
			omitted = append(omitted, file.Path)
		}
	}
	if len(omitted) > 0 && d.coversBranch() {
		findings = append(findings, d.finding("omitted", "The report leaves out files that the branch changes: "+prose.Listed(omitted, 5)+"."))
	}
	return findings
}

// coversBranch reports whether the report is of all the branch's work, not of its last round.
func (d drift) coversBranch() bool {
	return len(d.report.Commits) == 0 || !slices.ContainsFunc(d.e.Change.Commits, func(commit gitops.Commit) bool {
		return !slices.ContainsFunc(d.report.Commits, func(id string) bool { return strings.HasPrefix(string(commit.ID), strings.ToLower(id)) })
	})
}

func (d drift) inPasses() (findings []finding) {
	if d.e.Results == nil {
		return nil
	}
	for _, c := range d.e.Results.Checks {
		claim, subject := d.report.Tests, "tests"
		if IsLinter(d.e.Policy, c) {
			claim, subject = d.report.Lint, "lint"
		}
		state := stateOf(c, d.e.Change.Diff)
		if !claim.Passes || (state != Failing && state != Emptied && state != PreExisting) {
			continue
		}
		f := d.finding(subject+" "+c.Step.Name,
			fmt.Sprintf("The report says of its %s %q, but in the re-run of %q: %s.", subject, claim.Words, c.Step.Name, c.Head.Last()))
		if state == PreExisting { // it may fail only here, in the sandbox
			failures := slices.Sorted(maps.Keys(c.Head.Last().FailureIDs()))
			f = f.as(record.Disclosure).concerning(c.Step.Run).concerning(failures...)
		}
		findings = append(findings, f)
	}
	return findings
}

// inCount finds a claim of far more tests than there are. That takes a count from every test command.
func (d drift) inCount() []finding {
	if !testsRan(d.e) || len(d.e.Results.Checks) == 0 {
		return nil
	}
	ran, nested := 0, false
	for _, c := range d.e.Results.Checks {
		if !RunsTests(d.e.Policy, c) {
			continue
		} else if !c.Head.Passed() || !c.Head.Last().Readable {
			return nil
		}
		head := c.Head.Last()
		ran += head.Passed + head.Skipped
		nested = nested || slices.ContainsFunc(head.Tests, func(test probe.Test) bool { return strings.ContainsAny(test.Name, "/>") })
	}
	slack := 2 + ran/10
	if nested { // where there are subtests, some people count their parents too
		slack = 2 + ran
	}
	if claim := d.report.Tests; claim.Count > ran+slack {
		return []finding{d.finding("count", fmt.Sprintf("The report says %q, but verify has only %s.", claim.Words, prose.Counted(ran, "test")))}
	}
	return nil
}
