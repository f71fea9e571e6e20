// Package probe runs a branch's commands in temporary worktrees, inside a sandbox, with build
// caches that no branch can write to. It parses their test results, and removes the worktrees
// afterwards.
package probe
