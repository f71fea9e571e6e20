// Package review decides whether a branch may become a pull request. It keeps no state, and never
// writes to a forge.
//
// Project.Review is the pipeline: locate the branch, read its change, run its commands, consult the
// judge, and decide. The first four steps gather plain values (internal/evidence), and the last is a
// pure function of those (internal/rules). This package holds only the exported API and the steps.
package review
