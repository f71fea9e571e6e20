package rules

import (
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
)

// This file says when a few tests can be run in place of the whole suite, and what their runs show.

// The most that goes on one command line.
const mostFiles, mostTestNames = 100, 200

// selectTests returns one command for the given tests of some files, or for all their tests. It reports
// false unless the files belong to one project, and one runner can pick them.
func selectTests(e *evidence.Evidence, files []*change.File, names []string, purpose string) (evidence.Job, bool) {
	if len(files) == 0 || len(files) > mostFiles {
		return evidence.Job{}, false
	}
	command, runner := runnerFor(e, files[0])
	dir, _ := runner.Dir(files[0].Path, existsAtHead(e))
	if command == "" || slices.ContainsFunc(files, func(f *change.File) bool {
		otherCommand, other := runnerFor(e, f)
		otherDir, _ := other.Dir(f.Path, existsAtHead(e))
		return otherCommand != command || otherDir != dir
	}) {
		return evidence.Job{}, false
	}
	if names = lists.Unique(names); len(names) > mostTestNames {
		names = nil
	}
	paths := lists.Map(files, func(f *change.File) string { return argumentFor(f.Path, dir) })
	job := testRun(e, dir, append(strings.Fields(command), runner.SelectAll(paths, names)...)).Job
	job.Purpose = purpose
	return job, true
}

// ChangedTestRuns are the commands that run all the tests of the changed test files.
type ChangedTestRuns struct {
	New evidence.Job  // for the head
	Old *evidence.Job // for the head's code with the anchor's tests; nil if all the files are new
	// Compiled means that a second worktree at the head would have to build it all again.
	Compiled bool
}

// PlanChangedTests returns the commands that show what the branch's edits did to old tests. It reports
// false if those edits could reach other files' tests, as those of a helper, data or a runner can.
func PlanChangedTests(e *evidence.Evidence) (runs ChangedTestRuns, ok bool) {
	diff := e.Change.Diff
	files := changedFiles(e, func(f *change.File) bool {
		return f.IsTest || f.IsRunner || diff.IsTestFile(f.OldPath) || f.WithOldTestPart() != ""
	})
	if len(diff.TestInputs()) > 0 || slices.ContainsFunc(files, func(f *change.File) bool {
		isPlain := len(f.NewTests) > 0 && (!f.Old.Exists() || (f.OldPath == f.Path && len(f.OldTests) > 0))
		return !isPlain || !f.IsTest || f.IsRunner || f.ReachesOtherTests() || e.Change.Tests.IsImported(f.Path) || mayRunOnLoading(e, f)
	}) {
		return runs, false
	}
	var names []string
	if !slices.ContainsFunc(files, func(f *change.File) bool {
		_, runner := runnerFor(e, f)
		return runner.PicksFiles || len(f.ChangedOutsideTests()) > 0
	}) {
		for _, f := range files {
			names = append(names, lists.Map(slices.Concat(f.OldTests, f.NewTests), func(test lang.Test) string { return test.Name })...)
		}
	}
	if runs.New, ok = selectTests(e, files, names, "run the changed test files"); !ok {
		return runs, false
	}
	runs.Compiled = lang.CompilesTests(files[0].Path)
	if old, some := selectTests(e, lists.Filter(files, func(f *change.File) bool { return f.Old.Exists() }), names, "run the old tests"); some {
		runs.Old = &old
	}
	return runs, true
}

var onlyDeclares = lazy.Regexp(`^\s*(class |def |@|#|describe\(|[)\]};]+\s*$)`)

// mayRunOnLoading reports whether the branch changes a statement of an old test file that could run as
// the file is loaded, in one process with other files' tests.
func mayRunOnLoading(e *evidence.Evidence, f *change.File) bool {
	_, runner := runnerFor(e, f)
	return f.Old.Exists() && !lang.CompilesTests(f.Path) && !runner.IsolatesFiles &&
		slices.ContainsFunc(f.ChangedOutsideTests(), func(line string) bool { return !onlyDeclares.MatchString(line) })
}

// changesNoTest matches a word of a command that starts a runner, picks its files or shapes its output.
var changesNoTest = lazy.Regexp(`^(npm|npx|pnpm|yarn|make|exec|run|tests?|python3?|-m|--|-[vq]+|-json|--verbose|--quiet|--silent|-r[a-zA-Z]+|` +
	`--(test-)?reporter=\w+|--junit-?xml=\S+|--tb=\w+|-count=1|\.|[\w./*][\w./*-]*/[\w./*-]*)$`)

// RunsAlike reports whether one of wavegate's own commands shows of the edited old tests what a check would.
// It lacks the check's flags and variables, such as -race, under which alone a test may fail.
func RunsAlike(e *evidence.Evidence, c evidence.Check, job evidence.Job) bool {
	diff := e.Change.Diff
	if !diff.Has(func(f *change.File) bool {
		return f.IsTest && f.Old.Exists() && (len(f.EditedTests()) > 0 || len(f.ChangedOutsideTests()) > 0)
	}) {
		return true
	}
	return !slices.ContainsFunc(strings.Fields(strings.Join(diff.AnchorCommands(c.Step), " ")), func(word string) bool {
		return !slices.Contains(job.Args, word) && (!changesNoTest.MatchString(word) || strings.HasSuffix(word, ".sh"))
	})
}

