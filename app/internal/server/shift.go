package server

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
)

// mostJobs is how many jobs of one queue a machine takes at once. Nearly all of them only wait for a slot,
// and slots are handed out fairly, where River goes by age alone.
const mostJobs = 2048

// shift is this process's time as one worker. It ends with the lease, or with the process.
type shift struct {
	*server
	worker    *ledger.Worker
	jobs      *ledger.Queue
	others    atomic.Pointer[ledger.Others]
	reviewing sync.Map // for each ledger.Lane, the context.CancelCauseFunc of its review

	mu      sync.Mutex
	visits  map[visitor]int
	running map[int64]bool // false for a job that the queue takes to be running here, and that isn't
}

func (s *server) beginShift(ctx context.Context) (_ *shift, err error) {
	sh := &shift{server: s, running: map[int64]bool{}, visits: map[visitor]int{}}
	sh.others.Store(&ledger.Others{})
	if sh.worker, err = s.Ledger.Join(ctx, s.Lease); err != nil {
		return nil, err
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(sh.workEvent))
	river.AddWorker(workers, river.WorkFunc(sh.workLook))
	river.AddWorker(workers, river.WorkFunc(sh.workAdvice))
	river.AddWorker(workers, river.WorkFunc(sh.workForesight))
	river.AddWorker(workers, river.WorkFunc(sh.workCatchUp))
	river.AddWorker(workers, river.WorkFunc(sh.workReconcile))
	river.AddWorker(workers, river.WorkFunc(sh.workTidy))
	every := func(interval time.Duration, job river.JobArgs) *river.PeriodicJob {
		return river.NewPeriodicJob(river.PeriodicInterval(interval), func() (river.JobArgs, *river.InsertOpts) { return job, nil }, nil)
	}
	sh.jobs, err = s.Ledger.Queue(ctx, &river.Config{
		ID: sh.worker.ID, Workers: workers, Middleware: []rivertype.Middleware{river.WorkerMiddlewareFunc(sh.track)},
		Queues:       map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 32}, promptQueue: {MaxWorkers: mostJobs}, slowQueue: {MaxWorkers: mostJobs}},
		PeriodicJobs: []*river.PeriodicJob{every(time.Minute, tidyJob{}), every(time.Hour, tidyJob{Whole: true})},
		// Every command has a timeout of its own, and the jobs of a dead worker are rescued by its lease.
		JobTimeout: -1, RetryPolicy: backoff{}, FetchCooldown: 50 * time.Millisecond, FetchPollInterval: 100 * time.Millisecond,
		CompletedJobRetentionPeriod: time.Hour, CancelledJobRetentionPeriod: time.Hour, Logger: s.riverLog(),
	})
	if err == nil { // there is no telling what happened before this shift
		err = s.queue.Add(ctx, tidyJob{Whole: true})
	}
	if err == nil {
		err = sh.jobs.Start(forge.Under(sh.worker.Fence(sh.worker.Alive()), sh.worker))
	}
	if err != nil {
		return nil, errors.Join(err, sh.worker.Leave(ctx))
	}
	s.shift.Store(sh)
	s.Log.Info("working", "worker", sh.worker.ID, "ledger", s.Ledger.String())
	return sh, nil
}

// work does one shift after another until ctx ends.
func (s *server) work(ctx context.Context, sh *shift) {
	for sh.run(ctx); pause(ctx, time.Second); {
		if next, err := s.beginShift(ctx); err != nil {
			s.Log.Error("can't work", "error", err)
		} else {
			next.run(ctx)
		}
	}
}

func (s *shift) run(ctx context.Context) {
	alive := s.worker.Alive()
	var chores sync.WaitGroup
	every := func(interval time.Duration, chore func(context.Context) error) {
		chores.Go(func() {
			for ; alive.Err() == nil; pause(alive, interval) {
				if err := chore(alive); err != nil && alive.Err() == nil {
					s.Log.Warn("the ledger doesn't answer", "worker", s.worker.ID, "error", err)
				}
			}
		})
	}
	every(s.Lease/15, s.beat)
	every(s.Lease, s.giveBackStrays)
	every(200*time.Millisecond, s.stopSuperseded)
	select {
	case <-alive.Done():
		s.Log.Error("stopped all jobs, which are others' by now", "worker", s.worker.ID, "error", context.Cause(alive))
		<-s.jobs.Stopped()
	case <-ctx.Done():
		s.talk.close()
		s.slots.close()
		draining, cancel := context.WithTimeout(alive, s.Drain)
		defer cancel()
		_ = s.jobs.Stop(draining) // what is left is cancelled next
	}
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTime)
	defer cancel()
	if err := errors.Join(s.jobs.StopAndCancel(stopping), s.worker.Leave(stopping)); err != nil {
		s.Log.Warn("its jobs are freed only when its lease has run out", "worker", s.worker.ID, "error", err)
	}
	chores.Wait()
}

// beat renews the lease, rescues the jobs of the dead, and leaves waiting reviews to workers that are idle.
func (s *shift) beat(ctx context.Context) error {
	if err := s.worker.Renew(ctx); err != nil {
		return err
	}
	rescued, err := s.worker.Rescue(ctx)
	if err != nil {
		return err
	} else if rescued > 0 {
		s.metrics.rescues.Add(float64(rescued))
		s.Log.Warn("rescued the jobs of a worker that fell silent", "jobs", rescued)
	}
	idle := s.slots.load().free
	if !s.isFit() {
		idle = ledger.Unfit
	}
	others, err := s.worker.Offer(ctx, idle)
	s.others.Store(&others)
	s.slots.turnAway(others.Idle)
	return err
}

func (s *server) isFit() bool { return !s.draining.Load() && s.diskTrouble() == nil }

// leavesToOthers reports whether another worker could review sooner, or at all.
func (s *shift) leavesToOthers() bool {
	others := s.others.Load()
	return (others.Idle > 0 && s.slots.load().free == 0) || (others.Fit > 0 && !s.isFit())
}

func (s *shift) stopSuperseded(ctx context.Context) error {
	lanes, err := s.worker.Superseded(ctx)
	for _, lane := range lanes {
		found, _ := s.reviewing.Load(lane)
		if interrupt, ok := found.(context.CancelCauseFunc); ok {
			interrupt(errSuperseded)
		}
	}
	return err
}

func (s *shift) track(ctx context.Context, job *rivertype.JobRow, work func(context.Context) error) error {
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

// giveBackStrays frees the jobs whose end River gave up storing, as it does when the disk is full. A job
// counts as such once it has been found so twice.
func (s *shift) giveBackStrays(ctx context.Context) error {
	ids, err := s.worker.Jobs(ctx)
	if err != nil {
		return err
	}
	var strays []int64
	s.mu.Lock()
	before := s.running
	s.running = maps.Clone(before)
	maps.DeleteFunc(s.running, func(_ int64, isRunning bool) bool { return !isRunning })
	for _, id := range ids {
		if isRunning, seen := before[id]; !seen {
			s.running[id] = false
		} else if !isRunning {
			strays = append(strays, id)
		}
	}
	s.mu.Unlock()
	for _, id := range strays {
		err = errors.Join(err, s.worker.GiveBack(ctx, id))
	}
	return err
}
