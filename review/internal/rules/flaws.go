package rules

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/match"
)

// This file asks of a test that depends on the change whether it would notice a wrong answer.

const onlyExistence = "it asserts only that a result is there, or is of some type"

// flawOf says why a test is no witness, though it fails without the change. It is empty if nothing is seen.
func flawOf(e *evidence.Evidence, test change.Entry, strength lang.Strength) string {
	diff := e.Change.Diff
	sources := lists.Map(diff.Sources(), func(f *change.File) string { return f.Path })
	for _, line := range test.Added {
		if lang.ReadsSource(line, sources) {
			return "it reads the source, in place of running it"
		}
		if at := slices.IndexFunc(diff.NewFunctions(), func(name string) bool { return lang.Mocks(line, name) }); at >= 0 {
			return fmt.Sprintf("it puts a mock in the place of `%s`, which the branch added", diff.NewFunctions()[at])
		}
	}
	if place := changeOnlyUnderTest(diff); place != "" {
		return "the code at " + place + " asks whether it is under test"
	} else if strength == lang.ChecksExistence {
		return onlyExistence
	}
	return ""
}

// changeOnlyUnderTest returns the place of an added line that asks whether tests are running, if the
// branch changes no code outside that line's function. Otherwise a test may depend on the rest.
func changeOnlyUnderTest(d *change.Diff) string {
	asking, targets := addedSourceLines(d, lang.AsksIfUnderTest), d.Targets()
	if len(asking) == 0 {
		return ""
	}
	var own lang.Target
	for _, target := range targets {
		if target.Path == asking[0].Path && target.Line <= asking[0].Line {
			own = target
		}
	}
	isElsewhere := func(t lang.Target) bool {
		return t.Path != own.Path || (t.Line != own.Line && len(lists.Without(t.Names, own.Names)) == len(t.Names))
	}
	if slices.ContainsFunc(targets, isElsewhere) {
		return ""
	}
	return placeOf(asking[0])
}

var (
	// tableRow matches a line of a table of cases, or of its brackets.
	tableRow     = lazy.Regexp(`^\s*(?:[\[({"'@#\d-]|[\w"']+: |//|[\])}]|$)|,\s*(?:(?:#|//).*)?$`)
	indentedCall = lazy.Regexp(`^\s.*\w\(`)
	// byException matches the message of a test that didn't get as far as an assertion.
	byException = lazy.Regexp(`^(?:[\w.]*(?:Type|Value|Key|Index|Attribute|Range|Runtime|Recursion|ZeroDivision|URI)Error\b|panic: )`)
)

// strengthOf says how much a test checks of what the branch wrote in it. An old test's assertions
// count if the branch gave them new rows, or if one of them is what fails without the change. If only
// a helper's new statements make it throw there, it checks what those do.
func strengthOf(e *evidence.Evidence, test change.Entry, failure probe.Failure) lang.Strength {
	if helpers := e.Change.Tests.AddedOutsideTests(test.Path); len(test.Added) == 0 && byException.MatchString(failure.Message) && areStatements(helpers) {
		return lang.Test{Lines: lists.Map(helpers, func(line string) string { return strings.TrimSuffix(line, "\n") })}.Strength(test.Path)
	}
	if len(test.Lines) == 0 || test.Name == "" && !test.IsTouched {
		return lang.ChecksValue
	}
	whole, added := test.Strength(test.Path), lang.Assertions(test.Path, test.Added)
	switch {
	case len(test.Added) == len(test.Lines) || !slices.ContainsFunc(test.Added, func(line string) bool { return !tableRow.MatchString(line) }):
		return whole
	case len(added) > 0:
		return min(whole, slices.MaxFunc(added, func(a, b lang.Assertion) int { return int(a.Strength - b.Strength) }).Strength)
	case byException.MatchString(failure.Message):
		return lang.ChecksNothing
	}
	return whole
}

// areStatements tells the lines of a helper from those of a table, each of whose many rows may be a witness.
func areStatements(lines []string) bool {
	const longestHelper = 200
	return len(lines) <= longestHelper && slices.ContainsFunc(lines, func(line string) bool { return !tableRow.MatchString(line) && indentedCall.MatchString(line) })
}

