package review

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"wavegate/gitops"
)

const samplePlan = `version: 1
name: checkout
waves:
  - name: foundations
    mode: hitl
    rows:
      - id: 1
        issue: issues\1.md
        branch: wave/1-discount
        outputs: [./cart/acceptance.md]
      - {id: "2", issue: 17, branch: wave/2-tax}
`

func TestReadPlan(t *testing.T) {
	plan, err := ReadPlan(*textFile(samplePlan))
	if want := "{checkout [{foundations true [{1 issues/1.md wave/1-discount [cart/acceptance.md]} {2 17 wave/2-tax []}]}]}"; err != nil || fmt.Sprint(plan) != want {
		t.Errorf("%v: %v", err, plan)
	}
	for _, c := range [][3]string{
		{"version: 1", "version: 2", "file:1: this wavegate reads version 1"},
		{"name: checkout\n", "", "file:1: the plan has no name"},
		{"name: checkout", "name: ../up", `file:2: "../up" can't name a plan`},
		{"hitl", "auto", "file:5:"},
		{"outputs:", "output:", `file:10: unknown key "output" did you mean "outputs"?`},
		{"./cart", "../cart", "file:10: \"../cart/acceptance.md\" leads out"},
		{`id: "2"`, "id: 1", `file:11: the row "1" is in the plan twice`},
		{"wave/2-tax", "wave/1-discount", "file:11: the branch"},
		{"wave/2-tax", "--force", "file:11: \"--force\" looks like a flag"},
		{`issues\1.md`, "#17", "file:7: this row has no issue add issue: FILE, or its number without a #"},
		{samplePlan, "name: x\nwaves: [{name: w}]", "file:2: a wave needs a name and rows"},
		{samplePlan, "", "the plan has no name"},
	} {
		_, err := ReadPlan(*textFile(strings.Replace(samplePlan, c[0], c[1], 1)))
		if fault, ok := errors.AsType[*gitops.InputError](err); !ok || !strings.Contains(fault.Problem+" "+fault.Mend, c[2]) {
			t.Errorf("with %q: got %v, want %q", c[1], err, c[2])
		}
	}
}

func TestOutputsMustExistAndAreInScope(t *testing.T) {
	r := shellProject(t, nil)
	r.Branch("row", "Add", files{"lib.sh": "double() { echo $((2 * $1)); }\n", "notes/row.md": "Done.\n"})
	request := Request{Branch: "row", Issues: issueText(anyChange + "## Files\n- lib.sh\n"), Outputs: []string{"notes", "tests/double.sh"}}
	want(t, r.review(t, request), Approve)
	request.Outputs = []string{"notes/*.md", "notes/other.md"}
	want(t, r.review(t, request), ChangesRequested, "missing-output")
}

func TestWhatAnEarlierReportDisclosedStillCounts(t *testing.T) {
	r := shellProject(t, nil)
	r.Branch("row", "Add", files{"extra": "x\n"})
	reviewAfter := func(class, path string) *Record {
		earlier := textFile(fmt.Sprintf(`{"tests": "99 passed", "commitShas": ["0000000"], "deviations": [{"class": %q, "path": %q}]}`, class, path))
		return r.review(t, Request{Branch: "row", Issues: issueText(anyChange + "## Files\n- lib.sh\n"), EarlierReports: []File{*earlier}})
	}
	want(t, reviewAfter("additive", "extra"), Approve, "deviation")
	want(t, reviewAfter("breaking", "extra"), QuestionsBlocking, "deviation")
	want(t, reviewAfter("breaking", "undone"), ChangesRequested, "out-of-scope")
}

func TestForecast(t *testing.T) {
	r := shellProject(t, files{"cart/total.sh": ""})
	forecast := must(r.project(t).Forecast(t.Context()))
	of := func(globs string) Contract { return Contract{Files: strings.Fields(globs)} }
	for globs, want := range map[string]string{
		"": "[]", "** **/*.yml cart": "[]", ".github/ISSUE_TEMPLATE/**": "[]", ".github/workflows/new.yml": "[.github/workflows/new.yml]",
		".github": "[.github/wavegate.yml .github/workflows/**]", ".github/*.yml": "[.github/wavegate.yml]",
	} {
		if got := fmt.Sprint(forecast.Protected(of(globs))); got != want {
			t.Errorf("protected among %q: got %s, want %s", globs, got, want)
		}
	}
	for _, c := range [][3]string{{"cart/**", "mail/**", "[]"}, {"cart", "cart/new.sh", "[cart/new.sh]"}, {"cart/*.sh", "*/total.*", "[cart/total.sh]"}, {"", "cart", "[]"}} {
		if got := fmt.Sprint(forecast.Overlap(of(c[0]), of(c[1]))); got != c[2] {
			t.Errorf("%q and %q: got %s", c[0], c[1], got)
		}
	}
}

func TestTheSummarySaysWhatAChangeTouches(t *testing.T) {
	r := shellProject(t, nil)
	for i, c := range []struct {
		content files
		want    string
	}{
		{files{"README.md": "a\nb\n"}, "2 0 [docs]"},
		{files{"a.go": "package a\nfunc hidden() {}\n"}, "2 0 [behaviour]"},
		{files{"cmd/a.go": "package a\nfunc Shown() {}\n", "a.toml": "x\n"}, "3 0 [behaviour interfaces commands configuration]"},
	} {
		if s := r.try(t, fmt.Sprint("row", i), "Subject\n\nBody", c.content).Summary; fmt.Sprint(*s) != "{Subject "+c.want+"}" {
			t.Errorf("%v: got %v", c.content, *s)
		}
	}
}
