package rules

import (
	"cmp"
	"fmt"
	"strings"

	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
)

var criterionFailed = define(Rule{
	Name: "criterion-failed", Family: Criteria, Effect: record.Change, Severity: 9,
	Meaning: "The probe of a criterion fails on the branch. Or the criterion says that the checks pass, and they don't.",
	Impact:  "The branch doesn't do what the issue asks.",
	Fix: "Run the command that the finding gives, and mend the code until it passes. If the probe itself is wrong, name another " +
		"in a new `Proves:` line or, if it is the issue's, correct it there and have a maintainer run `relock`.",
	OtherWays: "Neither `attest` nor `defer` overrides a probe that fails.",
	Lesson:    "Run each criterion's probe on your last commit.",
})

var criterionUnproven = define(Rule{
	Name: "criterion-unproven", Family: Criteria, Effect: record.Change, Severity: 7,
	Meaning: "No run shows that a criterion holds. It has no probe, or its probe passes without the change too, runs no test, or is " +
		"flaky. If the branch changes only documents or configuration, a person must decide instead. This is only a disclosure " +
		"if the policy has `unproven: disclose`, or on a pull request that is no row, unless the policy sets `strict_prs`.",
	Impact: "Nothing shows that the branch does what the issue asks.",
	Fix: "Write a test that fails without the change and passes with it. Then name it in a commit message, on a line such as " +
		"`Proves: 1 go test ./cart -run TestDiscount`. The finding lists any such lines that wavegate has tried and seen to work. " +
		"If the issue names a probe, no `Proves:` line counts, so make that probe fail without the change. For a criterion that is " +
		"marked `(preserved)`, name an old test that still passes instead.",
	OtherWays: "A maintainer can also vouch for the criterion with `attest`, or put it off with `defer`.",
	Lesson:    "Give each criterion a test that fails without your change, and name it in a Proves: line.",
	Proposal:  "Add to the policy's tests.commands, or set unproven: disclose.",
})

var weakEvidence = define(Rule{
	Name: "weak-evidence", Family: Criteria, Effect: record.Disclosure, Severity: 5,
	Meaning: "A criterion counts as met, but on thin evidence. For example, one test stands for several criteria, the branch changes " +
		"only tests, or no mutant of the new code could be tried. The finding says which.",
	Impact:    "The test might pass whatever the code does.",
	Fix:       "Read the test, and see that it checks the criterion. Give each criterion a test of its own.",
	OtherWays: "A maintainer can also vouch for the criterion with `attest`.",
})

var criterionDeferred = define(Rule{
	Name: "criterion-deferred", Family: Criteria, Effect: record.Disclosure, Severity: 4,
	Meaning: "A criterion wasn't checked. The issue marks it, as with `(prod-gated)`, or it needs a capability that this wavegate " +
		"isn't granted, or a maintainer put it off.",
	Impact:    "Somebody has yet to check it.",
	Fix:       "Check it yourself when that becomes possible.",
	OtherWays: "A maintainer who has checked it can also vouch for it with `attest`.",
})

// assessed is a criterion with its probe and its final assessment.
type assessed struct {
	evidence.ChosenProbe
	assessment
	number int
}

// assessAll covers every criterion of the contract, in order: first by its runs, then by what the
// judge showed, then by what a maintainer decided.
func assessAll(e *evidence.Evidence) (all []assessed) {
	for i, criterion := range e.Task.Contract.Criteria {
		c := evidence.ChosenProbe{Criterion: criterion}
		if i < len(e.Probes.Chosen) { // a review that stopped early has chosen none
			c = e.Probes.Chosen[i]
		}
		all = append(all, assessed{c, withDecision(e, criterion.Text, withJudge(e, i, c, assess(e, c))), i + 1})
	}
	return all
}

// probe returns the command that the assessment rests on, if there is one, and who chose it.
func (a assessed) probe() (command string, by evidence.Chooser) {
	switch {
	case a.judgesProbe != nil:
		return a.judgesProbe.Runs.Job.Shown, evidence.ByJudge
	case a.byJudge:
		return "", evidence.ByJudge
	case a.Job != nil:
		return a.Job.Shown, a.By
	}
	return "", a.By
}

