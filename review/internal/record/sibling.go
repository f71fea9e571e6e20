package record

import (
	"fmt"
	"strings"
)

// SiblingStatus is what is known of merging with a sibling.
type SiblingStatus string

// The statuses. The first three count as covered.
const (
	PredictedClean    SiblingStatus = "predicted-clean"
	PredictedConflict SiblingStatus = "predicted-conflict"
	Landed            SiblingStatus = "landed"
	NotOnOrigin       SiblingStatus = "not-on-origin"
	AtAnchor          SiblingStatus = "at-anchor"
	NotCovered        SiblingStatus = "not-covered"
)

// Sibling is another row's branch, and how it would merge with this one.
type Sibling struct {
	Branch string        `json:"branch"`
	Status SiblingStatus `json:"status"`
	Files  []string      `json:"files"`
	Reason string        `json:"reason"`
}

// PastTheLimit starts the reason of a sibling that was left out, because there are too many.
const PastTheLimit = "past the first"

// Coverage says how many siblings the prediction covers, and names each of the others with its
// reason. Those past the limit are only counted. It is empty when there are no siblings.
func Coverage(siblings []Sibling) string {
	if len(siblings) == 0 {
		return ""
	}
	var (
		uncovered []string
		leftOut   int
	)
	for _, s := range siblings {
		if s.Status == NotCovered && strings.Contains(s.Reason, PastTheLimit) {
			leftOut++
		} else if s.Status != PredictedClean && s.Status != PredictedConflict && s.Status != Landed {
			uncovered = append(uncovered, fmt.Sprintf("%s (%s: %s)", s.Branch, s.Status, s.Reason))
		}
	}
	line := fmt.Sprintf("Sibling merge-tree coverage: %d/%d covered", len(siblings)-len(uncovered)-leftOut, len(siblings))
	if leftOut > 0 {
		line += fmt.Sprintf("; %d left out, past the limit", leftOut)
	}
	if len(uncovered) > 0 {
		line += "; not covered: " + strings.Join(uncovered, ", ")
	}
	return line
}
