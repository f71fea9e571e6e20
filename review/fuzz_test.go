package review

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wavegate/fixtures"
	"wavegate/review/internal/policy"
)

func FuzzProves(f *testing.F) {
	fixtures.Corpus(f, "Add it\n\nProves: 1 go test ./cart -run 'Test A'\n", "- proves: #42/2, 3 `cd sub && go test \"a\\\"b\"`\r\nProves: AC 1: pytest -k x", "Proves: #43/1 cd ../up && go test")
	facts := &facts{policy: policy.Default(), sources: []int{0, 0, 1}, request: Request{Issues: []Issue{{Number: "42"}, {Number: "43"}}}}
	f.Fuzz(func(t *testing.T, message string) {
		for _, line := range facts.parseProves(message) {
			if line.number < 0 || !strings.Contains(message, line.command) {
				t.Fatalf("made up: %+v", line)
			}
			command, err := facts.readCommand(line.command)
			if err != nil {
				continue
			}
			if !filepath.IsLocal(command.Dir) || !facts.policy.IsTestCommand(command.Args) {
				t.Fatalf("%q became %+v", line.command, command)
			}
			var spelt []string
			for _, word := range command.Args {
				spelt = append(spelt, quote(word))
			}
			if again, _ := splitWords(strings.Join(spelt, " ")); !slices.Equal(again, command.Args) {
				t.Fatalf("%q is shown as %q, which reads as %q", command.Args, spelt, again)
			}
		}
	})
}
