package loop

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"wavegate/gitops"
	"wavegate/review"
)

// Receipt is one step, as the ledger keeps it. Its JSON is stored, so fields may be added but never
// renamed or given another meaning.
type Receipt struct {
	Seq int64     `json:"seq"` // from 1, through the whole repository
	At  time.Time `json:"at"`
	Row string    `json:"row,omitempty"`
	// Wave names the plan's wave or the milestone that the step was part of.
	Wave string `json:"wave,omitempty"`
	// Of two receipts with one row and one ID the second is dropped, so a step may be repeated.
	review.Decision
	Head gitops.OID `json:"head,omitempty"`
	// About says, for a reader, what a ruling was about: a finding, or the change that was declined.
	About  string      `json:"about,omitempty"`
	Round  int         `json:"round,omitempty"`
	Issue  *Issue      `json:"issue,omitempty"`
	Review *Reviewed   `json:"review,omitempty"`
	Plan   *LockedPlan `json:"plan,omitempty"`

	Previous string `json:"previous"`       // the hash of the receipt before
	Hash     string `json:"hash,omitempty"` // of the stored JSON, which leaves this out
}

// The verbs of a row's receipts, beside those that package review reads.
const (
	Enrol       review.Verb = "enrol"     // the row starts afresh; Subject is its plan
	Lock        review.Verb = "lock"      // Issue is the contract from now on
	Edit        review.Verb = "edit"      // Issue was given for the row, and is not the locked one
	Review      review.Verb = "review"    // its ID is the record's
	Advise      review.Verb = "advise"    // Review is the review Subject, with newer advice
	Brief       review.Verb = "brief"     // a fix brief went to a worker; Content is the change that it was about
	FailedRound review.Verb = "miss"      // a review that somebody asked for failed on the change Content
	HandBack    review.Verb = "hand-back" // the rounds ran out at Head, or a criterion is unmeetable
	Decline     review.Verb = "decline"
	Accept      review.Verb = "accept" // Content is the record's
	Propose     review.Verb = "plan"   // Words is the worker's written plan
	ApprovePlan review.Verb = "nod"    // Subject is the ID of that plan's receipt
	Revoke      review.Verb = "revoke" // Subject is the ID of an endorsement
	Land        review.Verb = "land"   // Subject is the branch, Head its tip, Content the commit on the base, Words any doubt that it is the reviewed change

	Checkpoint review.Verb = "checkpoint" // Head is the branch's tip before any worker, if it had one
	Guard      review.Verb = "guard"      // the row may be worked on; Words flags any overlap
	Pause      review.Verb = "pause"      // Subject is the kind of obstacle
	Envision   review.Verb = "envision"   // Words is what the judge says a perfect result looks like, Subject what that cost
	Start      review.Verb = "start"      // a worker started at Head; Subject is its Phase
	Finish     review.Verb = "finish"     // it ended well at Head; Words is its report
	Fail       review.Verb = "fail"       // Subject is the kind of Trouble; Content is the worker's report
	Keep       review.Verb = "keep"       // Subject is the ref that holds what a worker left uncommitted
	SetAside   review.Verb = "set-aside"  // the review Subject has gone stale
	Push       review.Verb = "push"
	Rollback   review.Verb = "rollback" // Subject is the ref that holds the abandoned commits
)

// The verbs of receipts that belong to no row.
const (
	LockPlan review.Verb = "lock-plan"
	Build    review.Verb = "build" // a wave's rows were built together on the base Subject, in Round runs; Words is the breaks, as JSON
	CheckIn  review.Verb = "check-in"
	Close    review.Verb = "close"    // Subject is the plan or milestone, Content the class, Words the next step
	Lesson   review.Verb = "lesson"   // Subject is a rule, Words the line for briefs, Content the rows
	Proposal review.Verb = "proposal" // the same, for a change that only a person may make
)

// FailureKind is a kind of error. The kind decides what is done about it.
type FailureKind string

// The kinds of error that a Fail receipt names.
const (
	Soft         FailureKind = "soft"        // tried once more
	Hard         FailureKind = "hard"        // halts the wave
	OutOfContext FailureKind = "context"     // the worker is replaced
	Interrupted  FailureKind = "interrupted" // its run was stopped; it starts again
)

// NewReceipt returns a receipt with the verb, for the caller to fill in.
func NewReceipt(verb review.Verb, subject, words string) Receipt {
	return Receipt{Decision: review.Decision{Verb: verb, Subject: subject, Words: words}}
}

// Exists tells a receipt from the zero one, which a search returns when it finds none.
func (r Receipt) Exists() bool { return r.Verb != "" }

// Reviewed is what the state machine needs of a record.
type Reviewed struct {
	Digest    string         `json:"digest"` // of the record's JSON, under which the ledger keeps it
	Inputs    string         `json:"inputs"` // identifies all that the verdict depends on
	Outcome   review.Outcome `json:"outcome"`
	Iteration int            `json:"iteration"`
	Branch    string         `json:"branch"`
	Base      string         `json:"base"`
	Anchor    gitops.OID     `json:"anchor,omitempty"`
	Blocked   []review.Rule  `json:"blocked,omitempty"`
	Needs     review.Needs   `json:"needs,omitzero"`
	// ByHand marks a review that may have had any flags, and so says nothing for a plan's row.
	ByHand bool `json:"byHand,omitempty"`
	NoRow  bool `json:"noRow,omitempty"`
}

// ReviewReceipt returns the receipt of a review. The ledger fills in the digest.
func ReviewReceipt(record *review.Record, inputs string, needs review.Needs) Receipt {
	reviewed := &Reviewed{Inputs: inputs, Outcome: record.Outcome, Iteration: record.Iteration, Branch: record.Branch, Base: record.Base, Anchor: record.Anchor, Needs: needs}
	for _, finding := range record.FindingsThat(review.Question, review.Change) {
		reviewed.Blocked = with(reviewed.Blocked, finding.Rule)
	}
	return Receipt{
		Row: record.Row, Wave: record.Wave, Head: record.Head, Review: reviewed,
		Decision: review.Decision{ID: record.ID, Verb: Review, Words: record.Headline, Content: record.Content},
	}
}

// LockedPlan is a plan as it was locked.
type LockedPlan struct {
	review.Plan
	Path   string `json:"path"`
	Policy *Text  `json:"policy,omitempty"` // in place of the default branch's
}

// Subject is a project, and its name in the ledger.
type Subject struct {
	Key     string
	Origin  *gitops.Origin
	Project *review.Project
	// On the server, the repository as OWNER/REPO, and whether the code is a fork's.
	Served string
	Fork   bool
}

// Digest identifies a value by its JSON.
func Digest[T any](value T) string {
	encoded, _ := json.Marshal(value) // only plain data is digested
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}
