package loop

import (
	"slices"

	"wavegate/review"
)

// terms is the part of a contract that Terms digests. The digests are stored, so its JSON never
// changes, whatever is added to review.Contract.
type terms struct {
	Criteria []criterionTerms `json:"criteria"`
	Files    []string         `json:"files"`
	Excluded []string         `json:"excluded,omitempty"`
	Risk     string           `json:"risk"`
	Base     string           `json:"base,omitempty"`
	Notes    []string         `json:"notes,omitempty"`
}

type criterionTerms struct {
	Text    string   `json:"text"`
	Probe   string   `json:"probe"`
	Markers []string `json:"markers"`
}

// Terms returns a digest of the issue's contract. It stays the same when a box is ticked, or the
// prose around the criteria is edited. It changes when a release reads the issue differently, so what
// must outlast that also looks at the text that was locked.
func (i Issue) Terms() string {
	c, err := i.Contract()
	if err != nil {
		return err.Error()
	}
	t := terms{[]criterionTerms{}, c.Files, c.Excluded, string(c.Risk), c.Base, c.Notes}
	for _, criterion := range c.Criteria {
		t.Criteria = append(t.Criteria, criterionTerms{criterion.Text, criterion.Probe, criterion.Markers})
	}
	return Digest(t)
}

// AllowsProtectedFiles reports whether a maintainer has lifted a ProtectedFiles pause for the terms of
// the locked issue.
func (h History) AllowsProtectedFiles() bool {
	locked := h.Locked().Terms()
	for at, r := range h {
		if r.Verb != review.Waive || r.Subject != ProtectedFiles {
			continue
		}
		then := h.lockedAt(h[:at].LastAbout(r.Content, Pause).Seq)
		if r.Content == locked || (then != nil && then.Terms() == locked) {
			return true
		}
	}
	return false
}

// Vouch records that a writer trusts the probes of the issue Subject. Content is its terms.
const Vouch review.Verb = "vouch"

// maxVouchedReviews bounds the reviews after a vouch in which its effect is looked for.
const maxVouchedReviews = 10

// Vouches reports whether a writer has vouched for the issue's probes.
//
// A vouch under another reading holds if the issue is still as it was locked, and a review since the
// vouch ran its probes. It doesn't cover a probe that only today's reading finds.
func (h History) Vouches(issue Issue, records Records) (bool, error) {
	number := issue.ForReview().Number
	if h.LastAbout(issue.Terms(), Vouch).Subject == number {
		return true, nil
	}
	vouch := h.lastMatching(func(r Receipt) bool { return r.Verb == Vouch && r.Subject == number })
	since := slices.DeleteFunc(slices.Clone(h), func(r Receipt) bool { return !vouch.Exists() || r.Seq < vouch.Seq || !r.readsLock() })
	for _, reviewed := range since[:min(len(since), maxVouchedReviews)] {
		locked := h.lockedAt(reviewed.Seq)
		if locked == nil || len(issue.Since(*locked)) > 0 {
			continue
		}
		record, err := records(reviewed)
		if err != nil {
			return false, err
		} else if ranProbesOf(record, *locked) {
			return true, nil
		}
	}
	return false, nil
}

// ranProbesOf reports whether the record's review trusted the issue, and knew each probe that it has.
func ranProbesOf(record *review.Record, issue Issue) bool {
	trusted := map[string]bool{}
	for _, c := range record.Criteria {
		if c.ChosenBy == "issue" {
			trusted[c.Probe] = true
		}
	}
	contract, _ := issue.Contract()
	found := record.Criteria
	if r := readingOf(record, issue); r != nil {
		found = r.criteria()
	}
	for j, c := range contract.Criteria {
		// A record doesn't name the probe of a criterion that the issue puts off.
		isPutOff := found[j].Status == review.Deferred && (c.Gate() != "" || len(c.Needs()) > 0)
		if c.NamesCommand() && !trusted[c.Probe] && !isPutOff {
			return false
		}
	}
	return len(trusted) > 0
}
