package results

import (
	"slices"
	"strconv"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
)

var (
	mochaOpens   = lazy.Regexp(`^(?: {2})+[✔✓] \S|^ {2}\d+ passing \(.*\)$`)
	mochaPassing = lazy.Regexp(`^ {2}\d+ passing \(.*\)$`)
	mochaOthers  = lazy.Regexp(`^ {2}\d+ (?:pending|failing)$`)
	mochaResult  = lazy.Regexp(`^(?: {2})+(?:[✔✓] (.+?)(?: \(\d+ms\))?|- (.+?)|(\d+)\) (.+?)) *$`)
	// A hook that fails keeps the rest of its group from running.
	mochaHook = lazy.Regexp(`(?:^| > )"(?:before all|before each|after each)" hook`)
)

// readMocha reads Mocha's spec reporter, and the summary that its other reporters share.
func (r *Results) readMocha(before, lines []string) int {
	start := slices.IndexFunc(lines, mochaPassing.MatchString)
	if start < 0 {
		return 0
	}
	end := start + 1
	for mochaOthers.MatchString(lineAt(lines, end)) {
		end++
	}
	counts := lang.CountWords(lines[start:end]...)
	r.count(counts)
	failed := r.addMochaList(slices.Concat(before, lines[:start]), counts)
	return end + r.addMochaFailures(lines[end:], counts.Failed, failed)
}

// addMochaList adds the tests that didn't fail, and returns the names of the others by their numbers.
// A group's heading is only an indented line, so it must be told from what tests print.
func (r *Results) addMochaList(lines []string, counts lang.Counts) map[string]string {
	var groups outline
	failed := map[string]string{}
	inDump := false     // of an object, which console.log spreads over indented lines
	inTopGroup := false // an empty line ends one
	for _, line := range lines {
		indent := indentOf(line)
		depth := max(indent/2-1, 0)
		switch m := mochaResult.FindStringSubmatch(line); {
		case m != nil:
			inDump = false
			if m[1] != "" {
				r.Tests = append(r.Tests, Test{Name: groups.nameAt(depth, m[1]), Status: Passed})
			} else if m[2] != "" && counts.Skipped > 0 {
				r.Tests = append(r.Tests, Test{Name: groups.nameAt(depth, m[2]), Status: Skipped})
			} else if m[3] != "" {
				failed[m[3]] = groups.nameAt(depth, m[4])
			}
		case indent == 0:
			inTopGroup = inTopGroup && line != ""
			inDump = strings.HasSuffix(line, "{") || strings.HasSuffix(line, "[")
		case inDump || indent%2 == 1 || depth > len(groups) || isBlank(line) || stackFrame.MatchString(line):
		case depth > 0 || !inTopGroup:
			groups.open(depth, line[indent:])
			inTopGroup = true
		}
	}
	return failed
}

// addMochaFailures reads the numbered failures after the summary, and returns how many lines they have.
func (r *Results) addMochaFailures(lines []string, failing int, listed map[string]string) (length int) {
	number := func(n int) string { return "  " + strconv.Itoa(n) + ") " }
	for n := 1; n <= failing; n++ {
		at := nextFilled(lines, length)
		title, ok := strings.CutPrefix(lineAt(lines, at), number(n))
		if !ok {
			break
		}
		// Each group has a line, and the test's own ends in a colon.
		titles := []string{title}
		for at++; at < len(lines) && indentOf(lines[at]) == 5+2*len(titles); at++ {
			titles = append(titles, strings.TrimSpace(lines[at]))
		}
		next := number(n + 1)
		details := upTo(lines[at:], func(line string) bool { return strings.HasPrefix(line, next) || mochaPassing.MatchString(line) })
		if n == failing {
			details = lastMochaDetails(lines[at:])
		}
		test := Test{Name: strings.TrimSuffix(strings.Join(titles, " > "), ":"), Status: Failed}
		// Before version 4, Mocha puts them all on one line, and only the list tells them apart.
		if name := listed[strconv.Itoa(n)]; slices.Equal(strings.Fields(strings.ReplaceAll(name, " > ", " ")), strings.Fields(test.Name)) {
			test.Name = name
		}
		r.Tests = append(r.Tests, test)
		r.Failures = append(r.Failures, thrownFailure(test, outermostFile(details), details))
		r.StoppedEarly = r.StoppedEarly || mochaHook.MatchString(test.Name)
		length = at + len(details)
	}
	return length
}

// lastMochaDetails returns the lines up to the two empty ones with which Mocha ends.
func lastMochaDetails(lines []string) []string {
	for i := 1; i < len(lines); i++ {
		if lines[i-1] == "" && lines[i] == "" && (i+1 == len(lines) || lines[i+1] == "" || indentOf(lines[i+1]) == 0) {
			return lines[:i]
		}
	}
	return lines
}
