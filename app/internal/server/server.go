// Package server is the GitHub App: it takes webhooks, queues what they call for, and publishes verdicts.
//
// An event only says "look at this". A look reads the present state from GitHub and the ledger, reviews
// if that is new, and writes only the difference. So events may come twice, late or out of order.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/review"
)

// Config is what a server is made of.
type Config struct {
	App     *forge.App
	Secret  string
	Ledger  *ledger.Ledger
	Stores  string        // the folder of the bare stores
	Workers int           // reviews at once
	Quiet   time.Duration // how long a branch must rest before it is reviewed
	Log     *slog.Logger
	// Review is the path that both doors share. It stores the record under inputs.
	Review func(ctx context.Context, subject loop.Subject, request review.Request, inputs string) (*review.Record, error)
	Matrix func(ctx context.Context, subject loop.Subject, request review.MatrixRequest, build *review.BuildRequest) (*review.Matrix, error)
}

type server struct {
	Config
	queue    *ledger.Queue
	lanes    lanes
	slots    slots
	metrics  *metrics
	projects sync.Map // each repository's last *review.Project, for when git is down
	// concluding orders the conclusions of checks, which rows at one commit share.
	concluding sync.Mutex
}

// Run serves until ctx ends. Reviews that are running then are stopped, and resume at the next start.
func Run(ctx context.Context, config Config, listener net.Listener) (err error) {
	s := &server{Config: config, metrics: newMetrics(), slots: slots{free: config.Workers}}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(s.workEvent))
	river.AddWorker(workers, river.WorkFunc(s.workLook))
	river.AddWorker(workers, river.WorkFunc(s.workAdvice))
	river.AddWorker(workers, river.WorkFunc(s.workForesight))
	river.AddWorker(workers, river.WorkFunc(s.workTidy))
	tidy := func() (river.JobArgs, *river.InsertOpts) { return tidyJob{}, nil }
	s.queue, err = config.Ledger.Queue(ctx, &river.Config{
		Workers:      workers,
		Queues:       map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 4}, lookQueue: {MaxWorkers: config.Workers + waitingLooks}},
		PeriodicJobs: []*river.PeriodicJob{river.NewPeriodicJob(river.PeriodicInterval(time.Hour), tidy, &river.PeriodicJobOpts{RunOnStart: true})},
		// Every command has a timeout of its own, and TakeOver frees the jobs of a dead server.
		JobTimeout: -1, RetryPolicy: backoff{}, FetchCooldown: 10 * time.Millisecond, FetchPollInterval: 100 * time.Millisecond,
		Logger: slog.New(errorsOnly{config.Log.Handler()}),
	})
	if err != nil {
		return err
	}
	release, err := config.Ledger.TakeOver(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	if err := s.queue.Start(context.WithoutCancel(ctx)); err != nil {
		return err
	}

	web := &http.Server{Handler: s.routes(), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	s.Log.Info("serving", "address", listener.Addr().String())
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.Log.Info("stopping")
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return errors.Join(err, web.Shutdown(stopping), s.queue.StopAndCancel(stopping))
}

// errorsOnly keeps River's routine messages out of the log.
type errorsOnly struct{ slog.Handler }

func (errorsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }
