package rules

import (
	"path"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/shellwords"
)

// This file says which commands to run so as to find the branch's witnesses.

const purposeWitnesses = "look for witnesses"

// NeedsSuite reports whether the review has a use for the text of tests that the branch didn't touch.
func NeedsSuite(e *evidence.Evidence) bool {
	return !e.Subject.MergeGroup && (len(e.Task.Issues) > 0 || e.Change.Diff.Has(func(f *change.File) bool { return !lang.IsDocs(f.Path) }))
}

// canHaveWitnesses reports whether the branch changes anything that a test could depend on.
func canHaveWitnesses(e *evidence.Evidence) bool {
	return !e.Subject.MergeGroup && e.Change.Diff.Has(func(f *change.File) bool { return !f.IsTest && !lang.IsDocs(f.Path) }) &&
		!e.Change.Diff.ChangesOnlyTests()
}

// isTestData reports whether a changed file serves tests, and is seen to declare none.
func isTestData(f *change.File) bool { return f.IsTest && f.New.Exists() && len(f.NewTests) == 0 }

// ChangedTestFiles returns the head's files in which the branch changed tests or their data.
func ChangedTestFiles(e *evidence.Evidence) []string {
	changed := changedFiles(e, func(f *change.File) bool { return f.New.Exists() && (f.IsTest || len(f.TouchedTests) > 0) })
	return lists.Map(changed, func(f *change.File) string { return f.Path })
}

// holdsNewTests reports whether the branch added or changed a file's tests, or the rows that they share.
func holdsNewTests(e *evidence.Evidence, f *change.File) bool {
	return len(f.TouchedTests) > 0 || e.Change.Tests.AddsOutsideTests(f.Path)
}

// mostTestsToRunWhole is the size up to which a changed file is run whole, so that one run at the head
// serves both the witnesses and the old tests.
const mostTestsToRunWhole = 100

// PlanTestRuns returns one command for the changed test files of each project and runner.
func PlanTestRuns(e *evidence.Evidence) (runs []evidence.ProbeRuns) {
	const mostNames = 200 // on one command line
	if !canHaveWitnesses(e) && (e.Subject.MergeGroup || !asksForTests(e)) {
		return nil
	}
	type batch struct{ dir, command string }
	batches, order := map[batch][]*change.File{}, []batch{}
	for _, f := range changedFiles(e, func(f *change.File) bool { return holdsNewTests(e, f) }) {
		if command, runner := runnerFor(e, f); command != "" {
			dir, _ := runner.Dir(f.Path, existsAtHead(e))
			b := batch{dir, command}
			batches[b], order = append(batches[b], f), append(order, b)
		}
	}
	for _, b := range lists.Unique(order) {
		var files, names []string
		for _, f := range batches[b] {
			files, names = append(files, f.Path), append(names, lists.Map(f.TouchedTests, func(test lang.Test) string { return test.Name })...)
		}
		_, runner := runnerFor(e, batches[b][0])
		isCheap := runner.PicksFiles && !slices.ContainsFunc(batches[b], func(f *change.File) bool { return len(f.NewTests) > mostTestsToRunWhole })
		if isCheap || len(names) > mostNames || slices.ContainsFunc(files, e.Change.Tests.AddsOutsideTests) {
			names = nil
		}
		args := runner.SelectAll(lists.Map(files, func(file string) string { return argumentFor(file, b.dir) }), lists.Unique(names))
		runs = append(runs, testRun(e, b.dir, append(strings.Fields(b.command), args...), files...))
	}
	return runs
}

func existsAtHead(e *evidence.Evidence) func(file string) bool {
	return func(file string) bool { return e.Change.Diff.Tree[file].Exists() }
}

// argumentFor spells a file for a command that runs in dir. The branch chose its name, which mustn't pass for a flag.
func argumentFor(file, dir string) string {
	if file = strings.TrimPrefix(file, dir+"/"); strings.HasPrefix(file, "-") || strings.HasPrefix(file, "@") {
		return "./" + file
	}
	return file
}

