package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/prose"
)

// decide turns facts into a record. It reads no clock, file or process.
func decide(f *facts) *Record {
	r := &Record{
		SchemaVersion: SchemaVersion, Row: f.request.Row, Wave: f.request.Wave, Branch: f.request.Branch, Base: f.base, Iteration: f.request.Iteration,
		Anchor: f.anchor, Head: f.head, ChangedFiles: []string{}, Checks: f.summary(), Risk: f.risk, Sandbox: f.sandbox, Proofs: f.proofs,
		Runs: append([]Run{}, f.runs...), ReusedRuns: f.reused, Siblings: append([]Sibling{}, f.merges.siblings...),
	}
	gitState := slices.Clone(f.stops)
	if f.diff != nil {
		r.ChangedFiles, r.Content, r.Summary = f.diff.paths(), f.diff.digest(), f.summarize()
		if !f.request.MergeGroup {
			gitState = append(gitState, f.gitState()...)
		}
	}
	criteria, criteriaFindings, criteriaProblems := f.criteria()
	checkFindings, checkProblems := f.checkFindings()
	r.Criteria = criteria
	r.Findings = f.decided(slices.Concat(gitState, checkFindings, criteriaFindings, f.judgeFindings(), f.disclosures(), f.advice()))
	r.Problems = unique(slices.Concat(f.problems, checkProblems, criteriaProblems, f.counsel.problems()))
	r.Judge = f.counsel.account(r.Findings)
	r.Notes = unique(slices.Concat(f.notes, f.remarks(), r.Judge.notes()))
	r.Outcome = f.outcome(r)
	r.Headline = f.headline(r)
	f.compareWithPrevious(r)

	if r.Outcome != Inconclusive {
		r.Verdict = &Verdict{
			Verdict: r.Outcome, BranchReviewed: r.Branch, RiskClass: string(f.class()), WorkerReportDigest: f.report.Digest(),
			ACVerification: []Verification{}, ReviewerFocusItems: r.focusItems(), LintTestSummary: r.Checks, GitStateSane: len(gitState) == 0,
			DocumentedFormComparison: f.comparison(),
		}
		for _, c := range criteria {
			r.Verdict.ACVerification = append(r.Verdict.ACVerification, Verification{c.Text, c.Status, c.Evidence})
		}
	}
	return r
}

// outcome is the design's Verdict table. Approval is what is left, so it also demands that the
// commands were all run.
func (f *facts) outcome(r *Record) Outcome {
	switch {
	case r.count(Question) > 0:
		return QuestionsBlocking
	case r.count(Change) > 0:
		return ChangesRequested
	case len(r.Problems) > 0 || f.lab == nil:
		return Inconclusive
	case slices.ContainsFunc(f.lab.checks, func(c *check) bool {
		return c.skipped == skippedAfterFailure || (len(c.head) > 0 && c.head.last().brokenSetup != "")
	}):
		r.Problems = append(r.Problems, "The failure of setup is waived, but without setup the verify commands can't run.")
		return Inconclusive
	}
	return Approve
}

func (f *facts) checkFindings() (findings []Finding, problems []string) {
	if f.report != nil && f.diff != nil && len(f.stops) == 0 {
		findings = f.drift()
	}
	if f.lab == nil {
		return findings, nil
	}
	var own []Finding
	vanished := f.diff.vanished()
	for _, c := range f.lab.checks {
		verified, problem := c.findings(f.diff)
		if problem != "" {
			problems = append(problems, problem)
		}
		audited := audit{c, f.diff, vanished}.silencing()
		// The audit says better why no test is left: they were silenced, or went with their feature.
		if c.judge(f.diff).standing == emptied && slices.ContainsFunc(audited, func(finding Finding) bool { return finding.Blocking || c.restored.failed() }) {
			verified = nil
		}
		own = slices.Concat(own, verified, audited)
	}
	for _, a := range f.awaited {
		finding, problem := a.judge()
		own, problems = append(own, finding...), append(problems, problem...)
	}
	return append(own, findings...), problems
}

func (f *facts) advice() []Finding {
	findings := f.merges.findings(f.base)
	if f.risk != nil {
		findings = append(findings, f.risk.findings()...)
	}
	for _, name := range f.missed {
		findings = append(findings, name.finding())
	}
	if f.lab != nil && f.lab.guards != nil {
		findings = append(findings, f.lab.guards.findings()...)
	}
	return findings
}

