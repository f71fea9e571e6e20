package execute

import (
	"context"
	"slices"
	"sync"

	"wavegate/review/internal/evidence"
	"wavegate/review/internal/rules"
)

// changedTests runs the changed test files by themselves, to spare a second run of the whole suite.
type changedTests struct {
	// early are the runs that can start beside the head's checks.
	early []func()
	// infer returns a check's results with the anchor's test files, and whether they could be worked out.
	// They are empty if they would show nothing.
	infer func(checks []evidence.Check, i int) (evidence.Attempts, bool)
}

func (x *Executor) planChangedTests(ctx context.Context, checks []evidence.Check) changedTests {
	plan, ok := rules.PlanChangedTests(&x.known)
	alike := func(c evidence.Check) bool { return c.Skipped == "" && rules.RunsAlike(&x.known, c, plan.New) }
	if !ok || x.known.Subject.MergeGroup || !slices.ContainsFunc(checks, alike) {
		return changedTests{infer: func([]evidence.Check, int) (evidence.Attempts, bool) { return nil, false }}
	}
	runNew := func() evidence.Attempts { return x.tryAtHeadOnce(ctx, plan.New) }
	runOld := sync.OnceValue(func() evidence.Attempts {
		if plan.Old == nil {
			return nil
		}
		return x.try(ctx, x.trees.restored, *plan.Old)
	})
	changed := changedTests{early: []func(){func() { runOld() }}}
	if needsNoSetup := len(rules.SelectSetup(&x.known)) == 0 || x.installsAsCached(x.trees.head); needsNoSetup && !plan.Compiled && x.options.Jobs > 1 {
		changed.early = append(changed.early, func() { runNew() })
	}
	changed.infer = func(checks []evidence.Check, i int) (evidence.Attempts, bool) {
		if !alike(checks[i]) || !checks[i].Head.Last().Readable || !rules.RanEditedTests(&x.known, runOld()) {
			return nil, false
		} else if rules.KeepsOldTests(checks[i], runOld()) {
			return nil, true
		}
		return rules.WithOldTests(&x.known, checks, checks[i], runNew(), runOld())
	}
	return changed
}

// headRuns holds the runs of wavegate's own commands at the head, by their text.
type headRuns struct {
	mu        sync.Mutex
	byCommand map[string]func() evidence.Attempts
}

// tryAtHeadOnce is TryAtHead for a command that several steps may ask for.
func (x *Executor) tryAtHeadOnce(ctx context.Context, job evidence.Job) evidence.Attempts {
	h := x.atHead
	h.mu.Lock()
	run := h.byCommand[job.Shown]
	if run == nil {
		run = sync.OnceValue(func() evidence.Attempts { return x.TryAtHead(ctx, job) })
		h.byCommand[job.Shown] = run
	}
	h.mu.Unlock()
	return run()
}

func newHeadRuns() *headRuns { return &headRuns{byCommand: map[string]func() evidence.Attempts{}} }
