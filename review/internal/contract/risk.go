package contract

import (
	"fmt"
	"strings"

	"wavegate/review/internal/input"
	"wavegate/review/internal/risk"
)

// readRisk takes the class that the text starts with. People also write prose under "Risk", which
// declares nothing; only a near miss is an error.
func (c *Contract) readRisk(text string) *fault {
	words := strings.Fields(strings.NewReplacer("*", "", "_", "", ":", " ", ",", " ", ".", " ").Replace(strings.Map(unquote, text)))
	for n := 1; n <= min(len(words), 3); n++ {
		nearest, distance := input.Nearest(strings.Join(words[:n], "-"), risk.Names())
		if distance == 0 {
			c.Risk = risk.Class(nearest)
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