// remarks are things that a reader should know, and that nobody need act on.
func (f *facts) remarks() (remarks []string) {
	if f.lab == nil {
		return nil
	}
	if f.request.MergeGroup {
		remarks = append(remarks, "A merge group gets setup and all verify commands. Criteria and scope don't apply to it.")
	} else if len(f.request.Issues) == 0 {
		remarks = append(remarks, "No issue was given, so there are no criteria to check.")
	} else if len(f.contract.Criteria) == 0 {
		remarks = append(remarks, "The issue has no criteria.")
	}
	if !f.hasPolicy {
		remarks = append(remarks, fmt.Sprintf("The default branch has no %s; \"wavegate init\" writes one.", PolicyPath))
	}
	if len(f.reused) > 0 {
		remarks = append(remarks, "Another review's runs at the anchor were used; --afresh makes them anew.")
	}
	if !f.testsRan() {
		remarks = append(remarks, "No test ran.")
	}
	if g := f.lab.guards; g != nil {
		remarks = append(remarks, "Falsification: "+g.String()+".")
	}
	if base := f.merges.base; base != nil && base.Err != nil {
		remarks = append(remarks, "The merge with the tip of "+f.base+" couldn't be tried: "+base.Err.Error())
	}
	return remarks
}

// testsRan reports whether tests ran at the head. A test command that prints no results is believed.
func (f *facts) testsRan() bool {
	if f.lab == nil {
		return false
	}
	ran := func(runs attempts, isTestCommand bool) bool {
		if len(runs) == 0 {
			return false
		}
		last := runs.last()
		return last.Passed+last.Failed > 0 || (isTestCommand && !last.Readable && last.built())
	}
	return slices.ContainsFunc(f.lab.checks, func(c *check) bool { return ran(c.head, f.policy.RunsTests(c.step) && !c.step.HasResults) }) ||
		slices.ContainsFunc(f.lab.ordered(), func(e *experiment) bool { return ran(e.head, true) })
}

func (f *facts) headline(r *Record) string {
	var parts []string
	if blocking := r.count(Question) + r.count(Change); blocking > 0 {
		parts = append(parts, prose.Counted(blocking, "blocking finding"))
	}
	if n := len(r.Criteria); n > 0 && f.lab != nil {
		unmet := slices.DeleteFunc(slices.Clone(r.Criteria), func(c Criterion) bool { return c.Status == Met })
		parts = append(parts, fmt.Sprintf("%d of %d criteria met", n-len(unmet), n))
	} else if f.lab != nil {
		parts = append(parts, "no criteria")
	}
	if !f.testsRan() {
		parts = append(parts, "no test ran")
	}
	if open := r.count(Disclosure); open > 0 {
		parts = append(parts, prose.Counted(open, "disclosure"))
	}
	title := map[Outcome]string{Approve: "Approved", ChangesRequested: "Changes requested", QuestionsBlocking: "A person must decide", Inconclusive: "Inconclusive"}
	return strings.TrimSuffix(title[r.Outcome]+": "+strings.Join(parts, ", "), ": ")
}

func (r *Record) count(effect Effect) int { return len(r.FindingsThat(effect)) }

// FindingsThat returns the open findings that have one of the effects.
func (r *Record) FindingsThat(effects ...Effect) []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Disposition != Unsettled || !slices.Contains(effects, f.Effect) })
}

func (r *Record) focusItems() []string {
	prefix := map[Effect]string{Question: "(blocking) ", Change: "(blocking) ", Disclosure: "(needs human eyes) ", Advice: "(advisory) "}
	items := []string{}
	for _, f := range r.Findings {
		item := f.Message
		if !strings.Contains(item, f.Place()) {
			item = f.Place() + ": " + item
		}
		if f.Blocking {
			item += " " + f.Recommendation
		}
		if f.Disposition != Unsettled {
			f.Effect, item = Advice, item+" "+f.Words
		}
		items = append(items, prefix[f.Effect]+item)
	}
	for _, note := range slices.Concat([]string{Coverage(r.Siblings)}, r.Problems, r.Notes) {
		if note != "" {
			items = append(items, prefix[Advice]+note)
		}
	}
	for i, item := range items {
		items[i] = strings.Join(strings.Fields(item), " ")
	}
	return items
}

// ranked puts what blocks first, drops repeats, and gives look-alikes keys of their own.
func ranked(findings []Finding) []Finding {
	order := []Effect{Question, Change, Disclosure, Advice}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(order, a.Effect), slices.Index(order, b.Effect))
	})
	kept, uses := []Finding{}, map[string]int{}
	for _, f := range unique(findings) {
		if uses[f.Key]++; uses[f.Key] > 1 {
			f.Key += fmt.Sprint("-", uses[f.Key])
		}
		kept = append(kept, f)
	}
	return kept
}

// unique drops the items that came before.
func unique[T comparable](items []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		defer func() { seen[item] = true }()
		return seen[item]
	})
}
