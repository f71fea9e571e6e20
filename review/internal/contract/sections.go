package contract

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
)

// section is a title and what stands under it. Only the criteria's section keeps subtitles.
type section struct {
	heading
	blocks []block
}

func split(blocks []block) []section {
	sections := []section{{}}
	headings := headingsOf(blocks)
	var criteria *section // the section that a subtitle would continue, even after an aside within it
	for i, b := range blocks {
		last := &sections[len(sections)-1]
		if b.kind != titleBlock {
			last.blocks = append(last.blocks, b)
			continue
		}
		next := section{heading: headings[i]}
		switch {
		case criteria != nil && (next.topic == topicUnknown || next.topic == topicWishes) && criteria.continuesAt(blocks[i:], *last):
			if last.topic != topicCriteria {
				sections = append(sections, *criteria)
				last = &sections[len(sections)-1]
			}
			last.blocks = append(last.blocks, b)
			continue
		case next.topic == topicCriteria:
			criteria = &next
		case criteria != nil && next.level <= criteria.level:
			criteria = nil
		}
		sections = append(sections, next)
	}
	return sections
}

// continuesAt reports whether the title that rest starts with is a subtitle of s. Labels have no
// levels, so one continues another only if subtitles were used from the start, or a checklist follows.
func (s section) continuesAt(rest []block, current section) bool {
	if level := rest[0].level; level != labelLevel || s.level != labelLevel {
		return level > s.level && (current.topic == topicCriteria || level <= current.level)
	}
	return len(current.blocks) == 0 || current.blocks[0].kind == titleBlock || (len(rest) > 1 && rest[1].isChecklist())
}

func (b block) isChecklist() bool {
	return b.kind == listBlock && hasCheckbox(b.items)
}

func hasCheckbox(items []item) bool {
	return slices.ContainsFunc(items, func(it item) bool {
		return (it.checkbox && !confirmation.MatchString(squeeze(it.lines...))) || hasCheckbox(it.children)
	})
}

// checklists returns each checklist of the section as a section of its own.
func (s section) checklists() (found []section) {
	for _, b := range s.blocks {
		if b.isChecklist() {
			found = append(found, section{s.heading, []block{b}})
		}
	}
	return found
}

func (s section) hasList() bool {
	return slices.ContainsFunc(s.blocks, func(b block) bool { return b.kind == listBlock || b.kind == tableBlock })
}

var placeholder = lazy.Regexp(`(?i)^[\W_]*(no response|none|n/a|tbd|tbc|to ?do|to be (defined|determined))?[\W_]*$`)

func isBlank(text string) bool {
	return placeholder.MatchString(text) && !strings.ContainsFunc(text, func(c rune) bool { return c > 0x7f && c != '…' })
}

// entries returns the section's lines, items and first cells, without placeholders.
func (s section) entries() []string {
	var entries []string
	var addItems func([]item)
	addItems = func(items []item) {
		for _, it := range items {
			entries = append(entries, squeeze(it.lines...))
			addItems(it.children)
		}
	}
	for _, b := range s.blocks {
		for _, line := range b.lines {
			entries = append(entries, squeeze(line))
		}
		addItems(b.items)
		for _, row := range b.rows[min(len(b.rows), 1):] {
			entries = append(entries, row[0])
		}
	}
	return slices.DeleteFunc(entries, func(entry string) bool { return isBlank(entry) && !strings.Contains(entry, "*") })
}

func (s section) firstText() string {
	if entries := s.entries(); len(entries) > 0 {
		return entries[0]
	}
	return ""
}
