package record

import "wavegate/review/internal/judge"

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

// Hearing is one conversation with the judge, with the tools that were used in it.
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
