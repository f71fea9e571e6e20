package review

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"wavegate/fixtures"
)

func TestEverySiblingGetsOneStatus(t *testing.T) {
	r := shellProject(t, nil)
	r.Branch("wave/1-row", "Add", files{"a.txt": "row\n"})
	r.Branch("wave/2-clean", "Add", files{"b.txt": "b\n"})
	r.Branch("wave/2-twin", "Add", files{"a.txt": "twin\n"})
	r.Branch("wave/3-idle", "Start", nil)
	r.Branch("wave/4-landed", "Add", files{"c.txt": "c\n"})
	r.Branch("not-a-row", "Add", files{"a.txt": "other\n"})
	r.Git("push", "--quiet", "origin", r.Git("commit-tree", "-m", "Alone", "wave/2-clean^{tree}")+":refs/heads/wave/5-unrelated")
	r.Commit("Squash", files{"c.txt": "c\n"})
	r.Push("main")

	record := r.review(t, Request{
		Branch: "wave/1-row", Landed: []string{"wave/4-landed"},
		Siblings: []string{"wave/2-clean", "wave/2-twin", "wave/3-idle", "wave/5-unrelated", "wave/6-unpushed", "wave/2-clean", "wave/1-row"},
	})
	want(t, record, Approve, "sibling-conflict")
	var got []string
	for _, s := range record.Siblings {
		got = append(got, fmt.Sprint(s.Status, s.Files))
	}
	if want := "predicted-clean[] predicted-conflict[a.txt] at-anchor[] not-covered[] not-on-origin[] landed[]"; strings.Join(got, " ") != want {
		t.Errorf("got %q", got)
	}
	coverage := slices.DeleteFunc(record.Verdict.ReviewerFocusItems, func(item string) bool {
		return !strings.HasPrefix(item, "(advisory) Sibling merge-tree coverage: 3/6 covered")
	})
	if len(coverage) != 1 {
		t.Errorf("coverage lines: %q", coverage)
	}
	says(t, record, "wave/3-idle (at-anchor", "wave/6-unpushed (not-on-origin", "unrelated histories")
	if refs := r.Git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/review/sib"); strings.Join(strings.Fields(refs), " ") != "2 3 5 wave--2-twin" {
		t.Errorf("sibling refs: %q", refs)
	}

	r.Commit("Clash", files{"a.txt": "main\n"})
	r.Push("main")
	record = r.review(t, Request{Branch: "wave/1-row"})
	if want(t, record, Approve, "sibling-conflict", "base-conflict"); len(record.Siblings) != 5 || record.Siblings[3].Status != PredictedClean {
		t.Errorf("the live row branches: %+v", record.Siblings)
	}
}

func TestFalsification(t *testing.T) {
	r := shellProject(t, nil)
	r.Branch("row", "Add", merged(tripling(), files{"other.sh": "limit=9\n", "notes.sh": "# only words\n"}))
	budget := new(5 * time.Minute)
	record := r.review(t, Request{Branch: "row", Falsify: budget})
	want(t, record, Approve, "unguarded-change")
	says(t, record, "other.sh:1", "1 of 2 changes are guarded")
	if dirty := r.Git("-C", record.Runs[len(record.Runs)-1].Worktree, "status", "--short"); dirty != "" {
		t.Errorf("a mutant was left in place: %s", dirty)
	}

	says(t, r.review(t, Request{Branch: "row", Falsify: new(time.Nanosecond)}), "2 more couldn't be tried")
	if blocked := r.review(t, Request{Branch: "row", Falsify: budget, Issues: issue("No probe: `false`")}); len(ran(blocked, MutantTree)) > 0 {
		t.Error("a blocked row was falsified")
	}
}

func TestMissedPlaces(t *testing.T) {
	r := shellProject(t, files{
		"cart.py":      "def apply_discount(n):\n    return env('SHOP_TAX_RATE')\n\ndef shared_name():\n    pass\n\ndef total():\n    pass\n",
		"other.py":     "def shared_name():\n    pass\n",
		"README.md":    "The total.\n\nCall apply_discount, not apply_discounts.\n",
		"deploy.yml":   "SHOP_TAX_RATE: 2\n",
		"CHANGELOG.md": "Added apply_discount.\n",
	})
	record := r.try(t, "row", "Rename", files{"cart.py": "def take_off(n):\n    return env('SHOP_VAT_RATE')\n"})
	want(t, record, Approve, "missed-location")
	if says(t, record, `"apply_discount" is gone from cart.py, and still stands at README.md:3.`, "deploy.yml:1"); len(record.Findings) != 3 { // and untested-change
		t.Error(describe(record))
	}
}

