package merges

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/probe"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/execute"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/record"
	"wavegate/review/internal/rules"
)

// BuildOptions say how a matrix's rows are built together.
type BuildOptions struct {
	// Options has no Runner: StartRunner is called for it, and only if there is something to build.
	execute.Options
	StartRunner func(context.Context) (*probe.Runner, error)
	Policy      *policy.Policy
	MostRuns    int // of verify; 0 for no limit
	// Turn, which may be nil, is called before each run, and done after it. Its error ends the build.
	Turn func(ctx context.Context) (done func(), err error)
}

// Build finds the rows that merge cleanly and break together, and orders the matrix anew. It merges all
// that are compatible with the base's tip, runs verify once, and bisects only if that fails.
func Build(ctx context.Context, m *Matrix, options BuildOptions) (err error) {
	b := &builder{
		options: options, matrix: m,
		commits: map[string]gitops.OID{setKey(nil): m.BaseTip}, results: map[gitops.OID][]evidence.Check{},
		footprints: map[int]footprint{},
	}
	search := b.newSearch(ctx)
	b.dropSpareFallbacks(ctx, search.rows)
	if len(rules.SelectChecks(new(b.mergeGroup()))) == 0 {
		b.note("Nothing was built: the policy has no verify commands.")
		return nil
	} else if len(search.rows) == 0 {
		return nil
	}
	if b.options.Runner, err = options.StartRunner(ctx); err != nil {
		return err
	}
	if why := b.options.Runner.Unconfined(); why != "" {
		b.note("The branches' commands ran unconfined, without a sandbox: %s.", why)
	}

	search.run()
	m.Breaks = slices.DeleteFunc(slices.Clone(m.Breaks), m.isInherited)
	m.order()
	for _, rows := range search.unmerged {
		b.note("%s merge with each other, but not on the tip of %s, so they weren't built together.", strings.Join(m.branches(rows), " and "), m.Base)
	}
	if !errors.Is(b.err, errOutOfRuns) {
		return b.err
	}
	m.cutShort = true
	b.note("The search stopped after %s, so there may be more breaks.", prose.Counted(m.VerifyRuns, "verify run"))
	if open := b.unexplained; open != nil {
		b.note("Not narrowed down: %s failed together. %s", prose.Listed(open.Branches, 16), open.Message)
	}
	return nil
}

// isInherited reports whether a break is only that of rows which its own are stacked on.
func (m *Matrix) isInherited(b Break) bool {
	held := slices.Clone(b.rows)
	for _, row := range b.rows {
		held = append(held, m.parents[row]...)
	}
	return slices.ContainsFunc(m.Breaks, func(other Break) bool {
		return !slices.Equal(other.rows, b.rows) && lists.Covers(m.branches(held), other.Branches) &&
			other.Check == b.Check && other.Message == b.Message
	})
}

var errOutOfRuns = errors.New("out of runs")

// builder merges sets of rows and runs verify on them. It keeps the first error, and does nothing after it.
type builder struct {
	options     BuildOptions
	matrix      *Matrix
	commits     map[string]gitops.OID // by setKey; empty where the set conflicts
	results     map[gitops.OID][]evidence.Check
	footprints  map[int]footprint // by row
	err         error
	unexplained *Break // the smallest failure since the last break was named
}

func setKey(set []int) string { return fmt.Sprint(set) }

// newSearch returns a search among the rows that merge with the base, and notes the others.
func (b *builder) newSearch(ctx context.Context) *bisection {
	search := &bisection{
		merges:     func(set []int) bool { return b.merge(ctx, set) != "" },
		fails:      func(set []int) bool { return b.breakOf(ctx, set) != nil },
		failsAgain: func(set []int) bool { return b.breakOnRerun(ctx, set) != nil },
		found:      func(set []int) bool { return b.confirm(ctx, set) },
		suspects:   func(set, known []int) []int { return b.suspects(ctx, set, known) },
		stopped:    func() bool { return b.err != nil },
	}
	for i, row := range b.matrix.Rows {
		if row.Status == record.PredictedClean {
			search.rows = append(search.rows, i)
		}
		if row.Status == record.PredictedConflict {
			b.note("%s wasn't built: it conflicts with %s.", row.Branch, b.matrix.Base)
		}
		for _, other := range b.matrix.conflicts[i] {
			if other > i {
				search.apart = append(search.apart, []int{i, other})
			}
		}
	}
	return search
}

// dropSpareFallbacks leaves out of all runs the commands for files that no row changes.
func (b *builder) dropSpareFallbacks(ctx context.Context, rows []int) {
	p := b.options.Policy
	if !slices.ContainsFunc(p.Verify, func(step policy.Step) bool { return step.Unmatched }) || !b.readFootprints(ctx, rows) {
		return
	}
	var changed []string
	for _, row := range rows {
		changed = append(changed, b.footprints[row].files...)
	}
	b.options.Policy = rules.WithoutSpareFallbacks(p, changed)
}

