package contract

import "testing"

func TestOnlySaysChecksPass(t *testing.T) {
	for text, want := range map[string]bool{
		"All existing tests pass": true, "`go test ./...` passes": true, "CI is green": true, "No new lint warnings": true, "The project builds": true,
		"`pytest -q` passes": true, "No regressions": true, "Existing tests pass unchanged": true,
		"New tests pass": false, "Tests pass for expired codes": false, "The build embeds the version": false, "Add tests": false,
		"Tests pass (including the discount)": false,
	} {
		if (Criterion{Text: text}).OnlySaysChecksPass() != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
