package term

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/app"
	"wavegate/internal/lists"
	"wavegate/review"
)

// StyleOf is an outcome's colour.
func StyleOf(outcome review.Outcome) Style {
	return map[review.Outcome]Style{
		review.Approve:           Green,
		review.ChangesRequested:  Red,
		review.QuestionsBlocking: Yellow,
		review.Inconclusive:      Yellow,
	}[outcome]
}

// Record prints the verdict, the criteria, what blocks the branch, and what to do next.
func (p *Printer) Record(r *review.Record) { p.Reviewed(&app.Reviewed{Record: r}) }

// Reviewed is like Record, and also prints what the review means for the row.
func (p *Printer) Reviewed(r *app.Reviewed) {
	p.details(r.Record)
	next := []string{r.Next()}
	switch s := r.Standing; {
	case s == nil:
	case s.State == app.Unachievable || (s.State == app.Waiting && r.Outcome == review.Approve):
		next = []string{s.Detail, answer(r.Row, *s)}
	case s.FixRounds > 0:
		next = append(next, fmt.Sprintf("Fix rounds spent: %d.", s.FixRounds))
	}
	if slices.ContainsFunc(r.Findings, func(f review.Finding) bool { return f.Rule == "contract-changed" }) {
		next = append(next, fmt.Sprintf(`A maintainer locks the new contract with "wavegate relock %s".`, r.Row))
	}
	p.list("Next", next)
}

func (p *Printer) details(r *review.Record) {
	p.Line(StyleOf(r.Outcome), r.Headline)
	subject := fmt.Sprintf("%s: %s", r.Outcome, r.Branch)
	if r.Head != "" {
		subject += " at " + r.Head.Short()
	}
	if r.Anchor != "" {
		subject += fmt.Sprintf(", from %s at %s; changed files: %d", r.Base, r.Anchor.Short(), len(r.ChangedFiles))
	}
	p.Line(Faint, subject)

	p.list("What stopped wavegate", r.Problems)
	p.criteria(r.Criteria)
	p.witnesses(r.Witnesses)
	if r.Checks != "not run" {
		p.list("Checks", strings.Split(r.Checks, "; "))
	}
	p.findings(r, "Blocking", Red, review.Question, review.Change)
	p.findings(r, "For a person to look at", Yellow, review.Disclosure)
	p.findings(r, "Advice", Bold, review.Advice)
	var settled []string
	for _, f := range r.Settled() {
		settled = append(settled, f.Key+": "+f.Words)
	}
	p.list("Settled by a maintainer", settled)
	if len(r.Siblings) > 0 {
		p.Heading("Siblings")
		p.Siblings("  ", r.Siblings)
	}
	notes := slices.Clone(r.Notes)
	if r.Risk != nil && r.Risk.High {
		notes = append(notes,
			"The change is of high risk, so it got more scrutiny: it "+strings.Join(r.Risk.Reasons(), "; it ")+".")
	}
	if r.Since != nil && len(r.Findings)+len(r.Since.Resolved)+len(r.Since.Unchecked) > 0 {
		notes = append(notes, r.Since.String())
	}
	if open := r.FindingsThat(review.Question, review.Change, review.Disclosure); len(open) > 0 {
		names := lists.Unique(lists.Map(open, func(f review.Finding) string { return string(f.Rule) }))
		notes = append(notes, fmt.Sprintf(`For how to fix a finding, and who can waive it, run "wavegate rules %s".`, strings.Join(names, " ")))
	}
	p.list("Notes", notes)
}

func (p *Printer) list(title string, texts []string) {
	if len(texts) > 0 {
		p.Heading(title)
	}
	for _, text := range texts {
		p.Item(Plain, "  ", text)
	}
}

func (p *Printer) criteria(criteria []review.Criterion) {
	styles := map[review.Status]Style{
		review.Met: Green, review.NotMet: Red, review.Partial: Yellow, review.Deferred: Bold,
	}
	for i, c := range criteria {
		if i == 0 {
			p.Heading("Criteria")
		}
		lead := fmt.Sprintf("  %d. %-9s", i+1, c.Status)
		if c.Kind != "" {
			c.Text += " (" + string(c.Kind) + ")"
		}
		p.Item(styles[c.Status], lead, c.Text)
		p.Item(Plain, strings.Repeat(" ", len(lead)), c.Evidence)
	}
}

// witnesses prints the first few. The JSON has them all.
func (p *Printer) witnesses(witnesses []review.Witness) {
	const most = 10
	lines := lists.Map(witnesses[:min(len(witnesses), most)], func(w review.Witness) string {
		if w.Path == "" || w.Path == w.Test {
			return w.Test
		}
		return w.Test + " (" + w.Place() + ")"
	})
	if len(witnesses) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(witnesses)-most))
	}
	p.list("Witnesses: tests that fail without the change", lines)
}

func (p *Printer) findings(r *review.Record, title string, style Style, effects ...review.Effect) {
	for i, f := range r.FindingsThat(effects...) {
		if i == 0 {
			p.Heading(title)
		}
		place := f.Place()
		if r.Since != nil && slices.Contains(r.Since.Open, f.Key) {
			place += " (still open)"
		}
		p.Item(style, "  "+f.Key, strings.TrimRight(" "+strings.TrimSpace(place), " "))
		// Cut the criterion's evidence from the message, since it is printed above already.
		message := f.Message
		for _, c := range r.Criteria {
			if at := strings.Index(message, ". "+c.Evidence[:min(len(c.Evidence), 8)]); at > 0 &&
				strings.HasPrefix(c.Evidence, message[at+2:]) {
				message = message[:at+1]
			}
		}
		p.explanation(f, message)
	}
}

// explanation prints what a finding saw, and what to do about it.
func (p *Printer) explanation(f review.Finding, message string) {
	advice, lines, _ := strings.Cut(f.Recommendation, "\n")
	p.Item(Plain, "    ", message)
	p.contrast(f.Before, f.After)
	if f.Blocking {
		p.output(f.Output)
	}
	p.Item(Bold, "    → ", advice)
	p.Verbatim(Bold, "        ", lines)
}

// output prints the start of what a command printed.
func (p *Printer) output(text string) {
	lines := strings.SplitAfter(text, "\n")
	p.Verbatim(Faint, "    │ ", strings.Join(lines[:min(len(lines), 15)], ""))
}

// Siblings prints each sibling's status, and the coverage line.
func (p *Printer) Siblings(indent string, siblings []review.Sibling) {
	styles := map[review.SiblingStatus]Style{
		review.PredictedClean: Green, review.Landed: Green, review.PredictedConflict: Yellow,
	}
	for _, s := range siblings {
		text := s.Branch
		if len(s.Files) > 0 {
			text += ": conflict in " + strings.Join(s.Files, ", ")
		}
		p.Item(styles[s.Status], fmt.Sprintf("%s%-20s", indent, s.Status), text)
	}
	p.Item(Plain, indent, review.Coverage(siblings))
}