var (
	// existence matches a criterion that says so of something, and not one that only has the word.
	existence = lazy.Regexp(`(?i)\bexists?(?:[,.;]|$| (?:in|on|at|and|after|for|as|with|under)\b)|\b(?:is|are|be) (?:now |always |also |\w+ly )?(?:exported|exposed|defined|available|present)\b|` +
		`\b(?:instance|subclass)e?s? of\b|\ban? \S+ (?:instance|subclass)\b|\b(?:of|has|have|right|correct|same|return) types?\b|\btype is\b|` +
		`\b(?:non-?|not (?:be )?)(?:null|nil|none|undefined|empty)\b|` +
		`\breturns? an? \W?\w+\W?(?: instead| rather|,|\.?$)`)
	asksForSuccess = lazy.Regexp(`(?i)\b(?:crash|panic|segfault|hang|deadlock|exception|throw|raise|traceback|accept|succeed|valid|true)\w*|\b(?:without|no|not) (?:an? )?(?:error|fail)|Error\b`)
)

var laterCondition = lazy.Regexp(`(?i) (?:when|if|unless|while) .*`)

// asksForExistence looks only at what a criterion asks, and not at its condition, such as "when a tag is present".
func asksForExistence(criterion string) bool {
	return existence.MatchString(laterCondition.ReplaceAllString(criterion, ""))
}

// heldToAnswer lowers what is met on some witnesses, if none of them would notice a wrong answer to the criterion.
func heldToAnswer(e *evidence.Evidence, a assessment, criterion string, witnesses []evidence.Witness) assessment {
	if len(witnesses) == 0 {
		return a
	}
	but := func(w evidence.Witness, why, advice string) assessment {
		lowered := partial("The test %s depends on the change, but %s.", testName(w.Witness), why).advising("%s", advice).at(w.Path, w.Line)
		lowered.command, lowered.by = a.command, a.by
		return lowered
	}
	sound := lists.Filter(witnesses, func(w evidence.Witness) bool {
		return w.Flaw == "" || (w.Flaw == onlyExistence && asksForExistence(criterion))
	})
	if len(sound) == 0 {
		return but(witnesses[0], witnesses[0].Flaw, "Make the code do what the criterion asks, and have a test run that code and assert the outcome itself.")
	}
	all := append(confirmedWitnesses(e), sound...)
	for _, example := range match.Examples(criterion) {
		if slices.ContainsFunc(all, func(w evidence.Witness) bool { return w.Says.Expects(example) }) {
			continue
		}
		if at := slices.IndexFunc(sound, func(w evidence.Witness) bool { return w.Says.Holds(example.Input) }); at >= 0 {
			return but(sound[at], fmt.Sprintf("it tries %s, and doesn't expect the criterion's %s", example.Input, example.Value),
				"Make the code give the criterion's own value, and have the test assert it.")
		}
		a = a.weakened("But no witness holds the criterion's example, %s.", example.Value)
	}
	for _, value := range match.Results(criterion) {
		if !a.weak && !slices.ContainsFunc(all, func(w evidence.Witness) bool { return w.Says.HoldsResult(value) }) {
			a = a.weakened("But no witness holds the criterion's value, %s.", value)
		}
	}
	if !assertsEnough(sound, criterion) {
		return a.weakened("But it asserts no value, so it would pass on a wrong one.")
	} else if lacksError(e, criterion) {
		return a.weakened("But no test of the branch expects an error.")
	}
	return a
}

// assertsEnough reports whether a witness asserts something of its result or, for a criterion about a
// crash or an error, that none comes. One that asserts nothing would pass if the error were only swallowed.
func assertsEnough(witnesses []evidence.Witness, criterion string) bool {
	least := lang.ChecksExistence
	if asksForSuccess.MatchString(criterion) {
		least = lang.ChecksSuccess
	}
	return slices.ContainsFunc(witnesses, func(w evidence.Witness) bool { return w.Strength >= least })
}

// addedSourceLines returns the lines that the branch added to source, outside its inline tests, and that pass a test.
func addedSourceLines(d *change.Diff, is func(line string) bool) (found []gitops.Match) {
	for _, f := range d.Sources() {
		had := lists.Map(f.Removed(), strings.TrimSpace)
		for _, hunk := range f.Hunks {
			for i, line := range hunk.Added {
				if number := hunk.Line + i; is(line) && !slices.Contains(had, strings.TrimSpace(line)) && !d.IsInTest(f.Path, number) {
					found = append(found, gitops.Match{Path: f.Path, Line: number, Text: strings.TrimSpace(line)})
				}
			}
		}
	}
	return found
}
