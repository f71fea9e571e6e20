package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/app/internal/markdown"
	"wavegate/gitops"
	"wavegate/review"
)

const errNoBranch = refused("No branch answers this issue yet. Push one, or name one with `/wavegate review BRANCH`.")

const errHandedBack = refused("This row was handed back. Nothing starts for it until a maintainer comments `/wavegate relock`.")

// place finds the row or pull request that the comment is on.
func (c *call) place(ctx context.Context) (*plan, error) {
	target := ledger.Target{Repo: c.ID, Pull: c.event.Pull}
	if target.Pull != 0 {
		pull, err := c.Pull(ctx, target.Pull)
		if err != nil {
			return nil, err
		} else if !pull.IsOpen() {
			return nil, refused("This pull request is closed, so there is nothing to review.")
		}
		target.Branch = pull.Branch()
	} else {
		ties, err := c.ties(ctx)
		if err != nil {
			return nil, err
		}
		row := strconv.Itoa(c.event.Issue)
		branches := slices.DeleteFunc(c.Origin.Branches(), func(branch string) bool { return c.rowOf(branch, ties).Issue != row })
		if len(branches) == 0 {
			return nil, errNoBranch
		}
		target.Branch = branches[max(slices.Index(branches, ties[row]), 0)]
	}
	p, err := c.locate(ctx, target)
	if err == nil && p.head == "" {
		err = refused("The branch is gone, so there is nothing to review.")
	}
	return p, err
}

// row is place, with the receipts and the newest record, which may be nil. An issue is a row even while
// it has no branch, and its plan then has no head.
func (c *call) row(ctx context.Context) (*plan, *review.Record, error) {
	p, err := c.place(ctx)
	if row := strconv.Itoa(c.event.Issue); errors.Is(err, errNoBranch) {
		p = &plan{contractRow: row, request: review.Request{Row: row}}
	} else if err != nil {
		return nil, nil, err
	}
	record, err := c.latest(ctx, p)
	return p, record, err
}

func (c *call) standing(ctx context.Context) (*plan, *ledger.Standing, error) {
	p, err := c.place(ctx)
	if err != nil {
		return nil, nil, err
	}
	standing, err := c.Ledger.Standing(ctx, c.Key, p.request.Row)
	return p, standing, err
}

func (c *call) review(ctx context.Context) (string, error) {
	ask := review.Decision{Words: c.Block}
	var branch string
	for i, arg := range c.Args {
		if arg = strings.Trim(arg, "`"); i == len(c.Args)-1 && (i == 1 || (gitops.IsCommitID(arg) && c.Origin.Tip(arg) == "")) {
			ask.Subject = arg
		} else {
			branch = arg
		}
	}
	request := review.Request{Branch: branch, SHA: ask.Subject}
	if c.Block != "" {
		request.Report = &review.File{Name: "the report", Content: []byte(c.Block)}
	}
	if fault, ok := errors.AsType[*gitops.InputError](request.Check()); ok {
		return "", refused("Nothing was started.\n\n" + markdown.Block(markdown.Cut(fault.Problem, 1000)+"\nhint: "+fault.Mend))
	}
	if branch != "" {
		if history, err := c.Ledger.History(ctx, c.Key, strconv.Itoa(c.event.Issue)); err != nil || history.HandedBack().Exists() {
			return "", cmp.Or(err, error(errHandedBack))
		}
		if err := c.tie(ctx, branch); err != nil {
			return "", err
		}
	}
	return "", c.ask(ctx, ask)
}

// tie makes a branch the one that answers the comment's issue. It never takes one from another row.
func (c *call) tie(ctx context.Context, branch string) error {
	name, row := markdown.Code(markdown.Cut(branch, 300)), strconv.Itoa(c.event.Issue)
	if c.event.Pull != 0 {
		p, err := c.place(ctx)
		if err == nil && p.pull.Head.Ref != branch {
			return refused("This pull request isn't from " + name + ". To tie a branch to an issue, comment on the issue.")
		}
		return err
	}
	ties, err := c.ties(ctx)
	other := c.rowOf(branch, ties).Issue
	switch {
	case err != nil || ties[row] == branch:
		return err
	case c.Origin.Tip(branch) == "":
		return refused("There is no branch " + name + " in this repository (`missing-branch`). Push it, and ask again.")
	case branch == c.Origin.DefaultBranch():
		return refused(name + " is the default branch, so it can't answer an issue.")
	case other != "" && other != row && c.role < roleMaintainer:
		return refused(fmt.Sprintf("%s answers issue %s already. Only a maintainer may move it.", name, other))
	case c.Origin.Tip(ties[row]) != "" && c.role < roleWriter:
		return refused("This issue has a branch already, " + markdown.Code(ties[row]) + ". A person must choose between them.")
	}
	if err := c.decide(ctx, row, loop.Receipt{Decision: review.Decision{ID: c.id + "-tie", Verb: verbTie, Subject: branch}}); err != nil || ties[row] == "" {
		return err
	}
	// The branch that it replaces mustn't go on to open a pull request.
	former := ledger.Target{Repo: c.ID, Branch: ties[row]}
	return errors.Join(c.supersede(ctx, former, ""), c.lookAt(ctx, lookJob{Target: former}))
}

