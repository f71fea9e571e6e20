// Package merges looks at rows together: which would conflict, which would break the checks once
// merged, and in which order they had best land. Nothing that it finds changes a verdict.
package merges

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"wavegate/gitops"
	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/progress"
	"wavegate/review/internal/record"
	"wavegate/review/internal/rowid"
)

// Rows is a set of branches on an origin.
type Rows struct {
	Origin *gitops.Origin
	Policy *policy.Policy
	// Branches are all of them, in order.
	Branches []string
	// Landed are those of them that are known to be merged. They are never fetched: the base's tip
	// stands for them.
	Landed []string
}

// Live lists the origin's branches that match the policy, with their numbers in order.
func Live(origin *gitops.Origin, p *policy.Policy, base string) []string {
	var branches []string
	numbers := map[string]int{}
	for _, branch := range origin.Branches() {
		if issue, matches := p.Row(branch); matches && branch != base {
			numbers[branch], _ = strconv.Atoi(issue)
			branches = append(branches, branch)
		}
	}
	slices.SortStableFunc(branches, func(a, b string) int { return numbers[a] - numbers[b] })
	return branches
}

// mostSiblings bounds those that are fetched and merged.
const mostSiblings = 1000

// Pin fetches the branches. It returns a pin for each, and nil for one that has landed. Any further
// pins share the fetch.
func (r Rows) Pin(ctx context.Context, further ...*gitops.Pin) []*gitops.Pin {
	pins, fetched := make([]*gitops.Pin, len(r.Branches)), further
	taken := map[string]bool{}
	for i, branch := range r.Branches {
		if slices.Contains(r.Landed, branch) {
			continue
		}
		if len(taken) >= mostSiblings {
			pins[i] = &gitops.Pin{Branch: branch, Err: fmt.Errorf("%s %d", record.PastTheLimit, mostSiblings)}
			continue
		}
		id, _ := r.Policy.Row(branch)
		if id == "" || taken[id] { // no issue, or a second branch for one
			id = rowid.OfBranch(branch)
		}
		taken[id], pins[i] = true, &gitops.Pin{Branch: branch, Name: "sib/" + id}
		fetched = append(fetched, pins[i])
	}
	if len(fetched) > 0 {
		r.Origin.Pin(ctx, fetched...)
	}
	return pins
}

// Predict says how a head would merge with each of the rows, and with its base's tip. It tries all
// merges in one batch. Whatever fails costs only coverage, so its only error is a cancelled context's.
func (r Rows) Predict(ctx context.Context, at evidence.Location, report progress.Func) (evidence.Merges, error) {
	if len(r.Branches) > 0 {
		defer report.Begin("predict merges with " + prose.Counted(len(r.Branches), "sibling"))("done")
	}
	pins := r.Pin(ctx)
	graph, trials := r.tryMerges(ctx, at, pinnedTips(pins))
	withBase := trials[at.BaseTip]

	merges := evidence.Merges{Siblings: []record.Sibling{}}
	for i, pin := range pins {
		s := untried(r.Branches[i], pin, graph, at.Base)
		switch {
		case s.Status == "":
			s = withTrial(s, trials[pin.Tip])
		case s.Status == record.Landed && withBase.Err != nil:
			s = withTrial(s, withBase)
		case s.Status == record.Landed:
			s.Files = append(s.Files, withBase.Files...)
		}
		merges.Siblings = append(merges.Siblings, s)
	}
	if withBase.Err != nil {
		merges.BaseProblem = withBase.Err.Error()
	} else {
		merges.ConflictsWithBase, merges.BaseConflicts = !withBase.Clean, withBase.Files
	}
	return merges, ctx.Err()
}

// tryMerges merges the head with the base's tip, and with each tip that has a change. The graph is nil
// if it wasn't needed, or couldn't be read.
func (r Rows) tryMerges(ctx context.Context, at evidence.Location, tips []gitops.OID) (*gitops.Graph, map[gitops.OID]gitops.Trial) {
	if len(tips) == 0 && at.BaseTip == at.Anchor {
		return nil, map[gitops.OID]gitops.Trial{at.BaseTip: {Clean: true}}
	}
	graph, err := r.Origin.Repo().Graph(ctx, at.BaseTip, append([]gitops.OID{at.Head}, tips...))
	if err != nil {
		return nil, allFailed(append(tips, at.BaseTip), err)
	}
	others := append([]gitops.OID{at.BaseTip}, slices.DeleteFunc(tips, graph.Unchanged)...)
	pairs := lists.Map(others, func(tip gitops.OID) gitops.Pair { return gitops.Pair{Ours: at.Head, Theirs: tip} })
	tried, err := graph.TryMerges(ctx, pairs, nil)
	if err != nil {
		return graph, allFailed(others, err)
	}
	trials := map[gitops.OID]gitops.Trial{}
	for i, tip := range others {
		trials[tip] = tried[i]
	}
	return graph, trials
}

func allFailed(tips []gitops.OID, err error) map[gitops.OID]gitops.Trial {
	trials := map[gitops.OID]gitops.Trial{}
	for _, tip := range tips {
		trials[tip] = gitops.Trial{Err: err}
	}
	return trials
}

func pinnedTips(pins []*gitops.Pin) (tips []gitops.OID) {
	for _, pin := range pins {
		if pin != nil && pin.Err == nil {
			tips = append(tips, pin.Tip)
		}
	}
	return tips
}

// untried returns a branch with what is known before any merge. Its status is empty if it has a
// change to merge.
func untried(branch string, pin *gitops.Pin, graph *gitops.Graph, base string) record.Sibling {
	s := record.Sibling{Branch: branch, Files: []string{}}
	switch {
	case pin == nil:
		s.Status, s.Reason = record.Landed, "covered by the merge with the tip of "+base
	case errors.Is(pin.Err, gitops.ErrNoBranch):
		s.Status, s.Reason = record.NotOnOrigin, "not pushed"
	case pin.Err != nil:
		return withTrial(s, gitops.Trial{Err: pin.Err})
	case graph != nil && graph.Unchanged(pin.Tip):
		s.Status, s.Reason = record.AtAnchor, "it has no change of its own"
	}
	return s
}

// withTrial gives a sibling the status that a merge showed.
func withTrial(s record.Sibling, trial gitops.Trial) record.Sibling {
	switch {
	case trial.Err != nil:
		s.Status, s.Reason = record.NotCovered, trial.Err.Error()
	case trial.Clean:
		s.Status = record.PredictedClean
	default:
		s.Status, s.Files = record.PredictedConflict, append(s.Files, trial.Files...)
	}
	return s
}
