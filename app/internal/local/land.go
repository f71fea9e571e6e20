package local

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"wavegate/app/internal/loop"
	"wavegate/gitops"
)

// Land records that a row landed as a commit, which must be on its base here or on the remote.
func (c *Clone) Land(ctx context.Context, name, rev string) (*Decided, error) {
	return c.record(ctx, name, func(loaded loadedRow, made *Decided) error {
		base := cmp.Or(loaded.base, loaded.subject.Origin.DefaultBranch())
		tips := []gitops.OID{loaded.subject.Origin.Tip(base)}
		if c.upstream != nil {
			pin := &gitops.Pin{Branch: base, Name: "_landed"}
			c.upstream.Pin(ctx, pin)
			tips = append(tips, pin.Tip)
		}
		commit, err := c.Repo.Resolve(ctx, rev)
		if err != nil {
			return err
		} else if commit == "" || !c.isOnAny(ctx, commit, tips) {
			return inputError("merge the row first, and name the commit that it became",
				"%q is no commit on %s", rev, base)
		}
		made.Receipt, err = c.landing(ctx, loaded, commit)
		if err == nil && !append(slices.Clone(loaded.History), made.Receipt).PassedAtLanding() {
			made.Notes = []string{
				fmt.Sprintf("What landed for row %s hadn't passed, so its wave will need reconciliation.", loaded.ID),
			}
		}
		return err
	})
}

// landing returns the receipt for a landing. Its Words are set if the commit isn't the change that
// was last reviewed, or if the issue had been edited.
func (c *Clone) landing(ctx context.Context, loaded loadedRow, commit gitops.OID) (loop.Receipt, error) {
	r, reviewed := loop.NewReceipt(loop.Land, loaded.Branch, ""), loaded.History.LastChange()
	r.Content, r.Head = string(commit), loaded.head
	if !reviewed.Exists() || reviewed.Review.Anchor == "" {
		return r, nil
	}
	switch same, err := c.isReviewedChange(ctx, loaded, reviewed, commit); {
	case err != nil:
		return r, err
	case !same:
		r.Words = fmt.Sprintf("%s doesn't make the change that was reviewed at %s.",
			commit.Short(), reviewed.Head.Short())
	case loaded.planState != nil && loaded.planState.obstacle.Subject == contractChanged:
		r.Head, r.Words = reviewed.Head, "Its issue had been edited since it was locked."
	default:
		r.Head = reviewed.Head
	}
	return r, nil
}

// isReviewedChange reports whether a commit is a merge, a squash or a rebase of the reviewed
// change.
func (c *Clone) isReviewedChange(
	ctx context.Context, loaded loadedRow, reviewed loop.Receipt, commit gitops.OID,
) (bool, error) {
	merged, err := c.Repo.Resolve(ctx, string(commit)+"^2")
	if err != nil || commit == reviewed.Head || merged == reviewed.Head {
		return true, err
	}
	commits, err := c.Repo.Commits(ctx, reviewed.Head, reviewed.Review.Anchor)
	if pruned := err != nil; !pruned && c.branchIsAt(loaded, reviewed.Head) {
		// The branch hasn't moved since the review, so any commit that contains the whole change
		// counts.
		if holds, err := c.Repo.Holds(ctx, commit, reviewed.Head); holds || err != nil {
			return holds, err
		}
	}
	for _, back := range []int{1, len(commits)} {
		before, err := c.Repo.Resolve(ctx, fmt.Sprint(commit, "~", back))
		if err != nil || before == "" {
			return false, err
		}
		if content, err := loaded.subject.Project.Content(ctx, before, commit); err != nil ||
			content == reviewed.Content {
			return true, err
		}
	}
	return false, nil
}

// branchIsAt reports whether the row's branch is at head, here or on the remote.
func (c *Clone) branchIsAt(loaded loadedRow, head gitops.OID) bool {
	return loaded.head == head &&
		(loaded.subject.Origin.Tip(loaded.Branch) == head ||
			(c.upstream != nil && c.upstream.Tip(loaded.Branch) == head))
}
