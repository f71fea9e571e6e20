package results

import (
	"slices"
	"strings"

	"wavegate/internal/lang"
)

// reader reads the text of one runner.
type reader struct {
	// opens reports whether a line can only be part of a run of this runner.
	opens func(line string) bool
	// read adds the run that lines[0] opens, and returns how many lines it has. Before holds the lines
	// since the last run. If no run ends in lines, it adds nothing and returns 0.
	read func(r *Results, before, lines []string) int
}

func readers(lines []string, exitCode int) []reader {
	all := []reader{
		{pytestOpens, (*Results).readPytest},
		{cargoOpens.MatchString, (*Results).readCargo},
		{jestOpens, (*Results).readJest},
		{mochaOpens.MatchString, (*Results).readMocha},
		{ctestOpens.MatchString, (*Results).readCTest},
		{rspecOpens, (*Results).readRSpec},
		{minitestOpens.MatchString, (*Results).readMinitest},
	}
	if !nodeAlsoPrintsTAP(lines) {
		all = append(all, reader{nodeOpens.MatchString, (*Results).readNodeSpec})
	}
	for _, runner := range lang.Runners() {
		if runner.Output != nil {
			all = append(all, textReader(runner.Output, exitCode))
		}
	}
	return all
}

// readRuns reads each run that the lines hold, and returns the lines outside them. A run belongs to
// the runner that opened it, so results that its tests print aren't counted.
func (r *Results) readRuns(lines []string, exitCode int) (rest []string) {
	candidates, from := readers(lines, exitCode), 0
	for at := 0; at < len(lines); {
		i := slices.IndexFunc(candidates, func(c reader) bool { return c.opens(lines[at]) })
		if i < 0 {
			at++
		} else if length := candidates[i].read(r, lines[from:at], lines[at:]); length == 0 {
			candidates = slices.Delete(candidates, i, i+1) // or each later line would search to the end again
		} else {
			rest = append(rest, lines[from:at]...)
			at += length
			from = at
		}
	}
	return append(rest, lines[from:]...)
}

// section is a heading, and the lines below it.
type section struct {
	heading string
	lines   []string
}

// sectionsOf splits lines at each heading. What comes before the first is left out.
func sectionsOf(lines []string, isHeading func(string) bool) (sections []section) {
	start := 0
	for i, line := range lines {
		if isHeading(line) {
			sections, start = append(sections, section{heading: line}), i+1
		} else if len(sections) > 0 {
			sections[len(sections)-1].lines = lines[start : i+1]
		}
	}
	return sections
}

// queues hands out the details of tests with equal keys in the order in which they were printed.
type queues map[string][][]string

func (q queues) put(key string, details []string) { q[key] = append(q[key], details) }

func (q queues) take(key string) (details []string, ok bool) {
	if len(q[key]) == 0 {
		return nil, false
	}
	details, q[key] = q[key][0], q[key][1:]
	return details, true
}

// upTo returns the lines before the first that ends them.
func upTo(lines []string, ends func(string) bool) []string {
	if at := slices.IndexFunc(lines, ends); at >= 0 {
		return lines[:at]
	}
	return lines
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

// nextFilled returns the index of the first line from an index on that isn't blank, or len(lines).
func nextFilled(lines []string, from int) int {
	for from < len(lines) && isBlank(lines[from]) {
		from++
	}
	return from
}

// lineAt returns a line, or "" beyond the last.
func lineAt(lines []string, i int) string {
	if i >= len(lines) {
		return ""
	}
	return lines[i]
}

// failOnce adds a failure. Its test is listed only once, however many times it fails.
func (r *Results) failOnce(listed map[Test]bool, failure Failure) {
	if test := (Test{failure.Suite, failure.Name, Failed}); !listed[test] {
		listed[test] = true
		r.Tests = append(r.Tests, test)
	}
	r.Failures = append(r.Failures, failure)
}
