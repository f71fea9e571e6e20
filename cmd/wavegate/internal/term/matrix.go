package term

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"wavegate/review"
)

// widestGrid is how many rows get a grid. More would not fit a screen.
const widestGrid = 60

// Matrix prints the grid, each conflict and break, and the landing order.
func (p *Printer) Matrix(m *review.Matrix) {
	if len(m.Rows) == 0 {
		p.Line(Plain,
			"There are no rows: no branch was named, and none matches the policy's branches (for this clone's own, "+
				"pass --local).")
		return
	}
	var conflicts, uncovered []string
	listed := map[string]bool{}
	for _, row := range m.Rows {
		if row.Status == review.PredictedConflict {
			conflicts = append(conflicts,
				fmt.Sprintf("%s and %s: %s", row.Branch, m.Base, strings.Join(row.Files, ", ")))
		} else if row.Status != review.PredictedClean {
			listed[row.Branch] = true
			uncovered = append(uncovered, fmt.Sprintf("%s: %s, %s", row.Branch, row.Status, row.Reason))
		}
	}
	for _, pair := range m.Pairs {
		if pair.Status == review.PredictedConflict {
			conflicts = append(conflicts, fmt.Sprintf("%s and %s: %s", pair.A, pair.B, strings.Join(pair.Files, ", ")))
		} else if pair.Status == review.NotCovered && !listed[pair.A] && !listed[pair.B] {
			uncovered = append(uncovered, fmt.Sprintf("%s and %s: %s, %s", pair.A, pair.B, pair.Status, pair.Reason))
		}
	}
	summary := fmt.Sprintf("Rows: %d, on %s at %s. Conflicts: %d.",
		len(m.Rows), m.Base, m.BaseTip.Short(), len(conflicts))
	if m.VerifyRuns > 0 {
		summary += fmt.Sprintf(" Breaks: %d, from verify runs: %d.", len(m.Breaks), m.VerifyRuns)
	} else if len(m.Breaks) > 0 {
		summary += fmt.Sprintf(" Breaks: %d, from an earlier build.", len(m.Breaks))
	}
	p.Line(Bold, summary)
	if len(m.Rows) <= widestGrid {
		p.grid(m)
	}
	p.list("Conflicts", conflicts)
	p.breaks(m)
	p.list("Not predicted", uncovered)
	p.list("Notes", m.Notes)
	for i, branch := range m.Order {
		if i == 0 {
			p.Heading(fmt.Sprintf("Landing order (rebases: %d)", len(m.Rebases)))
		}
		style, text := Plain, branch
		if slices.Contains(m.Rebases, branch) {
			text += ", after a rebase"
		}
		if slices.Contains(m.Blocked, branch) {
			style, text = Red, text+" (blocked)"
		}
		p.Item(style, fmt.Sprintf("%4d. ", i+1), text)
	}
}

func (p *Printer) breaks(m *review.Matrix) {
	for i, b := range m.Breaks {
		if i == 0 {
			p.Heading("Breaks")
		}
		title := strings.Join(b.Branches, " and ") + " merge cleanly, and fail together"
		if len(b.Branches) == 1 {
			title = b.Branches[0] + " fails alone, on the tip of " + m.Base
		}
		p.Line(Red, "  "+title)
		p.Item(Plain, "    ", b.Message)
		p.output(b.Output)
	}
}

// grid prints the matrix with one column for each row. The diagonal shows the merges with the base.
func (p *Printer) grid(m *review.Matrix) {
	const longestName = 36
	marks := map[review.SiblingStatus]string{
		review.PredictedClean: p.paint(Faint, "·"), review.PredictedConflict: p.paint(Yellow, "X"),
	}
	cells, width := map[[2]string]string{}, 0
	set := func(a, b, mark string) { cells[[2]string{a, b}], cells[[2]string{b, a}] = mark, mark }
	for _, row := range m.Rows {
		width = max(width, min(utf8.RuneCountInString(Clean(row.Branch)), longestName))
		set(row.Branch, row.Branch, marks[row.Status])
		if row.Status == review.PredictedClean {
			set(row.Branch, row.Branch, p.paint(Faint, `\`))
		}
	}
	for _, pair := range m.Pairs {
		set(pair.A, pair.B, marks[pair.Status])
	}
	for _, b := range m.Breaks {
		for i, first := range b.Branches {
			for _, second := range b.Branches[min(i+1, len(b.Branches)-1):] {
				if first != second || len(b.Branches) == 1 {
					set(first, second, p.paint(Red, "!"))
				}
			}
		}
	}
	gap := " "
	if 5+width+2*len(m.Rows) > max(p.width, 100) {
		gap = ""
	}
	tens, ones := strings.Repeat(" ", width+5), strings.Repeat(" ", width+5)
	for n := 1; n <= len(m.Rows); n++ {
		tens = tens + gap + strings.Replace(fmt.Sprint(n/10), "0", " ", 1)
		ones = ones + gap + fmt.Sprint(n%10)
	}
	p.Line(Faint, "\n"+strings.TrimLeft(strings.TrimRight(tens, " ")+"\n"+ones, "\n"))
	for i, row := range m.Rows {
		line := fmt.Sprintf("%3d %-*.*s ", i+1, width, width, Clean(row.Branch))
		for _, other := range m.Rows {
			line += gap + cmp.Or(cells[[2]string{row.Branch, other.Branch}], "?")
		}
		_, _ = fmt.Fprintln(p.out, line)
	}
	p.Line(Faint, "\n    · clean   X conflict   ! break   ? not predicted   The diagonal is the merge with "+m.Base+".")
}
