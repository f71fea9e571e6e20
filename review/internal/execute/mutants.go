package execute

import (
	"context"
	"maps"
	"path"
	"slices"
	"time"

	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/rules"
)

// These bound one search for a mutant.
const (
	searchTime  = 3 * time.Minute
	mostMutants = 60
)

// searchMutants looks for a mutant of the branch's code on which one of the branch's tests fails.
func (x *Executor) searchMutants(ctx context.Context, p evidence.ProbeRuns) (search evidence.MutantSearch) {
	x.at(ctx, x.trees.mutant, func(w *worktree) {
		search = w.searchMutants(ctx, p, false)
		// A build in setup would hide every mutant, so before the probe is blamed, setup runs on each.
		if search.Caught == "" && search.Survived > 0 && x.known.Policy.SetupBuilds() {
			search = w.searchMutants(ctx, p, true)
			w.setUp(ctx)
		}
	})
	return search
}

func (w *worktree) searchMutants(ctx context.Context, p evidence.ProbeRuns, withSetup bool) (search evidence.MutantSearch) {
	diff := w.executor.known.Change.Diff
	mutants, deadline := likeliestFirst(diff), time.Now().Add(searchTime)
	for i, mutant := range mutants {
		if i >= mostMutants || time.Now().After(deadline) {
			search.Untried = len(mutants) - i
			break
		}
		var result evidence.Attempts
		w.withMutant(ctx, mutant, withSetup, func() { result = w.try(ctx, onMutant(p.Job, mutant, p.Head.Last())) })
		if !result.Ran() || !result.Last().ReachedTests() {
			continue
		}
		witnesses := rules.Witnesses(p, result)
		own := lists.Filter(witnesses, func(f probe.Failure) bool { return diff.Wrote(f.Name) })
		if failsUnnamed := result.Failed() && len(result.Last().Failures) == 0; len(own) > 0 || failsUnnamed {
			search.Caught, search.CaughtBy = mutant.String(), own
			break
		}
		search.Survived++
		search.OldTestFailed = search.OldTestFailed || len(witnesses) > 0
	}
	return search
}

// onMutant shortens a job's timeout, since a mutant may loop for ever.
func onMutant(job evidence.Job, mutant lang.Mutant, atHead evidence.Attempt) evidence.Job {
	job.Purpose, job.Timeout = mutant.String(), min(job.Timeout, 20*time.Second+5*atHead.Duration)
	return job
}

// withMutant calls use while the mutant is in place, unless it can't be put there.
func (w *worktree) withMutant(ctx context.Context, mutant lang.Mutant, withSetup bool, use func()) {
	if w.broken != nil {
		return
	}
	undo, err := w.files.Edit(mutant.Path, mutant.Content())
	if err != nil { // a command has removed the file
		return
	}
	if withSetup {
		w.setUp(ctx)
	}
	use()
	w.broken = nil // if setup failed, that was the mutant's doing
	w.executor.ok(undo())
}

// likeliestFirst orders all mutants: one from each hunk in turn, starting with the hunks that the
// branch's tests name or lie beside.
func likeliestFirst(d *change.Diff) (mutants []lang.Mutant) {
	named, beside := map[string]bool{}, map[string]bool{}
	for _, f := range d.Files {
		for _, test := range f.TouchedTests {
			beside[path.Dir(f.Path)] = true
			for _, word := range words.In(test.Lines...) {
				named[word] = true
			}
		}
	}
	firstRound := func(target lang.Target) int {
		switch {
		case slices.ContainsFunc(target.Names, func(name string) bool { return named[name] }):
			return 0
		case beside[path.Dir(target.Path)]:
			return 2
		}
		return 4
	}
	rounds := map[int][]lang.Mutant{}
	for _, target := range d.Targets() {
		start := firstRound(target)
		for i, mutant := range target.Mutants {
			if !mutant.Undeclares {
				rounds[start+i] = append(rounds[start+i], mutant)
			}
		}
	}
	for _, round := range slices.Sorted(maps.Keys(rounds)) {
		mutants = append(mutants, rounds[round]...)
	}
	return mutants
}
