// Package match says whether a test, or a passage of a document, is about a criterion.
//
// It compares words. Names are split and words are stemmed, each word of the criterion weighs by how
// rare it is among the repository's tests, and a test must hold enough of the criterion's weight. The
// numbers here were fitted to public fixes; docs/accuracy.md says how well they hold on others.
package match

import (
	"math"
	"slices"

	"wavegate/internal/lists"
)

// Test is what one test says, by how much each part tells of what it is about.
type Test struct {
	// Title holds its name, the names of the groups that it is in, and the comment above it.
	Title Text
	// Body holds the lines that the branch wrote for it, with its rows and its data.
	Body []Text
	// Inherited holds the lines that it had before. In a table of many cases, those are about other things.
	Inherited Text
	// Support holds its file's name and the change that it shows. It only adds to what the test itself says.
	Support []Text
}

// Alone returns what the test says in its own words, which are those that can tell one criterion from another.
func (t Test) Alone() Test {
	t.Support, t.Body = nil, lists.Map(t.Body, func(text Text) Text {
		text.values = nil
		return text
	})
	return t
}

// What a word counts for in each part of a test, against 1 in its title.
const (
	inBody      = 0.75
	inInherited = 0.25
	inSupport   = 0.5
)

const (
	// enough is the score at which a text is about a topic.
	enough = 0.32
	// doubt is added to a topic's weight, so that one or two common words are too few.
	doubt = 1
	// unseenShare is what is left of the weight of a word that no test has, nor the change. It is as
	// likely to be the issue's prose as something that the test lacks.
	unseenShare = 0.5
	// mostSupport is how many times a test's own words its support may count for.
	mostSupport = 2
)

// Match is how much of a topic a text holds.
type Match struct {
	Score float64
	// Found and Missing are the topic's words, as the criterion spells them.
	Found, Missing []string

	cited bool // the test cites an issue that the topic cites
}

// IsAbout reports whether the text holds enough of the topic.
func (m Match) IsAbout() bool { return m.Score >= enough }

// StandsOut reports whether a test is about the topic even if it is the best of several, one of which
// may hold some of its words by chance.
func (m Match) StandsOut(among int) bool { return m.cited || m.Score >= enough+byChance(among) }

// StandsAlone is StandsOut where nothing else shows that the branch answers its issue. The test may
// then be of other work on the same code, so it must hold more.
func (m Match) StandsAlone(among int) bool {
	const margin = 0.05
	return m.cited || m.Score >= enough+margin+byChance(among)
}

// byChance is about how much more the best of several unrelated tests scores than one does.
func byChance(among int) float64 {
	const step, most = 0.04, 20
	return step * math.Log(float64(min(max(among, 1), most)))
}

// IsFaint reports whether the text holds less than half of what it would need.
func (m Match) IsFaint() bool { return m.Score < enough/2 }

func (m *Match) note(t term, held float64) {
	if held > 0 {
		m.Found = append(m.Found, t.spelt)
	} else if !t.isExtra() {
		m.Missing = append(m.Missing, t.spelt)
	}
}

// InTest holds a topic against a test. A topic with no words is in none.
func (topic Topic) InTest(test Test) (m Match) {
	own, support, all := 0.0, 0.0, float64(doubt)
	for _, t := range topic {
		held := max(t.heldByCode(test.Title), inBody*t.beyondChance(test.Body...), inInherited*t.beyondChance(test.Inherited))
		m.note(t, held)
		m.cited = m.cited || (t.form == issueNumber && held > inInherited)
		weight := t.weight
		if t.isExtra() && held <= inInherited {
			continue
		}
		supported := inSupport * t.beyondChance(test.Support...) * (1 - held/2) // it adds less to what the test has too
		if t.unseen && held+supported == 0 {
			weight *= unseenShare
		}
		own, support, all = own+weight*held, support+weight*supported, all+weight
	}
	m.Score = (own + min(mostSupport*own, support)) / all
	if topic.isContradictedBy(test) {
		m.Score = min(m.Score, enough/2) / 2
	}
	if m.cited {
		m.Score = max(m.Score, enough)
	}
	return m
}

// isContradictedBy reports whether a test is plainly of something else, whatever words it shares: it and the
// change lack every flag that the topic gives, or its title refuses what the topic accepts, or the reverse.
func (topic Topic) isContradictedBy(test Test) bool {
	flags := lists.Filter(topic, func(t term) bool { return t.isFlag })
	all := slices.Concat([]Text{test.Title, test.Inherited}, test.Body, test.Support)
	isHeld := func(t term) bool { return slices.ContainsFunc(all, func(text Text) bool { return t.heldBy(text) > 0 }) }
	asked := stanceOf(func(stem string) bool { return slices.ContainsFunc(topic, func(t term) bool { return t.stem == stem }) })
	return (len(flags) > 0 && !slices.ContainsFunc(flags, isHeld)) || asked*stanceOf(func(stem string) bool { return test.Title.stems[stem] }) < 0
}

// stanceOf is 1 for words that only accept, -1 for those that only refuse, and else 0.
func stanceOf(has func(stem string) bool) (stance int) {
	if has("accept") {
		stance++
	}
	if has("refus") || has("reject") {
		stance--
	}
	return stance
}

// beyondChance is how far the best of some texts holds the term, less the chance that any text of its
// length would. A long table holds most common words.
func (t term) beyondChance(texts ...Text) (best float64) {
	const wordsInATest = 15
	for _, text := range texts {
		if held := t.heldByCode(text); held > 0 {
			best = max(best, held*math.Pow(1-t.frequency, float64(len(text.stems))/wordsInATest))
		}
	}
	return best
}

// InProse holds a topic against lines of a document. All words weigh alike there.
func (topic Topic) InProse(text Text) (m Match) {
	held := 0.0
	for _, t := range lists.Filter(topic, func(t term) bool { return t.form != quotation }) {
		held += t.heldBy(text)
		m.note(t, t.heldBy(text))
	}
	m.Score = held / float64(max(len(topic.Words()), 1))
	return m
}
