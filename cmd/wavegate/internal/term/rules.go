package term

import "wavegate/review"

// Rules prints each rule's entry of the manual.
func (p *Printer) Rules(rules []review.RuleInfo) {
	for i, rule := range rules {
		if i > 0 {
			p.Line(Plain, "")
		}
		p.Item(Bold, string(rule.Name), ": "+rule.Effect)
		p.Item(Faint, "  What happened     ", rule.Meaning)
		p.Item(Faint, "  Why it matters    ", rule.Impact)
		p.Item(Faint, "  How to fix it     ", rule.Fix)
		p.Item(Faint, "  Who can waive it  ", rule.Waiver)
	}
}
