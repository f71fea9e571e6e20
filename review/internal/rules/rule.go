// Package rules turns evidence into findings and a verdict. It is pure: it reads no clock, file or
// process, and it alone makes findings.
//
// Each file holds one family of rules, and a rule is one Rule value beside the code that finds it.
// Decide is the way in. The other exported functions are the questions that the gathering steps ask,
// to learn what is worth running next.
package rules

import (
	"slices"

	"wavegate/internal/lists"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
)

// Rule is all that is known of one kind of finding.
type Rule struct {
	Name     record.Rule
	Family   Family
	Effect   record.Effect // the usual one; Meaning says when a finding has another
	Severity int           // from 1 to 10

	// Meaning, Impact and Fix are the manual's: what happened, why it matters, and what to do. Each
	// finding repeats Impact. Their only markup is code between backticks.
	Meaning, Impact, Fix string
	// OtherWays names any way to settle a finding, beside a maintainer's waive or resolve.
	OtherWays string
	// Waiver says who can waive it, where the usual answer for its family and effect would be wrong.
	Waiver string
	// Lesson goes into later briefs once the rule has blocked several rows. It may be empty.
	Lesson string
	// Proposal is a change of policy to suggest once it was waived in several rows. It may be empty.
	Proposal string

	// Binding says what a waiver is about, and so when it lapses.
	Binding Binding
	// Concern completes "That holds until …" in the manual, for a rule whose disclosures say through
	// finding.concerning what they are about. Binding then applies only to its findings that block.
	Concern string
	// Checked reports whether a review whose commands all ran would have seen the finding again, so
	// that its absence means it is resolved. If it is nil, every such review would have.
	Checked func(*evidence.Evidence) bool
	// Find returns the rule's findings. It is nil where the family's own code decides between
	// several rules in one pass.
	Find func(*Rule, *evidence.Evidence) []finding
}

// Binding is the content that a decision on a finding is tied to.
type Binding int

// The bindings.
const (
	// WholeChange lapses when any of the branch's change does.
	WholeChange Binding = iota
	// FileChange lapses when the change to the finding's file does.
	FileChange
	// FileContent lapses when anything in the finding's file changes, even through a rebase.
	FileContent
)

// defined holds the rules in the order of their definitions. It changes only while the package is
// initialised.
var defined []*Rule

func define(rule Rule) *Rule {
	defined = append(defined, &rule)
	return &rule
}

// All returns the rules, family by family.
func All() []*Rule {
	return slices.SortedStableFunc(slices.Values(defined), func(a, b *Rule) int { return int(a.Family - b.Family) })
}

// Named returns a rule. A stored record may name one that doesn't exist, and gets the zero Rule.
func Named(name record.Rule) Rule {
	if at := slices.IndexFunc(defined, func(rule *Rule) bool { return rule.Name == name }); at >= 0 {
		return *defined[at]
	}
	return Rule{}
}

// finding is a record.Finding that is being made.
type finding record.Finding

// finding makes one of the rule's findings. Subject tells it from the rule's others, and mustn't hold
// a line number, a count or anything else that shifts while the finding stands.
func (r *Rule) finding(subject, message, recommendation string) finding {
	return finding{
		Key: string(r.Name) + "-" + record.Digest(subject)[:6], Rule: r.Name, Severity: r.Severity,
		Message: message, Impact: r.Impact, Recommendation: recommendation, Disposition: record.Unsettled,
		Help: r.help(),
	}.as(r.Effect)
}

// as gives the finding another effect than its rule's usual one.
func (f finding) as(effect record.Effect) finding {
	f.Effect, f.Blocking = effect, effect == record.Question || effect == record.Change
	return f
}

// at places the finding in a file. Line 0 stands for the whole file.
func (f finding) at(path string, line int) finding {
	f.Path, f.Line = path, line
	return f
}

// showing attaches the output of the run behind the finding.
func (f finding) showing(output string) finding {
	f.Output = output
	return f
}

// contrasting attaches the lines in which the old and the new form of a test differ.
func (f finding) contrasting(before, after string) finding {
	f.Before, f.After = change.Contrast(before, after)
	return f
}

func (f finding) blocks() bool { return f.Blocking }

func recorded(findings []finding) []record.Finding {
	return lists.Map(findings, func(f finding) record.Finding { return record.Finding(f) })
}
