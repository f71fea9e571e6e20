package consult

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/judge"
	"wavegate/review/internal/record"
	"wavegate/review/internal/rules"
)

// compareForm holds the change against a vendor's documented form. That counts only with a source
// which this conversation opened.
func (s *session) compareForm(ctx context.Context) *conversation {
	data := s.prompt()
	data.Hosts, data.WhyCompared = s.Judge.Hosts, append(rules.DeferredCore(s.known), s.known.Task.Report.AsksForForm()...)
	answer, c := s.converse(ctx, judge.Comparer, data)

	comparison := &evidence.Comparison{Trigger: string(rules.WhyCompareForm(s.known)), Sources: c.checkSources(answer.Sources)}
	if len(comparison.Sources) == 0 {
		for _, said := range answer.Divergences {
			c.drop("saw a divergence, and had no source for it: %s", strings.TrimSuffix(said.Description, "."))
		}
		return c
	}
	for _, said := range answer.Divergences {
		said.Path = cleanPath(said.Path)
		divergence := record.Divergence{Description: said.Description, Deliberate: c.isExplained(ctx, said)}
		comparison.Divergences = append(comparison.Divergences, evidence.Divergence{Divergence: divergence, Path: said.Path, Line: said.Line})
	}
	c.opinion.Comparison = comparison
	return c
}

// checkSources returns the named documents that the judge did open, and that the branch didn't change.
func (c *conversation) checkSources(names []string) (sources []record.Source) {
	for _, name := range lists.Unique(names) {
		switch source := cmp.Or(c.opened[name], c.opened[cleanPath(name)]); {
		case source.Name == "":
			c.drop("named the source %.200q, which this review never opened", name)
		case c.known.Change.Diff.File(source.Name) != nil:
			c.drop("named the source %s, which the branch itself changed", source.Name)
		default:
			sources = append(sources, source)
		}
	}
	return sources
}

// isExplained reports whether the cited comment is there, is a comment, and stands at the divergence.
func (c *conversation) isExplained(ctx context.Context, said judge.Divergence) bool {
	const above, below = 8, 1
	if said.Comment == nil {
		return false
	}
	said.Comment.Path = cmp.Or(said.Comment.Path, said.Path)
	return slices.ContainsFunc(c.check(ctx, *said.Comment), func(comment evidence.Citation) bool {
		if !comment.QuotesHead() || comment.Path != said.Path || comment.Line < said.Line-above || comment.Line > said.Line+below {
			return false
		}
		text, _ := c.file(ctx, comment.Path)
		return lang.Source{Path: comment.Path, Text: text}.IsComment(comment.Line, comment.Quote)
	})
}
