package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wavegate/review/internal/source"
)

const addProves = " Add to a commit message: "

// criteria rules on every criterion of the contract, in order.
func (f *facts) criteria() (criteria []Criterion, findings []Finding, problems []string) {
	criteria = []Criterion{}
	for i, criterion := range f.contract.Criteria {
		c := choice{criterion: criterion}
		if i < len(f.choices) {
			c = f.choices[i]
		}
		r := f.overrule(criterion.Text, f.judged(i, f.rule(c)))
		result := Criterion{Text: criterion.Text, Status: r.status, Evidence: r.evidence, ChosenBy: c.chosenBy, Attested: r.attested, Doubted: r.doubted}
		if r.byJudge {
			result.ChosenBy, result.Probe, result.Written = byJudge, r.judgesProbe, r.written
		} else if c.job != nil {
			result.Probe = c.job.line
		}
		about := func(verb string) string {
			return fmt.Sprintf("Criterion %d, %q, %s. %s", i+1, criterion.Text, verb, r.evidence)
		}
		switch {
		case r.problem != "":
			problems = append(problems, r.problem)
		case r.blamed:
		case r.status == Deferred:
			findings = append(findings, found(ruleCriterionDeferred, criterion.Text, about("is deferred")+f.formDuty(c), "Check it when that becomes possible."))
		case r.weak:
			findings = append(findings, found(ruleWeakEvidence, criterion.Text, about("is met on weak evidence"), "Read the test, and see that it checks the criterion."))
		case r.status == NotMet:
			finding := found(ruleCriterionFailed, criterion.Text, about("is not met"), "Make it pass: "+cmp.Or(result.Probe, "the verify commands")).showing(r.output)
			if r.failure != nil {
				finding = finding.at(f.diff.locate(*r.failure, cmp.Or(c.job.Dir, ".")), r.failure.Line)
			}
			findings = append(findings, finding)
		case r.status == Partial:
			finding := f.unproven(c, i+1, about("is unproven")).showing(r.output)
			if line := f.suggestedLines(c, i+1); len(line) > 0 && (c.job == nil || len(f.lab.suggestions) > 0) {
				result.Evidence += addProves + line[0]
			}
			findings = append(findings, finding)
		}
		if f.lab != nil && c.job != nil && f.lab.experiments[c.key()].head.flaky() {
			findings = append(findings, found(ruleFlaky, "probe "+c.job.line, fmt.Sprintf("The probe %q failed, and then passed when run again.", c.job.line), "Make it deterministic."))
		}
		criteria = append(criteria, result)
	}
	return criteria, findings, problems
}

func (f *facts) unproven(c choice, number int, message string) Finding {
	mend := "Make the issue's probe fail without the change and pass with it, or mark the criterion (preserved) if it held before."
	if lines := f.suggestedLines(c, number); c.criterion.IsPreserved() {
		mend = strings.Join(append([]string{"Keep the behaviour as it was, and name an old test that shows it in a commit message:"}, lines...), "\n")
	} else if len(f.lab.suggestions) > 0 && len(lines) > 0 {
		mend = "These new tests fail on the control. Add the line of the one that shows this criterion to a commit message:\n" + strings.Join(lines, "\n")
	} else if len(lines) > 0 {
		mend = "Write a test that fails without the change, and name it in a commit message:\n" + lines[0]
	}
	finding := found(ruleCriterionUnproven, c.criterion.Text, message, mend)
	switch {
	case f.policy.DiscloseUnproven || f.isLenient():
		return finding.as(Disclosure)
	case f.diff.changesOnlyDocsOrConfig():
		finding.Recommendation = "The branch changes only docs or configuration, which no test can prove. Read the change, or give the criterion a probe in the issue."
		return finding.as(Question)
	}
	return finding
}

// suggestedLines returns the Proves: lines that the branch could add, the likeliest first.
func (f *facts) suggestedLines(c choice, number int) (lines []string) {
	if c.chosenBy == byIssue || f.diff.changesOnlyDocsOrConfig() {
		return nil
	}
	commands := slices.Clone(f.lab.suggestions)
	likeness := func(command string) float64 {
		return source.Similarity(source.NameParts(command), source.NameParts(c.criterion.Text))
	}
	slices.SortStableFunc(commands, func(a, b string) int { return cmp.Compare(likeness(b), likeness(a)) })
	if len(commands) == 0 || c.criterion.IsPreserved() {
		commands = []string{f.likeliestTestCommand() + " <the test>"}
	}
	for _, command := range commands[:min(len(commands), 3)] {
		lines = append(lines, fmt.Sprintf("Proves: %d %s", number, command))
	}
	return lines
}
