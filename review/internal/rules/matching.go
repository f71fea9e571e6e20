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
	forEach := len(witnesses) / (1 + len(about.rivals))
	for _, w := range witnesses {
		if m, is := about.isAbout(w.Says); is && m.StandsOut(forEach) {
			ties = append(ties, tie{w, m})
		}
	}
	slices.SortStableFunc(ties, func(a, b tie) int { return cmp.Compare(b.Score, a.Score) })
	if confirmed := lists.Filter(ties, func(t tie) bool { return !t.Unconfirmed }); len(confirmed) > 0 {
		return confirmed
	}
	return ties
}

// subject is a criterion's topic, among those of the other behaviours that the issues ask for.
type subject struct {
	topic, title match.Topic
	code         match.Topic // the part of the topic that is in backticks
	rivals       []match.Topic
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
	return s
}

// isAbout holds the topic against a test. If the test could be another criterion's, it must itself
// hold the words that tell the two apart: all criteria of an issue share some, and so do its tests.
func (s subject) isAbout(test match.Test) (match.Match, bool) {
	m := s.topic.InTest(test)
	if !m.IsAbout() {
		return m, false
	}
	alone := test
	alone.Support = nil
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

// WeighBehaviours returns the topic of each behaviour that the criteria ask for.
func WeighBehaviours(e *evidence.Evidence) (topics []evidence.Behaviour) {
	for _, c := range e.Probes.Chosen {
		for _, part := range lists.Filter(c.Parts, func(p kinds.Part) bool { return p.Kind == kinds.Behaviour }) {
			topics = append(topics, evidence.Behaviour{Text: part.Topic, Topic: e.Change.Tests.Topic(part.Topic), Code: piecesOfCode(part.Topic)})
		}
	}
	return topics
}
