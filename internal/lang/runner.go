package lang

import (
	"path"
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
	// Wrapper is the project's own script that may stand in Word's place.
	Wrapper string
	// BuildFiles mark the projects of a build tool, which runs in the outermost. Its selection is a
	// guess, since the build may call a test whatever it likes. It needs no Marker.
	BuildFiles []string
	// Reports is the pattern of the JUnit files that it writes, if its text names no tests.
	Reports string
	// Marker is text by which a test file is seen to be written for it.
	Marker string
	// Select returns the arguments that run one test of one file. It is nil for a program that
	// only starts another runner, such as npm.
	Select func(file, test string) []string
	// SelectAll returns the arguments that run at least the given tests of some files of one project.
	// With no tests, they run all that the files have. It is nil where Select is.
	SelectAll func(files, tests []string) []string
	// PicksFiles means that SelectAll needs no tests to leave other files out, and uses them only to run less.
	PicksFiles bool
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
		if runner.Select != nil && slices.ContainsFunc(strings.Fields(command), runner.isCalled) {
			runners = append(runners, runner)
		}
	}
	return runners
}

func (r Runner) isCalled(word string) bool {
	return word == r.Word || (word == r.Wrapper && word != "")
}

// Dir returns the folder in which the runner runs a file's tests. It fails for a build tool that has no project there.
func (r Runner) Dir(file string, exists func(file string) bool) (dir string, ok bool) {
	if r.BuildFiles == nil {
		return ProjectDir(file, exists), true
	}
	for above := file; above != path.Dir(above); {
		above = path.Dir(above)
		if slices.ContainsFunc(r.BuildFiles, func(name string) bool { return exists(path.Join(above, name)) }) {
			dir, ok = above, true
		}
	}
	return dir, ok
}

// ReportsOf returns the pattern of the JUnit files that a command's runner writes, or "" if its results are in its output.
func ReportsOf(args []string) string {
	for _, runner := range Runners() {
		if len(args) > 0 && runner.Reports != "" && runner.isCalled(args[0]) {
			return runner.Reports
		}
	}
	return ""
}

// ofWrongValue matches the complaint that nil or a built-in type lacks something, or that a value lacks a
// method of strings. That is a wrong value, and nothing that the code lacks.
var ofWrongValue = lazy.Regexp(`'(?:NoneType|bool|int|float|str|bytes|list|tuple|set|dict)' object|undefined method .* for nil\b|` +
	`\.(?:startsWith|endsWith|to(?:Lower|Upper)Case|charAt|charCodeAt|substring) is not a function`)

// LacksCode reports whether a line of output says that the program names something which doesn't
// exist. That is how a language without a compiler fails to build.
func LacksCode(line string) bool {
	return !ofWrongValue.MatchString(line) && slices.ContainsFunc(languages, func(l *language) bool {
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
