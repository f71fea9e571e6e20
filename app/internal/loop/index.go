package loop

import (
	"slices"
	"sync"
	"time"

	"wavegate/gitops"
)

// Index answers the questions about a repository that would otherwise take all of its receipts. It is safe
// for concurrent use.
type Index struct {
	mu         sync.RWMutex
	rows       map[string]Entry
	plans      map[string]*LockedPlan
	tiedBranch map[string]string    // by row
	tiedRow    map[string]string    // by branch
	reviewedAs map[string]string    // by branch, the row of its last review
	takeovers  map[string][]Receipt // by the former branch
	landings   map[string][]gitops.OID
	builds     map[[2]string]Receipt // the newest, by wave and base
}

// Entry says where a row belongs.
type Entry struct {
	ID, Plan, Wave, Branch string
	Landed                 bool
	At                     time.Time // of its newest receipt
}

// NewIndex returns the index of no receipts.
func NewIndex() *Index {
	return &Index{
		rows: map[string]Entry{}, plans: map[string]*LockedPlan{}, tiedBranch: map[string]string{}, tiedRow: map[string]string{},
		reviewedAs: map[string]string{}, takeovers: map[string][]Receipt{}, landings: map[string][]gitops.OID{},
		builds: map[[2]string]Receipt{},
	}
}

// Add takes in the receipts that follow those which it has.
func (x *Index) Add(receipts History) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, r := range receipts {
		entry := x.rows[r.Row]
		switch r.Verb {
		case LockPlan:
			x.plans[r.Plan.Name] = r.Plan
		case Build:
			x.builds[[2]string{r.Wave, r.Subject}] = r
		case Enrol:
			entry = Entry{Plan: r.Subject}
		case Review:
			entry.Wave, entry.Branch = r.Wave, r.Review.Branch
			x.reviewedAs[r.Review.Branch] = r.Row
		case Land:
			entry.Landed, x.landings[r.Subject] = true, append(x.landings[r.Subject], r.Head)
		case Tie:
			x.tie(r)
		default:
		}
		entry.ID, entry.At = r.Row, r.At
		x.rows[r.Row] = entry
	}
}

// tie gives a row its branch. A row has one branch, and a branch one row.
func (x *Index) tie(r Receipt) {
	delete(x.tiedBranch, x.tiedRow[r.Subject])
	delete(x.tiedRow, x.tiedBranch[r.Row])
	x.tiedBranch[r.Row], x.tiedRow[r.Subject] = r.Subject, r.Row
	delete(x.takeovers, r.Subject)
	if r.About != "" {
		x.takeovers[r.About] = append(x.takeovers[r.About], r)
	}
}

// Entries lists the rows that were reviewed, and those in the newest version of their plan, in no order.
func (x *Index) Entries() []Entry {
	x.mu.RLock()
	defer x.mu.RUnlock()
	entries := make([]Entry, 0, len(x.rows))
	for _, entry := range x.rows {
		if entry.Plan == "" && entry.Branch != "" {
			entries = append(entries, entry)
		}
	}
	for name, plan := range x.plans {
		for _, wave := range plan.Waves {
			for _, row := range wave.Rows {
				if entry := x.rows[row.ID]; entry.Plan == name {
					entry.Wave, entry.Branch = wave.Name, row.Branch
					entries = append(entries, entry)
				}
			}
		}
	}
	return entries
}

// TiedBranch returns the branch that a row is tied to, or "".
func (x *Index) TiedBranch(row string) string {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.tiedBranch[row]
}

// TiedRow returns the row that a branch is tied to, or "".
func (x *Index) TiedRow(branch string) string {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.tiedRow[branch]
}

// ReviewedRow returns the row under which a branch was last reviewed, or "".
func (x *Index) ReviewedRow(branch string) string {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.reviewedAs[branch]
}

// IsReplaced reports whether another branch took over the branch's row, and it hasn't moved since.
func (x *Index) IsReplaced(branch string, tip func(branch string) gitops.OID) bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.ContainsFunc(x.takeovers[branch], func(tie Receipt) bool { return tip(branch) == tie.Head && tip(tie.Subject) != "" })
}

// HasLanded reports whether a branch landed at a commit.
func (x *Index) HasLanded(branch string, tip gitops.OID) bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.Contains(x.landings[branch], tip)
}

// LastBuild returns the receipt of a wave's last build on a base, or the zero one.
func (x *Index) LastBuild(wave, base string) Receipt {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.builds[[2]string{wave, base}]
}
