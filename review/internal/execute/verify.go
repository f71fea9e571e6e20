package execute

import (
	"context"
	"slices"

	"wavegate/probe"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/rules"
)

func anyRuns(checks []evidence.Check) bool {
	return slices.ContainsFunc(checks, func(c evidence.Check) bool { return c.Skipped == "" })
}

func checkJob(c evidence.Check) evidence.Job { return stepJob(c.Step, "verify "+c.Step.Name) }

// buildJobs returns those of the checks that may build what a later one needs.
func buildJobs(checks []evidence.Check) (jobs []evidence.Job) {
	for _, c := range checks {
		if c.Skipped == "" && c.Step.MayBuild() {
			jobs = append(jobs, checkJob(c))
		}
	}
	return jobs
}

// verify fills in the checks' runs at the head and, where needed, at the anchor. They run in order in
// one worktree, since a later one may use what an earlier one built.
func (x *Executor) verify(ctx context.Context, checks []evidence.Check) {
	if !anyRuns(checks) {
		return
	}
	x.at(ctx, x.trees.head, func(w *worktree) {
		firstFailed, setupFailed := false, false
		for i := range checks {
			c := &checks[i]
			if c.Skipped == "" && (setupFailed || (firstFailed && !c.Step.First)) {
				c.Skipped = evidence.AfterFailure
			}
			if c.Skipped != "" {
				continue
			}
			c.Head = w.try(ctx, checkJob(*c))
			if rules.NeedsAnchor(*c) {
				c.Anchor = x.atAnchor(ctx, checks[:i], *c)
			}
			setupFailed = w.broken != nil
			firstFailed = firstFailed || (c.Step.First && rules.CheckBlocks(&x.known, *c))
		}
	})
}

// runBaselines fills in the runs at the anchor of the test commands that passed at the head.
func (x *Executor) runBaselines(ctx context.Context, checks []evidence.Check) {
	for i, c := range checks {
		if rules.NeedsBaseline(&x.known, c) {
			checks[i].Anchor = x.atAnchor(ctx, checks[:i], c)
		}
	}
}

// atAnchor returns a check's run on the anchor's code. One that timed out while it filled the cache may
// only have been cold, so it is made again, unless the head's timed out too.
func (x *Executor) atAnchor(ctx context.Context, earlier []evidence.Check, c evidence.Check) evidence.Attempts {
	job, builds := checkJob(c), buildJobs(earlier)
	// A check of the diff itself, which names no tests, would fail on the reversed change too.
	if head := c.Head.Last(); head.Passed+head.Failed > 0 && rules.RunsAffected(x.known.Change.Diff, c.Step) {
		return x.afterBuilds(ctx, x.trees.undone, earlier, job, (*worktree).once)
	}
	cold := x.cache.baselines[x.memoKey(x.trees.anchor, append(builds, job))].attempts()
	if cold.Ran() && cold.Last().TimedOut && !c.Head.Last().TimedOut {
		return x.afterBuilds(ctx, x.trees.anchor, earlier, job, (*worktree).once)
	}
	return x.shared(ctx, x.trees.anchor, builds, job, (*worktree).once)
}

// runWithoutNewTests fills in the checks' runs without the branch's new tests, where those would blur the comparison.
func (x *Executor) runWithoutNewTests(ctx context.Context, checks []evidence.Check, changed changedTests) {
	for i, c := range checks {
		if !x.trees.withoutNew.exists() || !rules.NeedsRunWithoutNewTests(&x.known, c) {
			continue
		}
		var inferred bool
		if checks[i].WithoutNewTests, inferred = changed.infer(checks, i); !inferred {
			checks[i].WithoutNewTests = x.afterBuilds(ctx, x.trees.withoutNew, checks[:i], checkJob(c), (*worktree).once)
		}
	}
}

// afterBuilds runs a job at a tree, after those of the earlier checks that may build what it needs.
func (x *Executor) afterBuilds(ctx context.Context, t tree, earlier []evidence.Check, job evidence.Job, run runFunc) (result evidence.Attempts) {
	x.at(ctx, t, func(w *worktree) {
		w.runAll(ctx, buildJobs(earlier))
		result = run(w, ctx, job)
	})
	return result
}

// runOldTests fills in the checks' runs of the anchor's tests, through the anchor's runner, against the
// branch's code. Where the runner changed, it also sees whether the new one notices broken tests.
func (x *Executor) runOldTests(ctx context.Context, checks []evidence.Check, changed changedTests) {
	if !x.trees.restored.exists() {
		return
	}
	p, diff := x.known.Policy, x.known.Change.Diff
	for i := range checks {
		c := &checks[i]
		isLinter := rules.IsLinter(p, *c)
		if c.Skipped != "" || !c.Head.Last().Started() || c.Head.Last().TimedOut || (isLinter && !diff.ChangesRunner()) {
			continue
		}
		var inferred bool
		if c.Restored, inferred = changed.infer(checks, i); inferred {
			continue
		}
		runAt := func(t tree, job evidence.Job, run runFunc) evidence.Attempts {
			return x.afterBuilds(ctx, t, checks[:i], job, run)
		}
		c.Restored = runAt(x.trees.restored, checkJob(*c), (*worktree).try)
		unbuilt := slices.ContainsFunc(c.Restored.Failures(), func(f probe.Failure) bool { return f.Unbuilt })
		if unbuilt && x.trees.revived.exists() && rules.RunsTests(p, *c) {
			c.Revived = runAt(x.trees.revived, checkJob(*c), (*worktree).try)
		}
		if !x.trees.canary.exists() || c.Head.Last().ExitCode != 0 || isLinter {
			continue
		}
		canary := stepJob(c.Step, "canary for "+c.Step.Name)
		if runAt(x.trees.canary, canary, (*worktree).once).Last().ExitCode == 0 {
			c.RestoredCanary = runAt(x.trees.restoredCanary, canary, (*worktree).once)
		}
	}
}
