package rules

import (
	"cmp"
	"fmt"
	"slices"

	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
)

// applyDecisions ranks findings, binds each to its content, and settles those that a maintainer's
// decision still covers. What stopped the review can't be settled: nothing has been checked.
func applyDecisions(e *evidence.Evidence, found []finding) []record.Finding {
	findings, diff := ranked(recorded(found)), e.Change.Diff
	if diff == nil || Stopped(e) {
		return findings
	}
	whole := diff.Digest()
	for i, f := range findings {
		findings[i].Content = whole
		binding := Named(f.Rule).Binding
		if binding == WholeChange {
			continue
		}
		if file := diff.File(f.Path); file != nil && binding == FileChange {
			findings[i].Content = file.Digest()
		} else if file != nil {
			findings[i].Content = record.Digest(file.Digest() + string(file.New.ID))
		}
	}
	protected := record.ProtectedContent(findings)
	for _, d := range e.Subject.Decisions {
		// An approving review that came before any record names the head and the base instead.
		endorses := d.Verb == record.Endorse &&
			(d.Content == protected || (d.Content == "" && d.Subject == string(e.Location.Head)+" "+e.Location.Base))
		for i, f := range findings {
			switch named := d.Subject == f.Key && d.Content == f.Content; {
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
	if e.Results == nil || a.status == record.NotMet || (a.status == record.Met && !a.weak) {
		return a
	}
	for _, d := range slices.Backward(e.Subject.Decisions) {
		switch {
		case d.Subject != criterion:
		case d.Verb == record.Attest && d.Content == e.Change.Diff.Digest():
			return assessment{status: record.Met, attested: true, evidence: quoteDecision("Attested", d)}
		case d.Verb == record.Defer:
			return assessment{status: record.Deferred, evidence: quoteDecision("Deferred", d)}
		}
	}
	return a
}
