package loop

import (
	"slices"

	"wavegate/review"
)

// GaveUp is the Subject of a Pause receipt that ends a worker's turn, because the worker said that
// it was blocked, or changed nothing. Words is the reason, and Content the worker's report.
const GaveUp = "blocked"

// IsGivingUp reports whether the receipt records that a worker gave up.
func (r Receipt) IsGivingUp() bool { return r.Verb == Pause && r.Subject == GaveUp }

// LastTurn returns the newest receipt that started or ended a worker's turn, since the last rollback.
func (h History) LastTurn() Receipt {
	return h.After(Rollback).lastMatching(func(r Receipt) bool {
		return r.IsGivingUp() || slices.Contains([]review.Verb{Start, Finish, Propose, Fail}, r.Verb)
	})
}

// Attempt returns the receipts since the row last became due for a worker. An attempt can take
// several workers, and ends when one finishes.
func (h History) Attempt() History { return h.After(Enrol, Rollback, HandBack, Decline, Brief) }

// WorkerDue reports whether a wave's row needs a worker, because none has finished its current
// attempt.
func (h History) WorkerDue() bool { return !h.Attempt().Last(Finish).Exists() }

// Report returns the worker's report that the receipt holds, or "".
func (r Receipt) Report() string {
	switch {
	case r.Verb == Finish:
		return r.Words
	case r.Verb == Fail || r.IsGivingUp():
		return r.Content
	}
	return ""
}

// Reports returns the reports of the workers whose commits the branch holds, oldest first.
func (h History) Reports() (reports []review.File) {
	for _, r := range h.After(Rollback) {
		if text := r.Report(); text != "" {
			reports = append(reports, review.File{Name: "an earlier report", Content: []byte(text)})
		}
	}
	return reports
}

// AddReports gives a request the row's earlier reports. Those of an attempt are superseded once a
// worker finishes a later attempt with a report of its own.
func (h History) AddReports(request *review.Request) {
	request.EarlierReports, request.ReviewedReports, request.SupersededReports = h.Reports(), 0, 0
	var count, beforeAttempt int
	for _, r := range h.After(Rollback) {
		if r.Report() != "" {
			count++
		}
		switch {
		case r.Verb == Brief || r.Verb == HandBack || r.Verb == Decline:
			beforeAttempt = count
		case r.Verb == Finish && r.Words != "":
			request.SupersededReports = beforeAttempt
		case r.Verb == Review && r.Review.Branch == request.Branch:
			request.ReviewedReports = count
		case r.Verb == Review: // a review of another branch under the row's id was given no report
			request.ReviewedReports = 0
		}
	}
}
