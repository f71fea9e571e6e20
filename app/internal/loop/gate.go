package loop

import (
	"cmp"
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
	// Obstacle says what keeps a wave from working on the row, if anything does.
	Obstacle string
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
		} else if needs.Acceptance && !h.After(Decline).LastAbout(evidence.Content, Accept).Exists() {
			return ToAccept, evidence
		}
		return Pass, evidence
	case review.Inconclusive:
	}
	return ToReview, evidence
}

// Evidence returns the newest review with the same head and inputs as now. It ignores reviews from
// before the row was last handed back, rolled back or given to a worker.
func (h History) Evidence(now Now) Receipt {
	found := h.After(Enrol, HandBack, Decline, Rollback, Start).lastMatching(func(r Receipt) bool {
		return r.Verb == Review && r.Head == now.Head && r.Review.Inputs == now.Inputs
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

// State is how far a row has come.
type State string

// The states.
const (
	Pending      State = "pending"
	InProgress   State = "in-progress"
	Validated    State = "validated"
	Waiting      State = "waiting"
	Unachievable State = "unachievable"
	Landed       State = "landed"
)

// Status is a row's state, with the details that a board shows.
type Status struct {
	State     State `json:"state"`
	FixRounds int   `json:"fixRounds"`
	// Needs is the step that a waiting row waits for. It is empty if the cause is not a Step.
	Needs  Step   `json:"needs,omitempty"`
	Detail string `json:"detail"`
}

// Status computes the row's status from its receipts and the current state of its branch.
func (h History) Status(now Now) Status {
	step, evidence := h.Gate(now)
	is := func(state State, needs Step, detail string) Status { return Status{state, h.Rounds(), needs, detail} }
	switch latest := h.Binding().After(Rollback).Last(Start, Review, Fail, Brief, Lock, Pause, Propose); {
	case h.Last(Land).Exists():
		return is(Landed, "", "Landed as "+gitops.OID(h.Last(Land).Content).Short()+".")
	case step == ToRelock:
		return is(Unachievable, step, h.HandedBack().Reason())
	case now.Obstacle != "":
		return is(Waiting, "", now.Obstacle)
	case step == Pass:
		return is(Validated, "", evidence.Words+".")
	case step == ToAnswer:
		return is(Waiting, step, "A person must settle "+names(evidence.Review.Blocked)+".")
	case step == ToPlan || step == ToApprovePlan || step == ToAccept:
		return is(Waiting, step, step.Question())
	case latest.Verb == Pause && latest.Subject == string(ToApprovePlan) && h.awaitsPlanApproval():
		return is(Waiting, ToApprovePlan, ToApprovePlan.Question())
	case latest.IsGivingUp():
		return is(Waiting, "", latest.Words)
	case latest.Verb == Fail && latest.Subject == string(Hard):
		return is(Waiting, "", "Halted: "+latest.Words)
	case latest.Verb == Start && h.WorkerDue():
		return is(InProgress, "", fmt.Sprintf("A worker was started for round %d.", latest.Round))
	case h.Last(Enrol).Exists() && h.WorkerDue() && h.After(Rollback).Last(Start).Exists():
		return is(InProgress, "", "It is due for a worker.")
	case h.Binding().After(Rollback).Last(Start, Review).Exists():
		return is(InProgress, "", cmp.Or(evidence.Words, "It is due for a review")+".")
	}
	return is(Pending, "", "Not started.")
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
