package execute

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"wavegate/internal/lists"
	"wavegate/probe"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
	"wavegate/review/internal/rules"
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
	Runs    []record.Run
	Ended   time.Time
}

func newSharedRuns(result evidence.Attempts, runs []record.Run) sharedRuns {
	return sharedRuns{lists.Map(result, func(a evidence.Attempt) probe.Result { return a.Result }), runs, time.Now()}
}

func (s sharedRuns) attempts() evidence.Attempts {
	return lists.Map(s.Results, func(r probe.Result) evidence.Attempt { return evidence.Attempt{Result: r} })
}

func (s sharedRuns) encode() []byte {
	value, _ := json.Marshal(s) // it holds only plain values
	return value
}

// runFunc is worktree.try or worktree.once.
type runFunc func(*worktree, context.Context, evidence.Job) evidence.Attempts

// shared runs a job at a tree, after the earlier jobs. If the tree is the anchor itself, another row's
// result may stand in. No other tree's ever does, so the head is always really run.
func (x *Executor) shared(ctx context.Context, t tree, earlier []evidence.Job, job evidence.Job, run runFunc) (result evidence.Attempts) {
	var (
		runs    []record.Run
		tainted bool
	)
	runHere := func() {
		x.at(ctx, t, func(w *worktree) {
			from := len(w.runs)
			w.runAll(ctx, earlier)
			result, tainted = run(w, ctx, job), w.tainted
			// A command that a branch chose may have left something that sways the next, for all rows.
			runs, w.tainted = w.runs[from:], w.tainted || job.Args != nil
		})
	}
	key := x.memoKey(t, append(slices.Clip(earlier), job))
	if warmed, ok := x.cache.baselines[key]; ok {
		x.log.addOnce(warmed.Runs)
		return warmed.attempts()
	}
	at := x.known.Location
	usesNetwork := job.Setup || job.Online // with which anything may differ
	if x.options.Memo == nil || t.commit != at.Anchor || t.commit == at.Head || usesNetwork {
		runHere()
		return result
	}

	stored := x.options.Memo.Once(ctx, key, x.canUse, func() []byte {
		runHere()
		if tainted || ctx.Err() != nil || !isRepeatable(result) {
			return nil
		}
		return newSharedRuns(result, runs).encode()
	})
	if stored == nil {
		return result
	}
	var others sharedRuns
	_ = json.Unmarshal(stored, &others) // canUse has read it
	x.log.addReused(others.Runs)
	return others.attempts()
}

// isRepeatable reports whether runs show no sign of bad luck, which mustn't excuse or blame twenty rows.
func isRepeatable(runs evidence.Attempts) bool {
	const lastOwnExitCode = 128 // those above are a signal's
	return !runs.Flaky() && !slices.ContainsFunc(runs, func(a evidence.Attempt) bool {
		return a.Unfinished() || !a.Started() || a.ExitCode > lastOwnExitCode
	})
}

// canUse reports whether stored runs may stand in for a review's own. A failure at the anchor can
// excuse a branch or prove its criterion, and may have been a bad moment's, so it counts only for the
// reviews that were under way then.
func (x *Executor) canUse(stored []byte) bool {
	var shared sharedRuns
	if x.options.Afresh || json.Unmarshal(stored, &shared) != nil || len(shared.Results) == 0 {
		return false
	}
	failed := slices.ContainsFunc(shared.Results, func(r probe.Result) bool { return !r.OK() })
	return !failed || (shared.Ended.After(x.options.Started) && shared.Ended.Before(time.Now()))
}

// memoKey spells out all that the jobs' results at a tree are known to depend on.
func (x *Executor) memoKey(t tree, jobs []evidence.Job) string {
	p := x.known.Policy
	return fmt.Sprintf("%d %q %v %q %v %q %q %q %q %#v %#v", record.SchemaVersion, x.options.Repo.Store(), t, x.known.Location.Base, p.Checkout,
		x.options.Runner, os.Getenv("PATH"), p.Env, p.Services, rules.SelectSetup(&x.known), jobs)
}
