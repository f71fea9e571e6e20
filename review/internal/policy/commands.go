package policy

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/prose"
	"wavegate/internal/words"
	"wavegate/probe"
	"wavegate/review/internal/shellwords"
)

// ReadCommand reads a command that a branch or the judge chose, and refuses it unless it starts
// with one of the policy's test commands. It gets no shell: only quotes mean anything, and a leading
// "cd DIR &&".
func (p *Policy) ReadCommand(line string) (probe.Command, error) {
	args, closed := shellwords.Split(line)
	if !closed {
		return probe.Command{}, fmt.Errorf("a quote in %q isn't closed", line)
	}
	dir := "."
	if len(args) > 3 && args[0] == "cd" && args[2] == "&&" && filepath.IsLocal(args[1]) {
		dir, args = path.Clean(args[1]), args[3:]
	}
	if !p.IsTestCommand(args) {
		return probe.Command{}, fmt.Errorf("%q doesn't start with one of the policy's test commands (%s)", line, prose.Listed(p.TestCommands, 4))
	}
	return probe.Command{Args: args, Dir: dir, Timeout: p.ProbeTimeout, JUnit: lang.ReportsOf(args)}, nil
}

// IsTestCommand reports whether args start with one of the policy's test commands, word for word.
func (p *Policy) IsTestCommand(args []string) bool {
	return slices.ContainsFunc(p.TestCommands, func(command string) bool {
		start := strings.Fields(command)
		return len(args) >= len(start) && slices.Equal(args[:len(start)], start)
	})
}

var (
	testWord  = lazy.Regexp(`(?i)\b(tests?|specs?)\b`)
	buildWord = lazy.Regexp(`(?i)\b(build|compile|generate|gen|configure|cmake)\b`)
)

// RunsTests reports whether the step looks meant to run tests, whatever it does at some commit.
func (p *Policy) RunsTests(step Step) bool {
	return step.HasResults || testWord.MatchString(step.Name+" "+strings.TrimPrefix(step.Run, "test ")) ||
		slices.ContainsFunc(p.TestCommands, func(command string) bool { return strings.Contains(step.Run, command) })
}

// MayBuild reports whether a verify step may make something that a later one needs.
func (s Step) MayBuild() bool { return s.First || buildWord.MatchString(s.Name+" "+s.Run) }

// SetupBuilds reports whether setup may compile or copy the project's code, beyond fetching its
// dependencies.
func (p *Policy) SetupBuilds() bool {
	return slices.ContainsFunc(p.Setup, func(step Step) bool {
		runs := func(command string) bool { return words.Mentions(command, step.Run) }
		return buildWord.MatchString(step.Run) || slices.ContainsFunc([]string{"make", "tsc", "cp", "install ."}, runs)
	})
}
