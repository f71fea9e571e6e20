package review

import (
	"wavegate/internal/lazy"
	"wavegate/review/internal/rules"
)

var keySuffix = lazy.Regexp(`-[0-9a-f]{6}(-\d+)?$`)

// RuleOf returns the rule of a finding's key.
func RuleOf(key string) Rule { return Rule(keySuffix.ReplaceAllString(key, "")) }

// RuleInfo is what people and workers are told of a rule.
type RuleInfo struct {
	Name Rule
	// Lesson is what a worker can do to avoid the rule. Proposal is what might be changed in the policy
	// if it keeps being waived. Either may be empty.
	Lesson, Proposal string
}

// Rules describes every rule, in the manual's order.
func Rules() (all []RuleInfo) {
	for _, rule := range rules.All() {
		all = append(all, RuleInfo{Name: rule.Name, Lesson: rule.Lesson, Proposal: rule.Proposal})
	}
	return all
}
