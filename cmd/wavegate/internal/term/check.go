package term

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/app"
	"wavegate/internal/lists"
	"wavegate/review"
)

// ByUrgency returns the open findings in the order in which to deal with them: what the author can mend,
// what a person must settle or look at, and advice. Criteria come after the rest of what can be mended,
// since nothing shows them while the tests fail.
func ByUrgency(r *review.Record) []review.Finding {
	isOfCriterion := func(f review.Finding) bool { return strings.HasPrefix(string(f.Rule), "criterion-") }
	mendable := r.FindingsThat(review.Change)
	return slices.Concat(slices.DeleteFunc(slices.Clone(mendable), isOfCriterion), lists.Filter(mendable, isOfCriterion),
		r.FindingsThat(review.Question), r.FindingsThat(review.Disclosure), r.FindingsThat(review.Advice))
}

// CheckedText returns what Checked prints, without colours.
func CheckedText(c *app.Checked) string {
	var text strings.Builder
	New(&text).Checked(c)
	return text.String()
}

// Checked prints a check's verdict, and then only what somebody should do or know.
func (p *Printer) Checked(c *app.Checked) {
	p.Line(StyleOf(c.Outcome), c.Headline)
	if c.Task != nil {
		p.Line(Faint, fmt.Sprintf("Task: %s, from %s", c.Task.Name, c.Task.From))
	}
	p.list("What stopped wavegate", c.Problems)
	findings := ByUrgency(c.Record)
	for _, section := range []struct {
		title  string
		style  Style
		effect review.Effect
	}{
		{"To do", Red, review.Change}, {"For a person to settle", Yellow, review.Question},
		{"For a person to look at", Yellow, review.Disclosure}, {"Advice", Bold, review.Advice},
	} {
		p.steps(section.title, section.style, lists.Filter(findings, func(f review.Finding) bool { return f.Effect == section.effect }))
	}
	if len(c.Siblings) > 0 {
		p.Heading("Siblings")
		p.Siblings("  ", c.Siblings)
	}
	p.list("Notes", c.Notes)
}

// steps numbers the first few findings. The JSON has them all.
func (p *Printer) steps(title string, style Style, findings []review.Finding) {
	const most = 8
	for i, f := range findings[:min(len(findings), most)] {
		if i == 0 {
			p.Heading(title)
		}
		p.Item(style, fmt.Sprintf("  %d. %s", i+1, f.Key), strings.TrimRight(" "+f.Place(), " "))
		p.explanation(f, f.Message)
	}
	if len(findings) > most {
		p.Line(Plain, fmt.Sprintf("  and %d more, which --format json lists", len(findings)-most))
	}
}
