package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/review"
)

// plannedRow is a row of a plan, with its plan and wave.
type plannedRow struct {
	plan *loop.LockedPlan
	wave review.PlanWave
	review.PlanRow
}

func plannedRows(plan *loop.LockedPlan, waves ...review.PlanWave) (planned []plannedRow) {
	for _, wave := range waves {
		for _, row := range wave.Rows {
			planned = append(planned, plannedRow{plan, wave, row})
		}
	}
	return planned
}

// plans returns each plan as it was last locked.
func (c *Clone) plans(ctx context.Context) (map[string]*loop.LockedPlan, error) {
	locks, err := c.Ledger.All(ctx, c.key, loop.LockPlan)
	plans := map[string]*loop.LockedPlan{}
	for _, lock := range locks {
		plans[lock.Plan.Name] = lock.Plan
	}
	return plans, err
}

// findPlan returns the plan of that name with all its waves, or else the one wave of that name.
func (c *Clone) findPlan(ctx context.Context, name string) (*loop.LockedPlan, []review.PlanWave, error) {
	plans, err := c.plans(ctx)
	if err != nil {
		return nil, nil, err
	} else if plan := plans[name]; plan != nil {
		return plan, plan.Waves, nil
	}
	names := slices.Sorted(maps.Keys(plans))
	var (
		found *loop.LockedPlan
		waves []review.PlanWave
	)
	for _, plan := range names {
		for _, wave := range plans[plan].Waves {
			if wave.Name == name {
				found, waves = plans[plan], append(waves, wave)
			}
		}
	}
	switch {
	case len(waves) == 1:
		return found, waves, nil
	case len(names) == 0:
		return nil, nil, inputError(`run "wavegate wave lock PLAN" first`, "this clone has no locked plan")
	}
	return nil, nil, inputError("the locked plans are: "+strings.Join(names, ", "), "%q names no one plan or wave",
		name)
}

// findPlannedRow returns a planned row that passes test, or nil. If several plans list a row, only
// the plan that it joined last counts.
func (c *Clone) findPlannedRow(ctx context.Context, test func(plannedRow) bool) (*plannedRow, error) {
	plans, err := c.plans(ctx)
	for _, plan := range plans {
		for _, s := range plannedRows(plan, plan.Waves...) {
			if !test(s) {
				continue
			}
			if history, err := c.Ledger.History(ctx, c.key, s.ID); err != nil ||
				history.Last(loop.Enrol).Subject == plan.Name {
				return &s, err
			}
		}
	}
	return nil, err
}

// Locked is the result of locking a plan.
type Locked struct {
	review.Plan
	Notes []string `json:"notes"`
	// Contracts holds what each row is locked to, by its id.
	Contracts map[string]review.Contract `json:"contracts"`
}

// Lock locks a plan, and the contracts of the rows that are new to it. A row that was already in
// the plan keeps its contract and its state.
func (c *Clone) Lock(ctx context.Context, file review.File) (*Locked, error) {
	if err := c.refuseWorker(); err != nil {
		return nil, err
	}
	plan, err := c.readPlan(file)
	if err != nil {
		return nil, err
	}
	_ = c.fetchUpstream(ctx)
	subject, err := c.Open(ctx, plan)
	if err != nil {
		return nil, err
	}
	planned := plannedRows(plan, plan.Waves...)
	issues := make([]loop.Issue, len(planned))
	for i, s := range planned {
		issues[i], err = c.readIssue(ctx, subject.Project, sourceOf(plan, s.PlanRow))
		if err != nil {
			return nil, fmt.Errorf("row %s: %w", s.ID, err)
		}
	}
	lock := loop.Receipt{Plan: plan, Decision: review.Decision{Verb: loop.LockPlan, Subject: plan.Name}}
	lock.By, err = c.maintainer(ctx, subject)
	if err != nil {
		return nil, err
	}
	planLock, err := c.lockPlanFile(ctx, plan.Name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = planLock.Close() }()
	if err := c.Ledger.Check(ctx, c.key); err != nil {
		return nil, err
	}

	locked, receipts := &Locked{plan.Plan, []string{}, map[string]review.Contract{}}, []loop.Receipt{lock}
	for i, s := range planned {
		if s.Branch == subject.Origin.DefaultBranch() {
			return nil, inputError("give the row a branch of its own", "row %s would work on the default branch, %s",
				s.ID, s.Branch)
		}
		contract, _ := issues[i].Contract()
		locked.Contracts[s.ID] = contract
		if slices.ContainsFunc(s.wave.Rows, func(row review.PlanRow) bool { return row.Branch == contract.Base }) {
			return nil, inputError("put it in a later wave, and remove Base from its issue",
				"row %s builds on %s, and a wave's rows are worked on side by side", s.ID, contract.Base)
		}
		history, err := c.Ledger.History(ctx, c.key, s.ID)
		if err != nil {
			return nil, err
		}
		if err := refuseEmpty(issues[i], history.Locked()); err != nil {
			return nil, fmt.Errorf("row %s: %w", s.ID, err)
		}
		if was := history.After(loop.Rollback).Last(loop.Checkpoint).Subject; history.Last(loop.Enrol).Subject == plan.Name {
			if was != "" && was != s.Branch && history.After(loop.Rollback).Last(loop.Start).Exists() {
				return nil, inputError(fmt.Sprintf(`keep that name, or run "wavegate wave rollback %s --row %s" first`,
					plan.Name, s.ID), "row %s has been started on %s", s.ID, was)
			}
			if len(issues[i].Since(*history.Locked())) > 0 {
				locked.Contracts[s.ID], _ = history.Locked().Contract()
				locked.Notes = append(locked.Notes,
					fmt.Sprintf(
						`Row %s keeps the contract that it was locked to. "wavegate relock %[1]s" takes the edited one.`, s.ID))
			}
			continue
		}
		if err := c.checkNewRow(ctx, s, history, issues[i]); err != nil {
			return nil, err
		}
		receipts = append(receipts,
			loop.Receipt{Row: s.ID, Wave: s.wave.Name, Decision: review.Decision{Verb: loop.Enrol, Subject: plan.Name}},
			loop.Receipt{
				Row:      s.ID,
				Wave:     s.wave.Name,
				Issue:    &issues[i],
				Decision: review.Decision{Verb: loop.Lock, By: lock.By},
			})
	}
	if plans, err := c.plans(ctx); err != nil ||
		(len(receipts) == 1 && loop.Digest(plans[plan.Name]) == loop.Digest(plan)) {
		return locked, err
	}
	return locked, c.Ledger.AppendAll(ctx, c.key, receipts)
}

