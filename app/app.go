package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/probe"
	"wavegate/review"
)

// App is wavegate on one machine. It creates its state folder only when it has something to store.
// It is safe for concurrent use.
type App struct {
	config Config
	ledger *ledger.Ledger
	// hidden lists the server's secret files, which the sandbox must not show, and secrets lists
	// the values to redact from commands' output.
	hidden, secrets []string
	grants          grants

	mu     sync.Mutex
	runner *probe.Runner
}

// New returns an App. The caller must Close it.
func New(config Config) (_ *App, err error) {
	a := &App{config: config, ledger: ledger.InHome(config.Home)}
	if config.DatabaseURL != "" {
		a.ledger, err = ledger.InPostgres(config.DatabaseURL)
	}
	return a, err
}

// Close closes the ledger.
func (a *App) Close() error { return a.ledger.Close() }

// startRunner finds the machine's sandbox, once.
func (a *App) startRunner(ctx context.Context) (_ *probe.Runner, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.runner == nil {
		a.runner, err = probe.NewRunner(ctx, probe.Config{
			Home:    a.config.Home,
			Mode:    cmp.Or(a.config.Sandbox, probe.ModeAuto),
			Limits:  a.config.Limits,
			Expose:  a.config.Expose,
			Hide:    a.hidden,
			Secrets: a.secrets,
		})
	}
	return a.runner, err
}

// runnerFor returns the runner for a repository, with the network access and the credentials that
// the operator grants its setup commands.
func (a *App) runnerFor(s loop.Subject) review.Runner {
	return func(ctx context.Context) (*probe.Runner, error) {
		runner, err := a.startRunner(ctx)
		if err != nil {
			return nil, err
		}
		return runner.With(probe.Access{Hosts: a.config.SetupHosts}).With(a.grants.of(s)), nil
	}
}

// reviewRow reviews a row, sweeps its worktrees and stores the record. Both the server and waves
// use it. Inputs is a digest of everything that the verdict depends on, by which the gate finds the
// review.
func (a *App) reviewRow(
	ctx context.Context, s loop.Subject, request review.Request, inputs string,
) (*review.Record, error) {
	record, err := a.reviewWithHistory(ctx, s, request)
	if err != nil {
		return nil, err
	}
	return record, a.storeReview(ctx, s, request, record, loop.ReviewReceipt(record, inputs, s.Project.Needs(record)))
}

// reviewWithHistory reviews a row, and compares the result with its last review. It stores no
// record.
func (a *App) reviewWithHistory(ctx context.Context, s loop.Subject, request review.Request) (*review.Record, error) {
	history, err := a.ledger.History(ctx, s.Key, request.Row)
	if err != nil {
		return nil, err
	}
	request.Previous, err = a.ledger.RecordOf(ctx, history.LastReview())
	if err != nil {
		return nil, err
	}
	if err := a.reread(ctx, s, history, &request); err != nil {
		return nil, err
	}
	request.Declared = append(history.Declared(), request.Declared...)
	request.Iteration = 1
	if request.Previous != nil {
		request.Iteration = request.Previous.Iteration + 1
	}
	request.Judge, err = a.judgeFor(ctx, s)
	if err != nil {
		return nil, err
	}
	if a.config.WorkerOf == "" && !request.WorkingTree { // a check of one's own work isn't shown on the pages
		defer a.showRunning(ctx, s.Key, &request)()
	}
	return a.review(ctx, s, request)
}

// reread restates what was stored about a row's criteria in today's reading of its locked issue.
func (a *App) reread(ctx context.Context, s loop.Subject, history loop.History, request *review.Request) (err error) {
	locks := history
	// A further branch or pull request for an issue has its lock in the issue's own row.
	if issues := request.Issues; !request.NoRow && history.Locked() == nil && len(issues) == 1 && issues[0].Locked != nil {
		locks, err = a.ledger.History(ctx, s.Key, issues[0].Number)
		if err != nil {
			return err
		}
	}
	return history.Reread(request, locks, func(of loop.Receipt) (*review.Record, error) { return a.ledger.RecordOf(ctx, of) })
}

// storeReview stores a record with its receipt, and updates the repository's lessons. It skips a
// record that has no commit.
func (a *App) storeReview(
	ctx context.Context, s loop.Subject, request review.Request, record *review.Record, receipt loop.Receipt,
) error {
	if record.Head == "" {
		return nil
	}
	receipt.Review.Policy = loop.PolicyOf(s.Project)
	receipt.Review.NoRow = request.NoRow || request.MergeGroup
	if receipt.Review.NoRow {
		receipt.Review.Needs = review.Needs{}
	} else if len(request.Issues) == 0 { // there is no task to write a plan for
		receipt.Review.Needs.Plan, receipt.Review.Needs.Nod = false, false
	}
	history, err := a.ledger.History(ctx, s.Key, record.Row)
	if err != nil {
		return err
	}
	var next []loop.Receipt
	if !s.Project.Settings().Observe {
		next = history.Unmeetable(receipt, record)
	}
	if err := a.ledger.Store(ctx, s.Key, receipt, record, next...); err != nil || len(receipt.Review.Blocked) == 0 {
		return err
	}
	return a.ledger.Learn(ctx, s.Key)
}

// review reviews with the operator's settings, and then sweeps, even when it was stopped.
func (a *App) review(ctx context.Context, s loop.Subject, request review.Request) (*review.Record, error) {
	request.Capabilities, request.Jobs = a.config.Capabilities, cmp.Or(request.Jobs, a.config.Jobs)
	if !s.Fork { // a fork's setup may get less access, so its runs at the anchor can't be shared
		request.Memo = a.anchorRunCache()
	}
	record, err := s.Project.Review(ctx, a.runnerFor(s), request)
	if request.Keep && err == nil {
		return record, nil
	}
	if sweepErr := a.sweepAfter(ctx, s); record != nil && sweepErr != nil {
		record.Notes = append(record.Notes, "The sweep failed: "+sweepErr.Error())
	}
	return record, err
}

func (a *App) sweepAfter(ctx context.Context, s loop.Subject) error {
	swept, err := probe.Sweep(context.WithoutCancel(ctx), s.Origin.Repo(), probe.SweepOptions{
		Home: a.config.Home, Expiry: probe.DefaultExpiry, SpareKept: true,
	})
	for _, worktree := range swept {
		if worktree.Fate == probe.FateFailed {
			err = errors.Join(err, fmt.Errorf("%s: %s", worktree.Path, worktree.Reason))
		}
	}
	return err
}

// isInput reports whether the error is a fault in what the user supplied.
func isInput(err error) bool {
	_, is := errors.AsType[*gitops.InputError](err)
	return is
}
