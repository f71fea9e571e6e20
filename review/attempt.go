package review

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/probe"
)

// attempt is one run of a command.
type attempt struct {
	probe.Result
	// brokenSetup is the setup command whose failure this is, when the command itself never started.
	brokenSetup string
}

// unfinished reports whether the run was cut short, and so shows nothing about what it didn't reach.
func (a attempt) unfinished() bool { return a.TimedOut || a.Flooded || a.Filled }

// ranNoTest reports whether a test runner answered, and had run nothing.
func (a attempt) ranNoTest() bool {
	return a.Readable && a.Passed+a.Failed == 0 && len(a.Failures) == 0 && !a.unfinished() && a.brokenSetup == ""
}

// passes returns the tests that passed, and whether that is all of them.
func (a attempt) passes() (tests []probe.Test, complete bool) {
	tests = slices.DeleteFunc(slices.Clone(a.Tests), func(test probe.Test) bool { return test.Status != probe.Passed })
	return tests, a.Readable && len(tests) >= a.Passed
}

// String says how the run went, as in "12 passed, 1 skipped".
func (a attempt) String() string {
	var counts []string
	for i, n := range []int{a.Failed, a.Passed, a.Skipped} {
		if n > 0 {
			counts = append(counts, fmt.Sprint(n, []string{" failed", " passed", " skipped"}[i]))
		}
	}
	switch {
	case a.brokenSetup != "":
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
	case a.ranNoTest() && a.Cached:
		return "no test ran, the results were cached"
	case a.ranNoTest():
		return strings.Join(append([]string{"no test ran"}, counts...), ", ")
	case !a.OK() && a.Failed == 0:
		return fmt.Sprint("failed with exit code ", a.ExitCode)
	case counts == nil:
		return "passed"
	}
	return strings.Join(counts, ", ")
}

// attempts is a command's run and, if that failed, its repeat. It is empty if the command wasn't run.
type attempts []attempt

func (a attempts) last() attempt { return a[len(a)-1] }

func (a attempts) passed() bool { return len(a) == 1 && a[0].OK() }

func (a attempts) flaky() bool { return len(a) > 1 && a.last().OK() }

func (a attempts) failed() bool { return len(a) > 0 && !a.last().OK() }

// failures returns what went wrong every time.
func (a attempts) failures() []probe.Failure {
	if !a.failed() {
		return nil
	}
	first := failureSet(a[0].Failures)
	return slices.DeleteFunc(slices.Clone(a.last().Failures), func(failure probe.Failure) bool { return !first[failure.ID()] })
}

func failureSet(failures []probe.Failure) map[string]bool {
	ids := map[string]bool{}
	for _, failure := range failures {
		ids[failure.ID()] = true
	}
	return ids
}

func failureNames(failures []probe.Failure) (names []string) {
	for _, failure := range failures {
		names = append(names, failureName(failure))
	}
	return unique(names)
}

func failureName(failure probe.Failure) string {
	switch failure.Kind {
	case probe.TestFailure:
		return failure.Name
	case probe.Diagnostic:
		return fmt.Sprintf("%s:%d", failure.Path, failure.Line)
	case probe.BuildError, probe.Crash:
	}
	return strings.TrimSuffix(fmt.Sprintf("a %s in %s", failure.Kind, failure.Suite), " in ")
}
