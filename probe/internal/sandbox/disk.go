package sandbox

import (
	"cmp"
	"context"
	"errors"
	"time"

	"wavegate/internal/disk"
)

var errFilled = errors.New("the worktree takes more of the disk than WAVEGATE_LIMIT_DISK allows")

// diskWatcher polls disk use while a command runs. Quotas would need privileges, so a command can
// exceed the limit by what it writes between two checks.
type diskWatcher struct {
	dir    string
	limits Limits
	free   uint64 // free bytes at the last check
	taken  uint64 // bytes written by any process since the workspace was last measured
}

// check returns errFilled if the workspace is over its limit, and another error if the disk is
// nearly full. The latter must not look like a failing command, which could count as proof of a
// criterion.
func (s *diskWatcher) check() error {
	free := disk.Free(s.dir)
	s.taken, s.free = s.taken+s.free-min(free, s.free), free
	// Measuring a workspace is costly, so do it only after enough free space has gone.
	if s.limits.Disk > 0 && s.taken > s.limits.Disk/8 {
		s.taken = 0
		if disk.Use(s.dir) > s.limits.Disk {
			return errFilled
		}
	}
	return disk.Spare(s.dir, s.limits.Reserve)
}

// watch checks the disk until a check fails or ctx ends. In the latter case it checks once more.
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

// Watch runs work that writes under dir, and cancels it at a disk limit. The error then names the
// limit.
func (s *Sandbox) Watch(ctx context.Context, dir string, work func(context.Context) error) error {
	if err := disk.Spare(dir, s.options.Limits.Reserve); err != nil {
		return err
	}
	working, stop := context.WithCancel(ctx)
	defer stop()
	watcher := &diskWatcher{dir: dir, limits: s.options.Limits, free: disk.Free(dir)}
	limitErr := make(chan error, 1)
	go func() {
		limitErr <- watcher.watch(working)
		stop()
	}()
	err := work(working)
	stop()
	return cmp.Or(<-limitErr, err)
}
