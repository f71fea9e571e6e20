package rules

import (
	"cmp"
	"strings"

	"wavegate/review/internal/record"
)

// help is the place of the rule's entry in the manual.
func (r *Rule) help() string { return "docs/rules.md#" + string(r.Name) }

var effectTexts = map[record.Effect]string{
	record.Question:   "It blocks the branch until a person decides.",
	record.Change:     "It blocks the branch until it is mended.",
	record.Disclosure: "It is a disclosure: a person should look at it before merging.",
	record.Advice:     "It is only advice.",
}

// DescribeEffect says what the rule usually does to a verdict.
func (r *Rule) DescribeEffect() string { return effectTexts[r.Effect] }

var bindingTexts = map[Binding]string{
	WholeChange: "That holds until the branch's diff changes.",
	FileChange:  "That holds until the branch's change to that file does.",
	FileContent: "That holds until anything in that file changes.",
}

func (r *Rule) describeConcern() string {
	if r.Concern == "" {
		return ""
	}
	return "That holds until " + r.Concern + "."
}

// DescribeWaiver says who can set the rule's findings aside, how, and for how long.
func (r *Rule) DescribeWaiver() string {
	var how string
	switch {
	case r.Waiver != "":
		how = r.Waiver
	case r.Family == Stops:
		how = "Nobody, since nothing has been checked."
	case r.Effect == record.Advice:
		how = "Nobody needs to."
	case r.Effect == record.Disclosure:
		how = "A maintainer, with `resolve`. " + cmp.Or(r.describeConcern(), bindingTexts[r.Binding])
	default:
		how = "A maintainer, with `waive`. " + bindingTexts[r.Binding]
		if r.Concern != "" {
			how += " Where it is only a disclosure, `resolve` holds until " + r.Concern + "."
		}
	}
	return strings.TrimSpace(how + " " + r.OtherWays)
}
