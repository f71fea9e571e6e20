package results

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/words"
)

var (
	pytestPart     = lazy.Regexp(`^=+ (\w.*?) =+$`)
	pytestProgress = lazy.Regexp(`^([.FEsxXRuy,-]+) +\[ *\d+%\]$`)
	pytestSummary  = lazy.Regexp(`^(?:=+ )?(?:` +
		`(?:\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?|subtests \w+|rerun),? )+` +
		`|no tests (?:ran|collected.*) |[\d/]+ tests? collected.* )in [\d.]+ ?s`)
	// The groups are the verdict, a subtest's description, the file, the name and the message.
	pytestResult = lazy.Regexp(`^(?:(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)|SUBFAILED([(\[].*?[)\]])) ` +
		`([^\s:(\[][^:()\[\]]*?\.\w+|[^\s:(\[][^\s:]*)(?:::([^\s\[]+(?:\[.*?\])?))?(?: - (.*)| *)$`)
	pytestSkips   = lazy.Regexp(`^SKIPPED \[(\d+)\] |^(?:SKIPPED|XFAIL|XPASS) \S`)
	pytestSkipped = lazy.Regexp(`^([^\s:]+)::(.+?) SKIPPED(?: \(.*\))? *(?:\[ *\d+%\])?$`) // with -v
	pytestHeading = lazy.Regexp(`^_+ (ERROR (?:at \w+ of|collecting) )?(.*[^_ ].*?) _+$`)
	pytestStopped = lazy.Regexp(`^!+ (?:stopping after|Interrupted|KeyboardInterrupt|_pytest\.outcomes\.Exit|xdist\.\S+Interrupted)`)
)

// The titles of the parts of pytest's output.
const (
	pytestHeader = "test session starts"
	pytestList   = "short test summary info"
)

func pytestTitle(line string) string {
	if m := pytestPart.FindStringSubmatch(line); m != nil {
		return m[1]
	}
	return ""
}

func pytestOpens(line string) bool {
	switch pytestTitle(line) {
	case pytestHeader, pytestList, "FAILURES", "ERRORS":
		return true
	}
	return pytestProgress.MatchString(line) || pytestSummary.MatchString(line)
}

// pytestRun is the output of one run, without that of any run which its tests started.
type pytestRun struct {
	progress, details, list []string
	summary                 string // -qq leaves it out
	length                  int
}

func splitPytest(lines []string) (run pytestRun) {
	hasHeader := pytestTitle(lines[0]) == pytestHeader
	part, inner := "", 0
	for i, line := range lines {
		title := pytestTitle(line)
		isSummary := pytestSummary.MatchString(line)
		mayBeOver := !hasHeader && run.length > 0 && part != "FAILURES" && part != "ERRORS"
		switch {
		case mayBeOver && (title == pytestHeader || pytestProgress.MatchString(line)):
			return run
		case title == pytestHeader && i > 0:
			inner++
		case inner > 0:
			if isSummary {
				inner--
			}
		case isSummary && (title != "" || !hasHeader):
			run.summary, run.length = line, i+1
			return run
		case title != "":
			part, run.details = title, append(run.details, "----- "+title)
			if title == pytestList {
				run.list = nil
			}
		case part == "" || part == pytestHeader:
			run.progress = append(run.progress, line)
			if !hasHeader && strings.HasSuffix(line, "[100%]") {
				run.length = i + 1
			}
		case part == "FAILURES" || part == "ERRORS":
			run.details = append(run.details, line)
		case part == pytestList && (pytestResult.MatchString(line) || pytestSkips.MatchString(line) || pytestStopped.MatchString(line)):
			run.list = append(run.list, line)
			if !hasHeader {
				run.length = i + 1
			}
		}
	}
	if run.length > 0 && (part == "FAILURES" || part == "ERRORS") {
		run.length = len(lines)
	}
	return run
}

