package loop

import (
	"cmp"
	"slices"

	"wavegate/gitops"
	"wavegate/review"
)

// History is receipts, oldest first. Unless a method says otherwise, they are one row's.
type History []Receipt

// Last returns the newest receipt with one of the verbs.
func (h History) Last(verbs ...review.Verb) Receipt {
	return h.lastMatching(func(r Receipt) bool { return slices.Contains(verbs, r.Verb) })
}

// LastAbout returns the newest receipt with the content and one of the verbs.
func (h History) LastAbout(content string, verbs ...review.Verb) Receipt {
	return h.lastMatching(func(r Receipt) bool { return r.Content == content && slices.Contains(verbs, r.Verb) })
}

func (h History) lastMatching(test func(Receipt) bool) Receipt {
	for _, r := range slices.Backward(h) {
		if test(r) {
			return r
		}
	}
	return Receipt{}
}

// Only returns the receipts with one of the verbs.
func (h History) Only(verbs ...review.Verb) History {
	return slices.DeleteFunc(slices.Clone(h), func(r Receipt) bool { return !slices.Contains(verbs, r.Verb) })
}

// After returns what follows the newest receipt with one of the verbs, or all if there is none.
func (h History) After(verbs ...review.Verb) History {
	for i, r := range slices.Backward(h) {
		if slices.Contains(verbs, r.Verb) {
			return h[i+1:]
		}
	}
	return h
}

// Current drops the row's earlier lives: plans may use an id again, once its row has ended.
func (h History) Current() History { return h[max(len(h)-len(h.After(Enrol))-1, 0):] }

// In returns the row's newest life in a plan.
func (h History) In(plan string) History {
	end := len(h)
	for i, r := range slices.Backward(h) {
		if r.Verb == Enrol && r.Subject == plan {
			return h[i:end]
		} else if r.Verb == Enrol {
			end = i
		}
	}
	return nil
}

// LastReview returns the newest review, with its newest advice.
func (h History) LastReview() Receipt { return h.withLatestAdvice(h.Last(Review)) }

// Binding drops the reviews by hand of a plan's row.
func (h History) Binding() History {
	planned := h.Last(Enrol).Exists()
	return slices.DeleteFunc(slices.Clone(h), func(r Receipt) bool { return planned && r.Review != nil && r.Review.ByHand })
}

// unmerged also drops the reviews that found an empty diff, as one does once the branch is merged.
func (h History) unmerged() History {
	return slices.DeleteFunc(h.Binding(), func(r Receipt) bool { return r.Review != nil && slices.Contains(r.Review.Blocked, "empty-diff") })
}

// LastChange returns the newest binding review that had a change to look at.
func (h History) LastChange() Receipt { return h.unmerged().After(Rollback).LastReview() }

func (h History) withLatestAdvice(reviewed Receipt) Receipt {
	if advice := h.lastMatching(func(r Receipt) bool { return r.Verb == Advise && r.Subject == reviewed.ID }); advice.Exists() {
		reviewed.Review = advice.Review
	}
	return reviewed
}

// Amended returns the receipt of a record that is the one with the digest, with newer advice.
func (h History) Amended(digest string, record *review.Record) Receipt {
	earlier := h.lastMatching(func(r Receipt) bool { return r.Review != nil && r.Review.Digest == digest })
	reviewed := *cmp.Or(earlier.Review, &Reviewed{})
	earlier.Subject, earlier.ID, earlier.Verb, earlier.Review = cmp.Or(earlier.Subject, earlier.ID), record.ID, Advise, &reviewed
	return earlier
}

// OnVerdict returns the decisions that bear on the review itself.
func (h History) OnVerdict() (decisions []review.Decision) {
	revocations := h.Only(Revoke)
	for _, r := range h.Only(review.Attest, review.Defer, review.Waive, review.Resolve, review.Endorse) {
		if !slices.ContainsFunc(revocations, func(revoke Receipt) bool { return revoke.Subject == r.ID }) {
			decisions = append(decisions, r.Decision)
		}
	}
	return decisions
}

// Rulings identifies the decisions that could change an outcome. Closing a disclosure can't.
func (h History) Rulings() string {
	return Digest(slices.DeleteFunc(h.OnVerdict(), func(d review.Decision) bool { return d.Verb == review.Resolve }))
}

// Disclosures returns those of the record's that nobody has settled since.
func (h History) Disclosures(record *review.Record) []review.Finding {
	return slices.DeleteFunc(record.FindingsThat(review.Disclosure), func(f review.Finding) bool { return h.resolutionOf(f).Exists() })
}

func (h History) resolutionOf(f review.Finding) Receipt {
	return h.lastMatching(func(r Receipt) bool {
		return (r.Verb == review.Resolve || r.Verb == review.Waive) && r.Subject == f.Key && r.Content == f.Content
	})
}

func with[T comparable](set []T, item T) []T {
	if slices.Contains(set, item) {
		return set
	}
	return append(set, item)
}

// HasLanded reports whether a repository's receipts record that a branch landed, and the branch
// is gone or hasn't moved since.
func (h History) HasLanded(branch string, tip gitops.OID) bool {
	return slices.ContainsFunc(h, func(r Receipt) bool { return r.Verb == Land && r.Subject == branch && (r.Head == tip || tip == "") })
}
