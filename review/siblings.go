package review

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wavegate/gitops"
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
	if err := p.locate(ctx, f); err != nil || len(f.stops) > 0 {
		return nil, f.stops, err
	}
	merged, err := p.predict(ctx, f)
	return merged.siblings, nil, err
}

// Refresh returns the record with its advice on siblings and the base made anew, or nil if that is as
// it was. It runs nothing, and leaves the verdict alone.
func (p *Project) Refresh(ctx context.Context, old *Record, siblings, landed []string) (*Record, error) {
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
	r.Findings = slices.DeleteFunc(slices.Clone(old.Findings), func(f Finding) bool { return f.Rule == ruleSiblingConflict || f.Rule == ruleBaseConflict })
	r.Findings = append(r.Findings, merged.findings(old.Base)...)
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
		branches = slices.DeleteFunc(p.origin.Branches(), func(branch string) bool { return !p.Row(branch).Matches || branch == f.base })
	}
	siblings := []Sibling{}
	for i, branch := range branches {
		if branch != f.request.Branch && slices.Index(branches, branch) == i {
			siblings = append(siblings, Sibling{Branch: branch, Files: []string{}})
		}
	}
	return siblings
}

// predict confirms each sibling like the head, and tries all merges in one batch. Whatever fails
// costs only coverage, so its only error is that of a cancelled context.
func (p *Project) predict(ctx context.Context, f *facts) (merges, error) {
	siblings := p.siblingsOf(f)
	if len(siblings) > 0 {
		end := f.request.begin("predict merges with " + counted(len(siblings), "sibling"))
		defer end("done")
	}
	pins := p.pinSiblings(ctx, siblings, f.request.Landed)
	var tips []gitops.OID
	for _, pin := range pins {
		if pin != nil && pin.Err == nil {
			tips = append(tips, pin.Tip)
		}
	}
	var (
		unchanged map[gitops.OID]bool
		trials    []gitops.Trial
		err       error
	)
	if len(tips) > 0 {
		unchanged, err = p.repo.Unchanged(ctx, f.baseTip, tips)
	}
	if err == nil && len(tips) == 0 && f.baseTip == f.anchor {
		trials = []gitops.Trial{{Clean: true}}
	} else if err == nil {
		pairs := []gitops.Pair{{Ours: f.head, Theirs: f.baseTip}}
		for _, tip := range tips {
			pairs = append(pairs, gitops.Pair{Ours: f.head, Theirs: tip})
		}
		trials, err = p.repo.TryMerges(ctx, f.baseTip, pairs)
	}
	if err != nil {
		trials = slices.Repeat([]gitops.Trial{{Err: err}}, len(tips)+1)
	}

	for i, pin := range pins {
		switch s := &siblings[i]; {
		case pin == nil:
			if s.settle(trials[0]); s.Status != NotCovered {
				s.Status, s.Reason = Landed, "covered by the merge with the tip of "+f.base
			}
		case errors.Is(pin.Err, gitops.ErrNoBranch):
			s.Status, s.Reason = NotOnOrigin, "not pushed"
		case pin.Err != nil:
			s.settle(gitops.Trial{Err: pin.Err})
		case unchanged[pin.Tip]:
			s.Status, s.Reason = AtAnchor, "it has no change of its own"
		default:
			s.settle(trials[1+slices.Index(tips, pin.Tip)])
		}
	}
	return merges{siblings, &trials[0]}, ctx.Err()
}

// pinSiblings returns a pin for each sibling, and nil for one that has landed: that is never fetched.
func (p *Project) pinSiblings(ctx context.Context, siblings []Sibling, landed []string) []*gitops.Pin {
	pins := make([]*gitops.Pin, len(siblings))
	var live []*gitops.Pin
	taken := map[string]bool{}
	for i, s := range siblings {
		if slices.Contains(landed, s.Branch) {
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
		finding := found(rule, branch, fmt.Sprintf("The branch will conflict with %s in %s.", branch, listed(files, 8)), mend)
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
