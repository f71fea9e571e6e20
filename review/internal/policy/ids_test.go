package policy

import (
	"testing"

	"wavegate/review/internal/input"
)

func TestABranchsNameGivesItsTask(t *testing.T) {
	p := &Policy{Branches: []string{"wave/{id}-*", "copilot/*", "*/{key}-*", "fix-*{key}"}}
	for branch, want := range map[string]string{
		"wave/042-a": "42", "ada/eng-142-refunds": "ENG-142", "a/b/ENG-1-ENG-2-c": "ENG-1", "fix-the-OPS_2-7": "OPS_2-7",
		"copilot/fix-123-a": "", "ada/pr-12-review": "", "ada/eng-0-a": "", "wave/ENG-a": "",
	} {
		if got, _ := p.Row(branch); got != want {
			t.Errorf("%s: got %q, want %q", branch, got, want)
		}
	}
}

func TestAFilesNameGivesItsTask(t *testing.T) {
	p, err := Parse(input.File{Content: []byte(`tasks: ["./backlog/task-{id} - *.md", "specs/**/{key}.md", "{id}.txt"]`)})
	if err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string]string{
		"backlog/task-007 - Refunds.md": "7", "backlog/task-7 - a/b.md": "", "backlog/task-7.1 - a.md": "",
		"specs/eng-1.md": "ENG-1", "specs/a/b/ENG-12.md": "ENG-12", "12.txt": "12", "a/12.txt": "",
	} {
		if got := p.TaskIn(file); got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
	for i, want := range []string{"backlog", "specs", "."} {
		if got := p.Tasks[i].Folder(); got != want {
			t.Errorf("%s is in %q", p.Tasks[i], got)
		}
	}
	for _, wrong := range []string{`tasks: [a.md]`, `tasks: ["{id}-{key}.md"]`, `tasks: ["../{id}.md"]`, `branches: ["{id}/{key}"]`} {
		if _, err := Parse(input.File{Content: []byte(wrong)}); err == nil {
			t.Errorf("%s was taken", wrong)
		}
	}
}
