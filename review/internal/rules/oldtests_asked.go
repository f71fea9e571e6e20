package rules

import (
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/probe"
	"wavegate/review/internal/evidence"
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
	was, now := declaration(o.before, failure.Name), declaration(o.after, failure.Name)
	rule, _ := o.whatBecameOf(failure, was, now)
	return slices.ContainsFunc(o.asked, func(t tie) bool {
		if was == nil || now != nil {
			isCase := now != nil && now.Is(t.Test) && !o.namesAtHead(failure) // the row's name held its old value
			return rule == testChanged && (t.ID == failure.ID() || isCase)
		}
		at := slices.IndexFunc(was.File.TouchedTests, func(test lang.Test) bool { return t.Path == was.File.Path && test.Line == t.Line })
		return at >= 0 && triesInputsOf(was.File.TouchedTests[at], was.Test)
	})
}

func (o oldTests) namesAtHead(failure probe.Failure) bool {
	return slices.ContainsFunc(o.head.Tests, func(test probe.Test) bool { return test.ID() == failure.ID() })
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
