package review

import (
	"fmt"
	"slices"
)

// compareWithPrevious says which findings are new, still open or resolved. One that this review
// didn't look for again is none of these, and is carried on to the next.
func (f *facts) compareWithPrevious(r *Record) {
	previous := f.request.Previous
	if previous == nil {
		return
	}
	if r.Proofs == nil {
		r.Proofs = previous.Proofs
	}
	earlier := previous.Findings
	if previous.Since != nil {
		earlier = slices.Concat(earlier, previous.Since.Unchecked)
	}
	has := func(findings []Finding, key string) bool {
		return slices.ContainsFunc(findings, func(f Finding) bool { return f.Key == key })
	}
	r.Since = &Since{Iteration: previous.Iteration, New: []string{}, Open: []string{}, Resolved: []Finding{}, Unchecked: []Finding{}}
	for _, finding := range r.Findings {
		if has(earlier, finding.Key) {
			r.Since.Open = append(r.Since.Open, finding.Key)
		} else {
			r.Since.New = append(r.Since.New, finding.Key)
		}
	}
	for _, finding := range earlier {
		switch finding.Output = ""; {
		case has(r.Findings, finding.Key):
		case f.lookedFor(finding.Rule) && len(r.Problems) == 0:
			finding.Disposition = Resolved
			r.Since.Resolved = append(r.Since.Resolved, finding)
		default:
			r.Since.Unchecked = append(r.Since.Unchecked, finding)
		}
	}
}

func (f *facts) lookedFor(rule Rule) bool {
	switch {
	case f.lab == nil:
		return false
	case rule == ruleUnguardedChange:
		return f.lab.guards != nil || len(f.diff.targets()) == 0
	case slices.Contains([]Rule{ruleVerifyFailed, ruleTestSilenced, ruleTestChanged, rulePreExisting}, rule):
		return !slices.ContainsFunc(f.lab.checks, func(c *check) bool {
			return c.skipped == skippedAfterFailure || (c.head.failed() && c.head.last().Unbuilt)
		})
	}
	return true
}

func (s *Since) String() string {
	text := fmt.Sprintf("Findings since review %d: %d new, %d still open, %d resolved", s.Iteration, len(s.New), len(s.Open), len(s.Resolved))
	if len(s.Unchecked) > 0 {
		text += fmt.Sprintf(", %d not checked again", len(s.Unchecked))
	}
	return text + "."
}
