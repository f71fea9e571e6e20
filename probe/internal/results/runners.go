package results

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
)

// runner describes the text output of a test runner that ends in a summary. In its patterns the
// groups "suite" and "name" identify a test.
type runner struct {
	summary *lazy.Pattern // a line with counts; its presence is how the runner is recognised
	passed  *lazy.Pattern
	skipped *lazy.Pattern
	failed  *lazy.Pattern // without a name, the whole suite failed to load
	// section heads the details of a failure. Where it is nil, they follow the failed line.
	section *lazy.Pattern
	group   *lazy.Pattern // opens a group of tests, which ends in a line like a test's
	count   func(r *Results, summary []string)
}

var re = lazy.Regexp

var runners = []runner{
	{ // pytest
		summary: re(`^(?:=+ )?(?:(?:\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?|subtests \w+|rerun),? )+|no tests (?:ran|collected.*) |[\d/]+ tests? collected.* )in [\d.]+ ?s`),
		passed:  re(`^PASSED (?P<suite>[^\s:]+)::(?P<name>.+)$`),
		failed:  re(`^(?:FAILED|ERROR) (?P<suite>[^\s:(]+)(?:::(?P<name>[^\s\[]+(?:\[.*?\])?))?(?: - .*)?$`),
		section: re(`^_+ (?:ERROR (?:at \w+ of|collecting) )?(?P<name>\S.*?) _+$`),
		count:   countWords,
	},
	{ // Python's unittest
		summary: re(`^(Ran \d+ tests? in [\d.]+s|OK \(.*=\d+\)|FAILED \(.*=\d+\))$`),
		passed:  re(`^(?P<name>\w+) \((?P<suite>[\w.]+)\) \.\.\. ok$`),
		skipped: re(`^(?P<name>\w+) \((?P<suite>[\w.]+)\) \.\.\. (?:skipped|expected failure)`),
		failed:  re(`^(?:FAIL|ERROR): (?P<name>[\w.]+) \((?P<suite>[\w.]+)\)`),
		count:   countUnittest,
	},
	{ // cargo test
		summary: re(`^test result: (?:ok|FAILED)\. \d+ passed`),
		passed:  re(`^test (?P<name>.+?)(?: \(line \d+\))?(?: - should panic)? \.\.\. ok$`),
		skipped: re(`^test (?P<name>.+?)(?: \(line \d+\))? \.\.\. ignored`),
		failed:  re(`^test (?P<name>.+?)(?: \(line \d+\))?(?: - should panic)? \.\.\. FAILED$`),
		section: re(`^---- (?P<name>.+?)(?: \(line \d+\))? stdout ----$`),
		count:   countWords,
	},
	{ // Vitest
		summary: re(`^ +Tests {2}(?:\d+ \w+.*\(\d+\)|no tests)$|^No test files found`),
		passed:  re(`^ +✓ (?P<suite>\S+) > (?P<name>.+?)(?: \d+ms)?$`),
		skipped: re(`^ +↓ (?P<suite>\S+) > (?P<name>.+?)$`),
		failed:  re(`^ FAIL {2}(?:\|\S+\| +)?(?P<suite>\S+)(?: > (?P<name>.+)| \[.*\])$`),
		count:   countWords,
	},
	{ // Jest
		summary: re(`^Tests: +(?:\d+ \w+, )*\d+ total$|^No tests found`),
		failed:  re(`^ {2}● (?:Test suite failed to run|(?P<name>.+))$`),
		count:   countWords,
	},
	{ // Mocha
		summary: re(`^ {2}\d+ (?:passing \(.*\)|pending|failing)$`),
		passed:  re(`^ +[✔✓] (?P<name>.+?)(?: \(\d+ms\))?$`),
		skipped: re(`^ {4,}- (?P<name>.+)$`),
		failed:  re(`^ {4,}\d+\) (?P<name>.+)$`),
		section: re(`^ {5,}(?P<name>[^:]+):$`),
		count:   countWords,
	},
	{ // node --test, with the spec reporter
		summary: re(`^ℹ (?:pass|fail|cancelled|skipped|todo) \d+$`),
		passed:  re(`^ *✔ (?P<name>.+?) \([\d.]+ms\)$`),
		skipped: re(`^ *﹣ (?P<name>.+?) \([\d.]+ms\)`),
		failed:  re(`^ *✖ (?P<name>.+?) \([\d.]+ms\)$`),
		group:   re(`^ *▶ (?P<name>.+)$`),
		count:   countWords,
	},
}

