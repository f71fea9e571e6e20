package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"wavegate/fixtures/hub"
	"wavegate/review"
)

// One row renames a function, and another calls its old name.
func renames() files {
	return files{"lib.sh": "twice() { echo $(($1 * 2)); }\n", "tests/double.sh": ". ./lib.sh\n[ $(twice 2) = 4 ]\n"}
}

func callsOldName() files {
	return files{"tests/quadruple.sh": ". ./lib.sh\n[ $(double $(double 1)) = 4 ]\n"}
}

func (u *user) rows(count int, special map[int]files) {
	for n := 1; n <= count; n++ {
		content, isSpecial := special[n]
		if !isSpecial {
			content = files{fmt.Sprint("own-", n): "x\n"}
		}
		u.Branch(fmt.Sprintf("wave/%d-row", n), "Add", content)
	}
}

func breaksOf(m review.Matrix) (text string) {
	for _, b := range m.Breaks {
		text += fmt.Sprint(b.Branches)
	}
	return text
}

func TestMatrixPredictsAllPairsAndAnOrder(t *testing.T) {
	u := newUser(t, files{"a": "1\n", "b": "1\n", "c": "1\n"})
	u.rows(6, map[int]files{1: {"a": "2\n", "b": "2\n"}, 2: {"a": "3\n"}, 3: {"b": "3\n"}, 4: {"c": "2\n"}, 5: nil})
	u.Git("branch", "wave/0-stacked", "wave/6-row")
	u.Branch("wave/0-stacked", "On top", files{"top": ""})
	u.Branch("main", "Move on", files{"c": "3\n"})
	u.Git("push", "--quiet", "origin", u.Git("commit-tree", "-m", "unrelated", "main^{tree}")+":refs/heads/wave/7-row")

	m := decoded[review.Matrix](u, 0, "matrix wave/0-stacked wave/1-row wave/2-row wave/3-row wave/4-row wave/5-row origin/wave/6-row wave/7-row wave/8-row")
	equal(t, "pairs", len(m.Pairs), 36)
	holds(t, fmt.Sprint(m.Pairs), "{wave/1-row wave/2-row predicted-conflict [a] }", "{wave/2-row wave/3-row predicted-clean [] }",
		"{wave/1-row wave/5-row at-anchor []", "{wave/1-row wave/7-row not-covered []", "{wave/1-row wave/8-row not-on-origin []")
	equal(t, "the order, its rebases and the runs", fmt.Sprint(m.Order, m.Rebases, m.VerifyRuns),
		"[wave/6-row wave/0-stacked wave/2-row wave/3-row wave/1-row wave/4-row] [wave/1-row wave/4-row] 0")
	u.expect(0, "matrix --landed wave/6-row", "  1 wave/1-row  \\ X X · ? ? ?\n", "  4 wave/4-row  · · · X ? ? ?\n", "wave/4-row and main: c", "wave/1-row, after a rebase", "wave/6-row: landed")

	// What was remembered of a row doesn't outlive its commit.
	u.Branch("wave/2-row", "Give way", files{"a": "2\n"})
	holds(t, fmt.Sprint(decoded[review.Matrix](u, 0, "matrix").Pairs), "{wave/1-row wave/2-row predicted-clean [] }", "{wave/1-row wave/3-row predicted-conflict [b] }")
	u.expect(2, "matrix --wave nope", "no plan or review knows")
	u.expect(2, "matrix --keep", "add --build")
	u.expect(2, "matrix a..b", "not a branch name")
	u.expect(2, "matrix --base mian", `did you mean "main"?`)
}

func TestBuildFindsOneBadPairAmongSixteen(t *testing.T) {
	skipIfShort(t, manyReviews)
	u := newUser(t, nil)
	count := u.file("count", "")
	u.env["WAVEGATE_SANDBOX"] = "none" // so that verify can count its own runs
	u.Branch("main", "Count", files{review.PolicyPath: "verify: [{name: tests, run: 'echo >>" + count + "; sh run-tests.sh'}]\n"})
	u.rows(16, map[int]files{6: renames(), 15: callsOldName()})
	m := decoded[review.Matrix](u, 0, "matrix --build")
	equal(t, "breaks", breaksOf(m), "[wave/6-row wave/15-row]")
	holds(t, m.Breaks[0].Message+m.Breaks[0].Output, "quadruple fails", "double: ", "not found")
	if ran := len(must(os.ReadFile(count))); ran != m.VerifyRuns || ran > 8 {
		t.Errorf("verify ran %d times, and the matrix says %d", ran, m.VerifyRuns)
	}
	equal(t, "rebases and worktrees", fmt.Sprint(m.Rebases, strings.Count(u.Git("worktree", "list"), "\n")), "[wave/15-row] 0")
	equal(t, "runs without the pair", decoded[review.Matrix](u, 0, "matrix --build --landed wave/15-row").VerifyRuns, 1)
	u.expect(0, "matrix --build --most-runs 3", "stopped after 3 verify runs", "Not narrowed down", "quadruple fails")
}

