package evidence

import (
	"fmt"
	"maps"
	"slices"

	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/probe"
	"wavegate/review/internal/contract"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/match"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/record"
)

// Results is what came of running the branch's commands.
type Results struct {
	Checks []Check
	Probes map[ProbeKey]ProbeRuns
	// TestRuns are the commands by which wavegate itself ran the branch's tests, to find witnesses.
	TestRuns []ProbeRuns
	Mutation *MutationScore // nil if falsification was skipped
}

// SortedProbes returns the probes in an order that is the same in every review.
func (r *Results) SortedProbes() []ProbeRuns {
	return lists.Map(slices.Sorted(maps.Keys(r.Probes)), func(key ProbeKey) ProbeRuns { return r.Probes[key] })
}

// Job is a command, and what it is run for.
type Job struct {
	probe.Command
	Shown   string // the command as people see it
	Purpose string
}

// Check is one verify command, and its runs at each tree.
type Check struct {
	Step    policy.Step
	Skipped SkipReason

	Head   Attempts
	Anchor Attempts // only where the head's result calls for a comparison

	// Restored is the head's code with the anchor's tests and runner. It is run only if the branch
	// could have silenced a test.
	Restored Attempts
	// WithoutNewTests is the head without the test files that the branch adds. It is run in place of
	// Restored, where those tests could make up for old ones that no longer run.
	WithoutNewTests Attempts
	// Revived is the head with its deleted tests put back. It is run only if Restored doesn't build.
	Revived Attempts
	// RestoredCanary is the anchor's runner with every test file broken. It is run only if the head's
	// runner, which the branch changed, exited with 0 on those files.
	RestoredCanary Attempts
}

// LacksTests reports whether the head passed without running a test, though it is a test command.
func (c Check) LacksTests() bool {
	head := c.Head.Last()
	return head.OK() && head.Passed == 0 && (head.Readable || c.Step.HasResults)
}

// SkipReason says why a verify entry wasn't run. It is empty if it was.
type SkipReason string

// The reasons.
const (
	AfterFailure   SkipReason = "an earlier command failed"
	NotHighRisk    SkipReason = "only for changes of high risk"
	PathsUnchanged SkipReason = "none of its paths changed"
	NeedsApp       SkipReason = "it is a CI check, which only the App can see"
	AlreadyBlocked SkipReason = "the branch is blocked already"
)

// Awaited is a verify entry that names an existing CI check. Its word is taken, and labelled so.
type Awaited struct {
	Step       policy.Step
	Skipped    SkipReason
	Conclusion string // GitHub's word; empty if it didn't conclude in time
}

// Kind says what GitHub calls the thing that was waited for.
func (a Awaited) Kind() string {
	if a.Step.IsStatus {
		return "commit status"
	}
	return "check"
}

func (a Awaited) String() string {
	switch {
	case a.Skipped != "":
		return a.Step.Name + ": skipped, " + string(a.Skipped)
	case a.Conclusion == "":
		return a.Step.Name + ": no conclusion (an existing " + a.Kind() + ", not re-run)"
	}
	return a.Step.Name + ": " + a.Conclusion + " (an existing " + a.Kind() + ", not re-run)"
}

// Probes is the probe that was chosen for each criterion.
type Probes struct {
	Chosen []ChosenProbe // one for each criterion
	// Behaviours holds what each part of that kind is about.
	Behaviours []Behaviour
	// Quoted is what the issues quote outside their criteria, such as the input that shows a bug.
	Quoted match.Topic
	// Proofs holds, for each Proves: line, the criterion that its number stood for when first seen.
	Proofs map[string]string
	Notes  []string
}

// Behaviour is the text of one that an issue asks for, with its words weighed.
type Behaviour struct {
	Text  string
	Topic match.Topic
	Code  []string // the flags and the pieces of code that it gives
}

// Chooser is who named a probe.
type Chooser string

// The choosers.
const (
	ByIssue    Chooser = "issue"
	ByBranch   Chooser = "branch"
	ByJudge    Chooser = "judge"
	ByWavegate Chooser = "wavegate"
)

