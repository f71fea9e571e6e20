package loop

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/prose"
	"wavegate/review"
)

// String says what the receipt records, for a log.
func (r Receipt) String() string {
	text := r.summary()
	if r.By != "" && r.Words != "" && r.Verb != Propose && r.Verb != Close {
		return strings.TrimSpace(fmt.Sprintf("%s by %s: %s", text, r.By, r.Words))
	} else if r.By != "" {
		return strings.TrimSpace(text + " by " + r.By)
	}
	return text
}

// summary describes the receipt, without who made it.
func (r Receipt) summary() string {
	at := " at " + r.Head.Short()
	switch r.Verb {
	case Enrol:
		return "in the plan " + r.Subject
	case Lock, Edit:
		if r.Issue == nil {
			return "no issue"
		}
		contract, _ := r.Issue.Contract()
		return fmt.Sprintf("%s (criteria: %d)", r.Issue.File().Name, len(contract.Criteria))
	case Review, Advise:
		return fmt.Sprintf("%d%s, record %.12s. %s", r.Review.Iteration, at, r.Review.Digest, r.Words)
	case Brief, FailedRound, Finish:
		return fmt.Sprint("round ", r.Round, at)
	case Start:
		return fmt.Sprint(r.Subject, ", round ", r.Round, at)
	case Accept, Push:
		return r.Head.Short()
	case Checkpoint:
		if r.Head == "" {
			return "no branch yet"
		}
		return r.Head.Short()
	case Land:
		return r.Subject + " as " + gitops.OID(r.Content).Short()
	case Pause, Fail:
		return r.Subject + ": " + r.Words
	case Guard:
		return strings.TrimSpace("passed. " + r.Words)
	case HandBack, SetAside, CheckIn:
		return r.Words
	case Propose:
		return prose.Counted(strings.Count(strings.TrimSpace(r.Words), "\n")+1, "line")
	case Build:
		return fmt.Sprintf("%s on %s: %s, from %s", cmp.Or(r.Wave, "rows"), r.Subject, prose.Counted(len(r.Breaks()), "break"),
			prose.Counted(r.Round, "verify run"))
	case LockPlan:
		return r.Plan.Name + ", from " + r.Plan.Path
	case Close:
		return r.Subject + ": " + r.Content
	case Lesson:
		return fmt.Sprintf("%s blocked rows %s, so briefs now say: %s", r.Subject, r.Content, r.Words)
	case Proposal:
		return fmt.Sprintf("%s was waived in rows %s. Proposed, and not applied: %s", r.Subject, r.Content, r.Words)
	case review.Attest, review.Defer:
		return fmt.Sprintf("%q", r.Subject)
	case ApprovePlan, Decline:
		return ""
	default:
		return r.Subject
	}
}

// Select filters a repository's receipts by row (an id or a branch) and by wave (a wave's or a
// plan's name). An empty name doesn't filter. If nothing matches, it returns a gitops.InputError.
func (h History) Select(row, wave string) (History, error) {
	id, waves := strings.TrimPrefix(row, "#"), []string{wave}
	for _, r := range h {
		if r.Review != nil && r.Review.Branch == row {
			id = r.Row
		}
		for i := 0; r.Plan != nil && r.Plan.Name == wave && i < len(r.Plan.Waves); i++ {
			waves = append(waves, r.Plan.Waves[i].Name)
		}
	}
	selected := slices.DeleteFunc(append(History{}, h...), func(r Receipt) bool {
		return (row != "" && r.Row != id) || (wave != "" && !slices.Contains(waves, r.Wave))
	})
	if len(selected) == 0 && row+wave != "" {
		return nil, inputError(`"wavegate log" lists them all`, "no receipt is of %q", strings.TrimSpace(row+" "+wave))
	}
	return selected, nil
}

// WhyNotStarted says what kept a review from finding its commit.
func WhyNotStarted(record *review.Record) string {
	causes := slices.Clone(record.Problems)
	for _, stop := range record.FindingsThat(review.Question) {
		causes = append(causes, stop.Message+" "+stop.Recommendation)
	}
	return strings.Join(causes, " ")
}
