package merges

import (
	"context"
	"slices"

	"wavegate/gitops"
	"wavegate/internal/lists"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
)

// Package review exports the types of this file, so their exported fields and methods are public.

// Matrix is how a wave's rows would merge with each other.
type Matrix struct {
	Base    string      `json:"base"`
	BaseTip gitops.OID  `json:"baseTip"`
	Rows    []MatrixRow `json:"rows"`
	Pairs   []Pair      `json:"pairs"`
	// Order is the landing order that needs the fewest rebases, and Rebases the rows that need one in it.
	Order   []string `json:"order"`
	Rebases []string `json:"rebases"`
	// Blocked lists the rows that their reviews keep from landing. They come last in Order.
	Blocked []string `json:"blocked,omitempty"`

	// These are filled in by Build.
	Breaks     []Break  `json:"breaks"`
	VerifyRuns int      `json:"verifyRuns"`
	Notes      []string `json:"notes,omitempty"`

	wave      string
	cutShort  bool
	conflicts [][]int // for each row, those that it conflicts with
	parents   [][]int // and those that it is stacked on
}

// IsCutShort reports whether Build ran out of verify runs, so that there may be more breaks.
func (m *Matrix) IsCutShort() bool { return m.cutShort }

// MatrixRow is a branch, and how it merges with the base's tip.
type MatrixRow struct {
	record.Sibling
	Head gitops.OID `json:"head,omitempty"`
}

// isLive reports whether the row has a change that git could try to merge with the base.
func (r MatrixRow) isLive() bool {
	return r.Status == record.PredictedClean || r.Status == record.PredictedConflict
}

// Pair is how two branches would merge. If that can't be told, it has the status of the row at fault.
type Pair struct {
	A      string               `json:"a"`
	B      string               `json:"b"`
	Status record.SiblingStatus `json:"status"`
	Files  []string             `json:"files"`
	Reason string               `json:"reason,omitempty"`
}

// Break is a smallest set of rows that merge cleanly with the base's tip, and then fail its checks. One
// row in it means that this row fails without any other.
type Break struct {
	Branches []string     `json:"branches"`
	Heads    []gitops.OID `json:"heads"`
	Check    string       `json:"check"`
	Message  string       `json:"message"`
	Output   string       `json:"output"`

	rows  []int
	check evidence.Check // with its run at the base
}

// Matrix predicts the merge of each row with the base's tip and with every other row, and proposes a
// landing order. Answers, which may be nil, holds git's answers of an earlier call, and gets this one's.
func (r Rows) Matrix(ctx context.Context, wave, base string, baseTip gitops.OID, answers *gitops.Answers) (*Matrix, error) {
	pins := r.Pin(ctx)
	graph, err := r.Origin.Repo().Graph(ctx, baseTip, pinnedTips(pins))
	if err != nil {
		return nil, err
	}
	m := &Matrix{Base: base, BaseTip: baseTip, Rows: []MatrixRow{}, Pairs: []Pair{}, Breaks: []Break{}, wave: wave}
	var (
		tried []int
		pairs []gitops.Pair
	)
	for i, pin := range pins {
		row := MatrixRow{Sibling: untried(r.Branches[i], pin, graph, base)}
		if pin != nil {
			row.Head = pin.Tip
		}
		if row.Status == "" {
			tried, pairs = append(tried, i), append(pairs, gitops.Pair{Ours: row.Head, Theirs: baseTip})
		}
		m.Rows = append(m.Rows, row)
	}
	for n, a := range tried {
		for _, b := range tried[n+1:] {
			pairs = append(pairs, gitops.Pair{Ours: m.Rows[a].Head, Theirs: m.Rows[b].Head})
		}
	}
	trials, err := graph.TryMerges(ctx, pairs, answers)
	if err != nil {
		return nil, err
	}
	m.fillPairs(trials[len(tried):])
	for n, i := range tried {
		m.Rows[i].Sibling = withTrial(m.Rows[i].Sibling, trials[n])
	}
	m.order()
	return m, nil
}

// Recall takes in the breaks that an earlier build found among the same commits, and orders the rows anew.
func (m *Matrix) Recall(breaks []Break) {
	for _, b := range breaks {
		b.rows = lists.Map(b.Branches, func(branch string) int {
			return slices.IndexFunc(m.Rows, func(row MatrixRow) bool { return row.Branch == branch })
		})
		if !slices.Contains(b.rows, -1) {
			m.Breaks = append(m.Breaks, b)
		}
	}
	m.order()
}

// Block names the rows that their reviews keep from landing, and orders the rows anew.
func (m *Matrix) Block(branches []string) {
	m.Blocked = nil
	for _, i := range m.byName() {
		if row := m.Rows[i]; row.isLive() && slices.Contains(branches, row.Branch) {
			m.Blocked = append(m.Blocked, row.Branch)
		}
	}
	m.order()
}

// fillPairs makes the pairs. The trials are those of the rows that have no status yet, in order.
func (m *Matrix) fillPairs(trials []gitops.Trial) {
	m.conflicts, m.parents = make([][]int, len(m.Rows)), make([][]int, len(m.Rows))
	m.Pairs = slices.Grow(m.Pairs, len(m.Rows)*len(m.Rows)/2)
	for i, a := range m.Rows {
		for j := i + 1; j < len(m.Rows); j++ {
			b, answer := m.Rows[j], record.Sibling{Files: []string{}}
			if a.Status == "" && b.Status == "" {
				answer = withTrial(answer, trials[0])
				m.relate(i, j, trials[0])
				trials = trials[1:]
			} else {
				cause := whyUntried(a, b)
				answer.Status, answer.Reason = cause.Status, cause.Branch+": "+cause.Reason
			}
			m.Pairs = append(m.Pairs, Pair{a.Branch, b.Branch, answer.Status, answer.Files, answer.Reason})
		}
	}
}

// whyUntried returns the row that kept a pair from being merged. One that has landed is the last to be blamed.
func whyUntried(a, b MatrixRow) MatrixRow {
	if a.Status == "" || (a.Status == record.Landed && b.Status != "") {
		return b
	}
	return a
}

// relate notes that two rows conflict, or that one is stacked on the other.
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

func (m *Matrix) branches(rows []int) []string {
	return lists.Map(rows, func(row int) string { return m.Rows[row].Branch })
}
