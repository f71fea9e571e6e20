package contract

import (
	"cmp"
	"slices"
	"strings"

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
)

// read takes an item's probe and markers, and returns the text that is left.
func (c *Criterion) read(it item) string {
	var lines []string
	for i := 0; i < len(it.lines); i++ {
		m := probeLine.FindStringSubmatch(strings.TrimSpace(it.lines[i]))
		if m == nil {
			lines = append(lines, it.lines[i])
			continue
		}
		command, taken := commandOf(m[1], it.lines[i+1:])
		c.addProbe(cmp.Or(command, it.code))
		it.code, i = "", i+taken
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

// commandOf reads what follows "probe:", and says how many of the next lines that takes. A command may
// start on the next line, and one in backticks may wrap.
func commandOf(first string, next []string) (command string, taken int) {
	const longestWrap = 20
	lines := append([]string{first}, next[:min(len(next), longestWrap)]...)
	rest := strings.Join(lines, "\n")
	start := len(rest) - len(strings.TrimLeft(rest, " \t\n"))
	command, _, _ = strings.Cut(rest[start:], "\n")
	if span := codeSpan.FindStringIndex(rest[start:]); span != nil && span[0] == 0 {
		command = rest[start : start+span[1]]
	}
	return strings.ReplaceAll(command, "\n", " "), strings.Count(rest[:start+len(command)], "\n")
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
