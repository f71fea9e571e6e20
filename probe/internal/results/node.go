package results

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/words"
)

var (
	nodeOpens = lazy.Regexp(`^ *[✔✖﹣⚠] .* \([\d.]+ms\)(?: # .*)?$|^ℹ tests \d+$`)
	// The groups are the mark, the name, the duration and the reason for a skip or a to-do.
	nodeTimed    = lazy.Regexp(`^(?: {2})*([✔✖﹣⚠▶]) (.*?)( \([\d.]+ms\))( # .*)?$`)
	nodeUntimed  = lazy.Regexp(`^(?: {2})*([✖﹣▶]) (.*?)()( # (?:SKIP|TODO))?$`)
	nodeCount    = lazy.Regexp(`^ℹ (tests|suites|pass|fail|cancelled|skipped|todo|duration_ms) ([\d.]+)$`)
	nodeLocation = lazy.Regexp(`^test at (.+):(\d+):\d+$`)
)

// nodeAlsoPrintsTAP reports whether two reporters print the same run, which their durations show.
func nodeAlsoPrintsTAP(lines []string) bool {
	marks := map[string]string{} // by duration
	for _, line := range lines {
		if mark, duration, ok := strings.Cut(line, " duration_ms "); ok && (mark == "#" || mark == "ℹ") {
			if marks[duration] != "" && marks[duration] != mark {
				return true
			}
			marks[duration] = mark
		}
	}
	return false
}

func nodeLine(line string) []string {
	if m := nodeTimed.FindStringSubmatch(line); m != nil {
		return m
	}
	return nodeUntimed.FindStringSubmatch(line)
}

// readNodeSpec reads Node's spec reporter. That gives the file only of a failure, so no test's
// identity has it.
func (r *Results) readNodeSpec(before, lines []string) int {
	start := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "ℹ tests ") && nodeCount.MatchString(line) })
	if start < 0 {
		return 0
	}
	end, counts := start, map[string]int{}
	for ; strings.HasPrefix(lineAt(lines, end), "ℹ "); end++ { // a table of coverage may follow
		if m := nodeCount.FindStringSubmatch(lines[end]); m != nil {
			counts[m[1]] = words.Number(m[2])
		}
	}
	recap, end := nodeRecap(lines, end)

	r.Readable = true
	passedBefore, failing := r.Passed, counts["fail"]+counts["cancelled"]
	marked := r.addNodeList(slices.Concat(before, lines[:start]), recap, failing > 0)
	r.Passed = min(r.Passed, passedBefore+counts["pass"]) // an empty group looks like a test
	r.Failed += max(failing-marked, 0)
	return end
}

// nodeRecap reads the list of failures that follows the summary, and returns where it ends. It files
// each under its result's line, and starts its details with the line that says where the test is.
func nodeRecap(lines []string, summaryEnd int) (recap queues, end int) {
	start := nextFilled(lines, summaryEnd)
	if lineAt(lines, start) != "✖ failing tests:" {
		return nil, summaryEnd
	}
	recap = queues{}
	for end = nextFilled(lines, start+1); ; {
		location := ""
		if nodeLocation.MatchString(lineAt(lines, end)) {
			location = lines[end]
			end++
		}
		result := lineAt(lines, end)
		if !strings.HasPrefix(result, "✖ ") && !strings.HasPrefix(result, "⚠ ") {
			return recap, end
		}
		details := upTo(lines[end+1:], isFlush)
		recap.put(result, append([]string{location}, details...))
		end += 1 + len(details)
	}
}

// isFlush tells what ends the indented details of a failure.
func isFlush(line string) bool { return line != "" && indentOf(line) == 0 }

// addNodeList adds the tests of the indented list, and returns how many of its lines mark a failure.
func (r *Results) addNodeList(lines []string, recap queues, someFailed bool) (marked int) {
	isListed := func(line string) bool { return nodeLine(line) != nil }
	var (
		groups   outline
		failedAt = map[int]bool{}        // by depth, among the current group's members
		previous = upTo(lines, isListed) // what was printed since the previous result
	)
	for _, s := range sectionsOf(lines, isListed) {
		m, depth := nodeLine(s.heading), indentOf(s.heading)/2
		mark, name, timed := m[1], m[2], m[3] != ""
		if mark == "▶" && !timed {
			groups.open(depth, name)
			failedAt[depth+1] = false
			continue
		}
		test := Test{Name: groups.nameAt(depth, name), Status: Passed}
		isGroup := depth < len(groups) && groups[depth].name == name
		isFile := depth == 0 && !isGroup && scriptName.MatchString(name)
		details, failed := recap.take(strings.TrimSpace(s.heading))
		if recap == nil && mark == "✖" && someFailed && !failedAt[depth+1] && (timed || depth > 0) {
			details, failed = append([]string{""}, s.lines...), true
		}
		switch {
		case m[4] != "" || mark == "﹣":
			test.Status = Skipped
			r.add(test)
		case failed && isFile:
			r.Failures = append(r.Failures, loadFailure(name, previous[len(upTo(previous, isFlush)):]))
		case failed:
			test.Status = Failed
			r.add(test)
			r.Failures = append(r.Failures, nodeFailure(test, details[0], details[1:]))
		case mark == "✔" && !isGroup && !isFile:
			r.add(test)
		}
		if mark == "✖" && m[4] == "" && (failed || isGroup) {
			marked++
			failedAt[depth] = true
		}
		if isGroup {
			groups.closeTo(depth)
		}
		failedAt[depth+1], previous = false, s.lines
	}
	return marked
}

// nodeFailure falls back on where the test starts, if its stack doesn't lead into its file.
func nodeFailure(test Test, location string, details []string) Failure {
	m := nodeLocation.FindStringSubmatch(location)
	if m == nil {
		return thrownFailure(test, outermostFile(details), details)
	}
	failure := thrownFailure(test, m[1], details)
	if failure.Path != m[1] {
		failure.Path, failure.Line = m[1], words.Number(m[2])
	}
	return failure
}