// No row touches the failing test, whose output names neither. Only its text leads to them.
func TestBuildFollowsAFailingTestToTheRows(t *testing.T) {
	skipIfShort(t, manyReviews)
	const parts = "rent() {\n\techo 1\n}\n\nunused() {\n\ttrue\n}\n\nfood() {\n\techo 1\n}\n"
	u := newUser(t, files{"costs.sh": parts, "tests/budget.sh": ". ./costs.sh\n[ $(($(rent) + $(food))) -le 3 ]\n"})
	special := map[int]files{
		5: {"costs.sh": strings.Replace(parts, "echo 1", "echo 2", 1)}, 12: {"costs.sh": strings.TrimSuffix(parts, "1\n}\n") + "2\n}\n"},
		2: {"costs.sh": strings.Replace(parts, "true", ":", 1)},
	}
	for _, n := range []int{1, 3, 4, 9, 14} {
		special[n] = files{fmt.Sprintf("tests/more%d.sh", n): ". ./lib.sh\n[ $(double 1) = 2 ]\n"}
	}
	u.rows(16, special)
	m := decoded[review.Matrix](u, 0, "matrix --build")
	equal(t, "breaks and runs", fmt.Sprint(breaksOf(m), m.VerifyRuns), "[wave/5-row wave/12-row]6")
}

func TestBuildRunsAFallbackOnlyForAFileThatNoPathsName(t *testing.T) {
	u := newUser(t, files{review.PolicyPath: "verify: [{run: 'true', paths: [own-*]}, {run: 'test ! -e own-1', unmatched: true}]\n"})
	u.rows(2, map[int]files{2: {"other": ""}})
	equal(t, "with a known file", breaksOf(decoded[review.Matrix](u, 0, "matrix --build wave/1-row")), "")
	equal(t, "with another", breaksOf(decoded[review.Matrix](u, 0, "matrix --build")), "[wave/1-row]")
}

func TestBuildHasTheBaseBranch(t *testing.T) {
	u := newUser(t, files{review.PolicyPath: "verify: ['test -z \"$(git diff --name-only origin/main...HEAD -- own-2)\"']\n"})
	u.rows(2, nil)
	equal(t, "breaks", breaksOf(decoded[review.Matrix](u, 0, "matrix --build")), "[wave/2-row]")
}

func TestBuildTellsItsBreaksApart(t *testing.T) {
	skipIfShort(t, manyReviews)
	u := newUser(t, files{"tests/old.sh": "false\n", "limit": "1\n"})
	u.rows(8, map[int]files{
		1: renames(), 2: callsOldName(), 3: {"tests/broken.sh": "false\n"}, 4: {"tests/limit.sh": "[ $(cat limit) = 1 ]\n"},
		5: {"clash": "a\n", "tests/alone.sh": "[ ! -e company ]\n"}, 6: {"clash": "b\n"}, 7: {"company": ""},
	})
	u.Branch("main", "Move on", files{"limit": "2\n"})
	got := u.expect(0, "matrix --build", "wave/1-row and wave/2-row merge cleanly, and fail together", "wave/5-row and wave/7-row merge cleanly",
		"wave/3-row fails alone", "wave/4-row fails alone, on the tip of main", "Breaks: 4,", "fails at the tip of main too", "  5 wave/5-row  · · · · \\ X ! ·\n")
	lacks(t, got.stdout, "wave/8-row fails", "wave/6-row fails")

	u.expect(4, "matrix --build --config "+u.file("p.yml", "verify: [no-such-tool]"), "needs no-such-tool")
	u.expect(0, "matrix --build --config "+u.file("p.yml", ""), "no verify commands")
	once := u.file("once", "")
	u.env["WAVEGATE_SANDBOX"] = "none"
	u.expect(0, "matrix wave/8-row --build --config "+u.file("p.yml", "verify: ['! rm "+once+"']"), "It is flaky", "Breaks: 0")
}

