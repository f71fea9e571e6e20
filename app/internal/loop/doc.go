// Package loop is the state machine that takes a row to acceptance or hands it back to be planned
// again. The server and the command line both use it.
//
// It stores nothing and has no side effects. A row's state is a function of its receipts and of its
// branch's current head, and a transition is a list of receipts for the caller to append. A process
// that was killed therefore resumes by computing the state again.
package loop
