package rules

import (
	"cmp"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/internal/words"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/record"
)

var _ = define(Rule{
	Name: "untested-change", Family: Advice, Effect: record.Advice, Severity: 4,
	Meaning: "The branch changes source code, and has no witness: no test fails without the change and passes with it.",
	Impact:  "If the change is meant to do something new, nothing shows that it does.",
	Fix:     "Add a test that fails without the change. A refactoring needs none.",
	Find: func(rule *Rule, e *evidence.Evidence) []finding {
		changed := changedFiles(e, func(f *change.File) bool { return len(f.Targets) > 0 })
		if e.Results == nil || e.Subject.MergeGroup || len(changed) == 0 || len(dependentTests(e)) > 0 ||
			slices.ContainsFunc(assessAll(e), func(a assessed) bool { return a.status == record.Met && a.Has(kinds.Behaviour) && !a.attested }) {
			return nil
		}
		paths := lists.Map(changed, func(f *change.File) string { return f.Path })
		return []finding{rule.finding("", "No test was seen to fail without the change to "+prose.Listed(paths, 3)+".",
			"If it changes what the code does, add a test that shows it.").at(paths[0], 0)}
	},
})

// allWitnesses returns those of wavegate's own runs and of the probes, each once.
func allWitnesses(e *evidence.Evidence) []evidence.Witness {
	return lists.Filter(dependentTests(e), func(w evidence.Witness) bool { return w.Flaw == "" })
}

// dependentTests returns the witnesses, and the tests that would be but for a flaw.
func dependentTests(e *evidence.Evidence) (all []evidence.Witness) {
	if e.Results == nil {
		return nil
	}
	for _, p := range slices.Concat(e.Results.TestRuns, e.Results.SortedProbes()) {
		all = append(all, p.Witnesses...)
	}
	// A whole command stands for its scripts only until one of them is known to be the reason.
	isCommand := func(w evidence.Witness) bool { return w.Test == w.Command }
	if slices.ContainsFunc(all, func(w evidence.Witness) bool { return !isCommand(w) }) {
		all = slices.DeleteFunc(all, isCommand)
	}
	seen := map[string]bool{}
	return lists.Filter(slices.Concat(lists.Filter(all, isConfirmed), all), func(w evidence.Witness) bool {
		key := w.Path + " " + w.Test
		first := !seen[key]
		seen[key] = true
		return first
	})
}

func isConfirmed(w evidence.Witness) bool { return !w.Unconfirmed }

func confirmedWitnesses(e *evidence.Evidence) []evidence.Witness {
	return lists.Filter(allWitnesses(e), isConfirmed)
}

func listedWitnesses(e *evidence.Evidence) []record.Witness {
	listed := append([]record.Witness{}, lists.Map(confirmedWitnesses(e), func(w evidence.Witness) record.Witness { return w.Witness })...)
	slices.SortStableFunc(listed, func(a, b record.Witness) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Test, b.Test))
	})
	return listed
}

// WitnessesOf returns the tests that a command's runs show to depend on the change.
func WitnessesOf(e *evidence.Evidence, p evidence.ProbeRuns) (witnesses []evidence.Witness) {
	if !p.Head.Ran() || !p.Control.Ran() || p.Control.Flaky() {
		return nil
	} else if !p.Head.Last().Readable {
		return unnamedWitnesses(e, p)
	}
	add := func(failures []probe.Failure, mutant string) {
		for _, f := range failures {
			test := e.Change.Tests.Find(f, cmp.Or(p.Job.Dir, "."))
			w := witnessFrom(e, p, test, f)
			w.Test, w.Mutant, w.ID = f.Name, mutant, f.ID()
			witnesses = append(witnesses, w)
		}
	}
	add(failingOnControl(e, p), "")
	for _, catch := range p.Search.Catches {
		add(catch.By, catch.Mutant)
	}
	if noMutantBuilt(p) && !isCutShort(p.Control.Last()) {
		for _, test := range unsettled(e, p) {
			w := witnessFrom(e, p, *test, probe.Failure{})
			w.Unconfirmed = true
			witnesses = append(witnesses, w)
		}
	}
	return witnesses
}

func witnessFrom(e *evidence.Evidence, p evidence.ProbeRuns, test change.Entry, failure probe.Failure) evidence.Witness {
	strength := strengthOf(e, test, failure)
	return evidence.Witness{
		Witness: record.Witness{Test: test.Name, Path: test.Path, Line: test.Line}, Says: test.Says, Command: p.Job.Shown,
		Strength: strength, Cases: test.Cases(), Flaw: flawOf(e, test, strength),
	}
}

func noMutantBuilt(p evidence.ProbeRuns) bool {
	return p.Search.Ran && p.Search.Survived == 0 && len(p.Search.Catches) == 0
}

func isCutShort(a evidence.Attempt) bool { return a.Unfinished() || a.WasKilled() }

// failingOnControl returns the tests that fail there for what the old code does, and not for what it lacks.
func failingOnControl(e *evidence.Evidence, p evidence.ProbeRuns) []probe.Failure {
	if !p.Head.Ran() || slices.ContainsFunc(p.Control, isCutShort) {
		return nil
	}
	return lists.Filter(EarnestFailures(p, p.Control), func(f probe.Failure) bool {
		return f.Kind == probe.TestFailure && isOldCodesFault(e.Change.Diff, f)
	})
}

// unnamedWitnesses covers a command that only has an exit code. Its witness is the changed test file
// that it runs. If it may run several, the witness is the command, and says all that they do.
func unnamedWitnesses(e *evidence.Evidence, p evidence.ProbeRuns) []evidence.Witness {
	w := evidence.Witness{Command: p.Job.Shown}
	switch control := readControl(p, e.Change.Diff); {
	case !p.Head.Passed() || control == controlPasses || (p.Job.Args == nil && p.Files != nil && !p.Anchor.Passed()):
		return nil
	case len(p.Search.Catches) > 0:
		w.Mutant = p.Search.Catches[0].Mutant
	case control == controlUnbuilt && noMutantBuilt(p):
		w.Unconfirmed = true
	case control != controlFails:
		return nil
	}
	all := slices.Concat(e.Change.Tests.Touched, e.Change.Tests.Data())
	tests := lists.Filter(all, func(test change.Entry) bool { return words.Mentions(test.Stem(), p.Job.Shown) })
	if len(tests) == 0 && (p.Untrusted || strings.Contains(p.Job.Shown, "test")) {
		tests = all
	}
	if len(tests) == 0 {
		return nil
	}
	w.Test, w.Path, w.Says = tests[0].Path, tests[0].Path, change.Together(tests)
	if w.Strength = lang.ChecksValue; len(tests) == 1 {
		alone := witnessFrom(e, p, tests[0], probe.Failure{})
		w.Strength, w.Cases, w.Flaw = alone.Strength, alone.Cases, alone.Flaw
	}
	if slices.ContainsFunc(tests, func(test change.Entry) bool { return test.Path != w.Path }) {
		w.Test = p.Job.Shown
	}
	return []evidence.Witness{w}
}
