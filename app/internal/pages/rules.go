package pages

import (
	"net/http"

	"wavegate/review"
)

// RulesPath is the page that explains each rule. A rule's name is its entry's anchor.
const RulesPath = "/rules"

// rules serves the list of rules. It shows nothing of any repository, so it needs no sign-in, and a
// link from GitHub works for everybody.
func (s *site) rules(w http.ResponseWriter, r *http.Request) {
	req := request{site: s, Request: r}
	if err := render(req, w, http.StatusOK, "rules", page[[]review.RuleInfo]{Title: "Rules", Body: review.Rules()}); err != nil {
		req.fail(w, err)
	}
}
