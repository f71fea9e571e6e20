package rules

import (
	"cmp"
	"slices"
	"strings"

	"wavegate/internal/lists"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/match"
)

// tie is a witness that is about a criterion, with the words that say so.
type tie struct {
	evidence.Witness
	match.Match
}

// tiesTo returns those of the witnesses that are about a topic, the best first.
func tiesTo(e *evidence.Evidence, topic string, witnesses []evidence.Witness) (ties []tie) {
	about := newSubject(e, topic)
	forEach := countTests(witnesses) / (1 + len(about.rivals))
	for _, w := range witnesses {
		if m, is := about.isAbout(w.Says); is && m.StandsOut(forEach) {
			ties = append(ties, tie{w, m})
		}
	}
	if alone := lists.Filter(ties, func(t tie) bool { return t.StandsAlone(forEach) }); len(alone) < len(ties) && !about.isBackedBy(witnesses) {
		ties = alone
	}
	slices.SortStableFunc(ties, func(a, b tie) int { return cmp.Compare(b.Score, a.Score) })
	if confirmed := lists.Filter(ties, func(t tie) bool { return !t.Unconfirmed }); len(confirmed) > 0 {
		return confirmed
	}
	return ties
}

// countTests counts the rows and subtests of one declaration as one, since they have nearly all their words in common.
func countTests(witnesses []evidence.Witness) int {
	return len(lists.Unique(lists.Map(witnesses, func(w evidence.Witness) string {
		if w.Line == 0 {
			return w.Test
		}
		return w.Place()
	})))
}

// subject is a criterion's topic, among those of the other behaviours that the issues ask for.
type subject struct {
	topic, title match.Topic
	code         match.Topic // the part of the topic that is in backticks
	rivals       []match.Topic
	quoted       match.Topic
	text         string
	ownCode      []string // the flags and the pieces of code that it gives, and no rival does
}

func newSubject(e *evidence.Evidence, topic string) subject {
	s := subject{topic: e.Change.Tests.Topic(topic), code: e.Change.Tests.Topic(codeIn(topic)), text: topic, ownCode: piecesOfCode(topic)}
	for _, other := range e.Probes.Behaviours {
		if other.Text != topic {
			s.rivals, s.ownCode = append(s.rivals, other.Topic), lists.Without(s.ownCode, other.Code)
		}
	}
	s.title = e.Change.Tests.Topic(strings.Join(lists.Map(e.Task.Issues, func(issue evidence.Issue) string { return issue.Title }), " "))
	s.quoted = e.Probes.Quoted
	return s
}

// isBackedBy reports whether the witnesses have more of the issue than this subject: an input that it
// quotes, another word of its title, or another criterion.
func (s subject) isBackedBy(witnesses []evidence.Witness) bool {
	restOfTitle := s.title.Without(s.topic)
	return slices.ContainsFunc(witnesses, func(w evidence.Witness) bool {
		return s.reproduces(w) || !restOfTitle.InTest(w.Says.Alone()).IsFaint() ||
			slices.ContainsFunc(s.rivals, func(rival match.Topic) bool { return rival.InTest(w.Says).IsAbout() })
	})
}

// answersIssue reports whether one of several witnesses tries an input that the issue quotes, or is about
// a title that says more than the subject.
func (s subject) answersIssue(w evidence.Witness, among int) bool {
	return s.reproduces(w) || (len(s.title.Without(s.topic)) > 0 && s.title.InTest(w.Says).StandsOut(among))
}

func (s subject) reproduces(w evidence.Witness) bool { return len(s.quoted.InTest(w.Says).Found) > 0 }

// isAbout holds the topic against a test. If the test could be another criterion's, it must itself
// hold the words that tell the two apart: all criteria of an issue share some, and so do its tests.
func (s subject) isAbout(test match.Test) (match.Match, bool) {
	m := s.topic.InTest(test)
	if !m.IsAbout() {
		return m, false
	}
	alone := test.Alone()
	return m, !slices.ContainsFunc(s.rivals, func(rival match.Topic) bool {
		theirs, own := rival.InTest(test), s.topic.Without(rival)
		if theirs.IsFaint() || len(own.Words()) == 0 {
			return false
		} else if slices.ContainsFunc(own.Words(), isWord) && !hasWord(own.InTest(alone)) { // numbers are in any test
			return true
		} else if theirs.Score <= m.Score {
			return own.InTest(alone).IsFaint()
		}
		if beyondTitle := own.Without(s.title); len(beyondTitle.Words()) > 0 {
			own = beyondTitle
		}
		return !own.InTest(alone).IsAbout()
	})
}

// WithTopics returns the probes with the topic of each behaviour that the criteria ask for, and with what the issues quote.
func WithTopics(e *evidence.Evidence) evidence.Probes {
	probes := e.Probes
	for _, c := range probes.Chosen {
		for _, part := range lists.Filter(c.Parts, func(p kinds.Part) bool { return p.Kind == kinds.Behaviour }) {
			probes.Behaviours = append(probes.Behaviours, evidence.Behaviour{Text: part.Topic, Topic: e.Change.Tests.Topic(part.Topic), Code: piecesOfCode(part.Topic)})
		}
	}
	for _, issue := range e.Task.Issues {
		probes.Quoted = append(probes.Quoted, match.Inputs(issue.Text())...)
	}
	for _, c := range e.Task.Contract.Criteria {
		probes.Quoted = probes.Quoted.Without(match.Inputs(c.Text))
	}
	return probes
}
