package server

import (
	"context"
	"errors"
	"slices"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/review"
)

// takeOver gives a row to a new branch that builds on its reviewed commit, as a hosted agent's fix does.
// The row keeps its receipts, and so its rounds. Any other second branch is left to a person.
func (r *repo) takeOver(ctx context.Context, branch string) error {
	index, err := r.index(ctx)
	if err != nil {
		return err
	}
	row := r.rowOf(branch, index)
	former := index.TiedBranch(row.ID)
	if row.Issue == "" || former == branch || r.Origin.Tip(former) == "" || r.Origin.Tip(branch) == "" {
		return nil
	}
	history, err := r.Ledger.History(ctx, r.Key, row.ID)
	reviewed := history.LastChange().Head
	wasTied := slices.ContainsFunc(history.Only(loop.Tie), func(tie loop.Receipt) bool { return tie.Subject == branch })
	if err != nil || wasTied || history.Last(loop.Land).Exists() || reviewed != r.Origin.Tip(former) {
		return err
	}
	if builds, err := r.buildsOn(ctx, &gitops.Pin{Branch: branch, Name: rivalRow(row.ID, branch)}, reviewed); !builds {
		return err
	}
	// Two branches that claim the row at once make the same id, so only one tie is stored.
	tie := loop.Receipt{Head: reviewed, About: former, Decision: review.Decision{ID: nextTieID(history), Verb: loop.Tie, Subject: branch}}
	if err := r.Ledger.Append(ctx, r.Key, row.ID, tie); err != nil {
		return err
	}
	r.log.Info("took over", "row", row.ID, "branch", branch, "from", former)
	target := ledger.Target{Repo: r.ID, Branch: former}
	return errors.Join(r.supersede(ctx, target, ""), r.queueReconcile(ctx, reconcileJob{Target: target}))
}

func nextTieID(history loop.History) string {
	return "tie-" + loop.Digest(history.Last(loop.Tie).ID)[:16]
}

// rivalRow is the id under which a further branch of a row is reviewed.
func rivalRow(row, branch string) string { return row + "-" + loop.Digest(branch)[:8] }

// buildsOn fetches a branch, and reports whether it adds commits to one that the default branch lacks.
func (r *repo) buildsOn(ctx context.Context, pin *gitops.Pin, commit gitops.OID) (bool, error) {
	r.Origin.Pin(ctx, pin)
	if errors.Is(pin.Err, gitops.ErrNoBranch) || pin.Tip == commit {
		return false, nil
	} else if pin.Err != nil {
		return false, pin.Err
	}
	store := r.Origin.Repo()
	if known, err := store.Resolve(ctx, string(commit)); known == "" { // the branch would have brought it
		return false, err
	}
	if isMerged, err := store.IsAncestor(ctx, commit, r.Origin.Tip(r.Origin.DefaultBranch())); isMerged || err != nil {
		return false, err
	}
	return store.IsAncestor(ctx, commit, pin.Tip)
}
