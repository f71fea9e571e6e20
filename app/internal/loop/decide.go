package loop

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/prose"
	"wavegate/review"
)

// Ruling is a maintainer's decision about a row.
type Ruling struct {
	Verb   review.Verb // attest, defer, waive, resolve, accept or decline
	Target string      // a criterion's number or a finding's key, where the verb takes one
	Words  string
}

// Seen returns a digest of what a person who looks at the row decides on: its branch's head, the record's
// change and criteria, the contract and the written plan. Record may be nil.
func (h History) Seen(head gitops.OID, record *review.Record) string {
	seen := []string{string(head), h.Last(Lock).ID, h.WrittenPlan().ID}
	if record != nil {
		seen = append(seen, string(record.Head), record.Content)
		for _, c := range record.Criteria {
			seen = append(seen, c.Text)
		}
	}
	return Digest(seen)[:32]
}

// CheckSeen refuses a decision unless the row is still as Seen described it.
func (h History) CheckSeen(seen string, head gitops.OID, record *review.Record) error {
	if seen != h.Seen(head, record) {
		return inputError("look at it again, and then decide", "the row's commit, issue or plan is no longer the one that was shown")
	}
	return nil
}

// Refusal words a fault as sentences, for a page.
func Refusal(fault *gitops.InputError) string {
	return prose.Sentence(fault.Problem) + " " + prose.Sentence(fault.Mend)
}

// IsListed reports whether a policy's list of people or bots has a login.
func IsListed(logins []string, login string) bool {
	plain := func(name string) string { return strings.TrimSuffix(strings.TrimPrefix(name, "@"), "[bot]") }
	return slices.ContainsFunc(logins, func(listed string) bool { return strings.EqualFold(plain(listed), plain(login)) })
}

// inputError returns a gitops.InputError with a formatted problem and a hint.
func inputError(hint, format string, args ...any) error {
	return &gitops.InputError{Problem: fmt.Sprintf(format, args...), Mend: hint}
}

// NeedsRecord reports whether the ruling is about a review, and not about the row or its plan.
func (h History) NeedsRecord(ruling Ruling) bool {
	return ruling.Verb != Decline && (ruling.Verb != Accept || !h.acceptsPlan()) && !h.waivesProtectedFiles(ruling)
}

// acceptsPlan reports whether "accept" refers to the worker's written plan, and not to a review. It
// does while a plan awaits approval, unless the latest review says that none is needed.
func (h History) acceptsPlan() bool {
	last := h.After(Lock, Start).Last(Review).Review
	return h.awaitsPlanApproval() && (last == nil || last.Needs.Nod)
}

// ProtectedFiles is the Subject of a Pause receipt whose cause is that the issue's files include a
// protected path.
const ProtectedFiles = "protected-path"

// waivesProtectedFiles reports whether the ruling lifts a ProtectedFiles pause.
func (h History) waivesProtectedFiles(ruling Ruling) bool {
	pause := h.Last(Pause, Guard)
	return ruling.Verb == review.Waive && ruling.Target == ProtectedFiles && pause.Verb == Pause &&
		pause.Subject == ProtectedFiles
}

