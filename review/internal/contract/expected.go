package contract

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
)

// passage is text that says what a report expects.
type passage struct {
	title  string
	part   part
	blocks []block
	// isInline is set where the text starts on its label's line. It then ends with its first statement.
	isInline bool
	// isLabelled is set where a line of text opened it, and not a heading.
	isLabelled bool
}

// expectations reads what a bug report expects, and returns a reading for each section. Labels in the
// text count only where no heading gives any criteria, since pasted test output has them too.
func expectations(sections []section) []reading {
	headed, labelled := make([]reading, len(sections)), make([]reading, len(sections))
	var parent section // the expectation that a subtitle would continue
	for i, s := range sections {
		if s.inRecord || s.topic == topicCriteria || s.topic == topicFiles {
			parent = section{}
			continue
		}
		first, continues := passage{title: s.title}, parent.level > 0 && s.topic == topicUnknown && !isReportTitle(s.title) &&
			(s.level > parent.level && s.level != labelLevel || s.level == labelLevel && len(parent.blocks) == 0 && parent.level != labelLevel)
		switch p, title, rest := labelOf(s.title); {
		case p == partExpected && rest != "":
			first = passage{title: title, part: p, blocks: []block{{kind: proseBlock, lines: []string{rest}}}}
		case s.isExpectation():
			first.part, parent = partOf(s.title), s
		case continues:
			first.part = partExpected
		default:
			parent = section{}
		}
		for _, p := range passagesOf(first, s.blocks) {
			into := &headed[i]
			if first.part == partNone {
				into = &labelled[i]
			}
			r := p.read()
			into.criteria, into.passedOver = append(into.criteria, r.criteria...), append(into.passedOver, r.passedOver...)
		}
	}
	if slices.ContainsFunc(headed, func(r reading) bool { return len(r.criteria) > 0 }) {
		return headed
	}
	return labelled
}

// passagesOf splits a section's blocks at the labels in them, and returns the passages that expect something.
func passagesOf(first passage, blocks []block) []passage {
	all := passages{first}
	for _, b := range blocks {
		switch b.kind {
		case proseBlock:
			all.addLines(b.lines)
		case listBlock:
			all.addItems(b.items)
		case tableBlock:
			all.addTable(b)
		case codeBlock, titleBlock:
			all.add(b)
		}
	}
	return slices.DeleteFunc(all, func(p passage) bool { return p.part != partExpected && p.part != partMixed })
}

type passages []passage

func (all *passages) last() *passage { return &(*all)[len(*all)-1] }

func (all *passages) add(b block) { all.last().blocks = append(all.last().blocks, b) }

// anyLabel is a question, or a label of up to three words, whatever it says.
var anyLabel = lazy.Regexp(`^(What|Which|How|Why)\b[^.]*\?$|^[*_]*\p{Lu}[\pL/-]*( [\pL/-]+){0,2}[*_]*[:：][*_]*(\s|$)`)

func (all *passages) addLines(lines []string) {
	inParagraph := false
	for _, line := range lines {
		p, title, rest := labelOf(line)
		if p != partNone {
			*all = append(*all, passage{title: title, part: p, isInline: rest != "", isLabelled: true})
			line, inParagraph = rest, false
		} else if last := all.last(); last.isLabelled && len(last.blocks) > 0 && anyLabel.MatchString(line) && !wish.MatchString(line) && !probeLine.MatchString(line) {
			*all = append(*all, passage{})
			inParagraph = false
		}
		if line == "" {
			continue
		}
		if !inParagraph {
			all.add(block{kind: proseBlock})
		}
		paragraph := &all.last().blocks[len(all.last().blocks)-1]
		paragraph.lines, inParagraph = append(paragraph.lines, strings.TrimSpace(line)), true
	}
}

// addItems adds a list. A label in it, as in "- Expected: 14", ends the list.
func (all *passages) addItems(items []item) {
	for _, it := range items {
		at := slices.IndexFunc(it.lines, func(line string) bool {
			p, _, _ := labelOf(line)
			return p != partNone && strings.ContainsAny(line, ":：?") && (p != partOther || line != it.lines[0])
		})
		own, expects := it, all.last().part == partExpected && !all.last().isInline
		if at >= 0 {
			own = item{lines: it.lines[:at], checkbox: it.checkbox}
		}
		if blocks := all.last().blocks; at != 0 && len(blocks) > 0 && blocks[len(blocks)-1].kind == listBlock {
			blocks[len(blocks)-1].items = append(blocks[len(blocks)-1].items, own)
		} else if at != 0 {
			all.add(block{kind: listBlock, items: []item{own}})
		}
		if at >= 0 {
			all.addLines(it.lines[at:])
			if it.code != "" {
				all.add(block{kind: codeBlock, lines: strings.Split(it.code, "\n")})
			}
			all.addItems(it.children)
			if at == 0 && !expects {
				*all = append(*all, passage{})
			} else if at == 0 {
				*all = append(*all, passage{part: partExpected})
			}
		} else if all.last().part != partExpected {
			all.addItems(it.children)
		}
	}
}

// addTable adds a table, without the columns that say what happens today. A column "Expected" makes any
// table an expectation.
func (all *passages) addTable(b block) {
	var kept []int
	expects := false
	for i, name := range b.rows[0] {
		expects = expects || partOf(name) == partExpected
		if partOf(name) != partFault {
			kept = append(kept, i)
		}
	}
	table := block{kind: tableBlock}
	for _, row := range b.rows {
		var cells []string
		for _, i := range kept {
			cells = append(cells, row[i])
		}
		table.rows = append(table.rows, cells)
	}
	if expects && all.last().part != partExpected {
		*all = append(*all, passage{part: partExpected, blocks: []block{table}}, passage{})
	} else {
		all.add(table)
	}
}

// saidExpectations reads the sentences that start with "I would expect" and the like.
func (s section) saidExpectations() (r reading) {
	for i, b := range s.blocks {
		at := slices.IndexFunc(b.lines, ownExpectation.MatchString)
		if b.kind == proseBlock && at >= 0 {
			blocks := append([]block{{kind: proseBlock, lines: b.lines[at:]}}, s.blocks[i+1:min(i+2, len(s.blocks))]...)
			r.criteria = append(r.criteria, passage{part: partExpected, isInline: true, blocks: blocks}.read().criteria...)
		}
	}
	return r
}
