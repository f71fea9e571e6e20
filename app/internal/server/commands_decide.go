package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/app/internal/markdown"
	"wavegate/review"
)

func (c *call) decide(ctx context.Context, row string, receipt loop.Receipt) error {
	receipt.By, receipt.ID = c.event.Sender.Login, cmp.Or(receipt.ID, c.id)
	c.Log.Info("decided", "repo", c.String(), "row", row, "verb", receipt.Verb, "by", receipt.By)
	return c.Ledger.Append(ctx, c.Key, row, receipt)
}

func (c *call) decideAndLook(ctx context.Context, p *plan, receipt loop.Receipt) error {
	if err := c.decide(ctx, p.request.Row, receipt); err != nil || p.head == "" {
		return err
	}
	return c.enqueue(ctx, lookJob{Target: p.target, Head: p.head})
}

// rule records a maintainer's ruling.
func (c *call) rule(ctx context.Context) (string, error) {
	p, record, err := c.row(ctx)
	if err != nil {
		return "", err
	}
	ruling := loop.Ruling{Verb: review.Verb(c.Name), Words: strings.Join(c.Args, " ")}
	if ruling.Verb != loop.Accept && ruling.Verb != loop.Decline {
		ruling.Target, ruling.Words = c.Args[0], strings.Join(c.Args[1:], " ")
	}
	if err := c.sawWhatItRules(p, ruling); err != nil {
		return "", err
	}
	receipt, err := p.history.Decide(ruling, record)
	switch {
	case err != nil:
		return "", err
	case receipt.Verb == loop.Decline || receipt.Verb == loop.Nod:
		return "", c.decideOnContract(ctx, p, receipt)
	case receipt.Verb == review.Waive:
		return "", errors.Join(c.decideAndLook(ctx, p, receipt), c.Ledger.Learn(ctx, c.Key))
	}
	return "", c.decideAndLook(ctx, p, receipt)
}

// sawWhatItRules refuses a ruling on what its maker can't have seen: a commit that hasn't been reviewed,
// or a change or a plan that came after the comment, which may have been delivered late.
func (c *call) sawWhatItRules(p *plan, ruling loop.Ruling) error {
	then := slices.DeleteFunc(slices.Clone(p.history), func(r loop.Receipt) bool { return !c.event.At.IsZero() && r.At.After(c.event.At.Add(time.Second)) })
	reviewed := p.history.LastReview()
	switch {
	case ruling.Verb == loop.Accept && then.WrittenPlan().ID != p.history.WrittenPlan().ID:
		return refused("The plan changed after this comment was written. Read the new one, and decide again.")
	case !p.history.NeedsRecord(ruling):
	case p.head != "" && reviewed.Head != p.head:
		return refused(fmt.Sprintf("The branch is at %s, which hasn't been reviewed yet. Decide once it has been.", p.head.Short()))
	case then.LastReview().Content != reviewed.Content:
		return refused("The branch changed after this comment was written. Look at the new review, and decide again.")
	}
	return nil
}

// issue returns the issue whose contract governs the plan.
func (c *call) issue(ctx context.Context, p *plan) (*forge.Issue, error) {
	number, err := strconv.Atoi(p.contractRow)
	if err != nil {
		return nil, refused("This is no issue's row, so it has no contract to lock or hand back.")
	}
	issue, err := c.Issue(ctx, number)
	if err == nil && issue == nil {
		err = refused("The row's issue doesn't exist.")
	}
	return issue, err
}

// decideOnContract records a decision on the row's contract, which all of its branch's pull requests are under.
func (c *call) decideOnContract(ctx context.Context, p *plan, receipt loop.Receipt) error {
	issue, err := c.issue(ctx, p)
	if err != nil {
		return err
	}
	if receipt.Verb == loop.Lock {
		if receipt, err = loop.Relock(taskOf(issue), strings.Join(c.Args, " ")); err != nil {
			return err
		}
	} else if err := c.Ledger.Append(ctx, c.Key, p.contractRow, p.history.FirstLock(taskOf(issue))...); err != nil {
		return err
	}
	if err := c.decide(ctx, p.contractRow, receipt); err != nil {
		return err
	}
	if p.head == "" { // so no look will see to the label
		takenUp := receipt.Verb == loop.Lock && p.history.HandedBack().Exists()
		if c.Project.Settings().Observe || (receipt.Verb != loop.Decline && !takenUp) {
			return nil
		}
		return c.SetLabel(ctx, issue.Number, replanLabel, receipt.Verb == loop.Decline)
	}
	if receipt.Verb == loop.Decline {
		c.lanes.stir(p.target, "")
	}
	return errors.Join(c.enqueue(ctx, lookJob{Target: p.target, Head: p.head}), c.lookAtOtherPulls(ctx, p))
}

func (r *repo) lookAtOtherPulls(ctx context.Context, p *plan) error {
	return r.lookAgain(ctx, func(s ledger.Standing) bool { return s.Target.Branch == p.target.Branch && s.Target != p.target })
}

func (c *call) relock(ctx context.Context) (string, error) {
	p, _, err := c.row(ctx)
	if err != nil {
		return "", err
	}
	return "", c.decideOnContract(ctx, p, loop.Made(loop.Lock, "", ""))
}

func (c *call) propose(ctx context.Context) (string, error) {
	p, _, err := c.row(ctx)
	text := strings.TrimSpace(strings.Join(c.Args, " ") + "\n" + c.Block)
	if err != nil {
		return "", err
	} else if text == "" {
		return "", refused("Put the plan in a fenced block below `/wavegate plan`.")
	}
	return "", c.decideOnContract(ctx, p, loop.Made(loop.Propose, "", text))
}

func (c *call) ok(ctx context.Context) (string, error) {
	p, err := c.place(ctx)
	sha := strings.ToLower(strings.Trim(c.Args[0], "`"))
	switch {
	case err != nil:
		return "", err
	case !p.isFork:
		return "", refused("This is no fork's pull request, so it runs without that.")
	case !commitID.MatchString(sha) || !strings.HasPrefix(string(p.head), sha):
		return "", refused(fmt.Sprintf("The pull request is at %s, not at %s. Read that commit, and name it.", p.head, markdown.Code(markdown.Cut(sha, 70))))
	}
	// A fork's author can make a second commit that starts with the same few digits.
	seen, err := c.Ledger.History(ctx, c.Key, p.request.Row)
	if err != nil {
		return "", err
	} else if slices.ContainsFunc(seen, func(d loop.Receipt) bool {
		return d.Verb == verbSee && d.Content != string(p.head) && strings.HasPrefix(d.Content, sha)
	}) {
		return "", refused("This pull request has had two commits that start so. Give the whole id of the one that you read.")
	}
	if err := c.decide(ctx, p.request.Row, loop.Receipt{Decision: review.Decision{ID: c.id + "-ok", Verb: verbOK, Content: string(p.head)}}); err != nil {
		return "", err
	}
	return "", c.ask(ctx, review.Decision{})
}
