package pages

import (
	"fmt"
	"net/url"
	"slices"

	"wavegate/app/internal/loop"
	"wavegate/review"
)

// choice is a checkbox that stands for one decision about one row, as it was shown.
type choice struct{ Value, Label, About string }

// offersDecisions reports whether the viewer is shown a row's choices. Whoever takes a decision checks again.
func (req request) offersDecisions(r *row) bool {
	if !r.isLive() || r.State == loop.Unachievable || r.Running != nil || r.IsQueued() {
		return false
	} else if r.publication == nil {
		return req.Secret != "" && r.head != ""
	}
	listed := r.publication.Maintainers
	return req.viewer.Login != "" && r.Repo.Rights.Write && r.publication.Target.Group.Head == "" &&
		(len(listed) == 0 || loop.IsListed(listed, req.viewer.Login))
}

// choice returns one choice if the condition holds and the viewer may decide, and otherwise none.
func (r *row) choice(condition bool, verb review.Verb, target, label, about string) []choice {
	if !condition || !r.mayDecide {
		return nil
	}
	value := url.Values{"repo": {r.Repo.slug}, "row": {r.ID}, "seen": {r.History.Seen(r.head, r.Record)}, "verb": {string(verb)}, "target": {target}}
	return []choice{{value.Encode(), label, about}}
}

// OwnChoices are those about the row as a whole.
func (r *row) OwnChoices() []choice {
	return slices.Concat(
		r.choice(r.Needs == loop.ToAccept, loop.Accept, "", "Accept row "+r.ID, ""),
		r.choice(r.Needs == loop.ToApprovePlan, loop.Accept, "", "Accept the plan of row "+r.ID, ""),
		r.choice(!r.History.Last(loop.Land).Exists(), loop.Decline, "", "Decline row "+r.ID, ""))
}

func (r *row) isReviewed() bool { return r.Record != nil && r.Record.Head == r.head }

func (r *row) choiceOfFinding(f review.Finding) []choice {
	open := r.isReviewed() && f.Content != "" && f.Disposition == review.Unsettled && f.Effect != review.Advice
	if f.Blocking {
		return r.choice(open, review.Waive, f.Key, "Waive `"+f.Key+"`", f.Message)
	}
	return r.choice(open, review.Resolve, f.Key, "Resolve `"+f.Key+"`", f.Message)
}

func (r *row) choiceOfCriterion(number int, c review.Criterion) []choice {
	isAttested := r.isReviewed() && slices.ContainsFunc(r.History.Only(review.Attest), func(a loop.Receipt) bool {
		return a.Subject == c.Text && a.Content == r.Record.Content
	})
	open := r.isReviewed() && !isAttested && (c.Status == review.Partial || c.Status == review.Deferred)
	return r.choice(open, review.Attest, fmt.Sprint(number), fmt.Sprint("Attest criterion ", number), c.Text)
}

// maxListedChoices bounds the findings and criteria of one row in a list. Its own page has them all.
const maxListedChoices = 8

// DetailChoices are those about the row's findings and criteria.
func (r *row) DetailChoices() (all []choice) {
	if r.Record == nil || !r.mayDecide {
		return nil
	}
	for _, f := range r.History.WithResolutions(r.Record).Findings {
		all = append(all, r.choiceOfFinding(f)...)
	}
	for i, c := range r.Record.Criteria {
		all = append(all, r.choiceOfCriterion(i+1, c)...)
	}
	return all[:min(len(all), maxListedChoices)]
}

// decisionForm is the form that a page's choices belong to.
type decisionForm struct {
	CSRF, Back  string
	NeedsSecret bool
}

// formFor returns the form for a page of rows, or nil if none has a choice.
func (req request) formFor(rows ...*row) *decisionForm {
	if !slices.ContainsFunc(rows, func(r *row) bool { return r.mayDecide }) {
		return nil
	}
	return &decisionForm{req.viewer.CSRF, req.URL.RequestURI(), req.viewer.Login == ""}
}
