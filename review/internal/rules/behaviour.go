package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/probe"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/record"
)

// topicsWithoutWitness returns the behaviours, and the titles of issues without criteria, that nothing shows yet.
func topicsWithoutWitness(e *evidence.Evidence) (topics []string) {
	for _, c := range e.Probes.Chosen {
		for _, a := range assess(e, c).parts {
			if a.part.Kind == kinds.Behaviour && (a.status == record.Partial || (a.weak && a.by == "")) {
				topics = append(topics, a.part.Topic)
			}
		}
	}
	for _, issue := range issuesWithoutCriteria(e) {
		if issue.Title != "" && len(tiesTo(e, issue.Title, confirmedWitnesses(e))) == 0 {
			topics = append(topics, issue.Title)
		}
	}
	return topics
}

const writeATest = "Do what the criterion asks, and add a test of its own that checks that, and that fails without the change."

// assessBehaviour looks for a witness that is about the part. A Proves: line has the first say, but
// one that shows nothing takes away no witness that wavegate found itself.
func assessBehaviour(e *evidence.Evidence, c evidence.ChosenProbe, part kinds.Part) assessment {
	var named assessment
	if c.Job != nil {
		if named = assessProves(e, c, part); !named.isUnproven() {
			return withOtherReading(e, c, named, part)
		}
	}
	// A flawed test is looked at only if no sound one is about the part.
	for _, witnesses := range [][]evidence.Witness{allWitnesses(e), dependentTests(e)} {
		if ties := tiesTo(e, part.Topic, witnesses); len(ties) > 0 {
			return withOtherReading(e, c, heldToAnswer(e, withEachPiece(e, metByWitness(ties), part), part.Topic, witnessesIn(ties)), part)
		}
	}
	a := withLessThanWitness(e, c, part)
	if !a.isUnproven() {
		return a
	}
	if c.Job != nil {
		named.advice = cmp.Or(named.advice, a.advice)
		return named
	} else if c.Refused != "" {
		a.evidence += " " + prose.Sentence(c.Refused)
	}
	return a
}

// withLessThanWitness covers a part that no witness is plainly about: by its second reading, or else by thin evidence.
func withLessThanWitness(e *evidence.Evidence, c evidence.ChosenProbe, part kinds.Part) assessment {
	if part.Otherwise != nil {
		other := assessOtherwise(e, c, part)
		if !other.isUnproven() || slices.ContainsFunc(part.Otherwise, noTestShows) {
			return other
		}
	}
	if a, found := thinlyMet(e, part.Topic); found {
		return a
	}
	return withoutWitness(e, part.Topic)
}

func metByWitness(ties []tie) assessment {
	best := ties[0]
	how := "passes at the head, and fails without the change"
	switch {
	case best.Unconfirmed:
		how = "passes at the head. It can't be run on the old code, and no mutant could be tried, so the evidence is weak"
	case best.Mutant != "":
		how = "passes at the head. It can't be run on the old code, but it fails on a mutant, " + best.Mutant
	}
	a := met("The test %s %s. %s", best.name(), how, best.shared())
	a.command, a.by, a.tied, a.weak = best.Command, evidence.ByWavegate, ties, best.Unconfirmed
	return a
}

func witnessesIn(ties []tie) []evidence.Witness {
	return lists.Map(ties, func(t tie) evidence.Witness { return t.Witness })
}

func (t tie) name() string { return testName(t.Witness.Witness) }

func testName(w record.Witness) string {
	if w.Path == "" || w.Path == w.Test {
		return "`" + w.Test + "`"
	}
	return fmt.Sprintf("`%s` (%s)", w.Test, w.Place())
}

func (t tie) shared() string {
	return "It shares with the criterion: " + prose.Listed(t.Found, 8) + "."
}

// assessProves covers the probe of a Proves: line. It counts though it isn't visibly about the
// criterion, since its words may be another language's, but then a person is told.
func assessProves(e *evidence.Evidence, c evidence.ChosenProbe, part kinds.Part) assessment {
	c.Parts = []kinds.Part{part}
	a := assessNamedProbe(e, c)
	if a.status != record.Met {
		return a
	}
	// The search for a mutant ends at the first test that notices one, so the probe may have more witnesses.
	p := e.Results.Probes[c.Key()]
	passed := lists.Map(p.Head.Last().PassedTests(), func(test probe.Test) string { return test.Name })
	witnesses := append(slices.Clone(p.Witnesses), lists.Filter(allWitnesses(e), func(w evidence.Witness) bool { return slices.Contains(passed, w.Test) })...)
	if a.tied = tiesTo(e, part.Topic, witnesses); len(a.tied) > 0 {
		a.evidence += " " + strings.Replace(a.tied[0].shared(), "It", "The test `"+a.tied[0].Test+"`", 1)
		return heldToAnswer(e, a, part.Topic, witnessesIn(a.tied))
	}
	if a = heldToAnswer(e, a, part.Topic, p.Witnesses); a.status != record.Met {
		return a
	}
	return a.weakened("No test of it that depends on the change is visibly about the criterion.")
}
