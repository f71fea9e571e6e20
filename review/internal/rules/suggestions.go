package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/record"
	"wavegate/review/internal/shellwords"
)

// CandidateProbes returns a command for each test that the branch wrote, if some criterion could use one.
func CandidateProbes(e *evidence.Evidence) (commands []string) {
	if !slices.ContainsFunc(e.Probes.Chosen, func(c evidence.ChosenProbe) bool {
		return c.By != evidence.ByIssue && !c.Criterion.IsPreserved() && assess(e, c).status == record.Partial
	}) {
		return nil
	}
	for _, file := range e.Change.Diff.Files {
		commands = append(commands, commandsForTestsOf(e, file)...)
	}
	return commands
}

func commandsForTestsOf(e *evidence.Evidence, file *change.File) []string {
	dir := lang.ProjectDir(file.Path, func(name string) bool { return e.Change.Diff.Tree[name].Exists() })
	relative := strings.TrimPrefix(file.Path, dir+"/")
	spell := func(command string, args ...string) string {
		return shellwords.InDir(dir, strings.Join(append([]string{command}, lists.Map(args, shellwords.Quote)...), " "))
	}
	if command, runner := runnerFor(e.Policy, file); command != "" {
		return lists.Map(file.TouchedTests, func(test lang.Test) string { return spell(command, runner.Select(relative, test.Name)...) })
	}
	if file.IsTest && file.New.IsFile() && lang.IsCode(file.Path) && len(e.Policy.TestCommands) > 0 {
		return []string{spell(testCommands(e.Policy)[0], relative)}
	}
	return nil
}

// IsWorthSuggesting reports whether a candidate's runs would meet a criterion, with tests that aren't
// already some other criterion's whole proof.
func IsWorthSuggesting(e *evidence.Evidence, candidate evidence.ProbeRuns) bool {
	if assessByProbe(e, evidence.ChosenProbe{}, candidate).status != record.Met {
		return false
	}
	diff := e.Change.Diff
	tests := ownPasses(candidate, diff)
	return len(tests) == 0 || !slices.ContainsFunc(e.Probes.Chosen, func(c evidence.ChosenProbe) bool {
		return c.Job != nil && assess(e, c).status == record.Met && slices.Equal(ownPasses(e.Results.Probes[c.Key()], diff), tests)
	})
}

// suggestedLines returns the Proves: lines that the branch could add, the likeliest first.
func suggestedLines(e *evidence.Evidence, a assessed) []string {
	const most = 3
	if a.By == evidence.ByIssue || e.Change.Diff.ChangesOnlyDocsOrConfig() {
		return nil
	}
	commands := slices.Clone(e.Results.Suggestions)
	likeness := func(command string) float64 {
		return words.Similarity(words.OfName(command), words.OfName(a.Criterion.Text))
	}
	slices.SortStableFunc(commands, func(x, y string) int { return cmp.Compare(likeness(y), likeness(x)) })
	if len(commands) == 0 || a.Criterion.IsPreserved() {
		commands = []string{likeliestTestCommand(e) + " <the test>"}
	}
	return lists.Map(commands[:min(len(commands), most)], func(command string) string { return fmt.Sprintf("Proves: %d %s", a.number, command) })
}

func likeliestTestCommand(e *evidence.Evidence) string {
	for _, file := range e.Change.Diff.Files {
		if command, _ := runnerFor(e.Policy, file); command != "" {
			return command
		}
	}
	return cmp.Or(append(testCommands(e.Policy), "<a test command>")...)
}

// runnerFor picks the test command that suits a file, with its runner. The command is empty if none is
// known to. The first of all commands wins if it suits, and else one whose runner the file is written for.
func runnerFor(p *policy.Policy, file *change.File) (command string, best lang.Runner) {
	commands := testCommands(p)
	writtenFor := func(runner lang.Runner) bool { return strings.Contains(file.After, runner.Marker) }
	for _, candidate := range commands {
		for _, runner := range lang.RunnersFor(candidate, file.Path) {
			if command == "" || (command != commands[0] && !writtenFor(best) && writtenFor(runner)) {
				command, best = candidate, runner
			}
		}
	}
	return command, best
}

// testCommands orders the policy's test commands: first those that verify uses.
func testCommands(p *policy.Policy) []string {
	used := lists.Filter(p.TestCommands, func(command string) bool {
		return slices.ContainsFunc(p.Verify, func(step policy.Step) bool { return strings.Contains(step.Run, command) })
	})
	return append(used, lists.Without(p.TestCommands, used)...)
}
