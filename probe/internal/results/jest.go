package results

import (
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/words"
)

var (
	// The groups are the verdict, the project and the file.
	jestFile    = lazy.Regexp(`^ ?(PASS|FAIL) +(?:(@\S+|[^/]*[^/ ]) +)?(\S*/.*?\.\w+)(?: \([\d.]+ ?(?:m?s|MB)\b.*\))?$`)
	jestSummary = lazy.Regexp(`^Tests: +(?:\d+ \w+, )*\d+ total$|^No tests found`)
	jestBailed  = lazy.Regexp(`^Test Suites: .*\d+ failed, (?:(\d+) skipped, )?.*?(\d+) of (\d+) total$`)
	jestResult  = lazy.Regexp(`^ +(?:([✓√])|([✕×])|○ skipped|✎ todo) (.*?)(?: \(\d+ ?m?s\))?$`)
	jestHeading = lazy.Regexp(`^ {2}● \S`)
	jestLog     = lazy.Regexp(`^ {4}console\.\w+(?: \S+:\d+)?$`)
)

func jestOpens(line string) bool {
	return jestFile.MatchString(line) || jestBailed.MatchString(line) || jestSummary.MatchString(line)
}

// readJest reads Jest's default reporter, which names passes only for one file or with --verbose.
func (r *Results) readJest(_, lines []string) int {
	end := slices.IndexFunc(lines, jestSummary.MatchString)
	if end < 0 {
		return 0
	}
	counts := lang.CountWords(lines[end])
	counts.Incomplete = end > 0 && jestLeftFiles(lines[end-1])
	r.count(counts)

	// After many files, Jest prints their failures again.
	body := upTo(lines[:end], func(line string) bool { return line == "Summary of all failing tests" })
	for _, s := range sectionsOf(body, jestFile.MatchString) {
		m := jestFile.FindStringSubmatch(s.heading)
		project, file := bounded(m[2]), bounded(strings.TrimPrefix(m[3], "./"))
		r.addJestList(project, file, upTo(s.lines, isBlank))
		if m[1] == "FAIL" {
			r.addJestFailures(project, file, s.lines)
		}
	}
	return end + 1
}

// jestLeftFiles reads "1 failed, 1 skipped, 1 of 4 total", where skipped files aren't among those that ran.
func jestLeftFiles(line string) bool {
	m := jestBailed.FindStringSubmatch(line)
	return m != nil && words.Number(m[1])+words.Number(m[2]) < words.Number(m[3])
}

// addJestList names the tests that didn't fail.
func (r *Results) addJestList(project, file string, list []string) {
	var groups outline
	for _, line := range list {
		depth := max(indentOf(line)/2-1, 0)
		switch m := jestResult.FindStringSubmatch(line); {
		case m == nil:
			groups.open(depth, jestName(strings.TrimSpace(line)))
		case m[1] != "":
			r.Tests = append(r.Tests, Test{file, nested(project, groups.nameAt(depth, jestName(m[3]))), Passed})
		case m[2] == "":
			r.Tests = append(r.Tests, Test{file, nested(project, groups.nameAt(depth, jestName(m[3]))), Skipped})
		}
	}
}

func (r *Results) addJestFailures(project, file string, lines []string) {
	listed := map[Test]bool{}
	for _, s := range sectionsOf(lines, jestHeading.MatchString) {
		switch name := strings.TrimPrefix(s.heading, "  ● "); {
		case name == "Console" && jestLog.MatchString(lineAt(s.lines, nextFilled(s.lines, 0))):
		case name == "Test suite failed to run":
			r.Failures = append(r.Failures, loadFailure(file, s.lines))
		default:
			r.failOnce(listed, thrownFailure(Test{Suite: file, Name: nested(project, jestName(name))}, file, s.lines))
		}
	}
}

// jestName spells the nesting of a failure's heading as that of the list.
func jestName(name string) string { return strings.ReplaceAll(name, " › ", " > ") }
