package results

import (
	"cmp"
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/words"
)

var (
	ctestOpens  = lazy.Regexp(`^Test project \S`)
	ctestStart  = lazy.Regexp(`^ +Start +\d+: `)
	ctestResult = lazy.Regexp(`^ *(?:\d+/\d+ )?Test +#(\d+): (.+?) \.* *(Passed|\*\*\*.*?|[A-Z][\w ]+\*\*\*.*?) +[\d.]+ sec$`)
	// ctestPrinted matches what a test printed, under -V.
	ctestPrinted = lazy.Regexp(`^(\d+): (.*)$`)
	ctestSummary = lazy.Regexp(`^\d+% tests passed\b|No tests were found!!!$`)
)

// ctestProgram is one of CTest's own tests, which may hold many of a framework's.
type ctestProgram struct {
	name, ending string
	printed      []string // under -V, which shows it for passes too
	onFailure    []string // under --output-on-failure
}

// readCTest reads a run of CTest. Under -V it also reads the tests that each program names.
func (r *Results) readCTest(_, lines []string) int {
	end := slices.IndexFunc(lines, ctestSummary.MatchString)
	if end < 0 {
		return 0
	}
	r.Readable = true
	var programs []ctestProgram
	printed, last := map[string][]string{}, map[string]int{} // by the test's number
	for i, line := range lines[:end] {
		if m := ctestPrinted.FindStringSubmatch(line); m != nil {
			printed[m[1]] = append(printed[m[1]], m[2])
		} else if m := ctestResult.FindStringSubmatch(line); m != nil {
			below := upTo(lines[i+1:end], func(line string) bool { return ctestStart.MatchString(line) || ctestResult.MatchString(line) })
			program := ctestProgram{bounded(m[2]), strings.TrimSuffix(words.SingleSpaced(strings.ReplaceAll(m[3], "***", " ")), ":"), printed[m[1]], below}
			if at, isRepeat := last[m[1]]; isRepeat {
				programs[at] = program
			} else {
				last[m[1]], programs = len(programs), append(programs, program)
			}
			delete(printed, m[1])
		}
	}
	for _, program := range programs {
		r.addProgram(program)
	}
	return end + 1
}

// addProgram adds the tests that a program names, and the program itself if they don't explain how it ended.
func (r *Results) addProgram(p ctestProgram) {
	whole := Test{Name: p.name, Status: Failed}
	switch p.ending {
	case "Passed":
		whole.Status = Passed
	case "Skipped", "Not Run (Disabled)":
		whole.Status = Skipped
	}
	cases, crashed := casesIn(p.printed), strings.Contains(p.ending, "Exception") || p.ending == "Timeout"
	someFailed := slices.ContainsFunc(cases, func(c programCase) bool { return c.Status == Failed })
	if someFailed && whole.Status != Failed { // it is meant to fail
		cases, someFailed = nil, false
	}
	for _, c := range cases {
		if c.Name != p.name {
			c.Name = nested(p.name, c.Name)
		}
		if r.add(c.Test); c.Status == Failed {
			failure := nativeFailure(c.Test, c.details)
			failure.Message = cmp.Or(failure.Message, p.ending)
			r.Failures = append(r.Failures, failure)
		}
	}
	r.StoppedEarly = r.StoppedEarly || (crashed && len(cases) > 1)
	if someFailed || (len(cases) > 0 && whole.Status != Failed) {
		return
	}
	if r.add(whole); whole.Status == Failed {
		details := p.onFailure
		if len(p.printed) > 0 {
			details = p.printed
		}
		failure := nativeFailure(whole, details[max(slices.IndexFunc(details, nativeComplaint.MatchString), 0):])
		if !slices.ContainsFunc(details, nativeComplaint.MatchString) {
			failure.Path, failure.Line, failure.Message = "", 0, p.ending
		}
		failure.Unbuilt = p.ending == "Not Run" || strings.Contains(p.ending, "killed")
		r.Failures = append(r.Failures, failure)
	}
}

var (
	// nativeComplaint matches the line in which assert, a framework or a sanitizer says what went wrong.
	nativeComplaint = lazy.Regexp(`\.\w+:\d+:.*(?:Assertion .* failed|FAIL|Failure|(?i:error))|ERROR: \w+Sanitizer`)
	nativePlace     = lazy.Regexp(`^(?:\S+: )?\S+\.\w+:\d+:(?: Failure$|\w+:FAIL:?)?`)
)

// nativeFailure reads a failure of a test in C or C++, whose message follows its place.
func nativeFailure(test Test, details []string) Failure {
	failure := Failure{Kind: TestFailure, Name: test.Name}
	failure.Path, failure.Line = placeOf("", details)
	if len(details) > 0 {
		failure.Message = opening(append([]string{nativePlace.ReplaceAllString(details[0], "")}, details[1:min(len(details), 5)]...))
	}
	return failure
}

// programCase is a test that GoogleTest, cmocka or Unity named.
type programCase struct {
	Test
	details []string
}

var (
	bracketedResult = lazy.Regexp(`\[ +(RUN|OK|FAILED|SKIPPED|DISABLED) +\] ([^\s,]+)`)
	unityResult     = lazy.Regexp(`(?:^|\s)(\S+\.\w+:\d+:(\w+(?:\(.*\))?):(PASS|FAIL|IGNORE)(?::.*)?)$`)
	caseStatuses    = map[string]Status{"OK": Passed, "PASS": Passed, "FAILED": Failed, "FAIL": Failed, "SKIPPED": Skipped, "IGNORE": Skipped}
	// instantiated matches GoogleTest's name for a case, such as Few/Sizes.AreSmall/0 or Sizes/0.AreSmall.
	instantiated = lazy.Regexp(`^(?:(\w+)/)??(\w+)(/\d+)?(\.\w+)(/.*)?$`)
)

// casesIn reads what a program printed. A test that started and never ended has failed.
func casesIn(lines []string) (cases []programCase) {
	running := "" // the name of the last case, until it ends
	for _, line := range lines {
		bracketed := bracketedResult.FindStringSubmatch(line)
		switch unity := unityResult.FindStringSubmatch(line); {
		case unity != nil && running == "":
			cases = append(cases, programCase{Test{Name: unity[2], Status: caseStatuses[unity[3]]}, []string{unity[1]}})
		case bracketed == nil && running != "":
			cases[len(cases)-1].details = append(cases[len(cases)-1].details, line)
		case bracketed == nil:
		case bracketed[1] == "RUN" && running == "":
			running, cases = bracketed[2], append(cases, programCase{Test: Test{Name: caseName(bracketed[2]), Status: Failed}})
		case bracketed[1] == "DISABLED" && running == "":
			cases = append(cases, programCase{Test: Test{Name: caseName(bracketed[2]), Status: Skipped}})
		case bracketed[2] == running && caseStatuses[bracketed[1]] != "":
			running, cases[len(cases)-1].Status = "", caseStatuses[bracketed[1]]
		}
	}
	return cases
}

// caseName spells a case as other runners do: its group, the test as it is declared, and then its parameter.
func caseName(printed string) string {
	printed = strings.ReplaceAll(printed, "DISABLED_", "")
	if m := instantiated.FindStringSubmatch(printed); m != nil {
		return nested(m[1], m[2]+m[4]+m[3]+m[5])
	}
	return printed
}
