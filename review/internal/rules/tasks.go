package rules

import (
	"slices"
	"strings"

	"wavegate/review/internal/change"
	"wavegate/review/internal/contract"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/input"
	"wavegate/review/internal/record"
)

var _ = define(Rule{
	Name: "task-edited", Family: Scope, Effect: record.Disclosure, Severity: 5, Binding: FileChange,
	Meaning: "The branch changes the criteria, the files or the base in one of the policy's `tasks`. Ticking a box is no such change. " +
		"The branch is still held to the file as it is on the default branch.",
	Impact: "Once merged, the file would no longer say what was asked.",
	Fix:    "Undo the edit. If the task is wrong, correct it on the default branch, and have a maintainer run `relock`.",
	Find: func(rule *Rule, e *evidence.Evidence) (findings []finding) {
		for _, f := range changedFiles(e, func(f *change.File) bool { return f.Old.Exists() && f.New.Exists() && e.Policy.TaskIn(f.OldPath) != "" }) {
			was, _ := contract.Parse(input.File{Content: []byte(f.Before)}, nil) // one that can't be read asks for nothing
			now, _ := contract.Parse(input.File{Content: []byte(f.After)}, nil)
			if edits := contract.Difference(was, now); len(edits) > 0 {
				findings = append(findings, rule.finding(f.Path, "The branch changes what "+f.OldPath+" asks for.",
					"Undo the edit, or check that it is wanted:\n"+strings.Join(edits[:min(len(edits), 20)], "\n")).at(f.Path, 0))
			}
		}
		return findings
	},
})

// isOwnTask reports whether a changed file holds the row's task, whose boxes its worker may tick.
func isOwnTask(e *evidence.Evidence, file string) bool {
	if len(e.Policy.Tasks) == 0 {
		return false
	}
	paths := []string{file}
	if f := e.Change.Diff.File(file); f != nil { // it may have been moved to a folder of finished tasks
		paths = append(paths, f.OldPath)
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		id := e.Policy.TaskIn(path)
		return id != "" && slices.ContainsFunc(e.Task.Issues, func(issue evidence.Issue) bool { return issue.Number == id })
	})
}

// withoutAuthorsCriteria returns the evidence as it would be if the pull request had no description.
// Criteria that the branch's author wrote can only add to what is asked, so they excuse no test.
func withoutAuthorsCriteria(e *evidence.Evidence) *evidence.Evidence {
	if !e.Task.ByAuthor {
		return e
	}
	bare := *e
	bare.Task.Issues, bare.Task.IssueOf, bare.Task.Contract, bare.Task.ByAuthor = nil, nil, contract.Contract{}, false
	bare.Probes = evidence.Probes{}
	return &bare
}
