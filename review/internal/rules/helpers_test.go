package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"wavegate/gitops"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/change/changetest"
	"wavegate/review/internal/contract"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/input"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/record"
	"wavegate/review/internal/report"
)

type (
	files = changetest.Files
	runs  = evidence.Attempts
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const (
	code     = "def total(n):\n    return n * 100\n\ndef legacy_fee(n):\n    return n + 5\n"
	oldTotal = "def test_total():\n    assert total(2) == 200\n"
	oldFee   = "def test_fee():\n    assert legacy_fee(1) == 6\n"
	head     = gitops.OID("1111111111111111111111111111111111111111")
)

// shop is the anchor of every test here.
var shop = files{"shop.py": code, "test_shop.py": oldTotal + oldFee, "pytest.ini": "[pytest]\n"}

// fix changes a function that exists, and adds a test.
var fix = files{"shop.py": strings.Replace(code, "n * 100", "max(n, 0) * 100", 1), "test_new.py": "# Refunds cost nothing.\ndef test_new():\n    assert total(-1) == 0\n"}

// seen returns the evidence of a review whose one check passed. The edits, and then the changes to the
// evidence, make it a test's own.
func seen(edits files, changes ...func(*evidence.Evidence)) *evidence.Evidence {
	return seenOn(shop, edits, changes...)
}

// seenOn is seen, for another anchor than the shop.
func seenOn(anchor, edits files, changes ...func(*evidence.Evidence)) *evidence.Evidence {
	p := policy.Default()
	p.Verify = []policy.Step{{Name: "tests", Run: "pytest"}}
	return seenUnder(p, anchor, edits, changes...)
}

// seenUnder is seenOn, for another policy.
func seenUnder(p *policy.Policy, anchor, edits files, changes ...func(*evidence.Evidence)) *evidence.Evidence {
	e := &evidence.Evidence{
		Subject: evidence.Subject{Row: "7", Branch: "wave/7-cart"}, Policy: p, HasPolicy: true,
		Location: evidence.Location{Origin: "origin", Base: "main", Head: head, Anchor: "2222222222222222222222222222222222222222"},
		Change:   evidence.Change{Diff: changetest.Diff(p, anchor, edits)},
	}
	e.Change.Lookup.Contents = changetest.Apply(anchor, edits) // until asks has picked from them
	e.Change.Tests = change.NewCatalog(e.Change.Diff, e.Change.Diff.NewSuite(e.Change.Lookup.Contents))
	e.Risk = AssessRisk(e)
	e.Results = &evidence.Results{Checks: []evidence.Check{{Step: p.Verify[0], Head: ran("test_total test_fee")}}}
	for _, apply := range changes {
		apply(e)
	}
	return e
}

// ran makes a run from the names of its tests. A name after "!" failed, and one after "~" was skipped.
// A run that fails is repeated, as a real one is.
func ran(tests string) runs {
	result := probe.Result{Results: probe.Results{Readable: true}}
	for _, spelt := range strings.Fields(tests) {
		test := probe.Test{Name: strings.TrimLeft(spelt, "!~"), Status: probe.Passed}
		switch spelt[0] {
		case '!':
			test.Status, result.ExitCode = probe.Failed, 1
			result.Failed++
			result.Failures = append(result.Failures, probe.Failure{Kind: probe.TestFailure, Name: test.Name, Message: "wrong"})
		case '~':
			test.Status = probe.Skipped
			result.Skipped++
		default:
			result.Passed++
		}
		result.Tests = append(result.Tests, test)
	}
	return ended(result)
}

func ended(result probe.Result) runs {
	if result.OK() {
		return runs{{Result: result}}
	}
	return runs{{Result: result}, {Result: result}}
}

var (
	exitsZero   = ended(probe.Result{})
	exitsOne    = ended(probe.Result{ExitCode: 1})
	timesOut    = ended(probe.Result{ExitCode: -1, TimedOut: true})
	lacksTool   = runs{{Result: probe.Result{ExitCode: 127, Results: probe.Results{MissingTool: "pytest"}}}}
	setupFails  = runs{{Result: probe.Result{ExitCode: 1}, BrokenSetup: "install"}}
	failsAtOnce = runs{ran("!test_new")[0], ran("test_new")[0]}
	doesntBuild = ended(probe.Result{ExitCode: 2, Results: probe.Results{Unbuilt: true, Failures: []probe.Failure{{Kind: probe.BuildError, Unbuilt: true}}}})
)

func check(c evidence.Check) func(*evidence.Evidence) {
	return func(e *evidence.Evidence) {
		c.Step = e.Policy.Verify[0]
		e.Results.Checks[0] = c
	}
}

func file(text string) input.File { return input.File{Name: "file", Content: []byte(text)} }

// asks gives the review an issue, and chooses the probes by that and by a commit's message.
func asks(issue, message string) func(*evidence.Evidence) { return asksTitled("", issue, message) }

func asksTitled(title, issue, message string) func(*evidence.Evidence) {
	return func(e *evidence.Evidence) {
		e.Task.Issues, e.Task.Contract = []evidence.Issue{{File: file(issue), Title: title}}, must(contract.Parse(file(issue), nil))
		e.Task.Issues[0].Wishes = contract.Wishes(file(issue), e.Task.Contract.Criteria)
		e.Task.IssueOf = make([]int, len(e.Task.Contract.Criteria))
		e.Change.Commits = []gitops.Commit{{ID: head, Message: message}}
		e.Probes = ChooseProbes(e)
		e.Change.Lookup = lookUp(e, e.Change.Lookup.Contents)
		e.Probes = WithTopics(e)
		e.Results.Probes = PlanProbes(e)
	}
}

// lookUp does in the head's files what a review has git do.
func lookUp(e *evidence.Evidence, contents files) change.Lookup {
	names, wanted := WhatToLookUp(e)
	found := change.Lookup{Contents: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		for i, line := range strings.Split(contents[name], "\n") {
			found.Note(names, gitops.Match{Path: name, Line: i + 1, Text: line})
		}
		if slices.Contains(wanted, name) {
			found.Contents[name] = contents[name]
		}
	}
	return found
}

// requires gives the review an issue with these criteria.
func requires(criteria ...string) func(*evidence.Evidence) {
	return asks(criteriaList(criteria...), "")
}

func criteriaList(criteria ...string) string {
	return "## Acceptance criteria\n- [ ] " + strings.Join(criteria, "\n- [ ] ") + "\n"
}

// probed gives every planned probe these runs.
func probed(p evidence.ProbeRuns) func(*evidence.Evidence) {
	return func(e *evidence.Evidence) {
		for key, planned := range e.Results.Probes {
			e.Results.Probes[key] = filled(e, planned, p)
		}
	}
}

// tested gives these runs to every command that wavegate plans for the branch's tests.
func tested(p evidence.ProbeRuns) func(*evidence.Evidence) {
	return func(e *evidence.Evidence) {
		for _, planned := range PlanTestRuns(e) {
			e.Results.TestRuns = append(e.Results.TestRuns, filled(e, planned, p))
		}
	}
}

// witnessed has the named tests pass at the head, and fail on the control.
func witnessed(tests string) func(*evidence.Evidence) {
	return tested(evidence.ProbeRuns{Head: ran(tests), Control: ran("!" + strings.ReplaceAll(tests, " ", " !"))})
}

func filled(e *evidence.Evidence, planned, p evidence.ProbeRuns) evidence.ProbeRuns {
	planned.Head, planned.Control, planned.Restored, planned.Anchor, planned.Search = p.Head, p.Control, p.Restored, p.Anchor, p.Search
	planned.Witnesses = WitnessesOf(e, planned)
	return planned
}

func reports(json string) func(*evidence.Evidence) {
	return func(e *evidence.Evidence) { e.Task.Report = must(report.Parse(file(json))) }
}

func noRow(e *evidence.Evidence) { e.Subject.NoRow = true }

// ranNothing makes it a review that ended before its commands.
func ranNothing(e *evidence.Evidence) { e.Results = nil }

func describe(r *record.Record) string {
	text := fmt.Sprintln(r.Headline, r.Checks, r.Problems, r.Notes)
	for _, f := range r.Findings {
		text += fmt.Sprintln(" ", f.Rule, f.Effect, f.Place(), f.Message, f.Recommendation, f.Words)
	}
	for _, c := range r.Criteria {
		text += fmt.Sprintln(" ", c.Status, c.Evidence)
	}
	return text
}

// row is one case of a table. Want is the outcome and then the rules that are found, in order. Says is
// some text of the record. Most rows have no witness, so untested-change counts only where it is wanted.
type row struct {
	name       string
	evidence   *evidence.Evidence
	want, says string
}

func decideAll(t *testing.T, rows []row) {
	t.Helper()
	for _, c := range rows {
		r := Decide(c.evidence)
		got := []string{string(r.Outcome)}
		for _, f := range r.Findings {
			if f.Rule != "untested-change" || strings.Contains(c.want, "untested-change") {
				got = append(got, string(f.Rule))
			}
		}
		if strings.Join(slices.Compact(got), " ") != c.want || !strings.Contains(describe(r), c.says) {
			t.Errorf("%s: want %s, saying %q; got %s", c.name, c.want, c.says, describe(r))
		}
		if WouldApprove(c.evidence) != (r.Outcome == record.Approve) || (r.Verdict == nil) != (r.Outcome == record.Inconclusive) {
			t.Errorf("%s: WouldApprove or the verdict disagrees with %s", c.name, r.Outcome)
		}
	}
}
