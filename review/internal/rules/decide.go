package rules

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/internal/words"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/record"
)

// Decide turns evidence into a record. The caller gives it an id and its times.
func Decide(e *evidence.Evidence) *record.Record {
	s, at := e.Subject, e.Location
	r := &record.Record{
		SchemaVersion: record.SchemaVersion, Row: s.Row, Wave: s.Wave, Branch: s.Branch, Iteration: s.Iteration,
		Base: at.Base, Anchor: at.Anchor, Head: at.Head, ChangedFiles: []string{},
		Criteria: criteria(e), Witnesses: listedWitnesses(e), Checks: describeChecks(e), Risk: e.Risk, Proofs: e.Probes.Proofs,
		Sandbox: e.Log.Sandbox, Runs: append([]record.Run{}, e.Log.Runs...), ReusedRuns: e.Log.Reused,
		Siblings: append([]record.Sibling{}, e.Merges.Siblings...),
	}
	if diff := e.Change.Diff; diff != nil {
		r.ChangedFiles, r.Content, r.Summary = diff.Paths(), diff.Digest(), summarize(e)
	}
	r.Findings = applyDecisions(e, allFindings(e))
	if s.Quick {
		r.Findings = slices.DeleteFunc(r.Findings, func(f record.Finding) bool { return f.Effect == record.Advice })
	}
	r.Outcome, r.Problems = outcome(e, r.Findings)
	r.Judge = judgesAccount(e, r.Findings)
	r.Notes = lists.Unique(slices.Concat(
		e.Notes, e.Task.Notes, at.Notes, e.Change.Notes, e.Probes.Notes, e.Log.Notes, remarks(e), judgesNotes(r.Judge),
	))
	r.Headline = headline(e, r)
	compareWithPrevious(e, r)
	if r.Outcome != record.Inconclusive {
		r.Verdict = verdict(e, r)
	}
	return r
}

// WouldApprove reports whether the evidence so far holds nothing against the branch.
func WouldApprove(e *evidence.Evidence) bool {
	result, _ := outcome(e, applyDecisions(e, allFindings(e)))
	return result == record.Approve
}

// outcome returns the first outcome that applies, and what kept wavegate from doing its job.
// Approval is what is left, so it also demands that the commands were all run.
func outcome(e *evidence.Evidence, findings []record.Finding) (record.Outcome, []string) {
	problems := lists.Unique(slices.Concat(e.Problems, checkProblems(e), probeProblems(e), judgeProblems(e)))
	has := func(effect record.Effect) bool {
		return slices.ContainsFunc(findings, func(f record.Finding) bool {
			return f.Effect == effect && f.Disposition == record.Unsettled
		})
	}
	switch {
	case has(record.Question):
		return record.QuestionsBlocking, problems
	case has(record.Change):
		return record.ChangesRequested, problems
	case len(problems) > 0 || e.Results == nil:
		return record.Inconclusive, problems
	case slices.ContainsFunc(e.Results.Checks, wasPrevented):
		return record.Inconclusive, []string{"The failure of setup is waived, but without setup the verify commands can't run."}
	}
	return record.Approve, nil
}

// wasPrevented reports whether a check that the change calls for couldn't be run.
func wasPrevented(c evidence.Check) bool {
	return c.Skipped == evidence.AfterFailure || (c.Head.Ran() && c.Head.Last().BrokenSetup != "")
}

func verdict(e *evidence.Evidence, r *record.Record) *record.Verdict {
	v := &record.Verdict{
		Verdict: r.Outcome, BranchReviewed: r.Branch, RiskClass: string(riskClass(e)),
		WorkerReportDigest: e.Task.Report.Digest(), LintTestSummary: r.Checks,
		ACVerification: []record.Verification{}, ReviewerFocusItems: focusItems(r),
		GitStateSane:             !Stopped(e) && len(Scope.findings(e)) == 0,
		DocumentedFormComparison: formComparison(e),
	}
	for _, c := range r.Criteria {
		v.ACVerification = append(v.ACVerification, record.Verification{AC: c.Text, Met: c.Status, Evidence: c.Evidence})
	}
	return v
}

