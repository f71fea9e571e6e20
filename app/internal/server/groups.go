package server

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/gitops"
	"wavegate/internal/lazy"
)

// queueBranch matches the branch of a merge queue's entry: its pull request, and the commit that it was put on.
var queueBranch = lazy.Regexp(`^gh-readonly-queue/.+/pr-(\d{1,9})-([0-9a-f]{40,64})$`)

// mayHoldFork reports whether a merge group could have a fork's code in it. A group is its own pull request on
// top of those ahead in the queue. It is cleared only if each is this repository's, and explains its entry's files.
func (r *repo) mayHoldFork(ctx context.Context, target ledger.Target) (bool, error) {
	name := groupRow(target.Group.Head)
	base := &gitops.Pin{Branch: target.Group.Base, Name: name + "-base"}
	r.Origin.Pin(ctx, base, &gitops.Pin{Branch: target.Branch, Name: name})
	branches := r.Origin.Branches()
	for branch := target.Branch; base.Err == nil; {
		parent, err := r.parentOfOwnEntry(ctx, branch, name+"-pull")
		if parent == "" {
			return true, err
		} else if isOnBase, _ := r.Origin.Repo().IsAncestor(ctx, parent, base.Tip); isOnBase {
			return false, nil
		}
		ahead := slices.IndexFunc(branches, func(other string) bool { return r.Origin.Tip(other) == parent && queueBranch.MatchString(other) })
		if ahead < 0 {
			break
		}
		branch = branches[ahead]
		branches = slices.Delete(branches, ahead, ahead+1)
	}
	return true, nil
}

// parentOfOwnEntry returns the commit that a queue's entry was put on, if it adds to that nothing but a pull
// request from this repository's own branch. Otherwise, and where git can't tell, it returns "".
func (r *repo) parentOfOwnEntry(ctx context.Context, branch, pinName string) (gitops.OID, error) {
	named := queueBranch.FindStringSubmatch(branch)
	if named == nil {
		return "", nil
	}
	number, _ := strconv.Atoi(named[1])
	pull, err := r.Pull(ctx, number)
	if forge.HasStatus(err, http.StatusNotFound) {
		return "", nil
	} else if err != nil || pull.Branch() == "" {
		return "", err
	}
	store, parent := r.Origin.Repo(), gitops.OID(named[2])
	head, _ := r.Origin.PinPull(ctx, number, pinName)
	merged, _ := store.Merge(ctx, parent, gitops.Pair{Ours: parent, Theirs: head})
	if extra, err := store.Diff(ctx, merged, r.Origin.Tip(branch)); head == "" || merged == "" || err != nil || len(extra) > 0 {
		return "", ctx.Err()
	}
	return parent, nil
}
