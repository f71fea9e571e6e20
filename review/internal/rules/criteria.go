package rules

import (
	"cmp"
	"fmt"
	"slices"

	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/record"
)

var criterionFailed = define(Rule{
	Name: "criterion-failed", Family: Criteria, Effect: record.Change, Severity: 9,
	Meaning: "The branch contradicts a criterion. Its probe or its command fails, or the diff shows the opposite: a dependency was " +
		"added, the README wasn't touched, or a function that should be gone is still there.",
	Impact: "The branch doesn't do what the issue asks.",
	Fix: "Do what the finding says is missing. If wavegate took the criterion for the wrong kind, mark the right one in the issue, " +
		"as with `(behaviour)`. If the issue's probe is wrong, correct it. After either edit, have a maintainer run `relock`.",
	OtherWays: "Neither `attest` nor `defer` overrides it.",
	Lesson:    "Hold your last commit against each criterion, the small ones too.",
})

var criterionUnproven = define(Rule{
	Name: "criterion-unproven", Family: Criteria, Effect: record.Change, Severity: 7,
	Meaning: "Nothing shows that a criterion holds. Most often it asks for a behaviour, and no test about that fails without the " +
		"change and passes with it. If the branch changes only configuration, a person must decide instead. This is only a disclosure " +
		"if the policy has `unproven: disclose`, or on a pull request that is no row, unless the policy sets `strict_prs`.",
	Impact: "Nothing shows that the branch does what the issue asks.",
	Fix: "Do what the criterion asks, and add the evidence that the finding says is missing. For a behaviour, that is a test which " +
		"checks it, and which fails without your change. If the issue names a probe, only that probe counts.",
	OtherWays: "A maintainer can also vouch for the criterion with `attest`, or put it off with `defer`.",
	Concern:   "the criterion's text changes",
	Lesson:    "Give each behaviour that the issue asks for a test of its own, which fails without your change.",
	Proposal:  "Add to the policy's tests.commands, or set unproven: disclose.",
})

var weakEvidence = define(Rule{
	Name: "weak-evidence", Family: Criteria, Effect: record.Disclosure, Severity: 5,
	Meaning: "A criterion counts as met, but on thin evidence. For example, the test that a `Proves:` line names isn't visibly about it, " +
		"or no test is about a behaviour that should have stayed. The finding says which.",
	Impact:    "The evidence might hold though the criterion doesn't.",
	Fix:       "Read the evidence, and see that it shows the criterion.",
	OtherWays: "A maintainer can also vouch for the criterion with `attest`.",
	Concern:   "the criterion, or the test or the file that it rests on, changes",
})

var criterionDeferred = define(Rule{
	Name: "criterion-deferred", Family: Criteria, Effect: record.Disclosure, Severity: 4,
	Meaning: "A criterion wasn't checked. Only a person can check it, or the issue marks it, as with `(prod-gated)`, or it needs a " +
		"capability that this wavegate isn't granted, or a maintainer put it off.",
	Impact:    "Somebody has yet to check it.",
	Fix:       "Check it yourself when that becomes possible.",
	OtherWays: "A maintainer who has checked it can also vouch for it with `attest`.",
	Concern:   "the criterion's text changes",
})

var nothingShown = define(Rule{
	Name: "nothing-shown", Family: Criteria, Effect: record.Question, Severity: 6,
	Meaning: "No criterion is met on evidence. Each was taken for one that only a person can check, or for a behaviour that should " +
		"stay as it was and that no test is about. On a pull request that is no row, this is only a disclosure, unless the policy sets `strict_prs`.",
	Impact: "The branch would be approved on a guess at what the issue means.",
	Fix: "If the guess is right, mark the criterion `(manual)` or `(preserved)` in the issue, and have a maintainer run `relock`. " +
		"If the criterion asks for a fix, the branch needs a test of it.",
	OtherWays: "A maintainer can also vouch for a criterion with `attest`.",
	Concern:   "the criteria change",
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
		all = append(all, assessed{c, withDecision(e, criterion.Text, withJudge(e, i, assess(e, c))), i + 1})
	}
	return all
}

