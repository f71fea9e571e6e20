package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"wavegate/probe"
	"wavegate/review/internal/source"
)

// experiment is one probe, and its runs at each tree. Criteria that name the same probe share it.
type experiment struct {
	job      job
	byBranch bool
	contrast bool // some criterion needs it to fail without the change

	preserves bool // some criterion says that it held before

	head, control attempts
	restored      attempts // with the anchor's tests, if it preserves
	hunt          hunt     // when the control shows too little
	anchor        attempts // when only tests that the branch didn't write noticed a mutant
}

// hunt is the search for a mutant that a probe notices.
type hunt struct {
	survived  int
	untried   int
	caught    string // the mutant that it failed on
	caughtBy  []probe.Failure
	bystander bool // an old test, which says nothing of the new ones, failed on some mutant
}

func (c choice) key() string { return fmt.Sprint(c.job.line, c.job.Online, c.chosenBy) }

func planExperiments(choices []choice) map[string]*experiment {
	experiments := map[string]*experiment{}
	for _, c := range choices {
		if c.job == nil {
			continue
		}
		e := cmp.Or(experiments[c.key()], &experiment{job: *c.job, byBranch: c.chosenBy == byBranch})
		e.contrast = e.contrast || !c.criterion.IsPreserved()
		e.preserves = e.preserves || c.criterion.IsPreserved()
		experiments[c.key()] = e
	}
	return experiments
}

func (l *lab) ordered() (experiments []*experiment) {
	for _, key := range slices.Sorted(maps.Keys(l.experiments)) {
		experiments = append(experiments, l.experiments[key])
	}
	return experiments
}

func (b *bench) experiment(ctx context.Context, e *experiment) {
	d := b.facts.diff
	e.head = b.try(ctx, b.trees.head, e.job)
	if e.head.last().brokenSetup != "" {
		e.anchor = b.try(ctx, b.trees.anchor, e.job)
	}
	if e.preserves && e.head.passed() && b.trees.restored != (tree{}) {
		e.restored = b.try(ctx, b.trees.restored, e.job)
	}
	if !e.head.passed() || e.head.last().ranNoTest() || !e.contrast {
		return
	}
	if e.control = b.try(ctx, b.trees.control, e.job); !e.controlShows(d).needsMutant() {
		return
	}
	b.at(ctx, b.trees.mutant, func(s *station) {
		// A build in setup would hide every mutant, so before the probe is blamed, setup runs on each.
		if e.hunt = s.hunt(ctx, e, false); e.hunt.caught == "" && e.hunt.survived > 0 && b.setupBuilds() {
			e.hunt = s.hunt(ctx, e, true)
			s.setUp(ctx)
		}
	})
	if e.hunt.caught == "" && e.hunt.bystander {
		e.anchor = b.try(ctx, b.trees.anchor, e.job)
	}
}

const (
	huntingTime = 3 * time.Minute
	mostMutants = 60
)

func (s *station) hunt(ctx context.Context, e *experiment, withSetup bool) (h hunt) {
	d := s.bench.facts.diff
	mutants := likeliestFirst(d)
	deadline := time.Now().Add(huntingTime)
	for i, mutant := range mutants {
		if i >= mostMutants || time.Now().After(deadline) {
			h.untried = len(mutants) - i
			break
		}
		var result attempts
		s.mutate(ctx, mutant, withSetup, func() { result = s.try(ctx, onMutant(e.job, mutant, e.head.last())) })
		if len(result) == 0 || !result.last().built() {
			continue
		}
		witnesses := e.witnesses(result)
		own := slices.DeleteFunc(slices.Clone(witnesses), func(f probe.Failure) bool { return !d.wrote(f.Name) })
		if len(own) > 0 || (result.failed() && len(result.last().Failures) == 0) {
			h.caught, h.caughtBy = mutant.String(), own
			break
		}
		h.survived, h.bystander = h.survived+1, h.bystander || len(witnesses) > 0
	}
	return h
}

// built reports whether a run on a mutant says anything about the tests: it got as far as running them.
func (a attempt) built() bool {
	return a.ExitCode >= 0 && !a.Unbuilt && !a.unfinished() && a.brokenSetup == "" && a.MissingTool == ""
}

// onMutant adapts a job to a mutant, which may loop for ever.
func onMutant(j job, mutant source.Mutant, atHead attempt) job {
	j.purpose, j.Timeout = mutant.String(), min(j.Timeout, 20*time.Second+5*atHead.Duration)
	return j
}

// mutate calls use while the mutant is in place.
func (s *station) mutate(ctx context.Context, mutant source.Mutant, withSetup bool, use func()) {
	if s.broken != nil {
		return
	}
	undo, err := s.worktree.Edit(mutant.Path, mutant.Content())
	if err != nil { // a command has removed the file, so this mutant can't be tried
		return
	}
	if withSetup {
		s.setUp(ctx)
	}
	use()
	s.broken = nil
	s.bench.check(undo())
}

// setupBuilds reports whether setup may compile or copy the branch's code, beyond fetching dependencies.
func (b *bench) setupBuilds() bool {
	for _, step := range b.facts.policy.Setup {
		if producing.MatchString(step.Run) || source.Mentions("make", step.Run) || source.Mentions("tsc", step.Run) || source.Mentions("cp", step.Run) ||
			source.Mentions("install .", step.Run) {
			return true
		}
	}
	return false
}

// likeliestFirst orders all mutants: one from each hunk in turn, starting with the hunks that the
// branch's tests name or lie beside.
func likeliestFirst(d *diff) (mutants []source.Mutant) {
	named, beside := map[string]bool{}, map[string]bool{}
	for _, f := range d.files {
		for _, test := range f.touchedTests() {
			beside[path.Dir(f.Path)] = true
			for _, word := range source.Words(test.Lines...) {
				named[word] = true
			}
		}
	}
	distance := func(target source.Target) int {
		switch {
		case slices.ContainsFunc(target.Names, func(name string) bool { return named[name] }):
			return 0
		case beside[path.Dir(target.Path)]:
			return 2
		}
		return 4
	}
	rounds := map[int][]source.Mutant{}
	for _, target := range d.targets() {
		start := distance(target)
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
