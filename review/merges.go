package review

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"wavegate/gitops"
	"wavegate/internal/lists"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/execute"
	"wavegate/review/internal/merges"
	"wavegate/review/internal/rules"
)

// siblings returns the other rows that the request names or, if it names none, the policy's live ones.
func (r *pipeline) siblings(base string) merges.Rows {
	branches := slices.Concat(r.request.Siblings, r.request.Landed)
	if len(branches) == 0 && r.request.BaseCommit == "" {
		branches = merges.Live(r.origin, r.policy, base)
	}
	branches = lists.Filter(lists.Unique(branches), func(branch string) bool { return branch != r.request.Branch })
	return merges.Rows{Origin: r.origin, Policy: r.policy, Branches: branches, Landed: r.request.Landed}
}

// Siblings makes the sibling prediction alone. If the head or its anchor can't be confirmed, it
// returns the findings that say why.
func (p *Project) Siblings(ctx context.Context, request Request) (_ []Sibling, _ []Finding, err error) {
	if err := errors.Join(request.Check(), p.policyErr); err != nil {
		return nil, nil, err
	}
	r, e := &pipeline{Project: p, request: request}, p.newEvidence(request)
	if e.Task, err = readTask(request); err != nil {
		return nil, nil, err
	}
	// One fetch brings them all, and the pins that follow find their refs in place.
	if request.Commit == "" && p.origin.Tip(request.Branch) != "" {
		r.siblings(cmp.Or(request.Base, e.Task.Contract.Base)).Pin(ctx, &gitops.Pin{Branch: request.Branch, Name: request.Row})
	}
	if e.Location, err = r.locate(ctx, *e); err != nil || rules.Stopped(e) {
		return nil, rules.StopFindings(e), err
	}
	merged, err := r.siblings(e.Location.Base).Predict(ctx, e.Location, request.Progress)
	return merged.Siblings, nil, err
}

// Refresh returns the record with its advice on siblings and the base made anew, or nil if that is as
// it was. It runs nothing, and leaves the verdict alone.
func (p *Project) Refresh(ctx context.Context, old *Record, siblings, landed []string, breaks []Break) (*Record, error) {
	if old.Verdict == nil || old.Risk == nil || p.origin.Tip(old.Base) == "" {
		return nil, nil
	}
	baseTip, err := p.pinBase(ctx, old.Base)
	if err != nil {
		return nil, err
	}
	r := &pipeline{Project: p, request: Request{Branch: old.Branch, Siblings: siblings, Landed: landed}}
	merged, err := r.siblings(old.Base).Predict(ctx, evidence.Location{Base: old.Base, BaseTip: baseTip, Head: old.Head, Anchor: old.Anchor}, nil)
	if err != nil {
		return nil, err
	}
	merged.Breaks = lists.Map(breaks, func(b Break) evidence.Break {
		return evidence.Break{Branches: b.Branches, Message: b.Message, Output: b.Output}
	})
	renewed := rules.WithMerges(old, merged)
	if renewed == nil {
		return nil, nil
	}
	renewed.ID = newID()
	return renewed, validate(renewed.Verdict)
}

// MatrixRequest says which branches to hold against each other. With none, they are the policy's live ones.
type MatrixRequest struct {
	Branches []string
	Landed   []string // never fetched: the base's tip stands for them
	Base     string   // by default the default branch
	Wave     string
	// Answers, which may be nil, holds git's answers of an earlier call, and is left with this one's.
	Answers *gitops.Answers
}

// Matrix predicts the merge of every pair, and proposes a landing order. It runs nothing of the branches'.
func (p *Project) Matrix(ctx context.Context, request MatrixRequest) (*Matrix, error) {
	r := &pipeline{Project: p, request: Request{Siblings: request.Branches, Landed: request.Landed, Base: request.Base, Wave: request.Wave}}
	if err := errors.Join(r.request.Check(), p.policyErr); err != nil {
		return nil, err
	}
	at, err := r.pinBaseOf(ctx, Contract{})
	if err != nil {
		return nil, err
	}
	if len(request.Branches) == 0 { // then Landed only says which of the live ones have landed
		r.request.Siblings = merges.Live(p.origin, p.policy, at.Base)
	}
	return r.siblings(at.Base).Matrix(ctx, request.Wave, at.Base, at.BaseTip, request.Answers)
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
	return merges.Build(ctx, m, merges.BuildOptions{
		Options:     execute.Options{Repo: p.repo, Origin: p.origin, DefaultTip: p.defaultTip, Keep: request.Keep, Progress: request.Progress},
		StartRunner: start, Policy: p.policy, MostRuns: request.MostRuns, Turn: request.Turn,
	})
}
