package server

import (
	"fmt"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/loop"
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
	record     string // its digest
}

var (
	rerunButton = forge.Action{Label: "Review again", Description: "Start afresh from the present state", Identifier: "rerun"}
	okButton    = forge.Action{Label: "Run this commit", Description: "Let this fork's code run in the sandbox", Identifier: "ok"}
	usual       = []forge.Action{rerunButton}
)

// hold returns the verdict of a plan that must not be reviewed.
func (p *plan) hold() (verdict, bool) {
	head := string(p.head)
	if d := p.history.LastAbout(head, verbAsk, verbCancel); d.Verb == verbCancel {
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
	if p.closesHandedBack != 0 {
		return verdict{
			conclusion: forge.ActionRequired, title: "Nothing was reviewed: it closes an issue that was handed back",
			remark: fmt.Sprintf("Nothing starts for issue %d until a maintainer comments `/wavegate relock` there.", p.closesHandedBack),
		}, true
	}
	if p.closesTooMany {
		return verdict{conclusion: forge.ActionRequired, title: "Nothing was reviewed: it closes too many issues", remark: fmt.Sprintf("A pull request may close at most %d.", forge.MostClosed)}, true
	}
	return verdict{}, false
}

func (p *plan) awaitsOK() bool {
	return p.isFork && !p.history.LastAbout(string(p.head), verbOK).Exists()
}

// refusal is the verdict on input that can't be read, such as a broken policy.
func refusal(fault *gitops.InputError) verdict {
	return verdict{
		conclusion: forge.ActionRequired, title: markdown.Plain("Nothing was reviewed: " + fault.Problem), buttons: usual,
		remark: markdown.Block(markdown.Cut(fault.Problem, 2000) + "\nhint: " + fault.Mend),
	}
}

// questions say how to answer what an approved row waits for.
var questions = map[loop.Step][2]string{
	loop.ToAccept: {"Waiting for a maintainer to accept", "The review approves, and the policy wants a person's word: `/wavegate accept WORDS` or `/wavegate decline WORDS`."},
	loop.ToNod:    {"Waiting for a maintainer's nod to the plan", "The review approves. Answer with `/wavegate accept WORDS` or `/wavegate decline WORDS`."},
	loop.ToPlan:   {"Waiting for the worker's written plan", "The review approves. Comment `/wavegate plan`, with the plan in a fenced block below it."},
}

// verdictOf puts the gate's answer into GitHub's words. Record is that of the review which has just ended.
func (p *plan) verdictOf(record *review.Record) verdict {
	step, evidence := p.history.Gate(p.now())
	v := verdict{conclusion: forge.ActionRequired, title: record.Headline, buttons: usual}
	if !evidence.Exists() { // a record without a commit isn't stored
		v.remark = markdown.Record(record, markdown.BodyLimit)
		return v
	}
	switch v.record = evidence.Review.Digest; step {
	case loop.Pass:
		if v.conclusion = forge.Success; p.isRow && len(p.pulls) == 0 && !p.mayOpen(record) {
			v.remark = "No pull request was opened, because the row has no criteria or nothing was run. `/wavegate review` opens one."
		}
	case loop.ToFix:
		v.conclusion = forge.Failure
	case loop.ToAccept, loop.ToNod, loop.ToPlan:
		if v.title, v.remark = questions[step][0], "**"+step.Question()+"** "+questions[step][1]; step == loop.ToNod {
			v.remark += "\n\n" + markdown.Block(markdown.Cut(p.history.WrittenPlan().Words, 20_000))
		}
	case loop.ToReview, loop.ToAnswer, loop.ToRelock:
	}
	return v
}

// mayOpen reports whether an approval is enough for a pull request. Where little was checked, a push
// alone isn't: somebody must have asked.
func (p *plan) mayOpen(record *review.Record) bool {
	return (len(record.Criteria) > 0 && record.Exercised()) || p.asked().Exists()
}
