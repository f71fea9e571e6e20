package record

import (
	"fmt"
	"slices"
)

// Rule names what a finding is about.
type Rule string

// ProtectedPath is the rule whose findings a maintainer's approving review clears.
const ProtectedPath Rule = "protected-path"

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
	// Before and After are the lines in which a test differs, at the anchor and at the head.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Help is its rule's entry in the manual, from the root of wavegate's source or of a release's archive.
	Help string `json:"help,omitempty"`
}

// Place is the finding's "path:line", or as much of it as there is.
func (f Finding) Place() string {
	if f.Line == 0 {
		return f.Path
	}
	return fmt.Sprintf("%s:%d", f.Path, f.Line)
}

// FindingsThat returns the open findings that have one of the effects.
func (r *Record) FindingsThat(effects ...Effect) []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool {
		return f.Disposition != Unsettled || !slices.Contains(effects, f.Effect)
	})
}

// Settled returns the findings that a maintainer has waived or resolved.
func (r *Record) Settled() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Disposition == Unsettled })
}

// ProtectedContent identifies the branch's changes to protected paths. It is empty if there are none.
func (r *Record) ProtectedContent() string { return ProtectedContent(r.Findings) }

// ProtectedContent joins the contents of the findings about protected paths into one.
func ProtectedContent(findings []Finding) string {
	var all []string
	for _, f := range findings {
		if f.Rule == ProtectedPath {
			all = append(all, f.Content)
		}
	}
	if len(all) == 0 {
		return ""
	}
	slices.Sort(all)
	return Digest(fmt.Sprint(all))
}

// Since compares the findings with those of the row's previous review.
type Since struct {
	Iteration int       `json:"iteration"`
	New       []string  `json:"new"`
	Open      []string  `json:"open"`
	Resolved  []Finding `json:"resolved"`
	Unchecked []Finding `json:"unchecked"` // this review didn't get far enough to look again
}

func (s *Since) String() string {
	text := fmt.Sprintf("Findings since review %d: %d new, %d still open, %d resolved", s.Iteration, len(s.New), len(s.Open), len(s.Resolved))
	if len(s.Unchecked) > 0 {
		text += fmt.Sprintf(", %d not checked again", len(s.Unchecked))
	}
	return text + "."
}
