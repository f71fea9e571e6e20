package loop

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/prose"
	"wavegate/review"
)

// Class is the overall result of a wave.
type Class string

// The classes.
const (
	ReadyToArchive      Class = "ready to archive"
	StillInTesting      Class = "still in testing"
	NeedsReconciliation Class = "needs reconciliation"
)

// Closing is the final report on a wave, which covers every row of its board.
type Closing struct {
	Board
	Class Class `json:"class"`
	// Closed is false while a disclosure is open, or a row hasn't ended.
	Closed       bool     `json:"closed"`
	Open         []string `json:"openDisclosures"`
	Finished     []string `json:"finished"`
	Unfinished   []string `json:"unfinished"`
	Verified     []string `json:"verified"`
	NotVerified  []string `json:"notVerified"`
	Regressions  []string `json:"regressions"`
	CleanUp      []string `json:"cleanUp"`
	Replan       []string `json:"replan"`
	Inconclusive []string `json:"inconclusive"`
	Lessons      []string `json:"lessons"`
	Next         string   `json:"next"`

	unreconciled []string // rows whose landing doesn't match their receipts
}

// Section is one titled list of a closing.
type Section struct {
	Title string
	Lines *[]string
}

// Sections lists the closing's parts, in the order in which they are shown.
func (c *Closing) Sections() []Section {
	return []Section{
		{"Open disclosures", &c.Open}, {"Finished", &c.Finished}, {"Unfinished", &c.Unfinished},
		{"Verified", &c.Verified}, {"Not verified", &c.NotVerified},
		{"Regressions", &c.Regressions}, {"Clean-up", &c.CleanUp}, {"To replan", &c.Replan},
		{"Inconclusive reviews", &c.Inconclusive}, {"Lessons", &c.Lessons},
	}
}

// Headline names the wave and its class, and says whether it was closed.
func (c *Closing) Headline() string {
	switch {
	case len(c.Open) > 0:
		return fmt.Sprintf("%s: %s. Not closed: %s open.", c.Name, c.Class, prose.Counted(len(c.Open), "disclosure"))
	case !c.Closed:
		return fmt.Sprintf("%s: %s. Not closed: %s unfinished.",
			c.Name, c.Class, prose.Counted(len(c.Unfinished), "row"))
	}
	return fmt.Sprintf("%s: %s.", c.Name, c.Class)
}

// Receipt returns the receipt that records the closing. Its id depends on the wave's state, so
// closing an unchanged wave again adds no second receipt.
func (c *Closing) Receipt() Receipt {
	r := NewReceipt(Close, c.Name, c.Next)
	var last int64
	for _, row := range c.Rows {
		for _, receipt := range row.History {
			last = max(last, receipt.Seq)
		}
	}
	r.ID = fmt.Sprint("close-", c.Name, "-", last, "-", Digest(c.Board)[:12])
	r.Content = string(c.Class)
	return r
}

// NewClosing builds the final report on a board. Learnt holds the repository's lessons and
// proposals, and cleanUp lists what is left for a person to remove.
func NewClosing(board Board, learnt History, cleanUp []string) *Closing {
	c := &Closing{Board: board}
	for _, section := range c.Sections() {
		*section.Lines = []string{}
	}
	c.CleanUp = append(c.CleanUp, cleanUp...)
	for _, row := range board.Rows {
		c.addRow(row)
	}
	for _, r := range learnt {
		c.Lessons = append(c.Lessons, r.String())
	}
	c.Closed, c.Class = len(c.Open)+len(c.Unfinished) == 0, StillInTesting
	if len(c.Replan)+len(c.unreconciled) > 0 {
		c.Class = NeedsReconciliation
	} else if c.Closed && board.Count(Landed) == len(board.Rows) {
		c.Class = ReadyToArchive
	}
	rows := func(ids []string) string {
		return strings.TrimLeft(prose.Counted(len(ids), "row"), "0123456789 ") + " " + names(ids)
	}
	switch {
	case len(c.Open) > 0:
		c.Next = "Look at each open disclosure, and resolve it."
	case len(c.unreconciled) > 0:
		c.Next = "Check on the base branch what landed for " + rows(c.unreconciled) + ": no review passed it."
	case board.Count(Waiting) > 0:
		c.Next = "Answer " + rows(board.ids(Waiting)) + "."
	case len(c.Unfinished) > 0:
		c.Next = "Finish " + rows(board.ids(Pending, InProgress)) + "."
	case len(c.Replan) > 0:
		c.Next = "Plan " + rows(board.ids(Unachievable)) + " anew."
	case board.Count(Validated) > 0:
		c.Next = "Land " + rows(board.ids(Validated)) + ", and close the wave again."
	default:
		c.Next = "Archive the wave."
	}
	return c
}

