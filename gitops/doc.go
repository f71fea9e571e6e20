// Package gitops runs git for refs, fetches, diffs, trial merges and worktrees.
//
// It is the only package that starts git. Names are resolved once, at the edge, and commit ids are
// used from there on. It runs no hook, filter or merge driver, and to a user's clone it adds only
// objects, refs under refs/review/ and worktree entries. The exception is branch.go, which moves and
// pushes branches for a wave's workers; a review uses none of it.
package gitops
