package review

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"wavegate/gitops"
)

// MatrixRequest says which branches to hold against each other. With none, they are the policy's live ones.
type MatrixRequest struct {
	Branches []string
	Landed   []string // never fetched: the base's tip stands for them
	Base     string   // by default the default branch
	Wave     string
	// Answers, which may be nil, holds git's answers of an earlier call, and is left with this one's.
	Answers *gitops.Answers
}

// Matrix is how a wave's rows would merge with each other.
type Matrix struct {
	Base    string      `json:"base"`
	BaseTip gitops.OID  `json:"baseTip"`
	Rows    []MatrixRow `json:"rows"`
	Pairs   []Pair      `json:"pairs"`
	// Order is the landing order that needs the fewest rebases, and Rebases the rows that need one in it.
	Order   []string `json:"order"`
	Rebases []string `json:"rebases"`

	// These are filled in by Build.
	Breaks     []Break  `json:"breaks"`
	VerifyRuns int      `json:"verifyRuns"`
	Notes      []string `json:"notes,omitempty"`

	wave      string
	conflicts [][]int // for each row, those that it conflicts with
	parents   [][]int // and those that it is stacked on
}

// MatrixRow is a branch, and how it merges with the base's tip.
type MatrixRow struct {
	Sibling
	Head gitops.OID `json:"head,omitempty"`
}

// isLive reports whether the row has a change that git could merge with the base.
func (r MatrixRow) isLive() bool { return r.Status == PredictedClean || r.Status == PredictedConflict }

// Pair is how two branches would merge. If that can't be told, it has the status of the row at fault.
type Pair struct {
	A      string        `json:"a"`
	B      string        `json:"b"`
	Status SiblingStatus `json:"status"`
	Files  []string      `json:"files"`
	Reason string        `json:"reason,omitempty"`
}

// Matrix predicts the merge of every pair, and proposes a landing order. It runs nothing of the branches'.
func (p *Project) Matrix(ctx context.Context, request MatrixRequest) (*Matrix, error) {
	f := &facts{request: Request{Siblings: request.Branches, Landed: request.Landed, Base: request.Base, Wave: request.Wave}}
	f.base = cmp.Or(request.Base, p.origin.DefaultBranch())
	err := errors.Join(f.request.Check(), p.policyErr)
	if f.baseTip = p.defaultTip; err == nil && f.base != p.origin.DefaultBranch() {
		f.baseTip, err = p.pinBase(ctx, f.base)
	}
	if err != nil {
		return nil, err
	}
	siblings := p.siblingsOf(f)
	if len(request.Branches) == 0 && len(request.Landed) > 0 { // they only say which of the live ones have landed
		f.request.Siblings = p.liveBranches(f.base)
		siblings = p.siblingsOf(f)
	}
	pins := p.pinSiblings(ctx, siblings, request.Landed)
	graph, err := p.repo.Graph(ctx, f.baseTip, pinnedTips(pins))
	if err != nil {
		return nil, err
	}

	m := &Matrix{Base: f.base, BaseTip: f.baseTip, Rows: []MatrixRow{}, Pairs: []Pair{}, Breaks: []Break{}, wave: request.Wave}
	var (
		tried []int
		pairs []gitops.Pair
	)
	for i, pin := range pins {
		row := MatrixRow{Sibling: siblings[i]}
		if row.sortOut(pin, graph, f.base) {
			tried, pairs = append(tried, i), append(pairs, gitops.Pair{Ours: pin.Tip, Theirs: f.baseTip})
		}
		if pin != nil {
			row.Head = pin.Tip
		}
		m.Rows = append(m.Rows, row)
	}
	for n, a := range tried {
		for _, b := range tried[n+1:] {
			pairs = append(pairs, gitops.Pair{Ours: m.Rows[a].Head, Theirs: m.Rows[b].Head})
		}
	}
	trials, err := graph.TryMerges(ctx, pairs, request.Answers)
	if err != nil {
		return nil, err
	}
	m.fill(trials[len(tried):])
	for n, i := range tried {
		m.Rows[i].settle(trials[n])
	}
	m.order()
	return m, nil
}

// Recall takes in the breaks that an earlier build found among the same commits, and orders the rows anew.
func (m *Matrix) Recall(breaks []Break) {
	for _, b := range breaks {
		b.rows = nil
		for _, branch := range b.Branches {
			b.rows = append(b.rows, slices.IndexFunc(m.Rows, func(row MatrixRow) bool { return row.Branch == branch }))
		}
		if !slices.Contains(b.rows, -1) {
			m.Breaks = append(m.Breaks, b)
		}
	}
	m.order()
}

// fill makes the pairs. The trials are those of the rows that have no status yet, in order.
func (m *Matrix) fill(trials []gitops.Trial) {
	m.conflicts, m.parents = make([][]int, len(m.Rows)), make([][]int, len(m.Rows))
	m.Pairs = slices.Grow(m.Pairs, len(m.Rows)*len(m.Rows)/2)
	for i, a := range m.Rows {
		for j := i + 1; j < len(m.Rows); j++ {
			b, answer := m.Rows[j], Sibling{Files: []string{}}
			if a.Status != "" || b.Status != "" {
				untried := map[bool]MatrixRow{true: a, false: b}[a.Status != "" && (a.Status != Landed || b.Status == "")]
				answer.Status, answer.Reason = untried.Status, untried.Branch+": "+untried.Reason
			} else {
				answer.settle(trials[0])
				m.relate(i, j, trials[0])
				trials = trials[1:]
			}
			m.Pairs = append(m.Pairs, Pair{a.Branch, b.Branch, answer.Status, answer.Files, answer.Reason})
		}
	}
}

func (m *Matrix) relate(a, b int, trial gitops.Trial) {
	switch {
	case trial.Err == nil && !trial.Clean:
		m.conflicts[a], m.conflicts[b] = append(m.conflicts[a], b), append(m.conflicts[b], a)
	case trial.Base == m.Rows[a].Head:
		m.parents[b] = append(m.parents[b], a)
	case trial.Base == m.Rows[b].Head:
		m.parents[a] = append(m.parents[a], b)
	}
}
