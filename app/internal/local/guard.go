package local

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/internal/prose"
	"wavegate/review"
)

// guard runs the checks before a wave starts, and records each row's checkpoint. It returns a Pause
// receipt if the whole wave must wait. A row's own obstacles are left to its driver.
func (r *run) guard(ctx context.Context, wave review.PlanWave, rows []*rowState) (pause loop.Receipt, err error) {
	for _, state := range rows {
		if state.inNewerPlan && !state.hasEnded() {
			return pause, inputError("run that plan, or take the row out of this one and lock it again",
				"a newer plan has row %s", state.ID)
		}
	}
	pause = r.checkPlan()
	if !pause.Exists() {
		pause, err = r.checkEarlierWaves(ctx, wave)
	}
	if pause.Exists() || err != nil {
		return pause, err
	}
	for _, state := range rows {
		if state.hasEnded() {
			continue
		}
		if err := r.checkpoint(ctx, state); err != nil {
			return pause, err
		}
		passed := loop.NewReceipt(loop.Guard, "", overlaps(state, rows))
		if last := state.history.After(loop.Rollback).Last(loop.Guard, loop.Pause); !state.obstacle.Exists() &&
			(last.Verb != loop.Guard || last.Words != passed.Words) {
			if err := r.append(ctx, state.plannedRow, passed); err != nil {
				return pause, err
			}
		}
	}
	return pause, nil
}

// checkPlan returns a Pause receipt if the plan's file has changed since it was locked.
func (r *run) checkPlan() loop.Receipt {
	file, err := readFile(r.plan.Path)
	var now review.Plan
	if err == nil {
		now, err = review.ReadPlan(file)
	}
	switch hint := fmt.Sprintf(`Undo that, or run "wavegate wave lock %s" again.`, r.plan.Path); {
	case err != nil:
		return loop.NewReceipt(loop.Pause, planChanged,
			fmt.Sprintf("The plan has changed since it was locked: %v. %s", err, hint))
	case loop.Digest(now) != loop.Digest(r.plan.Plan):
		return loop.NewReceipt(loop.Pause, planChanged, "The plan has changed since it was locked. "+hint)
	}
	return loop.Receipt{}
}

// checkEarlierWaves returns a Pause receipt unless every row of the earlier waves has been reviewed
// and has landed.
func (r *run) checkEarlierWaves(ctx context.Context, wave review.PlanWave) (loop.Receipt, error) {
	earlier := r.plan.Waves[:slices.IndexFunc(r.plan.Waves, func(w review.PlanWave) bool {
		return w.Name == wave.Name
	})]
	rows, err := r.rowStates(ctx, r.plan, earlier...)
	var unmet []string
	for _, state := range rows {
		// Accept the default branch too, since a stacked row's base is often deleted once it has
		// landed.
		landing := state.history.Last(loop.Land)
		bases := []gitops.OID{state.Origin.Tip(state.base), state.Origin.Tip(state.Origin.DefaultBranch())}
		switch {
		case !landing.Exists():
			unmet = append(unmet,
				fmt.Sprintf(`Row %s hasn't landed. Merge it, and run "wavegate land %[1]s COMMIT".`, state.ID))
		case !state.history.Last(loop.Review).Exists():
			unmet = append(unmet,
				fmt.Sprintf(
					"Row %s landed with no receipt of a review. To go on all the same, take it out of the plan.",
					state.ID))
		case bases[0] != "" && !r.isOnAny(ctx, gitops.OID(landing.Content), bases):
			unmet = append(unmet,
				fmt.Sprintf("Row %s landed as %s, which %s doesn't have here. Pull it, or record the landing again.",
					state.ID, gitops.OID(landing.Content).Short(), state.base))
		}
	}
	if len(unmet) == 0 {
		return loop.Receipt{}, err
	}
	return loop.NewReceipt(loop.Pause, unmetDependency,
		fmt.Sprintf("The wave %s waits for the rows before it.\n%s", wave.Name, strings.Join(unmet, "\n"))), err
}

// isOnAny reports whether git can show that one of the tips has the commit.
func (c *Clone) isOnAny(ctx context.Context, commit gitops.OID, tips []gitops.OID) bool {
	return slices.ContainsFunc(tips, func(tip gitops.OID) bool {
		has, _ := c.Repo.IsAncestor(ctx, commit, tip)
		return has
	})
}

// checkpoint records the commit to which a rollback returns the row's branch. If only the remote
// has the branch, it first creates the local one from there.
func (r *run) checkpoint(ctx context.Context, state *rowState) error {
	if state.history.After(loop.Rollback).Last(loop.Checkpoint).Subject == state.Branch {
		return nil
	}
	checkpoint := loop.NewReceipt(loop.Checkpoint, state.Branch, "")
	checkpoint.Head = state.now.Head
	if state.now.Head == "" && r.upstream != nil && r.upstream.Tip(state.Branch) != "" &&
		!state.history.Last(loop.Rollback).Exists() {
		pin := &gitops.Pin{Branch: state.Branch, Name: state.ID}
		r.upstream.Pin(ctx, pin)
		if pin.Err != nil {
			return fmt.Errorf("fetch %s: %w", state.Branch, pin.Err)
		}
		if err := r.Repo.MoveBranch(ctx, state.Branch, "", pin.Tip); err != nil {
			return err
		}
		checkpoint.Head = pin.Tip
	}
	return r.append(ctx, state.plannedRow, checkpoint)
}

// overlaps says which of the wave's other rows may change the same files.
func overlaps(state *rowState, rows []*rowState) string {
	var flags []string
	for _, other := range rows {
		if shared := state.forecast.Overlap(state.contract, other.contract); other != state && len(shared) > 0 &&
			!other.history.Last(loop.Land).Exists() {
			flags = append(flags,
				fmt.Sprintf("Its files overlap those of row %s: %s.", other.ID, prose.Listed(shared, 5)))
		}
	}
	return strings.Join(flags, " ")
}
