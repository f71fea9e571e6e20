package rules

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/match"
	"wavegate/review/internal/record"
)

// This file covers a criterion that no witness is plainly about, once the branch is seen to answer its
// issue. A test often shares few words with its criterion, since the rest of the issue has said what it
// is all about. Less evidence then does, and a person is told. The criterion still needs a test, a row
// or an assertion that no other criterion accounts for.

// heldByDoingNothing matches a criterion that code which lacks the feature may meet as well, so that
// its test passes on the control and on most mutants.
var heldByDoingNothing = lazy.Regexp(`(?i)n't\b|\b(not|never|no|nothing|none|nil|null|empty|kept|keeps?|left|stays?|remains?|only|` +
	`(ignor|skip|reject|refus|fail|accept|allow)\w*|error|invalid|wins?|precedence|default|same|without|untouched|unchanged|unaffected|old behaviou?r)\b`)

// thinlyMet looks for a test that may be the criterion's.
func thinlyMet(e *evidence.Evidence, topic string) (a assessment, found bool) {
	about, witnesses := newSubject(e, topic), confirmedWitnesses(e)
	taken, needed := about.takenByRivals(witnesses)
	among := countTests(witnesses)
	answersIssue := func(w evidence.Witness) bool { return about.answersIssue(w, among) }
	if len(taken) == 0 && !slices.ContainsFunc(witnesses, answersIssue) {
		return a, false
	}
	t, found := about.closest(witnesses, needed)
	why := "all that it shares with the criterion is: " + prose.Listed(t.Found, 8)
	// The case that an issue reports, or that its title names, is most likely that of its first criterion.
	spare := lists.Filter(witnesses, func(w evidence.Witness) bool { return answersIssue(w) && !slices.Contains(taken, w.Witness) })
	if !found && len(spare) > 0 && e.Probes.Behaviours[0].Text == topic {
		t, found, why = tie{spare[0], about.title.InTest(spare[0].Says)}, true, "it is only seen to be about the issue's title"
		if at := slices.IndexFunc(spare, about.reproduces); at >= 0 {
			t = tie{spare[at], about.quoted.InTest(spare[at].Says)}
			why = "it is only seen to try the issue's " + t.Found[0]
		}
	}
	if found {
		a = met("The test %s passes at the head, and depends on the change.", t.name()).weakened("But %s.", why)
		a.command, a.by, a.tied = t.Command, evidence.ByWavegate, []tie{t}
		return heldToAnswer(e, a, topic, []evidence.Witness{t.Witness}), true
	}
	if t, found := about.closest(checkingNewTests(e), needed); found && heldByDoingNothing.MatchString(topic) {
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
			tests = append(tests, evidence.Witness{
				Witness: record.Witness{Test: cmp.Or(test.Name, test.Path), Path: test.Path, Line: test.Line}, Says: test.Says, Cases: test.Cases(),
			})
		}
	}
	return tests
}

// takenByRivals returns the witness that is most about each of the other criteria, where one is. Those
// that are needed are a criterion's only one.
func (s subject) takenByRivals(witnesses []evidence.Witness) (taken, needed []record.Witness) {
	for _, rival := range s.rivals {
		var best tie
		count := 0
		for _, w := range witnesses {
			if m := rival.InTest(w.Says); m.IsAbout() {
				if count++; m.Score > best.Score {
					best = tie{w, m}
				}
			}
		}
		if count > 0 {
			taken = append(taken, best.Witness.Witness)
		}
		if count == 1 {
			needed = append(needed, best.Witness.Witness)
		}
	}
	return taken, needed
}

// closest returns the test that is most about the subject, of those that fit it better than any other
// criterion, or that hold a word, or the code, which only it has. Numbers alone are found in any test.
func (s subject) closest(tests []evidence.Witness, needed []record.Witness) (best tie, found bool) {
	ownWords := s.topic.Without(s.title.Without(s.code)).Without(slices.Concat(s.rivals...))
	status := match.ExitStatus(s.text)
	for _, test := range tests {
		alone := match.Test{Title: test.Says.Title, Body: test.Says.Body}.Alone()
		all, own := s.topic.InTest(alone), ownWords.InTest(alone)
		serves := len(lists.Filter(needed, func(w record.Witness) bool {
			return w.Path == test.Path && (w.Test == test.Test || (test.ID == "" && w.Line == test.Line))
		}))
		isScript := test.Test == test.Path // and so may hold a test of each criterion
		// A test that other criteria rest on must have a case to spare, or several of this one's words.
		hasRoom := serves == 0 || (test.Cases > serves && len(all.Found) > 1) || (!own.IsFaint() && (isScript || len(own.Found) > 1))
		fitsBest := !all.IsFaint() && len(all.Found) > 1 &&
			!slices.ContainsFunc(s.rivals, func(rival match.Topic) bool { return rival.InTest(alone).Score >= all.Score })
		expectsStatus := slices.Contains(own.Found, status) && alone.ComparesWith(status)
		spellsIt := test.Cases > serves && (expectsStatus || (len(s.ownCode) > 0 && alone.Spells(s.ownCode, s.text)))
		if ((hasWord(own) && hasRoom) || fitsBest || spellsIt) && all.Score > best.Score {
			best, found = tie{test, all}, true
		}
	}
	return best, found
}

func hasWord(m match.Match) bool { return slices.ContainsFunc(m.Found, isWord) }

func isWord(term string) bool { return strings.ContainsFunc(term, unicode.IsLetter) }
