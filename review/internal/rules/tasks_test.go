package rules

import (
	"strings"
	"testing"

	"wavegate/review/internal/evidence"
	"wavegate/review/internal/policy"
)

func TestABranchThatEditsItsTasksFile(t *testing.T) {
	const task = "## Acceptance criteria\n- [ ] Existing tests still pass\n\n## Files\n- shop.py\n"
	edited := func(before, file, after string) *evidence.Evidence {
		p := policy.Default()
		p.Tasks = []policy.TaskPattern{"tasks/{id}.md"}
		p.Verify = []policy.Step{{Name: "tests", Run: "pytest"}}
		return seenUnder(p, files{file: before}, files{file: after}, check(evidence.Check{Head: ran("a")}), asks(before, ""),
			func(e *evidence.Evidence) { e.Task.Issues[0].Number = "1" })
	}
	ticked := func(text string) string { return strings.ReplaceAll(text, "[ ]", "[x]") }
	const documented = "## Acceptance criteria\n- [ ] The `--csv` flag is documented\n"
	decideAll(t, []row{
		{"ticks a box", edited(task, "tasks/1.md", ticked(task)), "approve", ""},
		{"ticks another task's", edited(task, "tasks/2.md", ticked(task)), "changes-requested out-of-scope", ""},
		{"widens its files", edited(task, "tasks/1.md", task+"- cart.py\n"), "approve task-edited", "+ files: cart.py"},
		{"ticks a box about documents", edited(documented, "tasks/1.md", ticked(documented)), "changes-requested criterion-failed", ""},
	})
}

func TestAnAuthorsOwnCriteriaExcuseNothing(t *testing.T) {
	byAuthor := func(e *evidence.Evidence) {
		e.Task.ByAuthor, e.Task.Issues[0].Untrusted = true, true
		e.Probes = ChooseProbes(e)
	}
	removal := func(changes ...func(*evidence.Evidence)) *evidence.Evidence {
		return seen(files{"shop.py": strings.Split(code, "\n\n")[0] + "\n", "test_shop.py": oldTotal}, append([]func(*evidence.Evidence){
			check(evidence.Check{Head: ran("test_total"), Restored: ran("test_total !test_fee")}), requires("`legacy_fee` is removed"),
		}, changes...)...)
	}
	decideAll(t, []row{
		{"an issue asks for it", removal(), "approve", ""},
		{"the description does", removal(byAuthor), changed, "its author wrote them"},
	})
	for probe, want := range map[string]evidence.Chooser{"pytest -k fee": evidence.ByBranch, "true": ""} {
		if got := seen(fix, requires("The fee is 6\n  probe: `"+probe+"`"), byAuthor).Probes.Chosen[0]; got.By != want {
			t.Errorf("%s: got %+v", probe, got)
		}
	}
}
