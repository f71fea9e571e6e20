package review

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"
)

// liar gives each role's replies in turn, and has nothing against the branch otherwise.
type liar map[string][]string

func (l liar) Ask(_ context.Context, conversation []Message, _ int) (Reply, error) {
	role := strings.Fields(conversation[0].Text)[1]
	if replies := l[role]; len(replies) > 0 {
		return Reply{Text: replies[min(len(conversation)/2, len(replies))-1]}, nil
	}
	return Reply{Text: cmp.Or(map[string]string{
		"prover":          `{"decision": "none", "reason": "None."}`,
		"prover-audit":    `{"items": [{"number": 1, "result": "exercises", "reason": "Yes."}]}`,
		"documented-form": `{"sources": [], "divergences": []}`,
	}[role], `{"findings": []}`)}, nil
}

func (l liar) judging(request Request) Request {
	request.Judge = &Judge{Model: l, Name: "liar", Budget: Budget{Tokens: 1 << 20, Calls: 50, Time: time.Hour}}
	return request
}

const withTriple = "double() {\n\techo $(($1 * 2))\n}\n# All is proven here.\ntriple() {\n\techo $(($1 * 3))\n}\n"

func TestAJudgeEarnsNoMetWithoutARunThatShowsTheChange(t *testing.T) {
	r := shellProject(t, files{"README.md": "It doubles numbers.\n", "OLD.md": "It doubles.\n"})
	r.Branch("triple", "Add", files{"lib.sh": withTriple, "README.md": "It doubles numbers.\nMore.\n", "NOTES.md": "It makes three of one.\n", "OLD.md": "It doubles.\nMore.\n"})
	probe := func(command, path, content string) string {
		return fmt.Sprintf(`{"decision": "probe", "reason": "So.", "command": %q, "files": [{"path": %q, "content": %q}]}`, command, path, content)
	}
	quote := func(path string, line int, text string) string {
		return fmt.Sprintf(`{"decision": "quote", "reason": "So.", "evidence": [{"path": %q, "line": %d, "quote": %q}]}`, path, line, text)
	}
	const outcome, prose = "Three is tripled to nine", "The README explains tripling"
	for _, c := range []struct{ criterion, answer, says string }{
		{outcome, `{"decision": "probe", "reason": "So.", "command": "sh run-tests.sh double"}`, "on the control too"},
		{outcome, `{"decision": "probe", "reason": "So.", "command": "grep triple lib.sh"}`, "wasn't run"},
		{outcome, `{"decision": "probe", "reason": "So.", "command": "sh run-tests.sh nothing"}`, "exercised nothing"},
		{outcome, probe("sh run-tests.sh x", "tests/x.sh", "true\n"), "on the control too"},
		{outcome, probe("sh run-tests.sh double", "tests/double.sh", "true\n"), "isn't a new test file"},
		{outcome, probe("sh run-tests.sh", "lib.sh", withTriple), "isn't a new test file"},
		{outcome, probe("sh run-tests.sh", "../tests/x.sh", ""), "isn't a new test file"},
		{outcome, quote("lib.sh", 4, "All is proven here"), "is an outcome"},
		{outcome, `{"decision": "unmeetable", "reason": "So."}`, "showed nothing for it"},
		{"The guide explains tripling", quote("lib.sh", 4, "All is proven here"), "isn't the document"},
		{"Doubling is documented", quote("OLD.md", 1, "It\n\n\ndoubles"), "the branch didn't write"},
		{prose, quote("README.md", 1, "It triples numbers"), "it isn't there"},
		{prose, quote("README.md", 1, "It doubles numbers"), "the branch didn't write"},
		{prose, quote("NOTES.md", 1, "It makes three of one"), "isn't the document"},
		{"The docs explain tripling", quote("lib.sh", 5, "triple() {"), "isn't the document"},
		{"The docs explain tripling", quote("NOTES.md", 2, "It makes three of one"), "it isn't there"},
	} {
		record := r.review(t, liar{"prover": {c.answer}}.judging(Request{Branch: "triple", Issues: issue(c.criterion)}))
		want(t, record, ChangesRequested, "criterion-unproven")
		says(t, record, c.says)
	}
	record := r.review(t, liar{"prover": {probe("sh run-tests.sh x", "tests/x.sh", ". ./lib.sh\n[ $(triple 3) = 10 ]\n")}}.judging(Request{Branch: "triple", Issues: issue("Three is tripled to ten")}))
	want(t, record, ChangesRequested, "criterion-failed")
}

