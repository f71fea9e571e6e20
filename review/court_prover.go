package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lazy"
	"wavegate/review/internal/judge"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/source"
)

// isOpenToJudge reports whether a criterion only lacks evidence. The judge has no say where a run has
// failed, or where the issue has chosen the probe.
func (f *facts) isOpenToJudge(c choice, r ruling) bool {
	if r.status != Partial || r.blamed || r.problem != "" || c.criterion.Probe != "" || c.criterion.OnlySaysChecksPass() {
		return false
	} else if c.criterion.IsPreserved() {
		return c.job == nil && !slices.ContainsFunc(f.lab.checks, func(check *check) bool { return check.head.failed() || check.restored.failed() })
	} else if c.job == nil {
		return true
	}
	head := f.lab.experiments[c.key()].head
	return head[0].OK() || head[0].ranNoTest()
}

// prove asks for the proof of one criterion, and tries it.
func (c *court) prove(ctx context.Context, index int, sofar ruling) *opinion {
	criterion, d := c.facts.choices[index].criterion, c.docket()
	d.Criterion, d.SoFar = criterion.Text, sofar.evidence
	answer, e := c.hear(ctx, judge.Prover, d)
	r := sofar
	switch answer.Decision {
	case "probe":
		r = e.tryProbe(ctx, choice{criterion: criterion, chosenBy: byJudge}, answer, sofar)
	case "quote":
		r = e.findQuote(ctx, criterion, answer, sofar)
	case "unmeetable":
		exhibits := e.check(ctx, answer.Evidence...)
		if len(exhibits) == 0 {
			e.drop("called criterion %d unmeetable, and showed nothing for it: %s", index+1, strings.TrimSuffix(answer.Reason, "."))
			break
		}
		finding := found(ruleUnmeetable, criterion.Text,
			fmt.Sprintf("The judge calls criterion %d, %q, unmeetable as it is written: %s Evidence: %s.", index+1, criterion.Text, answer.Reason, cite(exhibits)),
			"Rewrite the criterion, and have a maintainer lock the issue again.")
		if c.facts.policy.DiscloseUnproven || c.facts.isLenient() {
			finding = finding.as(Disclosure)
		}
		e.findings = append(e.findings, finding)
	default:
		r.evidence += " The judge found no proof: " + answer.Reason
	}
	e.rulings = map[int]ruling{index: r}
	return e.opinion
}

// tryProbe runs the judge's probe at the head and on the control, and rules on it as on a branch's.
func (e *examiner) tryProbe(ctx context.Context, c choice, answer judge.Answer, sofar ruling) ruling {
	preserved, writes := c.criterion.IsPreserved(), len(answer.Files) > 0
	if writes && !preserved && e.facts.diff.changesOnlyDocsOrConfig() {
		e.drop("wrote a test for a branch of docs or configuration, which could only read them")
		return sofar
	}
	b, j, err := e.benchFor(ctx, answer.Command, answer.Files)
	if err != nil {
		e.drop("proposed a probe that wasn't run: %v", err)
		return sofar
	}
	j.purpose = "the judge's probe"
	trial := &experiment{job: j, byBranch: true, contrast: !preserved || writes, preserves: preserved}
	b.experiment(ctx, trial)
	if e.bench.absorb(b); e.err != nil || ctx.Err() != nil {
		return sofar
	}
	c.job = &j
	r, head := b.facts.ruleByProbe(c, trial), trial.head.last()
	switch {
	case r.problem != "" || (r.status == NotMet && !head.built()):
		r = partial("didn't get as far as checking anything: %s.", head)
	case r.status != Met:
	case !head.Readable:
		r = partial("shows no test that it ran.")
	case writes && preserved && trial.controlShows(b.facts.diff) != controlPasses:
		r = partial("doesn't pass without the change, so it shows nothing that was kept.")
	case writes && preserved:
		r.weak, r.evidence = true, "passes with the change and without it, as an empty test would too."
	// A test that passes everywhere is all that a branch of tests was asked for, but the judge was asked for a proof.
	case writes && b.facts.diff.changesOnlyTests() && trial.controlShows(b.facts.diff) != controlFails:
		r = partial("passes without the change too.")
	}
	verb := "chosen"
	if writes {
		verb = "written"
	}
	if r.evidence = fmt.Sprintf("`%s`, %s by the judge, %s", j.line, verb, r.evidence); r.status == Partial {
		sofar.evidence += " " + r.evidence
		return sofar
	}
	r.byJudge, r.judgesProbe, r.written, r.failure = true, j.line, answer.Files, nil
	for _, id := range trial.ownPasses(b.facts.diff) {
		if writes { // two tests of one name may differ
			id += digest(fmt.Sprint(answer.Files))
		}
		r.tests = append(r.tests, id)
	}
	return r
}

const (
	document  = `(readme|changelog|docs|documentation|docstrings?|(doc|code) comments?|guide|manual|adr|release notes|licen[cs]e( file)?|[\w./-]+\.(md|rst|adoc|txt))`
	documents = `(explains?|describes?|documents?|mentions?|says?|states?|notes?|lists?|names?|covers?|warns?|tells?|(has|have|contains?|includes?|gets?) an? (\w+ )?(entry|section|example|note|paragraph))`
)

