package trial

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/rules"
)

// This file finds what a policy leaves unchecked, without running it.

// doesNothing matches a command that can't fail.
var doesNothing = lazy.Regexp(`^(true|:|exit 0|(echo|printf)\b[^;&|\x60$\n]*)$`)

// Gaps says what a policy doesn't verify. Drafted, which may be nil, is what init would write today.
func Gaps(p, drafted *policy.Policy) []Need {
	working := lists.Filter(p.Verify, func(step policy.Step) bool { return !doesNothing.MatchString(step.Run) })
	usual := lists.Filter(working, func(step policy.Step) bool { return !step.UserFacing })
	mayTest := func(step policy.Step) bool { return !rules.IsLinter(p, evidence.Check{Step: step}) }
	problem := ""
	switch {
	case len(working) == 0:
		problem = "it verifies nothing"
	case len(usual) == 0:
		problem = "it verifies nothing unless the risk is high"
	case !slices.ContainsFunc(usual, mayTest):
		problem = "it has linters, and runs no tests"
	case !slices.ContainsFunc(usual, func(step policy.Step) bool { return step.Run != "" }):
		problem = "it only waits for another CI's checks, so on the command line it verifies nothing"
	default:
		return outgrownPaths(p, drafted)
	}
	return []Need{{Problem: problem, Key: anyTests.Key, Mend: anyTests.Mend}}
}

// outgrownPaths finds the entries whose package has come to depend on a folder that their paths lack.
func outgrownPaths(p, drafted *policy.Policy) (needs []Need) {
	if drafted == nil {
		return nil
	}
	for _, today := range drafted.Verify {
		at := slices.IndexFunc(p.Verify, func(step policy.Step) bool { return step.Name == today.Name && step.Paths != nil })
		if at < 0 {
			continue
		}
		lacking := lists.Filter(today.Paths, func(pattern string) bool {
			return strings.HasSuffix(pattern, "/**") && !p.Verify[at].Paths.Match(pattern)
		})
		if len(lacking) > 0 {
			needs = append(needs, Need{
				Problem: fmt.Sprintf("%q depends on %s, which its paths lack", today.Name, prose.Listed(lacking, 3)),
				Key:     "paths", Mend: `copy its paths from "wavegate init --dry-run"`,
			})
		}
	}
	return needs
}
