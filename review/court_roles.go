package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/review/internal/judge"
	"wavegate/review/internal/source"
)

// crossVerify shows the judge the intent and the diff, and nothing that the worker said of them. A second
// opinion reads the files from the other end, since a long diff is cut.
func (c *court) crossVerify(ctx context.Context, second bool) *opinion {
	d, hints := c.docket(), c.facts.request.Hints
	if d.Items = numbered(hints); second {
		files := slices.Clone(c.facts.diff.files)
		slices.Reverse(files)
		d.Diff = patch(files)
	}
	answer, e := c.hear(ctx, judge.CrossVerifier, d)
	e.weigh(ctx, answer.Findings)
	e.hints = map[string]hintAnswer{}
	for n, item := range answer.Items {
		exhibits := e.check(ctx, item.Evidence...)
		e.hints[hints[n]] = hintAnswer{
			fmt.Sprintf(" The judge (%s): %s Evidence: %s.", item.Result, item.Reason, cmp.Or(cite(exhibits), "none that checked out")),
			item.Result == "fine" && len(exhibits) > 0 && !slices.ContainsFunc(exhibits, func(x exhibit) bool { return x.step.Failed }),
		}
	}
	return e.opinion
}

// challenge has the judge try to disprove each claim of the report.
func (c *court) challenge(ctx context.Context) *opinion {
	d, claims := c.docket(), c.facts.report.Claims()
	d.Items = numbered(claims)
	for _, check := range c.facts.lab.checks {
		if len(check.head) > 0 {
			last := check.head.last()
			d.Runs = append(d.Runs, judge.Step{
				ID: fmt.Sprint("r", len(d.Runs)+1), Call: judge.Call{Tool: "probe", Command: check.step.Run},
				Result: last.String() + "\n" + clip(last.Output, 2000), Failed: check.head.failed(), Refused: last.MissingTool != "",
			})
		}
	}
	answer, e := c.hear(ctx, judge.Adversary, d)
	e.weigh(ctx, answer.Findings)
	for n, item := range answer.Items {
		exhibits := e.check(ctx, item.Evidence...)
		claim := Claim{claims[n], item.Result, item.Reason, cite(exhibits)}
		switch {
		case item.Result == "disproven" && slices.ContainsFunc(exhibits, exhibit.accuses):
			said := judge.Finding{Severity: cmp.Or(item.Severity, blockFrom-1), Position: judge.Revise, Recommendation: "Make the claim true, or take it out of the report."}
			if said.Message = fmt.Sprintf("The report's claim %q is disproven. %s", claims[n], item.Reason); said.Severity >= blockFrom {
				said.Position = judge.Block
			}
			e.admit(said, claims[n], exhibits)
		case item.Result == "disproven" || !slices.ContainsFunc(exhibits, func(x exhibit) bool { return !x.step.Failed }):
			claim.Result = "unchecked"
			e.findings = append(e.findings, found(ruleJudgeRemark, "claim "+claims[n],
				fmt.Sprintf("The judge calls the report's claim %q %s, and nothing that it cited shows that. %s", claims[n], item.Result, item.Reason), "Don't rely on the claim."))
		}
		e.claims = append(e.claims, claim)
	}
	return e.opinion
}

// consultOracle holds the change against the maintainers' words, which no branch can have written.
func (c *court) consultOracle(ctx context.Context, defaultTip gitops.OID) *opinion {
	d := c.docket()
	d.Standing = map[string]Precedent{}
	for i, precedent := range c.judge.Precedents {
		precedent.Words = clip(precedent.Words, 1000)
		d.Standing[fmt.Sprint("precedent ", i+1)] = precedent
	}
	var unread []Finding
	if name := c.facts.policy.Expectations; name != "" {
		content, exists, err := c.repo.ReadFile(ctx, defaultTip, name)
		if err != nil {
			return &opinion{Hearing: Hearing{Role: judge.Oracle}, err: err}
		}
		if text, err := (File{Name: name, Content: content}).Text(); err == nil && exists {
			d.Standing["expectations"] = Precedent{Words: clip(text, longestPart)}
		} else { // blocking would block the branch that adds it too
			unread = append(unread, found(ruleHint, "expectations", fmt.Sprintf("The change wasn't held against the policy's expectations: the default branch has no text at %s.", name), "Add that file, or correct the policy."))
		}
	}
	answer, e := c.hear(ctx, judge.Oracle, d)
	e.findings = unread
	e.weigh(ctx, answer.Findings)
	return e.opinion
}

// compare holds the change against a vendor's documented form, from sources that this hearing opened.
func (c *court) compare(ctx context.Context) *opinion {
	d := c.docket()
	d.Hosts, d.Why = c.judge.Hosts, append(c.facts.deferredCore(), c.facts.report.AsksForForm()...)
	answer, e := c.hear(ctx, judge.Comparer, d)
	comparison := &Comparison{Trigger: c.facts.formTrigger(), Divergences: []Divergence{}}
	for _, name := range unique(answer.Sources) {
		switch s := cmp.Or(e.opened[name], e.opened[cleanPath(name)]); {
		case s.Name == "":
			e.drop("named the source %.200q, which this review never opened", name)
		case slices.Contains(c.facts.diff.paths(), s.Name):
			e.drop("named the source %s, which the branch itself changed", s.Name)
		default:
			e.sources, comparison.Sources = append(e.sources, s), append(comparison.Sources, s.Name+" (sha256:"+s.Digest+")")
		}
	}
	if len(e.sources) == 0 {
		for _, said := range answer.Divergences {
			e.drop("saw a divergence, and had no source for it: %s", strings.TrimSuffix(said.Description, "."))
		}
		return e.opinion
	}
	for _, said := range answer.Divergences {
		said.Path = cleanPath(said.Path)
		divergence := Divergence{said.Description, e.isExplained(ctx, said)}
		finding := found(ruleDivergence, said.Path+said.Description, "The change departs from the documented form: "+said.Description, "Follow the documented form, or say why not in a comment there.")
		if divergence.Deliberate {
			finding.Recommendation = "A comment there explains it."
		}
		if c.facts.diff.tree[said.Path].Exists() {
			finding = finding.at(said.Path, max(said.Line, 0))
		}
		e.findings, comparison.Divergences = append(e.findings, finding), append(comparison.Divergences, divergence)
	}
	e.comparison = comparison
	return e.opinion
}

// isExplained reports whether the cited comment is there, is a comment, and stands at the divergence.
func (e *examiner) isExplained(ctx context.Context, said judge.Divergence) bool {
	const above, below = 8, 1
	if said.Comment == nil {
		return false
	}
	said.Comment.Path = cmp.Or(said.Comment.Path, said.Path)
	return slices.ContainsFunc(e.check(ctx, *said.Comment), func(x exhibit) bool {
		if !x.isCitation() || x.Path != said.Path || x.Line < said.Line-above || x.Line > said.Line+below {
			return false
		}
		text, _ := e.file(ctx, x.Path)
		return source.IsComment(x.Path, text, x.Line, x.Quote)
	})
}
