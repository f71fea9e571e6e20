// Package kinds reads what sort of evidence a criterion calls for, from its wording alone.
package kinds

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
