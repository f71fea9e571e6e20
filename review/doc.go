// Package review decides whether a branch may become a pull request. It gathers facts through probe
// and gitops, and a pure function turns them into a record with a verdict. It keeps no state, and
// never writes to a forge.
//
// Files that end in _rules.go hold the pure part: they take facts, and return findings.
package review
