package contract

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"wavegate/internal/lazy"
	"wavegate/review/internal/kinds"
)

var (
	marker = lazy.Regexp("(?i)`[^`]*`|[*_]*[(\\[]\\s*((?:behaviou?r|preserved|command|tests|docs|structure|constraint|manual|minor|(?:merge|prod|human)[- ]gated|needs\\s*:[^)\\]]+)(?:\\s*,[^)\\]]+)?)\\s*[)\\]][*_]*")
	// "(minor, major or patch)" and "(tests, docs and so on)" are prose.
	listInProse = lazy.Regexp(`(?i)^(minor|behaviou?r|command|tests|docs|structure|constraint|manual)\s*,`)
	otherMarker = lazy.Regexp(`(?i)preserved|gated|needs|,\s*minor\s*$`)
	struck      = lazy.Regexp("`[^`]*`|~~.*?~~|<(del|s)>.*?</(del|s)>")
	probeLine   = lazy.Regexp(`(?i)^[*_]*probe[*_]*\s*[:：][*_]*\s*(.*)$`)
	inlineProbe = lazy.Regexp("(?i)[\\s—–-]*\\(?\\bprobe\\s*:\\s*`([^`]+)`\\)?\\.?((?:\\s*\\([^()]*\\))*)\\s*$")
	scenario    = lazy.Regexp(`(?i)^[*_]*(scenario|given|dado|étant donné|angenommen|AC[- ]?\d+)\b`)
	nextStep    = lazy.Regexp(`(?i)^[*_]*(when|then|and|but|cuando|entonces|quando|então|quand|alors|wenn|dann)\b`)
)

// criteria reads the section. Beside a list, prose introduces; without one, it is the criteria.
func (s section) criteria() []Criterion {
	var found []Criterion
	for _, group := range s.groups() {
		before := len(found)
		for _, b := range group.blocks {
			switch b.kind {
			case listBlock:
				found = append(found, fromItems(joinSteps(b.items), "", nil)...)
			case tableBlock:
				found = append(found, fromTable(b.rows)...)
			case proseBlock, codeBlock:
				for _, lines := range statements(b) {
					if m := probeLine.FindStringSubmatch(lines[0]); m != nil && len(found) > 0 {
						found[len(found)-1].addProbe(m[1])
					} else if scenario.MatchString(lines[0]) || group.isProse(b, s) {
						found = append(found, fromItems([]item{{lines: lines}}, "", nil)...)
					}
				}
			case titleBlock:
			}
		}
		if len(found) == before && len(group.blocks) == 0 && numberedCriterion.MatchString(group.title) {
			found = append(found, fromItems([]item{{lines: []string{group.title}}}, "", nil)...)
		}
	}
	return found
}

// passedOver returns the sentences beside the section's lists, which might have been meant as criteria.
func (s section) passedOver() (sentences []string) {
	for _, group := range s.groups() {
		for _, b := range group.blocks {
			text := squeeze(b.lines...)
			if b.kind == proseBlock && !group.isProse(b, s) && !isBlank(text) && !strings.HasSuffix(text, ":") && !scenario.MatchString(text) && !probeLine.MatchString(text) {
				sentences = append(sentences, text)
			}
		}
	}
	return sentences
}

// groups splits the section at its subtitles.
func (s section) groups() []section {
	groups := []section{{}}
	for _, b := range s.blocks {
		if b.kind == titleBlock {
			groups = append(groups, section{title: b.lines[0]})
		} else {
			groups[len(groups)-1].blocks = append(groups[len(groups)-1].blocks, b)
		}
	}
	return groups
}

