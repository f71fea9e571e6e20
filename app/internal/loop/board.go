package loop

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/prose"
	"wavegate/review"
)

// Row is one row of a wave.
type Row struct {
	ID     string `json:"id"`
	Wave   string `json:"wave,omitempty"`
	Branch string `json:"branch"`
	Status
	// Disclosures are the keys of the row's unresolved disclosures.
	Disclosures []string `json:"disclosures"`

	History History        `json:"-"`
	Record  *review.Record `json:"-"` // of the review that Showing picks; may be nil
}

// CompareIDs orders row ids, so that numeric ids sort by value.
func CompareIDs(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

// Board is the status of every row of a plan or a milestone.
type Board struct {
	Name string `json:"name"`
	Rows []Row  `json:"rows"`
}

// Count says how many rows are in any of the states.
func (b Board) Count(states ...State) int { return len(b.ids(states...)) }

func (b Board) ids(states ...State) (ids []string) {
	for _, row := range b.Rows {
		if slices.Contains(states, row.State) {
			ids = append(ids, row.ID)
		}
	}
	return ids
}

// Tally says in a line how many rows are in each state.
func (b Board) Tally() string {
	var parts []string
	for _, state := range []State{Landed, Validated, Waiting, InProgress, Pending, Unachievable} {
		if n := b.Count(state); n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", state))
		}
	}
	return prose.Counted(len(b.Rows), "row") + ": " + strings.Join(parts, ", ")
}

// Showing returns the review to display for the row: the one that is valid for the current head, or
// else the one that landed, or else the newest.
func (h History) Showing(now Now) Receipt {
	if evidence := h.Evidence(now); evidence.Exists() && (!h.Last(Land).Exists() || evidence.Seq > h.Last(Land).Seq) &&
		!slices.Contains(evidence.Review.Blocked, "empty-diff") {
		return evidence
	}
	if landing := h.Last(Land); landing.Exists() {
		if landed := h.unmerged().lastMatching(func(r Receipt) bool {
			return r.Verb == Review && r.Head == landing.Head
		}); landed.Exists() {
			return h.withLatestAdvice(landed)
		}
	}
	return h.Binding().After(Rollback).LastReview()
}

// RowOf builds the row's entry for a board. Record is the record of the review that Showing picks.
func (h History) RowOf(now Now, record *review.Record) Row {
	row := Row{Status: h.Status(now), History: h, Record: record, Disclosures: []string{}}
	if record != nil { // the detail may be the headline, which counts the disclosures
		row.Detail = strings.Replace(row.Detail, record.Headline, h.WithResolutions(record).Headline, 1)
	}
	if record != nil && row.State != Unachievable { // a row that was handed back won't be merged
		for _, finding := range h.Disclosures(record) {
			row.Disclosures = append(row.Disclosures, finding.Key)
		}
	}
	return row
}
