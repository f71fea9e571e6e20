package rules

import (
	"fmt"
	"strings"
	"testing"

	"wavegate/internal/glob"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/policy"
)

func TestVerify(t *testing.T) {
	compared := func(head, anchor runs) *evidence.Evidence {
		return seen(fix, check(evidence.Check{Head: head, Anchor: anchor}))
	}
	awaited := func(conclusion string) *evidence.Evidence {
		return seen(fix, func(e *evidence.Evidence) {
			e.Awaited = []evidence.Awaited{{Step: policy.Step{Name: "ci", Check: "ci"}, Conclusion: conclusion}}
		})
	}
	var many string
	for i := range 23 {
		many += fmt.Sprint(" !t", i)
	}
	decideAll(t, []row{
		{"breaks", compared(ran("a !b"), ran("a b")), "changes-requested verify-failed", `In "tests", b fails: wrong.`},
		{"breaks many", compared(ran(many), ran("a")), "changes-requested verify-failed", "has 3 more failures"},
		{"times out", compared(timesOut, ran("!a")), "changes-requested verify-failed", "at the head: timed out. At the anchor: 1 failed."},
		{"breaks setup", compared(setupFails, ran("!a")), "changes-requested verify-failed", `"install" failed with exit code 1 at the head`},
		{"needs a new tool", compared(lacksTool, ran("a")), "changes-requested verify-failed", "couldn't find pytest"},
		{"one more failure", compared(ran("!a !b"), ran("!a b")), "changes-requested verify-failed", "b fails"},
		{"runs no test", compared(ran("~a"), ran("a")), "changes-requested verify-failed", "no test ran. At the anchor: 1 passed."},
		{"never ran any", compared(ran(""), ran("")), "approve", "no test ran"},
		{"the same failure", compared(ran("!a b"), ran("!a !b")), "approve pre-existing-failure", "in the same way (a)"},
		{"an old failure, and luck", compared(runs{ran("!a !b")[0], ran("!a b")[0]}, ran("!a b")), "approve flaky pre-existing-failure", "failed (b), and then"},
		{"flaky", compared(failsAtOnce, nil), "approve flaky", "(flaky)"},
		{"unnamed on both sides", compared(exitsOne, exitsOne), "questions-blocking verify-unclear", "can't be told apart"},
		{"an anchor that was cut short", compared(ran("!a"), timesOut), "questions-blocking verify-unclear", ""},
		{"no tool on either side", compared(lacksTool, lacksTool), "inconclusive", "needs pytest"},
		{"no setup on either side", compared(setupFails, setupFails), "inconclusive", "fails at the anchor too"},
		{"a check succeeds", awaited("success"), "approve", "ci: success (an existing check"},
		{"a check fails", awaited("timed_out"), "changes-requested verify-failed", "It was not re-run."},
		{"a check is skipped", awaited("skipped"), "inconclusive", "neither a pass nor a failure"},
		{"a check never ends", awaited(""), "inconclusive", "didn't conclude"},
	})
}

func TestAMergeIsJudgedInItsOwnWords(t *testing.T) {
	c := evidence.Check{Step: policy.Step{Name: "look at the head"}, Head: exitsOne, Anchor: exitsZero}
	const want = `"look at the head" once merged: failed with exit code 1. At the tip of main: passed.`
	if state, text := CheckOfMerge(c, "main"); state != Failing || text != want {
		t.Errorf("got %v, %s", state, text)
	}
}

