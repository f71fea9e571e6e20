package loop

import (
	"slices"

	"wavegate/internal/prose"
	"wavegate/review"
)

// Release says why a coding agent may stop with the work that a check found, or returns "" if it must go
// on. It has been sent back spent times, and may be limit times.
func Release(record *review.Record, spent, limit int) string {
	mendable := record.FindingsThat(review.Change)
	switch {
	case slices.ContainsFunc(mendable, func(f review.Finding) bool { return f.Rule == "empty-diff" }):
		return "Nothing differs from " + record.Base + ", so there is nothing to check."
	case record.Outcome == review.Approve:
		return "The check approves."
	case record.Outcome == review.Inconclusive:
		return "wavegate couldn't finish the check, which counts neither for the work nor against it."
	case len(mendable) == 0:
		return "Only a person can settle what is left."
	case spent >= limit:
		return "The work still fails after " + prose.Counted(spent, "fix round") + "."
	}
	return ""
}
