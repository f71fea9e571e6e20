package review

import (
	"time"

	"wavegate/gitops"
)

// SchemaVersion is the version of the record's JSON.
const SchemaVersion = 1

// Outcome is how a review ended. The zero Outcome is none of these, and never a pass.
type Outcome string

// The outcomes.
const (
	Approve           Outcome = "approve"
	ChangesRequested  Outcome = "changes-requested"
	QuestionsBlocking Outcome = "questions-blocking"
	Inconclusive      Outcome = "inconclusive"
)

// Record is all that one review ran, saw and decided. Its texts can quote the branch, so whatever
// shows them must escape them.
type Record struct {
	SchemaVersion int        `json:"schemaVersion"`
	ID            string     `json:"id"`
	Row           string     `json:"row"`
	Wave          string     `json:"wave,omitempty"`
	Branch        string     `json:"branch"`
	Base          string     `json:"base"`
	Iteration     int        `json:"iteration"`
	Anchor        gitops.OID `json:"anchor"`
	Head          gitops.OID `json:"head"`
	ChangedFiles  []string   `json:"changedFiles"`
	// Content identifies the change itself. It stays the same through a rebase.
	Content  string   `json:"content,omitempty"`
	Summary  *Summary `json:"summary,omitempty"` // nil if the review stopped before the diff
	Outcome  Outcome  `json:"outcome"`
	Headline string   `json:"headline"`
	Verdict  *Verdict `json:"verdict"` // nil when inconclusive
	// Problems say what kept wavegate from doing its job.
	Problems []string    `json:"problems,omitempty"`
	Criteria []Criterion `json:"criteria"`
	Findings []Finding   `json:"findings"`
	// Excerpts holds the diff around each finding that has a line, by its key.
	Excerpts map[string][]DiffLine `json:"excerpts,omitempty"`
	Since    *Since                `json:"since,omitempty"`
	Checks   string                `json:"checks"` // how the verify commands went
	Notes    []string              `json:"notes,omitempty"`
	Risk     *Risk                 `json:"risk,omitempty"`
	Judge    *Judged               `json:"judge,omitempty"` // nil if none was asked
	Runs     []Run                 `json:"runs"`
	// ReusedRuns are runs at the anchor that another row's review had made already.
	ReusedRuns []Run     `json:"reusedRuns,omitempty"`
	Siblings   []Sibling `json:"siblings"`
	Sandbox    string    `json:"sandbox"`
	StartedAt  time.Time `json:"startedAt"`
	DurationMs int64     `json:"durationMs"`
	// Proofs holds, for each Proves: line, the criterion that its number stood for when first seen.
	Proofs map[string]string `json:"proofs,omitempty"`
}

// Status says whether a criterion holds.
type Status string

// The statuses.
const (
	Met      Status = "met"
	Partial  Status = "partial"
	NotMet   Status = "not-met"
	Deferred Status = "deferred"
)

// Criterion is one criterion of the contract, with what was found of it.
type Criterion struct {
	Text     string        `json:"text"`
	Status   Status        `json:"status"`
	Evidence string        `json:"evidence"`
	Probe    string        `json:"probe,omitempty"`
	ChosenBy string        `json:"chosenBy,omitempty"` // "issue", "branch" or "judge"
	Written  []WrittenFile `json:"written,omitempty"`  // by the judge, for its probe
	Attested bool          `json:"attested,omitempty"` // it is met on a maintainer's word
	Doubted  bool          `json:"doubted,omitempty"`  // the judge says that its test doesn't exercise it
}

// Effect is what a finding does to the verdict.
type Effect string

// The effects. The first two block.
const (
	Question   Effect = "question"
	Change     Effect = "change"
	Disclosure Effect = "disclosure"
	Advice     Effect = "advice"
)

// Disposition is what has become of a finding.
type Disposition string

// The dispositions.
const (
	Unsettled Disposition = "open"
	Waived    Disposition = "waived"
	Resolved  Disposition = "resolved"
)

// Finding is one thing that the review saw. Its key is the same in a later review that sees it again.
type Finding struct {
	Key            string      `json:"key"`
	Rule           Rule        `json:"rule"`
	Blocking       bool        `json:"blocking"`
	Effect         Effect      `json:"effect"`
	Severity       int         `json:"severity"`
	Path           string      `json:"path"`
	Line           int         `json:"line"`
	Message        string      `json:"message"`
	Impact         string      `json:"impact"`
	Recommendation string      `json:"recommendation"`
	Disposition    Disposition `json:"disposition"`
	Decision       string      `json:"decision"`        // the id of the decision that settled it
	Words          string      `json:"words,omitempty"` // who settled it, and why
	// Content identifies what the finding is about, for a Decision. It is empty if none can settle it.
	Content string `json:"content,omitempty"`
	Output  string `json:"output,omitempty"` // the decisive part of the run behind it
}

// Since compares the findings with those of the row's previous review.
type Since struct {
	Iteration int       `json:"iteration"`
	New       []string  `json:"new"`
	Open      []string  `json:"open"`
	Resolved  []Finding `json:"resolved"`
	Unchecked []Finding `json:"unchecked"` // this review didn't get far enough to look again
}

// Tree names the kind of tree that a command ran in.
type Tree string

// The kinds of tree.
const (
	HeadTree     Tree = "head"
	ControlTree  Tree = "control"
	AnchorTree   Tree = "anchor"
	MutantTree   Tree = "mutant"
	MergeTree    Tree = "merge"    // several rows, merged with the base's tip
	RestoredTree Tree = "restored" // the head's code, with the anchor's tests and test runner
)

// Run is one command that the review ran.
type Run struct {
	Command    string  `json:"command"`
	Dir        string  `json:"dir"`
	Tree       Tree    `json:"tree"`
	Purpose    string  `json:"purpose"`
	Worktree   string  `json:"worktree"`
	ExitCode   int     `json:"exitCode"`
	TimedOut   bool    `json:"timedOut,omitempty"`
	StartMs    int64   `json:"startMs"` // after the start of the review that made it
	DurationMs int64   `json:"durationMs"`
	Tests      *Counts `json:"tests,omitempty"` // nil when no results could be read
	Output     string  `json:"output"`
}

// Line is the run as a shell's command line, from the repository's root.
func (r Run) Line() string { return commandIn(r.Dir, r.Command) }

// Counts is how a run's tests ended.
type Counts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// Exercised reports whether any command ran at the head, beyond setup.
func (r *Record) Exercised() bool {
	for _, run := range r.Runs {
		if run.Tree == HeadTree && run.Purpose != purposeSetup {
			return true
		}
	}
	return false
}

// Next says in a sentence what to do about the outcome.
func (r *Record) Next() string {
	switch r.Outcome {
	case Approve:
		if r.count(Disclosure) > 0 {
			return "The branch may become a pull request. Whoever merges it should look at the disclosures first."
		}
		return "The branch may become a pull request."
	case ChangesRequested:
		return "Mend what blocks it, commit, and have it reviewed again."
	case QuestionsBlocking:
		return "A person must settle what blocks it. Then have it reviewed again."
	case Inconclusive:
	}
	return "Nothing counts against the branch. Mend what stopped wavegate, and have it reviewed again."
}
