package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/match"
	"wavegate/review/internal/record"
	"wavegate/review/internal/shellwords"
)

const keepAsItWas = "Keep the behaviour as it was, so that the anchor's tests of it pass unchanged."

// namesBehaviour reports whether a part says of some one behaviour that it stays.
func namesBehaviour(p kinds.Part) bool { return p.Kind == kinds.Preserved && p.Form == kinds.Free }

// assessPreserved covers what held before the change, and should hold still.
func assessPreserved(e *evidence.Evidence, c evidence.ChosenProbe, part kinds.Part) assessment {
	isGuess := isGuessedPreserved(part)
	if isGuess && c.Job == nil {
		if ties := tiesTo(e, part.Topic, witnessesThatBrokeNoTest(e)); len(ties) > 0 && len(brokenOldTests(e, part)) == 0 {
			return metByWitness(ties) // "still" described a fix
		}
	}
	a := assessByVerify(e, part)
	if c.Job != nil {
		c.Parts = []kinds.Part{part}
		// A line that shows no test, as "pytest --version" would, adds nothing to verify.
		if named := assessNamedProbe(e, c); named.status != record.Met || e.Results.Probes[c.Key()].Head.Last().Readable {
			a = named
		}
	}
	if a.status != record.Met {
		return a
	}
	switch broken := brokenOldTests(e, part); {
	case slices.ContainsFunc(broken, func(f probe.Failure) bool { return !onlyTriesOtherInputs(e, f) }):
		return partial("The anchor's tests of it fail on the branch's code%s.", naming(broken)).advising(keepAsItWas)
	case len(broken) > 0:
		return a.weakened("But the anchor's tests of it pass only with other inputs%s.", naming(broken))
	case !isGuess:
		return a
	}
	test, m := passingTestAbout(e, part.Topic)
	if test == nil {
		a.guessed = true
		return a.weakened("But no passing test is about it, and it may ask for a fix.")
	}
	a.evidence += " The test " + testName(record.Witness{Test: cmp.Or(test.Name, test.Path), Path: test.Path, Line: test.Line}) + " is about it, and passed."
	// If it lacks one of the criterion's words, it may be a test of the very behaviour that should change.
	a.guessed = slices.ContainsFunc(m.Missing, func(word string) bool { return !describing.MatchString(word) })
	return a
}

// witnessesThatBrokeNoTest leaves out the old tests that now expect something else. Those show that a thing
// changed, and never that it stayed.
func witnessesThatBrokeNoTest(e *evidence.Evidence) []evidence.Witness {
	broken := map[string]bool{}
	for _, c := range e.Results.Checks {
		if c.Restored.Failed() {
			maps.Copy(broken, c.Restored.Last().FailureIDs())
		}
	}
	return lists.Filter(confirmedWitnesses(e), func(w evidence.Witness) bool { return !broken[w.ID] })
}

// onlyTriesOtherInputs reports whether an old test may just have followed a limit that another criterion
// moves: its new form asserts all that it did, and passes without the change too.
func onlyTriesOtherInputs(e *evidence.Evidence, failure probe.Failure) bool {
	o := oldTests{e: e, diff: e.Change.Diff}
	o.before, o.after = o.diff.Tests()
	was, now := declaration(o.before, failure.Name), declaration(o.after, failure.Name)
	return len(e.Probes.Behaviours) > 0 && was != nil && now != nil && o.keepsChecks(was, now) && o.passesOnControl(failure.Name, now)
}

// brokenOldTests returns the anchor's tests that the part speaks of, and that pass at the head only in a new form, or not at all.
func brokenOldTests(e *evidence.Evidence, part kinds.Part) (broken []probe.Failure) {
	if part.Form != kinds.SameBehaviour && part.Form != kinds.OldCallersWork && !namesBehaviour(part) {
		return nil
	}
	before, _ := e.Change.Diff.Tests()
	asked := lists.Map(e.Probes.Behaviours, func(b evidence.Behaviour) match.Topic { return b.Topic })
	for _, c := range e.Results.Checks {
		for _, f := range c.Restored.Failures() {
			isUnbuilt := f.Kind != probe.TestFailure || f.Unbuilt
			if c.Head.Last().FailureIDs()[f.ID()] || (isUnbuilt && part.Form != kinds.OldCallersWork) {
				continue
			} else if isUnbuilt { // the anchor's tests are callers too
				broken = append(broken, f)
				continue
			}
			old := match.Test{Title: match.NewText(f.Name)}
			if was := declaration(before, f.Name); was != nil && triesOtherFlag(e, part, was.Lines) {
				continue
			} else if was != nil {
				old.Body = []match.Text{match.NewText(was.Lines...)}
			}
			// "Nothing else changes" leaves out what the other criteria change.
			own := e.Change.Tests.Topic(part.Topic).InTest(old)
			isOthers := slices.ContainsFunc(asked, func(t match.Topic) bool { m := t.InTest(old); return m.IsAbout() && m.Score > own.Score })
			if (own.IsAbout() && !isOthers) || (part.Form == kinds.SameBehaviour && len(asked) == 0) || (kinds.ForbidsAnyChange(part) && !isOthers) {
				broken = append(broken, f)
			}
		}
	}
	return broken
}

