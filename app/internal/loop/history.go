package loop

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/review"
)

// History is a list of receipts, oldest first. They belong to one row, unless a method says
// otherwise.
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

// Current drops the receipts from before the row's latest Enrol. Those belong to an earlier row,
// since a plan may reuse the id of a row that has ended.
func (h History) Current() History { return h[max(len(h)-len(h.After(Enrol))-1, 0):] }

// In returns the receipts from the row's latest Enrol in the plan up to its next Enrol, or nil if
// it was never in that plan.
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

// LastReview returns the newest review, with its latest advice about siblings.
func (h History) LastReview() Receipt { return h.withLatestAdvice(h.Last(Review)) }

// Binding returns the receipts that count for the row. For a row of a plan it drops manual reviews,
// which may have been run with any flags.
func (h History) Binding() History {
	planned := h.Last(Enrol).Exists()
	return slices.DeleteFunc(slices.Clone(h), func(r Receipt) bool {
		return planned && r.Review != nil && r.Review.ByHand
	})
}

// unmerged is Binding without the reviews that found an empty diff, which is what a review of an
// already merged branch finds.
func (h History) unmerged() History {
	return slices.DeleteFunc(h.Binding(), func(r Receipt) bool {
		return r.Review != nil && slices.Contains(r.Review.Blocked, "empty-diff")
	})
}

// LastChange returns the newest review that counts for the row and had a non-empty diff.
func (h History) LastChange() Receipt { return h.unmerged().After(Rollback).LastReview() }

// withLatestAdvice points a review's receipt at the latest amended version of its record.
func (h History) withLatestAdvice(reviewed Receipt) Receipt {
	if advice := h.lastMatching(func(r Receipt) bool {
		return r.Verb == Advise && r.Subject == reviewed.ID
	}); advice.Exists() {
		reviewed.Review = advice.Review
	}
	return reviewed
}

// Amended returns an Advise receipt for record, which is a copy of the record with the given digest
// and newer advice about siblings.
func (h History) Amended(digest string, record *review.Record) Receipt {
	earlier := h.lastMatching(func(r Receipt) bool { return r.Review != nil && r.Review.Digest == digest })
	reviewed := *cmp.Or(earlier.Review, &Reviewed{})
	earlier.Subject = cmp.Or(earlier.Subject, earlier.ID)
	earlier.ID = record.ID
	earlier.Verb = Advise
	earlier.Review = &reviewed
	return earlier
}

// OnVerdict returns the maintainers' decisions that a review must take into account, without those
// that were revoked.
func (h History) OnVerdict() (decisions []review.Decision) {
	revocations := h.Only(Revoke)
	for _, r := range h.Only(review.Attest, review.Defer, review.Waive, review.Resolve, review.Endorse) {
		if !slices.ContainsFunc(revocations, func(revoke Receipt) bool { return revoke.Subject == r.ID }) {
			decisions = append(decisions, r.Decision)
		}
	}
	return decisions
}

// Decisions returns what maintainers have decided about the row.
func (h History) Decisions() History {
	verbs := []review.Verb{review.Attest, review.Defer, review.Waive, review.Resolve, review.Endorse, Accept, ApprovePlan, Decline, Lock}
	return slices.DeleteFunc(h.Only(verbs...), func(r Receipt) bool { return r.By == "" })
}

// Rulings returns a digest of the decisions that could change a review's outcome. It leaves out
// resolved disclosures, which can't.
func (h History) Rulings() string {
	return Digest(lists.Filter(h.OnVerdict(), func(d review.Decision) bool { return d.Verb != review.Resolve }))
}

// Inputs returns the digest that identifies a review's inputs, which digestWith makes from that of
// the rulings.
//
// The first release had another digest for a row whose only decisions are resolutions. That one is
// returned if a review is stored under it, so that the review stays valid.
func (h History) Inputs(digestWith func(rulings string) string) string {
	rulings := h.Rulings()
	if rulings == (History{}).Rulings() {
		earlier := digestWith(Digest([]review.Decision{}))
		if h.lastMatching(func(r Receipt) bool { return r.Verb == Review && r.Review.Inputs == earlier }).Exists() {
			return earlier
		}
	}
	return digestWith(rulings)
}

// Disclosures returns the record's disclosures that nobody has resolved or waived since.
func (h History) Disclosures(record *review.Record) []review.Finding {
	return slices.DeleteFunc(record.FindingsThat(review.Disclosure), func(f review.Finding) bool {
		return h.resolutionOf(record, f).Exists()
	})
}

// WithResolutions returns a copy of the record in which the findings that were waived or resolved after its
// review are marked so. The headline no longer counts such disclosures, but the outcome stays.
func (h History) WithResolutions(record *review.Record) *review.Record {
	now := *record
	now.Findings = slices.Clone(record.Findings)
	for i := range now.Findings {
		f := &now.Findings[i]
		by, how := h.resolutionOf(record, *f), "Resolved"
		if !by.Exists() || f.Disposition != review.Unsettled || f.Content == "" || (f.Blocking && by.Verb != review.Waive) {
			continue
		}
		f.Disposition, f.Decision, f.Blocking = review.Resolved, by.ID, false
		if by.Verb == review.Waive {
			f.Disposition, how = review.Waived, "Waived"
		}
		f.Words = fmt.Sprintf("A maintainer has settled it since. %s by %s: %s", how, by.By, prose.Ended(by.Words))
	}
	counted := func(r *review.Record) string {
		if open := r.FindingsThat(review.Disclosure); len(open) > 0 {
			return ", " + prose.Counted(len(open), "disclosure")
		}
		return ""
	}
	if was := counted(record); was != "" {
		now.Headline = strings.Replace(record.Headline, was, counted(&now), 1)
	}
	return &now
}

// resolutionOf returns the receipt that resolved or waived the record's finding, or the zero receipt.
// An older release tied a resolution to the whole change.
func (h History) resolutionOf(record *review.Record, f review.Finding) Receipt {
	return h.lastMatching(func(r Receipt) bool {
		return (r.Verb == review.Resolve || r.Verb == review.Waive) && r.Subject == f.Key &&
			(r.Content == f.Content || r.Content == record.Content)
	})
}

// with appends item to set, unless it is there already.
func with[T comparable](set []T, item T) []T {
	if slices.Contains(set, item) {
		return set
	}
	return append(set, item)
}

// HasLanded reports whether a repository's receipts record that a branch landed, and the branch
// is gone or hasn't moved since.
func (h History) HasLanded(branch string, tip gitops.OID) bool {
	return slices.ContainsFunc(h, func(r Receipt) bool {
		return r.Verb == Land && r.Subject == branch && (r.Head == tip || tip == "")
	})
}
