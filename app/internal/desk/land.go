package desk

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"wavegate/app/internal/loop"
	"wavegate/gitops"
)

// Land records that a row landed as a commit, which must be on its base here or on the remote.
func (d *Desk) Land(ctx context.Context, name, rev string) (*Decided, error) {
	return d.record(ctx, name, func(k known, made *Decided) error {
		base := cmp.Or(k.base, k.subject.Origin.DefaultBranch())
		tips := []gitops.OID{k.subject.Origin.Tip(base)}
		if d.upstream != nil {
			pin := &gitops.Pin{Branch: base, Name: "_landed"}
			d.upstream.Pin(ctx, pin)
			tips = append(tips, pin.Tip)
		}
		commit, err := d.Repo.Resolve(ctx, rev)
		if err != nil {
			return err
		} else if commit == "" || !d.isOnAny(ctx, commit, tips) {
			return refuse("merge the row first, and name the commit that it became", "%q is no commit on %s", rev, base)
		}
		if made.Receipt, err = d.landing(ctx, k, commit); err == nil && !append(slices.Clone(k.History), made.Receipt).PassedAtLanding() {
			made.Notes = []string{fmt.Sprintf("What landed for row %s hadn't passed, so its wave will need reconciliation.", k.ID)}
		}
		return err
	})
}

// landing returns the receipt of a landing, which says whether that is the change that was last reviewed.
func (d *Desk) landing(ctx context.Context, k known, commit gitops.OID) (loop.Receipt, error) {
	r, reviewed := loop.Made(loop.Land, k.Branch, ""), k.History.LastChange()
	if r.Content, r.Head = string(commit), k.head; !reviewed.Exists() || reviewed.Review.Anchor == "" {
		return r, nil
	}
	switch same, err := d.isReviewedChange(ctx, k, reviewed, commit); {
	case err != nil:
		return r, err
	case !same:
		r.Words = fmt.Sprintf("%s doesn't make the change that was reviewed at %s.", commit.Short(), reviewed.Head.Short())
	case k.position != nil && k.position.obstacle.Subject == contractChanged:
		r.Head, r.Words = reviewed.Head, "Its issue had been edited since it was locked."
	default:
		r.Head = reviewed.Head
	}
	return r, nil
}

// isReviewedChange reports whether a commit is a merge, a squash or a rebase of the reviewed change.
func (d *Desk) isReviewedChange(ctx context.Context, k known, reviewed loop.Receipt, commit gitops.OID) (bool, error) {
	merged, err := d.Repo.Resolve(ctx, string(commit)+"^2")
	if err != nil || commit == reviewed.Head || merged == reviewed.Head {
		return true, err
	}
	commits, err := d.Repo.Commits(ctx, reviewed.Head, reviewed.Review.Anchor)
	if pruned := err != nil; !pruned && d.branchIsAt(k, reviewed.Head) {
		// Nothing came after the review, so any commit that has the whole change will do.
		if holds, err := d.Repo.Holds(ctx, commit, reviewed.Head); holds || err != nil {
			return holds, err
		}
	}
	for _, back := range []int{1, len(commits)} {
		before, err := d.Repo.Resolve(ctx, fmt.Sprint(commit, "~", back))
		if err != nil || before == "" {
			return false, err
		}
		if content, err := k.subject.Project.Content(ctx, before, commit); err != nil || content == reviewed.Content {
			return true, err
		}
	}
	return false, nil
}

func (d *Desk) branchIsAt(k known, head gitops.OID) bool {
	return k.head == head && (k.subject.Origin.Tip(k.Branch) == head || (d.upstream != nil && d.upstream.Tip(k.Branch) == head))
}
