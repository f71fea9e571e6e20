package contract

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
)

// part is what a title or a label of a bug report announces.
type part int

const (
	partNone     part = iota
	partExpected      // what should happen
	partMixed         // what should happen, and what does
	partFault         // what happens, and how to make it happen
	partOther         // versions, logs and the like
)

const outcomeWords = `(behaviou?rs?|results?|outcomes?|outputs?|responses?|functionality|state|values?)`

// The patterns match folded titles.
var (
	expectedTitle = lazy.Regexp(`^((please )?describe |description of |summary of )?(the |your |my )?` +
		`(expected|expectations?|expected( \w+)? ` + outcomeWords + `( (or |and )?\w+)?|(desired|intended|correct|wanted|unchanged) ` + outcomeWords + `)$|` +
		`^((please )?(describe|tell us|explain) )?(what|which|how|the \w+ (that )?you)\b.*\b(expect(ed|ing)?|should (happen|have happened|it|be|i see|you see)|supposed to)\b|` +
		`^(please )?describe (the |your )?(expected|desired) ` + outcomeWords + `\b|^what (is|was) the (desired|correct|intended) |^i expected( to see)?( this)?( to)?( happen)?$`)
	mixedTitle = lazy.Regexp(`^(actual|current|observed)( \w+)? ((vs|versus|and) )?expected( \w+)?$|^expected( \w+)? ((vs|versus|and) )?(actual|current|observed)( \w+)?$|` +
		`^what\b.*\bexpect.*\b(what (actually )?happen|do you see|actual)|^what happen.*\bexpect`)
	faultTitle = lazy.Regexp(`^((please )?describe )?(the )?((actual|current|observed|unexpected|wrong)( \w+)? ` + outcomeWords + `|actual(ly)?|current(ly)?|observed|` +
		`(but )?(got|received|was)|instead( this happened)?|(steps|code|how)( \w+)? (to|for) reproduc\w+.*|to reproduce|repro(duction)?( steps)?|reproducer|bug( description| summary)?)$|` +
		`^what (actually |really )?(happen(s|ed)|went wrong|(do|did) you (see|get|do)|steps will|is the (current|actual))`)
	otherTitle = lazy.Regexp(`^((\w+ ){0,2}(versions?|environment|logs?|screenshots?|traceback|stack ?trace|workarounds?)( info\w*| details)?|os|operating system|browser|platform|` +
		`device|steps|(root )?cause|severity|priority|impact|(possible|proposed|suggested) (fix|solution)|(additional|other|more|system) (info\w*|context|details|notes|configuration))$|` +
		`^(what version|what is the (motivation|use case)|please provide any|snack |code (example|sample|snippet)|(minimal |reproducible )+(demo|example))`)

	expectedTitles = titles(`expected behavior|expected behaviour|comportamiento esperado|resultado esperado|comportamento esperado|comportement attendu|résultat attendu
		erwartetes verhalten|erwartetes ergebnis|comportamento atteso|risultato atteso|verwacht gedrag|oczekiwane zachowanie|oczekiwany rezultat
		ожидаемое поведение|ожидаемый результат|очікувана поведінка|期望行为|预期行为|期望结果|预期结果|期望的行为|期望的结果|預期行為|預期結果
		期待される動作|期待する動作|期待される結果|期待する結果|期待される挙動|期待する挙動|예상 동작|기대 동작|예상 결과|기대 결과`)
	faultTitles = titles(`comportamiento actual|resultado actual|resultado obtenido|comportamento atual|resultado atual|comportement actuel|comportement observé|résultat obtenu
		tatsächliches verhalten|aktuelles verhalten|tatsächliches ergebnis|comportamento attuale|фактическое поведение|фактический результат
		实际行为|实际结果|實際行為|實際結果|実際の動作|実際の結果|実際の挙動|실제 동작|실제 결과`)
)

func partOf(title string) part {
	if len(title) > 2*longestTitle {
		return partNone
	}
	switch key := fold(title); {
	case mixedTitle.MatchString(key):
		return partMixed
	case expectedTitle.MatchString(key) || isMisspelt(key, expectedTitles):
		return partExpected
	case faultTitle.MatchString(key) || slices.Contains(faultTitles, key):
		return partFault
	case otherTitle.MatchString(key):
		return partOther
	}
	return partNone
}

func isReportTitle(title string) bool { return partOf(title) != partNone }

func (s section) isExpectation() bool {
	p := partOf(s.title)
	return !s.inRecord && s.topic != topicCriteria && (p == partExpected || p == partMixed)
}

// isOfReport reports whether the section is one that only a bug report has.
func (s section) isOfReport() bool {
	return !s.inRecord && (s.isExpectation() || partOf(s.title) == partFault)
}

var (
	labelled = lazy.Regexp(`^(?:\*\*([^*]+)\*\*[:：]?|([^:：?` + "`" + `]+)[:：?][*_]*)\s*(.*)$`)
	// bareTitle is the form of a label that has no colon. "Expected 14" and "Prints the version" aren't labels.
	bareTitle = lazy.Regexp(`^[*_]*(\p{Lu}\pL*( (to )?\pL+)?|\p{Lo}+( \p{Lo}+)?|(What|Describe)( \pL+)+)[*_]*$`)
	// expectedValue is a sentence that needs no label: "The expected output is 14."
	expectedValue = lazy.Regexp(`(?i)^(the )?expected ` + outcomeWords + ` (is|was|would be|should be)\b`)
	// expectedThing is a label such as "Expected HTML".
	expectedThing = lazy.Regexp(`^[*_]*Expected \pL+[*_]*$`)
	notOutcome    = lazy.Regexp(`(?i)date|time|effort|delivery|release|duration|completion|impact|cost|benefits?|files|size|load|users`)
	// assertion is a test's pasted failure.
	assertion = lazy.Regexp(`(?i)^expected: ?\S+ but (was|got):`)
	// ownExpectation is a sentence in which the author says what they expect.
	ownExpectation = lazy.Regexp(`^I( would|['’]d)?( have)? expect(ed)? `)
)

// labelOf reads a line that starts a part of a report, and returns what follows the label.
func labelOf(line string) (p part, title, rest string) {
	line = strings.TrimSpace(line)
	if assertion.MatchString(line) {
		return partOther, "", line
	}
	m := labelled.FindStringSubmatch(line)
	if p = partOf(line); p == partMixed && (m == nil || m[3] == "" || strings.HasSuffix(line, "?")) || p != partNone && m == nil && bareTitle.MatchString(line) {
		return p, line, ""
	}
	if m != nil && partOf(m[1]+m[2]) != partNone {
		return partOf(m[1] + m[2]), m[1] + m[2], m[3]
	}
	if m != nil && expectedThing.MatchString(m[1]+m[2]) && !notOutcome.MatchString(m[1]+m[2]) {
		return partExpected, m[1] + m[2], m[3]
	}
	if expectedValue.MatchString(line) {
		return partExpected, "", line
	}
	return partNone, "", ""
}
