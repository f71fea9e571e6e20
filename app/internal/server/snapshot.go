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

// snapshot is the current state of a target: the commit to review, with its issues and decisions.
type snapshot struct {
	target  ledger.Target // without Pull, if that is the row's own pull request
	head    gitops.OID    // empty if there is nothing to review any more
	base    string
	request review.Request
	history loop.History

	isRow            bool // its approval may open a pull request
	isFork           bool
	closesTooMany    bool          // its pull request closes more than forge.MostClosed issues
	closesHandedBack int           // an issue that it closes, whose own row was handed back
	pulls            []*forge.Pull // all from a row's branch
	pull             *forge.Pull   // the open pull request under review, if there is one
	tasks            []task
	fault            *gitops.InputError // why the row's task can't be read
	// contractRow is the row whose receipts lock the issue. It is empty for a pull request that
	// belongs to no row.
	contractRow string

	since  time.Time // when its check's commit was first seen; set by shownRecord
	inputs string    // a digest of everything that the verdict depends on
	state  string    // a digest of everything that the check's conclusion depends on
}

func groupRow(head gitops.OID) string { return "MQ-" + head.Short() }

func pullRow(number int) string { return fmt.Sprint("PR-", number) }

// locate works out which row a target is. It returns nil for a branch that wavegate doesn't review.
func (r *repo) locate(ctx context.Context, target ledger.Target) (*snapshot, error) {
	snap := &snapshot{target: target, head: r.Origin.Tip(target.Branch), request: review.Request{Branch: target.Branch}}
	if group := target.Group; group.Head != "" {
		snap.request.Row = groupRow(group.Head)
		snap.request.MergeGroup = true
		snap.request.Base = group.Base
		snap.request.BaseCommit = group.BaseCommit
		history, err := r.Ledger.History(ctx, r.Key, snap.request.Row)
		if snap.head != group.Head || history.Last(verbDequeue).Exists() {
			snap.head = ""
		}
		return snap, err
	}
	index, err := r.index(ctx)
	if err != nil {
		return nil, err
	}
	if row := r.rowOf(target.Branch, index); row.Matches && target.Branch != "" {
		return snap, r.locateRow(ctx, snap, row, index)
	}
	if target.Pull == 0 {
		return nil, nil
	}
	snap.pull, err = r.Pull(ctx, target.Pull)
	if err != nil {
		return nil, err
	}
	snap.request.Row = pullRow(target.Pull)
	snap.request.NoRow = true
	snap.request.Base = snap.pull.Base.Ref
	snap.isFork = snap.pull.Branch() == ""
	if snap.isFork {
		snap.head = snap.pull.Head.SHA
		snap.request.Commit = snap.pull.Head.SHA
		snap.request.Branch = fmt.Sprintf("pull/%d/head", target.Pull)
	} else if snap.pull.Branch() != target.Branch { // it was renamed
		snap.head, snap.request.Branch = r.Origin.Tip(snap.pull.Branch()), snap.pull.Branch()
	}
	if !snap.pull.IsOpen() {
		snap.head = ""
	}
	return snap, nil
}

// locateRow completes the snapshot of a row's branch. The row takes the base of its first open pull
// request. Any further pull request is reviewed separately, against its own base, under the row's
// contract.
func (r *repo) locateRow(ctx context.Context, snap *snapshot, row review.Row, index *loop.Index) (err error) {
	tied := index.TiedBranch(row.ID)
	snap.request.Row, snap.contractRow = row.ID, row.Issue
	if tied != "" && tied != snap.target.Branch && (r.Origin.Tip(tied) != "" || snap.head == "") {
		snap.request.Row = rivalRow(row.ID, snap.target.Branch)
		snap.request.Rivals = []string{tied}
	}
	if snap.head != "" || snap.target.Pull != 0 {
		snap.pulls, err = r.PullsFrom(ctx, snap.target.Branch)
		if err != nil {
			return err
		}
	}
	// GitHub's list can lag behind the event, so fetch a pull request that it lacks.
	if snap.target.Pull != 0 &&
		!slices.ContainsFunc(snap.pulls, func(pull *forge.Pull) bool { return pull.Number == snap.target.Pull }) {
		pull, err := r.Pull(ctx, snap.target.Pull)
		if err != nil {
			return err
		}
		snap.pulls = append(snap.pulls, pull)
	}
	if first := slices.IndexFunc(snap.pulls, (*forge.Pull).IsOpen); first >= 0 {
		snap.pull = snap.pulls[first]
	}
	own := slices.IndexFunc(snap.pulls, func(pull *forge.Pull) bool { return pull.Number == snap.target.Pull })
	snap.isRow = own < 0 || snap.pulls[own] == snap.pull
	if snap.isRow {
		snap.target.Pull = 0
	} else {
		snap.pull, snap.request.Row = snap.pulls[own], pullRow(snap.target.Pull)
		if !snap.pull.IsOpen() {
			snap.head = ""
		}
	}
	if snap.pull != nil {
		snap.request.Base = snap.pull.Base.Ref
	} else if snap.request.Rivals != nil && index.IsReplaced(snap.target.Branch, r.Origin.Tip) {
		snap.head = ""
	}
	return nil
}

