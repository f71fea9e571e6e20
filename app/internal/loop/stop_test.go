package loop

import (
	"strings"
	"testing"

	"wavegate/review"
)

func TestWhenAnAgentMayStop(t *testing.T) {
	open := func(rule review.Rule, effect review.Effect) review.Finding {
		return review.Finding{Rule: rule, Effect: effect, Disposition: review.Unsettled}
	}
	failure, question := open("verify-failed", review.Change), open("protected-path", review.Question)
	for _, c := range []struct {
		outcome  review.Outcome
		findings []review.Finding
		spent    int
		want     string
	}{
		{review.Approve, nil, 0, "The check approves"},
		{review.ChangesRequested, []review.Finding{failure}, 1, ""},
		{review.ChangesRequested, []review.Finding{failure}, 2, "The work still fails after 2 fix rounds"},
		{review.ChangesRequested, []review.Finding{open("empty-diff", review.Change)}, 0, "Nothing differs"},
		{review.QuestionsBlocking, []review.Finding{question}, 0, "Only a person"},
		{review.QuestionsBlocking, []review.Finding{question, failure}, 0, ""},
		{review.Inconclusive, nil, 0, "wavegate couldn't finish"},
	} {
		if got := Release(&review.Record{Outcome: c.outcome, Findings: c.findings}, c.spent, 2); !strings.HasPrefix(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
