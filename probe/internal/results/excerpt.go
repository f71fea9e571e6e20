package results

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/lazy"
)

const (
	excerptLines = 60
	excerptWidth = 400
)

var (
	// routine matches the lines that only say that a test started or passed.
	routine = lazy.Regexp(`^(=== (RUN|PAUSE|CONT|NAME) |\s*--- PASS: |PASS$|(PASSED|SKIPPED|XFAIL|XPASS) |test .* \.\.\. ok$|\s*# Subtest: |\s*duration_ms: |\s*(---|\.\.\.)$|.*\(?node:(internal|async_hooks)|` +
		`test \d+$|\s+Start +\d+: |\d+: (Test (command|timeout)|Working Directory|\[ +(RUN|OK) +\]|.*:PASS$|$)|.* Passed +[\d.]+ sec$|\[ *\d+%\] |.* s = \.$)`)
	trouble = lazy.Regexp(`^\s*(--- FAIL|not ok|FAIL|E {2,}|panic|error|Error|✖|●|×)|= (FAILURES|ERRORS) =|^\[ERROR\]|^Failures:$|^\d+: .*(:FAIL|: Failure$)|\*\*\*(Failed|Exception)`)
)

// Excerpt returns the decisive part of a command's output: where it first goes wrong, and its end.
func Excerpt(output, root string) string {
	var all, telling []string
	for _, line := range clean(strings.TrimSpace(output), root) {
		var event goEvent
		if strings.HasPrefix(line, `{"`) && json.Unmarshal([]byte(line), &event) == nil && event.Action != "" {
			line = strings.TrimSuffix(event.Output, "\n")
			if event.Output == "" {
				continue
			}
		}
		if len(all) > 0 && strings.HasPrefix(line, `{"version"`) && rspecJSON.MatchString(line) { // which repeats the text above
			continue
		}
		if len(line) > excerptWidth {
			line = line[:excerptWidth] + "…"
		}
		all = append(all, line)
		if !routine.MatchString(line) {
			telling = append(telling, line)
		}
	}
	lines := all
	if len(all) > excerptLines/3 {
		lines = telling
	}
	if len(lines) > excerptLines {
		const tail, context = excerptLines / 3, 8
		start := min(max(slices.IndexFunc(lines, trouble.MatchString)-context, 0), len(lines)-excerptLines)
		end := start + excerptLines - tail
		lines = slices.Concat(gap(start), lines[start:end], gap(len(lines)-tail-end), lines[len(lines)-tail:])
	}
	return strings.ToValidUTF8(strings.ReplaceAll(strings.Join(lines, "\n"), "\x00", ""), "\uFFFD")
}

func gap(lines int) []string {
	if lines == 0 {
		return nil
	}
	return []string{fmt.Sprintf("[%d lines left out]", lines)}
}
