package app

import (
	"context"
	"slices"

	"wavegate/app/internal/local"
	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/review"
)

// The types that describe rows and waves.
type (
	// Status is a row's state, with its details.
	Status = loop.Status
	// State is how far a row has come.
	State = loop.State
	// Row is a row with its status.
	Row = loop.Row
	// Board is the rows of a plan.
	Board = loop.Board
	// Closing is the final report on a plan's rows.
	Closing = loop.Closing
	// Receipt is one step in the ledger.
	Receipt = loop.Receipt
	// Ruling is a maintainer's decision about a row.
	Ruling = loop.Ruling
	// Decided is a maintainer's receipt, and the row after it.
	Decided = local.Decided
	// LockedPlan is the result of locking a plan.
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

// Desk runs a clone's plans, and records decisions about its rows. Package internal/local
// implements it. A name is a plan's or a wave's, and a row is given by its id or its branch.
type Desk interface {
	// Lock locks a plan, and the contracts of the rows that are new to it.
	Lock(ctx context.Context, plan review.File) (*LockedPlan, error)
	// Run works on a plan until it is done or needs a person. It resumes where the last run
	// stopped.
	Run(ctx context.Context, name string, options WaveOptions) (*WaveResult, error)
	// Status returns the state of every row of a plan or a wave.
	Status(ctx context.Context, name string) (Board, error)
	// Rollback returns branches to their checkpoints unless agree fails, and keeps their commits.
	Rollback(ctx context.Context, name string, rows []string, agree func([]Undo) error) ([]Undo, error)
	// Close builds the final report, and records the closing if nothing keeps the wave open.
	Close(ctx context.Context, name string) (*Closing, error)

	// Decide records a maintainer's ruling on a row.
	Decide(ctx context.Context, row string, ruling Ruling) (*Decided, error)
	// Relock locks the row's issue as it is now or, if one is given, another.
	Relock(ctx context.Context, row string, other *review.Issue, words string) (*Decided, error)
	// Land records that a row was merged as a commit.
	Land(ctx context.Context, row, commit string) (*Decided, error)

	desk() // only this package implements it, so that it may gain methods
}

type cloneDesk struct{ *local.Clone }

func (cloneDesk) desk() {}

// Desk opens a clone for running plans and recording decisions.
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
		_, err = repo.Remote(ctx, clone.Remote) // only to get the error for an unknown remote
		return nil, err
	}
	return a.localClone(clone, repo), nil
}

func (a *App) localClone(clone Clone, repo *gitops.Repo) *local.Clone {
	config := local.Config{
		Home:     a.config.Home,
		Ledger:   a.ledger,
		Repo:     repo,
		Policy:   clone.Policy,
		WorkerOf: a.config.WorkerOf,
		Review:   a.reviewRow,
		Envision: a.envision,
		FetchIssue: func(ctx context.Context, project *review.Project, id string) (review.Issue, error) {
			return a.issueByID(ctx, clone, project, id)
		},
	}
	if !clone.Local {
		config.Remote = clone.remote(repo)
	}
	return local.New(config)
}
