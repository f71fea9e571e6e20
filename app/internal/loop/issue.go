package loop

import (
	"cmp"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"wavegate/review"
)

// Text is the content of a file, as stored in a receipt.
type Text struct {
	// Source is where it can be read again: an absolute path, or "#" and a task's id. It may
	// be empty.
	Source string `json:"source,omitempty"`
	Body   string `json:"body"`
}

// File returns the text as a review.File, with a name that suits error messages.
func (t Text) File() review.File {
	name := cmp.Or(t.Source, "the locked issue")
	if number, byID := strings.CutPrefix(name, "#"); byID {
		name = "issue " + number
	}
	return review.File{Name: name, Content: []byte(t.Body)}
}

// Issue is a row's task.
type Issue struct {
	Text
	Title  string   `json:"title,omitempty"`
	Labels []string `json:"labels,omitempty"`
}

// ForReview converts the issue to the type that package review takes.
func (i Issue) ForReview() review.Issue {
	number, byID := strings.CutPrefix(i.Source, "#")
	if !byID {
		number = ""
	}
	return review.Issue{Number: number, Title: i.Title, File: i.File(), Labels: i.Labels}
}

// Contract parses the issue's criteria and files. A malformed issue returns a gitops.InputError.
func (i Issue) Contract() (contract review.Contract, err error) {
	key := Digest([]string{i.Body, Digest(i.Labels)})
	contract, known := contracts.Get(key)
	if !known {
		if contract, err = review.ReadIssue(i.File(), i.Labels); err != nil {
			return contract, err
		}
		contracts.Add(key, contract)
	}
	contract.Criteria, contract.Files, contract.Excluded = slices.Clone(contract.Criteria), slices.Clone(contract.Files), slices.Clone(contract.Excluded)
	return contract, nil
}

// contracts holds the issues that were parsed last, since one job asks for the same contract dozens of times.
var contracts, _ = lru.New[string, review.Contract](64) // which fails only for a size below 1

// Since lists how the issue's contract differs from the locked one. If today's parser refuses the
// locked issue, any other text differs from it.
func (i Issue) Since(locked Issue) []string {
	was, err := locked.Contract()
	now, _ := i.Contract()
	if err != nil && i.Body != locked.Body {
		return append([]string{"- an issue that can't be read"}, review.Difference(was, now)...)
	}
	return review.Difference(was, now)
}

// Locked returns the issue that the row is locked to, or nil.
func (h History) Locked() *Issue { return h.Last(Lock).Issue }

// FirstLock returns the receipt that locks a row at its first review: none if it is locked already,
// or if the issue can't be read.
func (h History) FirstLock(issue Issue) []Receipt {
	if _, err := issue.Contract(); err != nil || h.Locked() != nil {
		return nil
	}
	// Two reviews that start at once make the same id, so only one lock is stored.
	return []Receipt{{Issue: &issue, Decision: review.Decision{ID: "first-lock" + h.Last(Enrol).ID, Verb: Lock}}}
}

// Govern adds the row's locked contract and its maintainers' decisions to a review request.
func (h History) Govern(request *review.Request) {
	request.Decisions = h.OnVerdict()
	if locked := h.Locked(); locked != nil && len(request.Issues) > 0 {
		request.Issues[0].Locked = new(locked.ForReview())
	}
}
