package contract

import (
	"fmt"
	"slices"

	"wavegate/internal/lists"
)

// Difference lists what a contract has lost, as "- …", and gained, as "+ …", since it was locked.
func Difference(locked, now Contract) (lines []string) {
	for _, line := range lists.Without(terms(locked), terms(now)) {
		lines = append(lines, "- "+line)
	}
	for _, line := range lists.Without(terms(now), terms(locked)) {
		lines = append(lines, "+ "+line)
	}
	return lines
}

// terms spells out what a lock holds: the criteria, in order, the files and the base.
func terms(c Contract) (lines []string) {
	for i, criterion := range c.Criteria {
		line := fmt.Sprintf("%d. %s", i+1, criterion.Text)
		for _, marker := range criterion.Markers {
			line += " (" + marker + ")"
		}
		if criterion.Probe != "" {
			line += ", probe: " + criterion.Probe
		}
		lines = append(lines, line)
	}
	for _, pattern := range slices.Sorted(slices.Values(c.Files)) {
		lines = append(lines, "files: "+pattern)
	}
	for _, pattern := range slices.Sorted(slices.Values(c.Excluded)) {
		lines = append(lines, "not: "+pattern)
	}
	if c.Base != "" {
		lines = append(lines, "base: "+c.Base)
	}
	return lines
}