// isUnproven reports whether the criterion lacks evidence, for a reason that nothing else reports.
func (a assessment) isUnproven() bool {
	return a.status == record.Partial && a.problem == "" && !a.explained
}

const addProves = " Add to a commit message: "

func criteria(e *evidence.Evidence) []record.Criterion {
	all := []record.Criterion{}
	for _, a := range assessAll(e) {
		command, by := a.probe()
		c := record.Criterion{
			Text: a.Criterion.Text, Status: a.status, Evidence: a.evidence,
			Probe: command, ChosenBy: string(by), Attested: a.attested, Doubted: a.doubted,
		}
		if a.judgesProbe != nil {
			c.Written = a.judgesProbe.Written
		}
		if a.isUnproven() && (a.Job == nil || len(e.Results.Suggestions) > 0) {
			if lines := suggestedLines(e, a); len(lines) > 0 {
				c.Evidence += addProves + lines[0]
			}
		}
		all = append(all, c)
	}
	return all
}

// probeProblems says which probes couldn't be run, through no fault of the branch.
func probeProblems(e *evidence.Evidence) (problems []string) {
	for _, a := range assessAll(e) {
		if a.problem != "" {
			problems = append(problems, a.problem)
		}
	}
	return problems
}

func findInCriteria(e *evidence.Evidence) (findings []finding) {
	for _, a := range assessAll(e) {
		switch {
		case a.problem != "" || a.explained:
		case a.status == record.Deferred:
			findings = append(findings, criterionDeferred.finding(a.Criterion.Text,
				a.describe("is deferred")+formDuty(e, a.Criterion), "Check it when that becomes possible."))
		case a.weak:
			findings = append(findings, weakEvidence.finding(a.Criterion.Text,
				a.describe("is met on weak evidence"), "Read the test, and see that it checks the criterion."))
		case a.status == record.NotMet:
			findings = append(findings, aboutFailed(e, a))
		case a.status == record.Partial:
			findings = append(findings, aboutUnproven(e, a))
		}
		if e.Results != nil && a.Job != nil && e.Results.Probes[a.Key()].Head.Flaky() {
			findings = append(findings, flaky.finding("probe "+a.Job.Shown,
				fmt.Sprintf("The probe %q failed, and then passed when run again.", a.Job.Shown), "Make it deterministic."))
		}
	}
	return findings
}

func (a assessed) describe(state string) string {
	return fmt.Sprintf("Criterion %d, %q, %s. %s", a.number, a.Criterion.Text, state, a.evidence)
}

func aboutFailed(e *evidence.Evidence, a assessed) finding {
	command, _ := a.probe()
	f := criterionFailed.finding(a.Criterion.Text, a.describe("is not met"), "Make it pass: "+cmp.Or(command, "the verify commands"))
	if a.failure != nil {
		f = f.at(e.Change.Diff.Locate(*a.failure, cmp.Or(a.Job.Dir, ".")), a.failure.Line)
	}
	return f.showing(a.output)
}

func aboutUnproven(e *evidence.Evidence, a assessed) finding {
	f := criterionUnproven.finding(a.Criterion.Text, a.describe("is unproven"), howToProve(e, a)).showing(a.output)
	switch {
	case disclosesUnproven(e):
		return f.as(record.Disclosure)
	case e.Change.Diff.ChangesOnlyDocsOrConfig():
		f.Recommendation = "The branch changes only docs or configuration, which no test can prove. " +
			"Read the change, or give the criterion a probe in the issue."
		return f.as(record.Question)
	}
	return f
}

func disclosesUnproven(e *evidence.Evidence) bool { return e.Policy.DiscloseUnproven || e.IsLenient() }

func howToProve(e *evidence.Evidence, a assessed) string {
	lines := suggestedLines(e, a)
	advise := func(advice string) string { return strings.Join(append([]string{advice}, lines...), "\n") }
	switch {
	case a.Criterion.IsPreserved():
		return advise("Keep the behaviour as it was, and name an old test that shows it in a commit message:")
	case len(lines) == 0:
		return "Make the issue's probe fail without the change and pass with it, or mark the criterion (preserved) if it held before."
	case len(e.Results.Suggestions) > 0:
		return advise("These new tests fail on the control. Add the line of the one that shows this criterion to a commit message:")
	}
	return advise("Write a test that fails without the change, and name it in a commit message:")
}
