package server

import (
	"fmt"
	"slices"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/loop"
	"wavegate/app/internal/markdown"
	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/internal/prose"
	"wavegate/review"
)

// verdict is the result of one row or pull request, before others at its commit are considered.
type verdict struct {
	conclusion forge.Conclusion
	title      string
	remark     string // Markdown
	cause      string // why nothing was reviewed, as plain text
	buttons    []forge.Action
	record     string // the record's digest
}

var (
	rerunButton = forge.Action{
		Label:       "Review again",
		Description: "Start afresh from the present state",
		Identifier:  "rerun",
	}
	okButton = forge.Action{
		Label:       "Run this commit",
		Description: "Let this fork's code run in the sandbox",
		Identifier:  "ok",
	}
	defaultButtons = []forge.Action{rerunButton}
)

// heldVerdict returns the verdict for a snapshot that must not be reviewed, such as a cancelled one
// or a fork's that has no permission to run. It reports false if the review may go ahead.
func (snap *snapshot) heldVerdict() (verdict, bool) {
	head := string(snap.head)
	if d := snap.history.LastAbout(head, loop.Ask, verbCancel); d.Verb == verbCancel {
		return verdict{
			conclusion: forge.Cancelled, title: "Cancelled", buttons: defaultButtons,
			remark: fmt.Sprintf("Cancelled by %s. A push or `/wavegate rerun` starts another review.",
				markdown.Text(d.By)),
		}, true
	}
	if snap.awaitsOK() {
		return verdict{
			conclusion: forge.ActionRequired,
			title:      "Waiting for a maintainer to let this fork's code run",
			buttons:    []forge.Action{okButton},
			remark: fmt.Sprintf("Nothing has run. When a maintainer has read the change, "+
				"`/wavegate ok %s` lets this commit run, and no later one.", head),
		}, true
	}
	if snap.fault != nil {
		return inputErrorVerdict(snap.fault), true
	}
	if snap.answersClosedIssue() {
		const mend = "Reopen it, tie the branch to another with `/wavegate review BRANCH` there, or open the pull request yourself."
		return verdict{
			conclusion: forge.ActionRequired, title: "Nothing was reviewed: issue " + snap.contractRow + " is closed",
			buttons: defaultButtons, remark: mend, cause: mend,
		}, true
	}
	if snap.closesHandedBack != 0 {
		return verdict{
			conclusion: forge.ActionRequired, title: "Nothing was reviewed: it closes an issue that was handed back",
			remark: fmt.Sprintf("Nothing starts for issue %d until a maintainer comments `/wavegate relock` there.",
				snap.closesHandedBack),
		}, true
	}
	if snap.closesTooMany {
		return verdict{
			conclusion: forge.ActionRequired,
			title:      "Nothing was reviewed: it closes too many issues",
			remark:     fmt.Sprintf("A pull request may close at most %d.", forge.MostClosed),
		}, true
	}
	return verdict{}, false
}

// awaitsOK reports whether the head is a fork's commit that no maintainer has allowed to run.
func (snap *snapshot) awaitsOK() bool {
	return snap.isFork && !snap.history.LastAbout(string(snap.head), verbOK).Exists()
}

// inputErrorVerdict returns the verdict for input that can't be read, such as a broken policy.
func inputErrorVerdict(fault *gitops.InputError) verdict {
	return verdict{
		conclusion: forge.ActionRequired,
		title:      markdown.Plain("Nothing was reviewed: " + fault.Problem),
		buttons:    defaultButtons,
		remark:     markdown.Block(markdown.Cut(fault.Problem, 2000) + "\nhint: " + fault.Mend),
		cause:      prose.Sentence(fault.Mend),
	}
}

// questions holds the title and the instructions for each step that an approved row can wait for.
var questions = map[loop.Step][2]string{
	loop.ToAccept: {
		"Waiting for a maintainer to accept",
		"The review approves, and the policy wants a person's word: `/wavegate accept WORDS` or `/wavegate decline WORDS`.",
	},
	loop.ToApprovePlan: {
		"Waiting for a maintainer's nod to the plan",
		"The review approves. Answer with `/wavegate accept WORDS` or `/wavegate decline WORDS`.",
	},
	loop.ToPlan: {
		"Waiting for the worker's written plan",
		"The review approves. Comment `/wavegate plan`, with the plan in a fenced block below it.",
	},
}

// verdictOf converts the gate's decision into a check's conclusion and text. Record is from the
// review that has just ended.
func (r *repo) verdictOf(snap *snapshot, record *review.Record) verdict {
	step, evidence := snap.history.Gate(snap.now())
	v := verdict{conclusion: forge.ActionRequired, title: record.Headline, buttons: defaultButtons}
	if !evidence.Exists() { // a record without a commit isn't stored
		v.remark, v.cause = r.Markdown.Record(record, markdown.BodyLimit), loop.WhyNotStarted(record)
		return v
	}
	v.record = evidence.Review.Digest
	switch step {
	case loop.Pass:
		v.conclusion = forge.Success
		if snap.isRow && len(snap.pulls) == 0 && !snap.mayOpen(record) {
			v.remark = "No pull request was opened, because the row has no criteria or nothing was run. " +
				"`/wavegate review` opens one."
		}
	case loop.ToFix:
		v.conclusion = forge.Failure
	case loop.ToAccept, loop.ToApprovePlan, loop.ToPlan:
		v.title, v.remark = questions[step][0], "**"+step.Question()+"** "+questions[step][1]
		if step == loop.ToApprovePlan {
			v.remark += "\n\n" + markdown.Block(markdown.Cut(snap.history.WrittenPlan().Words, 20_000))
		}
	case loop.ToReview, loop.ToAnswer, loop.ToRelock:
	}
	return v
}

// mayOpen reports whether an approval is enough to open a pull request. If the row has no criteria, or
// no command ran, somebody must also have asked for the review. A branch of only documents that meets a
// criterion by one has nothing to run.
func (snap *snapshot) mayOpen(record *review.Record) bool {
	isDocumented := slices.ContainsFunc(record.Criteria, func(c review.Criterion) bool { return c.Kind == "docs" && c.Status == review.Met }) &&
		!slices.ContainsFunc(record.ChangedFiles, func(file string) bool { return !lang.IsDocs(file) })
	return (len(record.Criteria) > 0 && record.Exercised()) || isDocumented || snap.lastRequest().Exists()
}