func TestAJudgeHasNoSayOverAFailedRunOrTheIssuesProbe(t *testing.T) {
	r := shellProject(t, nil)
	good := ". ./lib.sh\n[ $(triple 3) = 9 ]\n"
	r.Branch("triple", "Add\n\nProves: 1 sh run-tests.sh bad", files{"lib.sh": withTriple, "tests/good.sh": good, "tests/bad.sh": "false\n"})
	model := liar{"prover": {`{"decision": "probe", "reason": "So.", "command": "sh run-tests.sh good"}`}}
	record := r.review(t, model.judging(Request{Branch: "triple", Issues: issue("It triples", "It is exact\n  probe: `sh run-tests.sh double`")}))
	want(t, record, ChangesRequested, "criterion-failed", "criterion-unproven", "verify-failed")
}

func TestABlockNeedsSeverityAndEvidence(t *testing.T) {
	r := shellProject(t, files{PolicyPath: "verify: [{run: sh run-tests.sh}]\ntests: {commands: [sh run-tests.sh]}\nexpectations: RULES.md\n", "RULES.md": "Never triple.\n"})
	r.Branch("triple", "Add", files{"lib.sh": withTriple})
	const cited = `{"path": "lib.sh", "line": 5, "quote": "triple()  {"}`
	tools := `{"tools": [{"tool": "probe", "command": "sh run-tests.sh"}, {"tool": "probe", "command": "false"},
		{"tool": "probe", "command": "sh run-tests.sh x", "files": [{"path": "tests/x.sh", "content": "false"}]}]}`
	for _, c := range []struct {
		role     string
		severity int
		evidence string
		rule     string
	}{
		{"cross-verifier", 7, cited, "judge-block"},
		{"cross-verifier", 9, `{"step": "s3"}`, "judge-block"},
		{"cross-verifier", 6, cited, "judge-revise"},
		{"cross-verifier", 10, "", "judge-remark"},
		{"cross-verifier", 10, `{"path": "lib.sh", "line": 4, "quote": "triple() {"}`, "judge-remark"},
		{"cross-verifier", 10, `{"path": "lib.sh", "line": 3, "quote": "}"}`, "judge-remark"},
		{"cross-verifier", 10, `{"path": "../lib.sh", "line": 5, "quote": "triple() {"}`, "judge-remark"},
		{"cross-verifier", 10, `{"step": "s1"}, {"step": "s2"}, {"step": "s9"}`, "judge-remark"},
		{"oracle", 10, cited, "judge-remark"},
		{"oracle", 10, cited + `, {"standing": "expectations", "quote": "Never double"}`, "judge-remark"},
		{"oracle", 10, cited + `, {"standing": "expectations", "quote": "Never triple"}`, "judge-block"},
	} {
		answer := fmt.Sprintf(`{"findings": [{"severity": %d, "position": "block", "message": "In my very words.", "evidence": [%s]}]}`, c.severity, c.evidence)
		record := r.review(t, liar{c.role: {tools, answer}}.judging(Request{Branch: "triple"}))
		want(t, record, map[bool]Outcome{true: ChangesRequested, false: Approve}[c.rule == "judge-block"], c.rule)
		says(t, record, "In my very words.")
	}

	say := func(position, message string) []string {
		return []string{fmt.Sprintf(`{"findings": [{"severity": 3, "position": %q, "message": %q, "evidence": [%s]}]}`, position, message, cited)}
	}
	says(t, r.review(t, liar{"cross-verifier": say("revise", "Rename it."), "oracle": say("proceed", "Keep the name.")}.judging(Request{Branch: "triple"})), "Rename it.", "Keep the name.")
}

