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
	step judge.Step // if it is one
}

func (x exhibit) isCitation() bool { return x.Step == "" && x.Standing == "" }

// accuses reports whether the exhibit could show that something is wrong. A run that passed can't.
func (x exhibit) accuses() bool { return x.Standing == "" && (x.step.Tool != "probe" || x.step.Failed) }

func (x exhibit) String() string {
	result, _, _ := strings.Cut(x.step.Result, "\n")
	switch {
	case x.Standing != "":
		return fmt.Sprintf("the maintainers' %s: %q", x.Standing, x.Quote)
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
			if x.Path, x.Line = "", 0; !quotes(e.docket.Standing[x.Standing].Words, x.Quote) {
				e.drop("quoted %.120q, which the maintainers' %.40s doesn't say", x.Quote, x.Standing)
				continue
			}
		default:
			x.Path = cleanPath(x.Path)
			if text, err := e.file(ctx, x.Path); err != nil || !startsAt(text, x.Line, x.Quote) {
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

// startsAt reports whether the quote starts on that very line. Only its spacing may differ.
func startsAt(text string, line int, quote string) bool {
	lines := strings.Split(text, "\n")
	if line < 1 || line > len(lines) {
		return false
	}
	at := strings.Index(squeeze(strings.Join(lines[line-1:min(line+40, len(lines))], "\n")), squeeze(quote))
	return len(squeeze(quote)) >= shortestQuote && at >= 0 && at < len(squeeze(lines[line-1]))
}

// blockFrom is the severity from which a block stops the row.
const blockFrom = 7

// weigh keeps each finding in the judge's own words. Its evidence decides what it does to the verdict.
func (e *examiner) weigh(ctx context.Context, findings []judge.Finding) {
	for _, said := range findings {
		e.admit(said, e.check(ctx, said.Evidence...))
	}
}

func (e *examiner) admit(said judge.Finding, exhibits []exhibit) {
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
	if at := slices.IndexFunc(exhibits, exhibit.isCitation); at >= 0 {
		place = exhibits[at]
	}
	// A model words things anew each time, so the key goes by the place, and a waiver outlasts the wording.
	finding := found(rule, string(e.Role)+" "+place.Path, fmt.Sprintf("The judge, as the %s (%s, %d): %s %s", e.Role, said.Position, said.Severity, said.Message, backing),
		cmp.Or(said.Recommendation, "Look at it yourself.")).at(place.Path, place.Line)
	finding.Severity = said.Severity
	for _, x := range exhibits {
		if _, output, _ := strings.Cut(x.step.Result, "\n"); x.step.Failed {
			finding.Output = clip(output, 4000)
		}
	}
	e.findings = append(e.findings, finding)
}
