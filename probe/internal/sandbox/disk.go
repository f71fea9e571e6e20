package sandbox

import (
	"cmp"
	"context"
	"errors"
	"time"

	"wavegate/internal/disk"
)

var errFilled = errors.New("the worktree takes more of the disk than WAVEGATE_LIMIT_DISK allows")

// diskWatcher watches the disk while a command runs. Without privileges there are no quotas, so a command can
// overshoot by what it writes between two looks.
type diskWatcher struct {
	dir    string
	limits Limits
	free   uint64 // at the last look
	taken  uint64 // by anybody, since the site was last measured
}

// check returns errFilled if the site is over its limit, and another error if the disk is nearly full. A
// command that fails on a full disk says nothing about its branch, and on the control it would be evidence.
func (s *diskWatcher) check() error {
	free := disk.Free(s.dir)
	s.taken, s.free = s.taken+s.free-min(free, s.free), free
	// Measuring a site is costly, so it waits until enough has gone missing.
	if s.limits.Disk > 0 && s.taken > s.limits.Disk/8 {
		if s.taken = 0; disk.Use(s.dir) > s.limits.Disk {
			return errFilled
		}
	}
	return disk.Spare(s.dir, s.limits.Reserve)
}

// watch returns the first trouble that it sees, or after ctx has ended, what a last look finds.
func (s *diskWatcher) watch(ctx context.Context) error {
	for ticks := time.Tick(50 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return s.check()
		case <-ticks:
			if err := s.check(); err != nil {
				return err
			}
		}
	}
}

// Watch runs work that writes under dir, and stops it at the limits on the disk. Its error then says which.
func (s *Sandbox) Watch(ctx context.Context, dir string, work func(context.Context) error) error {
	if err := disk.Spare(dir, s.options.Limits.Reserve); err != nil {
		return err
	}
	working, stop := context.WithCancel(ctx)
	defer stop()
	watcher, limitErr := &diskWatcher{dir: dir, limits: s.options.Limits, free: disk.Free(dir)}, make(chan error, 1)
	go func() {
		limitErr <- watcher.watch(working)
		stop()
	}()
	err := work(working)
	stop()
	return cmp.Or(<-limitErr, err)
}
