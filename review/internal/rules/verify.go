package rules

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
	"wavegate/review/internal/shellwords"
)

var verifyFailed = define(Rule{
	Name: "verify-failed", Family: Verify, Effect: record.Change, Severity: 9, Checked: everyCheckBuilt,
	Meaning: "One of the policy's `setup` or `verify` commands fails on the branch, in a way that it doesn't at the anchor: a test that failed there " +
		"counts if it now fails at another line, or with another message. " +
		"A test command that passes and runs no test counts as failed too, if it ran some at the anchor.",
	Impact:    "The base branch would break.",
	Fix:       "Run the command that the finding gives on your last commit, and mend what fails. The finding shows the output.",
	OtherWays: "Waiving a failure of `setup` approves nothing, since no check can run without it.",
	Lesson:    "Run all the verify commands on your last commit, not only the tests that you wrote.",
	Proposal:  "Mend or remove the verify command that keeps failing for no good reason.",
})

var verifyUnclear = define(Rule{
	Name: "verify-unclear", Family: Verify, Effect: record.Question, Severity: 7,
	Meaning: "A verify command shows nothing of the branch, and did no better at the anchor. None of its tests passes, or it stops at an " +
		"old failure before its other tests have run, or it fails and its output doesn't name what failed.",
	Impact: "An old failure could be hiding a new one.",
	Fix:    "Mend the command on the base branch, and rebase. Or give it what it lacks in the policy's `setup` or `env`, drop a flag such as `-x`, or have it print results that name its tests, such as TAP or JUnit XML.",
	Lesson: "Compare the verify commands' output before and after your change, since they fail on the base too.",
})

var preExistingFailure = define(Rule{
	Name: "pre-existing-failure", Family: Verify, Effect: record.Advice, Severity: 3, Checked: everyCheckBuilt,
	Meaning: "A verify command fails on the branch, but every one of its failures is at the anchor too.",
	Impact:  "The base branch is already broken.",
	Fix:     "Nothing is asked of this branch. Mend the failure on the base branch.",
})

var flaky = define(Rule{
	Name: "flaky", Family: Verify, Effect: record.Advice, Severity: 4,
	Meaning: "A verify command or a probe failed, and then passed when it was run again on the same commit.",
	Impact:  "A pass may be luck.",
	Fix:     "Find what makes it fail at times. Until then, a flaky probe proves no criterion.",
})

// everyCheckBuilt reports whether each check that the change calls for got as far as its tests.
func everyCheckBuilt(e *evidence.Evidence) bool {
	return !slices.ContainsFunc(e.Results.Checks, func(c evidence.Check) bool {
		return c.Skipped == evidence.AfterFailure || (c.Head.Failed() && c.Head.Last().Unbuilt)
	})
}

// findInChecks returns what each check shows: first against the anchor, then of the anchor's tests.
func findInChecks(e *evidence.Evidence) (findings []finding) {
	diff := e.Change.Diff
	for _, c := range e.Results.Checks {
		verified, silenced := ofBranch(c, diff).findings(), findSilenced(e, c)
		// Those say better why no test is left: they were silenced, or went with their feature.
		if stateOf(c, diff) == Emptied && len(silenced) > 0 && (c.Restored.Failed() || slices.ContainsFunc(silenced, finding.blocks)) {
			verified = nil
		}
		findings = slices.Concat(findings, verified, silenced)
	}
	for _, a := range e.Awaited {
		if a.Skipped == "" && hasFailed(a) {
			findings = append(findings, verifyFailed.finding(a.Kind()+" "+a.Step.Check,
				fmt.Sprintf("The %s %q concluded %s. It was not re-run.", a.Kind(), a.Step.Check, a.Conclusion), "See that check's own log."))
		}
	}
	return findings
}

func hasFailed(a evidence.Awaited) bool {
	return a.Conclusion == "failure" || a.Conclusion == "timed_out"
}

// checkProblems says which checks showed nothing, through no fault of the branch. Of a check that is
// waited for, only success is a pass: one that was skipped has checked nothing.
func checkProblems(e *evidence.Evidence) (problems []string) {
	if e.Results == nil {
		return nil
	}
	for _, c := range e.Results.Checks {
		if stateOf(c, e.Change.Diff) == Unstartable {
			problems = append(problems, whyUnstartable(c))
		}
	}
	for _, a := range e.Awaited {
		switch {
		case a.Skipped != "" || a.Conclusion == "success" || hasFailed(a):
		case a.Conclusion == "":
			problems = append(problems, fmt.Sprintf("The %s %q didn't conclude within %s.", a.Kind(), a.Step.Check, a.Step.Timeout))
		default:
			problems = append(problems, fmt.Sprintf("The %s %q concluded %s, which is neither a pass nor a failure.", a.Kind(), a.Step.Check, a.Conclusion))
		}
	}
	return problems
}

func whyUnstartable(c evidence.Check) string {
	head := c.Head.Last()
	if head.BrokenSetup != "" {
		return setupFailsEverywhere(head)
	}
	return fmt.Sprintf("%q needs %s, which is missing or doesn't start on this machine.", c.Step.Name, head.MissingTool)
}

func setupFailsEverywhere(head evidence.Attempt) string {
	return fmt.Sprintf("The setup command %q fails at the anchor too:\n%s", head.BrokenSetup, head.Output)
}

// CheckBlocks reports whether a check's failure blocks the branch. One that a maintainer has waived doesn't.
func CheckBlocks(e *evidence.Evidence, c evidence.Check) bool {
	findings := applyDecisions(e, ofBranch(c, e.Change.Diff).findings())
	return slices.ContainsFunc(findings, func(f record.Finding) bool { return f.Blocking })
}

