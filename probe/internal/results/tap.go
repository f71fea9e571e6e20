package results

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
)

var (
	tapPlan    = lazy.Regexp(`^(TAP version \d+|1\.\.\d+)( #.*)?$`)
	tapCount   = lazy.Regexp(`^1\.\.\d+`)
	stackFrame = lazy.Regexp(`^ {4}at .*:\d+:\d+\)?$`)
	tapPoint   = lazy.Regexp(`^( *)(not )?ok(?: +\d+)?(?: +-)?(?: +(.*?))??(?: *# *((?i:skip|todo)).*| # time=.*)?$`)
	// Tape puts no dash before a description, which is often just "should be equal".
	tapeAssertion = lazy.Regexp(`^(not )?ok \d+ [^-#]`)
	tapSubtest    = lazy.Regexp(`^( *)# Subtest: (.*)$`)
	// Node reports a file without tests as one test that passed, under the file's name.
	scriptName = lazy.Regexp(`^\S+\.[cm]?[jt]sx?$`)
)

// readTAP reads the Test Anything Protocol, with subtests as Node prints them.
func (r *Results) readTAP(lines []string, exitCode int) {
	if !slices.ContainsFunc(lines, tapPlan.MatchString) {
		return
	}
	r.Readable = true
	var (
		parents       []string
		heading       string // tape names a test in a comment, and then lists its assertions
		previousDepth int
		explainedTo   int // comments up to here say why a test failed, as in Bats
		previousEnd   int
		failedAt      = map[int]bool{} // by depth, among the current parent's children
	)
	for i, line := range lines {
		if m := tapSubtest.FindStringSubmatch(line); m != nil {
			parents = append(parents[:min(len(parents), len(m[1])/4)], m[2])
		} else if name, ok := strings.CutPrefix(line, "# "); ok && i >= explainedTo && len(parents) == 0 && i+1 < len(lines) && tapeAssertion.MatchString(lines[i+1]) {
			heading = name
		} else if strings.HasPrefix(line, "Bail out!") {
			r.Failures = append(r.Failures, Failure{Kind: Crash, Message: line})
		}
		m := tapPoint.FindStringSubmatch(line)
		if m == nil || i < previousEnd {
			continue
		}
		depth, details := len(m[1])/4, tapDetails(lines[i+1:])
		test := Test{Name: strings.Join(append(slices.Clone(parents[:min(len(parents), depth)]), m[3]), " > "), Status: Passed}
		if m[4] != "" {
			test.Status = Skipped
		} else if m[2] != "" {
			test.Status = Failed
		}
		if heading != "" && tapeAssertion.MatchString(line) {
			test.Name = heading + " > " + test.Name
		}
		if test.Name == "" {
			test.Name = strings.TrimPrefix(line, "not ")
		}
		isGroup := previousDepth > depth || slices.ContainsFunc(details, func(l string) bool { return strings.TrimSpace(l) == "type: 'suite'" })
		failedByItself := test.Status == Failed && !failedAt[depth+1]

		switch {
		case scriptName.MatchString(m[3]) && !isGroup:
			if failedByItself {
				r.Failures = append(r.Failures, loadFailure(m[3], lines[previousEnd:i]))
			}
		case failedByItself:
			r.add(test)
			r.Failures = append(r.Failures, testFailure(test, details))
		case !isGroup || test.Status == Skipped:
			r.add(test)
		}
		failedAt[depth], failedAt[depth+1] = failedAt[depth] || test.Status == Failed, false
		previousDepth, previousEnd = depth, i+1+len(details)
		if test.Status == Failed {
			explainedTo = previousEnd
		}
	}
	if exitCode != 0 && len(parents) == 0 && !slices.ContainsFunc(lines, tapCount.MatchString) {
		r.blameOpenTest(lines)
	}
}

// blameOpenTest covers a run of tape that an exception ended: it prints no result for the test that threw.
func (r *Results) blameOpenTest(lines []string) {
	for i, line := range slices.Backward(lines) {
		name, isHeading := strings.CutPrefix(line, "# ")
		if !isHeading {
			continue
		}
		if details := lines[i+1:]; slices.ContainsFunc(details, stackFrame.MatchString) {
			test := Test{Name: name, Status: Failed}
			r.add(test)
			r.Failures = append(r.Failures, testFailure(test, details), Failure{Kind: Crash, Message: "the run ended in " + name})
		}
		return
	}
}

// tapDetails returns the YAML block or the comments that follow a test's line.
func tapDetails(lines []string) []string {
	if len(lines) > 0 && strings.TrimSpace(lines[0]) == "---" {
		return lines[:slices.Index(lines, strings.Replace(lines[0], "---", "...", 1))+1]
	}
	end := slices.IndexFunc(lines, func(line string) bool {
		return !strings.HasPrefix(strings.TrimSpace(line), "#") || tapSubtest.MatchString(line)
	})
	return lines[:max(end, 0)]
}
