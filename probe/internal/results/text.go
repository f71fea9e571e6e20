package results

import (
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
)

// readText reads the output of a runner that names its tests line by line, and ends in a summary.
func (r *Results) readText(format *lang.Output, lines []string) {
	summary := lists.Filter(lines, format.Summary.MatchString)
	if len(summary) == 0 {
		return
	}
	counts := format.Count(summary)
	r.Readable = true
	r.Passed, r.Failed, r.Skipped = r.Passed+counts.Passed, r.Failed+counts.Failed, r.Skipped+counts.Skipped

	sections := sectionsOf(format, lines)
	seen, groups := map[Test]bool{}, map[string]bool{}
	for _, line := range lines {
		if group, ok := named(format.Group, line); ok {
			groups[group.Name] = true
		}
		test, ok := testOn(format, line)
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
		case counts.Failed > 0: // or it was a test's own output that only looked like a failure
			r.Tests = append(r.Tests, test)
			r.Failures = append(r.Failures, testFailure(test, details))
		}
	}
}

// testOn returns the test whose result a line gives.
func testOn(format *lang.Output, line string) (Test, bool) {
	for i, pattern := range []*lazy.Pattern{format.Passed, format.Skipped, format.Failed} {
		if test, ok := named(pattern, line); ok {
			test.Status = []Status{Passed, Skipped, Failed}[i]
			return test, true
		}
	}
	return Test{}, false
}

// sectionsOf maps each failure to the lines that describe it.
func sectionsOf(format *lang.Output, lines []string) map[string][]string {
	heading := format.Section
	if heading == nil {
		heading = format.Failed
	}
	sections, key, open := map[string][]string{}, "", false
	for _, line := range lines {
		if test, ok := named(heading, line); ok {
			key, open = sectionKey(test), true
		} else if format.Summary.MatchString(line) || strings.HasPrefix(line, "=====") {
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

// named returns the test that a line names, if it matches the pattern. A nil pattern matches nothing.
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
