package contract

import (
	"strings"
	"testing"

	"wavegate/review/internal/input"
)

func TestWarningsOfCriteriaThatNoBranchCouldMeet(t *testing.T) {
	for issue, want := range map[string]string{
		"- An expired code is refused\n- Signed off by the design team": "",
		"- It works correctly":                                  "criterion 1 names nothing that a test could be about",
		"- It works correctly\n  probe: `make check`":           "",
		"- The code is tidy (structure)":                        "criterion 1 is marked (structure), but is of no form",
		"- The README documents `--csv`\n## Files\n- cart/**":   "criterion 1 needs a change to README, which is outside",
		"- The README documents `--csv`\n## Files\n- README.md": "",
		"- Update the README if needed\n## Files\n- cart/**":    "",
		"- `api/` is untouched\n- `api/v2.yml` exists":          "criterion 2 needs a change to api/v2.yml, which another criterion",
		"- Peer reviewed":                                       "every criterion is for a person to check",
	} {
		c, err := Parse(input.File{Name: "issue.md", Content: []byte("## Acceptance criteria\n" + issue + "\n")}, nil)
		if got := strings.Join(c.Warnings, "\n"); err != nil || !strings.HasPrefix(got, want) || (want == "") != (got == "") {
			t.Errorf("%q: want %q, got %q and %v", issue, want, got, err)
		}
	}
}
