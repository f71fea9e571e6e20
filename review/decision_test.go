package review

import (
	"slices"
	"testing"
)

func waiving(r *Record) (decisions []Decision) {
	for _, f := range r.FindingsThat(Question, Change) {
		decisions = append(decisions, Decision{ID: "d", Verb: Waive, By: "maintainer", Words: "known", Subject: f.Key, Content: f.Content})
	}
	return decisions
}

func TestDecisionsSurviveARebaseAndLapseWithTheirContent(t *testing.T) {
	r := shellProject(t, nil)
	r.Branch("row", "Add", merged(tripling(), files{".github/workflows/a.yml": "a\n"}))
	request := Request{Branch: "row", Issues: issue("It is quick")}
	first := r.review(t, request)
	request.Decisions = append(waiving(first)[:1], Decision{Verb: Attest, By: "maintainer", Words: "I tried it", Subject: "It is quick", Content: first.Content})

	r.Commit("Move on", files{"lib.sh": "# shifted\n" + doubling})
	r.Push("main")
	r.Git("rebase", "--quiet", "main", "row")
	r.Push("row")
	record := r.review(t, request)
	if want(t, record, Approve, "protected-path"); record.Findings[0].Disposition != Waived || record.Findings[0].Blocking || statuses(record) != "met" {
		t.Errorf("after a rebase: %+v", record.Findings)
	}

	r.Branch("row", "Change the code", files{"more.sh": "true\n"})
	want(t, r.review(t, request), ChangesRequested, "protected-path", "criterion-unproven")
	r.Branch("row", "Change the workflow", files{".github/workflows/a.yml": "b\n"})
	want(t, r.review(t, request), QuestionsBlocking, "protected-path", "criterion-unproven")
}

func TestNoDecisionApprovesWhatWasNeverRun(t *testing.T) {
	r := shellProject(t, files{PolicyPath: "setup: [sh setup]\nverify: [{run: sh gate, first: true}, sh run-tests.sh]", "gate": "", "setup": ""})
	waived := func(request Request) *Record {
		request.Decisions = waiving(r.review(t, request))
		return r.review(t, request)
	}
	r.Branch("gated", "Break", files{"gate": "false\n", "lib.sh": "double() { echo 0; }\n"})
	record := waived(Request{Branch: "gated"})
	if want(t, record, ChangesRequested, "verify-failed"); !slices.Contains(ran(record, HeadTree), "sh run-tests.sh") {
		t.Error("the waived failure still skipped the tests")
	}
	r.Branch("unset", "Break", files{"setup": "false\n"})
	want(t, waived(Request{Branch: "unset"}), Inconclusive, "verify-failed")
	want(t, waived(Request{Branch: "gated", SHA: "0000000"}), QuestionsBlocking, "sha-mismatch")

	r.Branch("fine", "Add", tripling())
	request := Request{Branch: "fine", Issues: issue("It fails probe: `false`")}
	request.Decisions = []Decision{{Verb: Attest, Subject: "It fails", Content: r.review(t, request).Content}, {Verb: Defer, Subject: "It fails"}}
	want(t, r.review(t, request), ChangesRequested, "criterion-failed")
}

func TestSeveralIssuesAllCount(t *testing.T) {
	r := shellProject(t, nil)
	r.Branch("row", "Add\n\nProves: #8/1 sh run-tests.sh triple\nProves: #7/2 sh run-tests.sh triple", tripling())
	issues := slices.Concat(issue("Of seven"), issue("Of eight", "Of eight too"))
	issues[0].Number, issues[1].Number = "7", "8"
	if got := statuses(r.review(t, Request{Branch: "row", Issues: issues})); got != "partial met partial" {
		t.Error(got)
	}
}
