package loop

import (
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

// Declared returns what was said of each of the row's changes, oldest first. What was said before any review had
// read a change is about the change that the next review finds.
func (h History) Declared() (all []review.Declaration) {
	for _, r := range h.Binding() {
		if r.Verb == Ask && r.Words != "" {
			all = append(all, review.Declaration{Head: gitops.OID(r.Content), Report: r.Words})
		}
		if r.Verb != Review {
			continue
		}
		if given := r.Review.Given; given != nil {
			all = append(all, review.Declaration{Head: r.Head, Report: given.Report, Hints: given.Hints, Risk: given.Risk})
		}
		for i := len(all) - 1; r.Content != "" && i >= 0 && all[i].Content == ""; i-- {
			all[i].Content = r.Content
			if all[i].Head == r.Head {
				all[i].Head = ""
			}
		}
	}
	return all
}
