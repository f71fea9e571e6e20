package review

import (
	"slices"

	"wavegate/gitops"
	"wavegate/internal/prose"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/report"
	"wavegate/review/internal/risk"
)

// Declaration is the report, the hints and the risk class that were given for a change. Each holds for a later
// review of the same diff, unless that is given one of its own.
type Declaration struct {
	// Content is that of the change's record. Until there is one, the declaration holds for any diff.
	Content string
	// Head is the commit that it was given for, unless a review has read that commit's change. For another
	// commit, only the report's deviations hold.
	Head   gitops.OID
	Report string
	Hints  []string
	Risk   string
}

// addDeclared adds to the evidence what was declared of the same diff, and the request lacks.
func (r *pipeline) addDeclared(e *evidence.Evidence) {
	var held []string
	hasRisk := r.request.Risk != ""
	for _, d := range slices.Backward(r.request.Declared) {
		if d.Content != "" && d.Content != e.Change.Diff.Digest() {
			continue
		}
		if earlier, err := report.Parse(File{Content: []byte(d.Report)}); err == nil && e.Task.Report == nil {
			earlier.Commits = nil // they may have been rebased since
			if d.Head != "" && d.Head != e.Location.Head {
				earlier = &report.Report{Deviations: earlier.Deviations}
			}
			e.Task.Report, held = earlier, append(held, "the report")
		}
		if len(d.Hints) > 0 && len(e.Subject.Hints) == 0 {
			e.Subject.Hints, held = d.Hints, append(held, "the hints")
		}
		// A lower class isn't kept, since the may have risen.
		class, declared := risk.Parse(d.Risk)
		if declared && !hasRisk && class.Exceeds(e.Task.Contract.Risk) {
			e.Task.Contract.Risk, held = class, append(held, "the risk class")
		}
		hasRisk = hasRisk || declared
	}
	if len(held) > 0 {
		e.Notes = append(slices.Clip(e.Notes), "The diff isn't known to have changed, so this review keeps from an earlier one: "+prose.Listed(held, len(held))+".")
	}
}
