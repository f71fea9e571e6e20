package results

import (
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
)

// textReader reads a runner that names its tests line by line, and ends in a summary.
func textReader(format *lang.Output, exitCode int) reader {
	opens := func(line string) bool {
		return format.Summary.MatchString(line) || (format.Start != nil && format.Start.MatchString(line))
	}
	return reader{opens, func(r *Results, before, lines []string) int {
		start := slices.IndexFunc(lines, format.Summary.MatchString)
		if start < 0 {
			return 0
		}
		summary := upTo(lines[start:], func(line string) bool { return !isBlank(line) && !format.Summary.MatchString(line) })
		counts, body := format.Count(summary), slices.Concat(before, lines[:start])
		r.count(counts)
		for _, line := range body {
			if test, ok := named(format.Passed, line, Passed); ok {
				r.Tests = append(r.Tests, test)
			} else if test, ok := named(format.Skipped, line, Skipped); ok {
				r.Tests = append(r.Tests, test)
			}
		}
		// A failed hook isn't counted. Any other uncounted failure is only something that a test printed.
		r.addTextFailures(format, body, counts.Failed > 0 || exitCode != 0)
		return start + len(summary)
	}}
}

func (r *Results) addTextFailures(format *lang.Output, lines []string, testsFailed bool) {
	var (
		failures []Failure
		below    Failure
	)
	for _, s := range slices.Backward(sectionsOf(lines, format.Failed.MatchString)) {
		test, _ := named(format.Failed, s.heading, Failed)
		// Vitest stacks the headings of tests that failed alike.
		if len(s.lines) > 0 {
			below = textFailure(test, upTo(s.lines, func(line string) bool { return strings.HasPrefix(line, "=====") }))
		} else {
			below.Message, below.Path = bounded(below.Message), bounded(below.Path)
		}
		failure := below
		failure.Kind, failure.Suite, failure.Name = TestFailure, test.Suite, test.Name
		if test.Name == "" {
			failure.Kind, failure.Unbuilt = BuildError, true
		}
		failures = append(failures, failure)
	}
	listed := map[Test]bool{}
	for _, failure := range slices.Backward(failures) {
		if failure.Kind == BuildError {
			r.Failures = append(r.Failures, failure)
		} else if testsFailed {
			r.failOnce(listed, failure)
		}
	}
}

// textFailure reads either a Python traceback, which ends in its message, or an error that starts with it.
func textFailure(test Test, details []string) Failure {
	if !slices.Contains(details, "Traceback (most recent call last):") {
		return thrownFailure(test, test.Suite, details)
	}
	failure := testFailure(test, "", details)
	if failure.Message == "" {
		failure.Message = opening(lists.Filter(details, func(line string) bool {
			return indentOf(line) == 0 && !strings.HasPrefix(line, "-----") && !strings.HasPrefix(line, "Traceback ")
		}))
	}
	return failure
}

// named returns the test that a line names, if it matches the pattern. A nil pattern matches nothing.
func named(pattern *lazy.Pattern, line string, status Status) (Test, bool) {
	if pattern == nil {
		return Test{}, false
	}
	m := pattern.FindStringSubmatch(line)
	if m == nil {
		return Test{}, false
	}
	part := func(name string) string {
		if i := pattern.SubexpIndex(name); i >= 0 {
			return m[i]
		}
		return ""
	}
	test := Test{Suite: part("suite"), Name: part("name"), Status: status}
	if test.Name != "" {
		test.Name = nested(part("project"), test.Name)
	}
	return test, true
}
