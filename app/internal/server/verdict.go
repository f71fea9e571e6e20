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
	rerunButton    = forge.Action{Label: "Review again", Description: "Start afresh from the present state", Identifier: "rerun"}
	okButton       = forge.Action{Label: "Run this commit", Description: "Let this fork's code run in the sandbox", Identifier: "ok"}
	defaultButtons = []forge.Action{rerunButton}
)

// heldVerdict returns the verdict of a plan that must not be reviewed.
func (snap *snapshot) heldVerdict() (verdict, bool) {
	head := string(snap.head)
	if d := snap.history.LastAbout(head, verbAsk, verbCancel); d.Verb == verbCancel {
		return verdict{
			conclusion: forge.Cancelled, title: "Cancelled", buttons: defaultButtons,
			remark: fmt.Sprintf("Cancelled by %s. A push or `/wavegate rerun` starts another review.", markdown.Text(d.By)),
		}, true
	}
	if snap.awaitsOK() {
		return verdict{
			conclusion: forge.ActionRequired, title: "Waiting for a maintainer to let this fork's code run", buttons: []forge.Action{okButton},
			remark: fmt.Sprintf("Nothing has run. When a maintainer has read the change, `/wavegate ok %s` lets this commit run, and no later one.", head),
		}, true
	}
	if snap.closesHandedBack != 0 {
		return verdict{
			conclusion: forge.ActionRequired, title: "Nothing was reviewed: it closes an issue that was handed back",
			remark: fmt.Sprintf("Nothing starts for issue %d until a maintainer comments `/wavegate relock` there.", snap.closesHandedBack),
		}, true
	}
	if snap.closesTooMany {
		return verdict{conclusion: forge.ActionRequired, title: "Nothing was reviewed: it closes too many issues", remark: fmt.Sprintf("A pull request may close at most %d.", forge.MostClosed)}, true
	}
	return verdict{}, false
}

func (snap *snapshot) awaitsOK() bool {
	return snap.isFork && !snap.history.LastAbout(string(snap.head), verbOK).Exists()
}

// inputErrorVerdict is the verdict on input that can't be read, such as a broken policy.
func inputErrorVerdict(fault *gitops.InputError) verdict {
	return verdict{
		conclusion: forge.ActionRequired, title: markdown.Plain("Nothing was reviewed: " + fault.Problem), buttons: defaultButtons,
		remark: markdown.Block(markdown.Cut(fault.Problem, 2000) + "\nhint: " + fault.Mend),
	}
}

// questions say how to answer what an approved row waits for.
var questions = map[loop.Step][2]string{
	loop.ToAccept:      {"Waiting for a maintainer to accept", "The review approves, and the policy wants a person's word: `/wavegate accept WORDS` or `/wavegate decline WORDS`."},
	loop.ToApprovePlan: {"Waiting for a maintainer's nod to the plan", "The review approves. Answer with `/wavegate accept WORDS` or `/wavegate decline WORDS`."},
	loop.ToPlan:        {"Waiting for the worker's written plan", "The review approves. Comment `/wavegate plan`, with the plan in a fenced block below it."},
}

// verdictOf puts the gate's answer into GitHub's words. Record is that of the review which has just ended.
func (snap *snapshot) verdictOf(record *review.Record) verdict {
	step, evidence := snap.history.Gate(snap.now())
	v := verdict{conclusion: forge.ActionRequired, title: record.Headline, buttons: defaultButtons}
	if !evidence.Exists() { // a record without a commit isn't stored
		v.remark = markdown.Record(record, markdown.BodyLimit)
		return v
	}
	switch v.record = evidence.Review.Digest; step {
	case loop.Pass:
		if v.conclusion = forge.Success; snap.isRow && len(snap.pulls) == 0 && !snap.mayOpen(record) {
			v.remark = "No pull request was opened, because the row has no criteria or nothing was run. `/wavegate review` opens one."
		}
	case loop.ToFix:
		v.conclusion = forge.Failure
	case loop.ToAccept, loop.ToApprovePlan, loop.ToPlan:
		if v.title, v.remark = questions[step][0], "**"+step.Question()+"** "+questions[step][1]; step == loop.ToApprovePlan {
			v.remark += "\n\n" + markdown.Block(markdown.Cut(snap.history.WrittenPlan().Words, 20_000))
		}
	case loop.ToReview, loop.ToAnswer, loop.ToRelock:
	}
	return v
}

// mayOpen reports whether an approval is enough for a pull request. Where little was checked, a push
// alone isn't: somebody must have asked.
func (snap *snapshot) mayOpen(record *review.Record) bool {
	return (len(record.Criteria) > 0 && record.Exercised()) || snap.lastRequest().Exists()
}
