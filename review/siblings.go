package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/prose"
)

// SiblingStatus is what is known of merging with a sibling.
type SiblingStatus string

// The statuses. The first three count as covered.
const (
	PredictedClean    SiblingStatus = "predicted-clean"
	PredictedConflict SiblingStatus = "predicted-conflict"
	Landed            SiblingStatus = "landed"
	NotOnOrigin       SiblingStatus = "not-on-origin"
	AtAnchor          SiblingStatus = "at-anchor"
	NotCovered        SiblingStatus = "not-covered"
)

// Sibling is another row's branch, and how it would merge with this one.
type Sibling struct {
	Branch string        `json:"branch"`
	Status SiblingStatus `json:"status"`
	Files  []string      `json:"files"`
	Reason string        `json:"reason"`
}

// merges is how the head would merge with the siblings and with the base's tip.
type merges struct {
	siblings []Sibling
	base     *gitops.Trial
}

// Siblings makes the sibling prediction alone. If the head or its anchor can't be confirmed, it
// returns the findings that say why.
func (p *Project) Siblings(ctx context.Context, request Request) ([]Sibling, []Finding, error) {
	if err := errors.Join(request.Check(), p.policyErr); err != nil {
		return nil, nil, err
	}
	f := &facts{request: request}
	if err := f.readInputs(); err != nil {
		return nil, nil, err
	}
	// One fetch brings them all, and the pins that follow find their refs in place.
	if f.base = cmp.Or(request.Base, f.contract.Base); request.Commit == "" && p.origin.Tip(request.Branch) != "" {
		p.pinSiblings(ctx, p.siblingsOf(f), request.Landed, &gitops.Pin{Branch: request.Branch, Name: request.Row})
	}
	if err := p.locate(ctx, f); err != nil || len(f.stops) > 0 {
		return nil, f.stops, err
	}
	merged, err := p.predict(ctx, f)
	return merged.siblings, nil, err
}

// Refresh returns the record with its advice on siblings and the base made anew, or nil if that is as
// it was. It runs nothing, and leaves the verdict alone.
func (p *Project) Refresh(ctx context.Context, old *Record, siblings, landed []string, breaks []Break) (*Record, error) {
	f := &facts{request: Request{Branch: old.Branch, Siblings: siblings, Landed: landed}, base: old.Base, head: old.Head, anchor: old.Anchor}
	if old.Verdict == nil || old.Risk == nil || p.origin.Tip(old.Base) == "" {
		return nil, nil
	}
	var err error
	if f.baseTip, err = p.pinBase(ctx, old.Base); err != nil {
		return nil, err
	}
	merged, err := p.predict(ctx, f)
	if err != nil {
		return nil, err
	}
	r, verdict := *old, *old.Verdict
	r.Siblings, r.Verdict = merged.siblings, &verdict
	r.Findings = slices.DeleteFunc(slices.Clone(old.Findings), func(f Finding) bool {
		return f.Rule == ruleSiblingConflict || f.Rule == ruleBaseConflict || f.Rule == ruleSiblingBreak
	})
	r.Findings = append(r.Findings, merged.findings(old.Base)...)
	for _, b := range breaks {
		if slices.Contains(b.Branches, old.Branch) {
			r.Findings = append(r.Findings, b.finding(old.Branch, old.Base))
		}
	}
	verdict.ReviewerFocusItems = r.focusItems()
	// One more sibling that merges cleanly isn't news, and each renewal costs writes to a forge.
	changed := slices.ContainsFunc(r.Siblings, func(now Sibling) bool {
		return slices.ContainsFunc(old.Siblings, func(was Sibling) bool { return was.Branch == now.Branch && was.Status != now.Status })
	})
	if !changed && len(r.Findings) == len(old.Findings) && !slices.ContainsFunc(r.Findings, func(now Finding) bool {
		return !slices.ContainsFunc(old.Findings, func(was Finding) bool { return was.Key == now.Key && was.Message == now.Message })
	}) {
		return nil, nil
	}
	r.ID = newID()
	return &r, verdict.validate()
}

func (p *Project) siblingsOf(f *facts) []Sibling {
	branches := slices.Concat(f.request.Siblings, f.request.Landed)
	if len(branches) == 0 && f.request.BaseCommit == "" {
		branches = p.liveBranches(f.base)
	}
	siblings := []Sibling{}
	for _, branch := range unique(branches) {
		if branch != f.request.Branch {
			siblings = append(siblings, Sibling{Branch: branch, Files: []string{}})
		}
	}
	return siblings
}

// liveBranches lists those that match the policy, with their numbers in order.
func (p *Project) liveBranches(base string) []string {
	var branches []string
	numbers := map[string]int{}
	for _, branch := range p.origin.Branches() {
		if issue, matches := p.policy.Row(branch); matches && branch != base {
			numbers[branch], _ = strconv.Atoi(issue)
			branches = append(branches, branch)
		}
	}
	slices.SortStableFunc(branches, func(a, b string) int { return numbers[a] - numbers[b] })
	return branches
}

// predict confirms each sibling like the head, and tries all merges in one batch. Whatever fails
// costs only coverage, so its only error is that of a cancelled context.
func (p *Project) predict(ctx context.Context, f *facts) (merges, error) {
	siblings := p.siblingsOf(f)
	if len(siblings) > 0 {
		end := f.request.begin("predict merges with " + prose.Counted(len(siblings), "sibling"))
		defer end("done")
	}
	pins := p.pinSiblings(ctx, siblings, f.request.Landed)
	graph, trials := p.tryMerges(ctx, f, pinnedTips(pins))
	for i, pin := range pins {
		if s := &siblings[i]; s.sortOut(pin, graph, f.base) {
			s.settle(trials[pin.Tip])
		} else if withBase := trials[f.baseTip]; pin == nil && withBase.Err != nil {
			s.settle(withBase)
		} else if pin == nil {
			s.Files = append(s.Files, withBase.Files...)
		}
	}
	return merges{siblings, new(trials[f.baseTip])}, ctx.Err()
}

