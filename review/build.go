package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/prose"
	"wavegate/probe"
	"wavegate/review/internal/source"
)

// Break is a smallest set of rows that merge cleanly with the base's tip, and then fail its checks. One
// row in it means that this row fails without any other.
type Break struct {
	Branches []string     `json:"branches"`
	Heads    []gitops.OID `json:"heads"`
	Check    string       `json:"check"`
	Message  string       `json:"message"`
	Output   string       `json:"output"`

	rows []int
}

// BuildRequest says how a matrix's rows are built together.
type BuildRequest struct {
	MostRuns int // of verify; 0 for no limit
	Keep     bool
	Progress func(Activity)
	// Turn, which may be nil, is called before each run, and done after it. Its error ends the build.
	Turn func(ctx context.Context) (done func(), err error)
}

// Build finds the rows that merge cleanly and break together, and orders the matrix anew. It merges all
// that are compatible with the base's tip, runs verify once, and bisects only if that fails.
func (p *Project) Build(ctx context.Context, start Runner, m *Matrix, request BuildRequest) error {
	b := &builder{project: p, matrix: m, request: request, commits: map[string]gitops.OID{"[]": m.BaseTip}, results: map[gitops.OID][]*check{}}
	search := &bisection{}
	for i, row := range m.Rows {
		if row.Status == PredictedClean {
			search.rows = append(search.rows, i)
		}
		if row.Status == PredictedConflict {
			m.Notes = append(m.Notes, fmt.Sprintf("%s wasn't built: it conflicts with %s.", row.Branch, m.Base))
		}
		for _, other := range m.conflicts[i] {
			if other > i {
				search.apart = append(search.apart, []int{i, other})
			}
		}
	}
	if len(selectChecks(b.facts())) == 0 {
		m.Notes = append(m.Notes, "Nothing was built: the policy has no verify commands.")
		return nil
	} else if len(search.rows) == 0 {
		return nil
	}
	var err error
	if b.runner, err = start(ctx); err != nil {
		return err
	}
	if why := b.runner.Unconfined(); why != "" {
		m.Notes = append(m.Notes, "The branches' commands ran unconfined, without a sandbox: "+why+".")
	}
	search.merges = func(set []int) bool { return b.merge(ctx, set) != "" }
	search.fails = func(set []int) bool { return b.breakOf(ctx, set) != nil }
	search.failsAgain = func(set []int) bool { return b.again(ctx, set) != nil }
	search.found = func(set []int) bool { return b.confirm(ctx, set) }
	search.stopped = func() bool { return b.err != nil }
	search.run()
	m.Breaks = slices.DeleteFunc(slices.Clone(m.Breaks), m.isInherited)
	for _, rows := range search.unmerged {
		b.note("%s merge with each other, but not on the tip of %s, so they weren't built together.", strings.Join(m.branches(rows), " and "), m.Base)
	}
	if m.order(); errors.Is(b.err, errOutOfRuns) {
		m.Notes = append(m.Notes, fmt.Sprintf("The search stopped after %s, so there may be more breaks.", prose.Counted(m.VerifyRuns, "verify run")))
		if open := b.unexplained; open != nil {
			b.note("Not narrowed down: %s failed together. %s", prose.Listed(open.Branches, 16), open.Message)
		}
		return nil
	}
	return b.err
}

// isInherited reports whether a break is only that of rows which its own are stacked on.
func (m *Matrix) isInherited(b Break) bool {
	held := slices.Clone(b.rows)
	for _, row := range b.rows {
		held = append(held, m.parents[row]...)
	}
	return slices.ContainsFunc(m.Breaks, func(other Break) bool {
		return !slices.Equal(other.rows, b.rows) && len(source.Without(other.Branches, m.branches(held))) == 0 && other.Check == b.Check && other.Message == b.Message
	})
}

func (m *Matrix) branches(rows []int) (branches []string) {
	for _, row := range rows {
		branches = append(branches, m.Rows[row].Branch)
	}
	return branches
}

var errOutOfRuns = errors.New("out of runs")

// builder merges sets of rows and runs verify on them. It keeps the first error, and does nothing after it.
type builder struct {
	project     *Project
	matrix      *Matrix
	request     BuildRequest
	runner      *probe.Runner
	commits     map[string]gitops.OID // by set; empty where it conflicts
	results     map[gitops.OID][]*check
	err         error
	unexplained *Break // the smallest failure since the last break was named
}

// facts are those of a merge group: setup and all verify commands, with no diff to go by.
func (b *builder) facts() *facts {
	p := b.project.policy
	return &facts{request: Request{MergeGroup: true, Progress: b.request.Progress}, policy: p, diff: &diff{policy: p}, risk: &Risk{}, anchor: b.matrix.BaseTip}
}

func (b *builder) merge(ctx context.Context, set []int) gitops.OID {
	commit, known := b.commits[fmt.Sprint(set)]
	if !known && b.err == nil {
		if commit = b.merge(ctx, set[:len(set)-1]); commit != "" {
			commit, b.err = b.project.repo.Merge(ctx, b.matrix.BaseTip, gitops.Pair{Ours: commit, Theirs: b.matrix.Rows[set[len(set)-1]].Head})
		}
		b.commits[fmt.Sprint(set)] = commit
	}
	return commit
}

