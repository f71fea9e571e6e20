package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"wavegate/gitops"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/rules"
)

// locate pins the base and the head and, unless a rule has stopped the review by then, finds the anchor.
func (r *pipeline) locate(ctx context.Context, known evidence.Evidence) (evidence.Location, error) {
	at, err := r.pinBaseOf(ctx, known.Task.Contract)
	if err != nil {
		return at, err
	}
	if at, err = r.pinHead(ctx, at); err != nil {
		return at, err
	}
	known.Location = at
	if rules.Stopped(&known) {
		return at, nil
	}
	return r.findAnchor(ctx, at)
}

// pinBaseOf starts a location with its base: the request's, the issue's, or else the default branch.
func (r *pipeline) pinBaseOf(ctx context.Context, c Contract) (at evidence.Location, err error) {
	at = evidence.Location{Origin: r.origin.String(), Base: cmp.Or(r.request.Base, c.Base, r.origin.DefaultBranch()), BaseTip: r.defaultTip}
	switch {
	case r.request.BaseCommit != "":
		at.BaseTip = r.request.BaseCommit
	case r.request.Base == "" && c.Base != "" && r.origin.Tip(at.Base) == "":
		at.BaseMissing = true
	case at.Base != r.origin.DefaultBranch():
		at.BaseTip, err = r.pinBase(ctx, at.Base)
	}
	return at, err
}

// pinHead fetches the branch, or takes the requested commit, into refs/review/<row>.
func (r *pipeline) pinHead(ctx context.Context, at evidence.Location) (evidence.Location, error) {
	pin := &gitops.Pin{Branch: r.request.Branch, Name: r.request.Row, Tip: r.request.Commit}
	if pin.Tip == "" {
		r.origin.Pin(ctx, pin)
	} else if !r.request.WorkingTree {
		pin.Err = r.origin.PinCommit(ctx, pin.Name, pin.Tip)
	}
	switch {
	case errors.Is(pin.Err, gitops.ErrNoBranch):
		at.BranchMissing, at.BranchHint = true, r.suggestBranch(pin.Branch)
	case pin.Err != nil:
		return at, fmt.Errorf("fetch %s: %w", pin.Branch, pin.Err)
	default:
		at.Head = pin.Tip
	}
	return at, nil
}

// findAnchor takes the merge base of the head and the base. A declared anchor chooses among several.
func (r *pipeline) findAnchor(ctx context.Context, at evidence.Location) (evidence.Location, error) {
	declared, fault, err := r.declaredAnchor(ctx, at)
	if err != nil || fault != nil {
		at.AnchorFault = fault
		return at, err
	}
	bases, err := r.repo.MergeBases(ctx, at.Head, at.BaseTip)
	switch {
	case err != nil:
	case len(bases) == 0:
		at.AnchorFault = &evidence.AnchorFault{Kind: evidence.UnrelatedHistories}
	case slices.Contains(bases, declared):
		at.Anchor = declared
	case len(bases) > 1:
		at.AnchorFault = &evidence.AnchorFault{Kind: evidence.SeveralMergeBases, MergeBases: len(bases)}
	case declared == "":
		at.Anchor = bases[0]
	default:
		at.Anchor = bases[0]
		at.Notes = append(at.Notes, fmt.Sprintf("The anchor moved up from %s to %s, because the branch has taken in a newer %s.",
			declared.Short(), at.Anchor.Short(), at.Base))
	}
	return at, err
}

// declaredAnchor resolves the request's anchor, if it has one. That must be an ancestor of both the
// head and the base's tip.
func (r *pipeline) declaredAnchor(ctx context.Context, at evidence.Location) (gitops.OID, *evidence.AnchorFault, error) {
	if r.request.Anchor == "" {
		return "", nil, nil
	}
	declared, err := r.repo.Resolve(ctx, r.request.Anchor)
	if err != nil {
		return "", nil, err
	} else if declared == "" {
		return "", &evidence.AnchorFault{Kind: evidence.UnknownAnchor, Declared: r.request.Anchor}, nil
	}
	for _, side := range []gitops.Pin{{Branch: r.request.Branch, Tip: at.Head}, {Branch: at.Base, Tip: at.BaseTip}} {
		if isAncestor, err := r.repo.IsAncestor(ctx, declared, side.Tip); err != nil {
			return "", nil, err
		} else if !isAncestor {
			return "", &evidence.AnchorFault{Kind: evidence.NotAnAncestor, Declared: declared.Short(), Branch: side.Branch, Tip: side.Tip}, nil
		}
	}
	return declared, nil, nil
}