// ChosenProbe is a criterion with its probe, or with the reason why it has none.
type ChosenProbe struct {
	Criterion contract.Criterion
	Parts     []kinds.Part
	// Untrusted means that no command of its issue's may be run.
	Untrusted bool
	Job       *Job // nil if neither the issue nor the branch names a probe
	By        Chooser
	Commit    string // where the branch chose it: a commit, or the description
	Deferred  string // why the criterion isn't checked now
	Refused   string // why a probe that was named isn't run
}

// Has reports whether some part of the criterion is of one of the kinds.
func (c ChosenProbe) Has(some ...kinds.Kind) bool {
	return slices.ContainsFunc(c.Parts, func(p kinds.Part) bool { return slices.Contains(some, p.Kind) })
}

// MayHave also counts the second reading of a behaviour.
func (c ChosenProbe) MayHave(kind kinds.Kind) bool {
	return slices.ContainsFunc(c.Parts, func(p kinds.Part) bool { return p.Kind == kind || ChosenProbe{Parts: p.Otherwise}.Has(kind) })
}

// AsksForChange reports whether the criterion can't have held before the change.
func (c ChosenProbe) AsksForChange() bool {
	return len(c.Parts) == 0 || c.Has(kinds.Behaviour, kinds.Docs, kinds.Structure, kinds.Manual, kinds.Tests)
}

// ProbeKey is the same for the criteria that share a probe's runs.
type ProbeKey string

// Key identifies the probe. There must be one.
func (c ChosenProbe) Key() ProbeKey { return ProbeKey(fmt.Sprint(c.Job.Shown, c.Job.Online, c.By)) }

// ProbeRuns is one probe, and its runs at each tree.
type ProbeRuns struct {
	Job Job
	// Files are the changed test files that wavegate runs it for. Others' probes have none.
	Files []string
	// Untrusted means that the issue didn't choose it.
	Untrusted bool
	// MustShowChange means that some criterion needs it to fail without the change.
	MustShowChange bool
	// MustHaveHeld means that some criterion says that it passed before the change too.
	MustHaveHeld bool

	Head, Control Attempts
	Restored      Attempts     // with the anchor's tests, if it MustHaveHeld
	Search        MutantSearch // if the control shows too little
	Anchor        Attempts     // if setup failed at the head, or only old tests noticed a mutant

	Witnesses []Witness
}

// Witness is a test that a command's runs show to depend on the change.
type Witness struct {
	record.Witness
	ID      string // as probe.Test.ID gives it
	Says    match.Test
	Command string
	// Unconfirmed means that it can't be run on the old code, and that no mutant could be tried. It
	// isn't listed, and meets a criterion only as weak evidence.
	Unconfirmed bool
	Strength    lang.Strength
	Cases       int // how many things the branch has it check
	// Flaw, unless it is empty, says why it is no witness after all. It then isn't listed.
	Flaw string
}

// MutantSearch is the search for mutants that a command's tests notice.
type MutantSearch struct {
	Ran      bool
	Survived int
	Untried  int
	Catches  []Catch
	// OldTestFailed means that a mutant was noticed, but only by tests that the branch didn't write.
	OldTestFailed bool
}

// Catch is a mutant, with the branch's tests that failed on no earlier one. By is empty if the
// command names no tests.
type Catch struct {
	Mutant string
	By     []probe.Failure
}

// MutationScore says which of the branch's source hunks could be broken without a test failing.
type MutationScore struct {
	Guarded   int
	Unguarded []lang.Target
	Untried   int // the time ran out, or none of their mutants built
	// Narrowed means that some mutants met only the tests that concern them, and not the whole suite.
	Narrowed bool
}

func (m *MutationScore) String() string {
	text := fmt.Sprintf("%d of %d changes are guarded", m.Guarded, m.Guarded+len(m.Unguarded))
	if m.Untried > 0 {
		text += fmt.Sprintf("; %d more couldn't be tried", m.Untried)
	}
	return text
}
