package server

import (
	"fmt"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/markdown"
	"wavegate/gitops"
	"wavegate/review"
)

// verdict is how one row or pull request concludes, before others at its commit are counted.
type verdict struct {
	conclusion forge.Conclusion
	title      string
	remark     string // Markdown
	buttons    []forge.Action
	recordID   string
}

var (
	rerunButton = forge.Action{Label: "Review again", Description: "Start afresh from the present state", Identifier: "rerun"}
	okButton    = forge.Action{Label: "Run this commit", Description: "Let this fork's code run in the sandbox", Identifier: "ok"}
	usual       = []forge.Action{rerunButton}
)

// hold returns the verdict of a plan that must not be reviewed.
func (p *plan) hold() (verdict, bool) {
	head := string(p.head)
	if d := p.history.last("", verbLock, verbDecline); d.Verb == verbDecline {
		return verdict{
			conclusion: forge.ActionRequired, title: "Handed back: a maintainer declined this row",
			remark: fmt.Sprintf("Declined by %s: %s\n\nNothing further starts for it until a maintainer comments `/wavegate relock`.", markdown.Text(d.By), markdown.Text(markdown.Cut(d.Words, 2000))),
		}, true
	}
	if d := p.history.last(head, verbAsk, verbCancel); d.Verb == verbCancel {
		return verdict{
			conclusion: forge.Cancelled, title: "Cancelled", buttons: usual,
			remark: fmt.Sprintf("Cancelled by %s. A push or `/wavegate rerun` starts another review.", markdown.Text(d.By)),
		}, true
	}
	if p.awaitsOK() {
		return verdict{
			conclusion: forge.ActionRequired, title: "Waiting for a maintainer to let this fork's code run", buttons: []forge.Action{okButton},
			remark: fmt.Sprintf("Nothing has run. When a maintainer has read the change, `/wavegate ok %s` lets this commit run, and no later one.", head),
		}, true
	}
	if p.closesTooMany {
		return verdict{conclusion: forge.ActionRequired, title: "Nothing was reviewed: it closes too many issues", remark: fmt.Sprintf("A pull request may close at most %d.", mostIssues)}, true
	}
	return verdict{}, false
}

func (p *plan) awaitsOK() bool { return p.isFork && p.history.last(string(p.head), verbOK).ID == "" }

// refusal is the verdict on input that can't be read, such as a broken policy.
func refusal(fault *gitops.InputError) verdict {
	return verdict{
		conclusion: forge.ActionRequired, title: markdown.Plain("Nothing was reviewed: " + fault.Problem), buttons: usual,
		remark: markdown.Block(markdown.Cut(fault.Problem, 2000) + "\nhint: " + fault.Mend),
	}
}

func (l *look) verdictOf(record *review.Record, p *plan) verdict {
	v := verdict{conclusion: forge.ActionRequired, title: record.Headline, buttons: usual, recordID: record.ID}
	switch {
	case record.Head == "": // such a record isn't stored
		v.recordID, v.remark = "", markdown.Record(record, markdown.BodyLimit)
	case record.Outcome == review.ChangesRequested:
		v.conclusion = forge.Failure
	case record.Outcome != review.Approve:
	case !p.request.NoRow && !p.request.MergeGroup && l.Project.NeedsAcceptance(record) && !p.history.accepts(record.Content):
		v.title = "Waiting for a maintainer to accept"
		v.remark = "**Is this what you asked for?** The review approves, and the policy wants a person's word: `/wavegate accept WORDS` or `/wavegate decline WORDS`."
	default:
		if v.conclusion = forge.Success; p.isRow && len(p.pulls) == 0 && !p.mayOpen(record) {
			v.remark = "No pull request was opened, because the row has no criteria or nothing was run. `/wavegate review` opens one."
		}
	}
	return v
}

// mayOpen reports whether an approval is enough for a pull request. Where little was checked, a push
// alone isn't: somebody must have asked.
func (p *plan) mayOpen(record *review.Record) bool {
	return (len(record.Criteria) > 0 && record.Exercised()) || p.history.last(string(p.head), verbAsk).ID != ""
}