// isProse reports whether a block of the group states criteria, and isn't an introduction or an example.
func (s section) isProse(b block, whole section) bool {
	if s.hasList() || (s.title == "" && whole.hasList()) {
		return false
	}
	if b.kind == codeBlock {
		return !slices.ContainsFunc(s.blocks, func(other block) bool { return other.kind == proseBlock }) && !slices.ContainsFunc(b.lines, scenario.MatchString)
	}
	return true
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

// joinSteps makes one item of a scenario whose steps were each given a bullet.
func joinSteps(items []item) (joined []item) {
	for _, it := range items {
		last := len(joined) - 1
		if last >= 0 && !it.checkbox && scenario.MatchString(squeeze(joined[last].lines...)) && nextStep.MatchString(squeeze(it.lines...)) &&
			!strings.Contains(fold(squeeze(it.lines...)), " then ") && !numberedCriterion.MatchString(squeeze(joined[last].lines...)) {
			joined[last].lines, joined[last].children = slices.Concat(joined[last].lines, it.lines), slices.Concat(joined[last].children, it.children)
		} else {
			joined = append(joined, it)
		}
	}
	return joined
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
			under += strings.Trim(own, "*:") + ": "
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

// read takes an item's probe and markers, and returns the text that is left.
func (c *Criterion) read(it item) string {
	var lines []string
	for i, line := range it.lines {
		m := probeLine.FindStringSubmatch(strings.TrimSpace(line))
		if m == nil {
			lines = append(lines, line)
			continue
		}
		// A command in backticks may wrap. What follows it is text again.
		rest := strings.TrimSpace(strings.Join(append([]string{m[1]}, it.lines[i+1:]...), "\n"))
		command, after, _ := strings.Cut(rest, "\n")
		if span := codeSpan.FindStringIndex(rest); span != nil && span[0] == 0 {
			command = strings.ReplaceAll(rest[:span[1]], "\n", " ")
			_, after, _ = strings.Cut(rest[span[1]:], "\n")
		}
		c.addProbe(cmp.Or(command, it.code))
		lines = append(lines, c.read(item{lines: strings.Split(after, "\n")}))
		break
	}
	text := outsideCode(struck, strings.Join(lines, " "))
	if m := inlineProbe.FindStringSubmatch(text); m != nil {
		c.addProbe(m[1])
		text = strings.Replace(text, m[0], m[2], 1)
	}
	return squeeze(marker.ReplaceAllStringFunc(text, func(match string) string {
		list := marker.FindStringSubmatch(match)[1]
		if list == "" || listInProse.MatchString(list) && !otherMarker.MatchString(list) {
			return match
		}
		c.addMarkers(list)
		return ""
	}))
}

func (c *Criterion) addMarkers(list string) {
	needs := false
	for name := range strings.SplitSeq(strings.ToLower(list), ",") {
		name = strings.NewReplacer(" gated", "-gated", "behavior", "behaviour").Replace(squeeze(name))
		if before, capability, ok := strings.Cut(name, ":"); ok && squeeze(before) == "needs" {
			name, needs = squeeze(capability), true
		}
		known := slices.Contains([]string{markerMinor, "merge-gated", "prod-gated", "human-gated"}, name) ||
			slices.Contains(kinds.All(), kinds.Kind(name))
		if !known && needs {
			name = markerNeeds + name
		}
		if (known || needs) && !slices.Contains(c.Markers, name) {
			c.Markers = append(c.Markers, name)
		}
	}
}

// addProbe adds a command. All of a criterion's probes must pass.
func (c *Criterion) addProbe(text string) {
	if span := codeSpan.FindStringSubmatch(text); span != nil && strings.HasPrefix(text, "`") {
		text = span[1]
	}
	text = strings.TrimSpace(text)
	if text != "" && c.Probe != "" {
		text = "(" + c.Probe + ") && (" + text + ")"
	}
	c.Probe = cmp.Or(text, c.Probe)
}

var (
	probeColumn    = wordSet(`probe command`)
	trackingColumn = wordSet(`id no nr n ac ref done status state priority owner met`)
)

// fromTable makes a criterion of each row, from the columns that say something.
func fromTable(rows [][]string) (found []Criterion) {
	header := rows[0]
	for _, row := range rows[1:] {
		var it item
		var probe []string
		for i, cell := range row {
			switch name := fold(header[i]); {
			case isBlank(cell) || checkbox.ReplaceAllString(cell, "") == "":
			case probeColumn.MatchString(name):
				probe = []string{"probe: " + cell}
			case len(row) > 1 && (trackingColumn.MatchString(name) || name == "") && len(cell) < 16:
			case scenario.MatchString(name) || nextStep.MatchString(name):
				it.lines = append(it.lines, header[i]+" "+cell)
			case len(it.lines) > 0:
				it.lines = append(it.lines, "— "+cell)
			default:
				it.lines = append(it.lines, cell)
			}
		}
		it.lines = append(it.lines, probe...)
		found = append(found, fromItems([]item{it}, "", nil)...)
	}
	return found
}
