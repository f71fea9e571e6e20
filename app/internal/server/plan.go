package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/review"
)

// plan is the present state of a target: what would be reviewed, under which contract and decisions.
type plan struct {
	target  ledger.Target // in its plainest form
	head    gitops.OID    // empty if there is nothing to review any more
	base    string
	request review.Request
	history loop.History

	isRow            bool // its approval may open a pull request
	isFork           bool
	closesTooMany    bool
	closesHandedBack int           // an issue that it closes, whose own row was handed back
	pulls            []*forge.Pull // all from a row's branch
	pull             *forge.Pull   // the open one that it stands for
	issues           []*forge.Issue
	// contractRow holds the lock on the issue. It is empty for a pull request that is no row's.
	contractRow string

	since  time.Time // when its check's commit was first seen; set by latest
	inputs string    // a digest of all that the verdict depends on
	state  string    // and of all that the conclusion does
}

func groupRow(head gitops.OID) string { return "MQ-" + head.Short() }

func pullRow(number int) string { return fmt.Sprint("PR-", number) }

// locate works out which row a target is. It returns nil for a branch that is nothing to wavegate.
func (r *repo) locate(ctx context.Context, target ledger.Target) (*plan, error) {
	p := &plan{target: target, head: r.Origin.Tip(target.Branch), request: review.Request{Branch: target.Branch}}
	if group := target.Group; group.Head != "" {
		p.request.Row, p.request.MergeGroup, p.request.Base, p.request.BaseCommit = groupRow(group.Head), true, group.Base, group.BaseCommit
		history, err := r.Ledger.History(ctx, r.Key, p.request.Row)
		if p.head != group.Head || history.Last(verbDequeue).Exists() {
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
		p.request.Row, p.request.Rivals = row.ID+"-"+loop.Digest(p.target.Branch)[:8], []string{tied}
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
	if err := r.recall(ctx, p); err != nil {
		return nil, err
	}
	var numbers []int
	if number, err := strconv.Atoi(p.contractRow); err == nil {
		numbers = []int{number}
	} else if p.pull != nil && !p.awaitsOK() {
		numbers = r.Closes(p.pull.Body)
	}
	if p.closesTooMany = len(numbers) > forge.MostClosed; p.closesTooMany {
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

func taskOf(issue *forge.Issue) loop.Issue {
	return loop.Issue{Text: loop.Text{Source: fmt.Sprint("#", issue.Number), Body: issue.Body}, Title: issue.Title, Labels: issue.LabelNames()}
}

// ownsRow reports whether the plan is an issue's own row, and not a further branch or pull request for it.
func (p *plan) ownsRow() bool { return p.isRow && p.contractRow == p.request.Row && len(p.issues) > 0 }

func (p *plan) now() loop.Now { return loop.Now{Head: p.head, Inputs: p.inputs} }

// asked returns the newest request for a review of the head.
func (p *plan) asked() loop.Receipt { return p.history.LastAbout(string(p.head), verbAsk) }

func (p *plan) milestone() forge.Milestone {
	if p.contractRow == "" || len(p.issues) == 0 {
		return forge.Milestone{}
	}
	return p.issues[0].Milestone
}

// recall reads the plan's receipts. Those about a contract govern every pull request under it.
func (r *repo) recall(ctx context.Context, p *plan) (err error) {
	if p.history, err = r.Ledger.History(ctx, r.Key, p.request.Row); err != nil || p.contractRow == "" || p.contractRow == p.request.Row {
		return err
	}
	rows, err := r.Ledger.History(ctx, r.Key, p.contractRow)
	p.history = append(p.history, rows.Only(loop.Lock, loop.Decline, loop.HandBack, loop.Propose, loop.Nod)...)
	slices.SortFunc(p.history, func(a, b loop.Receipt) int { return cmp.Compare(a.Seq, b.Seq) })
	return err
}

// latest recalls the plan's receipts, and returns the record that its check shows, or else its newest,
// which may be nil.
func (r *repo) latest(ctx context.Context, p *plan) (*review.Record, error) {
	standing, err := r.Ledger.Standing(ctx, r.Key, p.request.Row)
	if err = errors.Join(err, r.recall(ctx, p)); err != nil {
		return nil, err
	}
	p.since = standing.Since
	return r.Ledger.RecordOf(ctx, p.history.Showing(loop.Now{Head: standing.Head, Inputs: standing.Inputs}))
}

// complete fills the request from the ledger, and takes the plan's digests.
func (r *repo) complete(ctx context.Context, p *plan) error {
	if err := r.recall(ctx, p); err != nil {
		return err
	}
	request, h, head, ask := &p.request, p.history, string(p.head), p.asked()
	if request.SHA, request.Report, request.Issues = ask.Subject, nil, nil; ask.Words != "" {
		request.Report = &review.File{Name: "the report", Content: []byte(ask.Words)}
	}
	if number := p.milestone().Number; number != 0 {
		request.Wave = fmt.Sprint("milestone-", number)
	}
	if p.contractRow != "" && len(p.issues) == 0 {
		request.Issues = []review.Issue{{Number: p.contractRow, Missing: true}}
	}

	terms := []string{head, r.Project.Settings().Digest, ask.ID, loop.Digest(h.OnVerdict()), loop.Digest(request.Rivals), strconv.FormatBool(request.NoRow)}
	terms = append(terms, h.Last(verbRewind).ID, strconv.FormatBool(p.closesTooMany))
	base := r.Origin.DefaultBranch()
	for _, issue := range p.issues {
		task := taskOf(issue)
		read := task.ForReview()
		contract, _ := task.Contract() // the review reports an unreadable issue
		if base = cmp.Or(contract.Base, base); slices.ContainsFunc(contract.Criteria, func(c review.ContractCriterion) bool { return c.Probe != "" }) {
			trusted, err := r.canWrite(ctx, issue.User)
			if err != nil {
				return err
			}
			read.Untrusted = !trusted && h.LastAbout(task.Terms(), verbVouch).Subject != read.Number
		}
		if p.contractRow == "" { // it is no row's, and the row's contract holds for it all the same
			rows, err := r.Ledger.History(ctx, r.Key, read.Number)
			if err != nil {
				return err
			} else if locked := rows.Locked(); locked != nil {
				read.Locked, terms = new(locked.ForReview()), append(terms, locked.Terms())
			}
			if rows.HandedBack().Exists() {
				p.closesHandedBack, terms = issue.Number, append(terms, "handed back")
			}
		}
		request.Issues, terms = append(request.Issues, read), append(terms, read.Number, task.Terms(), strconv.FormatBool(read.Untrusted))
	}
	if h.Govern(request); h.Locked() != nil {
		terms = append(terms, h.Locked().Terms())
	}
	p.base = cmp.Or(request.Base, base)
	p.inputs = loop.Digest(append(terms, p.base))
	p.state = loop.Digest([]string{
		p.inputs, h.Last(loop.Lock, loop.Decline, loop.HandBack).ID, h.Last(loop.Accept, loop.Propose, loop.Nod).ID, h.LastAbout(head, verbRenew).ID,
		h.LastAbout(head, verbAsk, verbCancel).ID, h.LastAbout(head, verbOK).ID,
	})
	return nil
}
