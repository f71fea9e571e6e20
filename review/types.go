package review

import (
	"wavegate/review/internal/consult"
	"wavegate/review/internal/execute"
	"wavegate/review/internal/judge"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/merges"
	"wavegate/review/internal/progress"
	"wavegate/review/internal/record"
)

// This file exports the types that are declared beside the code which makes them. Their fields are
// documented there, as by "go doc ./review/internal/record Record".

// SchemaVersion is the version of the record's JSON.
const SchemaVersion = record.SchemaVersion

// The record of a review, and its parts.
type (
	// Record is all that one review ran, saw and decided. Its texts can quote the branch, so whatever
	// shows them must escape them.
	Record = record.Record
	// Outcome is how a review ended. The zero Outcome is none of these, and never a pass.
	Outcome = record.Outcome
	// Verdict is the record's short, strict form, as verdict.schema.json describes it.
	Verdict = record.Verdict
	// Verification is one criterion in a verdict.
	Verification = record.Verification
	// Criterion is one criterion of the contract, with what was found of it.
	Criterion = record.Criterion
	// Kind is the sort of evidence that a criterion calls for, such as "behaviour" or "docs".
	Kind = kinds.Kind
	// Witness is a test that passes at the head, and fails without the change.
	Witness = record.Witness
	// Status says whether a criterion holds.
	Status = record.Status
	// Finding is one thing that the review saw. Its key is the same in a later review that sees it again.
	Finding = record.Finding
	// Rule names what a finding is about.
	Rule = record.Rule
	// Effect is what a finding does to the verdict.
	Effect = record.Effect
	// Disposition is what has become of a finding.
	Disposition = record.Disposition
	// Since compares the findings with those of the row's previous review.
	Since = record.Since
	// Summary says what a change is, for somebody who hasn't read it.
	Summary = record.Summary
	// DiffLine is one line of the head, or one that the change removed.
	DiffLine = record.DiffLine
	// Run is one command that the review ran.
	Run = record.Run
	// Tree names the kind of tree that a command ran in.
	Tree = record.Tree
	// Counts is how a run's tests ended.
	Counts = record.Counts
	// Risk is how much scrutiny a change calls for. It only ever adds checks.
	Risk = record.Risk
	// Score is one dimension of risk, from 0 to 3.
	Score = record.Score
	// Sibling is another row's branch, and how it would merge with this one.
	Sibling = record.Sibling
	// SiblingStatus is what is known of merging with a sibling.
	SiblingStatus = record.SiblingStatus
	// Decision is a maintainer's word on one thing. It holds as long as the content that it was about.
	Decision = record.Decision
	// Verb is a kind of decision.
	Verb = record.Verb
)

// The outcomes.
const (
	Approve           = record.Approve
	ChangesRequested  = record.ChangesRequested
	QuestionsBlocking = record.QuestionsBlocking
	Inconclusive      = record.Inconclusive
)

// A criterion's statuses.
const (
	Met      = record.Met
	Partial  = record.Partial
	NotMet   = record.NotMet
	Deferred = record.Deferred
)

// The effects. The first two block.
const (
	Question   = record.Question
	Change     = record.Change
	Disclosure = record.Disclosure
	Advice     = record.Advice
)

// The dispositions.
const (
	Unsettled = record.Unsettled
	Waived    = record.Waived
	Resolved  = record.Resolved
)

// The kinds of tree.
const (
	HeadTree     = record.HeadTree
	ControlTree  = record.ControlTree
	AnchorTree   = record.AnchorTree
	MutantTree   = record.MutantTree
	MergeTree    = record.MergeTree
	RestoredTree = record.RestoredTree
)

// A sibling's statuses. The first three count as covered.
const (
	PredictedClean    = record.PredictedClean
	PredictedConflict = record.PredictedConflict
	Landed            = record.Landed
	NotOnOrigin       = record.NotOnOrigin
	AtAnchor          = record.AtAnchor
	NotCovered        = record.NotCovered
)

// The decisions that bear on a verdict.
const (
	Attest  = record.Attest
	Defer   = record.Defer
	Waive   = record.Waive
	Resolve = record.Resolve
	Endorse = record.Endorse
)

// Coverage says how many siblings the prediction covers, and names each of the others with its
// reason. It is empty when there are no siblings.
func Coverage(siblings []Sibling) string { return record.Coverage(siblings) }

// The judge, and its part of a record.
type (
	// Judge is a model that proposes, while the review verifies.
	Judge = consult.Judge
	// Precedent is something that a maintainer has decided.
	Precedent = consult.Precedent
	// Model answers a conversation. It must be safe for concurrent use.
	Model = judge.Model
	// Message is one turn of a conversation, from "system", "user" or "assistant".
	Message = judge.Message
	// Reply is a model's answer.
	Reply = judge.Reply
	// Budget caps what one review may spend on a model.
	Budget = judge.Budget
	// Judged is what the judge was asked, said and cost in one review.
	Judged = record.Judged
	// Hearing is one conversation with the judge, with the tools that were used in it.
	Hearing = record.Hearing
	// Claim is something that the report says, and what came of trying to disprove it.
	Claim = record.Claim
	// Source is a document that the review opened.
	Source = record.Source
	// WrittenFile is a test that the judge wrote.
	WrittenFile = record.WrittenFile
	// Comparison holds the change against a vendor's documented form.
	Comparison = record.Comparison
	// Divergence is one way in which the change departs from the documented form.
	Divergence = record.Divergence
)

// A wave's rows, held against each other.
type (
	// Matrix is how a wave's rows would merge with each other.
	Matrix = merges.Matrix
	// MatrixRow is a branch, and how it merges with the base's tip.
	MatrixRow = merges.MatrixRow
	// Pair is how two branches would merge. If that can't be told, it has the status of the row at fault.
	Pair = merges.Pair
	// Break is a smallest set of rows that merge cleanly with the base's tip, and then fail its checks. One
	// row in it means that this row fails without any other.
	Break = merges.Break
)

// What a caller may supply to a review.
type (
	// Memo shares runs at an anchor between the rows that start from it.
	Memo = execute.Memo
	// Activity is a piece of work that has started or, if Result is set, ended.
	Activity = progress.Activity
)
