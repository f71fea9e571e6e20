package rules

import (
	"cmp"
	"slices"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/match"
)

// assessNewTests covers a part that asks for tests: the branch must have written some about that, and they must have passed.
func assessNewTests(e *evidence.Evidence, c evidence.ChosenProbe, part kinds.Part) assessment {
	const advice = "Add tests that check what the criterion names, and have them run and pass."
	passing, topic := passingNewTests(e), e.Change.Tests.Topic(part.Topic)
	names := func(tests []change.Entry) string {
		return prose.Listed(lists.Unique(lists.Map(tests, func(test change.Entry) string { return "`" + cmp.Or(test.Name, test.Path) + "`" })), 3)
	}
	if len(passing) > 0 && len(topic.Words()) == 0 {
		return heldToValue(met("The branch's tests ran and passed: %s.", names(passing)), passing, part.Topic)
	}
	if len(passing) > 0 {
		all := change.Together(passing)
		all.Support = all.Support[:min(len(all.Support), 1)] // their file's name, and not the change
		if m := topic.InTest(all); m.IsAbout() {
			about := lists.Filter(passing, func(test change.Entry) bool { return len(topic.InTest(test.Says).Found) > 0 })
			a := met("The branch's tests ran and passed: %s. They share with the criterion: %s.", names(about), prose.Listed(m.Found, 8))
			if a = heldToValue(a, about, part.Topic); a.weak {
				return a
			}
			return withEachItem(a, part.Topic, func(item string) match.Match { return e.Change.Tests.Topic(item).InTest(all) })
		} else if (hasWord(m) || triesBound(all, part.Topic)) && hasOneEach(e, passing, m.IsFaint()) {
			return met("The branch's tests ran and passed: %s.", names(passing)).
				weakened("But all that they share with the criterion is: %s.", prose.Listed(m.Found, 8))
		}
	}
	switch {
	case c.Job != nil && c.By == evidence.ByBranch && e.Results.Probes[c.Key()].Head.Passed() &&
		!e.Results.Probes[c.Key()].Head.Last().RanNoTest() && runsNewTests(e.Results.Probes[c.Key()], e.Change.Diff):
		a := met("`%s`, chosen by the branch in %s, passes tests that the branch wrote.", c.Job.Shown, c.Commit)
		a.command, a.by = c.Job.Shown, c.By
		if len(topic.Words()) == 0 {
			return a
		}
		return a.weakened("None of them is visibly about the criterion.")
	case len(passing) > 0:
		return partial("The branch's tests are about something else: %s.", names(passing)).advising(advice)
	case len(ChangedTestFiles(e)) == 0:
		return partial("The branch adds and changes no test.").advising(advice)
	}
	return partial("No test that the branch added or changed was seen to run and pass.").advising(advice)
}

// heldToValue tells a person if none of some tests asserts a value, or the less that a topic may ask for.
// One whose lines aren't known is taken to.
func heldToValue(a assessment, tests []change.Entry, topic string) assessment {
	isForSuccess := topic == "" || asksForSuccess.MatchString(topic)
	if slices.ContainsFunc(tests, func(test change.Entry) bool {
		strength := test.Strength(test.Path)
		return len(test.Lines) == 0 || strength == lang.ChecksValue || (strength == lang.ChecksSuccess && isForSuccess) ||
			(strength == lang.ChecksExistence && (asksForExistence(topic) || asksForSuccess.MatchString(topic)))
	}) {
		return a
	}
	return a.weakened("But they assert no value, so they would pass on a wrong one.")
}

var exactBound = lazy.Regexp(`(?i)\bexactly \d\d`)

// triesBound reports whether a topic asks for a test at an exact bound, and the test has its numbers.
func triesBound(test match.Test, topic string) bool {
	return exactBound.MatchString(topic) && test.Spells(nil, topic)
}

// hasOneEach reports whether the tests are enough for each criterion that asks for some to have its own.
// Where they share next to nothing with one, they must be enough for all that ask for a change.
func hasOneEach(e *evidence.Evidence, tests []change.Entry, isFaint bool) bool {
	asking := lists.Filter(e.Probes.Chosen, func(c evidence.ChosenProbe) bool { return c.MayHave(kinds.Tests) || (isFaint && c.AsksForChange()) })
	return len(tests) >= len(asking) || (!isFaint && tests[0].Name == "") // a script may hold many
}

// passingNewTests returns the branch's own tests that passed at the head, and that check something.
func passingNewTests(e *evidence.Evidence) (passing []change.Entry) {
	catalog, atHead := e.Change.Tests, outcomesAtHead(e)
	for i, test := range catalog.Touched {
		status := atHead[&catalog.Touched[i]].Status
		if !test.IsHollow(test.Path) && !isHelper(test.Path) && (status == probe.Passed || (status == "" && passedUnnamed(e, test))) {
			passing = append(passing, test)
		}
	}
	for _, w := range confirmedWitnesses(e) {
		if len(catalog.TouchedNamed(w.Test)) == 0 && len(ChangedTestFiles(e)) > 0 {
			passing = append(passing, change.Entry{Passage: change.Passage{Test: lang.Test{Name: w.Test}, Path: w.Path}, Says: w.Says})
		}
	}
	// A row of a shared table passed if its file's tests did.
	for _, rows := range catalog.Data() {
		if file := e.Change.Diff.File(rows.Path); len(passing) == 0 && slices.ContainsFunc(file.NewTests, func(test lang.Test) bool {
			return passedInVerify(e, change.Entry{Passage: change.Passage{Test: test, Path: rows.Path}})
		}) {
			passing = append(passing, rows)
		}
	}
	return passing
}

// passedUnnamed reports whether a test that no run named must have passed: by wavegate's own run of
// its file, if there is one that ran tests, and else by verify's.
func passedUnnamed(e *evidence.Evidence, test change.Entry) bool {
	for _, p := range e.Results.TestRuns {
		if p.Job.Args != nil && p.Head.Ran() && p.Head.Last().Readable && slices.Contains(p.Files, test.Path) && ranAsVerifyDoes(e, p) {
			return !p.Head.Last().NamesAllPasses() && !lang.Skips(test.Path, test.Lines)
		}
	}
	return passedInVerify(e, test)
}