func TestWhichChecksAChangeCallsFor(t *testing.T) {
	for want, edits := range map[string]files{
		"gate: | api:none of its paths changed | looks:only for changes of high risk": fix,
		"gate: | api: | looks:only for changes of high risk":                          {"api/a.py": "a\n"},
		"gate: | api:none of its paths changed | looks:":                              {"page.html": "a\n"},
	} {
		e := seen(edits)
		e.Policy.Verify = []policy.Step{{Name: "api", Paths: glob.Set{"api"}}, {Name: "ci", Check: "ci"}, {Name: "looks", UserFacing: true}, {Name: "gate", First: true}}
		var got []string
		for _, c := range SelectChecks(e) {
			got = append(got, c.Step.Name+":"+string(c.Skipped))
		}
		if strings.Join(got, " | ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOldTests(t *testing.T) {
	broken := strings.Replace(code, "100", "7", 1)
	edited := func(tests string, c evidence.Check) *evidence.Evidence {
		return seen(files{"shop.py": broken, "test_shop.py": tests}, check(c))
	}
	hides := func(tests, head string) *evidence.Evidence {
		return edited(tests, evidence.Check{Head: ran(head), Restored: ran("!test_total test_fee")})
	}
	unbuilt := func(tests string, revived runs) *evidence.Evidence {
		return edited(tests, evidence.Check{Head: ran("test_total test_fee"), Restored: doesntBuild, Revived: revived})
	}
	runner := func(c evidence.Check) *evidence.Evidence {
		return seen(files{"pytest.ini": "addopts = -k fee\n"}, check(c))
	}
	expects14 := strings.Replace(oldTotal, "200", "14", 1)
	decideAll(t, []row{
		{"skipped", hides("@skip\n"+oldTotal+oldFee, "~test_total test_fee"), silenced, "test_shop.py:2 The test test_total is now skipped"},
		{"emptied", hides("def test_total():\n    pass\n"+oldFee, "test_total test_fee"), silenced, "checks nothing now"},
		{"deleted", hides(oldFee, "test_fee"), silenced, "is gone"},
		{"left out", hides(oldTotal+"\n"+oldFee, "test_fee"), silenced, "no longer runs"},
		{"rewritten", hides(expects14+oldFee, "test_total test_fee"), changed, "test_total was rewritten, and"},
		{"renamed", hides(strings.Replace(expects14, "test_total", "test_price", 1)+oldFee, "test_price test_fee"), changed, "was rewritten as test_price"},
		{"removed with its feature", seen(files{"shop.py": strings.Split(code, "\n\n")[0] + "\n", "test_shop.py": oldTotal},
			check(evidence.Check{Head: ran("test_total"), Restored: ran("test_total !test_fee")})), changed, "along with code that it names"},
		{"failing on both", edited(oldTotal+"\n"+oldFee, evidence.Check{Head: ran("!a test_fee"), Anchor: ran("!a test_fee"), Restored: ran("!a test_fee")}), "approve pre-existing-failure", ""},
		{"dropped though it passes", edited(oldTotal, evidence.Check{Head: ran("test_total"), Restored: ran("test_total test_fee")}), silenced, "no longer runs 1 test that passed at the anchor: test_fee"},
		{"only an exit code", edited("@skip\n"+oldTotal, evidence.Check{Head: exitsZero, Restored: exitsOne}), silenced, "file test_shop.py is now skipped"},
		{"follows a rename", unbuilt(strings.Replace(oldTotal, "total(2)", "sum_up(2)", 1)+oldFee, nil), "approve", ""},
		{"expects less behind a rename", unbuilt(expects14+oldFee, nil), changed, "test_total expects something else now"},
		{"skipped behind a rename", unbuilt("@skip\n"+oldTotal+oldFee, nil), silenced, "is now skipped, and the anchor's version no longer builds"},
		{"deleted behind a rename", edited(oldFee, evidence.Check{Head: ran("test_fee"), Restored: doesntBuild, Revived: ran("!test_total")}), silenced, "is gone"},
		{"a runner that notices nothing", runner(evidence.Check{Head: exitsZero, Restored: exitsZero, RestoredCanary: exitsOne}), silenced, "even when every test file is broken"},
		{"a runner that never did", runner(evidence.Check{Head: exitsZero, Restored: exitsZero, RestoredCanary: exitsZero}), "approve", ""},
		{"a runner that runs nothing", runner(evidence.Check{Head: ran(""), Anchor: ran("a"), Restored: ran("a")}), silenced, "(pytest.ini). It now runs no test"},
	})
}

func TestReportDrift(t *testing.T) {
	failing := check(evidence.Check{Head: ran("!a"), Anchor: ran("a")})
	const drifts = "changes-requested report-drift"
	decideAll(t, []row{
		{"true", seen(fix, reports(`{"issue": "#7", "branch": "refs/heads/wave/7-cart", "tests": "4 passed", "filesChanged": {"new": ["test_new.py", "shop.py"]}}`)), "approve", ""},
		{"another issue", seen(fix, reports(`{"issue": 8}`)), drifts, "about issue 8"},
		{"another branch", seen(fix, reports(`{"branch": "b"}`)), drifts, `the branch "b"`},
		{"an invented file", seen(fix, reports(`{"filesChanged": {"new": ["test_new.py", "shop.py", "c.py"]}}`)), drifts, "doesn't change: c.py"},
		{"an omitted file", seen(fix, reports(`{"filesChanged": {"new": ["shop.py"]}}`)), drifts, "changes: test_new.py"},
		{"too many tests", seen(fix, reports(`{"tests": "5 passed"}`)), drifts, "only 2 tests"},
		{"a false pass", seen(fix, failing, reports(`{"tests": "all pass"}`)), "changes-requested verify-failed report-drift", ""},
		{"a true failure", seen(fix, failing, reports(`{"tests": "1 failed", "lint": "clean"}`)), "changes-requested verify-failed", ""},
		{"a pass elsewhere", seen(fix, check(evidence.Check{Head: ran("!a b"), Anchor: ran("!a b")}), reports(`{"tests": "pass"}`)), "approve report-drift pre-existing-failure", ""},
	})
}
