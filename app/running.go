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

// showRunning lets the pages follow a review, once it has taken a second. It changes the request's Progress.
func (a *App) showRunning(ctx context.Context, repo string, request *review.Request) (stop func()) {
	var (
		progress loop.Progress
		showing  sync.WaitGroup
		done     = make(chan struct{})
		running  = ledger.Running{Row: request.Row, Wave: request.Wave, Branch: request.Branch, Since: time.Now()}
		report   = request.Progress
	)
	request.Progress = func(activity review.Activity) {
		if progress.Report(activity); report != nil {
			report(activity)
		}
	}
	showing.Go(func() { // its failures cost only the view
		for shown, ticks := (time.Time{}), time.Tick(time.Second); ; {
			select {
			case <-done:
				if !shown.IsZero() {
					_ = a.ledger.DeleteRunning(context.WithoutCancel(ctx), repo, running.Row)
				}
				return
			case <-ticks:
			}
			// Until the branch is pinned, it may turn out to be none, and then nothing is to be left of it.
			if now := progress.Activities(); len(now) > 1 && (!slices.Equal(now, running.Activities) || time.Since(shown) > ledger.RunningTTL/3) {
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
