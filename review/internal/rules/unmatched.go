package rules

import (
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/review/internal/policy"
)

// This file says when the verify entries that are marked unmatched run.

// isFallback reports whether an entry runs only for files that the others leave out. It repeats their
// work, so high risk alone doesn't call for it.
func isFallback(step policy.Step) bool { return step.Unmatched && step.Paths == nil }

// WithoutSpareFallbacks returns the policy for a run of all verify commands that has no diff to go by.
// It lacks the fallbacks that the changed files don't call for.
func WithoutSpareFallbacks(p *policy.Policy, changed []string) *policy.Policy {
	lean := *p
	lean.Verify = lists.Filter(p.Verify, func(step policy.Step) bool { return !isFallback(step) || hasUnmatched(p, step, changed) })
	return &lean
}

// hasUnmatched reports whether a changed file is left to a step that is marked unmatched: no other entry
// covers it. For a file in the step's folder, only the entries in that folder count, so that a project
// around a workspace doesn't hide the workspace's new packages.
//
// A document counts only if nothing else changed, since most changes come with a note or a changelog.
func hasUnmatched(p *policy.Policy, step policy.Step, changed []string) bool {
	if code := lists.Filter(changed, func(file string) bool { return !lang.IsDocs(file) || p.TestFiles.Match(file) }); len(code) > 0 {
		changed = code
	}
	return slices.ContainsFunc(changed, func(file string) bool {
		return !slices.ContainsFunc(p.Verify, func(other policy.Step) bool {
			return isThereFor(other, step.Dir, file) && (isInFolder(other.Dir, step.Dir) || !isInFolder(file, step.Dir))
		})
	})
}

// isThereFor reports whether an entry is there to check a file: by its paths or, if it always runs, by its
// folder. One that always runs in the root or in the workspace's own folder, as a linter does, covers none.
func isThereFor(step policy.Step, workspace, file string) bool {
	switch {
	case step.UserFacing || step.Check != "": // it may not run
		return false
	case step.Paths != nil || step.Unmatched:
		return step.Paths.Match(file)
	}
	return !isInFolder(workspace, step.Dir) && isInFolder(file, step.Dir)
}

func isInFolder(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}
