package desk

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/internal/prose"
	"wavegate/review"
)

// The kinds of pause, beside loop.ProtectedFiles.
const (
	planChanged     = "plan-changed"
	contractChanged = "contract-changed"
	unreadableIssue = "unreadable-criteria"
	unmetDependency = "unmet-dependency"
	branchGone      = "missing-branch"
	mergedUnnoted   = "merged"
)

// view is the branches and the policy at one moment.
type view struct {
	loop.Subject
	forecast review.Forecast
}

func (d *Desk) view(ctx context.Context, plan *loop.LockedPlan) (v view, err error) {
	if v.Subject, err = d.Open(ctx, plan); err != nil {
		return v, err
	}
	if v.forecast, err = v.Project.Forecast(ctx); err != nil {
		return v, err
	}
	return v, v.Project.Settings().Err
}

// position is all that is true of a plan's row at one moment.
type position struct {
	view
	seat
	history  loop.History
	contract review.Contract // the locked one
	base     string
	request  review.Request
	now      loop.Now
	obstacle loop.Receipt // the Pause that holds it, if one does
	offBase  loop.Receipt // a review that would stand, had its anchor not left the base
	moved    bool         // a newer plan has the row
}

func (p *position) hasEnded() bool {
	return p.history.Last(loop.Land).Exists() || p.history.HandedBack().Exists()
}

func (p *position) pause(kind, format string, args ...any) {
	if !p.obstacle.Exists() {
		p.obstacle = loop.Made(loop.Pause, kind, fmt.Sprintf(format, args...))
		p.now.Obstacle = kind + ": " + p.obstacle.Words
	}
}

// locate reads a row's position. It writes nothing.
func (d *Desk) locate(ctx context.Context, v view, s seat) (*position, error) {
	lives, err := d.Ledger.Lives(ctx, d.key, s.ID)
	if err != nil {
		return nil, err
	}
	p := &position{view: v, seat: s, history: lives.In(s.plan.Name), moved: lives.Last(loop.Enrol).Subject != s.plan.Name}
	locked := p.history.Locked()
	if locked == nil {
		return nil, fmt.Errorf("the ledger holds no lock for row %s", s.ID)
	}
	p.contract, _ = locked.Contract() // only a readable one is locked
	p.base, p.now.Head = cmp.Or(p.contract.Base, v.Origin.DefaultBranch()), v.Origin.Tip(s.Branch)
	if last := p.history.Binding().Last(loop.Review); p.moved && last.Exists() {
		p.now = loop.Now{Head: last.Head, Inputs: last.Review.Inputs}
	}
	if p.moved || p.hasEnded() {
		return p, nil
	}

	issue, err := d.readIssue(ctx, sourceOf(s.plan, s.PlanRow))
	if err != nil {
		p.pause(unreadableIssue, "The issue can't be read: %v.", err)
		return p, ctx.Err()
	}
	p.request = review.Request{Branch: s.Branch, Row: s.ID, Wave: s.wave.Name, Outputs: s.Outputs, Issues: []review.Issue{issue.ForReview()}, EarlierReports: reportsOf(p.history)}
	if last := p.history.After(loop.Rollback).Last(loop.Finish); last.Words != "" && last.Head == p.now.Head {
		p.request.Report = &review.File{Name: "the worker's report", Content: []byte(last.Words)}
	}
	p.history.Govern(&p.request)
	p.now.Inputs = loop.Digest([]string{
		v.Project.Settings().Digest, issue.Terms(), locked.Terms(), p.history.Rulings(), s.Branch, p.base,
		loop.Digest(s.Outputs), loop.Digest(p.request.Report), loop.Digest(p.request.EarlierReports),
	})
	p.checkContract(issue)
	return p, d.checkBranch(ctx, p)
}

// reportsOf returns the reports of the workers whose commits the branch holds.
func reportsOf(history loop.History) (reports []review.File) {
	for _, r := range history.After(loop.Rollback) {
		if text := map[review.Verb]string{loop.Finish: r.Words, loop.Fail: r.Content}[r.Verb]; text != "" {
			reports = append(reports, review.File{Name: "an earlier report", Content: []byte(text)})
		}
	}
	return reports
}

func (p *position) checkContract(issue loop.Issue) {
	locked := p.history.Locked()
	if difference := issue.Since(*locked); len(difference) > 0 {
		p.pause(contractChanged, "The issue was edited after it was locked. Undo that, or run \"wavegate relock %s\".\n%s", p.ID, strings.Join(difference, "\n"))
	}
	protected := p.forecast.Protected(p.contract)
	if len(protected) > 0 && !p.obstacle.Exists() && p.history.LastAbout(locked.Terms(), review.Waive).Subject != loop.ProtectedFiles {
		p.pause(loop.ProtectedFiles, "The issue's files include what the policy protects: %s. Take that out and relock, or run \"wavegate waive %s %s WORDS\".",
			prose.Listed(protected, 5), p.ID, loop.ProtectedFiles)
		p.obstacle.Content = locked.Terms()
	}
}

func (d *Desk) checkBranch(ctx context.Context, p *position) error {
	baseTip := p.Origin.Tip(p.base)
	landOrRollBack := fmt.Sprintf(`If it has landed, run "wavegate land %s COMMIT". Otherwise, "wavegate wave rollback %s --row %[1]s" starts it afresh.`, p.ID, p.plan.Name)
	step, evidence := p.history.Gate(p.now)
	switch {
	case baseTip == "":
		p.pause(unmetDependency, "The issue's base, %s, is no branch of this clone.", p.base)
	case p.now.Head == "" && !p.history.WorkerDue():
		p.pause(branchGone, "The branch %s is gone. %s", p.Branch, landOrRollBack)
	case evidence.Exists() && evidence.Review.Anchor != "":
		onBase, err := d.Repo.IsAncestor(ctx, evidence.Review.Anchor, baseTip)
		if err != nil || onBase {
			return err
		}
		p.offBase, p.now.Inputs = evidence, ""
	case step == loop.ToReview && slices.ContainsFunc(p.history.Only(loop.Review), func(r loop.Receipt) bool { return r.Head == p.now.Head && r.Review.Anchor != r.Head }):
		// Another review would find an empty diff, and send a worker to mend that.
		merged, err := d.Repo.IsAncestor(ctx, p.now.Head, baseTip)
		if merged {
			p.pause(mergedUnnoted, "%s has been merged into %s. %s", p.Branch, p.base, landOrRollBack)
		}
		return err
	}
	return nil
}

// seatSiblings gives a request the rows of its wave.
func (d *Desk) seatSiblings(ctx context.Context, s seat, request *review.Request) error {
	for _, row := range s.wave.Rows {
		history, err := d.Ledger.History(ctx, d.key, row.ID)
		if err != nil {
			return err
		} else if history.Last(loop.Land).Exists() && row.ID != s.ID {
			request.Landed = append(request.Landed, row.Branch)
		} else {
			request.Siblings = append(request.Siblings, row.Branch)
		}
	}
	return nil
}

// positions locates every row of some waves.
func (d *Desk) positions(ctx context.Context, plan *loop.LockedPlan, waves ...review.PlanWave) (all []*position, err error) {
	v, err := d.view(ctx, plan)
	if err != nil {
		return nil, err
	}
	for _, s := range seatsOf(plan, waves...) {
		p, err := d.locate(ctx, v, s)
		if err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	return all, nil
}

// start is where a worker takes the branch up.
func (p *position) start() gitops.OID { return cmp.Or(p.now.Head, p.Origin.Tip(p.base)) }