func (r *Results) readSummarised(format runner, lines []string) {
	var summary []string
	for _, line := range lines {
		if format.summary.MatchString(line) {
			summary = append(summary, line)
		}
	}
	if len(summary) == 0 {
		return
	}
	r.Readable = true
	failedBefore := r.Failed
	format.count(r, summary)

	sections := format.sections(lines)
	seen, groups := map[Test]bool{}, map[string]bool{}
	for _, line := range lines {
		if group, ok := named(format.group, line); ok {
			groups[group.Name] = true
		}
		test, ok := format.test(line)
		if !ok || seen[test] || groups[test.Name] {
			continue
		}
		seen[test] = true
		details := sections[sectionKey(test)]
		switch {
		case test.Status == Failed && (test.Name == "" || scriptName.MatchString(test.Name)):
			r.Failures = append(r.Failures, loadFailure(test.ID(), details))
		case scriptName.MatchString(test.Name):
			r.Passed = max(r.Passed-1, 0)
		case test.Status != Failed:
			r.Tests = append(r.Tests, test)
		case r.Failed > failedBefore: // or it was a test's own output that only looked like a failure
			r.Tests = append(r.Tests, test)
			r.Failures = append(r.Failures, testFailure(test, details))
		}
	}
}

func (format runner) test(line string) (Test, bool) {
	for i, pattern := range []*lazy.Pattern{format.passed, format.skipped, format.failed} {
		if test, ok := named(pattern, line); ok {
			test.Status = []Status{Passed, Skipped, Failed}[i]
			return test, true
		}
	}
	return Test{}, false
}

// sections maps each failure to the lines that describe it.
func (format runner) sections(lines []string) map[string][]string {
	heading := format.section
	if heading == nil {
		heading = format.failed
	}
	sections, key, open := map[string][]string{}, "", false
	for _, line := range lines {
		if test, ok := named(heading, line); ok {
			key, open = sectionKey(test), true
		} else if format.summary.MatchString(line) || strings.HasPrefix(line, "=====") {
			open = false
		} else if open {
			sections[key] = append(sections[key], line)
		}
	}
	return sections
}

// sectionKey spells a test as both its result line and its section's heading can.
func sectionKey(test Test) string {
	if test.Name == "" {
		return test.Suite
	}
	return strings.ReplaceAll(test.Name, "::", ".")
}

func named(pattern *lazy.Pattern, line string) (Test, bool) {
	if pattern == nil {
		return Test{}, false
	}
	m := pattern.FindStringSubmatch(line)
	if m == nil {
		return Test{}, false
	}
	test := Test{Name: m[pattern.SubexpIndex("name")]}
	if i := pattern.SubexpIndex("suite"); i >= 0 {
		test.Suite = m[i]
	}
	return test, true
}

var countedWord = re(`(\d+) ([a-z]+)|^ℹ ([a-z]+) (\d+)`)

// countWords adds up summaries such as "1 failed, 2 passed".
func countWords(r *Results, summary []string) {
	for _, line := range summary {
		for _, m := range countedWord.FindAllStringSubmatch(line, -1) {
			n, word := number(m[1]+m[4]), m[2]+m[3]
			switch {
			case slices.Contains([]string{"passed", "passing", "pass"}, word):
				r.Passed += n
			case slices.Contains([]string{"failed", "failing", "fail", "error", "errors", "cancelled"}, word):
				r.Failed += n
			case slices.Contains([]string{"skipped", "ignored", "pending", "todo", "xfailed", "xpassed"}, word):
				r.Skipped += n
			}
		}
	}
}

var unittestCount = re(`^Ran (\d+)|([a-z][a-z ]+)=(\d+)`)

func countUnittest(r *Results, summary []string) {
	ran, notPassed := 0, 0
	for _, line := range summary {
		for _, m := range unittestCount.FindAllStringSubmatch(line, -1) {
			ran, notPassed = ran+number(m[1]), notPassed+number(m[3])
			if m[2] == "skipped" || m[2] == "expected failures" {
				r.Skipped += number(m[3])
			} else {
				r.Failed += number(m[3])
			}
		}
	}
	r.Passed += max(ran-notPassed, 0)
}
