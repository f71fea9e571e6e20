package consult

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/judge"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/rules"
)

// prove asks for the proof of one criterion, and tries it. Sofar says what evidence there is already.
func (s *session) prove(ctx context.Context, index int, sofar string) *conversation {
	criterion, data := s.known.Probes.Chosen[index], s.prompt()
	data.Criterion, data.SoFar = criterion.Criterion.Text, sofar
	answer, c := s.converse(ctx, judge.Prover, data)

	proof := &evidence.Proof{Criterion: index}
	switch answer.Decision {
	case "probe":
		proof.Probe = c.tryProbe(ctx, criterion, answer)
	case "quote":
		proof.Quotation = c.findQuotation(ctx, criterion, answer)
	case "unmeetable":
		if citations := c.check(ctx, answer.Evidence...); len(citations) > 0 {
			proof.Unmeetable = &evidence.Reasoning{Criterion: index, Reason: answer.Reason, Citations: citations}
		} else {
			c.drop("called criterion %d unmeetable, and showed nothing for it: %s", index+1, strings.TrimSuffix(answer.Reason, "."))
		}
	default:
		proof.NoneFound = &answer.Reason
	}
	c.opinion.Proof = proof
	return c
}

// tryProbe runs the judge's probe as a branch's would be run. It returns nil if it wasn't run to its end.
func (c *conversation) tryProbe(ctx context.Context, criterion evidence.ChosenProbe, answer judge.Answer) *evidence.JudgesProbe {
	preserved, writes := !criterion.Has(kinds.Behaviour), len(answer.Files) > 0
	if !criterion.Has(kinds.Behaviour, kinds.Preserved) {
		c.drop("offered a test for %q, which no test can prove", criterion.Criterion.Text)
		return nil
	}
	if writes && !preserved && c.known.Change.Diff.ChangesOnlyDocsOrConfig() {
		c.drop("wrote a test for a branch of docs or configuration, which could only read them")
		return nil
	}
	executor, job, err := c.prepare(ctx, answer.Command, answer.Files, "the judge's probe")
	if err != nil {
		c.drop("proposed a probe that wasn't run: %v", err)
		return nil
	}
	runs := executor.RunProbe(ctx, evidence.ProbeRuns{Job: job, Untrusted: true, MustShowChange: !preserved || writes, MustHaveHeld: preserved})
	if c.err != nil || ctx.Err() != nil {
		return nil
	}
	return &evidence.JudgesProbe{Runs: runs, Written: answer.Files, Diff: executor.Diff()}
}

// findQuotation returns the first citation that meets a criterion about a document: text that the
// branch added to that document, or to a comment. It returns nil if there is none.
func (c *conversation) findQuotation(ctx context.Context, criterion evidence.ChosenProbe, answer judge.Answer) *evidence.Citation {
	if !criterion.Has(kinds.Docs) {
		c.drop("offered a quotation for %q, which is an outcome, and takes a run", criterion.Criterion.Text)
		return nil
	}
	for _, citation := range lists.Filter(c.check(ctx, answer.Evidence...), evidence.Citation.QuotesHead) {
		text, _ := c.file(ctx, citation.Path)
		citation.InComment = lang.Source{Path: citation.Path, Text: text}.IsComment(citation.Line, citation.Quote)
		switch {
		case !slices.ContainsFunc(criterion.Parts, func(p kinds.Part) bool { return rules.QuotationFits(c.known, p, citation) }):
			c.drop("quoted %s, which isn't the document that the criterion is about", citation.Path)
		case !wroteAnyOf(c.known.Change.Diff, citation):
			c.drop("quoted %s:%d, which the branch didn't write", citation.Path, citation.Line)
		default:
			return &citation
		}
	}
	return nil
}

// audit asks whether the tests that the branch or wavegate chose exercise their criteria. A doubt counts only if
// it cites a line of a test.
func (s *session) audit(ctx context.Context, indexes []int) *conversation {
	data := s.prompt()
	data.Items = numbered(lists.Map(indexes, func(i int) string {
		chosen := s.known.Probes.Chosen[i]
		test, _ := rules.NeedsAudit(s.known, chosen)
		return fmt.Sprintf("Criterion: %s\nIts probe: %s", chosen.Criterion.Text, test)
	}))
	answer, c := s.converse(ctx, judge.Auditor, data)

	quotesTest := func(citation evidence.Citation) bool {
		return citation.QuotesHead() && s.known.Change.Diff.HoldsTests(citation.Path)
	}
	for n, item := range answer.Items {
		if item.Result != "does-not" {
			continue
		}
		if citations := lists.Filter(c.check(ctx, item.Evidence...), quotesTest); len(citations) > 0 {
			c.opinion.Doubts = append(c.opinion.Doubts, evidence.Reasoning{Criterion: indexes[n], Reason: item.Reason, Citations: citations})
		} else {
			c.drop("doubted the test of criterion %d, and cited no line of it: %s", indexes[n]+1, strings.TrimSuffix(item.Reason, "."))
		}
	}
	return c
}