// Decide returns the receipt for a ruling. The receipt holds a digest of what was ruled on, so the
// ruling lapses when that changes. Record is the row's newest record, or nil. An invalid ruling
// returns a gitops.InputError.
func (h History) Decide(ruling Ruling, record *review.Record) (r Receipt, err error) {
	r = NewReceipt(ruling.Verb, "", strings.TrimSpace(ruling.Words))
	switch {
	case r.Words == "":
		return r, inputError("say why, in your own words", "a decision needs words")
	case ruling.Verb == Decline && h.Last(Land).Exists():
		return r, inputError("revert its commit, and open a new issue",
			"the row has landed, so it can't be handed back")
	case ruling.Verb == Decline:
		if record != nil && record.Summary != nil {
			r.About = fmt.Sprintf("%.200s, in %.300s", record.Summary.Subject, strings.Join(record.ChangedFiles, ", "))
		}
		return r, nil
	case ruling.Verb == Accept && h.HandedBack().Exists():
		return r, inputError("relock it first", "the row was handed back")
	case h.waivesProtectedFiles(ruling):
		r.Subject, r.Content = ProtectedFiles, h.Last(Pause).Content
		return r, nil
	case !h.NeedsRecord(ruling):
		r.Verb, r.Subject = ApprovePlan, h.WrittenPlan().ID
		return r, nil
	case record == nil:
		return r, inputError("decide once it has been", "the row hasn't been reviewed yet")
	}
	r.Head, r.Content = record.Head, record.Content
	switch ruling.Verb {
	case review.Attest, review.Defer:
		r.Subject, err = criterionText(record, ruling.Target)
	case review.Waive, review.Resolve:
		var finding review.Finding
		finding, err = findingToSettle(record, ruling)
		r.Subject = finding.Key
		r.Content = finding.Content
		r.About = fmt.Sprintf("%.500s", finding.Message)
	case Accept:
		if record.Outcome != review.Approve {
			err = inputError("settle what blocks it, and have it reviewed again",
				"only an approved row can be accepted, and this one is `%s`", record.Outcome)
		}
	default:
		err = inputError("use attest, defer, waive, resolve, accept or decline", "%q is no decision", ruling.Verb)
	}
	return r, err
}

// criterionText returns the text of the criterion that target numbers. It refuses a criterion whose
// probe fails, because no ruling overrides a failing probe.
func criterionText(record *review.Record, target string) (text string, err error) {
	number, err := strconv.Atoi(strings.Trim(target, "#.:"))
	if err != nil || number < 1 || number > len(record.Criteria) {
		return "", inputError(fmt.Sprintf("there are %d", len(record.Criteria)), "`%.40s` is no criterion's number",
			target)
	}
	if record.Criteria[number-1].Status == review.NotMet {
		return "", inputError("if the probe is wrong, mend it, or waive the finding",
			"the probe of criterion %d fails, and no word overrides that", number)
	}
	return record.Criteria[number-1].Text, nil
}

// findingToSettle returns the finding that a waive or a resolve names, if the ruling may apply to
// it.
func findingToSettle(record *review.Record, ruling Ruling) (review.Finding, error) {
	finding, err := FindFinding(record, ruling.Target)
	switch {
	case err != nil:
	case finding.Content == "":
		err = inputError("mend what stopped it", "the review stopped before it ran, so `%s` can't be set aside",
			finding.Key)
	case ruling.Verb == review.Resolve && finding.Blocking:
		err = inputError("to let it pass, waive it", "`%s` blocks, and is no disclosure", finding.Key)
	}
	return finding, err
}

// FindFinding returns the finding whose key is name. A rule's name also works, if the record has
// only one finding of that rule.
func FindFinding(record *review.Record, name string) (review.Finding, error) {
	if record == nil {
		return review.Finding{}, inputError("ask once it has been",
			"the row hasn't been reviewed yet, so there are no findings")
	}
	name = strings.ToLower(strings.Trim(name, "`"))
	named := slices.DeleteFunc(slices.Clone(record.Findings), func(f review.Finding) bool {
		return f.Key != name && string(f.Rule) != name
	})
	if len(named) == 1 {
		return named[0], nil
	}
	hint := "the last review has none"
	for i, f := range record.Findings[:min(len(record.Findings), 30)] {
		if i == 0 {
			hint = "the keys of the last review: `" + f.Key + "`"
		} else {
			hint += ", `" + f.Key + "`"
		}
	}
	return review.Finding{}, inputError(hint, "`%.80s` names no one finding", name)
}

// Relock returns the receipt that locks the issue's current text. That receipt also reopens a row
// that was handed back.
func Relock(issue Issue, words string) (Receipt, error) {
	_, err := issue.Contract()
	return Receipt{Issue: &issue, Decision: review.Decision{Verb: Lock, Words: words}}, err
}
