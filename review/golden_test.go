package review

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var update = flag.Bool("update", false, "rewrite the saved records and the generated page")

// matchFile fails the test unless the file holds exactly the text. With -update it rewrites the file.
func matchFile(t *testing.T, path, text string) {
	t.Helper()
	if *update {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	saved, _ := os.ReadFile(path)
	was, now := strings.Split(string(saved), "\n"), strings.Split(text, "\n")
	for i := range max(len(was), len(now)) {
		if i >= len(was) || i >= len(now) || was[i] != now[i] {
			t.Errorf("%s differs from line %d. If that is meant, run this test with -update.\nsaved: %s\nnow:   %s",
				path, i+1, was[min(i, len(was)-1)], now[min(i, len(now)-1)])
			return
		}
	}
}

// stable returns a record without what differs from one run or machine to the next: its id, times,
// temporary paths, the sandbox's version, and what the tools printed, which holds all of those.
func stable(record *Record) *Record {
	r := *record
	r.ID, r.StartedAt, r.DurationMs, r.Sandbox = "", time.Time{}, 0, ""
	r.Runs, r.Findings = slices.Clone(r.Runs), slices.Clone(r.Findings)
	for i := range r.Runs {
		run := &r.Runs[i]
		run.Worktree, run.StartMs, run.DurationMs, run.Output = "", 0, 0, ""
	}
	for i, finding := range r.Findings {
		if finding.Output != "" {
			r.Findings[i].Output = "(output)"
		}
	}
	unconfined := func(note string) bool { return strings.Contains(note, "ran unconfined") }
	r.Notes = slices.DeleteFunc(slices.Clone(r.Notes), unconfined)
	if r.Verdict != nil {
		r.Verdict = new(*r.Verdict)
		r.Verdict.ReviewerFocusItems = slices.DeleteFunc(slices.Clone(r.Verdict.ReviewerFocusItems), unconfined)
	}
	return &r
}

// asLines writes a record's JSON with a line for each field, or for each object of a list.
func asLines(r *Record) string {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(must(json.Marshal(r)), &fields); err != nil {
		panic(err)
	}
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		items := []json.RawMessage{fields[name]}
		if strings.HasPrefix(string(fields[name]), "[{") {
			items, name = nil, name+"[]"
			_ = json.Unmarshal(fields[strings.TrimSuffix(name, "[]")], &items)
		}
		for _, item := range items {
			fmt.Fprintf(&text, "%s: %s\n", name, item)
		}
	}
	return text.String()
}
