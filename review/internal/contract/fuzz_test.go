package contract

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"wavegate/fixtures"
	"wavegate/gitops"
	"wavegate/review/internal/input"
)

func FuzzParse(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.md")
	tasks, _ := filepath.Glob("testdata/tasks/*.md")
	samples := []string{"## Acceptance criteria\n- [ ] One (preserved)\n  - probe: `go test ./a`\n\n## Files\n- a/**\n- !a/b\n\n## Risk\nisolated-refactor\n\nBase: main\n"}
	for _, path := range append(paths, tasks...) {
		content, _ := os.ReadFile(path)
		samples = append(samples, string(content))
	}
	fixtures.Corpus(f, samples...)
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Parse(input.File{Name: "issue", Content: []byte(text)}, nil)
		if fault, isInput := errors.AsType[*gitops.InputError](err); err != nil && (!isInput || fault.Mend == "") {
			t.Fatalf("an unclear error: %v", err)
		}
		for _, criterion := range got.Criteria {
			if strings.TrimSpace(criterion.Text) == "" {
				t.Fatalf("a blank criterion: %+v", got)
			}
		}
		if err != nil || strings.ContainsAny(text, "\r\x00") {
			return
		}
		if windows, _ := Parse(input.File{Name: "issue", Content: []byte(strings.ReplaceAll(text, "\n", "\r\n"))}, nil); !reflect.DeepEqual(got, windows) {
			t.Fatalf("with other line ends, %+v became %+v", got, windows)
		}
	})
}
