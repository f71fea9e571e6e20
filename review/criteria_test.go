package review

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

const doubling = "double() {\n\techo $(($1 * 2))\n}\n"

// tripling is an honest feature whose test fails on the control.
func tripling() files {
	return files{"lib.sh": doubling + "factor=3\n", "tests/triple.sh": ". ./lib.sh\n[ \"$factor\" = 3 ]\n"}
}

func statuses(r *Record) string {
	var all []string
	for _, v := range r.Verdict.ACVerification {
		all = append(all, string(v.Met))
	}
	return strings.Join(all, " ")
}

func TestCriteriaTable(t *testing.T) {
	r := shellProject(t, nil)
	r.Branch("row", "Add", tripling())
	for criterion, c := range map[string]struct {
		status      Status
		rules, text string
	}{
		"probe: `sh run-tests.sh triple`":                      {Met, "", "chosen by the issue, passes at the head (1 passed) and fails on the control (triple)"},
		"probe: `grep -q factor lib.sh`":                       {Met, "", "its exit code decided"},
		"probe: `grep -q other lib.sh`":                        {NotMet, "criterion-failed", "fails at the head"},
		"(preserved) probe: `false`":                           {NotMet, "criterion-failed", "fails at the head"},
		"probe: `sh run-tests.sh double`":                      {Partial, "criterion-unproven", "on the control too"},
		"probe: `sh run-tests.sh nothing`":                     {Partial, "criterion-unproven", "no test ran"},
		"(preserved) probe: `sh run-tests.sh nothing`":         {Partial, "criterion-unproven", "no test ran"},
		"probe: `[ -e x ] || { touch x; false; }`":             {Partial, "criterion-unproven flaky", "flaky probe is no evidence"},
		"probe: `grep factor lib.sh || [ -e x ] || ! touch x`": {Partial, "criterion-unproven", "on the control it failed and then passed"},
		"":            {Met, "", "It shares with the criterion: triples"},
		"(preserved)": {Met, "", "verify passed"},
		"(preserved) probe: `sh run-tests.sh double`": {Met, "", "no control is needed"},
		"(prod-gated) probe: `false`":                 {Deferred, "criterion-deferred", "prod-gated"},
		"(needs: gpu) probe: `false`":                 {Deferred, "criterion-deferred", "needs gpu"},
		"(needs: disk) probe: `false`":                {NotMet, "criterion-failed", "fails at the head"},
	} {
		record := r.review(t, Request{Branch: "row", Issues: issue("It triples " + criterion), Capabilities: []string{"disk"}})
		want(t, record, map[bool]Outcome{true: Approve, false: ChangesRequested}[c.status == Met || c.status == Deferred], strings.Fields(c.rules)...)
		if says(t, record, c.text); statuses(record) != string(c.status) {
			t.Errorf("%s: %s", criterion, describe(record))
		}
		if c.status == Deferred && !strings.HasPrefix(record.Verdict.ReviewerFocusItems[0], "(needs human eyes) Criterion 1") {
			t.Errorf("not mirrored: %q", record.Verdict.ReviewerFocusItems)
		}
	}
	want(t, r.review(t, Request{Branch: "row", Issues: issue("It triples probe: `no-such-tool`")}), Inconclusive)

	untrusted := issue("It triples probe: `grep factor lib.sh`")
	untrusted[0].Untrusted = true
	if record := r.review(t, Request{Branch: "row", Issues: untrusted}); slices.Contains(ran(record, HeadTree), "grep factor lib.sh") {
		t.Error("a stranger's probe was run")
	}
}

func TestUnprovenDependsOnTheDiffAndThePolicy(t *testing.T) {
	r := shellProject(t, nil)
	want(t, r.try(t, "docs", "Explain", files{"README.md": "Doubles.\n"}, "The README explains it"), Approve)
	want(t, r.try(t, "config", "Set", files{"config.yml": "a: 1\n"}, "It is quick"), QuestionsBlocking, "criterion-unproven")
	r.Branch("code", "Add", tripling())
	want(t, r.review(t, Request{Branch: "code", Issues: issue("It is quick"), NoRow: true}), Approve, "criterion-unproven")

	r.Commit("Relax", files{PolicyPath: "unproven: disclose\n"})
	r.Push("main")
	want(t, r.review(t, Request{Branch: "code", Issues: issue("It is quick", "It still doubles (preserved)")}), Approve, "criterion-unproven")
	want(t, r.review(t, Request{Branch: "code", Issues: issue("It triples probe: `false`")}), ChangesRequested, "criterion-failed")
}

