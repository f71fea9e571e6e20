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
	tapStart   = lazy.Regexp(`^(TAP version \d+|1\.\.\d+)( #.*)?$`)
	tapPlan    = lazy.Regexp(`^((?: {4})*)1\.\.(\d+)(?: #.*)?$`)
	stackFrame = lazy.Regexp(`^ {4}at .*:\d+:\d+\)?$`)
	tapPoint   = lazy.Regexp(`^( *)(not )?ok(?: +(\d+))?(?: +-)?( .*|#.*)?$`)
	// A hash that is escaped follows a backslash, so it starts no directive.
	tapDirective = lazy.Regexp(`(?:^| )# *(?:((?i:skip\S*|todo\b))|time=)`)
	tapUnescape  = strings.NewReplacer(`\\`, `\`, `\#`, `#`)
	// Tape puts no dash before a description, which is often just "should be equal".
	tapeAssertion = lazy.Regexp(`^(not )?ok \d+ [^-#]`)
	tapSubtest    = lazy.Regexp(`^( *)# Subtest: (.*)$`)
	// Node reports a file without tests as one test that passed, under the file's name.
	scriptName = lazy.Regexp(`^\S+\.[cm]?[jt]sx?$`)
	// Vitest and older Nodes put the tests of a file in a group with its name.
	testScript = lazy.Regexp(`^(?:[^>]*[/._-])?(?:test|spec)s?(?:[/._-][^>]*)?\.[cm]?[jt]sx?$`)
)

// tapLevel is the progress of the tests at one depth.
type tapLevel struct {
	seen, planned int
	hasPlan       bool // which came before its tests
	failed        bool
}

// tapStream reads the Test Anything Protocol, with subtests as Node and Vitest print them.
type tapStream struct {
	*Results
	levels  []tapLevel
	groups  outline
	braced  []tapResult // the groups whose result came before their tests
	heading string      // tape names a test in a comment, and then lists its assertions
	short   string      // how the first incomplete plan falls short
	points  int
}

// tapResult is one "ok" or "not ok".
type tapResult struct {
	Test
	depth           int
	before, details []string
}

// readTAP reads nothing without a version or a plan, unless the output is declared to be TAP.
func (r *Results) readTAP(lines []string, exitCode int, declared bool) {
	if !slices.ContainsFunc(lines, tapStart.MatchString) && (!declared || !slices.ContainsFunc(lines, tapPoint.MatchString)) {
		return
	}
	r.Readable = true
	s := &tapStream{Results: r}
	bailed, previousEnd := false, 0
	for i := 0; i < len(lines); i++ {
		if m := tapPoint.FindStringSubmatch(lines[i]); m != nil {
			details := tapDetails(lines[i+1:], len(m[1]))
			failed := s.point(m, lines[previousEnd:i], details)
			// Comments say why a test failed, as in Bats. After a pass, they may head tape's next test.
			if failed || (len(details) > 0 && strings.TrimSpace(details[0]) == "---") {
				i += len(details)
			}
			previousEnd = i + 1
		} else if strings.HasPrefix(strings.TrimSpace(lines[i]), "Bail out!") {
			bailed, r.StoppedEarly = true, true
			r.Failures = append(r.Failures, Failure{Kind: Crash, Message: strings.TrimSpace(lines[i])})
		} else {
			s.other(lines[i], lineAt(lines, i+1))
		}
	}
	s.endLevels(0)
	switch {
	case bailed:
	case s.short != "":
		unloaded := s.points == 0 || exitCode == 126 || exitCode == 127 || slices.ContainsFunc(lines[previousEnd:], lang.LacksCode)
		r.Failures = append(r.Failures, Failure{Kind: Crash, Message: s.short, Unbuilt: exitCode != 0 && unloaded})
		r.StoppedEarly = true
	case exitCode != 0 && len(s.groups) == 0 && !slices.ContainsFunc(lines, tapPlan.MatchString):
		r.blameOpenTest(lines) // many scripts print no plan, so its lack is no failure by itself
	}
}

