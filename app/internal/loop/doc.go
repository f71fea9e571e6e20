// Package loop is the state machine that takes a row to acceptance or hands it back. The App and the
// command line both go by it.
//
// It keeps nothing and does nothing. A row's state is a function of its receipts and of what is true of
// its branch now, and a transition is the receipts that the caller must append. So whatever is killed
// resumes by asking again.
package loop
