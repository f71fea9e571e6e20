// Package probe runs a branch's commands: in stamped worktrees, inside a sandbox, over build caches
// that no branch can write to. It reads their test results, and sweeps the worktrees afterwards.
package probe
