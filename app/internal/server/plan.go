package server

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/gitops"
	"wavegate/review"
)

// plan is the present state of a target: what would be reviewed, under which contract and decisions.
type plan struct {
	target  ledger.Target // in its plainest form
	head    gitops.OID    // empty if there is nothing to review any more
	base    string
	request review.Request
	history history

	isRow         bool // its approval may open a pull request
	isFork        bool
	closesTooMany bool
	pulls         []*forge.Pull // all from a row's branch
	pull          *forge.Pull   // the open one that it stands for
	issues        []*forge.Issue
	// contractRow holds the lock on the issue. It is empty for a pull request that is no row's.
	contractRow string

	inputs string // a digest of all that the verdict depends on
	state  string // and of all that the conclusion does
}

// mostIssues bounds the API calls that one pull request's body can cause.
const mostIssues = 20

func groupRow(head gitops.OID) string { return "MQ-" + head.Short() }

func pullRow(number int) string { return fmt.Sprint("PR-", number) }

// locate works out which row a target is. It returns nil for a branch that is nothing to wavegate.
func (r *repo) locate(ctx context.Context, target ledger.Target) (*plan, error) {
	p := &plan{target: target, head: r.Origin.Tip(target.Branch), request: review.Request{Branch: target.Branch}}
	if group := target.Group; group.Head != "" {
		p.request.Row, p.request.MergeGroup, p.request.Base, p.request.BaseCommit = groupRow(group.Head), true, group.Base, group.BaseCommit
		decisions, err := r.Ledger.Decisions(ctx, r.Key, p.request.Row)
		if p.head != group.Head || history(decisions).last("", verbDequeue).ID != "" {
			p.head = ""
		}
		return p, err
	}
	ties, err := r.ties(ctx)
	if err != nil {
		return nil, err
	}
	if row := r.rowOf(target.Branch, ties); row.Matches && target.Branch != "" {
		return p, r.locateRow(ctx, p, row, ties[row.ID])
	}
	if target.Pull == 0 {
		return nil, nil
	}
	if p.pull, err = r.Pull(ctx, target.Pull); err != nil {
		return nil, err
	}
	p.request.Row, p.request.NoRow, p.request.Base = pullRow(target.Pull), true, p.pull.Base.Ref
	if p.isFork = p.pull.Branch() == ""; p.isFork {
		p.head, p.request.Commit, p.request.Branch = p.pull.Head.SHA, p.pull.Head.SHA, fmt.Sprintf("pull/%d/head", target.Pull)
	} else if p.pull.Branch() != target.Branch { // it was renamed
		p.head, p.request.Branch = r.Origin.Tip(p.pull.Branch()), p.pull.Branch()
	}
	if !p.pull.IsOpen() {
		p.head = ""
	}
	return p, nil
}

// locateRow gives a row the base of its first open pull request. A further one is reviewed by itself,
// against its own base, under the row's contract.
func (r *repo) locateRow(ctx context.Context, p *plan, row review.Row, tied string) (err error) {
	p.request.Row, p.contractRow = row.ID, row.Issue
	if tied != "" && tied != p.target.Branch && (r.Origin.Tip(tied) != "" || p.head == "") {
		p.request.Row, p.request.Rivals = row.ID+"-"+digest(p.target.Branch)[:8], []string{tied}
	}
	if p.head != "" || p.target.Pull != 0 {
		if p.pulls, err = r.PullsFrom(ctx, p.target.Branch); err != nil {
			return err
		}
	}
	if p.target.Pull != 0 && !slices.ContainsFunc(p.pulls, func(pull *forge.Pull) bool { return pull.Number == p.target.Pull }) { // a list can lag
		pull, err := r.Pull(ctx, p.target.Pull)
		if err != nil {
			return err
		}
		p.pulls = append(p.pulls, pull)
	}
	if first := slices.IndexFunc(p.pulls, (*forge.Pull).IsOpen); first >= 0 {
		p.pull = p.pulls[first]
	}
	own := slices.IndexFunc(p.pulls, func(pull *forge.Pull) bool { return pull.Number == p.target.Pull })
	if p.isRow = own < 0 || p.pulls[own] == p.pull; p.isRow {
		p.target.Pull = 0
	} else if p.pull, p.request.Row = p.pulls[own], pullRow(p.target.Pull); !p.pull.IsOpen() {
		p.head = ""
	}
	if p.pull != nil {
		p.request.Base = p.pull.Base.Ref
	}
	return nil
}

