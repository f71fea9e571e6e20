package local

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"wavegate/app/internal/loop"
	"wavegate/app/internal/markdown"
	"wavegate/gitops"
	"wavegate/internal/prose"
	"wavegate/review"
)

// maxReason bounds the bytes of a worker's reason that a receipt quotes.
const maxReason = 1000

// giveUp pauses the row until the next run. It returns errStop, or the ledger's error.
func (d *driver) giveUp(ctx context.Context, start loop.Receipt, reason, report string) error {
	pause := loop.NewReceipt(loop.Pause, loop.GaveUp, reason)
	pause.Round = start.Round
	if start.Subject == string(working) { // a planner's report discloses nothing of the branch
		pause.Content = report
	}
	return cmp.Or(d.append(ctx, d.plannedRow, pause), errStop)
}

// whyBlocked words the reason of a worker whose report says that it is blocked.
func whyBlocked(account review.Account, a attemptDir) string {
	if account.Reason == "" {
		return "The worker is blocked, and gave no reason. Its output is in " + a.file(logFile)
	}
	return "The worker is blocked: " + prose.Ended(markdown.Cut(account.Reason, maxReason))
}

// whyIdle words the reason of a worker that changed nothing. Its last line of output often says why.
func whyIdle(lastLine string, a attemptDir) string {
	reason := "The worker changed neither the branch nor its report."
	if lastLine != "" {
		reason += fmt.Sprintf(" It last printed %.200q.", lastLine)
	}
	return reason + " Its output is in " + a.file(logFile)
}

// wasIdle reports whether a worker that ended at head left nothing new to review. State is from
// before its start.
//
// A worker may rightly find nothing to do: one before it committed and then failed, or a person has
// since mended the branch, waived a finding or changed the policy. So the comparison is with the
// start of the attempt's first worker.
func (d *driver) wasIdle(ctx context.Context, state *rowState, start loop.Receipt, head gitops.OID, report string) bool {
	attempt := state.history.Attempt()
	starts := append(attempt.Only(loop.Start), start)
	first := starts[slices.IndexFunc(starts, func(r loop.Receipt) bool { return r.Subject == string(working) })]
	switch {
	case head != first.Head || head != start.Head:
		return false
	case report != "" && !sameReport(report, state.history.After(loop.Rollback).Last(loop.Finish).Words):
		return false
	case d.isOnAny(ctx, head, []gitops.OID{state.Origin.Tip(state.base)}): // there is no change to review
		return true
	case first.Content != "" && first.Content != start.Content:
		return false
	}
	// Commits from before the attempt get their review once a person has run the wave again.
	return !slices.ContainsFunc(attempt, loop.Receipt.IsGivingUp) ||
		state.history.Binding().After(loop.Lock, loop.Rollback).Last(loop.Review).Head == head
}

// sameReport reports whether two reports differ only in their layout and the order of their fields.
func sameReport(a, b string) bool {
	plain := func(text string) string {
		var value any
		if json.Unmarshal([]byte(text), &value) != nil {
			return strings.TrimSpace(text)
		}
		return loop.Digest(value)
	}
	return plain(a) == plain(b)
}
