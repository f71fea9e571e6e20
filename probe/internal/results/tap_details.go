package results

import (
	"cmp"
	"slices"
	"strings"

	"wavegate/internal/lists"
)

// tapDetails returns the YAML block or the comments that follow a result with the given indentation.
func tapDetails(lines []string, indent int) []string {
	if len(lines) == 0 || strings.TrimSpace(lines[0]) != "---" {
		return upTo(lines, func(line string) bool {
			return !strings.HasPrefix(strings.TrimSpace(line), "#") || tapSubtest.MatchString(line)
		})
	}
	end := strings.Replace(lines[0], "---", "...", 1)
	for i, line := range lines {
		if line == end {
			return lines[:i+1]
		} else if indentOf(line) <= indent && (tapPoint.MatchString(line) || tapPlan.MatchString(line)) {
			return lines[:i] // the block was never closed
		}
	}
	return lines
}

// yamlValue returns the value of a block's first key of that name, as one line.
func yamlValue(details []string, key string) string {
	key += ":"
	for i, line := range details {
		value, ok := strings.CutPrefix(strings.TrimSpace(line), key)
		if !ok {
			continue
		}
		if value = strings.TrimSpace(value); strings.HasPrefix(value, "|") || strings.HasPrefix(value, ">") {
			indent := indentOf(line)
			return opening(upTo(details[i+1:], func(below string) bool { return !isBlank(below) && indentOf(below) <= indent }))
		}
		if len(value) >= 2 && strings.Contains("'\"`", value[:1]) && value[0] == value[len(value)-1] {
			return value[1 : len(value)-1]
		}
		return value
	}
	return ""
}

func tapFailure(test Test, details []string) Failure {
	if len(details) == 0 || strings.TrimSpace(details[0]) != "---" {
		return thrownFailure(test, test.Suite, lists.Map(details, uncommented))
	}
	// Node first says where the test starts. Its stack has the line that failed.
	location := "test at " + yamlValue(details, "location")
	others := lists.Filter(details, func(line string) bool { return !strings.HasPrefix(strings.TrimSpace(line), "location:") })
	failure := nodeFailure(test, location, others)
	failure.Message = cmp.Or(yamlValue(details, "error"), yamlValue(details, "message"))
	if expected := yamlValue(details, "expected"); failure.Message == "" && expected != "" {
		failure.Message = "expected " + expected + ", actual " + yamlValue(details, "actual")
	}
	failure.Message = cmp.Or(failure.Message, yamlValue(details, "stack"))
	return failure
}

// blameOpenTest covers a run of tape that an exception ended: it prints no result for the test that threw.
func (r *Results) blameOpenTest(lines []string) {
	for i, line := range slices.Backward(lines) {
		name, isHeading := strings.CutPrefix(line, "# ")
		if !isHeading {
			continue
		}
		details := lines[i+1:]
		if !slices.ContainsFunc(details, stackFrame.MatchString) {
			break
		}
		test := Test{Name: name, Status: Failed}
		r.add(test)
		r.Failures = append(r.Failures, testFailure(test, outermostFile(details), details),
			Failure{Kind: Crash, Message: "the run ended in " + name})
		r.StoppedEarly = true
		return
	}
}
