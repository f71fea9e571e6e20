package export

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"wavegate/review"
)

func TestJUnitFailsUnlessTheBranchIsApproved(t *testing.T) {
	criteria := []review.Criterion{{Status: review.Met}, {Status: review.Partial}, {Status: review.Deferred}}
	suites := regexp.MustCompile(`<testsuite name="(\w+)" tests="(\d)" failures="(\d)" errors="(\d)" skipped="(\d)"`)
	for _, tc := range []struct {
		outcome review.Outcome
		finding review.Finding
		want    string // each suite's tests, failures, errors and skips
	}{
		{review.Approve, review.Finding{Effect: review.Advice}, "verdict 1000 criteria 3002 findings 0000"},
		{review.Approve, review.Finding{Effect: review.Disclosure}, "verdict 1000 criteria 3002 findings 1001"},
		{
			review.ChangesRequested, review.Finding{Effect: review.Change, Blocking: true},
			"verdict 1100 criteria 3101 findings 1100",
		},
		{
			review.QuestionsBlocking, review.Finding{Effect: review.Question, Blocking: true},
			"verdict 1100 criteria 3101 findings 1100",
		},
		{review.Inconclusive, review.Finding{Effect: review.Advice}, "verdict 1010 criteria 3002 findings 0000"},
	} {
		tc.finding.Disposition = review.Unsettled
		report, err := JUnit(&review.Record{
			Outcome: tc.outcome, Criteria: criteria, Findings: []review.Finding{tc.finding},
		})
		var counts []string
		for _, m := range suites.FindAllStringSubmatch(report, -1) {
			counts = append(counts, m[1], strings.Join(m[2:], ""))
		}
		if got := strings.Join(counts, " "); err != nil || got != tc.want {
			t.Errorf("%s with %s: got %s, %v; want %s", tc.outcome, tc.finding.Effect, got, err, tc.want)
		}
	}
}

func TestSARIFGivesEveryFindingALevelAndALocation(t *testing.T) {
	for _, tc := range []struct {
		finding review.Finding
		changed []string
		want    string
	}{
		{
			review.Finding{
				Effect:      review.Change,
				Path:        "a b.go",
				Line:        7,
				Message:     "[x] {0}",
				Disposition: review.Unsettled,
			},
			[]string{"first.go"}, `error a%20b.go:7 \[x\] {{0}}`,
		},
		{
			review.Finding{Effect: review.Disclosure, Message: "m", Disposition: review.Unsettled},
			[]string{"first.go", "second.go"}, "warning first.go:1 m",
		},
		{
			review.Finding{Effect: review.Advice, Message: "m", Disposition: review.Unsettled},
			nil, "note .github/wavegate.yml:1 m",
		},
	} {
		r := SARIF(&review.Record{
			ChangedFiles: tc.changed, Findings: []review.Finding{tc.finding},
		}, "v1").Runs[0].Results[0]
		at := r.Locations[0].Physical
		got := fmt.Sprintf("%s %s:%d %s", r.Level, at.Artifact.URI, at.Region.Line, r.Message.Text)
		if got != tc.want {
			t.Errorf("got %s, want %s", got, tc.want)
		}
	}
}

func TestSARIFListsEachRuleOnceAndAFailedRun(t *testing.T) {
	r := SARIF(&review.Record{
		Outcome:  review.Inconclusive,
		Problems: []string{"git failed"},
		Findings: []review.Finding{{Rule: "a", Impact: "A."}, {Rule: "b", Impact: "B."}, {Rule: "a", Impact: "A."}},
	}, "v1").Runs[0]
	const want = "{wavegate v1 [{a {A.} <nil>} {b {B.} <nil>}]} [{false [{error {git failed}}]}]"
	if got := fmt.Sprint(r.Tool.Driver, r.Invocations); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