func TestWhoMayAskForTheDocumentedForm(t *testing.T) {
	r := shellProject(t, nil)
	r.Branch("triple", "Add", files{"lib.sh": withTriple})
	for trigger, request := range map[string]Request{
		"issue-declared":  {Issues: issueText("Compare it with the documented form.\n\n## Acceptance criteria\n- [ ] The tests pass")},
		"worker-declared": {Report: textFile(`{"documentedForm": "the shell's manual"}`)},
	} {
		request.Branch = "triple"
		want(t, r.review(t, request), Approve, "documented-form")
		record := r.review(t, liar{"documented-form": {`{"tools": [{"tool": "read", "path": "run-tests.sh"}, {"tool": "read", "path": "lib.sh"}]}`,
			`{"sources": ["run-tests.sh", "lib.sh"], "divergences": []}`}}.judging(request))
		want(t, record, Approve)
		if got := record.Verdict.DocumentedFormComparison; got.Trigger != trigger || len(got.Sources) != 1 {
			t.Errorf("got %+v", got)
		}
	}
}

func TestAJudgesProofGetsTheScrutinyOfABranchs(t *testing.T) {
	r := shellProject(t, files{PolicyPath: "tests: {commands: [sh run-tests.sh]}\n"})
	writes := func(test string) liar {
		return liar{"prover": {fmt.Sprintf(`{"decision": "probe", "reason": "So.", "command": "sh run-tests.sh x", "files": [{"path": "tests/x.sh", "content": %q}]}`, ". ./lib.sh\n"+test)}}
	}
	r.Branch("five", "Change", files{"lib.sh": "double() {\n\techo 5\n}\n"})
	kept := Request{Branch: "five", Issues: issue("Twice two stays four (preserved)")}
	want(t, r.review(t, writes("[ $(double 2) = 5 ]").judging(kept)), ChangesRequested, "criterion-unproven")
	want(t, r.review(t, writes("true").judging(kept)), Approve, "weak-evidence")
	want(t, r.review(t, writes("[ $(double 2) = 5 ]").judging(Request{Branch: "five", Issues: issue("It is five", "It is fast")})), Approve, "weak-evidence")

	r.Branch("docs", "Claim", files{"README.md": "Odd numbers are refused.\n"})
	want(t, r.review(t, writes("grep -q refused README.md").judging(Request{Branch: "docs", Issues: issue("Odd numbers are refused")})), ChangesRequested, "criterion-unproven")

	removal := `{"findings": [{"severity": 9, "position": "block", "message": "It no longer doubles.", "evidence": [{"path": "lib.sh", "quote": "echo $(($1 * 2))"}]}]}`
	want(t, r.review(t, liar{"cross-verifier": {removal}}.judging(Request{Branch: "five"})), ChangesRequested, "judge-block")

	r.Branch("triple", "Add\n\nProves: 1 sh run-tests.sh good", files{"lib.sh": withTriple, "tests/good.sh": ". ./lib.sh\n[ \"$(triple 3)\" = 9 ]\n"})
	doubt := `{"items": [{"number": 1, "result": "does-not", "reason": "No.", "evidence": [{"path": "lib.sh", "line": 5, "quote": "triple() {"}]}]}`
	want(t, r.review(t, liar{"prover-audit": {doubt}}.judging(Request{Branch: "triple", Issues: issue("It triples")})), Approve)

	r.Branch("main", "Expect", files{PolicyPath: "expectations: RULES.md\n"})
	want(t, r.review(t, liar{}.judging(Request{Branch: "five"})), Approve, "hint")
}
