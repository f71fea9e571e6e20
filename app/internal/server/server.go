// Package server is the GitHub App: it receives webhooks, queues jobs for them, and publishes
// verdicts.
//
// An event only says which target may have changed. A reconcile job then reads the current state
// from GitHub and the ledger, reviews it if it is new, and writes only the difference. Events may
// therefore arrive twice, late or out of order, and any job may be interrupted and run again, on
// any machine.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/riverqueue/river"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/app/internal/markdown"
	"wavegate/gitops"
	"wavegate/review"
)

// Role is the part of the work that one process does.
type Role string

// The roles, as WAVEGATE_ROLE spells them.
const (
	All      Role = "all"
	Receiver Role = "receiver" // stores deliveries, and runs nothing
	Worker   Role = "worker"   // does jobs, and takes no deliveries
)

// Tuning is what the operator may adjust.
type Tuning struct {
	Role    Role
	Workers int           // reviews at once
	Quiet   time.Duration // how long pushes to a branch must pause before it is reviewed
	Lease   time.Duration // how long a silent worker counts as alive
	Drain   time.Duration // how long running reviews may go on after the signal to stop
	Rate    int           // deliveries a second, from one repository
	Storage uint64        // bytes for git stores, and as many again for build caches
}

// Config holds a server's settings and dependencies.
type Config struct {
	Tuning
	App     *forge.App
	Secret  string
	Ledger  *ledger.Ledger
	Home    string
	Reserve uint64 // bytes of the disk that must stay free
	Log     *slog.Logger
	Pages   http.Handler
	// IssueCommand prints the issue for another tracker's key. It may be empty.
	IssueCommand string
	// Link returns the address of a review's page, or "" if there is none.
	Link func(repo int64, row string, head gitops.OID) string
	// Markdown renders what is posted on GitHub.
	Markdown markdown.Renderer
	// Review reviews a row, and stores the record under inputs. The command line uses the same
	// function.
	Review func(
		ctx context.Context, subject loop.Subject, request review.Request, inputs string,
	) (*review.Record, error)
	// Matrix predicts a wave's merges. If build is not nil, it also verifies the rows together.
	Matrix func(
		ctx context.Context, subject loop.Subject, request review.MatrixRequest, build *review.BuildRequest,
	) (*review.Matrix, error)
}

const (
	// maxAPIJobs is how many jobs may call GitHub and git at once, and maxAPIJobsPerRepo is how
	// many of those may belong to one repository.
	maxAPIJobs, maxAPIJobsPerRepo = 12, 4
	// stopTimeout limits the shutdown that follows the drain.
	stopTimeout = 30 * time.Second
)

// server is the state that a process keeps across its worker sessions.
type server struct {
	Config
	queue       *ledger.Queue
	intake      intake
	apiSlots    slots // held while a job calls GitHub or git, but not during its review
	reviewSlots slots // held during a review
	stores      stores
	metrics     *metrics
	projects    sync.Map // each repository's last *review.Project, for when git is down
	session     atomic.Pointer[workerSession]
	draining    atomic.Bool
}

// Run serves until ctx ends, and then lets running reviews finish for up to Drain. Reviews that
// take longer start again on another machine, or at the next start.
func Run(ctx context.Context, config Config, listener net.Listener) (err error) {
	s := &server{
		Config:      config,
		intake:      newIntake(config.Rate),
		stores:      stores{dir: filepath.Join(config.Home, "stores")},
		apiSlots:    slots{free: maxAPIJobs, maxPerRepo: maxAPIJobsPerRepo},
		reviewSlots: slots{free: config.Workers, maxPerRepo: config.Workers},
	}
	s.queue, err = config.Ledger.Queue(ctx, &river.Config{Logger: s.riverLog()})
	if err != nil {
		return err
	}
	s.metrics = s.newMetrics()
	config.App.Observe(s.metrics.observeResponse)

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var working sync.WaitGroup
	if config.Role != Receiver {
		release, err := lockHome(config.Home)
		if err != nil {
			return err
		}
		defer release()
		first, err := s.startSession(ctx)
		if err != nil {
			return err
		}
		working.Go(func() { s.work(ctx, first) })
		working.Go(func() { s.runHousekeeping(ctx) })
	}

	web := &http.Server{
		Handler:           s.routes(),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	s.Log.Info("serving", "address", listener.Addr().String())
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	// Keep accepting deliveries during the drain, since they only need to be stored.
	s.draining.Store(true)
	s.Log.Info("draining", "for", config.Drain.String())
	stop()
	working.Wait()
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	return errors.Join(err, web.Shutdown(stopping))
}

// lockHome takes a file lock, so that only one process runs jobs from a state folder.
func lockHome(home string) (release func(), err error) {
	lock := flock.New(filepath.Join(home, "server.lock"))
	if alone, err := lock.TryLock(); err != nil {
		return nil, &gitops.InputError{
			Problem: err.Error(), Mend: "set WAVEGATE_HOME to a folder that you can write to",
		}
	} else if !alone {
		return nil, &gitops.InputError{
			Problem: "another wavegate serves from " + home,
			Mend:    "stop it, or give this one a WAVEGATE_HOME of its own",
		}
	}
	return func() { _ = lock.Unlock() }, nil
}

func (s *server) riverLog() *slog.Logger { return slog.New(errorsOnly{s.Log.Handler()}) }

// errorsOnly keeps River's routine messages out of the log.
type errorsOnly struct{ slog.Handler }

func (errorsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }

// sleep waits, and reports false if ctx ended first.
func sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}