func (c *call) rerun(ctx context.Context) (string, error) { return "", c.ask(ctx, review.Decision{}) }

func (c *call) ask(ctx context.Context, ask review.Decision) error {
	p, err := c.place(ctx)
	if err != nil {
		return err
	}
	if err := c.recall(ctx, p); err != nil {
		return err
	}
	if p.history.HandedBack().Exists() {
		return errHandedBack
	}
	ask.ID, ask.Verb, ask.By = c.id, verbAsk, c.event.Sender.Login
	return c.request(ctx, lookJob{Target: p.target, Head: p.head, Afresh: c.Name == "rerun", Ask: &ask}, c.role)
}

func (c *call) cancel(ctx context.Context) (string, error) {
	p, standing, err := c.standing(ctx)
	if err != nil {
		return "", err
	} else if standing.Head == p.head && standing.Conclusion != "" {
		return "", refused("No review is running.")
	} else if err := c.recall(ctx, p); err != nil {
		return "", err
	} else if c.precedes(p.asked()) || (standing.Head == p.head && c.precedes(loop.Receipt{At: standing.Since})) {
		return "", refused("The review that is running began after this comment was written, so it goes on.")
	}
	err = c.decideAndLook(ctx, p, loop.Receipt{Decision: review.Decision{Verb: verbCancel, Content: string(p.head)}})
	return "", errors.Join(err, c.supersede(ctx, p.target, ""))
}

func (c *call) status(ctx context.Context) (string, error) {
	p, standing, err := c.standing(ctx)
	if err != nil {
		return "", err
	}
	where := fmt.Sprintf("%s is at %s. ", markdown.Code(p.request.Branch), p.head.Short())
	switch {
	case standing.Head != p.head:
		return where + "No review of that commit has started: it is queued, or its event was lost. `/wavegate rerun` starts one.", nil
	case standing.Conclusion == "":
		return where + "Its review is running.", nil
	}
	text := where + "**" + markdown.Text(standing.Title) + "**\n\n" + standing.Remark
	record, err := c.Ledger.Record(ctx, standing.Record)
	if record == nil {
		return text, err
	}
	if standing.Remark == "" {
		text += record.Next()
	}
	if slices.ContainsFunc(p.pulls, func(pull *forge.Pull) bool { return !pull.IsOpen() }) && p.pull == nil {
		text += " Its pull request was closed, and wavegate doesn't reopen one."
	}
	text += "\n\n"
	for _, problem := range record.Problems {
		text += markdown.Block(markdown.Cut(problem, 2000))
	}
	open := record.FindingsThat(review.Question, review.Change, review.Disclosure)
	for _, f := range open[:min(len(open), 20)] {
		text += fmt.Sprintf("- `%s` %s\n", f.Key, markdown.Text(markdown.Cut(f.Message, 300)))
	}
	return text, nil
}

func (c *call) showSiblings(ctx context.Context) (string, error) {
	p, err := c.place(ctx)
	if err != nil {
		return "", err
	}
	if p.isFork {
		if p.request.Commit, err = c.Origin.PinPull(ctx, p.pull.Number, p.request.Row); err != nil {
			return "", err
		}
	}
	milestone, err := c.milestone(ctx, p.contractRow)
	if err != nil {
		return "", err
	}
	if p.request.Siblings, p.request.Landed, err = c.siblings(ctx, p.request.Base, milestone); err != nil {
		return "", err
	}
	siblings, stops, err := c.Project.Siblings(ctx, p.request)
	if fault, ok := errors.AsType[*gitops.InputError](err); ok {
		return "", refused(refusal(fault).remark)
	} else if len(stops) > 0 {
		return "", refused(markdown.Finding(stops[0]))
	}
	return markdown.Siblings(siblings), err
}

func (c *call) explain(ctx context.Context) (string, error) {
	_, record, err := c.row(ctx)
	if err != nil {
		return "", err
	}
	finding, err := loop.Find(record, c.Args[0])
	if err != nil {
		return "", err
	}
	return markdown.Explanation(finding), nil
}
