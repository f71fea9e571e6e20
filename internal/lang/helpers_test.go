package lang

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"wavegate/internal/lists"
)

// wantTests checks each test's name, first line and number of lines.
func wantTests(t *testing.T, file, content string, want ...string) {
	t.Helper()
	got := lists.Map(Source{file, content}.Tests(), func(test Test) string { return fmt.Sprintf("%s %d+%d", test.Name, test.First, len(test.Lines)) })
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

// wantStrengths checks that of a test that has each statement as its body.
func wantStrengths(t *testing.T, file, format string, want map[string]Strength) {
	t.Helper()
	for statement, strength := range want {
		if got := (Source{file, fmt.Sprintf(format, statement)}).Tests()[0].Strength(file); got != strength {
			t.Errorf("%s: got %d, want %d", statement, got, strength)
		}
	}
}

func wantSkips(t *testing.T, file string, skipping, others []string) {
	t.Helper()
	for _, line := range slices.Concat(skipping, others) {
		if want := slices.Contains(skipping, line); Skips(file, []string{line}) != want {
			t.Errorf("%q: want skips=%t", line, want)
		}
	}
}

// wantMutants checks the line that each mutant of a new file alters, and that all keep the type.
func wantMutants(t *testing.T, file, content string, want ...string) {
	t.Helper()
	var got []string
	for _, mutant := range (Source{file, content}).Targets(wholeFile(content))[0].Mutants {
		got = append(got, strings.TrimSpace(strings.Split(string(mutant.Content()), "\n")[mutant.Line-1]))
		if !mutant.KeepsType() {
			t.Errorf("%s doesn't keep the type", mutant)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// wantDetected checks the one project that is found on a machine without programs, and its verify command.
func wantDetected(t *testing.T, want string, files map[string]string) Projects {
	t.Helper()
	checkout := fstest.MapFS{}
	for name, content := range files {
		checkout[name] = &fstest.MapFile{Data: []byte(content)}
	}
	found, err := Detect(checkout, func(string) bool { return false })
	if err != nil || len(found.Verify) != 1 || found.Names[0]+": "+found.Verify[0].Run != want {
		t.Fatalf("got %+v, %v, want %s", found, err, want)
	}
	return found
}
