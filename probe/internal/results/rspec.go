package results

import (
	"encoding/json"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
)

var (
	rspecFinished = lazy.Regexp(`^Finished in .* \(files took .* to load\)$`)
	rspecJSON     = lazy.Regexp(`\{"version":"\d[^"]*","(?:messages|seed|examples)":`)
	rspecSummary  = lazy.Regexp(`^(\d+) examples?, (\d+) failures?(?:, (\d+) pending)?`)
	rspecRerun    = lazy.Regexp(`^rspec '?(?:\./)?(.+?)(?::\d+|\[[\d:]+\])'? # (.*)$`)
	rspecFailure  = lazy.Regexp(`^ {2}\d+\) `)
	rspecOutside  = lazy.Regexp(`^An error occurred (?:while loading (?:\./)?(.+)\.|in an? .* hook\.)$`)
	// rspecAborted matches the summary of a run in which something failed that is no example.
	rspecAborted = lazy.Regexp(`errors? occurred outside of examples`)
)

func rspecOpens(line string) bool {
	return rspecFinished.MatchString(line) || rspecJSON.MatchString(line)
}

// rspecReport is what RSpec's JSON formatter prints.
type rspecReport struct {
	Messages []string
	Examples []rspecExample
}

type rspecExample struct {
	ID, Description, Status string
	FullDescription         string `json:"full_description"`
	Exception               struct {
		Class, Message string
		Backtrace      []string
	}
}

// readRSpec reads RSpec's JSON. Without that it reads the text, which names only failures.
func (r *Results) readRSpec(before, lines []string) int {
	text := lines[:0]
	if rspecFinished.MatchString(lines[0]) {
		text = lines[:1+len(upTo(lines[1:], rspecOpens))]
	}
	var report rspecReport
	next := lineAt(lines, len(text))
	if at := rspecJSON.FindStringIndex(next); at != nil && json.NewDecoder(strings.NewReader(next[at[0]:])).Decode(&report) == nil {
		r.addRSpecReport(report)
		return len(text) + 1
	} else if len(text) < 2 || !rspecSummary.MatchString(text[1]) {
		return 0
	}
	ending := upTo(text[2:], func(line string) bool {
		return !isBlank(line) && line != "Failed examples:" && !rspecRerun.MatchString(line)
	})
	r.addRSpecText(before, text[1], lists.Filter(ending, rspecRerun.MatchString))
	return 2 + len(ending)
}

func (r *Results) addRSpecReport(report rspecReport) {
	r.Readable = true
	for _, example := range report.Examples {
		// The id has the file that was loaded, even for a shared example that another declares.
		file := strings.TrimPrefix(example.ID[:max(strings.LastIndex(example.ID, "["), 0)], "./")
		groups := strings.TrimSpace(strings.TrimSuffix(example.FullDescription, example.Description))
		test := Test{Suite: file, Name: nested(groups, example.Description), Status: Skipped}
		switch example.Status {
		case "passed":
			test.Status = Passed
		case "failed":
			test.Status = Failed
			r.Failures = append(r.Failures, example.failure(test))
		}
		r.add(test)
	}
	r.addRSpecErrors(strings.Split(strings.Join(report.Messages, "\n"), "\n"))
}

func (e rspecExample) failure(test Test) Failure {
	message := strings.Split(e.Exception.Message, "\n")
	if !strings.HasPrefix(e.Exception.Class, "RSpec::") {
		message = []string{e.Exception.Class + ": " + opening(upTo(message[nextFilled(message, 0):], isBlank))}
	}
	failure := Failure{Kind: TestFailure, Suite: test.Suite, Name: test.Name, Message: opening(message)}
	failure.Path, failure.Line = placeOf(test.Suite, e.Exception.Backtrace)
	failure.Unbuilt = lang.LacksCode(failure.Message)
	return failure
}

func (r *Results) addRSpecText(before []string, summary string, reruns []string) {
	m := rspecSummary.FindStringSubmatch(summary)
	failed, skipped := words.Number(m[2]), words.Number(m[3])
	r.count(lang.Counts{Passed: max(words.Number(m[1])-failed-skipped, 0), Failed: failed, Skipped: skipped})
	details := sectionsOf(before[slices.Index(before, "Failures:")+1:], rspecFailure.MatchString)
	for i, line := range reruns {
		rerun := rspecRerun.FindStringSubmatch(line)
		test, failure := Test{Suite: rerun[1], Name: rerun[2], Status: Failed}, Failure{Kind: TestFailure, Suite: rerun[1], Name: rerun[2]}
		if i < len(details) {
			failure = rspecTextFailure(test, details[i].lines)
		}
		r.Tests, r.Failures = append(r.Tests, test), append(r.Failures, failure)
	}
	if rspecAborted.MatchString(summary) {
		r.addRSpecErrors(before)
	}
}

// rspecTextFailure reads a quotation of the source, then a message, and then a stack.
func rspecTextFailure(test Test, details []string) Failure {
	message := upTo(details, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "# ") })
	failure := Failure{Kind: TestFailure, Suite: test.Suite, Name: test.Name, Message: opening(message[min(len(message), 1):])}
	failure.Path, failure.Line = placeOf(test.Suite, details[len(message):])
	failure.Unbuilt = lang.LacksCode(failure.Message)
	return failure
}

// addRSpecErrors adds the files that failed to load and the hooks that failed. After either, no example runs.
func (r *Results) addRSpecErrors(lines []string) {
	for _, s := range sectionsOf(lines, rspecOutside.MatchString) {
		failure := rspecTextFailure(Test{Suite: rspecOutside.FindStringSubmatch(s.heading)[1]}, s.lines)
		failure.Kind, failure.Unbuilt = BuildError, true
		r.Failures, r.StoppedEarly = append(r.Failures, failure), true
	}
}
