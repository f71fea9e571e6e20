package rules

import (
	"testing"

	"wavegate/review/internal/evidence"
	"wavegate/review/internal/judge"
	"wavegate/review/internal/record"
)

var (
	quotedLine  = evidence.Citation{Evidence: judge.Evidence{Path: "shop.py", Line: 2, Quote: "max(n, 0)"}}
	quotedWords = evidence.Citation{Evidence: judge.Evidence{Standing: "expectations", Quote: "Never clamp"}}
	passedRun   = evidence.Citation{Evidence: judge.Evidence{Step: "s1"}, Used: judge.Step{Call: judge.Call{Tool: "probe"}}}
)

func says(role judge.Role, o evidence.Opinion) func(*evidence.Evidence) {
	o.Role = role
	return func(e *evidence.Evidence) { e.Judge = &evidence.Judge{Opinions: []evidence.Opinion{o}} }
}

func objects(role judge.Role, severity int, citations ...evidence.Citation) func(*evidence.Evidence) {
	said := judge.Finding{Severity: severity, Position: judge.Block, Message: "It is wrong."}
	return says(role, evidence.Opinion{Objections: []evidence.Objection{{Finding: said, Citations: citations}}})
}

func TestCitationsDecideWhatTheJudgesWordsDo(t *testing.T) {
	claims := func(result string, citations ...evidence.Citation) *evidence.Evidence {
		reply := evidence.Reply{Item: judge.Item{Result: result, Severity: 8}, Citations: citations}
		return seen(fix, says(judge.Adversary, evidence.Opinion{Claims: []evidence.Claim{{Text: "It is fast", Reply: reply}}}))
	}
	answers := func(citations ...evidence.Citation) *evidence.Evidence {
		reply := evidence.Reply{Item: judge.Item{Result: "fine"}, Citations: citations}
		return seen(fix, says(judge.CrossVerifier, evidence.Opinion{Hints: map[string]evidence.Reply{"Look": reply}}),
			func(e *evidence.Evidence) { e.Subject.Hints = []string{"Look"} })
	}
	const blocks, remark = "changes-requested judge-block", "approve judge-remark"
	comparison := &evidence.Comparison{Sources: []record.Source{{Name: "spec"}}, Divergences: []evidence.Divergence{{Path: "shop.py", Line: 2}}}
	asksForm := reports(`{"documentedForm": "the spec"}`)
	decideAll(t, []row{
		{"grave and cited", seen(fix, objects(judge.CrossVerifier, 7, quotedLine)), blocks, `shop.py:2 The judge, as the cross-verifier (block, 7): It is wrong.`},
		{"less grave", seen(fix, objects(judge.CrossVerifier, 6, quotedLine)), "approve judge-revise", ""},
		{"uncited", seen(fix, objects(judge.CrossVerifier, 10)), remark, "No evidence for it checked out."},
		{"a run that passed", seen(fix, objects(judge.CrossVerifier, 10, passedRun)), remark, ""},
		{"the oracle's own taste", seen(fix, objects(judge.Oracle, 10, quotedLine)), remark, ""},
		{"the maintainers' taste", seen(fix, objects(judge.Oracle, 10, quotedLine, quotedWords)), blocks, ""},
		{"a judge that failed", seen(fix, objects(judge.CrossVerifier, 10, quotedLine), func(e *evidence.Evidence) { e.Judge.Failure = "no tokens" }), "inconclusive", "counts: no tokens."},
		{"a claim is disproven", claims("disproven", quotedLine), blocks, `"It is fast" is disproven`},
		{"a claim is only denied", claims("disproven", passedRun), remark, "nothing that it cited shows that"},
		{"a claim is confirmed", claims("confirmed", passedRun), "approve", ""},
		{"a hint is settled", answers(quotedLine), "approve hint", "hint advice"},
		{"a hint is waved through", answers(), "approve hint", "hint disclosure"},
		{"no expectations", seen(fix, says(judge.Oracle, evidence.Opinion{MissingExpectations: "RULES.md"})), "approve hint", "no text at RULES.md"},
		{"no comparison", seen(fix, asksForm), "approve documented-form", "The report asks"},
		{"a comparison", seen(fix, asksForm, says(judge.Comparer, evidence.Opinion{Comparison: comparison})), "approve divergence", "shop.py:2"},
	})
}

