package loop

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"wavegate/gitops"
	"wavegate/review"
)

// Receipt is one entry of the ledger: a step in a row's or a repository's history. Its JSON is
// stored and hashed, so fields may be added but never renamed or given another meaning.
type Receipt struct {
	Seq int64     `json:"seq"` // from 1, through the whole repository
	At  time.Time `json:"at"`
	Row string    `json:"row,omitempty"`
	// Wave names the plan's wave or the milestone that the step was part of.
	Wave string `json:"wave,omitempty"`
	// The ledger drops a receipt whose row and ID it already has, so a step is safe to repeat.
	review.Decision
	Head gitops.OID `json:"head,omitempty"`
	// About describes what a ruling was about: a finding, or the change that was declined. In the tie of a
	// branch that took a row over, it is the former branch.
	About  string      `json:"about,omitempty"`
	Round  int         `json:"round,omitempty"`
	Issue  *Issue      `json:"issue,omitempty"`
	Review *Reviewed   `json:"review,omitempty"`
	Plan   *LockedPlan `json:"plan,omitempty"`

	Previous string `json:"previous"`       // the hash of the receipt before
	Hash     string `json:"hash,omitempty"` // of the stored JSON, which leaves this out
}

// The verbs of a row's receipts, in addition to those of package review. The strings are stored,
// and some differ from the constants' names.
const (
	Enrol       review.Verb = "enrol"     // the row joins the plan Subject, and starts afresh
	Lock        review.Verb = "lock"      // Issue is the contract from now on
	Edit        review.Verb = "edit"      // a review was given Issue, which differs from the locked one
	Review      review.Verb = "review"    // its ID is the record's
	Advise      review.Verb = "advise"    // Review replaces the review Subject, with newer advice
	Tie         review.Verb = "tie"       // Subject is the row's branch on GitHub
	Ask         review.Verb = "ask"       // somebody asked the App to review the head Content; Subject is a claimed SHA, Words a report
	Brief       review.Verb = "brief"     // a fix brief about the change Content went to a worker
	FailedRound review.Verb = "miss"      // a requested review of the change Content failed
	HandBack    review.Verb = "hand-back" // the rounds ran out at Head, or a criterion is unmeetable
	Decline     review.Verb = "decline"
	Accept      review.Verb = "accept" // Content is the record's
	Propose     review.Verb = "plan"   // Words is the worker's written plan
	ApprovePlan review.Verb = "nod"    // Subject is the ID of the approved plan's receipt
	Revoke      review.Verb = "revoke" // Subject is the ID of an endorsement
	// Land records a merge. Subject is the branch, Head its tip, and Content the commit on the
	// base. Words is set if what landed may not be the reviewed change.
	Land review.Verb = "land"

	Checkpoint review.Verb = "checkpoint" // Head is the branch's tip before any worker, if it had one
	Guard      review.Verb = "guard"      // the checks before work passed; Words names overlapping rows
	Pause      review.Verb = "pause"      // Subject is the kind of obstacle
	Envision   review.Verb = "envision"   // Words describes an ideal result, and Subject the judge's cost
	Start      review.Verb = "start"      // a worker started at Head; Subject is its Phase, Content a digest of the review's terms
	Finish     review.Verb = "finish"     // the worker succeeded at Head; Words is its report
	Fail       review.Verb = "fail"       // Subject is the FailureKind, and Content the worker's report
	Keep       review.Verb = "keep"       // Subject is the ref that holds what a worker left uncommitted
	SetAside   review.Verb = "set-aside"  // the review Subject has gone stale
	Push       review.Verb = "push"
	Rollback   review.Verb = "rollback" // Subject is the ref that holds the abandoned commits
)

// The verbs of receipts that belong to no row.
const (
	LockPlan review.Verb = "lock-plan"
	// Build records that a wave's rows were merged into the base Subject and verified together.
	// Round counts the verify runs, Words holds the breaks as JSON, and About the rows' commits.
	Build    review.Verb = "build"
	CheckIn  review.Verb = "check-in"
	Close    review.Verb = "close"    // Subject is the wave, Content its Class, Words the next step
	Lesson   review.Verb = "lesson"   // Subject is a rule, Words the line for briefs, Content the rows
	Proposal review.Verb = "proposal" // like Lesson, but Words is a change for a person to make
)

