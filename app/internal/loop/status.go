package loop

import (
	"cmp"
	"fmt"

	"wavegate/gitops"
	"wavegate/review"
)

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
	// TotalFixRounds also counts those from before the row was last relocked or rolled back.
	TotalFixRounds int `json:"totalFixRounds"`
	// Blocked means that the row was handed back, or that the last review of its head has blocking findings.
	Blocked bool `json:"blocked,omitempty"`
	// PolicyChanged means that the review of its head had another policy, and so no longer counts.
	PolicyChanged bool `json:"policyChanged,omitempty"`
	// Ended means that its branch or pull request is gone, and that it didn't land.
	Ended bool `json:"ended,omitempty"`
}

// PolicyChanged is what every front end says of a row whose review had another policy.
const PolicyChanged = "The policy has changed since its review, so it is due for another."

// Status computes the row's status from its receipts and the current state of its branch. Every front end
// shows this one.
func (h History) Status(now Now) Status {
	s := Status{FixRounds: h.Rounds(), TotalFixRounds: h.totalRounds()}
	s.State, s.Needs, s.Detail = h.state(now)
	if s.State == Landed {
		return s
	}
	s.Blocked, s.PolicyChanged, s.Ended = h.Blocks(now.Head), s.Detail == PolicyChanged, now.Gone
	if s.Ended && now.Head == "" && s.State != Unachievable {
		s.Detail = "Its branch or pull request is gone."
	} else if s.Ended {
		s.Detail += " Its branch is gone."
	} else if now.RemoteAway {
		s.Detail += " Its remote wasn't reached, so this goes by the last fetch."
	}
	return s
}

func (h History) state(now Now) (_ State, needs Step, detail string) {
	step, evidence := h.Gate(now)
	current := h.Binding().After(Rollback)
	switch latest, reviewed := current.Last(Start, Review, Fail, Brief, Lock, Pause, Propose), current.Last(Review); {
	case h.Last(Land).Exists():
		return Landed, "", "Landed as " + gitops.OID(h.Last(Land).Content).Short() + "."
	case step == ToRelock:
		return Unachievable, step, h.HandedBack().Reason()
	case now.Obstacle != "":
		return Waiting, "", now.Obstacle
	case step == Pass:
		return Validated, "", evidence.Words + "."
	case step == ToAnswer:
		return Waiting, step, "A person must settle " + names(evidence.Review.Blocked) + "."
	case step == ToPlan || step == ToApprovePlan || step == ToAccept:
		return Waiting, step, step.Question()
	case latest.Verb == Pause && latest.Subject == string(ToApprovePlan) && h.awaitsPlanApproval():
		return Waiting, ToApprovePlan, ToApprovePlan.Question()
	case latest.IsGivingUp():
		return Waiting, "", latest.Words
	case latest.Verb == Fail && latest.Subject == string(Hard):
		return Waiting, "", "Halted: " + latest.Words
	case latest.Verb == Start && h.WorkerDue():
		return InProgress, "", fmt.Sprintf("A worker was started for round %d.", latest.Round)
	case h.Last(Enrol).Exists() && h.WorkerDue() && h.After(Rollback).Last(Start).Exists():
		return InProgress, "", "It is due for a worker."
	case !evidence.Exists() && reviewed.Exists() && reviewed.Head == now.Head && reviewed.hadOtherPolicy(now):
		return InProgress, "", PolicyChanged
	case current.Last(Start, Review).Exists():
		return InProgress, "", cmp.Or(evidence.Words, "It is due for a review") + "."
	}
	return Pending, "", "Not started."
}

// Blocks reports whether the row was handed back, or the last review of a commit has blocking findings.
func (h History) Blocks(head gitops.OID) bool {
	last := h.Binding().After(Rollback).lastMatching(func(r Receipt) bool { return r.Verb == Review && r.Head == head })
	return h.HandedBack().Exists() ||
		(last.Exists() && (last.Review.Outcome == review.ChangesRequested || last.Review.Outcome == review.QuestionsBlocking))
}
