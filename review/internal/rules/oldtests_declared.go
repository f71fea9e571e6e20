package rules

import (
	"path"
	"slices"

	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/probe"
	"wavegate/review/internal/change"
)

// declarations returns an old test that a runner named, as the anchor and the head declare it. Either
// is nil if no changed file is seen to. Namesakes are told apart by where the test failed, and else by
// which of them the branch changed.
func (o oldTests) declarations(reported probe.Failure) (was, now *change.DeclaredTest) {
	is := func(test change.DeclaredTest) bool { return test.Is(reported.Name) }
	olds, dir := o.diff.OldTestsNamed(reported.Name), o.check.Step.Dir
	for _, file := range []string{path.Join(dir, reported.Suite), o.diff.Locate(reported, dir)} {
		if inFile := lists.Filter(olds, func(test change.DeclaredTest) bool { return slices.Contains(test.File.Paths(), file) }); len(inFile) > 0 {
			olds = inFile
			break
		} else if o.e.Change.Tests.DeclaresIn(file, reported.Name) {
			return nil, nil
		}
	}
	if len(olds) == 0 {
		return nil, declaration(o.diff.NewTestsNamed(reported.Name), reported.Name)
	}
	holdsLine := func(test change.DeclaredTest) bool {
		return test.First <= reported.Line && reported.Line < test.First+len(test.Lines)
	}
	was = firstOf(olds, holdsLine, func(test change.DeclaredTest) bool { return !isKept(test.Test, test.File) }, is)
	return was, o.newFormOf(*was)
}

// declaration returns the first test that a runner's name could stand for, or nil.
func declaration(tests []change.DeclaredTest, reported string) *change.DeclaredTest {
	return firstOf(tests, func(test change.DeclaredTest) bool { return test.Is(reported) })
}

// firstOf returns the first test that meets the earliest of the conditions that any meets, or nil.
func firstOf(tests []change.DeclaredTest, conditions ...func(change.DeclaredTest) bool) *change.DeclaredTest {
	for _, condition := range conditions {
		if at := slices.IndexFunc(tests, condition); at >= 0 {
			return &tests[at]
		}
	}
	return nil
}

// isKept reports whether the head's file has an old test just as it was.
func isKept(old lang.Test, f *change.File) bool {
	return slices.ContainsFunc(f.NewTests, func(test lang.Test) bool { return slices.Equal(test.Lines, old.Lines) })
}

// newFormOf returns what an old test became under its own name, in its file or in another, or nil.
func (o oldTests) newFormOf(was change.DeclaredTest) *change.DeclaredTest {
	named := func(tests []lang.Test) []lang.Test {
		return lists.Filter(tests, func(test lang.Test) bool { return test.Name == was.Name })
	}
	// The namesakes that changed within a file are paired in their order.
	changed := lists.Filter(named(was.File.OldTests), func(test lang.Test) bool { return !isKept(test, was.File) })
	at, touched := slices.IndexFunc(changed, func(test lang.Test) bool { return test.Line == was.Line }), named(was.File.TouchedTests)
	if at >= 0 && at < len(touched) {
		return &change.DeclaredTest{Test: touched[at], File: was.File}
	}
	return firstOf(o.after,
		func(test change.DeclaredTest) bool {
			return test.File == was.File && slices.Equal(test.Lines, was.Lines)
		},
		func(test change.DeclaredTest) bool {
			return test.Name == was.Name && test.IsTouched() && len(named(test.File.NewTests)) > len(named(test.File.OldTests))
		})
}

// endingAtHead reports whether the head's run names an old test, and whether as skipped. A namesake
// that ended as it did among the anchor's tests doesn't count.
func (o oldTests) endingAtHead(old probe.Failure) (isNamed, isSkipped bool) {
	now, others := tallyOf(o.head.Tests)[old.ID()], endings{}
	if o.hasNamesakes(old) {
		others = tallyOf(o.restored.Tests)[old.ID()]
	}
	isSkipped = now.skipped > others.skipped && now.passed <= others.passed
	return isSkipped || now.passed > others.passed || now.failed > others.failed, isSkipped
}

// hasNamesakes reports whether the anchor declares several tests that a runner's name could stand for.
func (o oldTests) hasNamesakes(reported probe.Failure) bool {
	return o.e.Change.Tests.CountAtAnchor(change.Innermost(reported.Name)) > 1
}

// failsAtHead reports whether the head's own run has a failure of the anchor's tests.
func (o oldTests) failsAtHead(old probe.Failure) bool {
	return slices.ContainsFunc(o.head.Failures, func(f probe.Failure) bool {
		return f.ID() == old.ID() && (f.Path == old.Path || f.Suite != "" || !o.hasNamesakes(old))
	})
}
