package rules

import (
	"testing"

	"wavegate/probe"
	"wavegate/review/internal/evidence"
)

func TestOnlyWhatWasSeenOnTheControlIsSaid(t *testing.T) {
	const asked = "Refunds cost nothing"
	control := func(edits files, control runs) *evidence.Evidence {
		return seen(edits, requires(asked), tested(evidence.ProbeRuns{Head: ran("test_new"), Control: control}))
	}
	cutShort := func(cut func(*probe.Result)) *evidence.Evidence {
		result := ran("!test_new")[0].Result
		cut(&result)
		return control(fix, ended(result))
	}
	const unproven = "changes-requested criterion-unproven"
	decideAll(t, []row{
		{"in earnest", control(fix, ran("!test_new")), "approve", "fails without the change"},
		{"killed", cutShort(func(r *probe.Result) { r.ExitCode = 137 }), unproven, "cut short"},
		{"out of disk", cutShort(func(r *probe.Result) { r.Filled = true }), unproven, "cut short (wrote too much to the disk)"},
		{"flooded", cutShort(func(r *probe.Result) { r.Flooded = true }), unproven, "cut short (printed too much)"},
		{"only tests changed", control(files{"test_new.py": fix["test_new.py"]}, ran("test_new")), unproven, "the branch changes no code that it could depend on"},
	})
}