func pinnedTips(pins []*gitops.Pin) (tips []gitops.OID) {
	for _, pin := range pins {
		if pin != nil && pin.Err == nil {
			tips = append(tips, pin.Tip)
		}
	}
	return tips
}

// sortOut gives a sibling that has no change to merge its status, and reports whether it has one.
func (s *Sibling) sortOut(pin *gitops.Pin, graph *gitops.Graph, base string) bool {
	switch {
	case pin == nil:
		s.Status, s.Reason = Landed, "covered by the merge with the tip of "+base
	case errors.Is(pin.Err, gitops.ErrNoBranch):
		s.Status, s.Reason = NotOnOrigin, "not pushed"
	case pin.Err != nil:
		s.settle(gitops.Trial{Err: pin.Err})
	case graph != nil && graph.Unchanged(pin.Tip):
		s.Status, s.Reason = AtAnchor, "it has no change of its own"
	}
	return s.Status == ""
}

// tryMerges merges the head with the base's tip, and with each tip that has a change. The graph is nil
// if it wasn't needed, or couldn't be read.
func (p *Project) tryMerges(ctx context.Context, f *facts, tips []gitops.OID) (*gitops.Graph, map[gitops.OID]gitops.Trial) {
	trials := map[gitops.OID]gitops.Trial{f.baseTip: {Clean: true}}
	if len(tips) == 0 && f.baseTip == f.anchor {
		return nil, trials
	}
	graph, err := p.repo.Graph(ctx, f.baseTip, append([]gitops.OID{f.head}, tips...))
	if err != nil {
		graph = nil
	}
	pairs := []gitops.Pair{{Ours: f.head, Theirs: f.baseTip}}
	for _, tip := range tips {
		if graph == nil || !graph.Unchanged(tip) {
			pairs = append(pairs, gitops.Pair{Ours: f.head, Theirs: tip})
		}
	}
	var tried []gitops.Trial
	if err == nil {
		tried, err = graph.TryMerges(ctx, pairs, nil)
	}
	for i, pair := range pairs {
		if trials[pair.Theirs] = (gitops.Trial{Err: err}); err == nil {
			trials[pair.Theirs] = tried[i]
		}
	}
	return graph, trials
}

// mostSiblings bounds those that are fetched and merged.
const mostSiblings = 1000

// pinSiblings returns a pin for each sibling, and nil for one that has landed: that is never fetched.
// Any further pins share the fetch.
func (p *Project) pinSiblings(ctx context.Context, siblings []Sibling, landed []string, along ...*gitops.Pin) []*gitops.Pin {
	pins, live := make([]*gitops.Pin, len(siblings)), along
	taken := map[string]bool{}
	for i, s := range siblings {
		if slices.Contains(landed, s.Branch) {
			continue
		}
		if len(taken) >= mostSiblings {
			pins[i] = &gitops.Pin{Branch: s.Branch, Err: fmt.Errorf("past the first %d", mostSiblings)}
			continue
		}
		id := p.Row(s.Branch).ID
		if taken[id] { // a second branch for one issue
			id = safeName(s.Branch)
		}
		taken[id], pins[i] = true, &gitops.Pin{Branch: s.Branch, Name: "sib/" + id}
		live = append(live, pins[i])
	}
	if len(live) > 0 {
		p.origin.Pin(ctx, live...)
	}
	return pins
}

func (s *Sibling) settle(trial gitops.Trial) {
	switch {
	case trial.Err != nil:
		s.Status, s.Reason = NotCovered, trial.Err.Error()
	case trial.Clean:
		s.Status = PredictedClean
	default:
		s.Status, s.Files = PredictedConflict, append(s.Files, trial.Files...)
	}
}

// Coverage says how many siblings the prediction covers, and names each of the others with its
// reason. It is empty when there are no siblings.
func Coverage(siblings []Sibling) string {
	if len(siblings) == 0 {
		return ""
	}
	var uncovered []string
	for _, s := range siblings {
		if s.Status != PredictedClean && s.Status != PredictedConflict && s.Status != Landed {
			uncovered = append(uncovered, fmt.Sprintf("%s (%s: %s)", s.Branch, s.Status, s.Reason))
		}
	}
	line := fmt.Sprintf("Sibling merge-tree coverage: %d/%d covered", len(siblings)-len(uncovered), len(siblings))
	if len(uncovered) > 0 {
		line += "; not covered: " + strings.Join(uncovered, ", ")
	}
	return line
}

func (m merges) findings(base string) (findings []Finding) {
	conflict := func(rule Rule, branch string, files []string, mend string) {
		finding := found(rule, branch, fmt.Sprintf("The branch will conflict with %s in %s.", branch, prose.Listed(files, 8)), mend)
		if len(files) > 0 {
			finding.Path = files[0]
		}
		findings = append(findings, finding)
	}
	for _, s := range m.siblings {
		if s.Status == PredictedConflict {
			conflict(ruleSiblingConflict, s.Branch, s.Files, "Land one, then rebase the other.")
		}
	}
	if m.base != nil && m.base.Err == nil && !m.base.Clean {
		conflict(ruleBaseConflict, base, m.base.Files, "Rebase it onto "+base+".")
	}
	return findings
}