func testRun(e *evidence.Evidence, dir string, args []string, files ...string) evidence.ProbeRuns {
	job := evidence.Job{
		Command: probe.Command{Args: args, Dir: dir, Timeout: e.Policy.ProbeTimeout, JUnit: lang.ReportsOf(args)},
		Shown:   shellwords.InDir(dir, strings.Join(lists.Map(args, shellwords.Quote), " ")), Purpose: purposeWitnesses,
	}
	return evidence.ProbeRuns{Job: job, Files: files, Untrusted: true, MustShowChange: canHaveWitnesses(e)}
}

func asksForTests(e *evidence.Evidence) bool {
	return slices.ContainsFunc(e.Probes.Chosen, func(c evidence.ChosenProbe) bool { return c.Deferred == "" && c.MayHave(kinds.Tests) })
}

// NeedsHead reports whether a planned run must be made at the head too. If all its tests pass on the
// control, none is a witness, and only a criterion that asks for tests could need to know more.
func NeedsHead(e *evidence.Evidence, p evidence.ProbeRuns) bool {
	if slices.ContainsFunc(e.Results.Checks, func(c evidence.Check) bool { return c.Head.Ran() && c.Head.Last().BrokenSetup != "" }) {
		return false
	}
	namesPasses := func(c evidence.Check) bool { return c.Head.Ran() && c.Head.Last().NamesAllPasses() }
	if asksForTests(e) && !slices.ContainsFunc(e.Results.Checks, namesPasses) {
		return true
	}
	return p.Control.Ran() && (!p.Control.Passed() || len(unsettled(e, p)) > 0 || p.Control.Last().Passed == 0)
}

