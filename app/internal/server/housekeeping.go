package server

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"wavegate/gitops"
	"wavegate/internal/disk"
	"wavegate/probe"
)

const (
	// A git store is removed after storeIdleTTL without use. A busy one is removed at maxStoreAge,
	// which clears out the refs and objects of rows that have ended.
	storeIdleTTL, maxStoreAge = 14 * 24 * time.Hour, 60 * 24 * time.Hour
	// worktreeTTL is how long a dirty worktree is left for the operator to look at.
	worktreeTTL = 6 * time.Hour
)

// checkDisk returns an error if less of the disk is free than the operator reserved.
func (s *server) checkDisk() error { return disk.Spare(s.Home, s.Reserve) }

// runHousekeeping prunes this machine's files every hour, and soon after the disk runs low.
func (s *server) runHousekeeping(ctx context.Context) {
	for last := (time.Time{}); ctx.Err() == nil; sleep(ctx, 10*time.Second) {
		if low := s.checkDisk(); low != nil || time.Since(last) > time.Hour {
			if low != nil {
				s.Log.Error("clearing out all caches that aren't in use", "error", low)
			}
			if err := s.pruneDisk(ctx, last, low != nil); err != nil && ctx.Err() == nil {
				s.Log.Warn("housekeeping failed", "error", err)
			}
			last = time.Now()
		}
	}
}

// pruneDisk evicts the git stores and build caches that are old or over budget. If the disk is low,
// it evicts all that aren't in use. Last is the time of the previous run.
func (s *server) pruneDisk(ctx context.Context, last time.Time, low bool) (err error) {
	budget, expiry := s.Storage, worktreeTTL
	if low {
		budget, expiry = 0, 0
	}
	entries, _ := os.ReadDir(s.stores.dir)
	var dirs []string
	repos := map[string]int64{}
	for _, entry := range entries {
		dir := filepath.Join(s.stores.dir, entry.Name())
		if id, notStore := strconv.ParseInt(strings.TrimSuffix(entry.Name(), ".git"), 10, 64); notStore == nil {
			dirs, repos[dir] = append(dirs, dir), id
			err = errors.Join(err,
				s.stores.use(ctx, id, func(ctx context.Context) error {
					return s.maintainStore(ctx, dir, last, expiry)
				}))
		} else if strings.HasSuffix(dir, trashSuffix) {
			err = errors.Join(err, gitops.RemoveAll(dir))
		}
	}
	for _, dir := range dirs {
		if made, err := os.Stat(filepath.Join(dir, "HEAD")); err == nil && time.Since(made.ModTime()) > maxStoreAge {
			s.stores.evict(repos[dir])
		}
	}
	for _, dir := range disk.Surplus(dirs, budget, storeIdleTTL) {
		s.stores.evict(repos[dir])
	}
	return errors.Join(err, probe.Trim(s.Home, budget))
}

// maintainStore sweeps and compacts a git store, if it has been used since last or still has
// worktrees.
func (s *server) maintainStore(ctx context.Context, dir string, last time.Time, expiry time.Duration) error {
	info, err := os.Stat(dir)
	if _, none := os.Stat(filepath.Join(dir, "worktrees")); err != nil || (none != nil && !info.ModTime().After(last)) {
		return err
	}
	defer func() { _ = os.Chtimes(dir, time.Time{}, info.ModTime()) }() // maintenance doesn't count as use
	if err := gitops.ClearStaleLocks(ctx, dir); err != nil {
		return err
	}
	store, err := gitops.OpenStore(ctx, dir)
	if err != nil {
		return err
	}
	if _, err := probe.Sweep(ctx, store, probe.SweepOptions{Home: s.Home, Expiry: expiry}); err != nil || expiry == 0 {
		return err
	}
	return store.Compact(ctx)
}
