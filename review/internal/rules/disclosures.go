package rules

import (
	"cmp"
	"fmt"
	"slices"

	"wavegate/internal/lazy"
	"wavegate/internal/prose"
	"wavegate/internal/words"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
	"wavegate/review/internal/report"
)

// These rules pass on all that the worker, or the person asking, wants looked at. None is dropped,
// even by a review that stopped early.

var hint = define(Rule{
	Name: "hint", Family: Disclosures, Effect: record.Disclosure, Severity: 3,
	Meaning: "Somebody asked for a look at something: you through `--hint`, or the worker through its report's judgment calls, " +
		"focus items or unfinished outcome. A `--hint` that the judge settles with evidence becomes advice. " +
		"The rule also says when the file that the policy names as `expectations` is missing.",
	Impact:  "No check can settle it.",
	Fix:     "Read the text, and look at what it points to.",
	Concern: "its text changes, or the branch's change to a file that it names does",
	Find:    findHints,
})

var _ = define(Rule{
	Name: "deviation", Family: Disclosures, Effect: record.Disclosure, Severity: 4,
	Meaning: "The worker's report says that the branch departs from the issue. Only a deviation of the class `additive` or " +
		"`cosmetic` is a disclosure. One of any other class blocks the branch until a person decides.",
	Impact: "The branch departs from the issue.",
	Fix:    "Decide whether the issue should allow it. If not, undo the change to the file that the deviation names.",
	Waiver: "A maintainer, with `waive` for one that blocks. " + bindingTexts[WholeChange] +
		" For a disclosure, `resolve` holds until its text changes, or the branch's change to its file does.",
	Lesson: "Keep to the issue's interfaces. A breaking deviation stops the row for a person.",
	Find: func(rule *Rule, e *evidence.Evidence) (findings []finding) {
		for _, d := range disclosed(e).Deviations {
			path := report.CleanPath(string(d.Path))
			message := fmt.Sprintf("The worker declares a deviation (%s): %s", cmp.Or(d.Class, "of no class"), cmp.Or(d.Why, "no reason given"))
			f := rule.finding(path+" "+string(d.Why), prose.Sentence(message), "Decide whether the issue should allow it.").at(path, 0)
			f = f.concerning(path, string(d.Why)).concerning(changesTo(filesAt(e, path)...)...).
				concerning(changesTo(filesNamedIn(e, string(d.Why))...)...)
			if !d.IsHarmless() {
				f = f.as(record.Question)
			}
			findings = append(findings, f)
		}
		return findings
	},
})

var unfinished = lazy.Regexp(`(?i)fail|block|partial|incomplete|abort|unachievable`)

func findHints(rule *Rule, e *evidence.Evidence) (findings []finding) {
	about := func(kind, text string) finding {
		return rule.finding(kind+text, prose.Sentence(kind+": "+text)+describeNamedFiles(e, text), lookYourself).
			concerning(text).concerning(changesTo(filesNamedIn(e, text)...)...)
	}
	for _, text := range e.Subject.Hints {
		findings = append(findings, withJudgesReplies(e, text, about("Hint", text)))
	}
	now := cmp.Or(e.Task.Report, &report.Report{})
	passOn := func(kind string, textsOf func(*report.Report) []string) {
		for _, text := range textsOf(now) {
			findings = append(findings, about(kind, text))
		}
		for i, earlier := range slices.Backward(e.Task.EarlierReports) {
			for _, text := range textsOf(earlier) {
				if f := about(kind, text); stillApplies(e, i, text, f) {
					findings = append(findings, f)
				}
			}
		}
	}
	passOn("The worker's judgment call", func(r *report.Report) []string { return r.JudgmentCalls })
	passOn("The worker asks for a look at", func(r *report.Report) []string { return r.FocusItems })
	if unfinished.MatchString(string(now.Outcome)) {
		findings = append(findings, about("The worker's own outcome", string(now.Outcome)))
	}
	return findings
}

// stillApplies reports whether a hint of the earlier report at an index is still about the branch.
// Once it has ended it is missing from the previous review, so it stays ended.
func stillApplies(e *evidence.Evidence, index int, text string, f finding) bool {
	superseded := index < e.Task.SupersededReports
	if e.Subject.Previous == nil || (index >= e.Task.ReviewedReports && !superseded) {
		return !superseded
	}
	previous, earlier, named := e.Subject.Previous, previousFindings(e), filesNamedIn(e, text)
	at := slices.IndexFunc(earlier, func(was record.Finding) bool { return was.Key == f.Key })
	switch {
	case at < 0:
		return false
	case superseded:
		// A newer report can't withdraw what was said of files that haven't changed since. An older release
		// bound a hint to the whole change, which doesn't tell whether they have.
		return len(named) > 0 && (earlier[at].Content == f.Content || earlier[at].Content == previous.Content)
	}
	undone := hasChange(e) && len(named) == 0 && slices.ContainsFunc(previous.ChangedFiles, namedIn(text))
	return !undone
}

const lookYourself = "Look at it yourself."

// withJudgesReplies adds the cross-verifiers' answers to a hint. It stays a disclosure unless each of
// them says that all is well, on evidence that checked out.
func withJudgesReplies(e *evidence.Evidence, text string, f finding) finding {
	replies, settling := 0, 0
	for _, o := range e.Opinions() {
		reply, has := o.Hints[text]
		if !has {
			continue
		}
		replies++
		f.Message += fmt.Sprintf(" The judge (%s): %s Evidence: %s.", reply.Result, reply.Reason, cmp.Or(reply.Citations.String(), "none that checked out"))
		if reply.Result == "fine" && len(reply.Citations) > 0 && !slices.ContainsFunc(reply.Citations, isFailedRun) {
			settling++
		}
	}
	if replies > 0 && settling == replies {
		return f.as(record.Advice)
	}
	return f
}

// describeNamedFiles says what the review knows of the changed files that a text names.
func describeNamedFiles(e *evidence.Evidence, text string) (description string) {
	if !hasChange(e) {
		return ""
	}
	for _, file := range e.Change.Diff.Files {
		if words.Mentions(file.Path, text) {
			description += fmt.Sprintf(" In %s the branch adds %s and removes %d.", file.Path, prose.Counted(len(file.Added()), "line"), len(file.Removed()))
		}
	}
	return description
}

// disclosed is the report, with the deviations of the earlier ones. A deviation ends when its file is
// as it was at the anchor, and a harmless one when a newer report speaks of that file.
func disclosed(e *evidence.Evidence) report.Report {
	all := *cmp.Or(e.Task.Report, &report.Report{})
	for _, earlier := range slices.Backward(e.Task.EarlierReports) {
		newer := all.Deviations
		for _, d := range earlier.Deviations {
			path := report.CleanPath(string(d.Path))
			undone := hasChange(e) && !slices.ContainsFunc(e.Change.Diff.Paths(), func(changed string) bool { return covers(path, changed) })
			restated := d.IsHarmless() && slices.ContainsFunc(newer, func(n report.Deviation) bool { return n.Path == d.Path })
			if path == "" || (!undone && !restated) {
				all.Deviations = append(slices.Clip(all.Deviations), d)
			}
		}
	}
	return all
}

// isDeclared reports whether a report owns up to a change of the path. The deviation is then a
// finding of its own.
func isDeclared(e *evidence.Evidence, path string) bool {
	return slices.ContainsFunc(disclosed(e).Deviations, func(d report.Deviation) bool { return report.CleanPath(string(d.Path)) == path })
}