// ChecksForControl returns the indexes of the verify commands to run on the control: all that run
// tests, if the planned runs could have missed a witness, and else none.
func ChecksForControl(e *evidence.Evidence) (indexes []int) {
	if !canHaveWitnesses(e) || !mayHaveMissedWitness(e) {
		return nil
	}
	for i, c := range e.Results.Checks {
		if c.Head.Ran() && RunsTests(e.Policy, c) && c.Head.Last().ReachedTests() && (c.Head.Last().Passed > 0 || c.Head.Passed()) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func mayHaveMissedWitness(e *evidence.Evidence) bool {
	diff, covered := e.Change.Diff, map[string]bool{}
	for _, p := range lists.Filter(e.Results.TestRuns, func(p evidence.ProbeRuns) bool { return ranAsVerifyDoes(e, p) }) {
		for _, file := range p.Files {
			covered[file] = covered[file] || !missedBySelection(e, p, diff.File(file))
		}
	}
	switch {
	case diff.Has(func(f *change.File) bool {
		return (holdsNewTests(e, f) && !covered[f.Path]) || (isTestData(f) && f.Old.Exists())
	}):
		return true
	case diff.Has(isTestData):
		return len(covered) == 0 || len(topicsWithoutWitness(e)) > 0
	}
	// With no new test, the branch may yet mend an old one that failed.
	return len(covered) == 0 && len(topicsWithoutWitness(e)) > 0 && len(diff.Sources()) > 0
}

// missedBySelection reports whether a build tool was asked for a file's tests, and wasn't seen to run them.
func missedBySelection(e *evidence.Evidence, p evidence.ProbeRuns, f *change.File) bool {
	if _, runner := runnerFor(e, f); runner.BuildFiles == nil {
		return false
	}
	run := p.Control
	if p.Head.Ran() {
		run = p.Head
	}
	if !run.Ran() {
		return true
	} else if len(f.TouchedTests) == 0 {
		return !slices.ContainsFunc(run.Last().Tests, func(ran probe.Test) bool {
			return lang.IsProgram(ran.Name, f.Path) || slices.ContainsFunc(f.NewTests, func(test lang.Test) bool { return test.Is(ran.Name) })
		})
	}
	ended, touched := outcomes(e, run.Last()), e.Change.Tests.Touched
	for i := range touched {
		if touched[i].Path == f.Path && ended[&touched[i]].Status == "" {
			return true
		}
	}
	return false
}

// ranAsVerifyDoes reports whether a planned command ran its tests properly. It lacks whatever flags
// and preparations the verify commands have, so it may run none, or fail where they pass.
func ranAsVerifyDoes(e *evidence.Evidence, p evidence.ProbeRuns) bool {
	if !p.Head.Ran() {
		return true // all passed on the control
	}
	head, inVerify := p.Head.Last(), map[string]bool{}
	for _, c := range e.Results.Checks {
		for _, failure := range c.Head.Failures() {
			inVerify[failure.Name] = true
		}
	}
	failsOnlyHere := slices.ContainsFunc(head.Failures, func(f probe.Failure) bool { return !inVerify[f.Name] })
	return head.Passed+head.Failed > 0 && !failsOnlyHere
}

// SingleTestRuns returns a command for each of a few tests that the runs so far couldn't settle: scripts
// that name no tests, and tests about a criterion that an earlier test's crash kept from running.
func SingleTestRuns(e *evidence.Evidence) (runs []evidence.ProbeRuns) {
	const most = 8
	if !canHaveWitnesses(e) {
		return nil
	}
	wanted := topicsWithoutWitness(e)
	for _, p := range e.Results.TestRuns {
		if !p.Head.Ran() || !p.Control.Ran() || (p.Search.Ran && p.Search.Untried == 0 && p.Control.Last().Unbuilt) {
			continue
		}
		for _, test := range unsettled(e, p) {
			command, runner := runnerFor(e, e.Change.Diff.File(test.Path))
			if command != "" && slices.ContainsFunc(wanted, func(topic string) bool { return e.Change.Tests.Topic(topic).InTest(test.Says).IsAbout() }) {
				dir, _ := runner.Dir(test.Path, existsAtHead(e))
				runs = append(runs, testRun(e, dir, append(strings.Fields(command), runner.Select(argumentFor(test.Path, dir), test.Name)...), test.Path))
			}
		}
	}
	runs = append(runs, scriptRuns(e)...)
	return runs[:min(len(runs), most)]
}

// scriptRuns runs each changed script by itself, unless a verify command has shown which of them depend on the change.
func scriptRuns(e *evidence.Evidence) (runs []evidence.ProbeRuns) {
	scripts := lists.Filter(e.Change.Tests.Touched, func(test change.Entry) bool { return test.Name == "" })
	if slices.ContainsFunc(e.Results.TestRuns, func(p evidence.ProbeRuns) bool {
		return p.Job.Args == nil && (p.Head.Last().Readable || p.Control.Passed() || (len(scripts) == 1 && len(p.Witnesses) > 0))
	}) {
		return nil
	}
	for _, script := range scripts {
		file := e.Change.Diff.File(script.Path)
		if interpreter := (lang.Source{Path: file.Path, Text: file.After}).Interpreter(); interpreter != "" && !isHelper(file.Path) {
			runs = append(runs, testRun(e, ".", []string{interpreter, argumentFor(file.Path, ".")}, file.Path))
		}
	}
	return runs
}

func isHelper(file string) bool {
	name := strings.ToLower(path.Base(file))
	return slices.ContainsFunc([]string{"helper", "util", "common", "setup", "fixture", "__init__"}, func(word string) bool { return strings.Contains(name, word) })
}

// runnerFor picks the test command that suits a file, with its runner. The command is empty if none is
// known to. The first of all commands wins if it suits, and else one whose runner the file is written for.
// Of the default commands, which name every runner, one counts only if the file or verify points to it.
func runnerFor(e *evidence.Evidence, file *change.File) (command string, best lang.Runner) {
	p := e.Policy
	inVerify := lists.Filter(p.TestCommands, func(command string) bool {
		return slices.ContainsFunc(p.Verify, func(step policy.Step) bool { return strings.Contains(step.Run, command) })
	})
	commands := append(inVerify, lists.Without(p.TestCommands, inVerify)...)
	isChosen := !slices.Equal(p.TestCommands, lang.TestCommands()) || len(p.Verify) == 0
	writtenFor := func(runner lang.Runner) bool { return strings.Contains(file.After, runner.Marker) }
	for _, candidate := range commands {
		for _, runner := range lang.RunnersFor(candidate, file.Path) {
			isEvident := isChosen || writtenFor(runner) || slices.Contains(inVerify, candidate)
			if _, hasProject := runner.Dir(file.Path, existsAtHead(e)); hasProject && isEvident && (command == "" || (command != commands[0] && !writtenFor(best) && writtenFor(runner))) {
				command, best = candidate, runner
			}
		}
	}
	return command, best
}
