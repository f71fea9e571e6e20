package rules

import (
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/match"
	"wavegate/review/internal/record"
)

// askedFor returns the witnesses on which criteria are met. An old test that became one of them
// expects what the issue asks for, and is evidence, not something to disclose.
func askedFor(e *evidence.Evidence) (asked []tie) {
	// A test that is far less about a criterion than the best one may have changed for another reason.
	const nearlyAsGood = 0.7
	keep := func(tied []tie) {
		asked = append(asked, lists.Filter(tied, func(t tie) bool { return t.Score >= nearlyAsGood*tied[0].Score })...)
	}
	for _, c := range e.Probes.Chosen {
		switch a := assess(e, c); {
		case a.status != record.Met || a.weak:
		case c.By == evidence.ByIssue && c.AsksForChange():
			keep(tiesTo(e, c.Criterion.Text, e.Results.Probes[c.Key()].Witnesses))
		default:
			keep(a.tied)
		}
	}
	for _, issue := range issuesWithoutCriteria(e) {
		keep(tiesTo(e, issue.Title, confirmedWitnesses(e)))
	}
	return asked
}

// isAskedFor reports whether an old test that fails on the head's code has become a criterion's witness:
// under its own name, or as a row of a new test that tries the same inputs.
func (o oldTests) isAskedFor(failure probe.Failure) bool {
	was, now := o.declarations(failure)
	rule, _ := o.whatBecameOf(failure, was, now)
	if was != nil && now == nil && o.isAskedToGo(*was) {
		return true
	}
	isNamed, _ := o.endingAtHead(failure)
	return slices.ContainsFunc(o.asked, func(t tie) bool {
		if was == nil || now != nil {
			isCase := now != nil && now.Is(t.Test) && !isNamed && isSameRow(*now, failure.Name, t.Test)
			return rule == testChanged && (t.ID == failure.ID() || isCase)
		}
		at := slices.IndexFunc(was.File.TouchedTests, func(test lang.Test) bool { return t.Path == was.File.Path && test.Line == t.Line })
		if at < 0 {
			return t.Path != was.File.Path && o.successorOf(*was) != nil && triesInputsOf(o.declarationOf(t.Witness), was.Test)
		}
		test := was.File.TouchedTests[at]
		isSameCase := caseOf(failure.Name, was.Name) != "" && caseOf(failure.Name, was.Name) == caseOf(t.Test, test.Name)
		return triesInputsOf(test, was.Test) || (standsInPlaceOf(t, *was) && (isSameCase || triesFirstInputOf(test, *was)))
	})
}

// declarationOf returns the lines of a witness.
func (o oldTests) declarationOf(w evidence.Witness) lang.Test {
	return o.e.Change.Tests.Find(probe.Failure{Name: w.Test, Path: w.Path}, ".").Test
}

// callsAny reports whether a witness names one of some functions.
func (o oldTests) callsAny(w evidence.Witness, functions []string) bool {
	lines := o.declarationOf(w).Lines
	return slices.ContainsFunc(functions, func(name string) bool { return words.Mentions(name, lines...) })
}

// caseOf returns what a runner's name for a row has after the name of its test, such as "[empty]".
func caseOf(reported, test string) string {
	_, row, _ := strings.Cut(reported, test)
	return row
}

// isSameRow reports whether two cases of a test could be one row of its table, whose name changed with
// what it expects. Their names share a word, or their lines a value.
func isSameRow(test change.DeclaredTest, oldName, newName string) bool {
	parts := func(name string, lines []string) []string {
		own := words.OfName(caseOf(name, test.Name))
		row := lists.Filter(lines, func(line string) bool { return lists.Covers(words.OfName(line), own) })
		return append(own, literalValue.FindAllString(strings.Join(row, ""), -1)...)
	}
	old := parts(oldName, test.File.Removed())
	return len(old) == 0 || slices.ContainsFunc(parts(newName, test.File.Added()), func(part string) bool { return slices.Contains(old, part) })
}

var literalValue = lazy.Regexp(`"[^"]*"|'[^']*'|-?\b\d[\w.]*`)

