package term

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"
)

// contrast prints the old and the new form of a test in two columns or, on too narrow a terminal, one above the other.
func (p *Printer) contrast(before, after string) {
	const indent, between = "    │ ", " │ "
	if before+after == "" {
		return
	}
	column := func(title, text string) (lines []string, width int) {
		lines = strings.Split(title+"\n"+Clean(cmp.Or(text, "(nothing)")), "\n")
		for _, line := range lines {
			width = max(width, utf8.RuneCountInString(line))
		}
		return lines, width
	}
	left, leftWidth := column("Before:", before)
	right, rightWidth := column("After:", after)
	if p.width > 0 && utf8.RuneCountInString(indent+between)+leftWidth+rightWidth > p.width {
		p.Verbatim(Faint, indent, strings.Join(append(left, right...), "\n"))
		return
	}
	for i := range max(len(left), len(right)) {
		left, right = append(left, ""), append(right, "")
		p.Line(Faint, strings.TrimRight(fmt.Sprintf("%s%-*s%s%s", indent, leftWidth, left[i], between, right[i]), " "))
	}
}
