package server

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/markdown"
	"wavegate/review"
)

// progress keeps a running check's summary up to date. Each update is an API call, so they come ever
// more rarely, and a quick review makes none.
type progress struct {
	mu      sync.Mutex
	running []string
	ended   []string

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
			if err := r.UpdateCheck(ctx, check, forge.Check{Output: &forge.Output{Title: "Reviewing", Summary: p.summary()}}); err != nil && ctx.Err() == nil {
				r.log.Warn("progress wasn't shown", "error", err)
			}
		}
	})
	return p
}

func (p *progress) report(activity review.Activity) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if activity.Result == "" {
		p.running = append(p.running, activity.Name)
	} else if i := slices.Index(p.running, activity.Name); i >= 0 {
		p.running, p.ended = slices.Delete(p.running, i, i+1), append(p.ended, activity.Name+": "+activity.Result)
	}
}

func (p *progress) summary() string {
	const most = 30
	p.mu.Lock()
	defer p.mu.Unlock()
	lines := []string{"The review is running.\n"}
	for _, text := range p.ended[max(len(p.ended)-most, 0):] {
		lines = append(lines, "- [x] "+markdown.Text(markdown.Cut(text, 300)))
	}
	for _, text := range p.running {
		lines = append(lines, "- [ ] "+markdown.Text(markdown.Cut(text, 300)))
	}
	return strings.Join(lines, "\n")
}

func (p *progress) stop() {
	close(p.done)
	p.stopped.Wait()
}
