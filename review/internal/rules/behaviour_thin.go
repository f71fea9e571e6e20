package rules

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/prose"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/match"
	"wavegate/review/internal/record"
)

// This file covers the further criteria of an issue, once a witness has shown that the branch answers
// that issue. Their tests often share few words with them, since the first criterion has said what it
// is all about. Less evidence then does, and a person is told.

// heldByDoingNothing matches a criterion that code which lacks the feature may meet as well, so that
// its test passes on the control and on most mutants.
var heldByDoingNothing = lazy.Regexp(`(?i)n't\b|\b(not|never|no|nothing|none|nil|null|empty|kept|keeps?|left|stays?|remains?|only|` +
	`(ignor|skip|reject|refus|fail)\w*|error|invalid)\b`)

// thinlyMet looks for a test that holds some of the words which only this criterion has.
func thinlyMet(e *evidence.Evidence, topic string) (a assessment, found bool) {
	about, witnesses := newSubject(e, topic), confirmedWitnesses(e)
	taken := about.takenByRivals(witnesses)
	if len(taken) == 0 {
		return a, false
	}
	if t, found := about.closest(witnesses, taken); found {
		a = met("The test %s passes at the head, and depends on the change.", t.name()).
			weakened("But all that it shares with the criterion is: %s.", prose.Listed(t.Found, 8))
		a.command, a.by, a.tied = t.Command, evidence.ByWavegate, []tie{t}
		return heldToAnswer(e, a, topic, []evidence.Witness{t.Witness}), true
	}
	if t, found := about.closest(checkingNewTests(e), taken); found && heldByDoingNothing.MatchString(topic) {
		a = met("The test %s passes at the head. %s", t.name(), t.shared()).
			weakened("But it wasn't seen to fail without the change, so the old code may have met the criterion too.")
		return a.at(t.Path, t.Line), true
	}
	return a, false
}

// checkingNewTests returns the branch's tests that passed and that assert a value, in the shape of witnesses.
func checkingNewTests(e *evidence.Evidence) (tests []evidence.Witness) {
	for _, test := range passingNewTests(e) {
		if len(test.Lines) > 0 && test.Strength(test.Path) == lang.ChecksValue {
			tests = append(tests, evidence.Witness{Witness: record.Witness{Test: cmp.Or(test.Name, test.Path), Path: test.Path, Line: test.Line}, Says: test.Says})
		}
	}
	return tests
}

// takenByRivals returns the witness that is most about each of the other criteria, where one is.
func (s subject) takenByRivals(witnesses []evidence.Witness) (taken []record.Witness) {
	for _, rival := range s.rivals {
		var best tie
		for _, w := range witnesses {
			if m := rival.InTest(w.Says); m.IsAbout() && m.Score > best.Score {
				best = tie{w, m}
			}
		}
		if best.Score > 0 {
			taken = append(taken, best.Witness.Witness)
		}
	}
	return taken
}

// closest returns the test that is most about the subject, of those that fit it better than any other
// criterion, or that hold words which only it has. One such word will do, but a test that another
// criterion rests on must hold two. Numbers alone are found in any test.
func (s subject) closest(tests []evidence.Witness, taken []record.Witness) (best tie, found bool) {
	own := s.topic.Without(s.title).Without(slices.Concat(s.rivals...))
	for _, test := range tests {
		alone := match.Test{Title: test.Says.Title, Body: test.Says.Body}
		all, m := s.topic.InTest(alone), own.InTest(alone)
		isScript := test.Test == test.Path // and so may hold a test of each criterion
		isTaken := !isScript && slices.ContainsFunc(taken, func(w record.Witness) bool {
			return w.Path == test.Path && (w.Test == test.Test || (test.ID == "" && w.Line == test.Line))
		})
		hasOwnWords := !m.IsFaint() && hasWord(m) && (!isTaken || len(m.Found) > 1)
		fitsBest := !all.IsFaint() && len(all.Found) > 1 &&
			!slices.ContainsFunc(s.rivals, func(rival match.Topic) bool { return rival.InTest(alone).Score >= all.Score })
		if (hasOwnWords || fitsBest) && all.Score > best.Score {
			best, found = tie{test, all}, true
		}
	}
	return best, found
}

func hasWord(m match.Match) bool {
	return slices.ContainsFunc(m.Found, func(word string) bool { return strings.ContainsFunc(word, unicode.IsLetter) })
}
