package review

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/prose"
	"wavegate/review/internal/contract"
	"wavegate/review/internal/source"
)

// readIssues makes one contract of all the issues. It allows the files that any of them allows.
func (f *facts) readIssues() {
	anyFile := false
	for i, issue := range f.request.Issues {
		c, err := contract.Parse(issue.File, issue.Labels)
		if fault, ok := errors.AsType[*gitops.InputError](err); ok {
			f.stops = append(f.stops, found(ruleUnreadableCriteria, issue.Number, "The issue can't be read: "+fault.Problem+".", prose.Sentence(fault.Mend)))
		} else if issue.Missing {
			f.stops = append(f.stops, found(ruleUnreadableCriteria, issue.Number, fmt.Sprintf("The branch's name points to issue %s, and there is no such issue.", issue.Number),
				"Rename the branch, or tie it to its issue by commenting `/wavegate review BRANCH` there."))
		} else if issue.Locked != nil {
			locked, err := contract.Parse(issue.Locked.File, issue.Locked.Labels)
			if difference := Difference(locked, c); err == nil && len(difference) > 0 {
				f.stops = append(f.stops, contractChanged(difference))
			}
			if locked.Risk.Exceeds(c.Risk) { // it may rise freely, but falls only with a new lock
				c.Risk = locked.Risk
			}
		}
		for _, note := range c.Notes {
			f.notes = append(f.notes, "In the issue, "+note+".")
		}
		f.sources = append(f.sources, slices.Repeat([]int{i}, len(c.Criteria))...)
		f.contract.Criteria, f.contract.Files = append(f.contract.Criteria, c.Criteria...), append(f.contract.Files, c.Files...)
		f.contract.Excluded = append(f.contract.Excluded, c.Excluded...)
		f.contract.Base, anyFile = cmp.Or(f.contract.Base, c.Base), anyFile || len(c.Files) == 0
		if c.Risk.Exceeds(f.contract.Risk) {
			f.contract.Risk = c.Risk
		}
	}
	if anyFile {
		f.contract.Files = nil
	}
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
	for _, glob := range slices.Sorted(slices.Values(c.Files)) {
		lines = append(lines, "files: "+glob)
	}
	for _, glob := range slices.Sorted(slices.Values(c.Excluded)) {
		lines = append(lines, "not: "+glob)
	}
	if c.Base != "" {
		lines = append(lines, "base: "+c.Base)
	}
	return lines
}

// Difference lists what a contract has lost, as "- …", and gained, as "+ …", since it was locked.
func Difference(locked, now Contract) (lines []string) {
	for _, line := range source.Without(terms(locked), terms(now)) {
		lines = append(lines, "- "+line)
	}
	for _, line := range source.Without(terms(now), terms(locked)) {
		lines = append(lines, "+ "+line)
	}
	return lines
}

func contractChanged(difference []string) Finding {
	return found(ruleContractChanged, "", "The issue's criteria, files or base were edited after they were locked.",
		"Undo the edit, or have a maintainer lock the new contract. The difference:\n"+strings.Join(difference, "\n"))
}
