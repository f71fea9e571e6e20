package server

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
)

// maxJobs is how many jobs of one queue a machine takes at once. It is high because most of them
// only wait for a slot, and slots are shared fairly among repositories, while River goes by age
// alone.
const maxJobs = 2048

// workerSession is the time for which this process is registered as one ledger.Worker. It ends when
// the lease expires, or the process stops.
type workerSession struct {
	*server
	worker       *ledger.Worker
	started      time.Time
	jobs         *ledger.Queue
	peers        atomic.Pointer[ledger.PeerCapacity]
	turns        *turns
	orphanJobs   sync.Map // those that lookForOrphans has queued; it grows only just after a start or a restore
	runningAlone sync.Map // the names of the suspects that have a job here
	reviewing    sync.Map // for each ledger.LockName, the context.CancelCauseFunc of its review

	mu        sync.Mutex
	jobCounts map[repoQueue]int
	running   map[int64]bool // false marks a job that the queue lists as running here, but isn't
	waiting   map[int64]bool // the running jobs that only wait

	// Only heartbeat uses these.
	reportedWaiting []int64 // what the ledger last heard of the waiting jobs
	lastRescue      time.Time
}

// startSession registers a worker, and starts River's client under its lease.
func (s *server) startSession(ctx context.Context) (_ *workerSession, err error) {
	session := &workerSession{server: s, started: time.Now(), running: map[int64]bool{}, jobCounts: map[repoQueue]int{}}
	session.waiting, session.turns = map[int64]bool{}, newTurns(s.Lease/3, s.draining.Load)
	session.peers.Store(&ledger.PeerCapacity{})
	session.worker, err = s.Ledger.RegisterWorker(ctx, s.Lease)
	if err != nil {
		return nil, err
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(session.workEvent))
	river.AddWorker(workers, river.WorkFunc(session.workReconcile))
	river.AddWorker(workers, river.WorkFunc(session.workAdvice))
	river.AddWorker(workers, river.WorkFunc(session.workForesight))
	river.AddWorker(workers, river.WorkFunc(session.workCatchUp))
	river.AddWorker(workers, river.WorkFunc(session.workResync))
	river.AddWorker(workers, river.WorkFunc(session.workTidy))
	river.AddWorker(workers, river.WorkFunc(session.workOrphans))
	river.AddWorker(workers, river.WorkFunc(session.workDecision))
	every := func(interval time.Duration, job river.JobArgs) *river.PeriodicJob {
		return river.NewPeriodicJob(river.PeriodicInterval(interval),
			func() (river.JobArgs, *river.InsertOpts) { return job, nil }, nil)
	}
	session.jobs, err = s.Ledger.Queue(ctx, &river.Config{
		ID:         session.worker.ID,
		Workers:    workers,
		Middleware: []rivertype.Middleware{river.WorkerMiddlewareFunc(session.track), river.WorkerMiddlewareFunc(completeRedundant)},
		Queues: map[string]river.QueueConfig{
			river.QueueDefault: {MaxWorkers: 32},
			promptQueue:        {MaxWorkers: maxJobs},
			slowQueue:          {MaxWorkers: maxJobs},
		},
		PeriodicJobs: []*river.PeriodicJob{every(time.Minute, tidyJob{}), every(time.Hour, tidyJob{Whole: true})},
		// Every command has a timeout of its own, and the jobs of a dead worker are rescued by its
		// lease.
		JobTimeout:                  -1,
		RetryPolicy:                 backoff{},
		FetchCooldown:               50 * time.Millisecond,
		FetchPollInterval:           100 * time.Millisecond,
		CompletedJobRetentionPeriod: time.Hour,
		CancelledJobRetentionPeriod: time.Hour,
		Logger:                      s.riverLog(),
	})
	if err == nil { // events may have been missed before this session
		err = s.queue.Add(ctx, tidyJob{Whole: true, First: true})
	}
	if err == nil {
		err = session.jobs.Start(forge.WithLease(session.worker.Fence(session.worker.Alive()), session.worker))
	}
	if err != nil {
		return nil, errors.Join(err, session.worker.Deregister(ctx))
	}
	s.session.Store(session)
	s.Log.Info("working", "worker", session.worker.ID, "ledger", s.Ledger.String())
	return session, nil
}

// work runs one session after another until ctx ends.
func (s *server) work(ctx context.Context, session *workerSession) {
	session.run(ctx)
	for sleep(ctx, time.Second) {
		if next, err := s.startSession(ctx); err != nil {
			s.Log.Error("can't work", "error", err)
		} else {
			next.run(ctx)
		}
	}
}

