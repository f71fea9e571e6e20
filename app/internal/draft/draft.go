// Package draft writes the policy that "wavegate init" proposes.
package draft

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/review"
)

// Policy returns the text of a policy that checks the projects, in a repository that has those branches.
func Policy(found lang.Projects, branches []string) string {
	var out strings.Builder
	out.WriteString("# How wavegate reviews this repository. It is read from the default branch.\nversion: 1\n")
	writeBranches(&out, branches)
	if len(found.Env) > 0 {
		out.WriteString("\nenv:\n")
		for _, name := range slices.Sorted(maps.Keys(found.Env)) {
			fmt.Fprintf(&out, "  %s: %s\n", name, scalar(found.Env[name]))
		}
	}
	writeSteps(&out, "# Prepares each worktree. Only these commands have the network.\nsetup:", found.Setup)
	writeSteps(&out, "# Must pass at the head.\nverify:", found.Verify)
	if len(found.Verify) == 0 {
		out.WriteString("\n# No project was recognised. Until commands are listed here, reviews run no tests.\n# verify:\n#   - name: tests\n#     run: ./run-tests\n")
		return out.String()
	}
	if len(found.TestCommands) > 0 {
		out.WriteString("\ntests:\n  # The runners that a branch's own tests may be run with.\n  commands:\n")
		for _, command := range found.TestCommands {
			fmt.Fprintf(&out, "    - %s\n", scalar(command))
		}
	}
	return out.String()
}

// agentPrefixes start the branches of hosted coding agents. The digits in those are no issue's number.
var agentPrefixes = []string{"claude/", "codex/", "copilot/", "cursor/", "devin/"}

// writeBranches adds the prefixes that some branch has to the default patterns.
func writeBranches(out *strings.Builder, branches []string) {
	seen := lists.Filter(agentPrefixes, func(prefix string) bool {
		return slices.ContainsFunc(branches, func(branch string) bool { return strings.HasPrefix(branch, prefix) })
	})
	if len(seen) == 0 {
		return
	}
	patterns := append(review.Defaults().Settings().Branches, lists.Map(seen, func(prefix string) string { return prefix + "*" })...)
	out.WriteString("\n# The branches that are reviewed. Only {id} is read as an issue's number.\nbranches: [" +
		strings.Join(lists.Map(patterns, strconv.Quote), ", ") + "]\n")
}

func writeSteps(out *strings.Builder, heading string, steps []lang.Step) {
	if len(steps) > 0 {
		out.WriteString("\n" + heading + "\n")
	}
	for _, s := range steps {
		lead := "  - "
		for _, field := range [][2]string{{"name", s.Name}, {"run", s.Run}, {"dir", s.Dir}, {"results", s.Results}} {
			if field[1] != "" && field[1] != "." {
				fmt.Fprintf(out, "%s%s: %s\n", lead, field[0], scalar(field[1]))
				lead = "    "
			}
		}
		if s.First {
			out.WriteString("    first: true\n")
		}
		writePaths(out, s.Paths)
		if s.Unmatched {
			out.WriteString("    unmatched: true # runs for a changed file that no entry's paths name\n")
		}
	}
}

// writePaths lists file patterns, as many on a line as fit.
func writePaths(out *strings.Builder, patterns []string) {
	const width, start = 100, "    paths: ["
	if len(patterns) == 0 {
		return
	}
	line := start + strconv.Quote(patterns[0])
	for _, pattern := range patterns[1:] {
		if quoted := strconv.Quote(pattern); len(line)+len(quoted) < width {
			line += ", " + quoted
		} else {
			out.WriteString(line + ",\n")
			line = strings.Repeat(" ", len(start)) + quoted
		}
	}
	out.WriteString(line + "]\n")
}

var (
	plainScalar = lazy.Regexp(`^[A-Za-z][\w ./=&-]*[\w./]$`)
	keyword     = lazy.Regexp(`(?i)^(null|true|false)$`)
)

// scalar spells a text as a YAML value, in quotes only where it needs them.
func scalar(text string) string {
	if plainScalar.MatchString(text) && !keyword.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}
