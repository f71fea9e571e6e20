// Package record holds what a review reports: the record, its findings and its verdict.
//
// Package review exports these types under the same names, so every exported field and method here
// is public, and every JSON name is stored. Add to them with care, and never change one.
package record

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"wavegate/gitops"
	"wavegate/review/internal/kinds"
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
	// Witnesses is nil in a record of a release that didn't look for them.
	Witnesses []Witness `json:"witnesses,omitzero"`
	Findings  []Finding `json:"findings"`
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
	Text     string     `json:"text"`
	Kind     kinds.Kind `json:"kind,omitempty"`
	Status   Status     `json:"status"`
	Evidence string     `json:"evidence"`
	Probe    string     `json:"probe,omitempty"`
	ChosenBy string     `json:"chosenBy,omitempty"` // "issue", "branch", "wavegate" or "judge"
	// Witness is the test that the criterion was tied to, and Matched the criterion's words that it holds.
	Witness  string        `json:"witness,omitempty"`
	Matched  []string      `json:"matched,omitempty"`
	Written  []WrittenFile `json:"written,omitempty"`  // by the judge, for its probe
	Attested bool          `json:"attested,omitempty"` // it is met on a maintainer's word
	Doubted  bool          `json:"doubted,omitempty"`  // the judge says that its test doesn't exercise it
}

// Witness is a test that passes at the head, and fails without the change.
type Witness struct {
	Test string `json:"test"` // as its runner names it; a script that names no tests goes by its path
	Path string `json:"path"` // empty if its file couldn't be told
	Line int    `json:"line,omitempty"`
	// Mutant is the altered code that it failed on, where it can't be run on the old code.
	Mutant string `json:"mutant,omitempty"`
}

// Place is the witness's "path:line", or as much of it as there is.
func (w Witness) Place() string { return Finding{Path: w.Path, Line: w.Line}.Place() }

// Summary says what a change is, for somebody who hasn't read it.
type Summary struct {
	Subject string `json:"subject"` // of the branch's first commit
	Added   int    `json:"linesAdded"`
	Removed int    `json:"linesRemoved"`
	// Touches holds any of behaviour, interfaces, commands, docs, tests and configuration.
	Touches []string `json:"touches"`
}

// DiffLine is one line of the head, or one that the change removed.
type DiffLine struct {
	Number int    `json:"number,omitempty"` // at the head; 0 for a removed line
	Added  bool   `json:"added,omitempty"`
	Text   string `json:"text"`
}

// Exercised reports whether any command ran at the head, beyond setup.
func (r *Record) Exercised() bool {
	return slices.ContainsFunc(r.Runs, func(run Run) bool { return run.Tree == HeadTree && run.Purpose != PurposeSetup })
}

// Next says in a sentence what to do about the outcome.
func (r *Record) Next() string {
	switch r.Outcome {
	case Approve:
		if len(r.FindingsThat(Disclosure)) > 0 {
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

// Digest returns a text's SHA-256, in hexadecimal. Keys and contents are made of these.
func Digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