func TestRisk(t *testing.T) {
	r := shellProject(t, files{PolicyPath: "public_api: [api]\n", "api/a.go": "var a = 1\n", "b/b.go": "var old = 1\n"})
	for branch, c := range map[string]struct {
		content files
		class   string
		high    bool
	}{
		"docs":      {files{"README.md": "a\n"}, "mechanical", false},
		"rename":    {files{"b/b.go": "var fresh = 1\n"}, "mechanical", false},
		"one-place": {files{"b/b.go": "var old = 2\n"}, "isolated-refactor", false},
		"migration": {files{"b/b.go": "var old = 2\n", "migrations/1.sql": "drop table a;\n"}, "isolated-refactor", true},
		"wide":      {files{"b/b.go": "var old = 2\n", "c/c.go": "var c = 1\n", "d/d.go": "var d = 1\n"}, "cross-feature-refactor", true},
		"public":    {files{"api/a.go": "var a = 2\n"}, "public-API-change", true},
	} {
		record := r.try(t, branch, "Change", c.content)
		if want(t, record, Approve); record.Verdict.RiskClass != c.class || record.Risk.High != c.high || (c.high && len(record.Risk.Reasons()) == 0) {
			t.Errorf("%s: %s, %+v", branch, record.Verdict.RiskClass, record.Risk)
		}
	}
	want(t, r.review(t, Request{Branch: "public", Risk: "mechanical"}), Approve, "risk-exceeded")
}

func TestNoHintIsDropped(t *testing.T) {
	r := shellProject(t, nil)
	r.Branch("row", "Add", files{"a.txt": "a\n"})
	for _, sha := range []string{"", "0000000"} {
		record := r.review(t, Request{Branch: "row", SHA: sha, Hints: []string{"first in a.txt", "second"}, Report: textFile(`{"judgmentCalls": ["third"], "reviewerFocusItems": [{"what": "fourth"}]}`)})
		for _, word := range []string{"first", "second", "third", "fourth"} {
			if !slices.ContainsFunc(record.Verdict.ReviewerFocusItems, func(item string) bool {
				return strings.HasPrefix(item, "(needs human eyes)") && strings.Contains(item, word)
			}) {
				t.Errorf("%s is missing from %q", word, record.Verdict.ReviewerFocusItems)
			}
		}
	}
}

func TestFindingsKeepTheirKeys(t *testing.T) {
	r := shellProject(t, nil)
	first := r.try(t, "row", "Break", files{"a.txt": "<<<<<<< HEAD\n", "lib.sh": "double() { echo 0; }\n"})
	stopped := r.review(t, Request{Branch: "row", SHA: "0000000", Previous: first})
	if s := stopped.Since; len(s.Resolved) != 0 || len(s.Unchecked) != 3 {
		t.Errorf("a review that ran nothing: %+v", s)
	}
	r.Branch("row", "Mend one", files{"a.txt": "shifted\n<<<<<<< HEAD\n", "b.txt": ">>>>>>> x\n", "lib.sh": doubling})
	s := r.review(t, Request{Branch: "row", Previous: stopped}).Since
	if !slices.Equal(s.Open, []string{first.Findings[0].Key}) || len(s.New) != 1 || !slices.Equal(rulesOf(s.Resolved), []string{"sha-mismatch", "untested-change", "verify-failed"}) {
		t.Errorf("got %+v", s)
	}
}

func TestSilencingThatOnlyExitCodesShow(t *testing.T) {
	r := shellProject(t, files{PolicyPath: "verify: [sh check.sh]\n", "check.sh": "for t in tests/*.sh; do sh -e $t || exit 1; done\n", "tests/other.sh": "true\n"})
	broken := files{"lib.sh": strings.Replace(doubling, "* 2", "* 3", 1)}
	for branch, c := range map[string]struct {
		content files
		outcome Outcome
		rule    string
	}{
		"deleted":   {files{"tests/double.sh": fixtures.Deleted}, ChangesRequested, "test-silenced"},
		"skipped":   {files{"tests/double.sh": "exit 0\n. ./lib.sh\n[ $(double 2) = 4 ]\n"}, ChangesRequested, "test-silenced"},
		"parked":    {files{"tests/double.sh": fixtures.Deleted, "parked/double.sh": ". ./lib.sh\n[ $(double 2) = 4 ]\n"}, ChangesRequested, "test-silenced"},
		"narrowed":  {files{"check.sh": "sh tests/other.sh\n"}, ChangesRequested, "test-silenced"},
		"rewritten": {files{"tests/double.sh": ". ./lib.sh\n[ $(double 2) = 6 ]\n"}, Approve, "test-changed"},
	} {
		want(t, r.try(t, branch, "Change", merged(broken, c.content)), c.outcome, c.rule)
	}
}

func TestAMalformedVerdictIsWithdrawn(t *testing.T) {
	record := &Record{Outcome: Approve, Verdict: &Verdict{Verdict: Approve}}
	withdrawIfMalformed(record)
	want(t, record, Inconclusive)
}
