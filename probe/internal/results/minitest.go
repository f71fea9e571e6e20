package results

import (
	"slices"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/words"
)

var (
	minitestOpens   = lazy.Regexp(`^Run options: .*--seed \d+`)
	minitestSummary = lazy.Regexp(`^(\d+) (?:runs|tests), \d+ assertions, (\d+) failures, (\d+) errors, (\d+) skips$`)
	// Under -v a test is named as it starts, and its result follows whatever it prints.
	minitestStart   = lazy.Regexp(`^(\S.*?)#` + minitestName + ` = `)
	minitestEnd     = lazy.Regexp(`\d\.\d+ s = ([.SFE])$`)
	minitestHeading = lazy.Regexp(`^ *(?:\d+\) )?(?:Failure|Error|Skipped):$`)
	minitestFailed  = lazy.Regexp(`^(\S.*?)#` + minitestName + `(?: \[(.+):\d+\])?:$`)
)

// minitestName matches a test's method. That of a spec has a number before its description.
const minitestName = `(?:test_\d{4}_(.*?)|(test_.*?))`

// readMinitest reads Minitest's own reporter, which names passes and skips only under -v.
func (r *Results) readMinitest(_, lines []string) int {
	end := slices.IndexFunc(lines, minitestSummary.MatchString)
	if end < 0 {
		return 0
	}
	m := minitestSummary.FindStringSubmatch(lines[end])
	failed, skipped := words.Number(m[2])+words.Number(m[3]), words.Number(m[4])
	r.count(lang.Counts{Passed: max(words.Number(m[1])-failed-skipped, 0), Failed: failed, Skipped: skipped})

	var running Test
	for _, line := range lines[:end] {
		if m := minitestStart.FindStringSubmatch(line); m != nil {
			running = Test{Suite: m[1], Name: m[2] + m[3]}
		}
		if m := minitestEnd.FindStringSubmatch(line); m != nil && running.Name != "" {
			if running.Status = map[string]Status{".": Passed, "S": Skipped}[m[1]]; running.Status != "" {
				r.Tests = append(r.Tests, running)
			}
			running = Test{}
		}
	}
	listed := map[Test]bool{}
	for _, s := range sectionsOf(lines[:end], minitestHeading.MatchString) {
		if m := minitestFailed.FindStringSubmatch(lineAt(s.lines, 0)); m != nil && failed > 0 && !words.Mentions("Skipped", s.heading) {
			failure := testFailure(Test{Suite: m[1], Name: m[2] + m[3]}, m[4], s.lines)
			failure.Message = opening(upTo(s.lines[1:], func(line string) bool { return isBlank(line) || indentOf(line) == 4 }))
			r.failOnce(listed, failure)
		}
	}
	return end + 1
}