// CheckOfMerge judges a check whose Head ran on a merge of several rows, and whose Anchor ran at the
// tip of their base. The text says what broke, or why the check is Unstartable.
func CheckOfMerge(c evidence.Check, base string) (state CheckState, text string) {
	compared := comparedCheck{c, &change.Diff{}, "once merged", "the tip of " + base}
	state = stateOf(c, compared.diff)
	switch state {
	case Failing, Emptied:
		text = compared.findings()[0].Message
	case Unstartable:
		text = whyUnstartable(c)
	case NotRun, Passing, PreExisting, Unclear:
	}
	return state, text
}

// comparedCheck is a check with the words for its two sides.
type comparedCheck struct {
	evidence.Check
	diff               *change.Diff
	atHead, anchorName string
}

func ofBranch(c evidence.Check, d *change.Diff) comparedCheck {
	return comparedCheck{c, d, "at the head", "the anchor"}
}

func (c comparedCheck) findings() (findings []finding) {
	state, failures := compareCheck(c.Check, c.diff)
	if state == NotRun {
		return nil
	}
	head, name := c.Head.Last(), c.Step.Name
	if once := newFailures(c.Head[0], head, c.diff); c.Head.Flaky() || (state == PreExisting && len(once) > 0) {
		findings = append(findings, flaky.finding("verify "+name,
			fmt.Sprintf("%q failed%s, and then passed when run again.", name, naming(once)),
			"Find what makes it fail at times.").showing(c.Head[0].Output))
	}
	switch state {
	case NotRun, Passing, Unstartable:
	case Emptied:
		findings = append(findings, verifyFailed.finding(name+" ran nothing",
			fmt.Sprintf("%q exits with 0, but no test ran. At %s: %s.", name, c.anchorName, c.Anchor.Last()),
			"Make the command run the tests again.").showing(head.Output))
	case PreExisting:
		findings = append(findings, preExistingFailure.finding(name,
			fmt.Sprintf("%q fails at the anchor too, in the same way%s.", name, naming(failures)), "Mend it on the base branch."))
	case Unclear:
		findings = append(findings, verifyUnclear.finding(name,
			fmt.Sprintf("%q ends alike at the head (%s) and at the anchor (%s), and %s.", name, head, c.Anchor.Last(), whyUnclear(c.Check, c.diff)),
			"Compare the two outputs in the record. Mend the base branch or the policy, so that the command runs and names all its tests.",
		).showing(head.Output))
	case Failing:
		findings = append(findings, c.failed(failures)...)
	}
	return findings
}

// failed makes a finding of each failure, so that each keeps a key and a place of its own.
func (c comparedCheck) failed(failures []probe.Failure) (findings []finding) {
	const most = 20
	head, name := c.Head.Last(), c.Step.Name
	if head.BrokenSetup != "" {
		return []finding{verifyFailed.finding("setup "+head.BrokenSetup,
			fmt.Sprintf("The setup command %q %s %s, and works at %s.", head.BrokenSetup, evidence.Attempt{Result: head.Result}, c.atHead, c.anchorName),
			"Mend what the branch changed in the dependencies or the build.").showing(head.Output)}
	}
	// A compiler's messages say all that "doesn't build" would.
	if slices.ContainsFunc(failures, func(f probe.Failure) bool { return f.Kind == probe.Diagnostic }) {
		failures = lists.Filter(failures, func(f probe.Failure) bool { return f.Kind != probe.BuildError })
	}
	mend := "Mend it, and check with: " + shellwords.InDir(c.Step.Dir, c.Step.Run)
	for _, failure := range failures[:min(len(failures), most)] {
		message := strings.TrimSuffix(fmt.Sprintf("In %q, %s: %s", name, whatFailed(failure), failure.Message), ": ")
		findings = append(findings, verifyFailed.finding(name+" "+failure.ID(), prose.Sentence(message), mend).
			at(c.diff.Locate(failure, c.Step.Dir), failure.Line))
	}
	switch {
	case len(failures) > most:
		findings = append(findings, verifyFailed.finding(name, fmt.Sprintf("%q has %d more failures.", name, len(failures)-most), mend))
	case len(failures) == 0 || head.Unfinished():
		findings = append(findings, verifyFailed.finding(name,
			fmt.Sprintf("%q %s: %s. At %s: %s.", name, c.atHead, head, c.anchorName, c.Anchor.Last()), mend))
	}
	findings[0].Output = head.Output
	return findings
}

func whatFailed(failure probe.Failure) string {
	switch failure.Kind {
	case probe.TestFailure:
		return failure.Name + " fails"
	case probe.Diagnostic:
		return "an error"
	case probe.BuildError, probe.Crash:
	}
	return failureName(failure)
}

func failureName(failure probe.Failure) string {
	switch failure.Kind {
	case probe.TestFailure:
		return failure.Name
	case probe.Diagnostic:
		return fmt.Sprintf("%s:%d", failure.Path, failure.Line)
	case probe.BuildError, probe.Crash:
	}
	return strings.TrimSuffix(fmt.Sprintf("a %s in %s", failure.Kind, failure.Suite), " in ")
}

// naming lists the first few failures in brackets, to follow a verb. It is empty if there are none.
func naming(failures []probe.Failure) string {
	if len(failures) == 0 {
		return ""
	}
	return " (" + prose.Listed(lists.Unique(lists.Map(failures, failureName)), 5) + ")"
}
