package local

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

// The subjects of Pause receipts, in addition to loop.ProtectedFiles.
const (
	planChanged      = "plan-changed"
	contractChanged  = "contract-changed"
	unreadableIssue  = "unreadable-criteria"
	unmetDependency  = "unmet-dependency"
	branchGone       = "missing-branch"
	mergedUnrecorded = "merged"
)

// view is the branches and the policy at one moment.
type view struct {
	loop.Subject
	forecast review.Forecast
}

func (c *Clone) view(ctx context.Context, plan *loop.LockedPlan) (v view, err error) {
	v.Subject, err = c.Open(ctx, plan)
	if err != nil {
		return v, err
	}
	v.forecast, err = v.Project.Forecast(ctx)
	if err != nil {
		return v, err
	}
	return v, v.Project.Settings().Err
}

// rowState is a snapshot of a planned row: its history, its branch and what blocks it.
type rowState struct {
	view
	plannedRow
	history     loop.History
	contract    review.Contract // the locked one
	base        string
	request     review.Request
	now         loop.Now
	terms       string       // a digest of the inputs that no worker can change
	obstacle    loop.Receipt // the Pause that blocks it, if one does
	offBase     loop.Receipt // a review that is invalid only because its anchor left the base
	inNewerPlan bool         // a newer plan has taken the row over
}

func (state *rowState) hasEnded() bool {
	return state.history.Last(loop.Land).Exists() || state.history.HandedBack().Exists()
}

// pause sets the row's obstacle, unless it has one already.
func (state *rowState) pause(kind, format string, args ...any) {
	if !state.obstacle.Exists() {
		state.obstacle = loop.NewReceipt(loop.Pause, kind, fmt.Sprintf(format, args...))
		state.now.Obstacle = kind + ": " + state.obstacle.Words
	}
}

// readRowState reads a planned row's current state. It writes nothing.
func (c *Clone) readRowState(ctx context.Context, v view, s plannedRow) (*rowState, error) {
	fullHistory, err := c.Ledger.FullHistory(ctx, c.key, s.ID)
	if err != nil {
		return nil, err
	}
	state := &rowState{
		view:        v,
		plannedRow:  s,
		history:     fullHistory.In(s.plan.Name),
		inNewerPlan: fullHistory.Last(loop.Enrol).Subject != s.plan.Name,
	}
	locked := state.history.Locked()
	if locked == nil {
		return nil, fmt.Errorf("the ledger holds no lock for row %s", s.ID)
	}
	state.contract, _ = locked.Contract() // if it can't be read today, the row pauses below
	state.base = cmp.Or(state.contract.Base, v.Origin.DefaultBranch())
	state.now.Head, state.now.Policy = v.Origin.Tip(s.Branch), loop.PolicyOf(v.Project)
	if last := state.history.Binding().Last(loop.Review); state.inNewerPlan && last.Exists() {
		state.now = loop.Now{Head: last.Head, Inputs: last.Review.Inputs}
	}
	if state.inNewerPlan || state.hasEnded() {
		state.now.Policy = ""
		return state, nil
	}

	issue, err := c.readIssue(ctx, v.Project, sourceOf(s.plan, s.PlanRow))
	if err != nil {
		state.pause(unreadableIssue, "The issue can't be read: %v.", err)
		return state, ctx.Err()
	}
	state.request = review.Request{
		Branch:  s.Branch,
		Row:     s.ID,
		Wave:    s.wave.Name,
		Outputs: s.Outputs,
		Issues:  []review.Issue{issue.ForReview()},
	}
	state.history.AddReports(&state.request)
	if last := state.history.After(loop.Rollback).Last(loop.Finish); last.Words != "" && last.Head == state.now.Head {
		state.request.Report = &review.File{Name: "the worker's report", Content: []byte(last.Words)}
	}
	state.history.Govern(&state.request)
	issueTerms, lockedTerms := issue.Terms(), locked.Terms()
	terms := func(rulings string) []string {
		return []string{
			v.Project.Settings().Digest, issueTerms, lockedTerms, rulings, s.Branch, state.base, loop.Digest(s.Outputs),
		}
	}
	state.terms = loop.Digest(terms(state.history.Rulings()))
	state.now.Inputs = state.history.Inputs(func(rulings string) string {
		return loop.Digest(append(terms(rulings), loop.Digest(state.request.Report), loop.Digest(state.request.EarlierReports)))
	})
	state.checkContract(issue)
	return state, c.checkBranch(ctx, state)
}

