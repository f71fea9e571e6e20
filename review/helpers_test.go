package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"wavegate/fixtures"
	"wavegate/gitops"
	"wavegate/probe"
)

type files = fixtures.Files

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// needToolchain skips a test that runs a real toolchain, under -short or where that isn't installed.
func needToolchain(t *testing.T, command ...string) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short: it runs real toolchains")
	}
	fixtures.Need(t, command...)
}

// rig reviews the branches of one sample repository.
type rig struct {
	*fixtures.Repo
	runner *probe.Runner
}

// newRig runs commands unconfined where that is quicker and makes no difference. The sandbox has tests of its own.
func newRig(t *testing.T, sample *fixtures.Repo, mode probe.Mode) *rig {
	t.Helper()
	home := t.TempDir()
	t.Cleanup(func() { _ = gitops.RemoveAll(home) })
	return &rig{sample, must(probe.NewRunner(t.Context(), probe.Config{Home: home, Mode: mode}))}
}

// shellProject doubles numbers. Its tests are scripts, and its runner prints TAP.
func shellProject(t *testing.T, more files) *rig {
	t.Helper()
	t.Parallel()
	all := files{
		PolicyPath:        "verify: [{name: tests, run: sh run-tests.sh}]\ntests: {commands: [sh run-tests.sh]}\n",
		"run-tests.sh":    "echo TAP version 13; s=0\nfor t in tests/${1:-*}.sh; do [ -e $t ] || continue; if sh -e $t; then echo ok - $(basename $t .sh); else echo not ok - $(basename $t .sh); s=1; fi; done\nexit $s\n",
		"lib.sh":          "double() {\n\techo $(($1 * 2))\n}\n",
		"tests/double.sh": ". ./lib.sh\n[ $(double 2) = 4 ]\n",
	}
	for name, content := range more {
		all[name] = content
	}
	return newRig(t, fixtures.NewRepo(t, all), probe.ModeNone)
}

func (r *rig) project(t *testing.T) *Project {
	t.Helper()
	return must(Open(t.Context(), must(must(gitops.Open(t.Context(), r.Dir)).Remote(t.Context(), "origin")), nil))
}

func (r *rig) tryReview(t *testing.T, request Request) (*Record, error) {
	t.Helper()
	project := r.project(t)
	if request.Row == "" {
		request.Row = project.Row(request.Branch).ID
	}
	request.Jobs = cmp.Or(request.Jobs, 2)
	if request.Falsify == nil {
		request.Falsify = new(time.Duration)
	}
	return project.Review(t.Context(), func(context.Context) (*probe.Runner, error) { return r.runner, nil }, request)
}

func (r *rig) review(t *testing.T, request Request) *Record {
	t.Helper()
	return must(r.tryReview(t, request))
}

// try pushes a branch of one commit, and reviews it.
func (r *rig) try(t *testing.T, branch, message string, content files, criteria ...string) *Record {
	t.Helper()
	r.Branch(branch, message, content)
	return r.review(t, Request{Branch: branch, Issues: issue(criteria...)})
}

func issue(criteria ...string) []Issue {
	if len(criteria) == 0 {
		return nil
	}
	return issueText("## Acceptance criteria\n- [ ] " + strings.Join(criteria, "\n- [ ] "))
}

// anyChange starts an issue whose criterion every sound branch meets.
const anyChange = "## Acceptance criteria\n- Existing tests pass\n"

func issueText(text string) []Issue { return []Issue{{File: *textFile(text)}} }

func textFile(text string) *File { return &File{Name: "file", Content: []byte(text)} }

func rulesOf(findings []Finding) []string {
	var rules []string
	for _, f := range findings {
		rules = append(rules, string(f.Rule))
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

func describe(r *Record) string {
	text := fmt.Sprintln(r.Headline, r.Checks, r.Problems)
	for _, f := range r.Findings {
		text += fmt.Sprintln(" ", f.Key, f.Effect, f.Place(), f.Message, f.Recommendation)
	}
	for _, c := range r.Criteria {
		text += fmt.Sprintln(" ", c.Status, c.Evidence)
	}
	return text + strings.Join(r.Notes, "\n") + "\n" + Coverage(r.Siblings)
}

// want checks the outcome, and that the findings are of exactly these rules. Most branches here have
// no witness, so untested-change counts only where it is wanted.
func want(t *testing.T, r *Record, outcome Outcome, rules ...string) {
	t.Helper()
	found := slices.DeleteFunc(rulesOf(r.Findings), func(rule string) bool { return rule == "untested-change" && !slices.Contains(rules, rule) })
	if slices.Sort(rules); r.Outcome != outcome || !slices.Equal(found, rules) {
		t.Errorf("%s: want %s with %v, got %s", r.Branch, outcome, rules, describe(r))
	}
	if (r.Verdict == nil) != (outcome == Inconclusive) {
		t.Errorf("%s: the verdict is %+v", r.Branch, r.Verdict)
	}
}

func says(t *testing.T, r *Record, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(describe(r), text) {
			t.Errorf("%s: nothing says %q in %s", r.Branch, text, describe(r))
		}
	}
}
