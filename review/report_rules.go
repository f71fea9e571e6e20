package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lazy"
	"wavegate/internal/prose"
	"wavegate/probe"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/report"
	"wavegate/review/internal/source"
)

var (
	issueNumber = lazy.Regexp(`(?:^|[#/])(\d+)$`)
	unfinished  = lazy.Regexp(`(?i)fail|block|partial|incomplete|abort|unachievable`)
)

// drift finds where the worker's report clearly disagrees with what the review saw.
func (f *facts) drift() (findings []Finding) {
	r := f.report
	drifts := func(subject, format string, args ...any) {
		findings = append(findings, found(ruleReportDrift, subject, fmt.Sprintf(format, args...), "Report what is true of the pushed commit."))
	}
	if branch := strings.TrimPrefix(string(r.Branch), "refs/heads/"); branch != "" && branch != f.request.Branch && f.request.Commit == "" {
		drifts("branch", "The report is about the branch %q, not %q.", branch, f.request.Branch)
	}
	if m := issueNumber.FindStringSubmatch(string(r.Issue)); m != nil && isNumber(f.request.Row) && m[1] != f.request.Row {
		drifts("issue", "The report is about issue %s, not %s.", m[1], f.request.Row)
	}
	if r.Files != nil && len(*r.Files) > 0 {
		changed := f.diff.paths()
		if invented := source.Without(*r.Files, changed); len(invented) > 0 {
			drifts("files", "The report lists files that the branch doesn't change: %s.", prose.Listed(invented, 5))
		}
		var omitted []string
		for _, file := range f.diff.files {
			if !policy.IsLockfile(file.Path) && file.New.Exists() && !slices.Contains(*r.Files, file.Path) && !f.isDeclared(file.Path) {
				omitted = append(omitted, file.Path)
			}
		}
		if len(omitted) > 0 && f.reportCoversBranch() {
			drifts("omitted", "The report leaves out files that the branch changes: %s.", prose.Listed(omitted, 5))
		}
	}
	if f.lab == nil {
		return findings
	}

	ran, whole, nested := 0, len(f.lab.checks) > 0, false
	for _, c := range f.lab.checks {
		isTests := f.policy.RunsTests(c.step) || (len(c.head) > 0 && c.head.last().Readable)
		claim, subject := r.Lint, "lint"
		if !c.isLinter(f.policy) {
			claim, subject = r.Tests, "tests"
		}
		if standing := c.judge(f.diff).standing; claim.Passes && (standing == failing || standing == emptied || standing == preExisting) {
			drifts(subject+" "+c.step.Name, "The report says of its %s %q, but in the re-run of %q: %s.", subject, claim.Words, c.step.Name, c.head.last())
			if standing == preExisting { // it may fail only here, in the sandbox
				findings[len(findings)-1] = findings[len(findings)-1].as(Disclosure)
			}
		}
		if isTests {
			if whole = whole && c.head.passed() && c.head.last().Readable; whole {
				ran += c.head.last().Passed + c.head.last().Skipped
				nested = nested || slices.ContainsFunc(c.head.last().Tests, func(test probe.Test) bool { return strings.ContainsAny(test.Name, "/>") })
			}
		}
	}
	// Where there are subtests, some people count their parents too.
	slack := 2 + ran/10
	if nested {
		slack = 2 + ran
	}
	if whole && f.testsRan() && r.Tests.Count > ran+slack {
		drifts("count", "The report says %q, but verify has only %s.", r.Tests.Words, prose.Counted(ran, "test"))
	}
	return findings
}

var lintWord = lazy.Regexp(`(?i)lint|\b(vet|types?|typecheck|tsc|mypy|ruff|flake8|clippy|g?o?fmt|format|prettier)\b`)

// reportCoversBranch reports whether the report is of all the branch's work, not of its last round.
func (f *facts) reportCoversBranch() bool {
	return len(f.report.Commits) == 0 || !slices.ContainsFunc(f.commits, func(commit gitops.Commit) bool {
		return !slices.ContainsFunc(f.report.Commits, func(id string) bool { return strings.HasPrefix(string(commit.ID), strings.ToLower(id)) })
	})
}

// disclosures passes on all that the worker or the person asking wants looked at. None is dropped,
// even by a review that stopped early.
func (f *facts) disclosures() (findings []Finding) {
	hint := func(kind, text string) {
		findings = append(findings, found(ruleHint, kind+text, prose.Sentence(kind+": "+text)+f.contextFor(text), "Look at it yourself."))
	}
	for _, text := range f.request.Hints {
		hint("Hint", text)
		findings[len(findings)-1] = f.answered(text, findings[len(findings)-1])
	}
	r := f.disclosed()
	for _, text := range r.JudgmentCalls {
		hint("The worker's judgment call", text)
	}
	for _, text := range r.FocusItems {
		hint("The worker asks for a look at", text)
	}
	if unfinished.MatchString(string(r.Outcome)) {
		hint("The worker's own outcome", string(r.Outcome))
	}
	for _, d := range r.Deviations {
		path := report.CleanPath(string(d.Path))
		message := prose.Sentence(fmt.Sprintf("The worker declares a deviation (%s): %s", cmp.Or(d.Class, "of no class"), cmp.Or(d.Why, "no reason given")))
		finding := found(ruleDeviation, path+" "+string(d.Why), message, "Decide whether the issue should allow it.").at(path, 0)
		if !d.IsHarmless() {
			finding = finding.as(Question)
		}
		findings = append(findings, finding)
	}
	return findings
}

// disclosed is the report, with what the earlier ones disclosed. A deviation ends when its file is as
// it was at the anchor, and a harmless one when a newer report speaks of that file.
func (f *facts) disclosed() report.Report {
	all := *cmp.Or(f.report, &report.Report{})
	for _, earlier := range slices.Backward(f.earlier) {
		all.JudgmentCalls, all.FocusItems = slices.Concat(all.JudgmentCalls, earlier.JudgmentCalls), slices.Concat(all.FocusItems, earlier.FocusItems)
		newer := all.Deviations
		for _, d := range earlier.Deviations {
			path := report.CleanPath(string(d.Path))
			undone := path != "" && f.diff != nil && !slices.ContainsFunc(f.diff.paths(), func(changed string) bool { return isAt(path, changed) })
			restated := d.IsHarmless() && slices.ContainsFunc(newer, func(n report.Deviation) bool { return path != "" && n.Path == d.Path })
			if !undone && !restated {
				all.Deviations = append(slices.Clip(all.Deviations), d)
			}
		}
	}
	return all
}

// contextFor says what the review knows of the changed files that a hint names.
func (f *facts) contextFor(hint string) (context string) {
	if f.diff == nil {
		return ""
	}
	for _, file := range f.diff.files {
		if source.Mentions(file.Path, hint) {
			context += fmt.Sprintf(" In %s the branch adds %s and removes %d.", file.Path, prose.Counted(len(file.added()), "line"), len(file.removed()))
		}
	}
	return context
}