func TestTheJudgeOnCriteria(t *testing.T) {
	proves := func(criterion string, proof evidence.Proof) *evidence.Evidence {
		e := seen(fix, asks(criteriaList(criterion), ""), says(judge.Prover, evidence.Opinion{Proof: &proof}))
		if proof.Probe != nil {
			proof.Probe.Diff = e.Change.Diff
		}
		return e
	}
	writes := func(p evidence.ProbeRuns) evidence.Proof {
		return evidence.Proof{Probe: &evidence.JudgesProbe{Runs: p, Written: []record.WrittenFile{{Path: "test_new.py"}}}}
	}
	noVerify := func(e *evidence.Evidence) *evidence.Evidence {
		e.Results.Checks = nil
		return e
	}
	passesOnBoth := evidence.ProbeRuns{Head: ran("test_new"), Control: ran("test_new")}
	doubted := seen(fix, asks(criteriaList(refunds), provesNew), probed(shown),
		says(judge.Auditor, evidence.Opinion{Doubts: []evidence.Reasoning{{Reason: "It never refunds.", Citations: evidence.Citations{quotedLine}}}}))
	after := func(earlier *evidence.Evidence) func(*evidence.Evidence) {
		return func(e *evidence.Evidence) { e.Subject.Previous = Decide(earlier) }
	}
	decideAll(t, []row{
		{"a probe that shows it", proves(refunds, writes(shown)), "approve", "written by the judge, passes at the head"},
		{"a tautology", proves(refunds, writes(passesOnBoth)), unproven, "on the control too"},
		{"a probe that fails", proves(refunds, writes(evidence.ProbeRuns{Head: ran("!test_new")})), "changes-requested criterion-failed", ""},
		{"a probe that doesn't build", proves(refunds, writes(evidence.ProbeRuns{Head: doesntBuild})), unproven, "didn't get as far"},
		{"a probe that names no test", proves(refunds, writes(evidence.ProbeRuns{Head: exitsZero, Control: exitsOne})), unproven, "shows no test"},
		{"something kept", noVerify(proves(refunds+" (preserved)", writes(passesOnBoth))), "approve weak-evidence", "as an empty test would"},
		{"no proof", proves(refunds, evidence.Proof{NoneFound: new("Too vague.")}), unproven, "found no proof: Too vague."},
		{"unmeetable", proves(refunds, evidence.Proof{Unmeetable: &evidence.Reasoning{}}), "questions-blocking criterion-unmeetable criterion-unproven", ""},
		{"a doubt", doubted, unproven, "It never refunds."},
		{"a doubt stands", seen(fix, asks(criteriaList(refunds), provesNew), probed(shown), after(doubted)), unproven, "It never refunds."},
		{"a block stands", seen(fix, after(seen(fix, objects(judge.CrossVerifier, 9, quotedLine)))), "changes-requested judge-block", ""},
		{"until the change changes", seen(files{"a.py": "a\n"}, after(seen(fix, objects(judge.CrossVerifier, 9, quotedLine)))), "approve", ""},
		{"the adversary's doesn't", seen(fix, after(seen(fix, objects(judge.Adversary, 9, quotedLine)))), "approve", ""},
	})
}

func TestAQuotationMeetsOnlyThePartAboutADocument(t *testing.T) {
	edits := fixAnd("README.md", "Money goes back for free.\n")
	quotes := func(path string) func(*evidence.Evidence) {
		quoted := evidence.Citation{Evidence: judge.Evidence{Path: path, Line: 1, Quote: "for free"}}
		return says(judge.Prover, evidence.Opinion{Proof: &evidence.Proof{Quotation: &quoted}})
	}
	const docs, both = "The README explains the refund policy", "Refunds cost nothing, and the README explains the refund policy"
	decideAll(t, []row{
		{"no quotation", seen(edits, requires(docs)), unproven, "about something else"},
		{"a quotation", seen(edits, requires(docs), quotes("README.md")), "approve", `The judge quotes README.md:1: "for free"`},
		{"from the source", seen(edits, requires(docs), quotes("shop.py")), unproven, ""},
		{"one part of two", seen(edits, requires(both), quotes("README.md")), unproven, "(docs) The judge quotes"},
		{"both parts", seen(edits, requires(both), witnessed("test_new"), quotes("README.md")), "approve", "(behaviour) The test `test_new`"},
	})
}

func TestTheJudgeHasNoSayOverARunThatFailed(t *testing.T) {
	for name, c := range map[string]struct {
		e             *evidence.Evidence
		open, audited bool
	}{
		"no probe":          {seen(fix, asks(criteriaList(refunds), "")), true, false},
		"a proof":           {seen(fix, asks(criteriaList(refunds), provesNew), probed(shown)), false, true},
		"a flaky probe":     {seen(fix, asks(criteriaList(refunds), provesNew), probed(evidence.ProbeRuns{Head: failsAtOnce})), false, false},
		"the issue's probe": {seen(fix, asks(criteriaList(refunds+" probe: `a`"), ""), probed(evidence.ProbeRuns{Head: ran("")})), false, false},
		"verify failed":     {seen(fix, asks(criteriaList("It stays (preserved)"), ""), check(evidence.Check{Head: ran("!a"), Anchor: ran("a")})), false, false},
	} {
		chosen := c.e.Probes.Chosen[0]
		_, audited := NeedsAudit(c.e, chosen)
		if _, open := OpenToJudge(c.e, chosen); open != c.open || audited != c.audited {
			t.Errorf("%s: want open=%v, audited=%v", name, c.open, c.audited)
		}
	}
}
