package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/server"
	"wavegate/gitops"
	"wavegate/probe"
	"wavegate/review"
)

// App is wavegate on one machine. It touches its state folder only once it has something to keep
// there. It is safe for concurrent use.
type App struct {
	config Config
	ledger *ledger.Ledger
	hidden string // the App's key, which may lie in a folder that the sandbox shows

	mu     sync.Mutex
	runner *probe.Runner
}

// New returns an App. The caller must Close it.
func New(config Config) *App { return &App{config: config, ledger: ledger.At(config.Home)} }

// Close closes the ledger.
func (a *App) Close() error { return a.ledger.Close() }

// startRunner finds the machine's sandbox, once.
func (a *App) startRunner(ctx context.Context) (_ *probe.Runner, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.runner == nil {
		config := probe.Config{Home: a.config.Home, Mode: cmp.Or(a.config.Sandbox, probe.ModeAuto), Limits: a.config.Limits, Expose: a.config.Expose}
		if key, err := filepath.Abs(a.hidden); err == nil && a.hidden != "" {
			config.Hide = []string{key}
		}
		a.runner, err = probe.NewRunner(ctx, config)
	}
	return a.runner, err
}

// subject is a project, and its name in the ledger.
type subject = server.Subject

// reviewRow is the one path: it gives the request its past, reviews, stores the record and sweeps.
// Inputs identifies all that the verdict depends on, for a caller that wants to find it again.
func (a *App) reviewRow(ctx context.Context, s subject, request review.Request, inputs string) (*review.Record, error) {
	previous, err := a.ledger.Latest(ctx, s.Key, request.Row)
	if err != nil {
		return nil, err
	}
	if request.Iteration, request.Previous = 1, previous; previous != nil {
		request.Iteration = previous.Iteration + 1
	}
	if request.Wave != "" && len(request.Siblings)+len(request.Landed) == 0 {
		if request.Siblings, err = a.ledger.WaveBranches(ctx, s.Key, request.Wave, request.Row); err != nil {
			return nil, err
		}
	}
	record, err := a.review(ctx, s, request)
	if err != nil || record.Head == "" { // without a commit, there is nothing to remember
		return record, err
	}
	if err := a.ledger.Store(ctx, s.Key, inputs, record); err != nil {
		return nil, err
	}
	return record, nil
}

// review reviews with the operator's settings, and then sweeps, even when it was stopped.
func (a *App) review(ctx context.Context, s subject, request review.Request) (*review.Record, error) {
	request.Capabilities, request.Jobs = a.config.Capabilities, cmp.Or(request.Jobs, a.config.Jobs)
	record, err := s.Project.Review(ctx, a.startRunner, request)
	if request.Keep && err == nil {
		return record, nil
	}
	swept, sweepErr := probe.Sweep(context.WithoutCancel(ctx), s.Origin.Repo(), probe.SweepOptions{Home: a.config.Home, Expiry: probe.DefaultExpiry, SpareKept: true})
	for _, worktree := range swept {
		if worktree.Fate == probe.FateFailed {
			sweepErr = errors.Join(sweepErr, fmt.Errorf("%s: %s", worktree.Path, worktree.Reason))
		}
	}
	if record != nil && sweepErr != nil {
		record.Notes = append(record.Notes, "The sweep failed: "+sweepErr.Error())
	}
	return record, err
}

// isInput reports whether the error is a fault in what the user supplied.
func isInput(err error) bool {
	_, is := errors.AsType[*gitops.InputError](err)
	return is
}