// RanEditedTests reports whether a run of the old tests reached each one that the branch edited or removed.
// It lacks the verify command's flags, without which a test may be skipped or left out.
func RanEditedTests(e *evidence.Evidence, old evidence.Attempts) bool {
	for _, f := range e.Change.Diff.Files {
		for _, edited := range f.EditedTests() {
			if !old.Ran() {
				return false
			}
			ran := func(test probe.Test) bool { return test.Status != probe.Skipped && edited.Is(test.Name) }
			if run := old.Last(); !slices.ContainsFunc(run.Tests, ran) && (run.NamesAllPasses() || run.Skipped > 0) {
				return false
			}
		}
	}
	return true
}

// KeepsOldTests reports whether a run of the changed files' old tests leaves nothing to ask: none
// fails, and the check names each of them with the same result.
func KeepsOldTests(c evidence.Check, old evidence.Attempts) bool {
	return old.Passed() && old.Last().Passed > 0 && old.Last().NamesAllPasses() && hasAll(c.Head.Last(), old.Last().Tests) &&
		!slices.ContainsFunc(old.Last().Tests, func(test probe.Test) bool { return test.Suite == "" })
}

func hasAll(run evidence.Attempt, tests []probe.Test) bool {
	return len(withoutTests(tests, run.Tests)) == 0
}

// withoutTests takes each of the others out of the tests, once.
func withoutTests(tests, others []probe.Test) []probe.Test {
	left := map[probe.Test]int{}
	for _, test := range others {
		left[test]++
	}
	return lists.Filter(tests, func(test probe.Test) bool {
		left[test]--
		return left[test] < 0
	})
}

// WithOldTests returns what a check would give with the anchor's test files: its own run, with the changed
// files' results taken out and their old ones put in. Old is empty if all those files are new. It reports
// false in any doubt, and where the sum falls short of the anchor's, so that only a real run blames a branch for that.
func WithOldTests(e *evidence.Evidence, checks []evidence.Check, c evidence.Check, now, old evidence.Attempts) (evidence.Attempts, bool) {
	head := c.Head.Last()
	if !now.Passed() || now.Last().Passed == 0 || !ranThrough(head) || !c.Anchor.Ran() || old.Flaky() {
		return nil, false
	}
	changed, allNew := now.Last(), !old.Ran()
	if allNew {
		old = evidence.Attempts{{Result: probe.Result{Results: probe.Results{Readable: true}}}}
	}
	// If the check only counts, nothing shows that it ran these files, unless it is the only one that could have.
	isCovered := changed.NamesAllPasses() && hasAll(head, changed.Tests)
	if !head.NamesAllPasses() {
		isCovered = head.Passed >= changed.Passed && head.Skipped >= changed.Skipped && changed.Passed >= old.Last().Passed+old.Last().Failed &&
			len(lists.Filter(checks, func(other evidence.Check) bool { return other.Head.Ran() && RunsTests(e.Policy, other) })) == 1
	}
	var sums evidence.Attempts
	for _, was := range old {
		sum := head
		sum.Passed, sum.Failed, sum.Skipped = head.Passed-changed.Passed+was.Passed, head.Failed+was.Failed, head.Skipped-changed.Skipped+was.Skipped
		sum.Tests, sum.Failures = slices.Concat(withoutTests(head.Tests, changed.Tests), was.Tests), slices.Concat(c.Head.Failures(), was.Failures)
		if !head.NamesAllPasses() { // a runner may name the passes of one file, and not those of several
			sum.Tests = lists.Filter(sum.Tests, func(test probe.Test) bool { return test.Status != probe.Passed })
		}
		if !was.OK() {
			sum.ExitCode, sum.Output = was.ExitCode, was.Output
		}
		isSound := (allNew || ranThrough(was)) && (was.OK() || was.AllNamed()) && (was.NamesAllPasses() || !head.NamesAllPasses()) &&
			!slices.ContainsFunc(was.Failures, func(f probe.Failure) bool { return f.Unbuilt || f.Kind != probe.TestFailure })
		if anchor := c.Anchor.Last(); !isCovered || !isSound || sum.Passed+sum.Failed < anchor.Passed+anchor.Failed {
			return nil, false
		}
		sums = append(sums, sum)
	}
	return sums, true
}

// RelatedTests returns a command for the tests that concern a hunk. It reports false if none can be picked.
func RelatedTests(e *evidence.Evidence, target lang.Target) (evidence.Job, bool) {
	files := lists.Map(e.Change.Tests.TestFilesAbout(target), func(name string) *change.File {
		if f := e.Change.Diff.File(name); f != nil {
			return f
		}
		return &change.File{Change: gitops.Change{Path: name}}
	})
	return selectTests(e, files, nil, "run the related tests")
}

// ControlGuards reports whether a witness fails on the control, which for a change of one hunk is the
// mutant that undoes it.
func ControlGuards(e *evidence.Evidence, results *evidence.Results) bool {
	others := changedFiles(e, func(f *change.File) bool { return !f.IsTest && !lang.IsDocs(f.Path) })
	return len(others) == 1 && len(others[0].Hunks) == 1 && slices.ContainsFunc(results.TestRuns, func(p evidence.ProbeRuns) bool {
		return slices.ContainsFunc(p.Witnesses, func(w evidence.Witness) bool { return w.Mutant == "" && w.Flaw == "" && !w.Unconfirmed })
	})
}
