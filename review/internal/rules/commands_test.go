package rules

import (
	"testing"

	"wavegate/review/internal/evidence"
	"wavegate/review/internal/policy"
)

func TestACriterionThatACommandPasses(t *testing.T) {
	const lint = "`make lint` passes"
	untrusted := func(e *evidence.Evidence) {
		e.Task.Issues[0].Untrusted = true
		e.Probes = ChooseProbes(e)
		e.Results.Probes = PlanProbes(e)
	}
	linter := func(c evidence.Check) func(*evidence.Evidence) {
		return func(e *evidence.Evidence) {
			c.Step = policy.Step{Name: "lint", Run: "ruff check ."}
			e.Policy.Verify, e.Results.Checks = append(e.Policy.Verify, c.Step), append(e.Results.Checks, c)
		}
	}
	decideAll(t, []row{
		{"a verify command", seen(fix, requires("`python -m pytest -q` passes")), "approve", "Verify passed at the head (tests)"},
		{"a verify command, from anybody", seen(fix, requires("`pytest` passes"), untrusted), "approve", ""},
		{"another command", seen(fix, requires(lint), probed(evidence.ProbeRuns{Head: exitsZero})), "approve", "`make lint`, chosen by the issue"},
		{"another command that fails", seen(fix, requires(lint), probed(evidence.ProbeRuns{Head: exitsOne})), failed, "Make it pass: make lint"},
		{"another command, from a stranger", seen(fix, requires(lint), untrusted), unproven, "has no write access"},
		{"CI", seen(fix, requires("CI is green")), "approve", ""},
		{"a linter", seen(fix, linter(evidence.Check{Head: exitsZero}), requires("Lint passes")), "approve", "(lint)"},
	})
	if planned := seen(fix, requires(lint), untrusted).Results.Probes; len(planned) > 0 {
		t.Errorf("a stranger's command would be run: %v", planned)
	}
}
