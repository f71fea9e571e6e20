package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/prose"
	"wavegate/probe"
	"wavegate/review/internal/source"
)

// contrast is what a probe's run on the control shows.
type contrast int

const (
	controlFails contrast = iota + 1
	controlPasses
	controlFlaky
	controlUnbuilt   // it doesn't build, or lacks the test or something that the test names
	controlUnended   // it timed out
	controlOtherwise // it fails, but through another runner than the head's, and names no test
)

func (c contrast) needsMutant() bool { return c >= controlUnbuilt }

func (e *experiment) controlShows(d *diff) contrast {
	head, control := e.head.last(), e.control.last()
	onlyDiagnostics := len(control.Failures) > 0 && !slices.ContainsFunc(control.Failures, func(f probe.Failure) bool {
		return f.Kind != probe.Diagnostic || d.policy.TestFiles.Match(f.Path)
	})
	switch {
	case e.control.flaky():
		return controlFlaky
	case control.unfinished():
		return controlUnended
	case control.brokenSetup != "" || control.MissingTool != "":
		return controlUnbuilt
	case control.OK() && head.Readable && control.Passed+control.Skipped < head.Passed+head.Skipped, control.ranNoTest():
		return controlUnbuilt
	case control.OK():
		return controlPasses
	case slices.ContainsFunc(e.witnesses(e.control), func(f probe.Failure) bool { return !d.namesSomethingNew(f.Name) }):
		return controlFails
	case onlyDiagnostics && !head.Readable && !e.byBranch: // the probe is a compiler or a linter
		return controlFails
	case control.Unbuilt || len(control.Failures) > 0:
		return controlUnbuilt
	case e.byBranch && d.changesRunner():
		return controlOtherwise
	}
	return controlFails
}

// witnesses returns the tests that failed in earnest in every run, and that passed at the head.
func (e *experiment) witnesses(runs attempts) []probe.Failure {
	passes, complete := e.head.last().passes()
	return slices.DeleteFunc(runs.failures(), func(f probe.Failure) bool {
		if f.Unbuilt || runs.last().brokenSetup != "" {
			return true
		}
		if f.Kind != probe.TestFailure {
			return false
		}
		ran := slices.ContainsFunc(passes, func(test probe.Test) bool {
			return test.Suite == f.Suite && source.Test{Name: f.Name}.Is(test.Name)
		})
		return !ran && (complete || !e.head.last().Readable)
	})
}

// ruling is what is found of one criterion.
type ruling struct {
	status   Status
	evidence string
	weak     bool   // met, on evidence that a person should know is thin
	problem  string // why wavegate couldn't tell
	blamed   bool   // the cause is a finding of its own
	failure  *probe.Failure
	output   string
	attested bool

	byJudge     bool
	judgesProbe string
	written     []WrittenFile // by the judge, for its probe
	tests       []string      // the new ones that its probe passed
	doubted     bool          // the judge lowered it
}

func partial(format string, args ...any) ruling {
	return ruling{status: Partial, evidence: fmt.Sprintf(format, args...)}
}

func met(format string, args ...any) ruling {
	return ruling{status: Met, evidence: fmt.Sprintf(format, args...)}
}

// rule is the design's Criteria table.
func (f *facts) rule(c choice) ruling {
	switch {
	case c.deferred != "":
		return ruling{status: Deferred, evidence: "Not checked: " + c.deferred + "."}
	case f.lab == nil:
		return ruling{status: Partial, evidence: "Not checked: the review stopped before its commands ran.", blamed: true}
	case c.job == nil && c.criterion.IsPreserved():
		return f.ruleByVerify(c)
	case c.job == nil:
		return partial("No probe: %s.", cmp.Or(c.refused, "neither the issue nor a Proves: line names one"))
	}
	e := f.lab.experiments[c.key()]
	r := f.ruleByProbe(c, e)
	chooser := "the issue"
	if c.chosenBy == byBranch {
		chooser = "the branch in " + c.commit
	}
	r.evidence = fmt.Sprintf("`%s`, chosen by %s, %s", e.job.line, chooser, r.evidence)
	if head := e.head.last(); !head.Readable && r.problem == "" && len(head.Failures) == 0 && head.brokenSetup == "" {
		r.evidence += " It printed no test results, so its exit code decided."
	}
	return r
}

func (f *facts) ruleByProbe(c choice, e *experiment) ruling {
	head := e.head.last()
	switch {
	case head.brokenSetup != "":
		r := partial("wasn't run: the setup command %q failed.", head.brokenSetup)
		if r.output = head.Output; e.anchor.last().brokenSetup != "" {
			r.problem = fmt.Sprintf("The setup command %q fails at the anchor too:\n%s", head.brokenSetup, head.Output)
		}
		return r
	case head.MissingTool != "":
		r := partial("wasn't run: this machine lacks %s.", head.MissingTool)
		r.problem = fmt.Sprintf("The probe %q needs %s, which is missing or doesn't start on this machine.", e.job.line, head.MissingTool)
		return r
	case head.ranNoTest():
		return partial("exercised nothing at the head: %s.", head)
	case e.head.flaky():
		return partial("failed at the head and then passed, and a flaky probe is no evidence.")
	case e.head.failed():
		r := ruling{status: NotMet, evidence: fmt.Sprintf("fails at the head: %s%s.", head, naming(head.Failures)), output: head.Output}
		if len(head.Failures) > 0 {
			r.failure = &head.Failures[0]
		}
		return r
	}
	passes := "passes at the head"
	if head.Readable {
		passes += " (" + head.String() + ")"
	}
	switch broken := e.witnesses(e.restored); {
	case !c.criterion.IsPreserved():
	case len(broken) > 0 && !c.criterion.OnlySaysChecksPass():
		return partial("%s, but only because the branch changed its tests: the anchor's fail%s.", passes, naming(broken))
	case c.chosenBy == byBranch && !head.Readable: // as "pytest --version" would
		r := f.ruleByVerify(c)
		r.evidence = "shows no test that it ran. " + r.evidence
		return r
	default:
		return met("%s. The criterion is preserved, so no control is needed.", passes)
	}
	r := f.ruleByContrast(c, e)
	if r.evidence = passes + r.evidence; r.status == Met && f.isStretched(e) {
		r.weak, r.evidence = true, r.evidence+" The branch names fewer tests than criteria."
	}
	return r
}

