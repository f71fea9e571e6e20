package execute

import (
	"context"
	"maps"
	"path"
	"slices"
	"time"

	"wavegate/internal/lang"
	"wavegate/internal/words"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/rules"
)

// These bound one search for a mutant.
const (
	searchTime  = 3 * time.Minute
	mostMutants = 60
)

// goal says when a search for mutants ends.
type goal struct {
	reached func(evidence.ProbeRuns) bool // asked after each catch
	// patience is how many mutants in a row may go unnoticed.
	patience int
}

// firstCatch is the goal of a probe that a criterion hangs on.
var firstCatch = goal{func(evidence.ProbeRuns) bool { return true }, mostMutants}

// searchMutants looks for mutants of the branch's code on which the branch's tests fail.
func (x *Executor) searchMutants(ctx context.Context, p evidence.ProbeRuns, until goal) (search evidence.MutantSearch) {
	x.at(ctx, x.trees.mutant, func(w *worktree) {
		search = w.searchMutants(ctx, p, until, false)
		// A build in setup would hide every mutant, so before the probe is blamed, setup runs on each.
		if len(search.Catches) == 0 && search.Survived > 0 && x.known.Policy.SetupBuilds() {
			search = w.searchMutants(ctx, p, until, true)
			w.setUp(ctx)
		}
	})
	return search
}

func (w *worktree) searchMutants(ctx context.Context, p evidence.ProbeRuns, until goal, withSetup bool) evidence.MutantSearch {
	known := &w.executor.known
	mutants, deadline, unnoticed := likeliestFirst(known.Change.Diff), time.Now().Add(searchTime), 0
	p.Search = evidence.MutantSearch{Ran: true}
	for i, mutant := range mutants {
		if i >= mostMutants || unnoticed >= until.patience || time.Now().After(deadline) {
			p.Search.Untried = len(mutants) - i
			break
		}
		var result evidence.Attempts
		w.withMutant(ctx, mutant, withSetup, func() { result = w.try(ctx, onMutant(p.Job, mutant, p.Head.Last())) })
		if !result.Ran() || !result.Last().ReachedTests() {
			continue
		}
		by := rules.NewlyNoticing(known, p, result)
		if failsUnnamed := result.Failed() && len(result.Last().Failures) == 0; len(by) == 0 && !failsUnnamed {
			p.Search.Survived, unnoticed = p.Search.Survived+1, unnoticed+1
			p.Search.OldTestFailed = p.Search.OldTestFailed || len(rules.EarnestFailures(p, result)) > 0
			continue
		}
		p.Search.Catches, unnoticed = append(p.Search.Catches, evidence.Catch{Mutant: mutant.String(), By: by}), 0
		if until.reached(p) {
			break
		}
	}
	return p.Search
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

// likeliestFirst orders the mutants that keep the type: one from each hunk in turn, starting with the hunks that the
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
			if mutant.KeepsType() {
				rounds[start+i] = append(rounds[start+i], mutant)
			}
		}
	}
	for _, round := range slices.Sorted(maps.Keys(rounds)) {
		mutants = append(mutants, rounds[round]...)
	}
	return mutants
}
