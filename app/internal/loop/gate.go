package loop

import (
	"fmt"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/prose"
	"wavegate/review"
)

// Now is the current state of a row's branch and of the inputs to its review.
type Now struct {
	Head   gitops.OID // empty if there is no branch
	Inputs string     // a digest of everything else that a verdict depends on
	Policy string     // as PolicyOf returns it; empty if it isn't known
	// Obstacle says what keeps the row from being worked on or reviewed, if anything does.
	Obstacle string
	Gone     bool // its branch, pull request or merge group no longer exists
	// RemoteAway means that Head and Policy are those of the last fetch, since the remote wasn't reached.
	RemoteAway bool
}

// Step is what a row needs next. The zero Step is not Pass, so an unset value never passes a row.
type Step string

// The steps.
const (
	Pass          Step = "pass" // the check may turn green, and a pull request may open
	ToReview      Step = "review"
	ToFix         Step = "fix"
	ToAnswer      Step = "answer"
	ToPlan        Step = "plan"
	ToApprovePlan Step = "nod"
	ToAccept      Step = "accept"
	ToRelock      Step = "relock"
)

// Gate returns the step that the row needs next, and the review that is valid for now, if there is
// one. It is the only function that decides whether a commit passes.
func (h History) Gate(now Now) (Step, Receipt) {
	if h.HandedBack().Exists() {
		return ToRelock, Receipt{}
	}
	evidence := h.Evidence(now)
	if !evidence.Exists() {
		return ToReview, evidence
	}
	switch needs := evidence.Review.Needs; evidence.Review.Outcome {
	case review.ChangesRequested:
		return ToFix, evidence
	case review.QuestionsBlocking:
		return ToAnswer, evidence
	case review.Approve:
		if step := h.Planning(needs); step != "" {
			return step, evidence
		} else if needs.Acceptance && !h.isAccepted(evidence.Content) {
			return ToAccept, evidence
		}
		return Pass, evidence
	case review.Inconclusive:
	}
	return ToReview, evidence
}

// isAccepted reports whether a maintainer has accepted the change, under the contract that is locked now.
func (h History) isAccepted(content string) bool {
	accepted := h.After(Decline).LastAbout(content, Accept)
	if !accepted.Exists() || h.Last(Lock).Seq < accepted.Seq {
		return accepted.Exists()
	}
	then, now := h.lockedAt(accepted.Seq), h.Locked()
	return now == nil || (then != nil && len(now.Since(*then)) == 0)
}

// hadOtherPolicy reports whether a review is known to have had another policy than now's.
func (r Receipt) hadOtherPolicy(now Now) bool {
	return r.Review.Policy != "" && now.Policy != "" && r.Review.Policy != now.Policy
}

// Evidence returns the newest review with the same head, inputs and policy as now. It ignores reviews from
// before the row was last handed back, rolled back or given to a worker.
func (h History) Evidence(now Now) Receipt {
	found := h.After(Enrol, HandBack, Decline, Rollback, Start).lastMatching(func(r Receipt) bool {
		return r.Verb == Review && r.Head == now.Head && r.Review.Inputs == now.Inputs && !r.hadOtherPolicy(now)
	})
	setAside := h.lastMatching(func(r Receipt) bool { return r.Verb == SetAside && r.Subject == found.ID })
	if now.Head == "" || !found.Exists() || setAside.Exists() {
		return Receipt{}
	}
	return h.withLatestAdvice(found)
}

// HandedBack returns the receipt that handed the row back, unless it has been locked again since.
func (h History) HandedBack() Receipt { return h.After(Lock).Last(HandBack, Decline) }

// Reason says why a row was handed back.
func (r Receipt) Reason() string {
	if r.Verb == Decline {
		return fmt.Sprintf("Declined by %s: %s", r.By, prose.Ended(r.Words))
	}
	return r.Words
}

// WrittenPlan returns the newest plan that a worker has written since the contract was locked.
func (h History) WrittenPlan() Receipt { return h.After(Lock).Last(Propose) }

// Planning returns ToPlan if a written plan is needed and missing, ToApprovePlan if the plan needs
// a maintainer's approval and has none, and otherwise "".
func (h History) Planning(needs review.Needs) Step {
	switch {
	case needs.Plan && !h.WrittenPlan().Exists():
		return ToPlan
	case needs.Nod && h.awaitsPlanApproval():
		return ToApprovePlan
	}
	return ""
}

func (h History) awaitsPlanApproval() bool {
	plan := h.WrittenPlan()
	return plan.Exists() && h.Last(ApprovePlan).Subject != plan.ID
}

// Question returns the text to show a person while a row waits for the step.
func (s Step) Question() string {
	return map[Step]string{
		ToPlan:        "The policy wants a written plan for a change of this risk.",
		ToApprovePlan: "Is the worker's plan the way to do it?",
		ToAccept:      "Is this what you asked for?",
	}[s]
}

// names joins items with commas.
func names[T ~string](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = string(item)
	}
	return strings.Join(texts, ", ")
}
