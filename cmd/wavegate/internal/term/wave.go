package term

import (
	"fmt"
	"strings"

	"wavegate/app"
)

var stateStyles = map[app.State]Style{
	app.Validated:    Green,
	app.Landed:       Green,
	app.Waiting:      Yellow,
	app.Unachievable: Red,
	app.InProgress:   Bold,
	app.Pending:      Faint,
}

// answer tells a person which command moves a waiting row on. It is empty if no single command
// does.
func answer(row string, status app.Status) string {
	switch status.Needs {
	case "accept", "nod":
		return fmt.Sprintf(`Answer with "wavegate accept %s WORDS" or "wavegate decline %[1]s WORDS".`, row)
	case "relock":
		return fmt.Sprintf(`Nothing further starts for it until "wavegate relock %s".`, row)
	default:
		return ""
	}
}

// Board prints a progress bar, and each row under its wave.
func (p *Printer) Board(b app.Board) {
	const cells = 20
	done := cells * b.Count(app.Validated, app.Landed) / max(len(b.Rows), 1)
	p.Line(Bold,
		fmt.Sprintf("%s  [%s%s]  %s", b.Name, strings.Repeat("#", done), strings.Repeat("-", cells-done), b.Tally()))
	width := 0
	for _, row := range b.Rows {
		width = max(width, len(row.ID))
	}
	for i, row := range b.Rows {
		if i == 0 || row.Wave != b.Rows[i-1].Wave {
			p.Heading(row.Wave)
		}
		p.row(fmt.Sprintf("  %-*s  ", width, row.ID), row)
	}
}

func (p *Printer) row(lead string, row app.Row) {
	lead += fmt.Sprintf("%-14s", row.State)
	facts, style := row.Branch, stateStyles[row.State]
	if row.Blocked && row.State == app.InProgress {
		facts, style = facts+"; blocked", Red
	}
	if row.FixRounds > 0 {
		facts += fmt.Sprintf("; fix rounds: %d", row.FixRounds)
	}
	if len(row.Disclosures) > 0 {
		facts += "; open: " + strings.Join(row.Disclosures, ", ")
	}
	p.Item(style, lead, facts)
	if row.State != app.Pending {
		p.Item(Plain, strings.Repeat(" ", len(lead)), strings.TrimSpace(row.Detail+" "+answer(row.ID, row.Status)))
	}
}

// Ran prints how a run of a plan ended.
func (p *Printer) Ran(r *app.WaveResult) {
	p.Board(r.Board)
	for title, why := range map[string]string{"Halted": r.Halted, "Paused": r.Paused} {
		if why != "" {
			p.list(title, []string{why})
		}
	}
	p.list("Next", []string{r.Next})
}

// Closing prints the final report on a wave.
func (p *Printer) Closing(c *app.Closing) {
	style := Yellow
	if c.Closed && c.Count(app.Landed) == len(c.Rows) {
		style = Bold
	}
	p.Line(style, c.Headline())
	p.Line(Faint, c.Tally())
	for _, section := range c.Sections() {
		lines := *section.Lines
		if len(lines) == 0 {
			lines = []string{"None."}
		}
		p.list(section.Title, lines)
	}
	p.list("Next", []string{c.Next})
}

// Decided prints a maintainer's receipt, and the row's status after it.
func (p *Printer) Decided(d *app.Decided) {
	p.Item(Bold, "Recorded: ", fmt.Sprintf("%s %s", d.Receipt.Verb, d.Receipt))
	for _, note := range d.Notes {
		p.Item(Plain, "  ", note)
	}
	p.row("Row "+d.Row.ID+"  ", d.Row)
}

// Shown prints a row: its state, its plan, its review and its receipts.
func (p *Printer) Shown(s *app.Shown) {
	p.row("Row "+s.ID+"  ", s.Row)
	if s.Plan != "" {
		p.Heading("The worker's plan")
		p.Verbatim(Plain, "  │ ", s.Plan)
	}
	if s.Record != nil {
		p.Heading(fmt.Sprint("Review ", s.Record.Iteration))
		p.details(s.Record)
	}
	p.Heading("Receipts")
	p.Receipts(s.Receipts)
}

// Receipts prints a line for each receipt, with its number, time and hash.
func (p *Printer) Receipts(receipts []app.Receipt) {
	for _, r := range receipts {
		p.Step(fmt.Sprintf("%4d  %s  %.8s  ", r.Seq, r.At.Local().Format("2006-01-02 15:04:05"), r.Hash), r)
	}
}

// Step prints what a receipt records.
func (p *Printer) Step(lead string, r app.Receipt) {
	row := "-"
	if r.Row != "" {
		row = r.Row
	}
	p.Item(Faint, lead+fmt.Sprintf("%-4s %-11s", row, r.Verb), r.String())
}
