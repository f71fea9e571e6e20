package contract

import (
	"fmt"
	"testing"

	"wavegate/review/internal/input"
)

func TestADescriptionHasOnlyItsOwnNamedCriteria(t *testing.T) {
	const template = "## Acceptance criteria\n<!-- List them. -->\n\n## Definition of done\n- [ ] The changelog is updated\n"
	for description, want := range map[string]string{
		template: "[]",
		"## Checklist\n- [x] Tests added\n\n## Test plan\n- [ ] Run it by hand\n": "[]",
		"## Acceptance criteria\n- [x] Codes expire (prod-gated)\n- [x] I have read the guide\n\n## Definition of done\n- [x] The Changelog is updated\n" +
			"\n## Files\n- a\n\n## Base\nnext\n": "[{Codes expire  [] behaviour}]",
		"## Acceptance criteria\n- Codes expire (manual)\n  probe: `go test`\n": "[{Codes expire go test [] behaviour}]",
	} {
		c, err := ParseDescription(input.File{Content: []byte(description)}, []input.File{{Content: []byte(template)}})
		if got := fmt.Sprint(c.Criteria); err != nil || got != want || len(c.Files) > 0 || c.Base != "" {
			t.Errorf("%q: got %+v, %v", description, c, err)
		}
	}
}