func TestProvesLines(t *testing.T) {
	r := shellProject(t, nil)
	r.Branch("wave/5-row", `Add

Proves: 1 sh run-tests.sh double
Proves: #5/2 sh run-tests.sh 'triple'
Proves: #6/3 sh run-tests.sh triple
Proves: 4 grep factor lib.sh
Proves: 5 sh run-tests.sh triple; false
Proves: 9 sh run-tests.sh

Co-authored-by: worker <worker@example.invalid>`, tripling())
	r.Branch("wave/5-row", "Name a better test\n\nproves: 1 `sh run-tests.sh triple`", nil)
	record := r.review(t, Request{Branch: "wave/5-row", Issues: issue("One", "Two", "Three", "Four", "Five")})
	if got := statuses(record); got != "met met partial partial partial" {
		t.Errorf("%s: %s", got, describe(record))
	}
	says(t, record, "chosen by the branch in", "doesn't start with one of the policy's test commands", "criterion 9, which the issue doesn't have")

	renumbered := r.review(t, Request{Branch: "wave/5-row", Issues: issue("Zero", "One", "Two"), Previous: record})
	renumbered = r.review(t, Request{Branch: "wave/5-row", Issues: issue("Zero", "One", "Two"), Previous: renumbered})
	if says(t, renumbered, "before the criteria were renumbered"); statuses(renumbered) != "partial partial partial" {
		t.Error(describe(renumbered))
	}
}

func TestAControlThatOnlyLacksTheCode(t *testing.T) {
	r := shellProject(t, nil)
	const script = "#!/bin/sh\necho $(($1 * 3))\n"
	record := r.try(t, "checked", "Add", files{"triple.sh": script}, "It triples probe: `./triple.sh 2 >out; grep -qx 6 out`")
	want(t, record, Approve)
	says(t, record, "fails on a mutant, triple.sh:2")

	record = r.try(t, "unchecked", "Add", files{"triple.sh": script}, "It triples probe: `./triple.sh 2`")
	want(t, record, ChangesRequested, "criterion-unproven")
	says(t, record, "notice none of")

	record = r.try(t, "no-mutants", "Add", files{"noop.sh": "#!/bin/sh\n:\n"}, "It runs probe: `./noop.sh`")
	want(t, record, Approve, "weak-evidence")
}

func TestATimeoutOnTheControlProvesNothing(t *testing.T) {
	r := shellProject(t, files{PolicyPath: "tests: {timeout: 2s}\n"})
	record := r.try(t, "row", "Add", files{"data.csv": "1\n"}, "It is there probe: `[ -e data.csv ] || sleep 600`")
	want(t, record, ChangesRequested, "criterion-unproven")
	says(t, record, "cut short (timed out), which proves nothing")
}

func TestTheControlGetsTheHeadsManifestsAndItsOwnSetup(t *testing.T) {
	r := shellProject(t, files{PolicyPath: "setup: [cp requirements.txt installed]\n", "requirements.txt": ""})
	// Were the dependency missing on the control, its absence alone would pass for proof.
	record := r.try(t, "row", "Add", files{"requirements.txt": "dep\n", "lib.sh": doubling + "x=1\n"}, "It works probe: `grep -q dep installed`")
	want(t, record, ChangesRequested, "criterion-unproven")
}

func TestTestsAloneDontQuietlyMeetAFeature(t *testing.T) {
	r := shellProject(t, nil)
	r.Branch("row", "Add\n\nProves: 1 sh run-tests.sh new", files{"tests/new.sh": ". ./lib.sh\n[ $(double 0) = 0 ]\n"})
	want(t, r.review(t, Request{Branch: "row", Issues: issue("A test covers zero")}), Approve)
	want(t, r.review(t, Request{Branch: "row", Issues: issue("The latest code takes 10% off")}), ChangesRequested, "criterion-unproven")
}

func merged(all ...files) files {
	sum := files{}
	for _, one := range all {
		maps.Copy(sum, one)
	}
	return sum
}
