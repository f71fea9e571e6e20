package loop

import (
	"slices"

	"wavegate/gitops"
	"wavegate/review"
)

// Given is what a manual review was told of its change.
type Given struct {
	Report string   `json:"report,omitempty"`
	Hints  []string `json:"hints,omitempty"`
	Risk   string   `json:"risk,omitempty"`
}

// GivenIn returns what a request says of its change, or nil if it says nothing.
func GivenIn(request review.Request) *Given {
	given := Given{Hints: request.Hints, Risk: request.Risk}
	if request.Report != nil {
		given.Report, _ = request.Report.Text() // the review has read it
	}
	if given.Report == "" && len(given.Hints) == 0 && given.Risk == "" {
		return nil
	}
	return &given
}

// Declared returns what was said of each of the row's changes, oldest first. A report that was handed to the
// App is about the change that the next review of its commit found.
func (h History) Declared() (all []review.Declaration) {
	for _, r := range h.Binding() {
		switch {
		case r.Verb == Ask && r.Words != "":
			all = append(all, review.Declaration{Head: gitops.OID(r.Content), Report: r.Words})
		case r.Verb != Review:
		case r.Review.Given != nil && r.Content != "":
			given := r.Review.Given
			all = append(all, review.Declaration{Content: r.Content, Report: given.Report, Hints: given.Hints, Risk: given.Risk})
		case r.Content != "":
			for i := range all {
				if all[i].Head == r.Head {
					all[i].Head, all[i].Content = "", r.Content
				}
			}
		case slices.Contains(r.Review.Blocked, "sha-mismatch"): // the report was of another commit
			all = slices.DeleteFunc(all, func(d review.Declaration) bool { return d.Head == r.Head })
		}
	}
	return all
}
