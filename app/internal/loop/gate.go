package loop

import (
	"cmp"
	"fmt"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/prose"
	"wavegate/review"
)

// Now is what is true of a row at present.
type Now struct {
	Head   gitops.OID // empty if there is no branch
	Inputs string     // identifies all else that a verdict depends on
	// Obstacle says what keeps a wave from working on the row, if anything does.
	Obstacle string
}

// Step is what a row needs next. The zero Step is none of these, and never a pass.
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

// Gate says what the row needs next, and returns the review that stands for the present, if one does.
// It alone decides whether a commit passes.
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

// Evidence returns the newest review of the very same head and inputs. One from before the row was
// handed back, rolled back or given to a worker no longer counts.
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

// WrittenPlan returns the worker's newest plan for the contract as it is locked.
func (h History) WrittenPlan() Receipt { return h.After(Lock).Last(Propose) }

// Planning returns ToPlan or ToNod if the policy's risk thresholds still ask for that, and otherwise "".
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

// State is where a row stands.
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

// Status is a row's line on a board.
type Status struct {
	State     State `json:"state"`
	FixRounds int   `json:"fixRounds"`
	// Needs is what a row that is waiting waits for, if it is a step of the gate's.
	Needs  Step   `json:"needs,omitempty"`
	Detail string `json:"detail"`
}

// Status says where the row stands.
func (h History) Status(now Now) Status {
	step, evidence := h.Gate(now)
	is := func(state State, needs Step, detail string) Status { return Status{state, h.Rounds(), needs, detail} }
	switch latest := h.After(Rollback).Last(Start, Review, Fail, Brief, Lock, Pause, Propose); {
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

// Question is what a row asks when it waits for the step.
func (s Step) Question() string {
	return map[Step]string{
		ToPlan:        "The policy wants a written plan for a change of this risk.",
		ToApprovePlan: "Is the worker's plan the way to do it?",
		ToAccept:      "Is this what you asked for?",
	}[s]
}

func names[T ~string](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = string(item)
	}
	return strings.Join(texts, ", ")
}
