package review

import (
	"context"
	"fmt"
	"slices"
	"time"

	"wavegate/review/internal/source"
)

// guards says which of the branch's source hunks a test would miss.
type guards struct {
	guarded   int
	unguarded []source.Target
	untried   int // the time ran out, or none of their mutants built
}

// mutantsPerHunk is how many mutants that build must all go unnoticed for a hunk to be unguarded.
const mutantsPerHunk = 4

// watcher is a command that passed at the head, and so could notice a mutant.
type watcher struct {
	job    job
	atHead attempt
}

// falsify tries the branch's mutants one at a time, until the budget is spent. It returns nil if there
// is nothing to try, or nothing to try it with.
func (b *bench) falsify(ctx context.Context, l *lab) *guards {
	budget := b.facts.policy.Falsify
	if b.facts.risk.High {
		budget *= 3
	}
	if given := b.facts.request.Falsify; given != nil {
		budget = *given
	}
	var watchers []watcher
	for _, e := range l.ordered() {
		if e.head.passed() {
			watchers = append(watchers, watcher{e.job, e.head.last()})
		}
	}
	for _, c := range l.checks {
		if c.head.passed() && (b.facts.policy.RunsTests(c.step) || c.head.last().Passed > 0) {
			watchers = append(watchers, watcher{c.job(), c.head.last()})
		}
	}
	targets := b.facts.diff.targets()
	if budget == 0 || len(watchers) == 0 || len(targets) == 0 {
		return nil
	}

	g := &guards{}
	b.at(ctx, b.trees.mutant, func(s *station) {
		deadline := time.Now().Add(budget)
		for _, target := range targets {
			switch noticed, known := s.notices(ctx, target, watchers, deadline); {
			case !known:
				g.untried++
			case noticed:
				g.guarded++
			default:
				g.unguarded = append(g.unguarded, target)
			}
		}
	})
	return g
}

// notices reports whether some watcher fails on some mutant of the hunk, and whether that is known.
func (s *station) notices(ctx context.Context, target source.Target, watchers []watcher, deadline time.Time) (noticed, known bool) {
	survivors := 0
	for _, mutant := range target.Mutants[:min(len(target.Mutants), 3*mutantsPerHunk)] {
		if time.Now().After(deadline) {
			return false, false
		}
		survived := false
		s.mutate(ctx, mutant, s.bench.setupBuilds(), func() {
			survived = !slices.ContainsFunc(watchers, func(w watcher) bool {
				j := onMutant(w.job, mutant, w.atHead)
				j.Timeout = max(min(j.Timeout, time.Until(deadline)), time.Millisecond)
				result := s.run(ctx, j)
				noticed = !result.OK() && result.built()
				return !result.OK()
			})
		})
		if survived {
			survivors++
		}
		if noticed || survivors == mutantsPerHunk {
			return noticed, true
		}
	}
	return false, survivors > 0 && time.Now().Before(deadline)
}

func (g *guards) String() string {
	text := fmt.Sprintf("%d of %d changes are guarded", g.guarded, g.guarded+len(g.unguarded))
	if g.untried > 0 {
		text += fmt.Sprintf("; %d more couldn't be tried", g.untried)
	}
	return text
}

func (g *guards) findings() (findings []Finding) {
	for _, target := range g.unguarded {
		findings = append(findings, found(ruleUnguardedChange, target.Path+" "+target.Code,
			fmt.Sprintf("No test notices when this change is undone or altered (%s).", g), "Add a test that depends on it.").at(target.Path, target.Line))
	}
	return findings
}
