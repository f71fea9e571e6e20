package review

import (
	"slices"

	"wavegate/internal/lazy"
	"wavegate/review/internal/rules"
)

var keySuffix = lazy.Regexp(`-[0-9a-f]{6}(-\d+)?$`)

// RuleOf returns the rule of a finding's key.
func RuleOf(key string) Rule { return Rule(keySuffix.ReplaceAllString(key, "")) }

// RuleInfo is what people and workers are told of a rule.
type RuleInfo struct {
	Name Rule
	// Section is its heading in the manual's list, and Effect says in a sentence what it does to a verdict.
	Section, Effect string
	// These say what happened, why it matters, how to fix it, and who can waive it. Their only markup is
	// code between backticks.
	Meaning, Impact, Fix, Waiver string
	// Lesson is what a worker can do to avoid the rule. Proposal is what might be changed in the policy
	// if it keeps being waived. Either may be empty.
	Lesson, Proposal string
}

// Rules describes the named rules or, given no name, every rule. They are in the manual's order.
func Rules(names ...Rule) (all []RuleInfo) {
	for _, rule := range rules.All() {
		if len(names) > 0 && !slices.Contains(names, rule.Name) {
			continue
		}
		all = append(all, RuleInfo{
			Name: rule.Name, Section: rule.Family.Title(), Effect: rule.DescribeEffect(),
			Meaning: rule.Meaning, Impact: rule.Impact, Fix: rule.Fix, Waiver: rule.DescribeWaiver(),
			Lesson: rule.Lesson, Proposal: rule.Proposal,
		})
	}
	return all
}
