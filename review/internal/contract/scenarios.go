package contract

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
)

var (
	scenario = lazy.Regexp(`(?i)^[*_]*(scenario|given|dado|étant donné|angenommen|AC[- ]?\d+)\b`)
	nextStep = lazy.Regexp(`(?i)^[*_]*(when|then|and|but|cuando|entonces|quando|então|quand|alors|wenn|dann)\b`)
	whenStep = lazy.Regexp(`(?i)^[*_]*(when|if|cuando|quando|quand|wenn)\b`)
	thenStep = lazy.Regexp(`(?i)^[*_]*(then|entonces|então|alors|dann)\b`)
	thenWord = lazy.Regexp(`(?i)\b(then|entonces|então|alors|dann)\b`)

	scenarioTitle    = lazy.Regexp(`(?i)^[*_]*scenario( outline| ?\d[\d.]*)?[*_]*\s*[:：]`)
	requirementTitle = lazy.Regexp(`(?i)^[*_]*requirement( ?\d[\d.]*)?[*_]*\s*[:：]`)
	// formal matches what is a criterion under any heading: a scenario with its keywords in capitals, or a
	// requirement with SHALL. "When I click it, then it crashes" is neither.
	formal = lazy.Regexp(`^[*_]*(Scenario|Given|GIVEN|WHEN|\*When)\b.*[^.!?] [*_]*(Then|THEN)\b|\bSHALL\b|^[*_]*(FR|NFR|REQ)-?\d+\b.*\bMUST\b`)
)

// joinSteps makes one item of a scenario whose steps were each given a bullet.
func joinSteps(items []item) (joined []item) {
	texts := make([]string, len(items))
	for i, it := range items {
		texts[i] = squeeze(it.lines...)
	}
	thenFollows := make([]bool, len(items)+1) // the steps from here on lead to a Then
	for i, text := range slices.Backward(texts) {
		thenFollows[i] = thenStep.MatchString(text) || isStep(text) && thenFollows[i+1]
	}
	for start, end := 0, 0; start < len(items); start = end {
		end = start + 1
		first := texts[start]
		if end < len(items) && scenarioTitle.MatchString(first) && isGiven(texts[end]) && !scenarioTitle.MatchString(texts[end]) && len(items[start].children) == 0 {
			end++
		}
		// Boxes, and items that start with When, are often whole criteria. Only a Then shows that they aren't.
		lacksThen := thenFollows[end] && (isGiven(first) || whenStep.MatchString(first) && !whenStep.MatchString(texts[end]))
		for hasThen := false; end < len(items) && isStep(texts[end]); end++ {
			startsNext := hasThen && whenStep.MatchString(texts[end])
			if (!isGiven(first) || items[end].checkbox) && (!lacksThen || startsNext) {
				break
			}
			hasThen = hasThen || thenStep.MatchString(texts[end])
		}
		whole := item{checkbox: items[start].checkbox, code: items[start].code}
		for _, step := range items[start:end] {
			whole.lines, whole.children = append(whole.lines, step.lines...), append(whole.children, step.children...)
		}
		joined = append(joined, whole)
	}
	return joined
}

func isGiven(text string) bool {
	return scenario.MatchString(text) && !numberedCriterion.MatchString(text)
}

// isStep reports whether the text continues a scenario. "When a, then b" is a whole one.
func isStep(text string) bool {
	return nextStep.MatchString(text) && (!whenStep.MatchString(text) || !thenWord.MatchString(text))
}

// leads reports whether a statement is the start of each item of the list after it, as "Given a loan:" is.
func leads(statement []string, next block) bool {
	text := strings.TrimRight(squeeze(statement...), "*_")
	if next.kind != listBlock || len(text) > longestLead || !isGiven(text) && !whenStep.MatchString(text) {
		return false
	}
	first := squeeze(next.items[0].lines...)
	if whenStep.MatchString(text) { // "When this is done:" only introduces
		return thenStep.MatchString(first) || thenWord.MatchString(text) && strings.HasSuffix(text, ":")
	}
	return strings.HasSuffix(text, ":") || !thenWord.MatchString(text) && (nextStep.MatchString(first) || scenarioTitle.MatchString(text) && isGiven(first))
}

// fromLedItems reads a list, and puts its lead, if it has one, before each item.
func fromLedItems(lead []string, items []item) []Criterion {
	var shared Criterion
	prefix := shared.read(item{lines: lead})
	if prefix != "" {
		prefix += " "
	}
	found := fromItems(joinSteps(withoutFiling(items)), prefix, shared.Markers)
	for i := range found {
		found[i].addProbe(shared.Probe)
	}
	return found
}

// scenarios reads a section that no heading calls criteria. It takes all of a scenario that has a heading of
// its own, and elsewhere only formal statements. Code is an example, unless the heading announces scenarios.
func (s section) scenarios() []Criterion {
	announces := strings.Contains(fold(s.title), "scenario")
	var text section
	for _, b := range s.blocks {
		switch last := len(text.blocks) - 1; {
		case b.kind == listBlock && last >= 0 && text.blocks[last].kind == listBlock: // an example stood between two steps
			text.blocks[last].items = append(text.blocks[last].items, b.items...)
		case b.kind != codeBlock || announces && (last < 0 || text.blocks[last].kind != listBlock):
			b.items = slices.Clone(b.items)
			text.blocks = append(text.blocks, b)
		}
	}
	found, _ := text.criteria()
	if scenarioTitle.MatchString(s.title) && slices.ContainsFunc(found, func(c Criterion) bool { return thenWord.MatchString(c.Text) }) {
		return found
	}
	return slices.DeleteFunc(found, func(c Criterion) bool { return !formal.MatchString(c.Text) })
}

// requirement reads the text under "Requirement: …" as one criterion, with its list as details.
func (s section) requirement() []Criterion {
	var whole item
	for _, b := range s.blocks {
		if b.kind == proseBlock {
			whole.lines = append(whole.lines, b.lines...)
		}
		whole.children = append(whole.children, b.items...)
	}
	return fromItems([]item{whole}, "", nil)
}
