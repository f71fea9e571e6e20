package server

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/markdown"
	"wavegate/review"
)

func (c *call) decide(ctx context.Context, row string, decision review.Decision) error {
	if decision.By = c.event.Sender.Login; decision.ID == "" {
		decision.ID = c.id
	}
	c.Log.Info("decided", "repo", c.String(), "row", row, "verb", decision.Verb, "by", decision.By)
	return c.Ledger.Decide(ctx, c.Key, row, decision)
}

func (c *call) decideAndLook(ctx context.Context, p *plan, decision review.Decision) error {
	if err := c.decide(ctx, p.request.Row, decision); err != nil {
		return err
	}
	return c.enqueue(ctx, lookJob{Target: p.target, Head: p.head})
}

// reviewed returns the comment's place and the record of its present head. A decision is about what
// its maker saw, so there is none to make on a commit that hasn't been reviewed.
func (c *call) reviewed(ctx context.Context) (*plan, *review.Record, error) {
	p, _, record, err := c.standing(ctx)
	if err == nil && (record == nil || record.Head != p.head) {
		err = refused(fmt.Sprintf("The branch is at %s, which hasn't been reviewed yet. Decide once it has been.", p.head.Short()))
	} else if err == nil && !c.event.At.IsZero() && c.event.At.Before(record.StartedAt.Add(-time.Second)) && !c.sawContent(ctx, record) {
		err = refused("The branch changed after this comment was written. Look at the new review, and decide again.")
	}
	return p, record, err
}

// sawContent reports whether the record's change had been reviewed by the time of the comment, which
// may have been delivered late.
func (c *call) sawContent(ctx context.Context, record *review.Record) bool {
	earlier, err := c.Ledger.LatestBefore(ctx, c.Key, record.Row, c.event.At.Add(time.Second))
	return err == nil && earlier != nil && earlier.Content == record.Content
}

func (c *call) words(from int) string { return strings.Join(c.Args[from:], " ") }

func (c *call) ruleOnCriterion(ctx context.Context) (string, error) {
	p, record, err := c.reviewed(ctx)
	if err != nil {
		return "", err
	}
	number, err := strconv.Atoi(strings.Trim(c.Args[0], "#.:"))
	if err != nil || number < 1 || number > len(record.Criteria) {
		return "", refused(fmt.Sprintf("%s is no criterion's number. There are %d.", markdown.Code(markdown.Cut(c.Args[0], 40)), len(record.Criteria)))
	}
	criterion := record.Criteria[number-1]
	if criterion.Status == review.NotMet {
		return "", refused(fmt.Sprintf("The probe of criterion %d fails, and no word overrides that. If the probe is wrong, mend it, or waive the finding.", number))
	}
	return "", c.decideAndLook(ctx, p, review.Decision{Verb: review.Verb(c.Name), Subject: criterion.Text, Content: record.Content, Words: c.words(1)})
}

func (c *call) settleFinding(ctx context.Context) (string, error) {
	p, record, err := c.reviewed(ctx)
	if err != nil {
		return "", err
	}
	finding, err := c.finding(record)
	switch verb := review.Verb(c.Name); {
	case err != nil:
		return "", err
	case finding.Content == "":
		return "", refused(fmt.Sprintf("The review stopped before it ran, so `%s` can't be set aside. Mend what stopped it.", finding.Key))
	case verb == review.Resolve && finding.Blocking:
		return "", refused(fmt.Sprintf("`%s` blocks, and is no disclosure. To let it pass, waive it.", finding.Key))
	default:
		return "", c.decideAndLook(ctx, p, review.Decision{Verb: verb, Subject: finding.Key, Content: finding.Content, Words: c.words(1)})
	}
}

func (c *call) accept(ctx context.Context) (string, error) {
	p, record, err := c.reviewed(ctx)
	if err != nil {
		return "", err
	} else if record.Outcome != review.Approve {
		return "", refused("Only an approved row can be accepted, and this one is `" + string(record.Outcome) + "`.")
	}
	return "", c.decideAndLook(ctx, p, review.Decision{Verb: verbAccept, Content: record.Content, Words: c.words(0)})
}

// forRow records a decision on the row's contract, which all of its branch's pull requests are under.
func (c *call) forRow(ctx context.Context, decision func(issue int) (review.Decision, error)) error {
	p, err := c.place(ctx)
	if err != nil {
		return err
	}
	issue, err := strconv.Atoi(p.contractRow)
	if err != nil {
		return refused("This is no issue's row, so it has no contract to lock or hand back.")
	}
	made, err := decision(issue)
	if err != nil {
		return err
	}
	if err := c.decide(ctx, p.contractRow, made); err != nil {
		return err
	}
	if made.Verb == verbDecline {
		c.lanes.stir(p.target, "")
	}
	if err := c.enqueue(ctx, lookJob{Target: p.target, Head: p.head}); err != nil {
		return err
	}
	return c.lookAgain(ctx, func(s ledger.Standing) bool { return s.Target.Branch == p.target.Branch && s.Target != p.target })
}

func (c *call) decline(ctx context.Context) (string, error) {
	return "", c.forRow(ctx, func(int) (review.Decision, error) { return review.Decision{Verb: verbDecline, Words: c.words(0)}, nil })
}

func (c *call) relock(ctx context.Context) (string, error) {
	return "", c.forRow(ctx, func(number int) (review.Decision, error) {
		issue, err := c.Issue(ctx, number)
		if err != nil {
			return review.Decision{}, err
		} else if issue == nil {
			return review.Decision{}, refused("The row's issue doesn't exist.")
		}
		if _, err := review.ReadIssue(issueFile(issue), nil); err != nil {
			return review.Decision{}, refused("The issue can't be locked as it is: " + markdown.Text(err.Error()))
		}
		return lockOf(issue), nil
	})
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
	seen, err := c.Ledger.Decisions(ctx, c.Key, p.request.Row)
	if err != nil {
		return "", err
	} else if slices.ContainsFunc(seen, func(d review.Decision) bool {
		return d.Verb == verbSee && d.Content != string(p.head) && strings.HasPrefix(d.Content, sha)
	}) {
		return "", refused("This pull request has had two commits that start so. Give the whole id of the one that you read.")
	}
	if err := c.decide(ctx, p.request.Row, review.Decision{ID: c.id + "-ok", Verb: verbOK, Content: string(p.head)}); err != nil {
		return "", err
	}
	return "", c.ask(ctx, review.Decision{})
}