// addRow adds one row's results to the sections of the report.
func (c *Closing) addRow(row Row) {
	say := func(list *[]string, format string, args ...any) {
		*list = append(*list, "Row "+row.ID+": "+fmt.Sprintf(format, args...))
	}
	caught := 0
	for _, r := range row.History.Only(Review) {
		if r.Review.Outcome == review.Inconclusive {
			say(&c.Inconclusive, "review %d, of %s.", r.Review.Iteration, r.Head.Short())
		} else if slices.Contains(r.Review.Blocked, "verify-failed") {
			caught++
		}
	}
	if caught > 0 && row.Record != nil && row.Record.Outcome == review.Approve {
		say(&c.Regressions, "the verify commands failed in %s, and no longer block.",
			prose.Counted(caught, "earlier review"))
	}
	switch row.State {
	case Unachievable:
		say(&c.Replan, "%s", row.Detail)
	case Validated, Landed:
		say(&c.Finished, "%s, after %s. %s", row.Branch, prose.Counted(row.TotalFixRounds, "fix round"), row.Detail)
	case Pending, InProgress, Waiting:
		say(&c.Unfinished, "%s. %s", row.State, row.Detail)
	}
	passed := row.State == Validated || (row.State == Landed && row.History.PassedAtLanding())
	if row.State == Landed && !passed {
		c.unreconciled = append(c.unreconciled, row.ID)
		say(&c.NotVerified, "%s",
			strings.TrimSpace("it landed at a commit that hadn't passed. "+row.History.Last(Land).Words))
	} else if !passed {
		say(&c.NotVerified, "all of it, since it hasn't passed.")
	}
	if row.Record == nil {
		return
	}
	for _, f := range row.Record.Findings {
		switch open := f.Disposition == review.Unsettled; {
		case slices.Contains(row.Disclosures, f.Key):
			say(&c.Open, "%s: %s", f.Key, f.Message)
		case f.Rule == "pre-existing-failure" || f.Rule == "verify-failed" || f.Rule == "test-silenced" ||
			f.Rule == "test-changed":
			say(&c.Regressions, "%s", strings.TrimSpace(f.Message+" "+f.Words))
		case f.Blocking && row.State == Unachievable:
			say(&c.Replan, "%s: %s", f.Rule, f.Message)
		case passed && (!open || f.Effect == review.Disclosure) && f.Effect != review.Advice:
			by := row.History.resolutionOf(row.Record, f)
			say(&c.NotVerified, "%s %s", f.Message, cmp.Or(f.Words, fmt.Sprintf("Resolved by %s: %s", by.By, by.Words)))
		}
	}
	if passed {
		c.addEvidence(row.Record, say)
	}
}

// addEvidence lists what the review of a passed row verified, and what it took on trust.
func (c *Closing) addEvidence(record *review.Record, say func(*[]string, string, ...any)) {
	for i, criterion := range record.Criteria {
		if criterion.Status == review.Met && criterion.Attested {
			say(&c.NotVerified, "criterion %d, %q, rests on a person's word. %s",
				i+1, criterion.Text, criterion.Evidence)
		} else if criterion.Status == review.Met {
			say(&c.Verified, "criterion %d, %q.", i+1, criterion.Text)
		}
	}
	if record.Exercised() {
		say(&c.Verified, "checks at %s: %s.", record.Head.Short(), record.Checks)
	} else {
		say(&c.NotVerified, "no command ran.")
	}
}

// PassedAtLanding reports whether the commit that landed had passed the gate under the contract
// that is locked now.
func (h History) PassedAtLanding() bool {
	landing, reviewed := h.Last(Land), h.Showing(Now{})
	if landing.Words != "" || reviewed.Review == nil || reviewed.Head != landing.Head {
		return false
	}
	then := h[:slices.IndexFunc(h, func(r Receipt) bool { return r.ID == reviewed.ID })].Locked()
	if now := h.Locked(); now != nil && (then == nil || len(now.Since(*then)) > 0) {
		return false
	}
	step, _ := h.unmerged().Gate(Now{Head: landing.Head, Inputs: reviewed.Review.Inputs})
	return step == Pass
}
