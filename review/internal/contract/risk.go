package contract

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/review/internal/input"
)

// Risk is a change's risk class. The zero Risk is undeclared.
type Risk string

// The classes, from least to most.
const (
	Mechanical   Risk = "mechanical"
	Isolated     Risk = "isolated-refactor"
	CrossFeature Risk = "cross-feature-refactor"
	PublicAPI    Risk = "public-API-change"
)

// Risks names the classes, from least to most.
func Risks() []string {
	return []string{string(Mechanical), string(Isolated), string(CrossFeature), string(PublicAPI)}
}

// ParseRisk reads a class's name in any letter case, with spaces or dashes.
func ParseRisk(name string) (Risk, bool) {
	nearest, distance := input.Nearest(strings.Join(strings.Fields(name), "-"), Risks())
	return Risk(nearest), distance == 0
}

// Exceeds reports whether r is a higher class than other.
func (r Risk) Exceeds(other Risk) bool {
	return slices.Index(Risks(), string(r)) > slices.Index(Risks(), string(other))
}

// readRisk takes the class that the text starts with. People also write prose under "Risk", which
// declares nothing; only a near miss is an error.
func (c *Contract) readRisk(text string) *fault {
	words := strings.Fields(strings.NewReplacer("`", "", "*", "", "_", "", ":", " ", ",", " ", ".", " ").Replace(text))
	for n := 1; n <= min(len(words), 3); n++ {
		nearest, distance := input.Nearest(strings.Join(words[:n], "-"), Risks())
		if distance == 0 {
			c.Risk = Risk(nearest)
			return nil
		} else if distance <= 2 {
			return &fault{text, fmt.Sprintf("%q is not a risk class", strings.Join(words[:n], " ")), fmt.Sprintf("did you mean %q?", nearest)}
		}
	}
	if text != "" {
		c.Notes = append(c.Notes, "the risk section names no class, so one is derived from the diff")
	}
	return nil
}