func criteria(e *evidence.Evidence) []record.Criterion {
	all := []record.Criterion{}
	for _, a := range assessAll(e) {
		c := record.Criterion{
			Text: a.Criterion.Text, Kind: a.Criterion.Kind, Status: a.status, Evidence: a.evidence,
			Probe: a.command, ChosenBy: string(a.by), Attested: a.attested, Doubted: a.doubted,
		}
		if a.by == "" && a.Job != nil && (e.Results == nil || a.attested || a.status == record.Deferred) {
			c.Probe, c.ChosenBy = a.Job.Shown, string(a.By)
		}
		if len(a.tied) > 0 {
			c.Witness, c.Matched = a.tied[0].Test, a.tied[0].Found
		}
		if a.judgesProbe != nil {
			c.Written = a.judgesProbe.Written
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
	all := assessAll(e)
	for _, a := range all {
		text := a.Criterion.Text
		switch {
		case a.problem != "" || a.explained:
		case a.status == record.Deferred:
			findings = append(findings, criterionDeferred.finding(text,
				a.describe("is deferred")+a.formDuty(e), "Check it when that becomes possible.").concerning(text))
		case a.status == record.NotMet:
			findings = append(findings, aboutFailed(e, a))
		case a.status == record.Partial:
			findings = append(findings, aboutUnproven(e, a))
		case a.weak:
			findings = append(findings, weakEvidence.finding(text,
				a.describe("is met on weak evidence"), "Read the evidence, and see that it shows the criterion.").concerning(a.restsOn(e)...))
		}
		if e.Results != nil && a.Job != nil && e.Results.Probes[a.Key()].Head.Flaky() {
			findings = append(findings, flaky.finding("probe "+a.Job.Shown,
				fmt.Sprintf("The probe %q failed, and then passed when run again.", a.Job.Shown), "Make it deterministic."))
		}
	}
	// While a criterion blocks, the worker has something to do, and no person need be asked yet.
	if !slices.ContainsFunc(findings, finding.blocks) && restsOnGuesses(all) {
		f := nothingShown.finding("", "No criterion is met on evidence, so only a guess at their kinds would let the branch pass.",
			"Check the criteria yourself, and attest them.").concerning(lists.Map(all, func(a assessed) string { return a.Criterion.Text })...)
		if e.IsLenient() {
			f = f.as(record.Disclosure)
		}
		findings = append(findings, f)
	}
	return findings
}

func restsOnGuesses(all []assessed) bool {
	return slices.ContainsFunc(all, func(a assessed) bool { return a.guessed }) &&
		!slices.ContainsFunc(all, func(a assessed) bool { return a.showsSomething() || a.problem != "" || a.explained })
}

func (a assessed) describe(state string) string {
	return fmt.Sprintf("Criterion %d, %q, %s. %s", a.number, a.Criterion.Text, state, a.evidence)
}

func (a assessed) formDuty(e *evidence.Evidence) string {
	if a.isManual() {
		return ""
	}
	return formDuty(e, a.Criterion)
}

// isManual reports whether it is deferred for its kind, and not because somebody put it off.
func (a assessment) isManual() bool { return a.status == record.Deferred && len(a.parts) > 0 }

// restsOn identifies what a resolution of weak evidence is about: the criterion, with its file or its tests.
func (a assessed) restsOn(e *evidence.Evidence) []string {
	files := filesAt(e, a.path)
	if a.path == "" && a.command != "" {
		files = changedFiles(e, func(f *change.File) bool { return e.Change.Diff.HoldsTests(f.Path) })
	}
	if len(a.tied) > 0 {
		return append([]string{a.Criterion.Text}, testAsWritten(e.Change.Diff, a.tied[0].Test)...)
	}
	return append([]string{a.Criterion.Text, a.command}, changesTo(files...)...)
}

func aboutFailed(e *evidence.Evidence, a assessed) finding {
	f := criterionFailed.finding(a.Criterion.Text, a.describe("is not met"), cmp.Or(a.advice, "Make it pass: "+a.command)).at(a.path, a.line)
	if a.failure != nil {
		dir := "."
		if a.Job != nil {
			dir = cmp.Or(a.Job.Dir, dir)
		}
		f = f.at(e.Change.Diff.Locate(*a.failure, dir), a.failure.Line)
	}
	return f.showing(a.output)
}

func aboutUnproven(e *evidence.Evidence, a assessed) finding {
	f := criterionUnproven.finding(a.Criterion.Text, a.describe("is unproven"), cmp.Or(a.advice, writeATest)).
		at(a.path, a.line).showing(a.output).concerning(a.Criterion.Text)
	diff := e.Change.Diff
	switch {
	case disclosesUnproven(e):
		return f.as(record.Disclosure)
	case a.Has(kinds.Behaviour) && diff.ChangesOnlyDocsOrConfig() && diff.Has(func(f *change.File) bool { return !lang.IsDocs(f.Path) }):
		f.Recommendation = "The branch changes only configuration, which no test can prove. " +
			"Read the change, or give the criterion a probe in the issue."
		return f.as(record.Question)
	}
	return f
}

func disclosesUnproven(e *evidence.Evidence) bool { return e.Policy.DiscloseUnproven || e.IsLenient() }