// readPytest reads the list of results that -r prints, and the details of the failures.
func (r *Results) readPytest(_, lines []string) int {
	run := splitPytest(lines)
	if run.length == 0 {
		return 0
	}
	failed := map[Test]bool{}
	repeats := r.addPytestFailures(run, failed)
	listed, revoked := r.addPytestOthers(run, failed)

	counts := lang.CountWords(run.summary)
	if run.summary == "" {
		counts = run.countQuiet(listed)
	}
	// pytest counts a failed subtest or teardown beside its test, which it may count as passed.
	counts.Passed, counts.Failed = max(counts.Passed-revoked, 0), max(counts.Failed-repeats, len(failed))
	counts.Incomplete = slices.ContainsFunc(lines[:run.length], pytestStopped.MatchString) && counts.Failed > 0
	r.count(counts)
	return run.length
}

// countQuiet counts a run without a summary: by its list, or by its marks where a command's own -r
// shortens that.
func (run pytestRun) countQuiet(listed lang.Counts) lang.Counts {
	var marks strings.Builder
	for _, line := range run.progress {
		if m := pytestProgress.FindStringSubmatch(line); m != nil {
			marks.WriteString(m[1])
		}
	}
	count := func(mark string) int { return strings.Count(marks.String(), mark) }
	return lang.Counts{
		Passed:  cmp.Or(listed.Passed, count(".")),
		Failed:  max(listed.Failed, count("F")+count("E")),
		Skipped: cmp.Or(listed.Skipped, count("s")+count("x")+count("X")),
	}
}

// addPytestFailures returns how many of the failures are of a test that had failed already. A subtest
// fails under its test's name, because that is the only one that a pass has.
func (r *Results) addPytestFailures(run pytestRun, failed map[Test]bool) (repeats int) {
	key := func(isError bool, name string) string {
		return fmt.Sprint(isError, strings.ReplaceAll(name, "::", "."))
	}
	sections := queues{}
	for _, s := range sectionsOf(run.details, pytestHeading.MatchString) {
		m := pytestHeading.FindStringSubmatch(s.heading)
		sections.put(key(m[1] != "", m[2]), upTo(s.lines, func(line string) bool { return strings.HasPrefix(line, "-----") }))
	}
	for _, line := range run.list {
		m := pytestResult.FindStringSubmatch(line)
		if m == nil || (m[1] != "FAILED" && m[1] != "ERROR" && m[2] == "") {
			continue
		}
		test, subtest, message := Test{m[3], m[4], Failed}, m[2], m[5]
		details, _ := sections.take(key(m[1] == "ERROR", strings.TrimSpace(cmp.Or(test.Name, test.Suite)+" "+subtest)))
		if test.Name == "" {
			r.Failures = append(r.Failures, loadFailure(test.Suite, details))
			continue
		}
		if failed[test] {
			repeats++
			if strings.HasPrefix(message, "contains ") && strings.Contains(message, " failed subtest") {
				continue
			}
		}
		failure := testFailure(test, test.Suite, details)
		if failure.Message == "" {
			failure.Message, failure.Unbuilt = cmp.Or(message, opening(details)), failure.Unbuilt || lang.LacksCode(message)
		}
		failure.Message = strings.TrimSpace(subtest + " " + failure.Message)
		r.failOnce(failed, failure)
	}
	return repeats
}

// addPytestOthers names the tests that didn't fail. It returns the counts of the list, and how many
// of its passes are of a test that also failed.
func (r *Results) addPytestOthers(run pytestRun, failed map[Test]bool) (listed lang.Counts, revoked int) {
	skipped := map[Test]bool{}
	skip := func(test Test) {
		if test.Name != "" && !skipped[test] {
			skipped[test] = true
			r.Tests = append(r.Tests, test)
		}
	}
	for _, line := range run.progress {
		if m := submatchAround(pytestSkipped, " SKIPPED", line); m != nil {
			skip(Test{m[1], m[2], Skipped})
		}
	}
	for _, line := range run.list {
		m := pytestResult.FindStringSubmatch(line)
		switch skips := pytestSkips.FindStringSubmatch(line); {
		case skips != nil:
			listed.Skipped += max(words.Number(skips[1]), 1)
			if m != nil {
				skip(Test{m[3], m[4], Skipped})
			}
		case m == nil:
		case m[1] != "PASSED":
			listed.Failed++
		case failed[Test{m[3], m[4], Failed}]:
			listed.Passed++
			revoked++
		default:
			listed.Passed++
			r.Tests = append(r.Tests, Test{m[3], m[4], Passed})
		}
	}
	return listed, revoked
}
