package rules

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
)

// This file knows the commands that run no more tests once one fails, and print no sign of that.

const testRunner = `\b(?:pytest|unittest|rspec|mocha|jest|vitest|tape|ctest|bats|node --test|(?:go|cargo|rake|make|mvn|gradlew?|p?npm(?: run)?|yarn) test)\b`

var (
	failFastFlag = lazy.Regexp(`\s--?(?:fail-?fast|bail|stop-on-failure)(?:=true|=[1-9]\d*)?(?:[\s;"']|$)|\bunittest\b[^;&|]* -v?fv?(?:\s|$)|\bmocha\b[^;&|]* -b\b`)
	// runnerInLoop matches a loop's body up to a runner whose failure nothing catches.
	runnerInLoop = lazy.Regexp(`(?m)\bdo\s[^;|]*?` + testRunner + `[^;|\n]*(?:;|$)`)
	printsPlan   = lazy.Regexp(`\b(?:echo|printf) ["']?1\.\.`)
	tapPlan      = lazy.Regexp(`(?m)^1\.\.\d`)
	callsRunner  = lazy.Regexp(testRunner)
	runsNoTests  = lazy.Regexp(` --(?:version|help|collect-only|no-run|list)\b`)
)

// givesUpAtFailure reports whether a failed check may have left tests out: by a flag, in a loop, in a chain
// of runners, or by ending before its TAP plan.
func givesUpAtFailure(d *change.Diff, c evidence.Check) bool {
	lines := d.AnchorCommands(c.Step)
	return slices.ContainsFunc(lines, failFastFlag.MatchString) ||
		(slices.ContainsFunc(d.ScriptsOf(c.Step), printsPlan.MatchString) && !tapPlan.MatchString(c.Head.Last().Output)) ||
		slices.ContainsFunc(strings.Split(strings.Join(lines, "\n"), "done"), runnerInLoop.MatchString) ||
		slices.ContainsFunc(lines, func(line string) bool { return endsBeforeLastRunner(line, c.Head.Last()) })
}

// endsBeforeLastRunner reports whether a line chains runners, and a run shows no argument that only the last of them has.
func endsBeforeLastRunner(line string, run evidence.Attempt) bool {
	calls := lists.Filter(strings.Split(line, "&&"), func(call string) bool { return callsRunner.MatchString(call) && !runsNoTests.MatchString(call) })
	if len(calls) < 2 || strings.Contains(line, "||") {
		return false
	}
	last := len(calls) - 1
	own := lists.Without(lists.Unique(strings.Fields(calls[last])), strings.Fields(strings.Join(calls[:last], " ")))
	return !slices.ContainsFunc(own, func(argument string) bool {
		name := strings.Trim(argument, `./*"'`)
		return len(name) > 2 && !strings.HasPrefix(name, "-") && words.Mentions(name, run.Output)
	})
}
