package loop

import (
	"fmt"
	"slices"

	"wavegate/internal/prose"
	"wavegate/review"
)

// roundCount is the count of fix rounds since the contract was locked.
type roundCount struct {
	spent  int
	open   bool   // a brief has gone out, and no failure of its fix has been counted
	failed string // the change that a fix must differ from; empty before the first failure
}

// A round is one attempt at a fix. It is spent when its brief goes to a worker or, with no brief, when
// a review that somebody asked for fails on a changed diff. The first attempt is no fix.
func (h History) countRounds() (t roundCount) {
	for _, r := range h.Binding().After(Enrol, Lock, Rollback) {
		switch {
		case r.Verb == Review && r.Review.Outcome == review.ChangesRequested && t.failed == "":
			t.failed = r.Content
		case r.Verb == Brief:
			t = roundCount{t.spent + 1, true, r.Content}
		case r.Verb == FailedRound:
			t = roundCount{r.Round, false, r.Content}
		}
	}
	return t
}

// Rounds counts the fix rounds that the row has spent.
func (h History) Rounds() int { return h.countRounds().spent }

// canCostRound reports whether a review can cost the row anything. With no issue there is nothing to hand back.
func (h History) canCostRound(failed Receipt) bool {
	return failed.Review != nil && failed.Review.Outcome == review.ChangesRequested && h.Locked() != nil &&
		!h.HandedBack().Exists() && !h.Last(Land).Exists()
}

// Asked returns what follows from a review that somebody asked for, and that still stands.
func (h History) Asked(reviewed Receipt, limit int) (next []Receipt) {
	t := h.countRounds()
	sinceLock := slices.ContainsFunc(h.After(Lock), func(r Receipt) bool { return r.ID == reviewed.ID })
	if !sinceLock || !h.canCostRound(reviewed) || (reviewed.Content == t.failed && limit > 0) {
		return nil
	}
	if reviewed.Content != t.failed {
		if !t.open {
			t.spent++
		}
		next = append(next, h.roundReceipt(reviewed, FailedRound, t.spent))
	}
	if t.spent >= limit {
		next = append(next, h.handBack(reviewed, t.spent))
	}
	return next
}

// Fix returns what follows from a failed review when a worker is at hand: a Brief, to append once that
// has been sent, or else the HandBack. It returns no receipt for a review that costs nothing.
func (h History) Fix(failed Receipt, limit int) Receipt {
	switch spent := h.Rounds(); {
	case !h.canCostRound(failed):
		return Receipt{}
	case spent >= limit:
		return h.handBack(failed, spent)
	default:
		return h.roundReceipt(failed, Brief, spent+1)
	}
}

// Unmeetable returns the HandBack that follows a review in which the judge called a criterion so.
func (h History) Unmeetable(reviewed Receipt, record *review.Record) []Receipt {
	if h.Locked() == nil || h.Last(Land).Exists() || (reviewed.Review.ByHand && h.Last(Enrol).Exists()) {
		return nil
	}
	for _, f := range record.FindingsThat(review.Question) {
		if f.Rule == "criterion-unmeetable" {
			r := h.roundReceipt(reviewed, HandBack, h.Rounds())
			r.Row, r.Words, r.Content = reviewed.Row, f.Message, "" // it is about no one change
			return []Receipt{r}
		}
	}
	return nil
}

// Briefed returns the newest brief, if that was about the same change as the review.
func (h History) Briefed(failed Receipt) Receipt {
	if brief := h.After(Enrol, Lock, Rollback).Last(Brief); brief.Content == failed.Content {
		return brief
	}
	return Receipt{}
}

func (h History) roundReceipt(failed Receipt, verb review.Verb, round int) Receipt {
	return Receipt{
		Wave: failed.Wave, Head: failed.Head, Round: round,
		Decision: review.Decision{ID: fmt.Sprint(verb, "-", h.Last(Lock).Seq, "-", round, "-", failed.ID), Verb: verb, Subject: failed.ID, Content: failed.Content},
	}
}

func (h History) handBack(failed Receipt, spent int) Receipt {
	r := h.roundReceipt(failed, HandBack, spent)
	r.Words = fmt.Sprintf("It still fails after %s: %s.", prose.Counted(spent, "fix round"), names(failed.Review.Blocked))
	return r
}

// WorkerDue reports whether a wave's row has an attempt that no worker has finished.
func (h History) WorkerDue() bool {
	return !h.After(Enrol, Rollback, HandBack, Decline, Brief).Last(Finish).Exists()
}
