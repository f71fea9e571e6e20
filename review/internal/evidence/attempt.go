package evidence

import (
	"fmt"
	"strings"

	"wavegate/internal/lists"
	"wavegate/probe"
)

// Attempt is one run of a command.
type Attempt struct {
	probe.Result
	// BrokenSetup is the setup command whose failure this is, when the command itself never started.
	BrokenSetup string
}

// Unfinished reports whether the run was cut short, and so shows nothing about what it didn't reach.
func (a Attempt) Unfinished() bool { return a.TimedOut || a.Flooded || a.Filled }

// WasKilled reports whether something else ended the run, as the kernel does when memory runs out.
func (a Attempt) WasKilled() bool {
	const sigkill, sigterm = 128 + 9, 128 + 15
	return a.ExitCode == sigkill || a.ExitCode == sigterm
}

// Started reports whether setup passed, and the machine has the command's programs.
func (a Attempt) Started() bool { return a.BrokenSetup == "" && a.MissingTool == "" }

// ReachedTests reports whether the code built and the run ended by itself, so that its result says
// something about the tests.
func (a Attempt) ReachedTests() bool {
	return a.Started() && a.ExitCode >= 0 && !a.Unbuilt && !a.Unfinished()
}

// RanNoTest reports whether a test runner answered, and had run nothing.
func (a Attempt) RanNoTest() bool {
	return a.Readable && a.Passed+a.Failed == 0 && len(a.Failures) == 0 && !a.Unfinished() && a.BrokenSetup == ""
}

// PassedTests returns the tests that the runner named as passed.
func (a Attempt) PassedTests() []probe.Test {
	return lists.Filter(a.Tests, func(test probe.Test) bool { return test.Status == probe.Passed })
}

// NamesAllPasses reports whether PassedTests is complete. Some runners only count them.
func (a Attempt) NamesAllPasses() bool { return a.Readable && len(a.PassedTests()) >= a.Passed }

// String says how the run went, as in "12 passed, 1 skipped".
func (a Attempt) String() string {
	var counts []string
	for i, n := range []int{a.Failed, a.Passed, a.Skipped} {
		if n > 0 {
			counts = append(counts, fmt.Sprint(n, []string{" failed", " passed", " skipped"}[i]))
		}
	}
	switch {
	case a.BrokenSetup != "":
		return "setup failed"
	case a.TimedOut:
		return "timed out"
	case a.Flooded:
		return "printed too much"
	case a.Filled:
		return "wrote too much to the disk"
	case a.MissingTool != "":
		return "couldn't find " + a.MissingTool
	case a.Problem != "":
		return a.Problem
	case a.RanNoTest() && a.Cached:
		return "no test ran, the results were cached"
	case a.RanNoTest():
		return strings.Join(append([]string{"no test ran"}, counts...), ", ")
	case !a.OK() && a.Failed == 0:
		return fmt.Sprint("failed with exit code ", a.ExitCode)
	case counts == nil:
		return "passed"
	}
	return strings.Join(counts, ", ")
}

// Attempts is a command's run and, if that failed, its repeat. It is empty if the command wasn't run.
type Attempts []Attempt

// Ran reports whether the command was run at all.
func (a Attempts) Ran() bool { return len(a) > 0 }

// Last returns the attempt that counts. The command must have been run.
func (a Attempts) Last() Attempt { return a[len(a)-1] }

// Passed reports whether the command passed at once.
func (a Attempts) Passed() bool { return len(a) == 1 && a[0].OK() }

// Flaky reports whether the command failed, and then passed.
func (a Attempts) Flaky() bool { return len(a) > 1 && a.Last().OK() }

// Failed reports whether the command was run, and failed in the end.
func (a Attempts) Failed() bool { return a.Ran() && !a.Last().OK() }

// Failures returns what went wrong every time.
func (a Attempts) Failures() []probe.Failure {
	if !a.Failed() {
		return nil
	}
	first := a[0].FailureIDs()
	return lists.Filter(a.Last().Failures, func(failure probe.Failure) bool { return first[failure.ID()] })
}

// FailureIDs returns the set of the run's failures.
func (a Attempt) FailureIDs() map[string]bool {
	ids := map[string]bool{}
	for _, failure := range a.Failures {
		ids[failure.ID()] = true
	}
	return ids
}
