package review

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"wavegate/probe"
)

// Memo shares runs at an anchor between the rows that start from it.
type Memo interface {
	// Once returns the value under a key. If there is none that is usable, it returns nil after calling
	// produce, whose value takes its place. Others who want the same key wait meanwhile.
	Once(ctx context.Context, key string, usable func([]byte) bool, produce func() []byte) []byte
}

// sharedRuns is what a Memo keeps.
type sharedRuns struct {
	Results []probe.Result
	Runs    []Run
	Ended   time.Time
}

// stillHold reports whether stored runs may stand in for a review's own. A failure at the anchor can
// excuse a branch or prove its criterion, and may have been a bad moment's, so it counts only for the
// reviews that were under way then.
func (f *facts) stillHold(stored []byte) bool {
	var shared sharedRuns
	if json.Unmarshal(stored, &shared) != nil || len(shared.Results) == 0 {
		return false
	}
	failed := slices.ContainsFunc(shared.Results, func(r probe.Result) bool { return !r.OK() })
	return !f.request.Afresh && (!failed || (shared.Ended.After(f.started) && shared.Ended.Before(time.Now())))
}

// atAnchor returns what run gives at a tree, after the earlier jobs. If the tree is the anchor itself,
// another row's result may stand in. No other tree's ever does, so the head is always really run.
func (b *bench) atAnchor(ctx context.Context, t tree, earlier []job, j job, run func(*station) attempts) (result attempts) {
	f := b.facts
	var shared sharedRuns
	direct := func() (keep bool) {
		b.at(ctx, t, func(s *station) {
			from, wasTainted := len(s.runs), s.tainted
			for _, first := range earlier {
				s.run(ctx, first)
			}
			result = run(s)
			// A command that a branch chose may have left something that sways the next, for all rows.
			s.tainted, keep, shared.Runs = s.tainted || j.Args != nil, !wasTainted, s.runs[from:]
		})
		return keep && ctx.Err() == nil
	}
	if f.request.Memo == nil || t.commit != f.anchor || t.commit == f.head || j.Setup || j.Online { // with the network, anything may differ
		direct()
		return result
	}
	stored := f.request.Memo.Once(ctx, b.keyOf(t, append(slices.Clip(earlier), j)), f.stillHold, func() []byte {
		// What went wrong for a passing reason mustn't excuse or blame twenty rows.
		if !direct() || result.flaky() || slices.ContainsFunc(result, func(a attempt) bool {
			return a.unfinished() || a.brokenSetup != "" || a.MissingTool != "" || a.ExitCode > 128
		}) {
			return nil
		}
		for _, a := range result {
			shared.Results = append(shared.Results, a.Result)
		}
		shared.Ended = time.Now()
		value, _ := json.Marshal(shared)
		return value
	})
	if stored == nil {
		return result
	}
	_ = json.Unmarshal(stored, &shared) // stillHold has read it
	for _, r := range shared.Results {
		result = append(result, attempt{Result: r})
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reused = append(b.reused, shared.Runs...)
	return result
}

// keyOf spells out all that the jobs' results at a tree are known to depend on.
func (b *bench) keyOf(t tree, jobs []job) string {
	f := b.facts
	return fmt.Sprintf("%d %q %v %q %q %q %q %#v %#v", SchemaVersion, b.repo.Store(), t, f.sandbox, os.Getenv("PATH"), f.policy.Env, f.policy.Services, b.setupSteps(), jobs)
}
