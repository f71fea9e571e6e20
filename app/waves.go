package app

import (
	"context"
	"slices"

	"wavegate/app/internal/local"
	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/review"
)

// What the loop and its waves are described by.
type (
	// Status is where a row stands.
	Status = loop.Status
	// State is the first word of a Status.
	State = loop.State
	// Row is a row with its status.
	Row = loop.Row
	// Board is the rows of a plan.
	Board = loop.Board
	// Closing accounts for every row of a plan.
	Closing = loop.Closing
	// Receipt is one step in the ledger.
	Receipt = loop.Receipt
	// Ruling is what a maintainer says about a row.
	Ruling = loop.Ruling
	// Decided is a maintainer's receipt, and the row after it.
	Decided = local.Decided
	// LockedPlan is what came of locking a plan.
	LockedPlan = local.Locked
	// WaveOptions say how a plan is run.
	WaveOptions = local.Options
	// WaveResult is how a run ended.
	WaveResult = local.Result
	// Undo is the rollback of one row.
	Undo = local.Undo
)

// The states of a row.
const (
	Pending      = loop.Pending
	InProgress   = loop.InProgress
	Validated    = loop.Validated
	Waiting      = loop.Waiting
	Unachievable = loop.Unachievable
	Landed       = loop.Landed
)

// Desk is where a clone's plans are run and its rows are decided. A name is a plan's or a wave's, and a
// row is an id or a branch.
type Desk interface {
	// Lock locks a plan, and the contracts of the rows that are new to it.
	Lock(ctx context.Context, plan review.File) (*LockedPlan, error)
	// Run takes a plan as far as it goes without a person, from wherever the last run stopped.
	Run(ctx context.Context, name string, options WaveOptions) (*WaveResult, error)
	Status(ctx context.Context, name string) (Board, error)
	// Rollback returns branches to their checkpoints unless agree fails, and keeps their commits.
	Rollback(ctx context.Context, name string, rows []string, agree func([]Undo) error) ([]Undo, error)
	Close(ctx context.Context, name string) (*Closing, error)

	Decide(ctx context.Context, row string, ruling Ruling) (*Decided, error)
	// Relock locks the row's issue as it is now or, if one is given, another.
	Relock(ctx context.Context, row string, other *review.Issue, words string) (*Decided, error)
	Land(ctx context.Context, row, commit string) (*Decided, error)

	desk() // only this package implements it, so that it may gain methods
}

type cloneDesk struct{ *local.Clone }

func (cloneDesk) desk() {}

// Desk opens a clone's desk.
func (a *App) Desk(ctx context.Context, clone Clone) (Desk, error) {
	c, err := a.openLocalClone(ctx, clone)
	return cloneDesk{c}, err
}

func (a *App) openLocalClone(ctx context.Context, clone Clone) (*local.Clone, error) {
	repo, err := a.openRepo(ctx, clone)
	if err != nil {
		return nil, err
	}
	if clone.Remote != "" && !slices.Contains(repo.Remotes(), clone.Remote) {
		_, err = repo.Remote(ctx, clone.Remote) // which says that there is none
		return nil, err
	}
	return a.localClone(clone, repo), nil
}

func (a *App) localClone(clone Clone, repo *gitops.Repo) *local.Clone {
	config := local.Config{
		Home: a.config.Home, Ledger: a.ledger, Repo: repo, Policy: clone.Policy, WorkerOf: a.config.WorkerOf, Review: a.reviewRow, Envision: a.envision,
		FetchIssue: func(ctx context.Context, number int) (review.Issue, error) { return a.FetchIssue(ctx, clone, number) },
	}
	if !clone.Local {
		config.Remote = clone.remote(repo)
	}
	return local.New(config)
}
