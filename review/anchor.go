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
	"wavegate/review/internal/policy"
)

// locate pins the base and the head, and confirms the head and the anchor. What it can't confirm
// goes into the facts' stops.
func (p *Project) locate(ctx context.Context, f *facts) (err error) {
	request := f.request
	f.base, f.baseTip = cmp.Or(request.Base, f.contract.Base, p.origin.DefaultBranch()), p.defaultTip
	if request.BaseCommit != "" {
		f.baseTip = request.BaseCommit
	} else if request.Base == "" && f.contract.Base != "" && p.origin.Tip(f.base) == "" {
		f.stops = append(f.stops, found(ruleBadAnchor, "base", fmt.Sprintf("The issue names the base %q, which %s doesn't have.", f.base, p.origin),
			"If that branch has landed, remove Base from the issue and rebase."))
	} else if f.base != p.origin.DefaultBranch() {
		if f.baseTip, err = p.pinBase(ctx, f.base); err != nil {
			return err
		}
	}

	pin := &gitops.Pin{Branch: request.Branch, Name: request.Row, Tip: request.Commit}
	if request.Commit != "" {
		pin.Err = p.origin.PinCommit(ctx, pin.Name, pin.Tip)
	} else {
		p.origin.Pin(ctx, pin)
	}
	if errors.Is(pin.Err, gitops.ErrNoBranch) {
		f.stops = append(f.stops, found(ruleMissingBranch, "", fmt.Sprintf("There is no branch %q on %s.", request.Branch, p.origin), prose.Sentence(p.suggestBranch(request.Branch))))
		return nil
	} else if pin.Err != nil {
		return fmt.Errorf("fetch %s: %w", request.Branch, pin.Err)
	}
	f.head = pin.Tip

	for _, claimed := range slices.Compact([]string{request.SHA, f.report.Head()}) {
		if !strings.HasPrefix(string(f.head), strings.ToLower(claimed)) {
			f.stops = append(f.stops, found(ruleSHAMismatch, "", fmt.Sprintf("The reported commit is %s, but %s is at %s on %s.", claimed, request.Branch, f.head, p.origin),
				"Push the reported commit, or report the one that was pushed."))
		}
	}
	if len(f.stops) > 0 {
		return nil
	}
	return p.confirmAnchor(ctx, f)
}

func (p *Project) confirmAnchor(ctx context.Context, f *facts) error {
	stop := func(message, recommendation string) error {
		f.stops = append(f.stops, found(ruleBadAnchor, "", message, recommendation))
		return nil
	}
	var declared gitops.OID
	if rev := f.request.Anchor; rev != "" {
		const mend = "Name the commit of the base branch that the row started from, or leave the anchor out."
		var err error
		if declared, err = p.repo.Resolve(ctx, rev); err != nil {
			return err
		} else if declared == "" {
			return stop(fmt.Sprintf("The anchor %q names no commit.", rev), mend)
		}
		for _, tip := range []struct {
			name string
			id   gitops.OID
		}{{f.request.Branch, f.head}, {f.base, f.baseTip}} {
			if isAncestor, err := p.repo.IsAncestor(ctx, declared, tip.id); err != nil {
				return err
			} else if !isAncestor {
				return stop(fmt.Sprintf("The anchor %s is not an ancestor of %s (%s).", declared.Short(), tip.name, tip.id.Short()), mend)
			}
		}
	}

	bases, err := p.repo.MergeBases(ctx, f.head, f.baseTip)
	switch {
	case err != nil:
		return err
	case len(bases) == 0:
		return stop(fmt.Sprintf("%s and %s have no commit in common.", f.request.Branch, f.base), "Start the branch from its base, or name the right base.")
	case slices.Contains(bases, declared):
		f.anchor = declared
	case len(bases) > 1:
		return stop(fmt.Sprintf("%s and %s have merged each other, and have %d merge bases.", f.request.Branch, f.base, len(bases)),
			fmt.Sprintf("Merge %s into the branch once more, or rebase it.", f.base))
	default:
		if f.anchor = bases[0]; declared != "" {
			f.notes = append(f.notes, fmt.Sprintf("The anchor moved up from %s to %s, because the branch has taken in a newer %s.", declared.Short(), f.anchor.Short(), f.base))
		}
	}
	return nil
}

// readChange reads the diff, the row's commits and the policy that the branch proposes.
func (p *Project) readChange(ctx context.Context, f *facts) (err error) {
	if f.diff, err = readDiff(ctx, p.repo, f.anchor, f.head, p.policy); err != nil {
		return err
	}
	if len(f.diff.files) == 0 {
		f.stops = append(f.stops, found(ruleEmptyDiff, "", fmt.Sprintf("The branch changes nothing since its anchor %s.", f.anchor.Short()), "Commit the work on this branch."))
		return nil
	}
	if !slices.Contains(f.diff.paths(), policy.Path) {
		if p.policyErr != nil {
			return p.policyErr
		}
	} else if proposed, err := p.policyAt(ctx, f.head, f.request.Branch); err != nil {
		return err
	} else if proposed != nil {
		_, f.proposal = policy.Parse(File{Name: policy.Path, Content: proposed.Content})
	}
	if p.policyErr != nil {
		f.notes = append(f.notes, "The default branch's policy is broken, so the defaults applied: "+p.policyErr.Error()+".")
	}
	return p.readCommits(ctx, f)
}

// readCommits lists the branch's commits, without those of a row that has landed. A squashed
// parent's commits aren't on the base, but all that they led to is.
func (p *Project) readCommits(ctx context.Context, f *facts) (err error) {
	others := []gitops.OID{f.baseTip}
	for _, branch := range f.request.Landed {
		if tip := p.origin.Tip(branch); tip != "" && tip != f.head {
			if known, err := p.repo.Resolve(ctx, string(tip)); err == nil && known != "" {
				others = append(others, known)
			}
		}
	}
	if f.commits, err = p.repo.Commits(ctx, f.head, others...); err != nil {
		return err
	}
	if f.squashed, err = p.repo.AlreadyMade(ctx, f.anchor, f.baseTip, f.diff.changes()); err != nil || len(f.squashed) == 0 {
		return err
	}
	const deepest = 100
	for _, commit := range f.commits[min(1, len(f.commits)):min(deepest, len(f.commits))] {
		changes, err := p.repo.Diff(ctx, f.anchor, commit.ID)
		if err != nil {
			return err
		}
		made, err := p.repo.AlreadyMade(ctx, f.anchor, f.baseTip, changes)
		if err != nil {
			return err
		}
		if len(made) > 0 && len(made) == len(changes) {
			f.commits, err = p.repo.Commits(ctx, f.head, append(others, commit.ID)...)
			return err
		}
	}
	return nil
}
