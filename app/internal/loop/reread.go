package loop

import (
	"fmt"
	"slices"

	"wavegate/review"
)

// A lock stores an issue's text, and a later wavegate may read other criteria in it. The records say
// how it was read before, so this file needs no earlier parser to bring what was stored up to date.

// Records loads the record of a review's receipt.
type Records func(Receipt) (*review.Record, error)

// lockedAt returns the issue that the row was locked to at a receipt's position, or nil.
func (h History) lockedAt(seq int64) *Issue {
	return h.lastMatching(func(r Receipt) bool { return r.Verb == Lock && r.Seq < seq }).Issue
}

// readsLock reports whether the receipt is of a review whose criteria were those of the locked issue.
func (r Receipt) readsLock() bool {
	return r.Verb == Review && !slices.Contains(r.Review.Blocked, "contract-changed") &&
		!slices.Contains(r.Review.Blocked, "unreadable-criteria")
}

// Reread restates a request's decisions and previous record in terms of the criteria that are read
// today. Locks holds the row's Lock receipts, and may be h itself.
func (h History) Reread(request *review.Request, locks History, records Records) error {
	if len(request.Issues) != 1 || locks.Locked() == nil {
		return nil
	}
	readings := map[string]*reading{}
	readingAt := func(reviewed Receipt) (*reading, error) {
		locked := locks.lockedAt(reviewed.Seq)
		if known, has := readings[reviewed.ID]; has || locked == nil {
			return known, nil
		}
		record, err := records(reviewed)
		if err != nil {
			return nil, err
		}
		readings[reviewed.ID] = readingOf(record, *locked)
		return readings[reviewed.ID], nil
	}

	var decisions []review.Decision
	for _, d := range request.Decisions {
		r, err := readingAt(h.decidedOn(d))
		if err != nil {
			return err
		}
		restated, doubted := r.restate(d, request.Decisions)
		decisions = append(decisions, restated...)
		if doubted != "" {
			request.Notes = with(slices.Clip(request.Notes), fmt.Sprintf(
				"The issue is read differently now, and a maintainer's `%s` of %q can't be tied to a criterion.", d.Verb, doubted))
		}
	}
	request.Decisions = decisions

	last := h.lastMatching(Receipt.readsLock)
	r, err := readingAt(last)
	if r == nil || request.Previous == nil {
		return err
	}
	previous := *request.Previous
	previous.Proofs = r.proofs(previous.Proofs)
	if last.ID == h.Last(Review).ID {
		previous.Criteria, previous.Findings = r.criteria(), r.findings()
	}
	request.Previous = &previous
	return nil
}

// decidedOn returns the review that a decision was made on. If that was of an edited issue, it returns
// the first review after the edit was locked or undone.
func (h History) decidedOn(d review.Decision) Receipt {
	at := slices.IndexFunc(h, func(r Receipt) bool { return r.ID == d.ID })
	if at < 0 || d.Verb == review.Endorse {
		return Receipt{}
	}
	before := h[:at].Binding()
	if on := before.lastMatching(func(r Receipt) bool { return r.Verb == Review && r.Head == h[at].Head }); !on.Exists() || on.readsLock() {
		return on
	}
	if next := slices.IndexFunc(h[at:], Receipt.readsLock); next >= 0 {
		return h[at+next]
	}
	return before.lastMatching(Receipt.readsLock)
}

// restate returns what stands for a decision on the reading's record, among all of the row's. If the
// decision is of a criterion that is still there and yet can't be passed on, it returns that one's text.
func (r *reading) restate(d review.Decision, all []review.Decision) (restated []review.Decision, doubted string) {
	if r == nil {
		return []review.Decision{d}, ""
	}
	indices, finding := r.subjectOf(d)
	if len(indices) == 0 || r.isKept(r.was[indices[0]]) {
		return []review.Decision{d}, ""
	}
	was := r.was[indices[0]]
	if r.nowAt[was] == nil { // it names no other criterion, and a later lock may bring its text back
		restated = append(restated, d)
	}
	texts := r.textsFor(indices,
		func(i int) bool { return r.isDecidedAlike(i, d, all) },
		func(i int) bool { return r.isBetterOff(i, d, all) })
	for _, text := range texts {
		if finding.Key == "" {
			d.Subject = text
			restated = append(restated, d)
		} else {
			restated = append(restated, r.onFindingsAbout(text, d, finding)...)
		}
	}
	if len(texts) == 0 && slices.ContainsFunc(indices, func(i int) bool { return len(r.targets[i]) > 0 }) {
		doubted = was
	}
	return restated, doubted
}

// subjectOf returns the indices of the record's criteria that a decision is about, and the finding
// that it settles, if it is of that kind.
func (r *reading) subjectOf(d review.Decision) ([]int, review.Finding) {
	if d.Verb == review.Attest || d.Verb == review.Defer {
		return r.wasAt[d.Subject], review.Finding{}
	}
	if at := slices.IndexFunc(r.record.Findings, func(f review.Finding) bool { return f.Key == d.Subject }); at >= 0 {
		if i := r.criterionOf(r.record.Findings[at]); i >= 0 {
			return []int{i}, r.record.Findings[at]
		}
	}
	return nil, review.Finding{}
}

// isDecidedAlike reports whether a decision like d covers the record's criterion at the index.
func (r *reading) isDecidedAlike(i int, d review.Decision, all []review.Decision) bool {
	return slices.ContainsFunc(all, func(other review.Decision) bool {
		if other.Verb != d.Verb || (other.Content != d.Content && d.Verb != review.Defer) {
			return false
		}
		indices, finding := r.subjectOf(other)
		return slices.Contains(indices, i) && (finding.Key == "" || finding.Rule == review.RuleOf(d.Subject))
	})
}

// isBetterOff reports whether the record's criterion at the index stands at least as well as d would
// make it: it is met or, unless d attests, put off.
func (r *reading) isBetterOff(i int, d review.Decision, all []review.Decision) bool {
	has := func(verb review.Verb) bool {
		return r.isDecidedAlike(i, review.Decision{Verb: verb, Content: r.record.Content}, all)
	}
	status := r.record.Criteria[i].Status
	return status == review.Met || has(review.Attest) || (d.Verb != review.Attest && (status == review.Deferred || has(review.Defer)))
}

// onFindingsAbout returns a decision on a finding, for the same rule's findings about today's
// criteria with the text.
func (r *reading) onFindingsAbout(text string, d review.Decision, finding review.Finding) (restated []review.Decision) {
	for n := range r.nowAt[text] {
		d.Subject = keyOf(finding.Rule, text)
		if n > 0 {
			d.Subject += fmt.Sprint("-", n+1)
		}
		restated = append(restated, d)
		// A disclosure's content may hold the criterion's earlier text. The change that it was seen in
		// identifies it as well.
		if !finding.Blocking && d.Content == finding.Content && d.Content != r.record.Content {
			onChange := d
			onChange.Content = r.record.Content
			restated = append(restated, onChange)
		}
	}
	return restated
}
