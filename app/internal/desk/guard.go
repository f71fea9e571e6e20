package desk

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

// guard takes a wave's checkpoint, and returns the Pause that keeps the wave from starting, if one does.
// What holds only one row is left to its driver.
func (r *run) guard(ctx context.Context, wave review.PlanWave, rows []*position) (pause loop.Receipt, err error) {
	for _, p := range rows {
		if p.moved && !p.hasEnded() {
			return pause, refuse("run that plan, or take the row out of this one and lock it again", "a newer plan has row %s", p.ID)
		}
	}
	if pause = r.checkPlan(); !pause.Exists() {
		pause, err = r.checkEarlierWaves(ctx, wave)
	}
	if pause.Exists() || err != nil {
		return pause, err
	}
	for _, p := range rows {
		if p.hasEnded() {
			continue
		}
		if err := r.checkpoint(ctx, p); err != nil {
			return pause, err
		}
		passed := loop.Made(loop.Guard, "", overlaps(p, rows))
		if last := p.history.After(loop.Rollback).Last(loop.Guard, loop.Pause); !p.obstacle.Exists() && (last.Verb != loop.Guard || last.Words != passed.Words) {
			if err := r.append(ctx, p.seat, passed); err != nil {
				return pause, err
			}
		}
	}
	return pause, nil
}

// checkPlan returns a Pause unless the plan's file says what it did when it was locked.
func (r *run) checkPlan() loop.Receipt {
	file, err := readFile(r.plan.Path)
	var now review.Plan
	if err == nil {
		now, err = review.ReadPlan(file)
	}
	switch mend := fmt.Sprintf(`Undo that, or run "wavegate wave lock %s" again.`, r.plan.Path); {
	case err != nil:
		return loop.Made(loop.Pause, planChanged, fmt.Sprintf("The plan has changed since it was locked: %v. %s", err, mend))
	case loop.Digest(now) != loop.Digest(r.plan.Plan):
		return loop.Made(loop.Pause, planChanged, "The plan has changed since it was locked. "+mend)
	}
	return loop.Receipt{}
}

// checkEarlierWaves returns a Pause unless each of their rows has its receipts, and has landed.
func (r *run) checkEarlierWaves(ctx context.Context, wave review.PlanWave) (loop.Receipt, error) {
	earlier := r.plan.Waves[:slices.IndexFunc(r.plan.Waves, func(w review.PlanWave) bool { return w.Name == wave.Name })]
	rows, err := r.positions(ctx, r.plan, earlier...)
	var unmet []string
	for _, p := range rows {
		// A stacked row's base is often deleted once it has landed too.
		landing, bases := p.history.Last(loop.Land), []gitops.OID{p.Origin.Tip(p.base), p.Origin.Tip(p.Origin.DefaultBranch())}
		switch {
		case !landing.Exists():
			unmet = append(unmet, fmt.Sprintf(`Row %s hasn't landed. Merge it, and run "wavegate land %[1]s COMMIT".`, p.ID))
		case !p.history.Last(loop.Review).Exists():
			unmet = append(unmet, fmt.Sprintf("Row %s landed with no receipt of a review. To go on all the same, take it out of the plan.", p.ID))
		case bases[0] != "" && !r.isOnAny(ctx, gitops.OID(landing.Content), bases):
			unmet = append(unmet, fmt.Sprintf("Row %s landed as %s, which %s doesn't have here. Pull it, or record the landing again.", p.ID, gitops.OID(landing.Content).Short(), p.base))
		}
	}
	if len(unmet) == 0 {
		return loop.Receipt{}, err
	}
	return loop.Made(loop.Pause, unmetDependency, fmt.Sprintf("The wave %s waits for the rows before it.\n%s", wave.Name, strings.Join(unmet, "\n"))), err
}

// isOnAny reports whether git can show that one of the tips has the commit.
func (d *Desk) isOnAny(ctx context.Context, commit gitops.OID, tips []gitops.OID) bool {
	return slices.ContainsFunc(tips, func(tip gitops.OID) bool {
		has, _ := d.Repo.IsAncestor(ctx, commit, tip)
		return has
	})
}

// checkpoint notes where a rollback returns to. A branch that only the remote has is taken up from there.
func (r *run) checkpoint(ctx context.Context, p *position) error {
	if p.history.After(loop.Rollback).Last(loop.Checkpoint).Subject == p.Branch {
		return nil
	}
	checkpoint := loop.Made(loop.Checkpoint, p.Branch, "")
	if checkpoint.Head = p.now.Head; p.now.Head == "" && r.upstream != nil && r.upstream.Tip(p.Branch) != "" && !p.history.Last(loop.Rollback).Exists() {
		pin := &gitops.Pin{Branch: p.Branch, Name: p.ID}
		if r.upstream.Pin(ctx, pin); pin.Err != nil {
			return fmt.Errorf("fetch %s: %w", p.Branch, pin.Err)
		}
		if err := r.Repo.MoveBranch(ctx, p.Branch, "", pin.Tip); err != nil {
			return err
		}
		checkpoint.Head = pin.Tip
	}
	return r.append(ctx, p.seat, checkpoint)
}

// overlaps says which of the wave's other rows may change the same files.
func overlaps(p *position, rows []*position) string {
	var flags []string
	for _, other := range rows {
		if shared := p.forecast.Overlap(p.contract, other.contract); other != p && len(shared) > 0 && !other.history.Last(loop.Land).Exists() {
			flags = append(flags, fmt.Sprintf("Its files overlap those of row %s: %s.", other.ID, prose.Listed(shared, 5)))
		}
	}
	return strings.Join(flags, " ")
}
