package lang

import (
	"regexp"
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/words"
)

// Runner is a test runner: how it is started, how it selects one test, and what it prints.
type Runner struct {
	Name string
	// Commands start it. They are the policy's default for tests.commands.
	Commands []string
	// Word is the word by which it is recognised in a command.
	Word string
	// Marker is text by which a test file is seen to be written for it.
	Marker string
	// Select returns the arguments that run one test of one file. It is nil for a program that
	// only starts another runner, such as npm.
	Select func(file, test string) []string
	// SelectAll returns the arguments that run at least the given tests of some files of one project.
	// With no tests, they run all that the files have. It is nil where Select is.
	SelectAll func(files, tests []string) []string
	// IsolatesFiles means that each test file runs in a process or context of its own.
	IsolatesFiles bool
	// Output describes the text that it prints, if one line gives a test's whole name. Any other
	// text needs a parser of its own, in probe/internal/results.
	Output *Output
}

// Output describes a runner's text, line by line. In its patterns, the groups "suite", "project"
// and "name" identify a test. Only Summary, Failed and Count are required.
type Output struct {
	// Start matches a line from which on the text is this runner's, whatever its tests print.
	Start *lazy.Pattern
	// Summary matches the lines with counts, which end a run.
	Summary *lazy.Pattern
	Passed  *lazy.Pattern
	Skipped *lazy.Pattern
	// Failed heads the details of a failed test or, without a name, of a suite that failed to load.
	Failed *lazy.Pattern
	// Count adds up the Summary lines.
	Count func(summary []string) Counts
}

// Counts is how a run's tests ended.
type Counts struct {
	Passed, Failed, Skipped int
	Incomplete              bool // the runner found tests that it didn't run
}

// Runners returns the runners of all languages.
func Runners() []Runner { return gather(func(l *language) []Runner { return l.runners }) }

// TestCommands returns the commands of all runners.
func TestCommands() (commands []string) {
	for _, runner := range Runners() {
		commands = append(commands, runner.Commands...)
	}
	return commands
}

// RunnersFor returns the runners that a command starts, and that can select a test of the file.
func RunnersFor(command, file string) (runners []Runner) {
	for _, runner := range languageOf(file).runners {
		if runner.Select != nil && slices.Contains(strings.Fields(command), runner.Word) {
			runners = append(runners, runner)
		}
	}
	return runners
}

// LacksCode reports whether a line of output says that the program names something which doesn't
// exist. That is how a language without a compiler fails to build.
func LacksCode(line string) bool {
	// An attribute of None is a wrong value, and nothing that the code lacks.
	return !strings.Contains(line, "'NoneType' object") && slices.ContainsFunc(languages, func(l *language) bool {
		return l.missingCode != nil && l.missingCode.MatchString(line)
	})
}

// MissingRunner returns the runner that a line of output says isn't installed, or "".
func MissingRunner(line string) string {
	for _, l := range languages {
		if l.missingTool == nil {
			continue
		}
		if groups := l.missingTool.FindStringSubmatch(line); groups != nil {
			return groups[1]
		}
	}
	return ""
}

// selectByFlag suits a runner that takes the file, and then a flag with a pattern of names.
func selectByFlag(flag string) func(file, test string) []string {
	return func(file, test string) []string { return []string{file, flag, regexp.QuoteMeta(test)} }
}

// selectFiles suits a runner that takes files as its arguments.
func selectFiles(files, _ []string) []string { return files }

// Interpreter returns the program that runs a script, by its first line or else its language. It is
// empty if there is none.
func (s Source) Interpreter() string {
	if first, _, _ := strings.Cut(s.Text, "\n"); strings.HasPrefix(first, "#!") && words.Mentions("bash", first) {
		return "bash"
	}
	return languageOf(s.Path).interpreter
}

var countedWord = lazy.Regexp(`(\d+) ([a-z]+)`)

// CountWords adds up summaries such as "1 failed, 2 passed".
func CountWords(summary ...string) (counts Counts) {
	for _, line := range summary {
		for _, groups := range countedWord.FindAllStringSubmatch(line, -1) {
			switch n := words.Number(groups[1]); groups[2] {
			case "passed", "passing":
				counts.Passed += n
			case "failed", "failing", "error", "errors":
				counts.Failed += n
			case "skipped", "ignored", "pending", "todo", "xfailed", "xpassed", "expected":
				counts.Skipped += n
			}
		}
	}
	return counts
}