// takeSnapshot locates a target, and reads its issues and decisions. It writes nothing.
func (r *repo) takeSnapshot(ctx context.Context, target ledger.Target) (*snapshot, error) {
	snap, err := r.locate(ctx, target)
	if err != nil || snap == nil || snap.head == "" {
		return snap, err
	}
	if err := r.loadHistory(ctx, snap); err != nil {
		return nil, err
	}
	own, err := r.readTask(ctx, snap.contractRow)
	if snap.fault, _ = asInputError(err); err != nil && snap.fault == nil {
		return nil, err
	} else if own != nil && err == nil {
		snap.tasks = []task{*own}
	}
	if snap.contractRow == "" && snap.pull != nil && !snap.awaitsOK() {
		if err := r.addClosedIssues(ctx, snap); err != nil {
			return nil, err
		}
	}
	return snap, r.fillRequest(ctx, snap)
}

// ownsRow reports whether the target is its issue's own row, and not a further branch or pull
// request for that issue.
func (snap *snapshot) ownsRow() bool {
	return snap.isRow && snap.contractRow == snap.request.Row && len(snap.tasks) > 0
}

func (snap *snapshot) now() loop.Now { return loop.Now{Head: snap.head, Inputs: snap.inputs} }

// lastRequest returns the newest request for a review of the head.
func (snap *snapshot) lastRequest() loop.Receipt {
	return snap.history.LastAbout(string(snap.head), loop.Ask)
}

func (snap *snapshot) milestone() forge.Milestone {
	return cmp.Or(snap.issue(), &forge.Issue{}).Milestone
}

func (r *repo) loadHistory(ctx context.Context, snap *snapshot) (err error) {
	snap.history, err = r.Ledger.HistoryUnder(ctx, r.Key, snap.request.Row, snap.contractRow)
	return err
}

// shownRecord loads the snapshot's history, and returns the record that its check shows, or else
// its newest record, or nil.
func (r *repo) shownRecord(ctx context.Context, snap *snapshot) (*review.Record, error) {
	pub, err := r.Ledger.Publication(ctx, r.Key, snap.request.Row)
	if err = errors.Join(err, r.loadHistory(ctx, snap)); err != nil {
		return nil, err
	}
	snap.since = pub.Since
	return r.Ledger.RecordOf(ctx, snap.history.Showing(pub.Now()))
}

// fillRequest completes the review request from the ledger and the issues, and computes the
// snapshot's digests.
func (r *repo) fillRequest(ctx context.Context, snap *snapshot) error {
	if err := r.loadHistory(ctx, snap); err != nil {
		return err
	}
	request, h, head, ask := &snap.request, snap.history, string(snap.head), snap.lastRequest()
	request.SHA = ask.Subject
	request.Report = nil
	request.Issues = nil
	if ask.Words != "" {
		request.Report = &review.File{Name: "the report", Content: []byte(ask.Words)}
	}
	if number := snap.milestone().Number; number != 0 {
		request.Wave = fmt.Sprint("milestone-", number)
	}
	if snap.contractRow != "" && len(snap.tasks) == 0 {
		request.Issues = []review.Issue{{Number: snap.contractRow, Missing: true}}
	}

	terms := []string{
		head, r.Project.Settings().Digest, ask.ID, loop.Digest(h.OnVerdict()), loop.Digest(request.Rivals),
		strconv.FormatBool(request.NoRow),
	}
	terms = append(terms, h.Last(verbRewind).ID, strconv.FormatBool(snap.closesTooMany))
	base := r.Origin.DefaultBranch()
	for _, task := range snap.tasks {
		read := task.ForReview()
		contract, _ := task.Contract() // the review reports an unreadable issue
		base = cmp.Or(contract.Base, base)
		if slices.ContainsFunc(contract.Criteria, review.ContractCriterion.NamesCommand) {
			trusted, err := r.trustsProbes(ctx, task)
			if err == nil && !trusted {
				trusted, err = h.Vouches(task.Issue, func(of loop.Receipt) (*review.Record, error) { return r.Ledger.RecordOf(ctx, of) })
			}
			if err != nil {
				return err
			}
			read.Untrusted = !trusted
		}
		if snap.contractRow == "" { // the issue's locked contract also binds a pull request without a row
			rows, err := r.Ledger.History(ctx, r.Key, read.Number)
			if err != nil {
				return err
			}
			if fileTerms, err := r.fileTerms(ctx, read.Number); err != nil {
				return err
			} else if fileTerms != "" { // that row is a task's file, which only shares the number
				rows = nil
			}
			if locked := rows.Locked(); locked != nil {
				read.Locked, terms = new(locked.ForReview()), append(terms, locked.Terms())
			}
			if rows.HandedBack().Exists() {
				snap.closesHandedBack, terms = task.onGitHub.Number, append(terms, "handed back")
			}
		}
		request.Issues = append(request.Issues, read)
		terms = append(terms, read.Number, task.Terms(), strconv.FormatBool(read.Untrusted))
	}
	described, err := r.describedTerms(ctx, snap)
	if err != nil {
		return err
	}
	terms = append(terms, described...)
	if snap.fault != nil {
		terms = append(terms, snap.fault.Problem)
	}
	h.Govern(request)
	if h.Locked() != nil {
		terms = append(terms, h.Locked().Terms())
	}
	snap.base = cmp.Or(request.Base, base)
	snap.inputs = loop.Digest(append(terms, snap.base))
	state := []string{
		snap.inputs, h.Last(loop.Lock, loop.Decline, loop.HandBack).ID,
		h.Last(loop.Accept, loop.Propose, loop.ApprovePlan).ID, h.LastAbout(head, verbRenew).ID,
		h.LastAbout(head, loop.Ask, verbCancel).ID, h.LastAbout(head, verbOK).ID,
	}
	if snap.answersClosedIssue() {
		state = append(state, "closed")
	}
	snap.state = loop.Digest(state)
	return nil
}
