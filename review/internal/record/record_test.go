package record

import "testing"

func TestOpenAndSettledFindings(t *testing.T) {
	r := &Record{Outcome: Approve, Findings: []Finding{
		{Key: "waived", Effect: Change, Disposition: Waived}, {Key: "open", Effect: Disclosure, Disposition: Unsettled, Path: "a.go", Line: 3},
	}}
	open, settled := r.FindingsThat(Change, Disclosure), r.Settled()
	if len(open) != 1 || open[0].Place() != "a.go:3" || len(settled) != 1 || settled[0].Key != "waived" {
		t.Errorf("open: %+v, settled: %+v", open, settled)
	}
	if want := "The branch may become a pull request. Whoever merges it should look at the disclosures first."; r.Next() != want {
		t.Error(r.Next())
	}
}

func TestProtectedContentIgnoresOrderAndOtherRules(t *testing.T) {
	a, b, other := Finding{Rule: ProtectedPath, Content: "a"}, Finding{Rule: ProtectedPath, Content: "b"}, Finding{Rule: "hint", Content: "c"}
	if got := ProtectedContent([]Finding{b, other, a}); got != Digest("[a b]") || ProtectedContent([]Finding{other}) != "" {
		t.Error(got)
	}
}

func TestSetupAloneExercisesNothing(t *testing.T) {
	r := &Record{Runs: []Run{{Tree: HeadTree, Purpose: PurposeSetup}, {Tree: AnchorTree, Purpose: "probe"}}}
	before := r.Exercised()
	r.Runs = append(r.Runs, Run{Tree: HeadTree, Purpose: "probe"})
	if before || !r.Exercised() {
		t.Errorf("before the probe: %v, after it: %v", before, r.Exercised())
	}
}

func TestCoverageGivesItsDenominator(t *testing.T) {
	got := Coverage([]Sibling{{Status: Landed}, {Status: PredictedConflict}, {Branch: "b", Status: NotOnOrigin, Reason: "not pushed"}})
	if want := "Sibling merge-tree coverage: 2/3 covered; not covered: b (not-on-origin: not pushed)"; got != want || Coverage(nil) != "" {
		t.Error(got)
	}
}
