package rules

import (
	"cmp"
	"fmt"
	"slices"

	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
)

// applyDecisions ranks findings, binds each to its content, and settles those that a maintainer's
// decision still covers. What stopped the review can't be settled: nothing has been checked.
func applyDecisions(e *evidence.Evidence, found []finding) []record.Finding {
	findings, diff := ranked(recorded(found)), e.Change.Diff
	if diff == nil || Stopped(e) {
		for i := range findings {
			findings[i].Content = ""
		}
		return findings
	}
	whole, bound := diff.Digest(), make([]string, len(findings))
	for i, f := range findings {
		bound[i] = cmp.Or(boundToFile(diff, f), whole)
		if f.Blocking || f.Content == "" {
			findings[i].Content = bound[i]
		}
	}
	protected, earlier := record.ProtectedContent(findings), previousFindings(e)
	for _, d := range e.Subject.Decisions {
		// An approving review that came before any record names the head and the base instead.
		endorses := d.Verb == record.Endorse &&
			(d.Content == protected || (d.Content == "" && d.Subject == string(e.Location.Head)+" "+e.Location.Base))
		for i, f := range findings {
			// A decision on the binding covers what a disclosure concerns too. An older release stored
			// no others, and one of those holds on once a review has seen what it covered.
			named := d.Subject == f.Key && (d.Content == f.Content || d.Content == bound[i] ||
				(f.Content != bound[i] && wasSettledBy(d, f, earlier)))
			switch {
			case named && d.Verb == record.Waive:
				findings[i] = settled(f, d, record.Waived, "Waived")
			case named && d.Verb == record.Resolve && !f.Blocking:
				findings[i] = settled(f, d, record.Resolved, "Resolved")
			case endorses && f.Rule == record.ProtectedPath:
				findings[i] = settled(f, d, record.Waived, "Cleared")
			}
		}
	}
	return findings
}

// boundToFile returns the content of a finding whose rule binds it to its file, or else "".
func boundToFile(diff *change.Diff, f record.Finding) string {
	binding := Named(f.Rule).Binding
	if binding == WholeChange {
		return ""
	}
	switch file := diff.File(f.Path); {
	case file == nil:
		return ""
	case binding == FileChange:
		return file.Digest()
	default:
		return record.Digest(file.Digest() + string(file.New.ID))
	}
}

// wasSettledBy reports whether the decision settled the finding, with this content, in the previous review.
func wasSettledBy(d record.Decision, f record.Finding, earlier []record.Finding) bool {
	return slices.ContainsFunc(earlier, func(was record.Finding) bool {
		return was.Key == f.Key && was.Content == f.Content && was.Disposition != record.Unsettled && was.Decision == d.ID
	})
}

func settled(f record.Finding, d record.Decision, disposition record.Disposition, verb string) record.Finding {
	f.Disposition, f.Blocking, f.Decision, f.Words = disposition, false, d.ID, quoteDecision(verb, d)
	return f
}

func quoteDecision(verb string, d record.Decision) string {
	return prose.Sentence(fmt.Sprintf("%s by %s: %s", verb, d.By, d.Words))
}

// ranked puts what blocks first, drops repeats, and gives look-alikes keys of their own.
func ranked(findings []record.Finding) []record.Finding {
	order := []record.Effect{record.Question, record.Change, record.Disclosure, record.Advice}
	slices.SortStableFunc(findings, func(a, b record.Finding) int {
		return cmp.Compare(slices.Index(order, a.Effect), slices.Index(order, b.Effect))
	})
	kept, uses := []record.Finding{}, map[string]int{}
	for _, f := range lists.Unique(findings) {
		uses[f.Key]++
		if uses[f.Key] > 1 {
			f.Key += fmt.Sprint("-", uses[f.Key])
		}
		kept = append(kept, f)
	}
	return kept
}

// withDecision applies a maintainer's newest decision on a criterion. None overrides a probe that fails.
func withDecision(e *evidence.Evidence, criterion string, a assessment) assessment {
	isProven := a.status == record.Met && !a.weak
	if e.Results == nil || a.status == record.NotMet || (isProven && a.by != "" && a.by != evidence.ByWavegate) {
		return a
	}
	for _, d := range slices.Backward(e.Subject.Decisions) {
		switch {
		case d.Subject != criterion, isProven && d.Verb != record.Attest:
		case isProven && d.Content == e.Change.Diff.Digest(): // the attestation stays beside what wavegate found itself
			a.attested, a.evidence = true, quoteDecision("Attested", d)+" "+a.evidence
			return a
		case d.Verb == record.Attest && d.Content == e.Change.Diff.Digest():
			return assessment{status: record.Met, attested: true, evidence: quoteDecision("Attested", d)}
		case d.Verb == record.Defer:
			return assessment{status: record.Deferred, evidence: quoteDecision("Deferred", d)}
		}
	}
	return a
}
