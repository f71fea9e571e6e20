package rules

import (
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
)

const noLongerBuilds = ", and the anchor's version no longer builds"

// compareTexts stands in for a run when the anchor's tests don't build against the head's code. Tests
// that only follow a rename or a new signature keep their expectations, and go unmentioned. It leaves
// out the tests that were seen to fail, and the files that have a finding already.
func (o oldTests) compareTexts(failing []probe.Failure, known []finding) (findings []finding) {
	failed := lists.Map(failing, func(failure probe.Failure) string { return failure.Name })
	for _, old := range o.before {
		if !words.Mentions(old.Name, failed...) {
			findings = append(findings, o.compareTest(old)...)
		}
	}
	for _, f := range o.diff.Files {
		about := func(found finding) bool { return slices.Contains(f.Paths(), found.Path) }
		isEvidence := slices.ContainsFunc(o.asked, func(t tie) bool { return t.Path == f.Path })
		if !isEvidence && !slices.ContainsFunc(known, about) && !slices.ContainsFunc(findings, about) && o.fileExpectsLess(f) {
			findings = append(findings, o.aboutTest(testChanged, "file "+f.OldPath, "expects something else now"+noLongerBuilds).
				at(f.Path, 0).contrasting(f.Before, f.After))
		}
	}
	cutsRunner := o.diff.Has(func(f *change.File) bool { return f.IsRunner && len(f.Removed()) > 0 })
	if len(findings) == 0 && cutsRunner && o.head.Passed == 0 {
		findings = append(findings, o.aboutRunner(testChanged, onlyNewRunnerPasses))
	}
	return findings
}

// compareTest holds an old test against its new form, which may have moved or been renamed.
func (o oldTests) compareTest(old change.DeclaredTest) []finding {
	now := renamedTo(old)
	if kept := o.newFormOf(old); kept != nil {
		if o.isNewlySkipped(*kept) {
			return []finding{o.aboutTest(testSilenced, old.Name, "is now skipped"+noLongerBuilds).at(kept.File.Path, kept.Line)}
		}
		now = &kept.Test
	}
	switch {
	case now == nil && o.isAskedToGo(old):
	case now == nil:
		return []finding{o.aboutTest(testChanged, old.Name, "was removed"+noLongerBuilds).at(old.File.OldPath, 0).contrasting(textOf(old.Test), "")}
	case !o.mustKeepAll() && slices.ContainsFunc(o.asked, func(t tie) bool { return t.Path == old.File.Path && t.Line == now.Line }):
	case o.expectsLess(old.File.Path, textOf(old.Test), textOf(*now)):
		return []finding{o.aboutTest(testChanged, old.Name, "expects something else now"+noLongerBuilds).
			at(old.File.Path, now.Line).contrasting(textOf(old.Test), textOf(*now))}
	}
	return nil
}

// mustKeepAll reports whether a criterion says that no behaviour changes, so that even a witness may lose no value.
func (o oldTests) mustKeepAll() bool {
	return slices.ContainsFunc(o.e.Probes.Chosen, func(c evidence.ChosenProbe) bool { return slices.ContainsFunc(c.Parts, kinds.ForbidsAnyChange) })
}

// fileExpectsLess reports whether a test file as a whole lost an expectation or gained its first skip.
// Tests that left the file are judged one by one, where they went.
func (o oldTests) fileExpectsLess(f *change.File) bool {
	if !f.IsTest || !f.Old.Exists() || (!f.New.Exists() && len(f.OldTests) > 0) {
		return false
	}
	lostTest := slices.ContainsFunc(f.OldTests, func(test lang.Test) bool { return !declares(f.NewTests, test.Name) })
	return (!lostTest && o.expectsLess(f.Path, f.Before, f.After)) || (f.AddsSkip() && !lang.Skips(f.OldPath, []string{f.Before}))
}

// expectsLess reports whether a value, comparison or string is gone from a text. A path doesn't
// count, nor a string that only spelled a name which the branch renamed.
func (o oldTests) expectsLess(file, before, after string) bool {
	was, now := lang.Source{Path: file, Text: before}, lang.Source{Path: file, Text: after}
	counts := func(text string) bool { return !o.diff.NamesVanished(text) && !strings.Contains(text, "/") }
	return slices.ContainsFunc(lists.Without(was.Strings(), now.Strings()), counts) || !lists.Covers(now.Expectations(), was.Expectations())
}

func textOf(test lang.Test) string { return strings.Join(test.Lines, "\n") }

// forms returns the old and the new text of a test. If the test itself isn't seen to change, they are
// those of its file and the test data, or else of all changed test files. Was and now may be nil.
func (o oldTests) forms(failure probe.Failure, was, now *change.DeclaredTest) (before, after string) {
	switch {
	case was == nil || (now != nil && !now.IsTouched()):
		own := o.diff.File(o.diff.Locate(failure, o.check.Step.Dir))
		return o.changedTestFiles(func(f *change.File) bool { return own == nil || !own.IsTest || f == own || !lang.IsCode(f.Path) })
	case now != nil:
		return textOf(was.Test), textOf(now.Test)
	case renamedTo(*was) != nil:
		return textOf(was.Test), textOf(*renamedTo(*was))
	}
	if t := o.successorOf(*was); t != nil {
		after = textOf(o.declarationOf(t.Witness))
	}
	return textOf(was.Test), after
}

// changedTestFiles joins some of the anchor's test files that the branch changed, as they were and as they are.
func (o oldTests) changedTestFiles(keep func(*change.File) bool) (before, after string) {
	changed := lists.Filter(o.diff.Files, func(f *change.File) bool { return f.Old.Exists() && (f.IsTest || len(f.OldTests) > 0) && keep(f) })
	return strings.Join(lists.Map(changed, func(f *change.File) string { return f.Before }), "\n"),
		strings.Join(lists.Map(changed, func(f *change.File) string { return f.After }), "\n")
}

func declares(tests []lang.Test, name string) bool {
	return slices.ContainsFunc(tests, func(test lang.Test) bool { return test.Name == name })
}

// renamedTo returns the new test that an old one became, or nil. It is a real test of the same file
// that is nearly the same, or that tries the very same inputs.
func renamedTo(old change.DeclaredTest) *lang.Test {
	file := old.File
	for _, test := range file.NewTests {
		if declares(file.OldTests, test.Name) || lang.Skips(file.Path, test.Lines) || test.IsHollow(file.Path) {
			continue
		}
		body := words.In(test.Body()...)
		names, bodies := words.Similarity(nameWords(old.Test), nameWords(test)), words.Similarity(words.In(old.Body()...), body)
		sameInputs := len(old.Inputs()) > 0 && lists.Covers(test.Inputs(), old.Inputs())
		if sameInputs || (len(body) > 0 && names > 0 && names/2+bodies >= 1) {
			return &test
		}
	}
	return nil
}

func nameWords(test lang.Test) []string {
	return lists.Filter(words.OfName(test.Name), func(word string) bool { return word != "test" })
}
