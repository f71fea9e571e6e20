// Package app is wavegate's stateful layer: it keeps the ledger, runs waves and serves the GitHub
// App. The command line and the server are two front ends to the same steps: review a row, sweep
// its worktrees, and store the record.
package app
