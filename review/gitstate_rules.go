package review

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lazy"
	"wavegate/internal/prose"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/report"
)

// gitState finds what is wrong with the diff as such.
func (f *facts) gitState() (findings []Finding) {
	var carried []string
	for _, file := range f.diff.files {
		for _, path := range file.Paths() {
			protected := f.policy.Protected.Match(path)
			strays := !f.contract.Allows(path) && !f.policy.TestFiles.Match(path) && !policy.IsLockfile(path) && !f.isDeclared(path) &&
				!slices.ContainsFunc(f.request.Outputs, func(output string) bool { return isAt(output, path) })
			// Only what would block is blamed on a missing rebase: a cherry-pick looks the same.
			if ((protected && !f.isLenient()) || strays) && slices.Contains(f.squashed, file.Path) {
				carried = append(carried, path)
				continue
			}
			if protected {
				finding := found(ruleProtectedPath, path, fmt.Sprintf("The branch changes %s, which the policy protects.", path),
					"Have a maintainer look at this change, or take it out of the branch.").at(path, 0)
				if f.isLenient() {
					finding = finding.as(Disclosure)
				}
				findings = append(findings, finding)
			}
			if strays {
				findings = append(findings, found(ruleOutOfScope, path, fmt.Sprintf("%s is outside the issue's files (%s).", path, f.contract.Scope()),
					"Undo the change, or declare it as a deviation in the report.").at(path, 0))
			}
		}
		if line := addedMarker(file); line > 0 {
			findings = append(findings, found(ruleConflictMarker, file.Path, "The branch adds a conflict marker.", "Finish the merge, and remove its markers.").at(file.Path, line))
		}
	}
	if len(carried) > 0 {
		findings = append(findings, found(ruleNeedsRebase, "", fmt.Sprintf("The branch still carries changes that %s already has (%s), as after a parent was squashed.", f.base, prose.Listed(carried, 3)),
			fmt.Sprintf("Rebase it onto %s, leaving out the parent's commits: git rebase --onto %[1]s <the parent's last commit>", f.base)))
	}
	for _, output := range f.request.Outputs {
		if !f.diff.holds(output) {
			findings = append(findings, found(ruleMissingOutput, output, fmt.Sprintf("The plan requires %s, and the head doesn't have it.", output), "Write it, and commit it."))
		}
	}
	if fault, ok := errors.AsType[*gitops.InputError](f.proposal); ok {
		findings = append(findings, found(ruleInvalidPolicy, "", "The branch's policy is invalid: "+fault.Problem+".", prose.Sentence(fault.Mend)).at(policy.Path, 0))
	}
	return findings
}

// isLenient reports whether a person's review of the pull request can be counted on.
func (f *facts) isLenient() bool { return f.request.NoRow && !f.policy.StrictPRs }

// isDeclared reports whether the report owns up to a change of the path. The deviation is then a
// finding of its own.
func (f *facts) isDeclared(path string) bool {
	return slices.ContainsFunc(f.disclosed().Deviations, func(d report.Deviation) bool { return report.CleanPath(string(d.Path)) == path })
}

// A row of equals signs also underlines headings, so only the other markers count.
var conflictMarker = lazy.Regexp(`^(<{7}|>{7}|\|{7})( \S.*)?\r?\n?$`)

// addedMarker returns the line of the first conflict marker that the branch added, or 0. Test data
// may hold conflicts on purpose.
func addedMarker(f *file) int {
	if slices.Contains(strings.Split(f.Path, "/"), "testdata") {
		return 0
	}
	for _, hunk := range f.Hunks {
		for i, line := range hunk.Added {
			if conflictMarker.MatchString(line) {
				return hunk.Line + i
			}
		}
	}
	return 0
}

// isAt reports whether a path is a required output, or lies in it, or matches it as a pattern.
func isAt(output, path string) bool { return output == path || policy.Globs{output}.Match(path) }

func (d *diff) holds(output string) bool {
	for path := range d.tree {
		if isAt(output, path) {
			return true
		}
	}
	return false
}
