package consult

import (
	"strings"
	"testing"

	"wavegate/gitops"
	"wavegate/review/internal/change/changetest"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/judge"
	"wavegate/review/internal/policy"
)

// Whole conversations are tested with a scripted model, real git and real commands through package review.

var diff = changetest.Diff(policy.Default(),
	changetest.Files{"a.py": "keep = 1\nlimit = 100\n", "tests/old.py": "a\n", "gone.py": "b\n"},
	changetest.Files{"a.py": "keep = 1\nlimit = 200\n\n", "new.py": "c\n", "gone.py": ""})

func TestAQuotationMustStartOnItsLine(t *testing.T) {
	const text = "first line\n  second   line\nthird line\n"
	for _, c := range []struct {
		line  int
		quote string
		spans int
	}{{2, "second line", 1}, {1, "line second line third", 3}, {1, "second line", 0}, {2, "line", 0}, {0, "first line", 0}, {9, "third line", 0}} {
		if got := quotedLines(text, c.line, c.quote); len(got) != c.spans {
			t.Errorf("%q at %d: got %q", c.quote, c.line, got)
		}
	}
}

func TestWhatTheBranchRemovedOrWrote(t *testing.T) {
	if !removes(diff, "a.py", "limit  = 100") || removes(diff, "a.py", "limit = ") || removes(diff, "new.py", "limit = 100") {
		t.Error("only text that left that very file was removed")
	}
	for line, want := range map[int]bool{1: false, 2: true, 3: false} {
		if wroteAnyOf(diff, evidence.Citation{Evidence: judge.Evidence{Path: "a.py", Line: line}, Lines: []string{""}}) != want {
			t.Errorf("line %d: want %v", line, want)
		}
	}
}

func TestOnlyASearchOrARunCanBeCitedAsAStep(t *testing.T) {
	c := &conversation{data: promptData{Maintainers: map[string]Precedent{"expectations": {Words: "Never round down."}}}}
	c.opinion.Steps = []judge.Step{
		{ID: "s1", Call: judge.Call{Tool: "search", Text: "limit"}, Result: "2 lines\n…"},
		{ID: "s2", Call: judge.Call{Tool: "read"}}, {ID: "s3", Call: judge.Call{Tool: "probe"}, Refused: true},
	}
	got := c.check(t.Context(), []judge.Evidence{
		{Step: "s1", Path: "made-up.py"}, {Step: "s2"}, {Step: "s3"}, {Step: "s9"},
		{Standing: "expectations", Quote: "round down"}, {Standing: "expectations", Quote: "round up"},
	}...)
	if want := `a search for "limit": 2 lines; the maintainers' expectations: "round down"`; got.String() != want || got[0].Path != "" || len(c.opinion.Dropped) != 4 {
		t.Errorf("got %s, and dropped %q", got, c.opinion.Dropped)
	}
}

func TestTheJudgeMayOnlyAddTestFiles(t *testing.T) {
	for name, want := range map[string]bool{
		"tests/new.py": true, "tests/old.py": false, "tests/old.py/x": false, "b.py": false,
		"tests/conftest.py": false, "tests/go.mod": false, "../tests/a.py": false, "tests/.GIT/config": false,
	} {
		if isNewTestFile(diff, name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestWhatTheJudgeIsShown(t *testing.T) {
	const want = "=== a.py\n-     limit = 100\n+2    limit = 200\n+3    \n=== gone.py (deleted)\n-     b\n=== new.py (new)\n+1    c\n"
	if got := patch(diff.Files); got != want {
		t.Errorf("got %q", got)
	}
	if got := listFolder("a", gitops.Tree{"a/b/c": {}, "a/b/d": {}, "a/e": {}}); got != "a/b/\na/e" {
		t.Errorf("got %q", got)
	}
	if got := numberLines(strings.Repeat("line\n", 5000), 2); !strings.HasPrefix(got, "2 line\n") || !strings.Contains(got, "(it has 5000 lines; go on from ") || len(got) > longestResult {
		t.Errorf("got %d bytes: %.40s", len(got), got)
	}
}
