package loop

import (
	"fmt"
	"slices"

	"wavegate/internal/prose"
	"wavegate/review"
)

// roundCount counts the fix rounds since the contract was locked.
type roundCount struct {
	spent  int
	open   bool   // a brief has gone out, and no failure of its fix has been counted
	failed string // the change that a fix must differ from; empty before the first failure
	// fixing says that no worker has finished since the brief, and givenUp that the last one gave up.
	fixing, givenUp bool
}

// countRounds counts the attempts at a fix. A round is spent when a brief goes to a worker or,
// without a brief, when a requested review fails on a changed diff. The first attempt at the issue
// is not a fix, and costs no round. A worker that gives up returns its round, until the next starts.
func (h History) countRounds() (t roundCount) {
	for _, r := range h.Binding().After(Enrol, Lock, Rollback) {
		switch {
		case r.Verb == Review && r.Review.Outcome == review.ChangesRequested && t.failed == "":
			t.failed = r.Content
		case r.Verb == Brief:
			t = roundCount{spent: t.spent + 1, open: true, failed: r.Content, fixing: true}
		case r.Verb == FailedRound:
			t = roundCount{spent: r.Round, failed: r.Content}
		case r.IsGivingUp():
			t.givenUp = t.fixing
		case r.Verb == Start:
			t.givenUp = false
		case r.Verb == Finish:
			t.fixing = false
		}
	}
	return t
}

// Rounds counts the fix rounds that the row has spent.
func (h History) Rounds() int {
	t := h.countRounds()
	if t.givenUp {
		return t.spent - 1
	}
	return t.spent
}

// totalRounds also counts the rounds from before each relock and rollback.
func (h History) totalRounds() (total int) {
	for ; len(h) > 0; h = h[:max(len(h)-len(h.After(Enrol, Lock, Rollback))-1, 0)] {
		total += h.Rounds()
	}
	return total
}

// WorkersRound returns the round that the row's next worker works in, which is 0 for the first attempt.
func (h History) WorkersRound() int { return h.countRounds().spent }

// canCostRound reports whether a review can cost the row a fix round. It must have requested
// changes, on a row that is still open and has a locked issue.
func (h History) canCostRound(failed Receipt) bool {
	return failed.Review != nil && failed.Review.Outcome == review.ChangesRequested && h.Locked() != nil &&
		!h.HandedBack().Exists() && !h.Last(Land).Exists()
}

// Asked returns the receipts that follow from a requested review that is still valid. If it failed
// on a new change, they spend a round. If limit rounds are spent, they hand the row back.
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

// Fix returns the receipt that follows a failed review when a worker is available: a Brief, to
// append once the brief has been sent, or a HandBack if limit rounds are spent. It returns the zero
// receipt if the review costs no round.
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

// Unmeetable returns a HandBack receipt if the judge found that a criterion can't be met as it is
// written, and otherwise nil.
func (h History) Unmeetable(reviewed Receipt, record *review.Record) []Receipt {
	if h.Locked() == nil || h.Last(Land).Exists() || (reviewed.Review.ByHand && h.Last(Enrol).Exists()) {
		return nil
	}
	for _, f := range record.FindingsThat(review.Question) {
		if f.Rule == "criterion-unmeetable" {
			r := h.roundReceipt(reviewed, HandBack, h.Rounds())
			r.Row, r.Words, r.Content = reviewed.Row, f.Message, "" // not tied to one change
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

// roundReceipt returns a receipt that follows from a failed review. Its id is deterministic, so a
// repeated step stores it only once.
func (h History) roundReceipt(failed Receipt, verb review.Verb, round int) Receipt {
	return Receipt{
		Wave: failed.Wave, Head: failed.Head, Round: round,
		Decision: review.Decision{
			ID:      fmt.Sprint(verb, "-", h.Last(Lock).Seq, "-", round, "-", failed.ID),
			Verb:    verb,
			Subject: failed.ID,
			Content: failed.Content,
		},
	}
}

func (h History) handBack(failed Receipt, spent int) Receipt {
	r := h.roundReceipt(failed, HandBack, spent)
	r.Words = fmt.Sprintf("It still fails after %s: %s.", prose.Counted(spent, "fix round"),
		names(failed.Review.Blocked))
	return r
}