// other reads a line that is no result.
func (s *tapStream) other(line, next string) {
	if m := tapPlan.FindStringSubmatch(line); m != nil {
		s.plan(len(m[1])/4, words.Number(m[2]))
	} else if strings.HasPrefix(line, "TAP version ") {
		s.endLevels(0)
		s.heading, s.groups = "", nil
	} else if m := tapSubtest.FindStringSubmatch(line); m != nil {
		s.groups.open(len(m[1])/4, tapUnescape.Replace(m[2]))
	} else if name, ok := strings.CutPrefix(line, "# "); ok && len(s.groups) == 0 && tapeAssertion.MatchString(next) {
		s.heading = bounded(name)
	} else if last := len(s.braced) - 1; last >= 0 && strings.TrimSpace(line) == "}" {
		s.add(s.braced[last], true)
		s.braced = s.braced[:last]
	}
}

func (s *tapStream) level(depth int) *tapLevel {
	for len(s.levels) <= depth {
		s.levels = append(s.levels, tapLevel{})
	}
	return &s.levels[depth]
}

// plan reads "1..N", which comes either before its tests or after them.
func (s *tapStream) plan(depth, planned int) {
	if planned == 0 { // Node prints that amid its results, for a file of which it picked no test
		return
	}
	if s.level(depth).hasPlan {
		s.check(depth)
	}
	level := s.level(depth)
	level.planned, level.hasPlan = planned, true
	if level.seen > 0 {
		s.check(depth)
	}
}

// check holds a level's results against its plan, and starts counting anew.
func (s *tapStream) check(depth int) {
	level := s.level(depth)
	if level.seen < level.planned {
		s.short = cmp.Or(s.short, fmt.Sprintf("the plan has %d tests, but %d reported", level.planned, level.seen))
	}
	*level = tapLevel{failed: level.failed}
}

// endLevels ends the levels from a depth on, and reports whether a test failed in them.
func (s *tapStream) endLevels(depth int) (failed bool) {
	for i := depth; i < len(s.levels); i++ {
		s.check(i)
		failed = failed || s.levels[i].failed
	}
	s.levels = s.levels[:min(len(s.levels), depth)]
	return failed
}

// point reads a result, and reports whether it is a failure.
func (s *tapStream) point(m, before, details []string) bool {
	line, depth, name := m[0], len(m[1])/4, m[4]
	result := tapResult{Test: Test{Status: Passed}, depth: depth, before: before, details: details}
	if m[2] != "" {
		result.Status = Failed
	}
	opensBrace := false
	if at := tapDirective.FindStringIndex(name); at != nil {
		if tapDirective.FindStringSubmatch(name)[1] != "" {
			result.Status = Skipped
		}
		name, opensBrace = name[:at[0]], strings.HasSuffix(name, " {")
	}
	name = tapUnescape.Replace(strings.TrimSpace(name))
	result.Name = s.groups.nameAt(depth, name)
	if tapeAssertion.MatchString(line) {
		result.Name = nested(s.heading, result.Name)
	}
	result.Name = cmp.Or(result.Name, strings.TrimPrefix(line, "not "))

	if level := s.level(depth); level.hasPlan && level.seen >= level.planned && m[3] == "1" {
		s.check(depth) // another script's results start here
	}
	s.level(depth).seen++
	s.points++
	if opensBrace {
		s.groups.open(depth, name)
		s.braced = append(s.braced, result)
	} else {
		s.add(result, len(s.levels) > depth+1)
	}
	return result.Status == Failed
}

// add counts a result. A group counts only if it is skipped, or fails for a reason of its own.
func (s *tapStream) add(result tapResult, isGroup bool) {
	memberFailed := s.endLevels(result.depth + 1)
	isGroup = isGroup || yamlValue(result.details, "type") == "suite"
	failedByItself := result.Status == Failed && (!memberFailed || yamlValue(result.details, "failureType") == "hookFailed")
	if result.Status == Failed {
		s.level(result.depth).failed = true
	}
	test := result.Test
	if file, name, ok := strings.Cut(test.Name, " > "); ok && testScript.MatchString(file) {
		test.Suite, test.Name = file, name
	}
	switch {
	case result.depth == 0 && !isGroup && scriptName.MatchString(result.Name):
		if failedByItself {
			s.Failures = append(s.Failures, loadFailure(result.Name, slices.Concat(result.before, result.details)))
		}
	case failedByItself:
		s.Results.add(test)
		s.Failures = append(s.Failures, tapFailure(test, result.details))
	case test.Status == Skipped || (test.Status == Passed && !isGroup):
		s.Results.add(test)
	}
}