// triesOtherFlag reports whether a test has a flag that another criterion changes, and none of those that the part keeps.
func triesOtherFlag(e *evidence.Evidence, part kinds.Part, lines []string) bool {
	isTried := func(flag string) bool { return strings.HasPrefix(flag, "--") && words.Mentions(flag, lines...) }
	kept := lists.Map(givenFlag.FindAllStringSubmatch(part.Topic, -1), func(m []string) string { return m[1] })
	return len(kept) > 0 && !slices.ContainsFunc(kept, isTried) &&
		slices.ContainsFunc(e.Probes.Behaviours, func(b evidence.Behaviour) bool { return slices.ContainsFunc(lists.Without(b.Code, kept), isTried) })
}

// passingTestAbout returns the test, old or new, that is most about a topic and passed at the head, or nil.
func passingTestAbout(e *evidence.Evidence, text string) (found *change.Entry, best match.Match) {
	topic := e.Change.Tests.Topic(text)
	for _, test := range e.Change.Tests.Likeliest(topic) {
		test.Says.Support = nil
		if m := topic.InTest(test.Says); m.IsAbout() && m.Score > best.Score && passedInVerify(e, test) {
			found, best = &test, m
		}
	}
	return found, best
}

// passedInVerify reports whether a verify command passed the test. Where passes aren't named, a test
// that isn't switched off is taken to have run.
func passedInVerify(e *evidence.Evidence, test change.Entry) bool {
	return slices.ContainsFunc(e.Results.Checks, func(c evidence.Check) bool {
		if !c.Head.Ran() || !RunsTests(e.Policy, c) {
			return false
		}
		head := c.Head.Last()
		is := func(reported string) bool {
			return test.Name != "" && test.Is(reported) || test.Name == "" && words.Mentions(test.Stem(), reported)
		}
		if slices.ContainsFunc(head.Failures, func(f probe.Failure) bool { return is(f.Name) }) {
			return false
		} else if head.NamesAllPasses() {
			return slices.ContainsFunc(head.PassedTests(), func(passed probe.Test) bool { return is(passed.Name) })
		}
		return (head.OK() || ranThrough(head)) && !lang.Skips(test.Path, test.Lines)
	})
}

// assessByVerify asks whether anything fails at the head that didn't at the anchor.
func assessByVerify(e *evidence.Evidence, part kinds.Part) assessment {
	var passed, red []string
	tests, ranTestCommand, lacksTests := 0, false, false
	for _, check := range e.Results.Checks {
		switch state := stateOf(check, e.Change.Diff); state {
		case NotRun:
			continue
		case Passing:
			passed = append(passed, check.Step.Name)
		case PreExisting:
			red = append(red, check.Step.Name)
		case Failing, Emptied, Unclear, Unstartable:
			return assessFailedCheck(check, state, part.Form == kinds.OldTestsPass || part.Form == kinds.AllTestsPass)
		}
		head, isLinter := check.Head.Last(), IsLinter(e.Policy, check)
		tests, ranTestCommand = tests+head.Passed, ranTestCommand || !isLinter
		lacksTests = lacksTests || check.LacksTests() || (!head.OK() && !isLinter)
	}
	const needsVerify = "Have a maintainer add the project's test command to the policy's verify."
	switch {
	case len(passed)+len(red) == 0:
		return partial("It is preserved, but has no probe, and no verify command ran.").advising(needsVerify)
	case tests == 0 && (lacksTests || (!ranTestCommand && aboutTests.MatchString(part.Text))):
		return partial("It is preserved, but has no probe, and verify passed no test.").advising(needsVerify)
	case len(red) == 0:
		return met("It is preserved, and verify passed at the head (%s).", strings.Join(passed, ", "))
	}
	a := met("It is preserved, and nothing fails at the head that doesn't at the anchor (%s).", strings.Join(append(passed, red...), ", "))
	if part.Form == kinds.AllTestsPass && !part.Marked && !slices.ContainsFunc(e.Probes.Chosen, evidence.ChosenProbe.AsksForChange) {
		a.guessed = true
		return a.weakened("But some tests do fail, and mending them may be what the issue asks for.")
	}
	return a
}

// assessFailedCheck covers a part that rests on a check which didn't pass. If the part says just that
// the check passes, a failure contradicts it.
func assessFailedCheck(check evidence.Check, state CheckState, saysItPasses bool) assessment {
	a := partial("It rests on verify, and %q didn't pass: %s.", check.Step.Name, check.Head.Last()).
		advising("Make it pass: %s", shellwords.InDir(check.Step.Dir, check.Step.Run))
	a.explained = state == Unstartable || state == Unclear
	if state == Failing && saysItPasses {
		a.status = record.NotMet
	}
	return a
}