// FailureKind classifies an error in a wave. It decides whether the step is tried again.
type FailureKind string

// The kinds of error that a Fail receipt names.
const (
	Soft         FailureKind = "soft"        // tried once more
	Hard         FailureKind = "hard"        // halts the wave
	OutOfContext FailureKind = "context"     // the worker is replaced
	Interrupted  FailureKind = "interrupted" // its run was stopped; it starts again
)

// NewReceipt returns a receipt with the given fields, for the caller to complete.
func NewReceipt(verb review.Verb, subject, words string) Receipt {
	return Receipt{Decision: review.Decision{Verb: verb, Subject: subject, Words: words}}
}

// Exists reports whether r is not the zero receipt, which searches return when they find nothing.
func (r Receipt) Exists() bool { return r.Verb != "" }

// Reviewed holds the parts of a review's record that the state machine needs.
type Reviewed struct {
	Digest    string         `json:"digest"` // of the record's JSON, under which the ledger keeps it
	Inputs    string         `json:"inputs"` // a digest of everything that the verdict depends on
	Outcome   review.Outcome `json:"outcome"`
	Iteration int            `json:"iteration"`
	Branch    string         `json:"branch"`
	Base      string         `json:"base"`
	Anchor    gitops.OID     `json:"anchor,omitempty"`
	Blocked   []review.Rule  `json:"blocked,omitempty"`
	Needs     review.Needs   `json:"needs,omitzero"`
	// ByHand marks a manual review. It may have had any flags, so it doesn't count for a plan's
	// row.
	ByHand bool `json:"byHand,omitempty"`
	NoRow  bool `json:"noRow,omitempty"`
	// Policy is as PolicyOf returns it. The first release stored none of these three.
	Policy string  `json:"policy,omitempty"`
	Source *Source `json:"source,omitempty"` // of a manual review
	Given  *Given  `json:"given,omitempty"`
}

// Source says where a manual review found its commit and its policy.
type Source struct {
	Remote    string `json:"remote,omitempty"`    // empty for the clone's own branches
	Checkout  bool   `json:"checkout,omitempty"`  // the commit was the checked-out one, whatever Remote has
	OwnPolicy bool   `json:"ownPolicy,omitempty"` // the policy came from --config
}

// DefaultPolicyNow is the note of a review that follows one with its own policy.
const DefaultPolicyNow = "The default branch's policy is used now. The review before this one had another, from `--config`."

// IsLocal reports whether the commit was the clone's own.
func (s Source) IsLocal() bool { return s.Remote == "" || s.Checkout }

// PolicyOf identifies a project's policy. It is never empty, which stands for one that isn't known.
func PolicyOf(project *review.Project) string { return cmp.Or(project.Settings().Digest, "none") }

// ReviewReceipt returns the receipt for a review. The ledger fills in the record's digest.
func ReviewReceipt(record *review.Record, inputs string, needs review.Needs) Receipt {
	reviewed := &Reviewed{
		Inputs:    inputs,
		Outcome:   record.Outcome,
		Iteration: record.Iteration,
		Branch:    record.Branch,
		Base:      record.Base,
		Anchor:    record.Anchor,
		Needs:     needs,
	}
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

// Subject is a repository under review: its key in the ledger, its branches and its policy.
type Subject struct {
	Key     string
	Origin  *gitops.Origin
	Project *review.Project
	// Served is the repository as OWNER/REPO, and Fork says whether the code comes from a fork.
	// Only the server sets them.
	Served string
	Fork   bool
}

// Digest returns the SHA-256 of a value's JSON. Digests are stored, so renaming a field of a
// digested type changes behaviour.
func Digest[T any](value T) string {
	encoded, _ := json.Marshal(value) // only plain data is digested
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}
