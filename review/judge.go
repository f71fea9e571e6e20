package review

import (
	"context"

	"wavegate/review/internal/judge"
)

type (
	// Model answers a conversation. It must be safe for concurrent use.
	Model = judge.Model
	// Message is one turn of a conversation, from "system", "user" or "assistant".
	Message = judge.Message
	// Reply is a model's answer.
	Reply = judge.Reply
	// Budget caps what one review may spend on a model.
	Budget = judge.Budget
)

// Judge is a model that proposes, while the review verifies.
type Judge struct {
	Model  Model
	Name   string // until the model says its own
	Budget Budget
	// Hosts are where vendors' documents may be opened, by Open, which returns a page as text.
	Hosts []string
	Open  func(ctx context.Context, address string) (string, error)
	// Precedents are the maintainers' past waivers and declines.
	Precedents []Precedent
}

// Precedent is something that a maintainer has decided.
type Precedent struct {
	Ruling string `json:"ruling,omitempty"`
	About  string `json:"about,omitempty"`
	Words  string `json:"words"` // their own, which alone the judge may quote
}

// Judged is what the judge was asked, said and cost in one review.
type Judged struct {
	judge.Usage
	// Position is the gravest among the findings whose evidence checked out. It is empty if the judge failed.
	Position judge.Position `json:"position,omitempty"`
	Hearings []Hearing      `json:"hearings"`
	Claims   []Claim        `json:"claims,omitempty"`
	Sources  []Source       `json:"sources,omitempty"`
	// Dropped lists what the judge cited or proposed, and wavegate couldn't confirm or allow.
	Dropped []string `json:"dropped,omitempty"`
}

// Hearing is one fresh context, with the tools that were used in it.
type Hearing struct {
	Role  judge.Role   `json:"role"`
	Steps []judge.Step `json:"steps,omitempty"`
}

// Claim is something that the report says, and what came of trying to disprove it.
type Claim struct {
	Text     string `json:"text"`
	Result   string `json:"result"` // confirmed, disproven, or unchecked if no evidence showed either
	Reason   string `json:"reason"`
	Evidence string `json:"evidence"`
}

// Source is a document that the review opened.
type Source struct {
	Name    string `json:"name"`
	Digest  string `json:"digest"`            // SHA-256 of its text
	Content string `json:"content,omitempty"` // of a page; a file is in the repository
}

// WrittenFile is a test that the judge wrote.
type WrittenFile = judge.File

// Comparison holds the change against a vendor's documented form.
type Comparison struct {
	Trigger     string       `json:"trigger"`
	Sources     []string     `json:"sources"`
	Divergences []Divergence `json:"divergences"`
}

// Divergence is one way in which the change departs from the documented form.
type Divergence struct {
	Description string `json:"description"`
	Deliberate  bool   `json:"deliberate"` // a comment at that spot explains it
}