func TestTheAppWarnsBothRowsOfABreak(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	heads := []string{}
	for range 3 {
		s.hub.Open(hub.Issue{Title: "A row", Body: "- [ ] All tests pass\n", Author: "maintainer"})
	}
	for i, content := range []files{renames(), callsOldName(), {"other": ""}} {
		heads = append(heads, s.Branch(fmt.Sprintf("wave/%d-row", i+2), "Add", content))
		s.check(heads[i], "success")
	}
	s.check(heads[0], "success", "sibling-break", "merges cleanly with wave/3-row", "not ok - quadruple")
	s.check(heads[1], "success", "sibling-break", "merges cleanly with wave/2-row")
	lacks(t, s.check(heads[2], "success").Summary, "sibling-break")
	builds := func() int { return strings.Count(string(must(os.ReadFile(s.log))), "built a wave") }
	before := builds()
	s.say(4, "writer", "/wavegate rerun")
	equal(t, "builds of a wave that hasn't moved", builds(), before)

	s.check(s.Branch("wave/3-row", "Stand alone", files{"tests/quadruple.sh": "true\n"}), "success")
	lacks(t, s.check(heads[0], "success").Summary, "sibling-break")
}

func TestAStackedRowIsntBlamedForItsParent(t *testing.T) {
	u := newUser(t, nil)
	u.Branch("wave/2-parent", "Break", breakage())
	u.Git("branch", "wave/1-child", "wave/2-parent")
	u.Branch("wave/1-child", "Add", files{"own": ""})
	equal(t, "breaks", breaksOf(decoded[review.Matrix](u, 0, "matrix --build")), "[wave/2-parent]")
}

func TestRememberedMergesFollowTheClonesOwnAttributes(t *testing.T) {
	u := newUser(t, files{"a": "1\n"})
	u.rows(2, map[int]files{1: {"a": "2\n"}, 2: {"a": "3\n"}})
	u.Write(files{".git/info/attributes": "a merge=union\n"})
	u.expect(0, "matrix", "Conflicts: 0")
	u.Write(files{".git/info/attributes": "\n"})
	u.expect(0, "matrix", "Conflicts: 1")
}

func runsOf(records ...review.Record) string {
	runs := map[string]int{}
	for _, r := range records {
		for _, run := range r.Runs {
			runs[string(run.Tree)]++
		}
		runs[string(r.Outcome)]++
		runs["reused"] += len(r.ReusedRuns)
	}
	return fmt.Sprint(runs)
}

func TestReviewsThatRunTogetherShareTheAnchorsFailure(t *testing.T) {
	u := newUser(t, files{"tests/old.sh": "false\n"})
	u.rows(4, map[int]files{1: {"slow": "1"}, 2: {"slow": "2"}, 3: {"slow": "3"}, 4: {"slow": "4", "lib.sh": breakage()["lib.sh"]}})
	records := make([]review.Record, 4)
	var reviews sync.WaitGroup
	for i := range records {
		reviews.Go(func() { records[i] = u.record(fmt.Sprintf("wave/%d-row", i+1)) })
	}
	eventually(t, "all have started", func() bool { return len(must(filepath.Glob(u.home+"/worktrees/*/*/waiting"))) == 4 })
	u.releaseSlowTests()
	reviews.Wait()
	equal(t, "four rows", runsOf(records...), "map[anchor:1 approve:3 changes-requested:1 head:8 reused:3]")
}

func TestAnEarlierPassAtTheAnchorIsReusedButNoEarlierFailure(t *testing.T) {
	u := newUser(t, nil)
	u.Branch("main", "Depend on the weather", files{"tests/double.sh": ". ./lib.sh\n[ ! -e " + u.shared + "/open ]\n[ $(double 2) = 4 ]\n", "tests/fine.sh": "true\n"})
	u.rows(2, map[int]files{2: breakage()})
	u.releaseSlowTests()
	equal(t, "in a bad moment", runsOf(u.record("wave/1-row")), "map[anchor:1 approve:1 head:2 reused:0]")
	must(0, os.Remove(u.shared+"/open"))
	const own = "map[anchor:1 changes-requested:1 head:2 reused:0]"
	equal(t, "after it", runsOf(u.record("wave/2-row")), own)
	equal(t, "the same head again", runsOf(u.record("wave/2-row")), "map[changes-requested:1 head:2 reused:1]")
	equal(t, "afresh", runsOf(u.record("wave/2-row", "--afresh")), own)
	equal(t, "other variables", runsOf(u.record("wave/2-row", "--config", u.file("p.yml", shopPolicy+"env: {A: b}\n"))), own)
}
