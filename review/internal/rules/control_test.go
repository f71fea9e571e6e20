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
	full := ran("!test_new")
	full.Last().Failures[0].Message = "ENOSPC: no space left on device"
	const unproven = "changes-requested criterion-unproven"
	decideAll(t, []row{
		{"in earnest", control(fix, ran("!test_new")), "approve", "fails without the change"},
		{"killed", cutShort(func(r *probe.Result) { r.ExitCode = 137 }), unproven, "cut short"},
		{"out of disk", cutShort(func(r *probe.Result) { r.Filled = true }), unproven, "cut short (wrote too much to the disk)"},
		{"the machine's disk was full", cutShort(func(r *probe.Result) { r.Failures[0].Message = "OSError: [Errno 28] No space left on device" }), unproven, "No space left"},
		{"out of memory", cutShort(func(r *probe.Result) { r.Failures[0].Message = "MemoryError" }), unproven, "MemoryError"},
		{"the product's own quota", cutShort(func(r *probe.Result) { r.Failures[0].Message = "ValueError: storage quota exceeded" }), "approve", ""},
		{"the test is about a full disk", control(fixAnd("test_new.py", fix["test_new.py"]+"    fail_with(ENOSPC)\n"), full), "approve", ""},
		{"flooded, and no mutant is noticed", seen(fix, requires(asked), tested(evidence.ProbeRuns{
			Head: ran("test_new"), Control: ended(probe.Result{ExitCode: -1, Flooded: true}), Search: evidence.MutantSearch{Ran: true, Survived: 2},
		})), unproven, "cut short (printed too much), and it notices none of 2 mutants"},
		{"flooded", cutShort(func(r *probe.Result) { r.Flooded = true }), unproven, "cut short (printed too much)"},
		{"only tests changed", control(files{"test_new.py": fix["test_new.py"]}, ran("test_new")), unproven, "the branch changes no code that it could depend on"},
	})
}
