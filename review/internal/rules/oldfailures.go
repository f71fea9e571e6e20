package rules

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
)

// This file looks closely at tests that fail on both sides, since "it failed before, too" can hide a new fault.

var _ = define(Rule{
	Name: "masked-change", Family: Verify, Effect: record.Disclosure, Severity: 6, Checked: everyCheckBuilt,
	Meaning: "A test fails in the same way on the branch and at the anchor, and it concerns code that the branch changes.",
	Impact:  "That test can't say whether the change breaks what it checks.",
	Fix:     "Read the change against the test. Better, mend the test on the base branch, and rebase.",
	Concern: "the change to that file changes",
	Find: func(rule *Rule, e *evidence.Evidence) (findings []finding) {
		for _, c := range e.Results.Checks {
			state, failures := compareCheck(c, e.Change.Diff)
			for _, failure := range lists.Filter(failures, func(f probe.Failure) bool { return state == PreExisting && f.Kind == probe.TestFailure }) {
				if f := concernedFile(e, failure, c.Step.Dir); f != nil && len(findings) < 5 {
					findings = append(findings, rule.finding(c.Step.Name+" "+failure.ID(),
						fmt.Sprintf("The test %s fails as it does at the anchor, and so can't check the branch's change to %s.", failure.Name, f.Path),
						"Read that change against the test.").at(f.Path, 0).concerning(changesTo(f)...))
				}
			}
		}
		return findings
	},
})

// concernedFile returns the changed source in which a test fails, or whose changed functions it names. It may be nil.
func concernedFile(e *evidence.Evidence, failure probe.Failure, dir string) *change.File {
	lines, place := e.Change.Tests.Find(failure, dir).Lines, e.Change.Diff.Locate(failure, dir)
	for _, f := range e.Change.Diff.Sources() {
		for _, target := range f.Targets {
			if (f.Path == place && !e.Change.Diff.IsInTest(place, failure.Line)) ||
				slices.ContainsFunc(target.Names, func(name string) bool { return words.Mentions(name, lines...) }) {
				return f
			}
		}
	}
	return nil
}

// changeable matches what differs between two runs of one failure: addresses, times, ports and temporary paths.
var changeable = lazy.Regexp(`0x[\da-f]+|\b[\da-f]{8,}\b|\d+(?:\.\d+)? ?[mnµ]?s\b|\d{4}-\d\d-\d\d[T ][\d:.]+|/tmp/\S+|(?::|line )\d+`)

var (
	wholeNumber = lazy.Regexp(`^\d+$`)
	// unixTime matches one of these years, in seconds or in their thousandths.
	unixTime = lazy.Regexp(`^1[7-9]\d{8}(?:\d{3})*$`)
)

func reasonOf(f probe.Failure) string {
	return changeable.ReplaceAllStringFunc(f.Message, func(found string) string {
		if wholeNumber.MatchString(found) && !unixTime.MatchString(found) {
			return found
		}
		return ""
	})
}

// failingOtherwise returns the tests that fail on both sides, but at the head at another line or with
// another message. A message counts only if both runs at the head gave it.
func failingOtherwise(c evidence.Check, d *change.Diff) (changed []probe.Failure) {
	byID := func(run evidence.Attempt) map[string][]probe.Failure {
		all := map[string][]probe.Failure{}
		for _, f := range run.Failures {
			all[f.ID()] = append(all[f.ID()], f)
		}
		return all
	}
	atAnchor, atFirst := byID(c.Anchor.Last()), byID(c.Head[0])
	for _, now := range lists.Filter(c.Head.Failures(), func(f probe.Failure) bool { return f.Kind == probe.TestFailure }) {
		hasReason := func(f probe.Failure) bool { return reasonOf(f) == reasonOf(now) }
		isStable, old := slices.ContainsFunc(atFirst[now.ID()], hasReason), atAnchor[now.ID()]
		isAlike := func(was probe.Failure) bool {
			return (hasReason(was) || !isStable) && isSamePlace(was, now, c.Step.Dir, d)
		}
		if len(old) > 0 && !slices.ContainsFunc(old, isAlike) {
			now.Message = strings.TrimPrefix(now.Message+". ", ". ") + "At the anchor it fails otherwise, " + describeFailure(old[0])
			changed = append(changed, now)
		}
	}
	return changed
}

func describeFailure(f probe.Failure) string {
	return strings.TrimSuffix(strings.TrimPrefix(fmt.Sprintf("at %s:%d: %s", f.Path, f.Line, f.Message), "at :0: "), ": ")
}

// isSamePlace reports whether two failures are at one statement, which the branch may have moved.
func isSamePlace(was, now probe.Failure, dir string, d *change.Diff) bool {
	f := d.File(d.Locate(now, dir))
	if was.Line == 0 || now.Line == 0 || (f != nil && (f.IsSource && !d.IsInTest(f.Path, now.Line) || f.Before == "")) {
		return true
	} else if f == nil {
		return was.Path == now.Path && was.Line == now.Line
	}
	lineOf := func(text string, number int) string {
		lines := strings.Split(text, "\n")
		return strings.TrimSpace(lines[min(number, len(lines))-1])
	}
	if !strings.HasSuffix(f.OldPath, was.Path) { // the test moved, or this is its namesake
		from := d.File(d.Locate(was, dir))
		return from != nil && lineOf(from.Before, was.Line) == lineOf(f.After, now.Line)
	}
	old := lineOf(f.Before, was.Line)
	return old == lineOf(f.After, now.Line) || !strings.Contains(f.After, old)
}

// whyUnclear continues "… ends alike at the head and at the anchor, and".
func whyUnclear(c evidence.Check, d *change.Diff) string {
	switch head := c.Head.Last(); {
	case head.Readable && head.Passed == 0:
		return "no test passes, so it shows nothing of the branch"
	case head.StoppedEarly:
		return "it stops at an old failure, before its other tests have run"
	case head.Readable && givesUpAtFailure(d, c):
		return "the command may stop at an old failure, before its other tests have run"
	}
	return "the failures can't be told apart"
}