// mergeGroup describes the next run as a merge group's: setup and all verify commands, with no diff to go by.
func (b *builder) mergeGroup() evidence.Evidence {
	return evidence.Evidence{
		Subject: evidence.Subject{Wave: b.matrix.wave, Row: "matrix", Iteration: b.matrix.VerifyRuns, MergeGroup: true},
		Policy:  b.options.Policy, Location: evidence.Location{Base: b.matrix.Base, Anchor: b.matrix.BaseTip},
	}
}

// merge returns the commit that has a set's rows on the base's tip, or "" if they conflict.
func (b *builder) merge(ctx context.Context, set []int) gitops.OID {
	commit, known := b.commits[setKey(set)]
	if known || b.err != nil {
		return commit
	}
	last := len(set) - 1
	if others := b.merge(ctx, set[:last]); others != "" {
		commit, b.err = b.options.Repo.Merge(ctx, b.matrix.BaseTip, gitops.Pair{Ours: others, Theirs: b.matrix.Rows[set[last]].Head})
	}
	b.commits[setKey(set)] = commit
	return commit
}

// breakOf returns what a set fails that the base's tip doesn't, or nil.
func (b *builder) breakOf(ctx context.Context, set []int) *Break {
	base := b.matrix.Base
	for i, c := range b.verify(ctx, set) {
		if !rules.NeedsAnchor(c) {
			continue
		}
		atBase := b.verify(ctx, nil)
		if b.err != nil {
			return nil
		}
		c.Anchor = atBase[i].Head
		switch state, text := rules.CheckOfMerge(c, base); state {
		case rules.Failing, rules.Emptied:
			found := &Break{
				Branches: b.matrix.branches(set), Heads: lists.Map(set, func(row int) gitops.OID { return b.matrix.Rows[row].Head }),
				Check: c.Step.Name, Message: text, Output: c.Head.Last().Output, rows: set, check: c,
			}
			if b.unexplained == nil || len(set) < len(b.unexplained.rows) {
				b.unexplained = found
			}
			return found
		case rules.Unstartable:
			b.err = errors.New(text)
		case rules.Unclear:
			b.note("%q fails at the tip of %s too, in a way that would hide a new failure. It says nothing of the rows.", c.Step.Name, base)
		case rules.PreExisting:
			b.note("%q fails at the tip of %s too. Only new failures count as breaks.", c.Step.Name, base)
		case rules.NotRun, rules.Passing:
		}
	}
	return nil
}

func (b *builder) note(format string, args ...any) {
	b.matrix.Notes = lists.Unique(append(b.matrix.Notes, fmt.Sprintf(format, args...)))
}

// breakOnRerun runs a failing set once more, since a flaky test would have led the search astray.
func (b *builder) breakOnRerun(ctx context.Context, set []int) *Break {
	first := b.breakOf(ctx, set)
	delete(b.results, b.merge(ctx, set))
	again := b.breakOf(ctx, set)
	if again == nil && first != nil && b.err == nil {
		b.unexplained = nil
		b.note("%q failed on %s, and then passed. It is flaky, so no break is named for it.", first.Check, prose.Listed(first.Branches, 3))
	}
	return again
}

// confirm names a set as a break if it fails again, and reports whether the search may go on.
func (b *builder) confirm(ctx context.Context, set []int) bool {
	if again := b.breakOnRerun(ctx, set); again != nil {
		b.matrix.Breaks, b.unexplained = append(b.matrix.Breaks, *again), nil
	}
	return b.err == nil
}

// verify returns the checks of a set, which it runs unless it has already. The empty set is the base's tip.
func (b *builder) verify(ctx context.Context, set []int) []evidence.Check {
	commit := b.merge(ctx, set)
	if _, known := b.results[commit]; !known && b.err == nil {
		b.err = b.run(ctx, set, commit)
	}
	return b.results[commit]
}

func (b *builder) run(ctx context.Context, set []int, commit gitops.OID) error {
	if most := b.options.MostRuns; most > 0 && b.matrix.VerifyRuns >= most {
		return errOutOfRuns
	}
	if turn := b.options.Turn; turn != nil {
		done, err := turn(ctx)
		if err != nil {
			return err
		}
		defer done()
	}
	b.matrix.VerifyRuns++
	end := b.options.Progress.Begin(fmt.Sprintf("build %s on %s", prose.Counted(len(set), "row"), b.matrix.Base))
	// After a new failure the rest would say nothing more. The base needs them all, for comparison.
	enough := func(c evidence.Check) bool {
		return len(set) > 0 && c.Step.First && c.Head.Failed() && b.passesAtBase(c)
	}
	checks, err := execute.VerifyMerge(ctx, b.mergeGroup(), b.options.Options, commit, enough)
	if err != nil {
		end("stopped")
		return err
	}
	end("done")
	b.results[commit] = checks
	return nil
}

func (b *builder) passesAtBase(c evidence.Check) bool {
	return slices.ContainsFunc(b.results[b.matrix.BaseTip], func(base evidence.Check) bool {
		return base.Step.Name == c.Step.Name && base.Head.Passed()
	})
}
