package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"wavegate/review/internal/judge"
)

// examiner serves one hearing: it runs the tools, and then checks the answer against what they showed.
type examiner struct {
	*court
	*opinion
	docket docket
	opened map[string]Source
	pages  int
}

func (e *examiner) drop(format string, args ...any) {
	e.dropped = append(e.dropped, fmt.Sprintf("As the %s, the judge %s.", e.Role, fmt.Sprintf(format, args...)))
}

// exhibit is a piece of evidence that checked out.
type exhibit struct {
	judge.Evidence
	step    judge.Step // if it is one
	lines   []string   // those that a quotation spans
	removed bool       // the branch took them out
}

// isCitation reports whether it is text of the head.
func (x exhibit) isCitation() bool { return x.Step == "" && x.Standing == "" && !x.removed }

// accuses reports whether the exhibit could show that something is wrong. A run that passed can't.
func (x exhibit) accuses() bool { return x.Standing == "" && (x.step.Tool != "probe" || x.step.Failed) }

func (x exhibit) String() string {
	result, _, _ := strings.Cut(x.step.Result, "\n")
	switch {
	case x.Standing != "":
		return fmt.Sprintf("the maintainers' %s: %q", x.Standing, x.Quote)
	case x.removed:
		return fmt.Sprintf("removed from %s: %q", x.Path, x.Quote)
	case x.step.Tool == "search":
		return fmt.Sprintf("a search for %q: %s", x.step.Text, result)
	case x.step.Tool == "probe":
		return fmt.Sprintf("`%s`: %s", x.step.Command, result)
	}
	return fmt.Sprintf("%s:%d: %q", x.Path, x.Line, x.Quote)
}

func cite(exhibits []exhibit) string {
	var texts []string
	for _, x := range exhibits {
		texts = append(texts, x.String())
	}
	return strings.Join(texts, "; ")
}

// check returns the evidence that wavegate finds for itself, and notes the rest as dropped.
func (e *examiner) check(ctx context.Context, evidence ...judge.Evidence) (exhibits []exhibit) {
	for _, cited := range evidence {
		x := exhibit{Evidence: cited}
		switch {
		case x.Step != "":
			steps := slices.Concat(e.Steps, e.docket.Runs)
			if at := slices.IndexFunc(steps, func(s judge.Step) bool { return s.ID == x.Step }); at >= 0 {
				x.step, x.Path, x.Line, x.Standing = steps[at], "", 0, ""
			}
			if x.step.Refused || (x.step.Tool != "search" && x.step.Tool != "probe") {
				e.drop("cited the step %.20q, which is no search or run that showed anything", x.Step)
				continue
			}
		case x.Standing != "":
			words := e.docket.Standing[x.Standing].Words
			if e.Role == judge.Prover && x.Standing == "issue" {
				words = e.docket.Issue
			}
			if x.Path, x.Line = "", 0; !quotes(words, x.Quote) {
				e.drop("quoted %.120q, which the maintainers' %.40s doesn't say", x.Quote, x.Standing)
				continue
			}
		default:
			x.Path = cleanPath(x.Path)
			text, _ := e.file(ctx, x.Path)
			if x.lines = spanned(text, x.Line, x.Quote); x.lines == nil && e.facts.diff.removes(x.Path, x.Quote) {
				x.lines, x.removed, x.Line = []string{x.Quote}, true, 0
			} else if x.lines == nil {
				e.drop("cited %.120q at %.200s:%d, and it isn't there", x.Quote, x.Path, x.Line)
				continue
			}
		}
		exhibits = append(exhibits, x)
	}
	return exhibits
}

// shortestQuote keeps a brace or a word, which could be found anywhere, from counting as a citation.
const shortestQuote = 6

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func quotes(text, quote string) bool {
	return len(squeeze(quote)) >= shortestQuote && strings.Contains(squeeze(text), squeeze(quote))
}

// spanned returns the lines of a quote, if it starts on that very line. Only its spacing may differ.
func spanned(text string, line int, quote string) []string {
	const most = 40
	lines := strings.Split(text, "\n")
	if line < 1 || line > len(lines) || len(squeeze(quote)) < shortestQuote {
		return nil
	}
	for end := line; end <= min(line+most, len(lines)); end++ {
		if at := strings.Index(squeeze(strings.Join(lines[line-1:end], "\n")), squeeze(quote)); at >= 0 && at < len(squeeze(lines[line-1])) {
			return lines[line-1 : end]
		}
	}
	return nil
}

// removes reports whether the branch took the quoted text out of a file.
func (d *diff) removes(path, quote string) bool {
	return d.has(func(f *file) bool {
		return slices.Contains(f.Paths(), path) && quotes(strings.Join(f.removed(), "\n"), quote) && !quotes(strings.Join(f.added(), "\n"), quote)
	})
}

// blockFrom is the severity from which a block stops the row.
const blockFrom = 7

// weigh keeps each finding in the judge's own words. Its evidence decides what it does to the verdict.
func (e *examiner) weigh(ctx context.Context, findings []judge.Finding) {
	for _, said := range findings {
		e.admit(said, "", e.check(ctx, said.Evidence...))
	}
}

func (e *examiner) admit(said judge.Finding, about string, exhibits []exhibit) {
	stands := slices.ContainsFunc(exhibits, exhibit.accuses)
	if e.Role == judge.Oracle { // or it would only be the model's own taste
		stands = stands && slices.ContainsFunc(exhibits, func(x exhibit) bool { return x.Standing != "" })
	}
	rule, backing := ruleJudgeRemark, "Evidence: "+cite(exhibits)+"."
	switch {
	case !stands:
		backing = "No evidence for it checked out."
	case said.Position == judge.Block && said.Severity >= blockFrom:
		rule = ruleJudgeBlock
	case said.Position != judge.Proceed:
		rule = ruleJudgeRevise
	}
	var place exhibit
	if at := slices.IndexFunc(exhibits, func(x exhibit) bool { return x.Path != "" }); at >= 0 {
		place = exhibits[at]
	}
	// A model words things anew each time, so the key goes by the evidence, and a waiver outlasts the wording.
	for _, x := range exhibits {
		about += " " + squeeze(strings.Join(slices.Concat([]string{x.Path, x.step.Text, x.step.Command}, x.lines), " "))
	}
	finding := found(rule, string(e.Role)+about, fmt.Sprintf("%s (%s, %d): %s %s", speaking(e.Role), said.Position, said.Severity, said.Message, backing),
		cmp.Or(said.Recommendation, "Look at it yourself.")).at(place.Path, place.Line)
	finding.Severity = said.Severity
	for _, x := range exhibits {
		if _, output, _ := strings.Cut(x.step.Result, "\n"); x.step.Failed {
			finding.Output = clip(output, 4000)
		}
	}
	e.findings = append(e.findings, finding)
}
