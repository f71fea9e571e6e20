package consult

import (
	"context"
	"slices"
	"strings"

	"wavegate/internal/words"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/judge"
)

// check returns those of the judge's citations that wavegate finds for itself, and drops the rest.
func (c *conversation) check(ctx context.Context, cited ...judge.Evidence) (checked evidence.Citations) {
	for _, one := range cited {
		citation, found := evidence.Citation{Evidence: one}, false
		switch {
		case one.Step != "":
			found = c.findStep(&citation)
		case one.Standing != "":
			found = c.findMaintainersWords(&citation)
		default:
			found = c.findInFile(ctx, &citation)
		}
		if found {
			checked = append(checked, citation)
		}
	}
	return checked
}

// findStep fills in the search or the run that is cited.
func (c *conversation) findStep(citation *evidence.Citation) bool {
	steps := slices.Concat(c.opinion.Steps, c.data.Runs)
	at := slices.IndexFunc(steps, func(step judge.Step) bool { return step.ID == citation.Step })
	if at < 0 || steps[at].Refused || (steps[at].Tool != "search" && steps[at].Tool != "probe") {
		c.drop("cited the step %.20q, which is no search or run that showed anything", citation.Step)
		return false
	}
	citation.Used, citation.Path, citation.Line, citation.Standing = steps[at], "", 0, ""
	return true
}

func (c *conversation) findMaintainersWords(citation *evidence.Citation) bool {
	said := c.data.Maintainers[citation.Standing].Words
	if c.opinion.Role == judge.Prover && citation.Standing == "issue" {
		said = c.data.Issue
	}
	if !quotes(said, citation.Quote) {
		c.drop("quoted %.120q, which the maintainers' %.40s doesn't say", citation.Quote, citation.Standing)
		return false
	}
	citation.Path, citation.Line = "", 0
	return true
}

// findInFile fills in the lines that are quoted: of the head, or else of what the branch removed.
func (c *conversation) findInFile(ctx context.Context, citation *evidence.Citation) bool {
	citation.Path = cleanPath(citation.Path)
	text, _ := c.file(ctx, citation.Path)
	citation.Lines = quotedLines(text, citation.Line, citation.Quote)
	switch {
	case citation.Lines != nil:
	case removes(c.known.Change.Diff, citation.Path, citation.Quote):
		citation.Lines, citation.Removed, citation.Line = []string{citation.Quote}, true, 0
	default:
		c.drop("cited %.120q at %.200s:%d, and it isn't there", citation.Quote, citation.Path, citation.Line)
		return false
	}
	return true
}

// shortestQuote keeps a brace or a word, which could be found anywhere, from counting as a citation.
const shortestQuote = 6

// quotes reports whether a text holds a quotation. Only its spacing may differ.
func quotes(text, quote string) bool {
	quote = words.SingleSpaced(quote)
	return len(quote) >= shortestQuote && strings.Contains(words.SingleSpaced(text), quote)
}

// quotedLines returns the lines that a quotation spans, if it starts on that very line.
func quotedLines(text string, line int, quote string) []string {
	const most = 40
	lines, quote := strings.Split(text, "\n"), words.SingleSpaced(quote)
	if line < 1 || line > len(lines) || len(quote) < shortestQuote {
		return nil
	}
	for end := line; end <= min(line+most, len(lines)); end++ {
		at := strings.Index(words.SingleSpaced(strings.Join(lines[line-1:end], "\n")), quote)
		if at >= 0 && at < len(words.SingleSpaced(lines[line-1])) {
			return lines[line-1 : end]
		}
	}
	return nil
}

// removes reports whether the branch took the quoted text out of a file.
func removes(d *change.Diff, path, quote string) bool {
	return d.Has(func(f *change.File) bool {
		return slices.Contains(f.Paths(), path) &&
			quotes(strings.Join(f.Removed(), "\n"), quote) && !quotes(strings.Join(f.Added(), "\n"), quote)
	})
}

// wroteAnyOf reports whether the branch added some text within the lines that a citation spans.
func wroteAnyOf(d *change.Diff, citation evidence.Citation) bool {
	return d.Has(func(f *change.File) bool {
		for _, hunk := range f.Hunks {
			first, end := max(citation.Line-hunk.Line, 0), min(citation.Line+len(citation.Lines)-hunk.Line, len(hunk.Added))
			if f.Path == citation.Path && first < end && strings.TrimSpace(strings.Join(hunk.Added[first:end], "")) != "" {
				return true
			}
		}
		return false
	})
}