// breakOf returns what a set fails that the base's tip doesn't, or nil.
func (b *builder) breakOf(ctx context.Context, set []int) *Break {
	for i, c := range b.verify(ctx, set) {
		if len(c.head) == 0 || (c.head.passed() && !c.lacksTests()) {
			continue
		}
		atBase := b.verify(ctx, nil)
		if b.err != nil {
			return nil
		}
		c.anchor = atBase[i].head
		switch findings, problem := c.findings(b.facts().diff); c.judge(b.facts().diff).standing {
		case failing, emptied:
			found := &Break{Branches: b.matrix.branches(set), Check: c.step.Name, Output: c.head.last().Output, rows: set}
			found.Message = strings.NewReplacer("at the head", "once merged", "t the anchor", "t the tip of "+b.matrix.Base).Replace(findings[0].Message)
			for _, row := range set {
				found.Heads = append(found.Heads, b.matrix.Rows[row].Head)
			}
			if b.unexplained == nil || len(set) < len(b.unexplained.rows) {
				b.unexplained = found
			}
			return found
		case unstartable:
			b.err = errors.New(problem)
		case unclear:
			b.note("%q fails at the tip of %s too, in a way that would hide a new failure. It says nothing of the rows.", c.step.Name, b.matrix.Base)
		case preExisting:
			b.note("%q fails at the tip of %s too. Only new failures count as breaks.", c.step.Name, b.matrix.Base)
		case notRun, passing:
		}
	}
	return nil
}

func (b *builder) note(format string, args ...any) {
	b.matrix.Notes = unique(append(b.matrix.Notes, fmt.Sprintf(format, args...)))
}

// again runs a failing set once more, since a flaky test would have led the search astray.
func (b *builder) again(ctx context.Context, set []int) *Break {
	first := b.breakOf(ctx, set)
	delete(b.results, b.merge(ctx, set))
	again := b.breakOf(ctx, set)
	if again == nil && first != nil && b.err == nil {
		b.unexplained = nil
		b.note("%q failed on %s, and then passed. It is flaky, so no break is named for it.", first.Check, prose.Listed(first.Branches, 3))
	}
	return again
}

func (b *builder) confirm(ctx context.Context, set []int) bool {
	if again := b.again(ctx, set); again != nil {
		b.matrix.Breaks, b.unexplained = append(b.matrix.Breaks, *again), nil
	}
	return b.err == nil
}

// verify runs setup and the verify commands on a set, once.
func (b *builder) verify(ctx context.Context, set []int) []*check {
	commit := b.merge(ctx, set)
	if checks, known := b.results[commit]; known || b.err != nil {
		return checks
	} else if b.request.MostRuns > 0 && b.matrix.VerifyRuns >= b.request.MostRuns {
		b.err = errOutOfRuns
		return nil
	}
	if turn := b.request.Turn; turn != nil {
		done, err := turn(ctx)
		if b.err = err; err != nil {
			return nil
		}
		defer done()
	}
	b.matrix.VerifyRuns++
	f := b.facts()
	checks := selectChecks(f)
	bench := newBench(b.runner.Session(b.project.repo, probe.Stamp{Wave: b.matrix.wave, Row: "matrix", Iteration: b.matrix.VerifyRuns}), b.project.repo, f)
	ctx, bench.abort = context.WithCancelCause(ctx)
	defer bench.abort(nil)
	end := f.request.begin(fmt.Sprintf("build %s on %s", prose.Counted(len(set), "row"), b.matrix.Base))
	bench.warm(ctx, b.project.defaultTip, &lab{checks: checks})
	bench.at(ctx, tree{MergeTree, commit}, func(s *station) {
		for _, c := range checks {
			// After a new failure the rest would say nothing more. The base needs them all, for comparison.
			if c.head = (attempts{s.run(ctx, c.job())}); len(set) > 0 && c.step.First && c.head.failed() && b.passesAtBase(c) {
				break
			}
		}
	})
	_, err := bench.session.Close(ctx, b.request.Keep)
	if b.err = cmp.Or(context.Cause(ctx), err); b.err != nil {
		end("stopped")
		return nil
	}
	end("done")
	b.results[commit] = checks
	return checks
}

func (b *builder) passesAtBase(c *check) bool {
	return slices.ContainsFunc(b.results[b.matrix.BaseTip], func(base *check) bool { return base.step.Name == c.step.Name && base.head.passed() })
}

// finding is a break as advice to one of its rows.
func (b Break) finding(branch, base string) Finding {
	others := slices.DeleteFunc(slices.Clone(b.Branches), func(other string) bool { return other == branch })
	with, mend := strings.Join(others, " and "), "Land one, then rebase the other and mend it."
	if len(others) == 0 {
		with, mend = "the tip of "+base, "Rebase it onto "+base+", and mend it."
	}
	return found(ruleSiblingBreak, with, fmt.Sprintf("The branch merges cleanly with %s, and then the checks fail. %s", with, b.Message), mend).showing(b.Output)
}
