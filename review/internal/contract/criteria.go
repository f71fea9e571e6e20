package contract

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// criteria reads the section, and returns the sentences beside its lists too, which might have been
// meant as criteria. Beside a list, prose introduces; without one, it is the criteria.
func (s section) criteria() (found []Criterion, passedOver []string) {
	wholeHasList := s.hasList()
	for _, group := range s.groups() {
		if len(group.blocks) == 0 && numberedCriterion.MatchString(group.title) {
			found = append(found, fromLines(group.title)...)
		}
		isProse := !group.hasList() && (group.title != "" || !wholeHasList)
		hasProse := slices.ContainsFunc(group.blocks, func(b block) bool { return b.kind == proseBlock })
		var lead []string
		if title := []string{group.title}; len(group.blocks) > 0 && !scenarioTitle.MatchString(group.title) && leads(title, group.blocks[0]) {
			lead = title
		}
		for i, b := range group.blocks {
			switch b.kind {
			case listBlock:
				found, lead = append(found, fromLedItems(lead, b.items)...), nil
			case tableBlock:
				found = append(found, fromTable(b.rows)...)
			case proseBlock, codeBlock:
				runs := statements(b)
				if b.kind == proseBlock && i+1 < len(group.blocks) && len(runs) > 0 && leads(runs[len(runs)-1], group.blocks[i+1]) {
					lead, runs = runs[len(runs)-1], runs[:len(runs)-1]
				}
				// Code is an example beside prose, and in Gherkin only the scenarios count.
				states := isProse && (b.kind == proseBlock || !hasProse && !slices.ContainsFunc(b.lines, scenario.MatchString))
				var left []string
				for _, lines := range runs {
					if m := probeLine.FindStringSubmatch(lines[0]); m != nil && len(found) > 0 {
						found[len(found)-1].addProbe(m[1])
					} else if scenario.MatchString(lines[0]) || states {
						found = append(found, fromLines(lines...)...)
					} else {
						left = append(left, lines...)
					}
				}
				if text := squeeze(left...); b.kind == proseBlock && !isBlank(text) && !strings.HasSuffix(text, ":") {
					passedOver = append(passedOver, text)
				}
			case titleBlock:
			}
		}
	}
	return found, passedOver
}

func fromLines(lines ...string) []Criterion { return fromItems([]item{{lines: lines}}, "", nil) }

// groups splits the section at its subtitles.
func (s section) groups() []section {
	groups := []section{{}}
	for _, b := range s.blocks {
		if b.kind == titleBlock {
			groups = append(groups, section{heading: heading{title: b.lines[0]}})
		} else {
			groups[len(groups)-1].blocks = append(groups[len(groups)-1].blocks, b)
		}
	}
	return groups
}

// statements splits prose or code into runs of lines that each say one thing.
func statements(b block) [][]string {
	var runs [][]string
	open := false
	for _, line := range b.lines {
		line = strings.TrimSpace(line)
		if line == "" {
			open = false
			continue
		}
		first, _ := utf8.DecodeRuneInString(line)
		continues := open && !listStart.MatchString(line) && (nextStep.MatchString(line) || unicode.IsLower(first) || first == '|' ||
			(len(runs[len(runs)-1]) == 1 && strings.HasPrefix(fold(runs[len(runs)-1][0]), "scenario") && strings.HasPrefix(fold(line), "given")))
		if !continues {
			runs = append(runs, nil)
		}
		line = checkbox.ReplaceAllString(listStart.ReplaceAllString(line, ""), "$3")
		runs[len(runs)-1], open = append(runs[len(runs)-1], line), true
	}
	return runs
}

// longestLead is the most characters of a lead that each item under it repeats.
const longestLead = 500

func shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}

// fromItems reads a list. Nested boxes are criteria of their own, under their parent's markers.
// Nested bullets are details of their parent.
func fromItems(items []item, prefix string, inherited []string) (found []Criterion) {
	for _, it := range items {
		c := Criterion{Markers: append([]string{}, inherited...)}
		own := c.read(it)
		if text := squeeze(it.lines...); isBlank(own) && outsideCode(struck, text) != text {
			continue
		}
		var details []string
		var nested []item
		for _, child := range it.children {
			if child.checkbox || hasCheckbox(child.children) || hasProbe(child.children) || (hasMarker(child) && !isBlank((&Criterion{}).read(child))) {
				nested = append(nested, child)
			} else {
				details = append(details, c.readDetail(child)...)
			}
		}
		heads := len(nested) > 0 && len(details) == 0 && c.Probe == "" && (strings.HasSuffix(strings.Trim(own, "*"), ":") || (!it.checkbox && hasCheckbox(nested)))
		under := prefix
		own = strings.TrimSpace(own)
		if heads && !isBlank(own) {
			under = shorten(under+strings.Trim(own, "*:"), longestLead) + ": "
		} else if len(details) > 0 {
			own = strings.TrimLeft(strings.TrimRight(own, ":.")+": "+strings.Join(details, "; "), ": ")
		}
		c.Text = prefix + own
		if !heads && !isBlank(own) {
			found = append(found, c)
		}
		found = append(found, fromItems(nested, under, c.Markers)...)
	}
	return found
}

func hasMarker(it item) bool {
	var c Criterion
	c.read(it)
	return len(c.Markers) > 0
}

func hasProbe(items []item) bool {
	return slices.ContainsFunc(items, func(it item) bool { return slices.ContainsFunc(it.lines, probeLine.MatchString) })
}

func (c *Criterion) readDetail(it item) (details []string) {
	if text := c.read(it); !isBlank(text) {
		details = append(details, text)
	}
	for _, child := range it.children {
		details = append(details, c.readDetail(child)...)
	}
	return details
}
