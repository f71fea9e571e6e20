package draft

import (
	"strings"
	"testing"

	"wavegate/internal/lang"
	"wavegate/review"
)

func TestADraftIsAValidPolicy(t *testing.T) {
	for want, found := range map[string]lang.Projects{
		"# No project was recognised.":              {},
		"env:\n  PATH: \".venv/bin:$PATH\"\n":       {Env: map[string]string{"PATH": ".venv/bin:$PATH"}},
		"  - run: \"make a: b\"\n    dir: my app\n": {Setup: []lang.Step{{Run: "make a: b", Dir: "my app"}}},
		"    dir: \"null\"\n    paths: [\"a: #b/**\", \"" + strings.Repeat("c", 75) + "\",\n            \"*\"]\n    unmatched: true": {
			Verify: []lang.Step{{Run: "test", Dir: "null", Paths: []string{"a: #b/**", strings.Repeat("c", 75), "*"}, Unmatched: true}},
		},
		"  - name: vet\n    run: go vet ./...\n    first: true\n\ntests:": {
			Verify: []lang.Step{{Name: "vet", Run: "go vet ./...", Dir: ".", First: true}}, TestCommands: []string{"go test"},
		},
	} {
		text := Policy(found, nil)
		if err := review.CheckPolicy(review.File{Name: "draft", Content: []byte(text)}); err != nil || !strings.Contains(text, want) {
			t.Errorf("%v: want %q in\n%s", err, want, text)
		}
	}
}