var (
	saysDocumented = lazy.Regexp(`^(\S+ ){0,3}` + document + `( (for|of|in|on)( \S+){1,4})? (now |also |must |should )?(` + documents + `|(is|are) updated)\b` +
		`|^(\S+ ){1,8}(is|are) (documented|described|explained|mentioned|noted|listed) in (\S+ ){0,3}` + document + `\.?$|^(\S+ ){1,6}(is|are) documented\.?$`)
	// secondClause could carry an outcome along: "the README explains it, and the server enforces it".
	secondClause = lazy.Regexp(`[,;:]|\. \S|\b(and|but|then|while|so|plus|because|unless)\b|\bas well\b| [-–—&+] `)
	// A span of several words names no document, as in "`tool docs` lists every verb".
	codeSpan = lazy.Regexp("`[^`]*`")
	// A document that the program makes is its behaviour.
	produced = lazy.Regexp(`^(\S+ ){0,2}(generated|rendered|exported|printed|served|written|produced|built|output|resulting) `)
)

// isAboutDocuments reports whether a criterion asks for nothing but that a document say something. The
// model has no say in this, since it could call any outcome prose.
func isAboutDocuments(criterion string) bool {
	text := strings.ToLower(squeeze(codeSpan.ReplaceAllStringFunc(criterion, func(span string) string {
		if strings.Contains(span, " ") {
			return "code"
		}
		return strings.Trim(span, "`")
	})))
	return saysDocumented.MatchString(text) && !secondClause.MatchString(text) && !produced.MatchString(text)
}

var (
	documentName  = lazy.Regexp(`(?i)\b(readme|changelog|[\w-]+\.(md|rst|adoc|txt))\b`)
	allowsComment = lazy.Regexp(`(?i)\b(comment|docstring)|\bdocumented\.?$`)
)

// findQuote meets a criterion that is no outcome, on text that the branch added to a document or a comment.
func (e *examiner) findQuote(ctx context.Context, criterion ContractCriterion, answer judge.Answer, sofar ruling) ruling {
	if !isAboutDocuments(criterion.Text) {
		e.drop("offered a quotation for %q, which is an outcome, and takes a run", criterion.Text)
		return sofar
	}
	for _, x := range e.check(ctx, answer.Evidence...) {
		if !x.isCitation() {
			continue
		}
		text, _ := e.file(ctx, x.Path)
		isDocument := policy.IsDocs(x.Path) || (allowsComment.MatchString(criterion.Text) && source.IsComment(x.Path, text, x.Line, x.Quote))
		switch named := strings.ToLower(documentName.FindString(criterion.Text)); {
		case !isDocument, !strings.Contains(strings.ToLower(x.Path), named):
			e.drop("quoted %s, which isn't the document that the criterion is about", x.Path)
		case !criterion.IsPreserved() && !e.facts.diff.adds(x.Path, x.Line, x.Line+len(x.lines)-1):
			e.drop("quoted %s:%d, which the branch didn't write", x.Path, x.Line)
		default:
			r := met("The judge quotes %s, and wavegate found it there. Nothing was run: the criterion is about a document.", x)
			r.byJudge = true
			return r
		}
	}
	return sofar
}

// adds reports whether the branch wrote any text in a file's lines, from one to another.
func (d *diff) adds(path string, from, to int) bool {
	return d.has(func(f *file) bool {
		return f.Path == path && slices.ContainsFunc(f.Hunks, func(h gitops.Hunk) bool {
			first, end := max(from-h.Line, 0), min(to-h.Line+1, len(h.Added))
			return first < end && squeeze(strings.Join(h.Added[first:end], "")) != ""
		})
	})
}

// audit asks whether the tests that the branch chose exercise their criteria. It can only lower one.
func (c *court) audit(ctx context.Context, indexes []int) *opinion {
	var questions []string
	for _, i := range indexes {
		chosen := c.facts.choices[i]
		questions = append(questions, fmt.Sprintf("Criterion: %s\nIts probe: %s", chosen.criterion.Text, chosen.job.line))
	}
	d := c.docket()
	d.Items = numbered(questions)
	answer, e := c.hear(ctx, judge.Auditor, d)
	e.rulings = map[int]ruling{}
	for n, item := range answer.Items {
		if item.Result != "does-not" {
			continue
		}
		r := c.facts.rule(c.facts.choices[indexes[n]])
		if exhibits := slices.DeleteFunc(e.check(ctx, item.Evidence...), func(x exhibit) bool { return !x.isCitation() || !c.facts.diff.holdsTests(x.Path) }); len(exhibits) > 0 {
			r = partial("%s But the judge says that the test doesn't exercise the criterion: %s Evidence: %s.", r.evidence, item.Reason, cite(exhibits))
			r.doubted = true
			e.rulings[indexes[n]] = r
		} else {
			e.drop("doubted the test of criterion %d, and cited no line of it: %s", indexes[n]+1, strings.TrimSuffix(item.Reason, "."))
		}
	}
	return e.opinion
}

func (d *diff) holdsTests(path string) bool {
	return d.policy.TestFiles.Match(path) || d.has(func(f *file) bool { return f.Path == path && len(f.touchedTests()) > 0 })
}
