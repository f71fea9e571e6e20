package evidence

import (
	"fmt"
	"strings"

	"wavegate/internal/lists"
	"wavegate/review/internal/change"
	"wavegate/review/internal/judge"
	"wavegate/review/internal/record"
)

// Judge is all that came of consulting the judge.
type Judge struct {
	Usage    judge.Usage
	Opinions []Opinion
	// Failure says why a conversation couldn't be finished. If it is set, no opinion counts.
	Failure string
}

// Opinions returns what the judge said, unless it failed: then the review is as it would be without one.
func (e *Evidence) Opinions() []Opinion {
	if e.Judge == nil || e.Judge.Failure != "" {
		return nil
	}
	return e.Judge.Opinions
}

// Opinion is the answer of one conversation, with only the citations that checked out. Each role
// fills in its own fields.
type Opinion struct {
	record.Hearing
	// Dropped lists what the judge cited or proposed, and wavegate couldn't confirm or allow.
	Dropped []string

	Proof      *Proof           // the prover's
	Doubts     []Reasoning      // the auditor's, of tests that don't exercise their criteria
	Objections []Objection      // the cross-verifier's, the adversary's and the oracle's
	Hints      map[string]Reply // the cross-verifier's, by the hint's text
	Claims     []Claim          // the adversary's
	// MissingExpectations is the file that the oracle should have read, and the default branch lacks.
	MissingExpectations string
	Comparison          *Comparison
}

// Proof is the prover's answer for one criterion. At most one of its other fields is set.
type Proof struct {
	Criterion  int // its index
	Probe      *JudgesProbe
	Quotation  *Citation  // of the document that the criterion is about
	Unmeetable *Reasoning // why no branch could meet it
	NoneFound  *string    // why the judge found no proof
}

// JudgesProbe is a probe that the judge chose, with its runs.
type JudgesProbe struct {
	Runs    ProbeRuns
	Written []record.WrittenFile
	Diff    *change.Diff // the branch's, with the written files
}

// Reasoning is something that the judge says of one criterion.
type Reasoning struct {
	Criterion int // its index
	Reason    string
	Citations Citations
}

// Objection is something that the judge says is wrong, in its own words.
type Objection struct {
	judge.Finding
	Citations Citations
}

// Reply is the judge's answer about one hint or claim.
type Reply struct {
	judge.Item
	Citations Citations
}

// Claim is something that the worker's report says, and the judge's attempt to disprove it.
type Claim struct {
	Text string
	Reply
}

// Comparison holds the change against a vendor's documented form.
type Comparison struct {
	Trigger     string          // what called for it
	Sources     []record.Source // at least one
	Divergences []Divergence
}

// Divergence is one way in which the change departs from the documented form.
type Divergence struct {
	record.Divergence
	Path string
	Line int
}

// Citation is something that the judge pointed at, and that wavegate found for itself.
type Citation struct {
	judge.Evidence
	Used      judge.Step // the search or the run, if it cites one
	Lines     []string   // those that a quotation spans
	InComment bool       // they are a comment's, or a docstring's
	Removed   bool       // the branch took those lines out
}

// QuotesHead reports whether it is text of a file at the head.
func (c Citation) QuotesHead() bool { return c.Step == "" && !c.QuotesMaintainers() && !c.Removed }

// QuotesMaintainers reports whether it is of the issue, the expectations or a precedent.
func (c Citation) QuotesMaintainers() bool { return c.Standing != "" }

// CanShowFault reports whether it could show that something is wrong. A run that passed can't.
func (c Citation) CanShowFault() bool {
	return !c.QuotesMaintainers() && (c.Used.Tool != "probe" || c.Used.Failed)
}

func (c Citation) String() string {
	result, _, _ := strings.Cut(c.Used.Result, "\n")
	switch {
	case c.QuotesMaintainers():
		return fmt.Sprintf("the maintainers' %s: %q", c.Standing, c.Quote)
	case c.Removed:
		return fmt.Sprintf("removed from %s: %q", c.Path, c.Quote)
	case c.Used.Tool == "search":
		return fmt.Sprintf("a search for %q: %s", c.Used.Text, result)
	case c.Used.Tool == "probe":
		return fmt.Sprintf("`%s`: %s", c.Used.Command, result)
	}
	return fmt.Sprintf("%s:%d: %q", c.Path, c.Line, c.Quote)
}

// Citations is the evidence for one statement.
type Citations []Citation

func (c Citations) String() string { return strings.Join(lists.Map(c, Citation.String), "; ") }
