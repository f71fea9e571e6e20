package loop

import (
	"maps"
	"slices"

	"wavegate/review"
)

// recurs is in how many rows something must happen before it teaches anything.
const recurs = 2

// lessons are what a worker can do about each rule. They are ours, so no branch's text reaches
// another row's brief.
var lessons = map[review.Rule]string{
	"empty-diff":         "Commit your work on the row's branch before you stop.",
	"conflict-marker":    "Search your diff for conflict markers before you commit.",
	"out-of-scope":       "Change only the files that the issue lists, and declare any other as a deviation in your report.",
	"protected-path":     "Leave the policy and the other protected files alone.",
	"needs-rebase":       "Leave out the commits of rows that have landed.",
	"invalid-policy":     "If you change the policy, check it with \"wavegate review --config\".",
	"verify-failed":      "Run all the verify commands on your last commit, not only the tests that you wrote.",
	"verify-unclear":     "Compare the verify commands' output before and after your change, since they fail on the base too.",
	"report-drift":       "Report only results that you saw on your last commit.",
	"sha-mismatch":       "Write your report after your last commit, and end commitShas with that commit.",
	"criterion-failed":   "Run each criterion's probe on your last commit.",
	"criterion-unproven": "Give each criterion a test that fails without your change, and name it in a Proves: line.",
	"test-silenced":      "Don't skip, empty or remove a failing test. Mend the code.",
	"judge-block":        "Read the issue again before you finish, and look for the other places that need the same change.",
	"missing-output":     "Commit every required output.",
	"deviation":          "Keep to the issue's interfaces. A breaking deviation stops the row for a person.",
}

// proposals are what might be changed when a rule keeps being waived. Each would change a check.
var proposals = map[review.Rule]string{
	"out-of-scope":       "Widen the Files of later issues, or the policy's tests.files.",
	"protected-path":     "Narrow the policy's protected.",
	"criterion-unproven": "Add to the policy's tests.commands, or set unproven: disclose.",
	"verify-failed":      "Mend or remove the verify command that keeps failing for no good reason.",
	"test-silenced":      "Remove the outdated tests on the base branch.",
}

// Learn takes a repository's reviews, waivers, lessons and proposals, and returns the new lessons and
// proposals.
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
	note := func(verb review.Verb, lines map[review.Rule]string, rows map[review.Rule][]string) {
		for _, rule := range slices.Sorted(maps.Keys(lines)) {
			r := NewReceipt(verb, string(rule), lines[rule])
			r.ID, r.Content = string(verb)+"-"+string(rule), names(rows[rule])
			if len(rows[rule]) >= recurs && !slices.ContainsFunc(all, func(known Receipt) bool { return known.ID == r.ID }) {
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