// run performs the session's periodic tasks until the lease expires or ctx ends. Then it stops the
// jobs, and deregisters the worker.
func (s *workerSession) run(ctx context.Context) {
	alive := s.worker.Alive()
	var tasks sync.WaitGroup
	every := func(interval time.Duration, task func(context.Context) error) {
		tasks.Go(func() {
			for ; alive.Err() == nil; sleep(alive, interval) {
				if err := task(alive); err != nil && alive.Err() == nil {
					s.Log.Warn("the ledger doesn't answer", "worker", s.worker.ID, "error", err)
				}
			}
		})
	}
	every(s.Lease/15, s.worker.Renew) // by itself, so that no other task can delay it
	every(s.Lease/15, s.heartbeat)
	every(s.Lease, s.requeueOrphans)
	every(200*time.Millisecond, s.stopSuperseded)
	select {
	case <-alive.Done():
		s.Log.Error("stopped all jobs, which are others' by now", "worker", s.worker.ID, "error", context.Cause(alive))
		<-s.jobs.Stopped()
	case <-ctx.Done():
		s.apiSlots.close()
		s.reviewSlots.close()
		draining, cancel := context.WithTimeout(alive, s.Drain)
		defer cancel()
		_ = s.jobs.Stop(draining) // what is left is cancelled next
	}
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	if err := errors.Join(s.jobs.StopAndCancel(stopping), s.worker.Deregister(stopping)); err != nil {
		s.Log.Warn("its jobs are freed only when its lease has run out", "worker", s.worker.ID, "error", err)
	}
	tasks.Wait()
}

// heartbeat rescues the jobs of dead workers, and passes waiting reviews to workers that are idle.
func (s *workerSession) heartbeat(ctx context.Context) error {
	if err := s.rescue(ctx); err != nil {
		return err
	}
	if err := s.reportWaiting(ctx); err != nil {
		return err
	}
	idle := s.reviewSlots.load().free
	if !s.canReview() {
		idle = ledger.Unavailable
	}
	peers, err := s.worker.ReportCapacity(ctx, idle)
	s.peers.Store(&peers)
	s.reviewSlots.reject(peers.Idle)
	return err
}

// rescue makes suspects of the jobs of dead workers, and frees them. With no death it still looks once in each lease,
// since a worker can take jobs until it notices that it was removed.
func (s *workerSession) rescue(ctx context.Context) error {
	if hasDead, err := s.noteDeaths(ctx); err != nil || (!hasDead && time.Since(s.lastRescue) < s.Lease) {
		return err
	}
	s.lastRescue = time.Now()
	rescued, err := s.worker.Rescue(ctx)
	if rescued > 0 {
		s.metrics.rescues.Add(float64(rescued))
		s.Log.Warn("rescued the jobs of a worker that fell silent", "jobs", rescued)
	}
	return err
}

// markWaiting notes that a job only waits, until stop is called.
func (s *workerSession) markWaiting(job int64) (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting[job] = true
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.waiting, job)
	}
}

// reportWaiting tells the ledger which jobs only wait, so that a backlog doesn't come under suspicion at a death.
func (s *workerSession) reportWaiting(ctx context.Context) (err error) {
	s.mu.Lock()
	waiting := slices.Sorted(maps.Keys(s.waiting))
	s.mu.Unlock()
	if !slices.Equal(waiting, s.reportedWaiting) {
		if err = s.worker.ReportWaiting(ctx, waiting); err == nil {
			s.reportedWaiting = waiting
		}
	}
	return err
}

func (s *server) canReview() bool { return !s.draining.Load() && s.checkDisk() == nil }

// shouldYield reports whether a review should be left to another worker, which could start it
// sooner or is the only one able to.
func (s *workerSession) shouldYield() bool {
	peers := s.peers.Load()
	return (peers.Idle > 0 && s.reviewSlots.load().free == 0) || (peers.Available > 0 && !s.canReview())
}

// stopSuperseded cancels this worker's reviews that a newer event has made obsolete.
func (s *workerSession) stopSuperseded(ctx context.Context) error {
	isIdle := true
	for range s.reviewing.Range {
		isIdle = false
	}
	if isIdle {
		return nil
	}
	lockNames, err := s.worker.Superseded(ctx)
	for _, lockName := range lockNames {
		found, _ := s.reviewing.Load(lockName)
		if interrupt, ok := found.(context.CancelCauseFunc); ok {
			interrupt(errSuperseded)
		}
	}
	return err
}

// track is River middleware that records which jobs are running in this process.
func (s *workerSession) track(ctx context.Context, job *rivertype.JobRow, work func(context.Context) error) error {
	s.mu.Lock()
	s.running[job.ID] = true
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.running, job.ID)
	}()
	return work(ctx)
}

// requeueOrphans requeues the jobs that the queue lists as running here although they have ended.
// That happens when River can't store a result, as on a full disk. A job must be seen in that state
// twice, since it may be just starting or ending.
func (s *workerSession) requeueOrphans(ctx context.Context) error {
	ids, err := s.worker.Jobs(ctx)
	if err != nil {
		return err
	}
	var orphans []int64
	s.mu.Lock()
	before := s.running
	s.running = maps.Clone(before)
	maps.DeleteFunc(s.running, func(_ int64, isRunning bool) bool { return !isRunning })
	for _, id := range ids {
		if isRunning, seen := before[id]; !seen {
			s.running[id] = false
		} else if !isRunning {
			orphans = append(orphans, id)
		}
	}
	s.mu.Unlock()
	for _, id := range orphans {
		err = errors.Join(err, s.worker.Requeue(ctx, id))
	}
	return err
}