// remarks are things that a reader should know, and that nobody need act on.
func remarks(e *evidence.Evidence) (remarks []string) {
	if e.Results == nil {
		return nil
	}
	switch {
	case e.Subject.MergeGroup:
		remarks = append(remarks, "A merge group gets setup and all verify commands. Criteria and scope don't apply to it.")
	case e.Task.ByAuthor:
		remarks = append(remarks, "There is no issue. The criteria are from the pull request's description, so its author wrote them.")
	case len(e.Task.Issues) == 0 && e.Subject.WorkingTree:
		remarks = append(remarks, "There was no task, so no criteria were checked; --issue names one.")
	case len(e.Task.Issues) == 0:
		remarks = append(remarks, "No issue was given, so there are no criteria to check.")
	case len(e.Task.Contract.Criteria) == 0:
		remarks = append(remarks, "The issue has no criteria.")
	}
	remarks = append(remarks, titlesShown(e)...)
	if !e.HasPolicy {
		remarks = append(remarks, fmt.Sprintf("The default branch has no %s; \"wavegate init\" writes one.", policy.Path))
	}
	if len(e.Log.Reused) > 0 && !e.Subject.WorkingTree {
		remarks = append(remarks, "Another review's runs at the anchor were used; --afresh makes them anew.")
	}
	if !testsRan(e) {
		remarks = append(remarks, "No test ran.")
	}
	if score := e.Results.Mutation; score != nil {
		remarks = append(remarks, "Falsification: "+score.String()+".")
	}
	if problem := e.Merges.BaseProblem; problem != "" {
		remarks = append(remarks, "The merge with the tip of "+e.Location.Base+" couldn't be tried: "+problem)
	}
	return remarks
}

// testsRan reports whether tests ran at the head. A test command that prints no results is believed.
func testsRan(e *evidence.Evidence) bool {
	if e.Results == nil {
		return false
	}
	ran := func(runs evidence.Attempts, isTestCommand bool) bool {
		if !runs.Ran() {
			return false
		}
		last := runs.Last()
		return last.Passed+last.Failed > 0 || (isTestCommand && !last.Readable && last.ReachedTests())
	}
	inCheck := func(c evidence.Check) bool { return ran(c.Head, e.Policy.RunsTests(c.Step) && !c.Step.HasResults) }
	inProbe := func(p evidence.ProbeRuns) bool { return ran(p.Head, p.Files == nil || p.Job.Args != nil) }
	return slices.ContainsFunc(e.Results.Checks, inCheck) || slices.ContainsFunc(slices.Concat(e.Results.SortedProbes(), e.Results.TestRuns), inProbe)
}

var headlineTitles = map[record.Outcome]string{
	record.Approve:           "Approved",
	record.ChangesRequested:  "Changes requested",
	record.QuestionsBlocking: "A person must decide",
	record.Inconclusive:      "Inconclusive",
}

func headline(e *evidence.Evidence, r *record.Record) string {
	var parts []string
	if blocking := r.FindingsThat(record.Question, record.Change); len(blocking) > 0 {
		parts = append(parts, prose.Counted(len(blocking), "blocking finding"))
	}
	if e.Results != nil && len(r.Criteria) > 0 {
		met := lists.Filter(r.Criteria, func(c record.Criterion) bool { return c.Status == record.Met })
		parts = append(parts, fmt.Sprintf("%d of %d criteria met", len(met), len(r.Criteria)))
		if e.Task.ByAuthor {
			parts[len(parts)-1] += " (its author wrote them)"
		}
	} else if e.Results != nil {
		parts = append(parts, "no criteria")
	}
	if n := len(r.Witnesses); n == 1 {
		parts = append(parts, "1 witness")
	} else if n > 1 {
		parts = append(parts, fmt.Sprint(n, " witnesses"))
	}
	if !testsRan(e) {
		parts = append(parts, "no test ran")
	}
	if open := r.FindingsThat(record.Disclosure); len(open) > 0 {
		parts = append(parts, prose.Counted(len(open), "disclosure"))
	}
	return strings.TrimSuffix(headlineTitles[r.Outcome]+": "+strings.Join(parts, ", "), ": ")
}

var focusPrefixes = map[record.Effect]string{
	record.Question:   "(blocking) ",
	record.Change:     "(blocking) ",
	record.Disclosure: "(needs human eyes) ",
	record.Advice:     "(advisory) ",
}

// focusItems gives the verdict a line for each finding, problem and note.
func focusItems(r *record.Record) []string {
	items := []string{}
	add := func(effect record.Effect, text string) {
		items = append(items, words.SingleSpaced(focusPrefixes[effect]+text))
	}
	for _, f := range r.Findings {
		item := f.Message
		if !strings.Contains(item, f.Place()) {
			item = f.Place() + ": " + item
		}
		if f.Blocking {
			item += " " + f.Recommendation
		}
		if f.Disposition != record.Unsettled {
			f.Effect, item = record.Advice, item+" "+f.Words
		}
		add(f.Effect, item)
	}
	for _, note := range slices.Concat([]string{record.Coverage(r.Siblings)}, r.Problems, r.Notes) {
		if note != "" {
			add(record.Advice, note)
		}
	}
	return items
}
