package app

import (
	"context"
	"slices"
	"sync"
	"time"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/review"
)

// showRunning saves a review's progress for the web pages, from its first second until stop is
// called. It wraps the request's Progress.
func (a *App) showRunning(ctx context.Context, repo string, request *review.Request) (stop func()) {
	var (
		progress loop.Progress
		showing  sync.WaitGroup
		done     = make(chan struct{})
		running  = ledger.Running{Row: request.Row, Wave: request.Wave, Branch: request.Branch, Since: time.Now()}
		report   = request.Progress
	)
	request.Progress = func(activity review.Activity) {
		progress.Report(activity)
		if report != nil {
			report(activity)
		}
	}
	showing.Go(func() { // errors are ignored, since only the pages depend on this
		for shown, ticks := (time.Time{}), time.Tick(time.Second); ; {
			select {
			case <-done:
				if !shown.IsZero() {
					_ = a.ledger.DeleteRunning(context.WithoutCancel(ctx), repo, running.Row)
				}
				return
			case <-ticks:
			}
			// Wait for the second activity. Until then the branch may turn out not to exist, and
			// such a review must leave nothing in the ledger.
			if now := progress.Activities(); len(now) > 1 &&
				(!slices.Equal(now, running.Activities) || time.Since(shown) > ledger.RunningTTL/3) {
				running.Activities, shown = now, time.Now()
				_ = a.ledger.SaveRunning(ctx, repo, running)
			}
		}
	})
	return func() {
		close(done)
		showing.Wait()
	}
}
