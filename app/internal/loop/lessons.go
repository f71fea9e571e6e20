package loop

import (
	"maps"
	"slices"

	"wavegate/review"
)

// recurs is in how many rows something must happen before it teaches anything.
const recurs = 2

// Learn takes a repository's reviews, waivers, lessons and proposals, and returns the new lessons and
// proposals. Their words are the rules' own, so no branch's text reaches another row's brief.
func Learn(all History) (learnt []Receipt) {
	blocked, waived := map[review.Rule][]string{}, map[review.Rule][]string{}
	for _, r := range all {
		if r.Verb == Review && !r.Review.NoRow {
			for _, rule := range r.Review.Blocked {
				blocked[rule] = with(blocked[rule], r.Row)
			}
		} else if r.Verb == review.Waive {
			waived[review.RuleOf(r.Subject)] = with(waived[review.RuleOf(r.Subject)], r.Row)
		}
	}
	lessons, proposals := map[review.Rule]string{}, map[review.Rule]string{}
	for _, rule := range review.Rules() {
		lessons[rule.Name], proposals[rule.Name] = rule.Lesson, rule.Proposal
	}
	note := func(verb review.Verb, lines map[review.Rule]string, rows map[review.Rule][]string) {
		for _, rule := range slices.Sorted(maps.Keys(lines)) {
			r := NewReceipt(verb, string(rule), lines[rule])
			r.ID, r.Content = string(verb)+"-"+string(rule), names(rows[rule])
			if lines[rule] != "" && len(rows[rule]) >= recurs && !slices.ContainsFunc(all, func(known Receipt) bool { return known.ID == r.ID }) {
				learnt = append(learnt, r)
			}
		}
	}
	note(Lesson, lessons, blocked)
	note(Proposal, proposals, waived)
	return learnt
}

// IsLearnt reports whether the receipt is a lesson or a proposal.
func (r Receipt) IsLearnt() bool { return r.Verb == Lesson || r.Verb == Proposal }