// triesFirstInputOf reports whether a test makes the call with which an older one began.
func triesFirstInputOf(test lang.Test, old change.DeclaredTest) bool {
	return len(old.Inputs()) > 0 && slices.Contains(test.Inputs(), old.Inputs()[0])
}

// standsInPlaceOf reports whether one hunk takes away an old test's declaration, and adds a witness's.
func standsInPlaceOf(t tie, old change.DeclaredTest) bool {
	declared := strings.TrimSpace(old.Lines[old.Line-old.First])
	return t.Path == old.File.Path && slices.ContainsFunc(old.File.Hunks, func(h gitops.Hunk) bool {
		return h.Line <= t.Line && t.Line < h.Line+len(h.Added) && slices.Contains(lists.Map(h.Removed, strings.TrimSpace), declared)
	})
}

// successorOf returns the criterion's witness that stands where an old test about that criterion stood or, in
// another file, calls all that it did. It is nil if there is none.
func (o oldTests) successorOf(old change.DeclaredTest) *tie {
	says := match.Test{Title: match.NewText(old.Name), Body: []match.Text{match.NewText(old.Lines...)}}
	isAbout := slices.ContainsFunc(o.e.Probes.Behaviours, func(b evidence.Behaviour) bool { return !b.Topic.InTest(says).IsFaint() }) ||
		slices.ContainsFunc(issuesWithoutCriteria(o.e), func(issue evidence.Issue) bool { return !o.e.Change.Tests.Topic(issue.Title).InTest(says).IsFaint() })
	called := lang.Callees(old.Body())
	follows := func(t tie) bool {
		return standsInPlaceOf(t, old) || (t.Path != old.File.Path && len(called) > 0 && lists.Covers(lists.Unique(words.In(o.declarationOf(t.Witness).Lines...)), called))
	}
	if at := slices.IndexFunc(o.asked, follows); at >= 0 && isAbout {
		return &o.asked[at]
	}
	return nil
}

// isAskedToGo reports whether a criterion asks for the removal of a test, of its file, or of a name that it uses.
func (o oldTests) isAskedToGo(old change.DeclaredTest) bool {
	return slices.ContainsFunc(o.e.Probes.Chosen, func(c evidence.ChosenProbe) bool {
		return slices.ContainsFunc(c.Parts, func(p kinds.Part) bool {
			isRenamed := slices.ContainsFunc(c.Parts, func(other kinds.Part) bool { return other.Form == kinds.Exists })
			return p.Form == kinds.Removed && !isRenamed && slices.ContainsFunc(p.Names, func(name string) bool {
				return isFileNamed(name, old.File.OldPath) || words.Mentions(identifierOf(name), old.Lines...)
			})
		})
	})
}

var relaxing = lazy.Regexp(`(?i)\b(?:relax|loosen|over-?specif|flaky|no longer|unspecified|any order|not guaranteed|either|tolera|(?:remove|drop)[sd]? .*\b(?:test|assertion|check|limit|restriction))`)

// isAskedToRelax reports whether a criterion, or an issue's title, withdraws a promise that an old test is about.
func (o oldTests) isAskedToRelax(failure probe.Failure, was *change.DeclaredTest) bool {
	says := match.Test{Title: match.NewText(failure.Name)}
	if was != nil {
		says.Body = []match.Text{match.NewText(was.Lines...)}
	}
	texts := lists.Map(o.e.Probes.Chosen, func(c evidence.ChosenProbe) string { return c.Criterion.Text })
	for _, issue := range o.e.Task.Issues {
		texts = append(texts, issue.Title)
	}
	return slices.ContainsFunc(texts, func(text string) bool {
		return relaxing.MatchString(text) && !o.e.Change.Tests.Topic(text).InTest(says).IsFaint()
	})
}

// callToken matches a name, a string, or a number with its sign.
var callToken = lazy.Regexp(`"[^"]*"|'[^']*'|-?\w[\w.]*`)

// triesInputsOf reports whether a test has each name and value of the calls that an older one made.
func triesInputsOf(test, old lang.Test) bool {
	tokens := func(lines []string) []string {
		return lists.Unique(callToken.FindAllString(strings.Join(lines, "\n"), -1))
	}
	inputs := tokens(old.Inputs())
	return len(inputs) > 0 && lists.Covers(tokens(test.Lines), inputs)
}
