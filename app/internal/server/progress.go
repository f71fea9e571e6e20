package server

import (
	"context"
	"strings"
	"sync"
	"time"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/loop"
	"wavegate/app/internal/markdown"
)

// progress keeps a running check's summary up to date. Each update costs an API call, so the
// interval grows, and a quick review makes none.
type progress struct {
	loop.Progress
	done    chan struct{}
	stopped sync.WaitGroup
}

const firstProgress = 20 * time.Second

func (r *repo) showProgress(ctx context.Context, check int64) *progress {
	p := &progress{done: make(chan struct{})}
	p.stopped.Go(func() {
		for pause := firstProgress; ; pause *= 6 {
			select {
			case <-p.done:
				return
			case <-time.After(pause):
			}
			if err := r.UpdateCheck(ctx, check, forge.Check{
				Output: &forge.Output{Title: "Reviewing", Summary: p.summary()},
			}); err != nil && ctx.Err() == nil {
				r.log.Warn("progress wasn't shown", "error", err)
			}
		}
	})
	return p
}

func (p *progress) summary() string {
	lines := []string{"The review is running.\n"}
	for _, activity := range p.Activities() {
		if activity.Result == "" {
			lines = append(lines, "- [ ] "+markdown.Text(markdown.Cut(activity.Name, 300)))
		} else {
			lines = append(lines, "- [x] "+markdown.Text(markdown.Cut(activity.Name+": "+activity.Result, 300)))
		}
	}
	return strings.Join(lines, "\n")
}

func (p *progress) stop() {
	close(p.done)
	p.stopped.Wait()
}
