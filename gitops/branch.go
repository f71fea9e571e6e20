package gitops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const keptRefs = "refs/wavegate/"

// CheckedOutAt returns the work tree that has the branch checked out, or "".
func (r *Repo) CheckedOutAt(ctx context.Context, branch string) (string, error) {
	out, err := r.git(ctx, "for-each-ref", "--format=%(refname)%00%(worktreepath)%00", "refs/heads/"+branch)
	if items := strings.Split(out, "\x00"); len(items) > 1 && items[0] == "refs/heads/"+branch {
		return items[1], err
	}
	return "", err
}

// MoveBranch moves a branch that is still at from. A zero from makes it, and a zero to deletes it.
func (r *Repo) MoveBranch(ctx context.Context, branch string, from, to OID) error {
	switch {
	case from == to:
		return nil
	case from == "":
		return r.updateRefs(ctx, fmt.Sprintf("create refs/heads/%s %s\n", branch, to))
	case to == "":
		return r.updateRefs(ctx, fmt.Sprintf("delete refs/heads/%s %s\n", branch, from))
	}
	return r.updateRefs(ctx, fmt.Sprintf("update refs/heads/%s %s %s\n", branch, to, from))
}

// Keep makes a permanent ref to a commit, under a folder of refs/wavegate, and returns the ref.
func (r *Repo) Keep(ctx context.Context, folder string, commit OID) (ref string, err error) {
	ref = keptRefs + folder + "/" + commit.Short()
	return ref, r.updateRefs(ctx, fmt.Sprintf("update %s %s\n", ref, commit))
}

// IsOnBranch reports whether any branch has the commit, be it local, remote-tracking or pinned.
func (r *Repo) IsOnBranch(ctx context.Context, commit OID) (bool, error) {
	out, err := r.git(ctx, "for-each-ref", "--count=1", "--contains", string(commit),
		"refs/heads/", "refs/remotes/", reviewRefs)
	return out != "", err
}

// Push sends a commit to a remote's branch, as the user would, with their hooks. It forces the push
// only if replacing is given and the remote's branch is still at that commit.
func (r *Repo) Push(ctx context.Context, remote, branch string, commit, replacing OID) error {
	user := &Repo{dir: r.dir, env: r.env}
	push := func(flags ...string) error {
		target := []string{"--", remote, string(commit) + ":refs/heads/" + branch}
		_, err := user.git(ctx, slices.Concat([]string{"push", "--quiet", "--no-follow-tags"}, flags, target)...)
		return err
	}
	err := push()
	if err != nil && replacing != "" {
		err = push("--force-with-lease=refs/heads/" + branch + ":" + string(replacing))
	}
	return err
}

// AddBranchWorktree checks a branch out at path, for somebody to commit on.
func (r *Repo) AddBranchWorktree(ctx context.Context, path, branch string, tip OID, reason string) (*Worktree, error) {
	w, err := r.AddWorktree(ctx, path, tip, reason)
	if err != nil {
		return nil, err
	}
	if _, err := w.git(ctx, "symbolic-ref", "HEAD", "refs/heads/"+branch); err != nil {
		return nil, errors.Join(err, w.Remove(context.WithoutCancel(ctx)))
	}
	return w, nil
}

// Snapshot returns a commit of all that the worktree holds and doesn't ignore: its head if it is clean,
// and otherwise a new commit on no branch.
func (w *Worktree) Snapshot(ctx context.Context) (OID, error) {
	head, err := w.Head(ctx)
	if err != nil {
		return "", err
	}
	status, err := w.Status(ctx)
	if err != nil || len(status.Modified)+len(status.Untracked) == 0 {
		return head, err
	}
	// A scratch index is used, because a git that was killed may have left the worktree's own locked.
	return w.repo.commitIndex(ctx, head, "What a worker left uncommitted",
		w.call("read-tree", string(head)), w.call("add", "--all", "--ignore-errors"))
}