// ownPasses names the tests that the branch wrote, and that the probe passed at the head.
func (e *experiment) ownPasses(d *diff) (ids []string) {
	passes, _ := e.head.last().passes()
	for _, test := range passes {
		if d.wrote(test.Name) {
			ids = append(ids, test.ID())
		}
	}
	return ids
}

// isStretched reports whether the branch has a probe's tests stand for more criteria than there are of them.
func (f *facts) isStretched(e *experiment) bool {
	tests, claims := e.ownPasses(f.diff), 0
	for _, c := range f.choices {
		if c.chosenBy == byBranch && !c.criterion.IsPreserved() {
			if theirs := f.lab.experiments[c.key()].ownPasses(f.diff); len(theirs) > 0 && len(source.Without(theirs, tests)) == 0 {
				claims++
			}
		}
	}
	return e.byBranch && claims > len(tests)
}

func (f *facts) ruleByContrast(c choice, e *experiment) ruling {
	shows := e.controlShows(f.diff)
	switch {
	case shows == controlFails:
		return met(" and fails on the control%s.", naming(e.witnesses(e.control)))
	case shows == controlFlaky:
		return partial(", but on the control it failed and then passed, and a flaky probe is no evidence.")
	case f.diff.changesOnlyTests() && f.runsNewTests(e):
		r := met(". The branch changes only tests, and these are among them.")
		r.weak = !aboutTests.MatchString(c.criterion.Text)
		return r
	case shows == controlPasses:
		return partial(", but on the control too, so it doesn't show the change.")
	}

	control := map[contrast]string{
		controlUnbuilt:   ". The control lacks the test or what it names, which proves little",
		controlUnended:   ". On the control it timed out, which proves nothing",
		controlOtherwise: ". It fails on the control, but the branch changed what it runs",
	}[shows]
	switch h := e.hunt; {
	case h.caught != "":
		return met("%s; but it fails%s on a mutant, %s.", control, naming(h.caughtBy), h.caught)
	case len(e.witnesses(e.anchor)) > 0:
		return met("%s; but it fails at the anchor%s.", control, naming(e.witnesses(e.anchor)))
	case h.survived > 0:
		r := partial("%s, and the branch's tests notice none of %s of its code", control, prose.Counted(h.survived, "mutant"))
		if h.untried > 0 {
			r.evidence += fmt.Sprintf(" (%d more weren't tried)", h.untried)
		}
		r.evidence += "."
		return r
	case shows == controlUnbuilt:
		r := met("%s, and no mutant could be tried, so the evidence is weak.", control)
		r.weak = true
		return r
	}
	return partial("%s, and no mutant could be tried.", control)
}

var aboutTests = lazy.Regexp(`(?i)\b(py|unit)?(test(s|ed|ing)?|specs?|cover(s|ed|age)?)\b|\bTest[A-Z_]|_test\b`)

// runsNewTests reports whether the probe passed a test that the branch wrote.
func (f *facts) runsNewTests(e *experiment) bool {
	if passes, complete := e.head.last().passes(); complete {
		return slices.ContainsFunc(passes, func(test probe.Test) bool { return f.diff.wrote(test.Name) })
	}
	return f.diff.has(func(file *file) bool { return len(file.added()) > 0 && (file.isTest || len(file.touchedTests()) > 0) })
}

// ruleByVerify settles a preserved criterion that has no probe.
func (f *facts) ruleByVerify(c choice) ruling {
	var passed []string
	counts, tests, linters := false, 0, 0
	for _, check := range f.lab.checks {
		switch j := check.judge(f.diff); j.standing {
		case notRun:
		case passing:
			if passed = append(passed, check.step.Name); check.isLinter(f.policy) {
				linters++
			}
			counts, tests = counts || check.lacksTests(), tests+check.head.last().Passed
		case failing, emptied, unclear, unstartable, preExisting:
			r := partial("It rests on verify, and %q didn't pass: %s.", check.step.Name, check.head.last())
			if r.blamed = j.standing == unstartable || j.standing == unclear; j.standing == failing && c.criterion.OnlySaysChecksPass() {
				r.status = NotMet
			}
			return r
		}
	}
	switch {
	case len(passed) == 0:
		return partial("It is preserved, but has no probe, and no verify command ran.")
	case tests == 0 && (counts || (linters == len(passed) && aboutTests.MatchString(c.criterion.Text))):
		return partial("It is preserved, but has no probe, and verify ran no test.")
	}
	r := met("It is preserved, and verify passed at the head (%s).", strings.Join(passed, ", "))
	if r.weak = c.criterion.OnlySaysChecksPass() && lintWord.MatchString(c.criterion.Text) && linters == 0 && tests > 0; r.weak {
		r.evidence += " None of those looks like a linter."
	}
	return r
}
