// Package results reads what test runners, compilers and linters print.
package results

import (
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
)

// Status is how one test ended.
type Status string

// The statuses. An expected failure or a to-do counts as skipped.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Test is one test that a runner named.
type Test struct {
	Suite  string // the package, file or class; may be empty
	Name   string
	Status Status
}

// ID tells the test from all others of a run.
func (t Test) ID() string { return strings.TrimSpace(t.Suite + " " + t.Name) }

// Kind is what sort of thing went wrong.
type Kind string

// The kinds of failure.
const (
	TestFailure Kind = "test"
	Diagnostic  Kind = "diagnostic"
	BuildError  Kind = "build error"
	Crash       Kind = "crash"
)

// Failure is one thing that went wrong in a run.
type Failure struct {
	Kind    Kind
	Suite   string
	Name    string // of the test
	Path    string // as the tool printed it; may be only the end of the path
	Line    int
	Message string
	// Unbuilt means that the code couldn't be loaded, or lacks something that the test names.
	Unbuilt bool
}

// ID is the same for the same failure in another run, even after lines have shifted.
func (f Failure) ID() string {
	if f.Kind == Diagnostic {
		return f.Path + " " + positions.ReplaceAllString(f.Message, "")
	}
	id := Test{Suite: f.Suite, Name: f.Name}.ID()
	if f.Kind != TestFailure {
		id = string(f.Kind) + " " + id
	}
	return id
}

var positions = lazy.Regexp(`(:|line )\d+`)

// Results is what could be read of one run.
type Results struct {
	// Readable means that a test runner's results were found, so the counts can be believed.
	Readable                bool
	Passed, Failed, Skipped int
	Tests                   []Test // some runners name only the tests that failed
	Failures                []Failure
	Cached                  bool   // some results were replayed from a cache; they aren't counted
	MissingTool             string // a program that the run needed and the machine lacks
	Unbuilt                 bool   // the run failed, but no test got as far as checking anything
	// StoppedEarly means that the runner gave up at a failure, so that other tests may not have run.
	// Not every runner shows that.
	StoppedEarly bool
}

// AllNamed reports whether the run's failures can be told apart.
func (r Results) AllNamed() bool {
	named := 0
	for _, failure := range r.Failures {
		if failure.Kind != Diagnostic {
			named++
		}
	}
	return len(r.Failures) > 0 && named >= r.Failed
}

// Format is a kind of output that a command is declared to print.
type Format string

// The formats, as a policy spells them.
const (
	GoJSON Format = "go-json"
	TAP    Format = "tap"
)

// Read finds the results in a command's output. Root is the worktree as the command saw it. Without
// a format, it reads every runner that it knows, and gives each line to only one of them.
func Read(output, root string, exitCode int, format Format) Results {
	lines := clean(output, root)
	var r Results
	switch format {
	case GoJSON:
		lines = r.readGoJSON(lines)
	case TAP:
		r.readTAP(lines, exitCode, true)
	default:
		lines = r.readGoText(r.readGoJSON(lines))
		r.readTAP(r.readRuns(lines, exitCode), exitCode, false)
	}
	r.explain(lines, exitCode)
	return r
}

// explain looks for what made a run fail, where no test is to blame.
func (r *Results) explain(lines []string, exitCode int) {
	if exitCode == 0 {
		return
	}
	isTest := func(f Failure) bool { return f.Kind == TestFailure }
	if !slices.ContainsFunc(r.Failures, isTest) {
		r.Failures = append(r.Failures, diagnostics(lines)...)
	}
	if !r.Readable {
		r.MissingTool = missingTool(lines, exitCode)
	}
	if len(r.Failures) == 0 {
		r.Unbuilt = (r.Readable && r.Failed == 0) || exitCode == 126 || exitCode == 127 || slices.ContainsFunc(lines, lang.LacksCode)
		return
	}
	r.Unbuilt = !slices.ContainsFunc(r.Failures, func(f Failure) bool { return !f.Unbuilt })
}

// add counts a test.
func (r *Results) add(test Test) {
	r.Tests = append(r.Tests, test)
	switch test.Status {
	case Passed:
		r.Passed++
	case Failed:
		r.Failed++
	case Skipped:
		r.Skipped++
	}
}

// count adds a summary's counts. Its tests are listed apart, since it may count more than are named.
func (r *Results) count(counts lang.Counts) {
	r.Readable = true
	r.Passed, r.Failed, r.Skipped = r.Passed+counts.Passed, r.Failed+counts.Failed, r.Skipped+counts.Skipped
	r.StoppedEarly = r.StoppedEarly || counts.Incomplete
}

var escapes = lazy.Regexp(`\x1b\[[0-9;?]*[A-Za-z]`)

// clean splits output into lines without colours, and with paths relative to the worktree.
func clean(output, root string) []string {
	if strings.Contains(output, "\x1b") {
		output = escapes.ReplaceAllString(output, "")
	}
	lines := strings.Split(strings.NewReplacer("file://"+root+"/", "", root+"/", "").Replace(output), "\n")
	for i, line := range lines { // of a line that is drawn over, a terminal shows the last version
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return lines
}