// survey locates a target, and reads its issues and decisions. It writes nothing.
func (r *repo) survey(ctx context.Context, target ledger.Target) (*plan, error) {
	p, err := r.locate(ctx, target)
	if err != nil || p == nil || p.head == "" {
		return p, err
	}
	if p.history, err = r.Ledger.Decisions(ctx, r.Key, p.request.Row); err != nil {
		return nil, err
	}
	var numbers []int
	if number, err := strconv.Atoi(p.contractRow); err == nil {
		numbers = []int{number}
	} else if p.pull != nil && !p.awaitsOK() {
		numbers = r.Closes(p.pull.Body)
	}
	if p.closesTooMany = len(numbers) > mostIssues; p.closesTooMany {
		numbers = nil
	}
	for _, number := range numbers {
		issue, err := r.Issue(ctx, number)
		if err != nil {
			return nil, err
		} else if issue != nil {
			p.issues = append(p.issues, issue)
		}
	}
	return p, r.complete(ctx, p)
}

func issueFile(issue *forge.Issue) review.File {
	return review.File{Name: fmt.Sprint("issue ", issue.Number), Content: []byte(issue.Body)}
}

// contractDigest stays the same when a box is ticked or the prose around the criteria is edited.
func contractDigest(issue review.Issue) string {
	contract, err := review.ReadIssue(issue.File, issue.Labels)
	if err != nil {
		return err.Error()
	}
	return digest(contract)
}

// complete fills the request from the ledger, and takes the plan's digests.
func (r *repo) complete(ctx context.Context, p *plan) (err error) {
	request := &p.request
	if p.history, err = r.Ledger.Decisions(ctx, r.Key, request.Row); err != nil {
		return err
	}
	if p.contractRow != "" && p.contractRow != request.Row {
		rows, err := r.Ledger.Decisions(ctx, r.Key, p.contractRow)
		if err != nil {
			return err
		}
		p.history = append(p.history, history(rows).last("", verbLock), history(rows).last("", verbLock, verbDecline))
	}
	ask := p.history.last(string(p.head), verbAsk)
	request.SHA, request.Decisions, request.Report, request.Issues = ask.Subject, p.history.onVerdict(), nil, nil
	if ask.Words != "" {
		request.Report = &review.File{Name: "the report", Content: []byte(ask.Words)}
	}
	if p.contractRow != "" && len(p.issues) == 0 {
		request.Issues = []review.Issue{{Number: p.contractRow, Missing: true}}
	}

	lock := p.history.last("", verbLock)
	terms := []string{string(p.head), r.Project.Settings().Digest, ask.ID, digest(request.Decisions), digest(request.Rivals), strconv.FormatBool(request.NoRow)}
	terms = append(terms, p.history.last("", verbRewind).ID, strconv.FormatBool(p.closesTooMany))
	base := r.Origin.DefaultBranch()
	for _, issue := range p.issues {
		read := review.Issue{Number: strconv.Itoa(issue.Number), File: issueFile(issue), Labels: issue.LabelNames()}
		contract, _ := review.ReadIssue(read.File, nil) // the review reports an unreadable issue
		if base = cmp.Or(contract.Base, base); slices.ContainsFunc(contract.Criteria, func(c review.ContractCriterion) bool { return c.Probe != "" }) {
			trusted, err := r.canWrite(ctx, issue.User)
			if err != nil {
				return err
			}
			read.Untrusted = !trusted && p.history.last(contractDigest(read), verbVouch).Subject != read.Number
		}
		if lock.ID != "" && p.contractRow != "" {
			read.Locked = &review.Issue{File: review.File{Name: "the locked issue", Content: []byte(lock.Words)}, Labels: strings.Split(lock.Subject, "\n")}
			terms = append(terms, contractDigest(*read.Locked))
		}
		request.Issues, terms = append(request.Issues, read), append(terms, read.Number, contractDigest(read), strconv.FormatBool(read.Untrusted))
	}
	p.base = cmp.Or(request.Base, base)
	p.inputs = digest(append(terms, p.base))
	p.state = digest([]string{
		p.inputs, p.history.last("", verbLock, verbDecline).ID, p.history.last("", verbAccept).ID, p.history.last(string(p.head), verbRenew).ID,
		p.history.last(string(p.head), verbAsk, verbCancel).ID, p.history.last(string(p.head), verbOK).ID,
	})
	return nil
}
