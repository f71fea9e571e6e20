package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/internal/words"
	"wavegate/probe"
	"wavegate/review/internal/change"
)

// This file finds the old tests that a branch changes from outside the test files.

const askedForThis = "See that the issue asks for this change of behaviour."

// aboutInputs covers tests that pass only with the branch's version of some data, which no issue names.
func (o oldTests) aboutInputs(inputs []*change.File) []finding {
	failing, _ := o.hiddenFailures()
	asked := textOfIssues(o.e)
	inputs = lists.Filter(inputs, func(f *change.File) bool { return !words.Mentions(path.Base(f.Path), asked...) })
	if len(inputs) == 0 || len(failing) == 0 && (!o.check.Restored.Failed() || !o.head.OK()) {
		return nil
	}
	paths := lists.Map(inputs, func(f *change.File) string { return f.Path })
	message := fmt.Sprintf("The branch changes %s, which only tests read. With the anchor's version they fail on this branch%s.", prose.Listed(paths, 3), naming(failing))
	return []finding{testChanged.finding("data "+paths[0], message, askedForThis).at(paths[0], 0).
		contrasting(inputs[0].Before, inputs[0].After).concerning(changesTo(inputs...)...)}
}

// isExampleIn reports whether a test is named for a source file, and no test file declares it.
func (o oldTests) isExampleIn(f *change.File, test probe.Test) bool {
	return words.Mentions(strings.TrimSuffix(path.Base(f.OldPath), path.Ext(f.OldPath)), test.ID()) && !o.isDeclared(test.Name)
}

// aboutExamples covers an example in a comment that runs as a test, and now expects something else of
// code that no criterion's witness calls.
func (o oldTests) aboutExamples() (findings []finding) {
	for _, f := range lists.Filter(o.diff.Sources(), func(f *change.File) bool { return f.Old.Exists() && len(f.Removed()) > 0 }) {
		rewritten := lang.RewrittenExamples(lang.Source{Path: f.OldPath, Text: f.Before}, lang.Source{Path: f.Path, Text: f.After})
		if len(rewritten) == 0 || !slices.ContainsFunc(o.head.PassedTests(), func(test probe.Test) bool { return o.isExampleIn(f, test) }) {
			continue
		}
		asked := askedFor(o.e)
		rewritten = lists.Filter(rewritten, func(example lang.Rewrite) bool {
			called := lang.Callees([]string{example.Before})
			return !slices.ContainsFunc(asked, func(t tie) bool { return o.callsAny(t.Witness, called) })
		})
		if len(rewritten) > 0 {
			findings = append(findings, testChanged.finding("example in "+f.Path, "The branch changes what an example in "+f.Path+" expects, which runs as a test.", askedForThis).
				at(f.Path, 0).contrasting(rewritten[0].Before, rewritten[0].After).concerning(rewritten[0].Before, rewritten[0].After))
		}
	}
	return findings
}

// aboutEarlyReturns covers an old test that returns at once, since the branch turns a flag of the source. Its runner says that it passed.
func (o oldTests) aboutEarlyReturns() []finding {
	for _, f := range o.diff.Sources() {
		for _, flag := range lang.TurnedFlags(f.Path, f.Removed(), f.Added()) {
			for _, test := range o.e.Change.Tests.Untouched() {
				if lang.ReturnsEarly(test.Path, test.Lines, flag) && passedInVerify(o.e, change.Entry{Passage: test}) {
					what := fmt.Sprintf("now returns before it checks anything, since %s turns `%s`", f.Path, flag.Name)
					return []finding{o.aboutTest(testSilenced, test.Name, what).at(test.Path, test.Line)}
				}
			}
		}
	}
	return nil
}