func (c *Clone) readPlan(file review.File) (*loop.LockedPlan, error) {
	read, err := review.ReadPlan(file)
	plan := &loop.LockedPlan{Plan: read, Path: pathOf(file)}
	if err == nil && plan.Path == "" {
		err = inputError("save it as a file", "a plan must be a file, so that a later change to it shows")
	}
	if err == nil && c.Policy != nil {
		plan.Policy = &loop.Text{Source: pathOf(*c.Policy)}
		plan.Policy.Body, err = c.Policy.Decode()
	}
	return plan, err
}

// checkNewRow refuses a row whose id or branch is in use, because joining a plan resets a row's
// history.
func (c *Clone) checkNewRow(ctx context.Context, s plannedRow, history loop.History, issue loop.Issue) error {
	other, err := c.findPlannedRow(ctx, func(other plannedRow) bool {
		return other.plan.Name != s.plan.Name && (other.ID == s.ID || other.Branch == s.Branch)
	})
	if err != nil {
		return err
	} else if other != nil {
		ends, err := c.Ledger.All(ctx, c.key, loop.LockPlan, loop.Close)
		ends = slices.DeleteFunc(ends, func(r loop.Receipt) bool { return r.Subject != other.plan.Name })
		if err == nil && ends.Last(loop.LockPlan, loop.Close).Verb != loop.Close {
			err = inputError(fmt.Sprintf(`give it another, or run "wavegate wave close %s" first`, other.plan.Name),
				"row %s has the id or the branch of row %s of the plan %s, which is open",
				s.ID, other.ID, other.plan.Name)
		}
		return err
	}
	hint := fmt.Sprintf(`give it another id, or run "wavegate relock %s --issue %s" first`, s.ID, issue.Source)
	switch locked := history.Locked(); {
	case history.Last(loop.Land, loop.Enrol).Exists():
	case history.HandedBack().Exists():
		return inputError(hint, "row %s was handed back", s.ID)
	case locked != nil && len(issue.Since(*locked)) > 0:
		return inputError(hint, "row %s is locked to another contract:\n%s",
			s.ID, strings.Join(issue.Since(*locked), "\n"))
	}
	return nil
}

// AsPlanned completes a request for a plan's row with its id, wave, siblings, outputs and earlier
// reports, and returns the plan. It returns nil for any other row.
func (c *Clone) AsPlanned(ctx context.Context, request *review.Request) (*loop.LockedPlan, error) {
	s, err := c.findPlannedRow(ctx, func(s plannedRow) bool {
		return s.Branch == request.Branch && (request.Row == "" || request.Row == s.ID)
	})
	if s == nil || err != nil {
		return nil, err
	}
	history, err := c.Ledger.History(ctx, c.key, s.ID)
	request.Row = s.ID
	request.Wave = cmp.Or(request.Wave, s.wave.Name)
	request.Outputs = s.Outputs
	history.AddReports(request)
	if err == nil && len(request.Siblings)+len(request.Landed) == 0 {
		err = c.addWaveSiblings(ctx, *s, request)
	}
	return s.plan, err
}

// OpenWave adds the rows of the plan or wave that a request names as its siblings, and returns the
// clone's branches and policy. It reports false if no plan or wave has that name.
func (c *Clone) OpenWave(ctx context.Context, request *review.Request) (s loop.Subject, isPlanned bool, err error) {
	plan, waves, err := c.findPlan(ctx, request.Wave)
	if _, unknown := errors.AsType[*gitops.InputError](err); unknown {
		return s, false, nil
	}
	for i := 0; i < len(waves) && err == nil; i++ {
		err = c.addWaveSiblings(ctx, plannedRow{wave: waves[i]}, request)
	}
	_ = c.fetchUpstream(ctx)
	if err == nil {
		s, err = c.Open(ctx, plan)
	}
	return s, true, err
}
