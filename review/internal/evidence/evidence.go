// Package evidence holds what a review has seen, as plain values: no request, callback, model or cache.
//
// Each step of a review returns its own part, and package rules turns the whole into a verdict. A
// part that is nil belongs to a step that the review didn't reach.
package evidence

import (
	"wavegate/gitops"
	"wavegate/review/internal/change"
	"wavegate/review/internal/contract"
	"wavegate/review/internal/input"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/record"
	"wavegate/review/internal/report"
)

// Evidence is all that a verdict is decided from.
type Evidence struct {
	Subject   Subject
	Policy    *policy.Policy
	HasPolicy bool // it is the repository's own, and not the default one

	Task     Task
	Location Location
	Change   Change
	Risk     *record.Risk
	Probes   Probes

	Merges Merges
	Missed []change.MissedName
	Execution
	Awaited []Awaited

	Notes    []string // the caller's; each part has its own too
	Problems []string // why wavegate couldn't finish
}

// Subject is what is under review, and what was known of it beforehand. Its fields are those of the
// review's request.
type Subject struct {
	Row, Wave, Branch  string
	Iteration          int
	Commit             gitops.OID // reviewed in place of the branch's tip
	SHA                string     // what the head is said to be
	NoRow, MergeGroup  bool
	WorkingTree, Quick bool
	Outputs            []string
	Hints              []string
	Capabilities       []string
	Decisions          []record.Decision
	Previous           *record.Record
}

// Task is what the issues ask for, and what the worker says of its work.
type Task struct {
	Issues []Issue
	// Contract joins those of all the issues.
	Contract contract.Contract
	// IssueOf holds, for each of the contract's criteria, the index of its issue.
	IssueOf []int
	// ByAuthor means that the only issue is the pull request's own description.
	ByAuthor       bool
	Report         *report.Report // nil if there is none
	EarlierReports []*report.Report
	// These count the oldest of EarlierReports: those that the previous review was given too, and those
	// that a later round's report has replaced.
	ReviewedReports, SupersededReports int
	// Rivals are other branches that answer the same issue.
	Rivals []string
	// HandedBack says why nothing may run for the row.
	HandedBack string
	Notes      []string
}

// Issue is one issue, as it was read.
type Issue struct {
	Number, Title string
	File          input.File
	Missing       bool
	Untrusted     bool               // its probes mustn't be run
	Fault         *gitops.InputError // why it can't be read
	Edits         []string           // how its contract differs from the locked one
	Wishes        []string           // what it seems to ask for, besides its criteria
}

// Text is the issue's text, or "" if it has a Fault for not being text.
func (i Issue) Text() string {
	text, _ := i.File.Text()
	return text
}

// Location is where the head and its anchor were found, or what was found in their place.
type Location struct {
	Origin                string // the remote, as people name it
	Base                  string
	BaseTip, Head, Anchor gitops.OID

	BaseMissing   bool // the issue names a base that the origin lacks
	BranchMissing bool
	BranchHint    string // what the user may have meant by the missing branch
	AnchorFault   *AnchorFault
	Notes         []string
}

// AnchorFault is why there is no anchor.
type AnchorFault struct {
	Kind AnchorFaultKind
	// Declared is the anchor that was asked for, as people would name it.
	Declared string
	// Branch, at Tip, is the one that doesn't descend from the declared anchor.
	Branch string
	Tip    gitops.OID
	// MergeBases is how many the head and the base have.
	MergeBases int
}

// AnchorFaultKind is a way in which an anchor can be wrong.
type AnchorFaultKind int

// The kinds of fault.
const (
	UnknownAnchor AnchorFaultKind = iota + 1
	NotAnAncestor
	UnrelatedHistories
	SeveralMergeBases
)

// Change is the branch's own work.
type Change struct {
	Diff    *change.Diff    // nil if the review stopped before it
	Commits []gitops.Commit // the row's own, newest first
	// Tests and Lookup are read once the review is sure to run commands.
	Tests  *change.Catalog
	Lookup change.Lookup
	// Parent is the tip of another row that the branch is stacked on without saying so, or "".
	Parent gitops.OID
	// Squashed holds the changed files whose very content the base has had since the anchor.
	Squashed []string
	// PolicyFault is what is wrong with the policy that the branch proposes.
	PolicyFault *gitops.InputError
	Notes       []string
}

// Merges is how the head would merge with its siblings and with the base's tip.
type Merges struct {
	Siblings []record.Sibling
	// ConflictsWithBase may hold though BaseConflicts is empty: some conflicts name no file.
	ConflictsWithBase bool
	BaseConflicts     []string
	BaseProblem       string // why that merge couldn't be tried
	Breaks            []Break
}

// Break is a set of rows that merge cleanly with the base's tip, and then fail its checks.
type Break struct {
	Branches        []string
	Message, Output string
}

// Execution is what came of running the branch's commands, and of consulting the judge about them.
type Execution struct {
	Log     Log
	Results *Results // nil unless every command was run
	Judge   *Judge   // nil if no judge was asked
}

// Log lists the commands that were run, even by a review that then failed.
type Log struct {
	Sandbox      string
	Runs, Reused []record.Run
	Notes        []string
}

// IsLenient reports whether a person's review of the pull request can be counted on, so that some
// rules only disclose.
func (e *Evidence) IsLenient() bool { return e.Subject.NoRow && !e.Policy.StrictPRs }
