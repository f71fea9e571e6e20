package loop

import (
	"slices"
	"sync"

	"wavegate/review"
)

// maxEnded is how many ended activities a Progress keeps.
const maxEnded = 30

// Progress tracks the activities of a running review. It is safe for concurrent use.
type Progress struct {
	mu             sync.Mutex
	running, ended []review.Activity
}

// Report records that an activity has started or ended. Pass it as review.Request.Progress.
func (p *Progress) Report(activity review.Activity) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if activity.Result == "" {
		p.running = append(p.running, activity)
	} else if i := slices.Index(p.running, review.Activity{Name: activity.Name}); i >= 0 {
		p.running = slices.Delete(p.running, i, i+1)
		p.ended = append(p.ended[max(len(p.ended)+1-maxEnded, 0):], activity)
	}
}

// Activities returns the most recently ended activities, followed by the running ones.
func (p *Progress) Activities() []review.Activity {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Concat(p.ended, p.running)
}
