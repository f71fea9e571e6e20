package results

import (
	"cmp"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
)

var (
	cargoOpens   = lazy.Regexp(`^running \d+ tests?$|^test result: (?:ok|FAILED)\. \d+ passed|^error: (?:doc)?test failed, to rerun`)
	cargoBinary  = lazy.Regexp(`^ +(?:Running (unittests )?(.+?) \((?:.*/)?([^/]+)-[0-9a-f]+(?:\.\w+)?\)|Doc-tests (\S+))$`)
	cargoResult  = lazy.Regexp(`^test (.+?)(?: - (?:should panic|compile fail|compile))? \.\.\. (ok$|ignored|FAILED$)`)
	cargoHeading = lazy.Regexp(`^---- (.+) stdout ----$|^failures:$`)
	cargoPanic   = lazy.Regexp(`^thread '(.*?)' (?:\(\d+\) )?panicked at `)
	cargoGoesOn  = lazy.Regexp(`^ +(?:Running|Doc-tests) |^running \d+ tests?$|^error: \d+ targets? failed`)
	doctestLine  = lazy.Regexp(` \(line \d+\)$`)
)

// readCargo reads the run of one test binary.
func (r *Results) readCargo(before, lines []string) int {
	end := cargoEnd(lines)
	if end < 0 {
		return 0
	}
	suite, file := cargoSuite(before)
	body, crashed := lines[:end], strings.HasPrefix(lines[end], "error: ")
	var failed []string
	for _, line := range upTo(body, func(line string) bool { return line == "failures:" || line == "successes:" }) {
		switch m := cargoResult.FindStringSubmatch(line); {
		case m == nil:
		case m[2] == "FAILED":
			failed = append(failed, m[1])
		case m[2] == "ok":
			r.addCargoTest(Test{suite, m[1], Passed}, crashed)
		default:
			r.addCargoTest(Test{suite, m[1], Skipped}, crashed)
		}
	}
	if !crashed {
		counts := lang.CountWords(lines[end])
		r.count(counts)
		failed = cargoFailedNames(body, counts.Failed)
	}
	details := cargoDetails(body)
	for _, name := range failed {
		test := r.addCargoTest(Test{suite, name, Failed}, crashed)
		printed, _ := details.take(name)
		r.Failures = append(r.Failures, cargoFailure(test, file, printed))
	}
	if crashed {
		r.Readable, r.StoppedEarly = true, true
		r.Failures = append(r.Failures, Failure{Kind: Crash, Suite: suite, Message: "the test binary ended without results"})
	} else if next := nextFilled(lines, end+1); strings.HasPrefix(lineAt(lines, next), "error: ") && cargoOpens.MatchString(lines[next]) {
		end = next
		r.StoppedEarly = r.StoppedEarly || !cargoGoesOn.MatchString(lineAt(lines, nextFilled(lines, end+1)))
	}
	return end + 1
}

// cargoEnd returns the index of the binary's summary, or of cargo's complaint if it printed none.
// It passes over the runs that a test prints.
func cargoEnd(lines []string) int {
	open := 0
	for i, line := range lines {
		switch {
		case !cargoOpens.MatchString(line):
		case strings.HasPrefix(line, "running "):
			open++
		case open <= 1 || strings.HasPrefix(line, "error: "):
			return i
		default:
			open--
		}
	}
	return -1
}

// cargoSuite names the binary that is about to run. File is "" unless its tests are in a file of their own.
func cargoSuite(before []string) (suite, file string) {
	for _, line := range slices.Backward(before) {
		switch m := cargoBinary.FindStringSubmatch(line); {
		case m == nil:
		case m[4] != "":
			return bounded(m[4] + " (doc)"), ""
		case m[1] != "": // every crate has a src/lib.rs
			return bounded(m[3] + " (" + m[2] + ")"), ""
		default:
			return bounded(m[2]), bounded(m[2])
		}
	}
	return "", ""
}

// addCargoTest lists a test, and counts it if no summary will.
func (r *Results) addCargoTest(test Test, uncounted bool) Test {
	test.Name = doctestLine.ReplaceAllString(test.Name, "")
	if uncounted {
		r.add(test)
	} else {
		r.Tests = append(r.Tests, test)
	}
	return test
}

// cargoFailedNames reads the list above the summary, which is whole also with --quiet and --nocapture.
func cargoFailedNames(body []string, failed int) (names []string) {
	for _, line := range slices.Backward(body) {
		if name, ok := strings.CutPrefix(line, "    "); ok && len(names) < failed {
			names = append(names, name)
		} else if line != "" {
			break
		}
	}
	slices.Reverse(names)
	return names
}

// cargoDetails returns what each test printed, or else the panic of its thread.
func cargoDetails(body []string) queues {
	details := queues{}
	for _, s := range sectionsOf(body, cargoHeading.MatchString) {
		details.put(cargoHeading.FindStringSubmatch(s.heading)[1], s.lines)
	}
	for _, s := range sectionsOf(body, cargoPanic.MatchString) {
		details.put(cargoPanic.FindStringSubmatch(s.heading)[1], append([]string{s.heading}, s.lines...))
	}
	return details
}

func cargoFailure(test Test, file string, details []string) Failure {
	message := opening(details)
	for i, line := range slices.Backward(details) {
		if cargoPanic.MatchString(line) {
			details, message = details[i:], opening(upTo(details[i+1:], isBlank))
			break
		}
	}
	failure := testFailure(test, file, details)
	failure.Message = cmp.Or(message, failure.Message)
	return failure
}
