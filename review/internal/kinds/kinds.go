// Package kinds reads what sort of evidence a criterion calls for, from its wording alone.
//
// A guess must never open the gate, so each pattern matches a whole clause, and one word that it
// doesn't know leaves the clause as behaviour.
package kinds

import (
	"cmp"
	"slices"
	"strings"

	"wavegate/internal/lists"
)

// Kind is a sort of criterion.
type Kind string

// The kinds. Each is also a marker, such as "(docs)", by which an issue overrides the reading.
const (
	Behaviour  Kind = "behaviour"
	Preserved  Kind = "preserved"
	Command    Kind = "command"
	Tests      Kind = "tests"
	Docs       Kind = "docs"
	Structure  Kind = "structure"
	Constraint Kind = "constraint"
	Manual     Kind = "manual"
)

// All lists the kinds.
func All() []Kind {
	return []Kind{Behaviour, Preserved, Command, Tests, Docs, Structure, Constraint, Manual}
}

// Part is a clause of a criterion that calls for evidence of its own.
type Part struct {
	Kind Kind
	Text string
	// Marked means that the issue gave the kind, so it is no guess.
	Marked bool
	// Form says what exactly is asked. It is Free where only the kind and the topic are known.
	Form Form
	// Topic is what a test or a document must be about. It is empty if the part doesn't say.
	Topic string
	// Clauses are the statements of which a behaviour is made.
	Clauses []string
	// Names are the paths, names, documents or commands that the form speaks of.
	Names []string
	// Place is the path that the names must live in, or be gone from.
	Place string
	// Optional means that it ends in words such as "if needed".
	Optional bool
	// Otherwise is what a behaviour may be instead, going by some of its words. It is nil if they suggest nothing else.
	Otherwise []Part
}

// Form is a shape of statement that wavegate knows how to settle.
type Form int

// The forms, by kind.
const (
	Free Form = iota

	OldTestsPass   // preserved: "Existing tests pass"
	AllTestsPass   // preserved: "All tests pass"
	SameBehaviour  // preserved: "No change in behaviour"
	OldCallersWork // preserved: "Existing callers compile unchanged"

	CommandPasses  // command: "`npm run lint` passes"
	ChecksPass     // command: "CI is green"; Names holds each Check that it speaks of
	NoNewComplaint // command: "No new lint warnings"; Names is as for ChecksPass

	DocumentSays  // docs: "The README documents `--csv`"; any of Names will do, or any document if there are none
	DocumentOmits // docs: "The README no longer mentions `--legacy`"
	CommentSays   // docs: "`split` has a docstring"

	Exists      // structure: "`x.yml` exists"
	Removed     // structure: "`render_legacy` is removed"
	LivesIn     // structure: "`Line` lives in `line.py`"
	FileSays    // structure, only as a guess: "`package.json` declares `engines.node`"; any of Names will do
	Unexported  // structure, only as a guess: "`strip` is no longer exported"
	OldNameGone // structure, only as a guess: "Nothing uses the old name"
	Arranged    // structure, only as a guess: "Both sides use one helper"

	NoNewDependency        // constraint: "No new dependencies"
	NoNewRuntimeDependency // constraint: "No new runtime dependencies"
	NoNewExport            // constraint: "No new exported names"
	SameExports            // constraint: "The public API is unchanged", or just the signatures of Names
	Untouched              // constraint: "`api/` is untouched"
	OnlyTouched            // constraint: "Only `cart/` is changed"
	OldTestsUntouched      // constraint: "No existing test is modified"
	SourceUntouched        // constraint: "No production code is changed"
)

// A criterion that is past one of these limits isn't split into clauses, and is behaviour unless it is marked.
const (
	mostBytes  = 1000
	mostJoints = 20 // commas and words such as "and"
)

// Read splits a criterion into its parts, of which there is at least one. Marked is the kind that the
// issue gave, or "". Whatever isn't plainly of another kind is behaviour, and all of that is one part.
func Read(criterion string, marked Kind) []Part {
	whole := Part{Kind: cmp.Or(marked, Behaviour), Text: criterion, Topic: criterion, Marked: marked != ""}
	if marked == Behaviour || len(criterion) > mostBytes || len(joint.FindAllStringIndex(criterion, -1)) > mostJoints {
		return []Part{whole}
	}
	s := newSentence(criterion)
	parts := s.parts()
	if marked != "" {
		return s.asMarked(parts, whole)
	}
	others := lists.Filter(parts, func(p Part) bool { return p.Kind != Behaviour })
	if len(others) == len(parts) {
		return parts
	}
	whole.Clauses = lists.Map(lists.Filter(parts, func(p Part) bool { return p.Kind == Behaviour }), func(p Part) string { return p.Text })
	if len(others) > 0 {
		whole.Text = strings.Join(whole.Clauses, ", ")
		whole.Topic = whole.Text
	}
	if !slices.ContainsFunc(others, func(p Part) bool { return p.Kind == Docs }) {
		others = append(others, s.unreadDocs()...)
	}
	if !condition.MatchString(s.text) {
		whole.Otherwise = readLoosely(whole.Clauses)
	}
	return append([]Part{whole}, others...)
}

// asMarked keeps the parts that were read if all are of the marked kind, and else makes the whole
// criterion one part of that kind.
func (s sentence) asMarked(parts []Part, whole Part) []Part {
	if slices.ContainsFunc(parts, func(p Part) bool { return p.Kind != whole.Kind }) {
		switch whole.Kind {
		case Docs:
			whole.Form, whole.Names = DocumentSays, s.documentsIn(s.text)
			whole.Topic = s.spell(anyDocument.ReplaceAllString(s.text, ""))
		case Command:
			if commands := s.commandsIn(s.text); len(commands) > 0 {
				whole.Form, whole.Names = CommandPasses, commands
			}
		default:
		}
		return []Part{whole}
	}
	for i := range parts {
		parts[i].Marked = true
	}
	return parts
}

// Of returns the kind that is shown for a criterion of these parts: that of the first.
func Of(parts []Part) Kind { return parts[0].Kind }