// checkContract pauses the row if its issue was edited after the lock, or includes protected files.
func (state *rowState) checkContract(issue loop.Issue) {
	locked := state.history.Locked()
	if difference := issue.Since(*locked); len(difference) > 0 {
		state.pause(contractChanged,
			"The issue was edited after it was locked. Undo that, or run \"wavegate relock %s\".\n%s",
			state.ID, strings.Join(difference, "\n"))
	}
	protected := state.forecast.Protected(state.contract)
	if len(protected) > 0 && !state.obstacle.Exists() && !state.history.AllowsProtectedFiles() {
		state.pause(loop.ProtectedFiles,
			"The issue's files include what the policy protects: %s. "+
				"Take that out and relock, or run \"wavegate waive %s %s WORDS\".",
			prose.Listed(protected, 5), state.ID, loop.ProtectedFiles)
		state.obstacle.Content = locked.Terms()
	}
}

// checkBranch pauses the row if its branch or base is gone, or if it was merged without a record.
// It also invalidates a review whose anchor is no longer on the base.
func (c *Clone) checkBranch(ctx context.Context, state *rowState) error {
	baseTip := state.Origin.Tip(state.base)
	landOrRollBack := fmt.Sprintf(`If it has landed, run "wavegate land %s COMMIT". `+
		`Otherwise, "wavegate wave rollback %s --row %[1]s" starts it afresh.`, state.ID, state.plan.Name)
	step, evidence := state.history.Gate(state.now)
	switch {
	case baseTip == "":
		state.pause(unmetDependency, "The issue's base, %s, is no branch of this clone.", state.base)
	case state.now.Head == "" && !state.history.WorkerDue():
		state.pause(branchGone, "The branch %s is gone. %s", state.Branch, landOrRollBack)
	case evidence.Exists() && evidence.Review.Anchor != "":
		onBase, err := c.Repo.IsAncestor(ctx, evidence.Review.Anchor, baseTip)
		if err != nil || onBase {
			return err
		}
		state.offBase, state.now.Inputs = evidence, ""
	case step == loop.ToReview &&
		slices.ContainsFunc(state.history.Only(loop.Review), func(r loop.Receipt) bool {
			return r.Head == state.now.Head && r.Review.Anchor != r.Head
		}):
		// Pause a merged branch. Another review would find an empty diff, and start a worker to fix
		// that.
		merged, err := c.Repo.IsAncestor(ctx, state.now.Head, baseTip)
		if merged {
			state.pause(mergedUnrecorded, "%s has been merged into %s. %s", state.Branch, state.base, landOrRollBack)
		}
		return err
	}
	return nil
}

// addWaveSiblings adds the rows of the wave to a request, as siblings or as landed.
func (c *Clone) addWaveSiblings(ctx context.Context, s plannedRow, request *review.Request) error {
	for _, row := range s.wave.Rows {
		history, err := c.Ledger.History(ctx, c.key, row.ID)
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

// rowStates reads the state of every row of the waves.
func (c *Clone) rowStates(
	ctx context.Context, plan *loop.LockedPlan, waves ...review.PlanWave,
) (all []*rowState, err error) {
	v, err := c.view(ctx, plan)
	if err != nil {
		return nil, err
	}
	for _, s := range plannedRows(plan, waves...) {
		state, err := c.readRowState(ctx, v, s)
		if err != nil {
			return nil, err
		}
		all = append(all, state)
	}
	return all, nil
}

// start returns the commit that a worker starts from: the branch's tip or, without a branch, the
// base's.
func (state *rowState) start() gitops.OID {
	return cmp.Or(state.now.Head, state.Origin.Tip(state.base))
}
