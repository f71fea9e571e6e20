package rules

import (
	"slices"
	"strings"

	"wavegate/review/internal/contract"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/judge"
	"wavegate/review/internal/record"
)

// This file holds what a review takes over from the row's previous record. A stored record has no
// field for some of that, so here, and nowhere else, the wording of a message is read.

// compareWithPrevious says which findings are new, still open or resolved. One that this review
// didn't look for again is none of these, and is carried on to the next.
func compareWithPrevious(e *evidence.Evidence, r *record.Record) {
	previous := e.Subject.Previous
	if previous == nil {
		return
	}
	if r.Proofs == nil {
		r.Proofs = previous.Proofs
	}
	earlier := previousFindings(e)
	since := &record.Since{
		Iteration: previous.Iteration, New: []string{}, Open: []string{},
		Resolved: []record.Finding{}, Unchecked: []record.Finding{},
	}
	for _, f := range r.Findings {
		if hasKey(earlier, f.Key) {
			since.Open = append(since.Open, f.Key)
		} else {
			since.New = append(since.New, f.Key)
		}
	}
	for _, f := range earlier {
		f.Output, f.Before, f.After = "", "", ""
		switch {
		case hasKey(r.Findings, f.Key):
		case len(r.Problems) == 0 && wasChecked(e, f.Rule):
			f.Disposition = record.Resolved
			since.Resolved = append(since.Resolved, f)
		default:
			since.Unchecked = append(since.Unchecked, f)
		}
	}
	r.Since = since
}

// previousFindings returns the findings of the previous review, with those that it carried on.
func previousFindings(e *evidence.Evidence) []record.Finding {
	switch previous := e.Subject.Previous; {
	case previous == nil:
		return nil
	case previous.Since == nil:
		return previous.Findings
	default:
		return slices.Concat(previous.Findings, previous.Since.Unchecked)
	}
}

func hasKey(findings []record.Finding, key string) bool {
	return slices.ContainsFunc(findings, func(f record.Finding) bool { return f.Key == key })
}

func wasChecked(e *evidence.Evidence, name record.Rule) bool {
	checked := Named(name).Checked
	return e.Results != nil && (checked == nil || checked(e))
}

// previousOfSameChange returns the previous record, if it was of this very change and these criteria.
// What the judge held against that stands, or asking again until a model relents would be a waiver.
func previousOfSameChange(e *evidence.Evidence) *record.Record {
	was, criteria := e.Subject.Previous, e.Task.Contract.Criteria
	if was == nil || e.Change.Diff == nil || len(e.Probes.Chosen) != len(criteria) || was.Content != e.Change.Diff.Digest() {
		return nil
	}
	if !slices.EqualFunc(was.Criteria, criteria, func(a record.Criterion, b contract.Criterion) bool { return a.Text == b.Text }) {
		return nil
	}
	return was
}

// carriedDoubt returns the judge's earlier doubt of a criterion's probe, if that probe is still the one.
func carriedDoubt(e *evidence.Evidence, index int, a assessment) (assessment, bool) {
	if a.command == "" || e.Subject.Previous == nil || index >= len(e.Subject.Previous.Criteria) {
		return assessment{}, false
	}
	was := e.Subject.Previous.Criteria[index]
	// The change is the same, so what wavegate picks now is among the tests that the judge has read.
	if !was.Doubted || (was.Probe != a.command && a.by != evidence.ByWavegate) || previousOfSameChange(e) == nil {
		return assessment{}, false
	}
	text, _, _ := strings.Cut(was.Evidence, " Add to a commit message: ") // as an older release ended it
	return a.doubtedAs(text), true
}

// carriedBlocks returns the judge's earlier blocks that it hasn't made again. The adversary's aren't
// carried: they are about a report, which can be mended without touching the change.
func carriedBlocks(e *evidence.Evidence, made []finding) (findings []finding) {
	was := previousOfSameChange(e)
	if was == nil {
		return nil
	}
	for _, old := range was.FindingsThat(record.Change) {
		if old.Rule == judgeBlock.Name && !strings.HasPrefix(old.Message, speaker(judge.Adversary)) && !hasKey(recorded(made), old.Key) {
			old.Help = judgeBlock.help() // an older release stored none
			findings = append(findings, finding(old))
		}
	}
	return findings
}
