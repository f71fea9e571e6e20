// Package risk names the risk classes.
package risk

import (
	"slices"
	"strings"

	"wavegate/review/internal/input"
)

// Class is a change's risk class. The zero Class is undeclared.
type Class string

// The classes, from least to most.
const (
	Mechanical   Class = "mechanical"
	Isolated     Class = "isolated-refactor"
	CrossFeature Class = "cross-feature-refactor"
	PublicAPI    Class = "public-API-change"
)

// Names names the classes, from least to most.
func Names() []string {
	return []string{string(Mechanical), string(Isolated), string(CrossFeature), string(PublicAPI)}
}

// Parse reads a class's name in any letter case, with spaces or dashes.
func Parse(name string) (Class, bool) {
	nearest, distance := input.Nearest(strings.Join(strings.Fields(name), "-"), Names())
	return Class(nearest), distance == 0
}

// Exceeds reports whether c is a higher class than other.
func (c Class) Exceeds(other Class) bool {
	return slices.Index(Names(), string(c)) > slices.Index(Names(), string(other))
}

// Reaches reports whether c is at least the threshold. Nothing reaches an empty one.
func (c Class) Reaches(threshold Class) bool { return threshold != "" && !threshold.Exceeds(c) }
